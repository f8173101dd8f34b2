//! Likely wrong labels, in simulated features.

use ferulic_audit::{Audit, Finding};
use ferulic_labels::LabelRules;
use ferulic_spectra::{Dataset, Target};

use crate::simulated::{Design, PLAIN, assert_warns, audit, rows_with};

/// Gives every `step`-th isolate the next class's label. Returns the rows that were changed.
fn spoiled(design: Design, step: usize, seed: u64) -> (Audit, Vec<usize>) {
    let isolate = |row: usize| row / design.replicates;
    let is_wrong = |row: usize| isolate(row) % step == step / 2;
    let class = |row: usize| (isolate(row) + usize::from(is_wrong(row))) % design.classes;
    let labels = design.cells(|row| format!("c{}", class(row)));
    let found = audit(&design.dataset_of(design.features(seed), labels));
    (
        found,
        (0..design.rows()).filter(|&row| is_wrong(row)).collect(),
    )
}

#[test]
fn wrong_labels_are_found_among_few_groups_or_many_classes() {
    let cases = [
        (2, 200, 1, 10.0, 200),
        (2, 300, 1, 10.0, 7),
        (2, 29, 3, 20.0, 29),
        (4, 32, 3, 20.0, 32),
        (76, 456, 2, 20.0, 31),
        // More rows than are judged at once.
        (3, 12_000, 1, 10.0, 100),
    ];
    for (classes, isolates, replicates, separation, step) in cases {
        let design = Design {
            classes,
            isolates,
            replicates,
            separation,
            ..PLAIN
        };
        let (audit, wrong) = spoiled(design, step, 1);
        let listed = rows_with(&audit, Finding::WrongLabel);
        let found = wrong.iter().filter(|row| listed.contains(row)).count();
        assert!(
            10 * found >= 9 * wrong.len().max(listed.len()),
            "{classes} classes, {isolates} isolates: {found} of {} among {}",
            wrong.len(),
            listed.len()
        );
    }
}

#[test]
fn few_right_labels_are_listed_however_weak_the_signal_and_few_the_groups() {
    for (classes, isolates, replicates) in [(2, 29, 3), (2, 300, 1), (5, 60, 2), (76, 190, 2)] {
        for separation in [0.0, 2.0, 3.5, 5.0] {
            let design = Design {
                classes,
                isolates,
                replicates,
                separation,
                ..PLAIN
            };
            let seeds = (600 / isolates) as u64;
            let listed = |seed| rows_with(&audit(&design.dataset(seed)), Finding::WrongLabel).len();
            let share = (0..seeds).map(listed).sum::<usize>() as f64
                / (seeds as f64 * design.rows() as f64);
            println!("{classes} {isolates} {separation}: {share}");
            let most = if separation == 0.0 { 0.002 } else { 0.02 };
            assert!(
                share <= most,
                "{classes} classes, {isolates} isolates, {separation}: {share}"
            );
        }
    }
}

#[test]
fn a_rare_class_is_not_doubted_for_being_rare() {
    let design = Design {
        classes: 20,
        isolates: 800,
        separation: 2.5,
        ..PLAIN
    };
    let labels = design.cells(|row| if row % 20 == 0 { "R" } else { "S" });
    let audit = audit(&design.dataset_of(design.features(0), labels));
    assert!(audit.targets[0].random_folds.as_ref().unwrap().beats_chance);
    let listed = rows_with(&audit, Finding::WrongLabel);
    assert!(
        listed.iter().filter(|&row| row % 20 == 0).count() <= 2,
        "{listed:?}"
    );
}

#[test]
fn noise_is_said_to_be_noise() {
    let audit = audit(
        &Design {
            separation: 0.0,
            ..PLAIN
        }
        .dataset(0),
    );
    assert_warns(&audit, "no better than chance");
    assert_eq!(audit.ranked().len(), 0);
}

#[test]
fn the_plainer_a_wrong_label_the_earlier_its_rank() {
    let (mut features, mut labels) = (PLAIN.features(0), PLAIN.labels());
    let class = |first: usize| {
        features
            .slice(ndarray::s![first..;2, ..])
            .mean_axis(ndarray::Axis(0))
            .unwrap()
    };
    let (own, other) = (class(0), class(1));
    for (row, way) in [(10, 0.9), (20, 1.5), (30, 1.2)] {
        features
            .row_mut(row)
            .assign(&(&own + &((&other - &own) * way)));
        labels[row] = "c0".into();
    }
    let audit = audit(&PLAIN.dataset_of(features, labels));
    assert_eq!(
        [20, 30, 10].map(|row| audit.rows[row].rank),
        [1, 2, 3].map(Some)
    );
    let detail = &audit.rows[20].detail;
    assert!(
        detail.starts_with(r#"labelled "c0", but it looks like "c1" (over 99%)"#),
        "{detail}"
    );
}

#[test]
fn a_panel_names_the_target_and_passes_over_missing_labels() {
    let design = Design {
        classes: 4,
        ..PLAIN
    };
    let call = |is_resistant| if is_resistant { "R" } else { "S" };
    let first = design.cells(|row| call(row % 2 == 0));
    let second = design.cells(|row| {
        if row % 3 == 0 {
            ""
        } else {
            call((row % 4 < 2) != (row == 50))
        }
    });
    let names = ["oxacillin", "gentamicin", "colistin"];
    let targets = names.iter().zip([first, second, design.cells(|_| "S")]);
    let targets = targets.map(|(name, labels)| Target::new(Some(name.to_string()), labels));
    let dataset = Dataset::from_features(design.features(0), targets.collect()).unwrap();
    let mut rules = LabelRules::default();
    rules.targets = names.map(String::from).to_vec();
    let audit = Audit::new(&dataset, &rules, &[], &Default::default()).unwrap();
    assert_eq!(rows_with(&audit, Finding::WrongLabel), [50]);
    assert!(
        audit.rows[50]
            .detail
            .starts_with(r#"labelled "R" for "gentamicin""#)
    );
    assert_warns(&audit, r#"the labels of "colistin" were not checked"#);
}

#[test]
fn threads_change_nothing() {
    let design = Design {
        classes: 3,
        isolates: 60,
        replicates: 2,
        separation: 4.0,
        ..PLAIN
    };
    let dataset = design
        .dataset(0)
        .with_column("day", design.cells(|row| row / 30))
        .unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| crate::simulated::audit_by(&dataset, &["day"]))
    });
    assert_eq!(one, three);
}
