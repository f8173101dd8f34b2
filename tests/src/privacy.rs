//! What a model file gives away of its training data. crates/novelty tests its own arrays further.

use std::collections::{BTreeMap, HashSet};

use ferulic_spectra::Dataset;
use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::*;

const BINS: usize = 200;

/// Simulated: five classes, each a pattern of its own under as much noise.
fn spectra(rows: usize) -> Dataset {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let patterns = Array2::from_shape_simple_fn((5, BINS), || random.random::<f32>());
    let value =
        |(row, bin): (usize, usize)| (patterns[[row % 5, bin]] + random.random::<f32>()).powi(4);
    let labels = (0..rows).map(|row| format!("c{}", row % 5)).collect();
    Dataset::new(Array2::from_shape_fn((rows, BINS), value), labels).unwrap()
}

/// With `m.ferulic` trained by default on `data`, whose patients are numbered from 4,000,000.
fn trained(data: &Dataset) -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", table(data, "x"));
    let rows = (0..data.len())
        .map(|row| format!("x{row},{},{}\n", data.labels()[row], 4_000_000 + 7 * row));
    folder.write(
        "sheet.csv",
        "id,label,patient\n".to_owned() + &rows.collect::<String>(),
    );
    folder.ok("train train.csv --labels sheet.csv --label label --group patient --out m.ferulic");
    folder
}

/// The numbers in a range whose text or hash stands anywhere in `bytes`.
fn patients_in(bytes: &[u8]) -> usize {
    let hashes: HashSet<_> = bytes.windows(8).collect();
    let texts: HashSet<_> = bytes.split(|byte| !b"0123456789.".contains(byte)).collect();
    let names = (4_000_000..4_002_000).map(|number| number.to_string());
    names
        .filter(|name| {
            texts.contains(name.as_bytes()) || hashes.contains(&Sha256::digest(name)[..8])
        })
        .count()
}

#[test]
fn patient_numbers_stay_in_the_owners_record_and_out_of_the_model() {
    let folder = trained(&spectra(205));
    let read = |name| std::fs::read(folder.path(name)).unwrap();
    assert_eq!(
        (
            patients_in(&read("m.ferulic")),
            patients_in(&read("m.ferulic.groups"))
        ),
        (0, 205)
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&folder.path("m.ferulic.groups").metadata().unwrap())
            & 0o077,
        0
    );

    let warnings = |model| {
        folder
            .ok(&format!(
                "evaluate {model} train.csv --labels sheet.csv --group patient"
            ))
            .err
    };
    assert!(warnings("m.ferulic").contains("205 groups are shared"));
    folder.write("shared.ferulic", read("m.ferulic"));
    assert!(warnings("shared.ferulic").contains("was not made"));
    // A record that is left over from another model is not believed.
    folder.ok("train train.csv --labels sheet.csv --label label --group patient --model linear --out other.ferulic");
    folder.write("m.ferulic", read("other.ferulic"));
    assert!(warnings("m.ferulic").contains("was not made"));
}

fn unit(vector: Array1<f32>) -> Array1<f32> {
    let centred = &vector - vector.mean().unwrap();
    &centred / centred.dot(&centred).sqrt().max(f32::MIN_POSITIVE)
}

#[test]
fn no_array_gives_a_training_spectrum_more_closely_than_its_classs_mean() {
    // With ten spectra, each fold model lacks a single one.
    for rows in [205, 10] {
        let data = spectra(rows);
        let bytes = std::fs::read(trained(&data).path("m.ferulic")).unwrap();
        let mut vectors: Vec<(String, Array1<f32>)> = Vec::new();
        for (name, tensor) in SafeTensors::deserialize(&bytes).unwrap().iter() {
            assert!(!name.contains("fingerprints"), "a hash beside its label");
            let Some(axis) = tensor.shape().iter().position(|&size| size == BINS) else {
                continue;
            };
            let data = tensor.data();
            let values: Vec<f32> = match tensor.dtype() {
                Dtype::F32 => data
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&it| f32::from_le_bytes(it))
                    .collect(),
                // A linear head's curvature is a weighted sum of squared inputs.
                Dtype::F64 => (data.as_chunks().0.iter())
                    .map(|&it| f64::from_le_bytes(it).sqrt() as f32)
                    .collect(),
                other => panic!("{name} is {other}"),
            };
            let array = ndarray::ArrayD::from_shape_vec(tensor.shape(), values).unwrap();
            vectors.extend(
                array
                    .lanes(Axis(axis))
                    .into_iter()
                    .map(|lane| (name.to_owned(), lane.to_owned())),
            );
        }
        let named = |part: &str| {
            vectors
                .iter()
                .filter(|(name, _)| name.ends_with(part))
                .map(|(_, vector)| vector)
                .collect::<Vec<_>>()
        };
        // What sets one member's centre apart is the mean of the spectra that it lacks.
        let header = SafeTensors::read_metadata(&bytes).unwrap().1;
        let header: Value =
            serde_json::from_str(&header.metadata().as_ref().unwrap()["ferulic"]).unwrap();
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for network in header["model"]["networks"].as_array().unwrap() {
            let centre = named(&format!(
                "{}.transform.centre",
                network["arrays"].as_str().unwrap()
            ));
            by_kind
                .entry(network["kind"].as_str())
                .or_default()
                .extend(centre);
        }
        let mut derived = Vec::new();
        for centres in by_kind.values() {
            assert_eq!(centres.len(), 10);
            let sum = centres
                .iter()
                .fold(Array1::<f32>::zeros(BINS), |sum, centre| sum + *centre);
            derived.extend(
                centres
                    .iter()
                    .map(|&centre| ("a fold".to_owned(), &sum - centre * 9.0)),
            );
        }
        derived.extend(
            named("directions")
                .iter()
                .map(|&direction| ("unfolded".to_owned(), direction * named("signs")[0])),
        );
        assert!(derived.len() > 10 && vectors.len() > 1280);

        let roots = data.features().mapv(|value| value.powf(0.25));
        for (row, own) in roots.rows().into_iter().enumerate() {
            let class: Vec<usize> = (row % 5..rows).step_by(5).collect();
            let own = unit(own.to_owned());
            let allowed = own.dot(&unit(
                roots.select(Axis(0), &class).mean_axis(Axis(0)).unwrap(),
            )) + 0.02;
            for (name, vector) in vectors.iter().chain(&derived) {
                assert!(
                    own.dot(&unit(vector.clone())).abs() < allowed,
                    "{name} gives row {row} of {rows}"
                );
            }
        }
    }
}
