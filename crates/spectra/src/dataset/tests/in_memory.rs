use ndarray::array;

use super::*;
use crate::{Recipe, Simulator};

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
fn files_can_be_aligned_after_loading() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt"]);
    let read = ReadOptions {
        recipe: Some(Recipe::resolve("driams-aligned").unwrap()),
        ..ReadOptions::default()
    };
    let options = lab.sheet("id,result\na,R\nb,S\n");
    let data = Dataset::load(&[lab.path("spectra")], &read, &options).unwrap();
    let aligned = data.aligned_on(&[0]).unwrap().unwrap();
    assert!(aligned.space().preprocessing().unwrap().alignment.is_some());
    assert!(aligned.aligned_on(&[1]).unwrap().is_none());
}
