use std::io::Write;

use ferulic_decompose::{Ensemble, MemberOptions, Options};
use ferulic_statistics::softmax;
use flate2::{Compression, write::GzEncoder};
use ndarray::{Array2, Array3, ArrayView, Dimension};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::files::{Case, Output};

/// Members that share their logits, but for some noise.
pub fn simulated(members: usize, samples: usize, labels: usize) -> Array3<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let shared = Array2::from_shape_simple_fn((samples, labels), || 6.0 * random.random::<f64>());
    let mut array = Array3::from_shape_fn((members, samples, labels), |(_, sample, label)| {
        shared[[sample, label]] + random.random::<f64>()
    });
    array
        .rows_mut()
        .into_iter()
        .for_each(|row| softmax(row.into_slice().unwrap()));
    array
}

fn npy(array: ArrayView<f64, impl Dimension>) -> Vec<u8> {
    let shape: String = array
        .shape()
        .iter()
        .map(|size| format!("{size},"))
        .collect();
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({shape})}}\n");
    let mut bytes = [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
    ]
    .concat();
    bytes.extend(array.iter().flat_map(|value| value.to_le_bytes()));
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_an_array_gives_the_table_from_memory() {
    let members = simulated(3, 1600, 15);
    let in_memory = Ensemble::from_array(
        members.view(),
        &MemberOptions::default(),
        &Options::default(),
    );
    let expected = Output::of(&in_memory.unwrap()).csv;

    for (name, bytes) in [
        ("all.npy", npy(members.view())),
        ("all.NPY.gz", gzip(&npy(members.view()))),
    ] {
        let mut case = Case::of(&[]);
        case.add(name, bytes);
        let found = case.run();
        assert!(found.csv == expected, "{name}");
        assert_eq!(found.summary.members[2].name, "all[2]");
    }

    let each: Vec<_> = members.outer_iter().collect();
    let line = |row: ndarray::ArrayView1<f64>| {
        row.iter()
            .map(|p| format!("{p:e}"))
            .collect::<Vec<_>>()
            .join(" ")
            + "\n"
    };
    let mut case = Case::of(&[]);
    case.add("plain.npy", npy(each[0]));
    case.add("transposed.npy", npy(each[1].t()));
    case.add(
        "savetxt.txt.gz",
        gzip(
            each[2]
                .rows()
                .into_iter()
                .map(line)
                .collect::<String>()
                .as_bytes(),
        ),
    );
    case.assert_refused(&["transposed.npy", "use the option `transpose`"]);
    case.files[1].options.transposed = true;
    assert!(case.run().csv == expected);
}

#[test]
fn an_array_takes_its_labels_ids_and_groups_from_beside_it() {
    let mut case = Case::of(&["T,B\n0.25,0.75\n1,0\n"]);
    case.add(
        "array.npy",
        npy(ndarray::array![[0.25, 0.75], [0.0, 1.0]].view()),
    );
    case.assert_refused(&["the option `classes`"]);
    case.options.classes = Some(vec!["B".into(), "T".into()]);
    case.options.group_column = Some("donor".into());
    case.options.metadata = Some(case.write("cells.csv", "id,donor\nc1,d1\nc2,d2\n"));
    let found = case.run();
    found.assert_column("p_B", &[0.5, 0.0]);
    assert_eq!(
        [found.texts("id"), found.texts("group")],
        [["c1", "c2"], ["d1", "d2"]]
    );

    case.options.metadata = Some(case.write("short.csv", "id,donor\nc1,d1\n"));
    case.assert_refused(&["short.csv", "1 rows for 2 samples"]);
}

#[test]
fn arrays_of_the_wrong_shape_or_cut_short_are_refused() {
    let whole = npy(simulated(2, 5, 3).view());
    for (bytes, cause) in [
        (npy(ndarray::array![0.5, 0.5].view()), "its shape is [2]"),
        (npy(Array2::zeros((4, 1)).view()), "a column for each label"),
        (
            npy(Array3::zeros((1001, 1, 2)).view()),
            "limit of 1000 members",
        ),
        (npy(Array3::zeros((2, 0, 2)).view()), ""),
        (whole[..whole.len() - 8].to_vec(), "too short"),
    ] {
        let mut case = Case::of(&[]);
        case.add("bad.npy", bytes);
        case.assert_refused(&["bad.npy", cause]);
    }
}
