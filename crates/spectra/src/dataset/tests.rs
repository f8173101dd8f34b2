use ndarray::array;

use super::*;
use crate::{Recipe, Simulator};

fn strings(cells: &str) -> Vec<String> {
    cells.split(' ').map(String::from).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn arrays_are_checked() {
    let new = || {
        Dataset::new(
            array![[1.0, 2.0], [3.0, 4.0]].reversed_axes(),
            strings("a b"),
        )
    };
    assert_eq!(
        new().unwrap().features().as_slice().unwrap(),
        [1.0, 3.0, 2.0, 4.0]
    );
    assert_refused(
        Dataset::new(array![[1.0, f32::NAN]], strings("a")),
        "row 0, column 1",
    );
    assert_refused(
        Dataset::new(array![[1.0]], strings("a b")),
        "2 labels for 1",
    );
    assert_refused(new().unwrap().with_groups(strings("g")), "1 groups for 2");
    assert_refused(new().unwrap().with_samples(strings("s s")), "two labels");
    assert_refused(
        new()
            .unwrap()
            .with_column("day", strings("2020-01-01 NA"))
            .unwrap()
            .dates("day"),
        "missing",
    );
}

#[test]
fn groups_hold_whole_samples_whichever_is_given_first() {
    let data = Dataset::new(array![[1.0], [2.0], [3.0]], strings("a a b")).unwrap();
    let (samples, groups) = (|| strings("s s t"), || strings("g h i"));
    let one = data
        .clone()
        .with_samples(samples())
        .unwrap()
        .with_groups(groups())
        .unwrap();
    let other = data
        .with_groups(groups())
        .unwrap()
        .with_samples(samples())
        .unwrap();
    assert_eq!([one.groups(), other.groups()], [["g", "g", "i"]; 2]);
    let subset = one.subset(&[2, 0]);
    assert_eq!(
        (subset.ids(), subset.groups()),
        (&strings("2 0")[..], &strings("i g")[..])
    );
    assert_eq!(subset.features(), array![[3.0], [1.0]]);
}

#[test]
fn alignment_is_learned_from_the_training_rows_alone() {
    let simulated = Simulator {
        classes: 2,
        samples_per_class: 4,
        replicates: 1,
        ..Simulator::default()
    }
    .simulate(0);
    let binned = |recipe| {
        let (ids, labels) = (simulated.ids.clone(), simulated.labels.clone());
        Dataset::from_spectra(
            &simulated.spectra,
            ids,
            labels,
            &Recipe::resolve(recipe).unwrap(),
        )
        .unwrap()
    };
    assert!(binned("driams").aligned_on(&[0]).unwrap().is_none());
    let data = binned("driams-aligned");
    let aligned = data.aligned_on(&[0, 1, 4, 5]).unwrap().unwrap();
    let alone = data
        .subset(&[0, 1, 4, 5])
        .aligned_on(&[0, 1, 2, 3])
        .unwrap()
        .unwrap();
    assert_eq!(aligned.space(), alone.space());
    let at_prediction = aligned
        .space()
        .preprocessing()
        .unwrap()
        .features(&simulated.spectra[7])
        .unwrap();
    assert_eq!(aligned.features().row(7).to_vec(), at_prediction.values);
    assert_ne!(aligned.features().row(7), data.features().row(7));
}

#[test]
fn groups_merge_along_chains_of_shared_samples() {
    let mut groups = strings("a b b c d");
    close_groups(&mut groups, &repeats(&strings("1 1 2 2 3")));
    assert_eq!(groups, strings("a a a a d"));
}

#[test]
fn a_subset_remembers_who_named_its_groups() {
    let data = || Dataset::new(array![[1.0], [2.0]], strings("a a")).unwrap();
    let is_named = |data: Result<Dataset>| data.unwrap().subset(&[1]).has_named_groups();
    assert!(is_named(data().with_groups(strings("g g"))));
    assert!(is_named(data().with_samples(strings("s s"))));
    assert!(!is_named(data().with_implied_groups(strings("g g"))));
    assert!(!is_named(data().with_ids(strings("x y"))));
}

#[test]
fn a_target_orders_its_classes_and_may_lack_labels() {
    let target = Target::new(None, strings("10 2  2"));
    assert_eq!(target.classes(), ["2", "10"]);
    assert_eq!([target.label(1), target.label(2)], [Some("2"), None]);
}

#[test]
fn a_subset_reads_numbers_as_the_whole_column_shows_them() {
    let data = Dataset::new(array![[1.0], [2.0]], strings("a b")).unwrap();
    let with = |cells| {
        data.clone()
            .with_column("w", strings(cells))
            .unwrap()
            .subset(&[0])
    };
    assert_eq!(with("1,200 0.5").numbers("w").unwrap(), [1200.0]);
    assert_eq!(with("1,200 0,5").numbers("w").unwrap(), [1.2]);
    assert_refused(with("1,200 7").numbers("w"), "thousands separator");
    assert_eq!(with("icu ICU").column("w").unwrap(), ["ICU"]);
}

#[test]
fn given_probabilities_keep_their_classes_and_are_checked() {
    let target = |name: &str, labels| Target::new(Some(name.into()), strings(labels));
    let targets = || {
        vec![
            target("a", "S ").with_classes(strings("R S")),
            target("b", "x y"),
        ]
    };
    let given = ndarray::array![[0.25, 0.75, f64::NAN, f64::NAN], [1.0, 0.0, 0.5, 0.5]];
    let data = Dataset::from_probabilities(given.clone(), targets()).unwrap();
    assert_eq!((data.features().dim(), data.space().width()), ((2, 0), 0));
    let last = data.subset(&[1]);
    assert_eq!(last.probabilities().unwrap().row(0), given.row(1));
    assert_eq!(last.targets()[1].classes(), ["x", "y"]);
    assert!(data.subset(&[]).is_empty());
    assert!(Dataset::from_probabilities(&given * 2.0, targets()).is_err());
    assert!(Dataset::from_probabilities(given, targets()[..1].to_vec()).is_err());
    assert!(data.clone().with_targets(Vec::new()).is_err());
    assert!(data.with_targets(vec![target("b", "x y"); 2]).is_err());
}
