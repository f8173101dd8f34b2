//! Copies, replicates, and spectra that cannot be used.

use std::fmt::Write;

use ferulic_audit::{Audit, Finding};
use ferulic_labels::{LabelOptions, Labelled};
use ferulic_spectra::{Dataset, ReadOptions};
use ndarray::Array2;

use crate::simulated::{Design, PLAIN, assert_warns, audit, audit_by, normal, rows_with};

const TRIPLES: Design = Design {
    isolates: 60,
    replicates: 3,
    ..PLAIN
};

#[test]
fn copies_are_found_whatever_their_scale_rounding_or_label() {
    let mut features = PLAIN.features(0);
    let rounded = |value: f32| format!("{:.2e}", 7.0 * value).parse().unwrap();
    for (from, to, is_exact) in [
        (0, 100, true),
        (2, 102, false),
        (2, 104, true),
        (5, 106, true),
        (7, 108, false),
    ] {
        let copy = features.row(from).mapv(|value| {
            if is_exact {
                value
            } else {
                rounded(3.0 * value)
            }
        });
        features.row_mut(to).assign(&copy);
    }
    let audit = audit(&PLAIN.dataset_of(features, PLAIN.labels()));
    assert_eq!(rows_with(&audit, Finding::Duplicate), [0, 2, 100, 102, 104]);
    assert_eq!(
        rows_with(&audit, Finding::ConflictingDuplicate),
        [5, 7, 106, 108]
    );
    assert_eq!(audit.rows[100].detail, r#"identical to "0""#);
    assert!(
        audit.rows[2]
            .detail
            .ends_with(r#"rounding, the same as "102", "104""#)
    );
    // The copy with the wrong label is told from the other.
    let is_doubted = |row: usize| audit.rows[row].detail.contains("looks like");
    assert_eq!([5, 106].map(is_doubted), [false, true]);
    let ranks = Vec::from_iter(
        audit
            .ranked()
            .iter()
            .map(|row| (row.rank.unwrap(), &row.id[..])),
    );
    assert_eq!(
        ranks[..5],
        [(1, "5"), (2, "106"), (3, "7"), (4, "108"), (5, "0")]
    );
}

#[test]
fn spectra_that_are_merely_alike_are_no_copies() {
    let coarse = normal((300, 5), 0).mapv(|value| f32::from(value > 0.0) + 1.0);
    for features in [
        coarse,
        normal((300, 40), 0) + 10_000.0,
        normal((300, 2), 0) + 5.0,
    ] {
        let labels = (0..300).map(|row| (row % 2).to_string()).collect();
        let audit = audit(&Dataset::new(features, labels).unwrap());
        assert_eq!(audit.ranked().len(), 0, "{:?}", audit.findings);
    }
}

#[test]
fn replicates_are_a_finding_until_they_are_declared() {
    let plain = Dataset::new(TRIPLES.features(0), TRIPLES.labels()).unwrap();
    let found = audit(&plain);
    assert_eq!(
        (
            rows_with(&found, Finding::UndeclaredReplicate).len(),
            found.groups
        ),
        (120, 60)
    );
    assert_eq!(found.rows[5].replicate_of.as_deref(), Some("3"));
    assert_warns(&found, "60 groups of 180 spectra");

    let found = audit(&TRIPLES.dataset(0));
    assert!(
        found.ranked().is_empty() && found.warnings.is_empty(),
        "{:?}",
        found.warnings
    );

    let mut groups = TRIPLES.isolate_names();
    groups[31] = "mistyped".into();
    let found = audit(&plain.with_groups(groups).unwrap());
    let listed = rows_with(&found, Finding::UndeclaredReplicate);
    assert!(
        listed.len() == 2 && listed.iter().all(|row| (30..33).contains(row)),
        "{listed:?}"
    );
    assert_warns(&found, "2 spectra have a likely replicate in another group");
}

#[test]
fn the_odd_one_of_three_replicates_disagrees_and_both_of_two() {
    for (replicates, expected) in [(3, vec![12]), (2, vec![12, 13])] {
        let design = Design {
            replicates,
            ..TRIPLES
        };
        let mut features = design.features(0);
        // Another isolate of the same class, which no label could give away.
        let stranger = Design {
            isolates: 62,
            ..design
        }
        .features(0);
        features.row_mut(12).assign(&stranger.row(60 * replicates));
        let plain = Dataset::new(features, design.labels()).unwrap();
        let names = || design.isolate_names();
        for dataset in [
            plain.clone().with_samples(names()),
            plain.clone().with_groups(names()),
        ] {
            let audit = audit(&dataset.unwrap());
            assert_eq!(rows_with(&audit, Finding::ReplicatesDisagree), expected);
            assert_eq!(audit.ranked().len(), expected.len());
        }
    }
}

#[test]
fn a_group_of_unrelated_isolates_need_not_agree() {
    let mut features = PLAIN.features(0);
    features
        .row_mut(8)
        .scaled_add(3.0, &normal((1, PLAIN.width), 9).row(0));
    let dataset = Dataset::new(features, PLAIN.labels()).unwrap();
    let audit = audit(&dataset.with_groups(PLAIN.cells(|row| row / 10)).unwrap());
    assert_eq!(rows_with(&audit, Finding::ReplicatesDisagree), [0; 0]);
}

#[test]
fn unusable_and_unlabelled_spectra_keep_their_places() {
    let folder = tempfile::tempdir().unwrap();
    let (mut own, mut bare) = ("id,label,a,b,c\n".to_owned(), "id,a,b,c\n".to_owned());
    let mut sheet = "id,label\n".to_owned();
    let lines = [
        ("R", "0,0,0"),
        ("R", "1,2,3"),
        ("", "2,2,1"),
        ("S", "3,x,1"),
        ("S", "3,2,1"),
        ("S", "0,0,0"),
    ];
    for (row, (label, values)) in lines
        .into_iter()
        .chain([("R", "1,5,3"), ("S", "7,1,2")])
        .enumerate()
    {
        writeln!(own, "s{row},{label},{values}").unwrap();
        writeln!(bare, "s{row},{values}").unwrap();
        writeln!(sheet, "s{row},{label}").unwrap();
    }
    let write = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    for (table, sheet) in [
        (write("own.csv", &own), None),
        (write("bare.csv", &bare), Some(write("sheet.csv", &sheet))),
    ] {
        let (mut read, mut options) = (ReadOptions::default(), LabelOptions::default());
        (read.skip_damaged, options.labels, options.sheet) = (true, vec!["label".into()], sheet);
        let data = Labelled::load(&[table], &read, &options, None, &|_| ()).unwrap();
        let audit = Audit::new(
            &data.dataset,
            &data.rules,
            &data.omitted,
            &Default::default(),
        )
        .unwrap();
        let ids = Vec::from_iter(audit.rows.iter().map(|row| &row.id[..]));
        assert_eq!(ids, ["s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"]);
        assert_eq!(
            (rows_with(&audit, Finding::Unreadable), audit.examined),
            (vec![0, 3, 5], 4)
        );
        assert!(
            audit.rows[3].detail.starts_with("damaged: ")
                && audit.rows[2].detail.contains("no label")
        );
    }
}

#[test]
fn the_least_data_get_an_audit() {
    for (rows, classes, width, value) in [
        (1, 1, 1, 1.0),
        (2, 2, 9, 1.0),
        (9, 1, 9, 1.0),
        (9, 9, 9, 1e30),
        (12, 2, 1, 1.0),
        (12, 2, 9, 0.0),
    ] {
        let features: Array2<f32> = normal((rows, width), 0) * value;
        let cells = |count: usize| Vec::from_iter((0..rows).map(|row| (row % count).to_string()));
        let mut dataset = Dataset::new(features, cells(classes)).unwrap();
        for (name, cells) in [
            ("one", cells(1)),
            ("each", cells(rows)),
            ("none", vec![String::new(); rows]),
        ] {
            dataset = dataset.with_column(name, cells).unwrap();
        }
        let audit = audit_by(&dataset, &["one", "each", "none"]);
        assert_eq!(audit.rows.len(), rows);
        assert!(audit.batches.iter().all(|column| !column.confounded));
        assert_warns(&audit, "no batches to compare");
    }
}
