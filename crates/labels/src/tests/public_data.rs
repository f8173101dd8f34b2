use std::collections::HashSet;

use ferulic_shared_data::find;

use super::*;

/// Rows, features, classes and groups.
fn sizes(
    folder: &str,
    spectra: &str,
    label: &str,
    group: Option<&str>,
) -> Option<(Labelled, [usize; 4])> {
    let folder = find(&format!("data/{folder}"))?;
    let options = LabelOptions {
        sheet: group.map(|_| folder.join("labels.csv")),
        group: group.map(String::from),
        ..labelled_by(label)
    };
    let data = load(folder.join(spectra), &options).unwrap();
    let distinct = |cells: &[String]| cells.iter().collect::<HashSet<_>>().len();
    let sizes = [
        data.len(),
        data.features().ncols(),
        distinct(data.labels()),
        distinct(data.groups()),
    ];
    Some((data, sizes))
}

#[test]
fn tables_load_as_they_stand() {
    let cases = [
        ("mrsa", "test.csv", "Label", None, [1520, 268, 2, 1520]),
        (
            "micromass",
            "spectra.csv",
            "species",
            Some("strain"),
            [571, 1300, 20, 213],
        ),
        (
            "mouse_sepsis",
            "spectra.npy",
            "condition",
            Some("mouse"),
            [303, 6000, 2, 40],
        ),
    ];
    for (folder, spectra, label, group, expected) in cases {
        let Some((_, found)) = sizes(folder, spectra, label, group) else {
            return;
        };
        assert_eq!(found, expected, "{folder}");
    }
}

#[test]
fn a_bruker_archive_joins_by_full_id_or_by_folder() {
    let Some((data, found)) = sizes("bruker_species", "spectra.tar.gz", "species", Some("spot"))
    else {
        return;
    };
    assert_eq!(found, [96, 6000, 4, 32]);
    assert!(
        data.ids()
            .iter()
            .zip(data.labels())
            .all(|(id, label)| id.starts_with(label))
    );

    let lab = Lab::new();
    let archive = find("data/bruker_species/spectra.tar.gz").unwrap();
    let by_spot = load(
        archive,
        &lab.sheet("id,result\nspecies1/0_F9,a\nspecies2/0_E11,b\n"),
    )
    .unwrap();
    assert_eq!(by_spot.len(), 6);
    assert_eq!(by_spot.samples().iter().collect::<HashSet<_>>().len(), 2);
}

#[test]
fn a_laboratory_number_labels_every_spot_of_its_isolate() {
    let Some(spot) = find("data/formats/bruker/autoflex/0_A1/1/1SLin") else {
        return;
    };
    let lab = Lab::new();
    for (uid, number) in [("u1", "336"), ("u2", "336"), ("u3", "1")] {
        for file in ["fid", "acqu"] {
            lab.write(
                &format!("export/project/{uid}/0_A1/1/1SLin/{file}"),
                std::fs::read(spot.join(file)).unwrap(),
            );
        }
        lab.write(
            &format!("export/project/{uid}/info"),
            format!(r#"{{"AnalyteUid":"{uid}","AnalyteId":"{number}"}}"#),
        );
    }
    for sheet in ["id,result\n1,S\n336,R\n", "id,result\nu3,S\nu2,R\nu1,R\n"] {
        let data = lab.load("export", &lab.sheet(sheet)).unwrap();
        assert_eq!(
            (data.labels(), data.samples()),
            (&strings("R R S")[..], &strings("336 336 1")[..])
        );
    }
}
