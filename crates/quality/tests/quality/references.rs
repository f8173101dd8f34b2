//! What is stored of each class.

use ferulic_quality::{InvalidStandard, Standard};
use ferulic_spectra::{Dataset, FeatureSpace};
use ndarray::{Array1, Array2, Axis};

use crate::faults::*;

#[test]
fn a_reference_has_its_classs_planted_peaks() {
    let made = simulate(12, 1, 1);
    let learned = standard(&binned(&made), &first(48), None);
    for (class, planted) in made.planted_peaks.iter().enumerate() {
        let peaks = learned.reference(class).unwrap();
        let is_found = |mz: &f64| peaks.iter().any(|peak| (peak.0 / mz - 1.0).abs() < 3e-4);
        assert!(planted.iter().all(is_found), "{planted:?} in {peaks:?}");
        assert_eq!(peaks.iter().map(|peak| peak.1).fold(0.0, f32::max), 1.0);
        assert!(peaks.len() <= 100 && peaks.is_sorted_by_key(|peak| peak.0));
    }
    assert_eq!(learned.reference(4), None);
}

/// Simulated: one column for each of 60 peaks, whose heights differ greatly between rows.
fn table(rows: usize) -> Dataset {
    let height = |(row, peak): (usize, usize)| (1 + (row + 3) * (peak + 5) * 7 % 23) as f32;
    let names = (0..60)
        .map(|peak| format!("mz{}", 2000 + peak * peak))
        .collect();
    let data = Dataset::new(
        Array2::from_shape_fn((rows, 60), height),
        vec!["a".into(); rows],
    );
    data.unwrap()
        .with_space(FeatureSpace::named(names))
        .unwrap()
}

#[test]
fn a_reference_gives_no_spectrum_more_closely_than_the_mean_and_a_small_class_has_no_heights() {
    let unit = |vector: Array1<f32>| &vector / vector.dot(&vector).sqrt();
    for rows in [1, 2, 4, 5, 12] {
        let data = table(rows);
        let learned = standard(&data, &first(rows), None);
        let (peaks, mz) = (learned.reference(0).unwrap(), data.space().mz().unwrap());
        assert_eq!(learned.limits(), None);
        assert_eq!(peaks.iter().all(|peak| peak.1 == 1.0), rows < 5);
        assert_eq!(peaks.len(), if rows < 5 { 30 } else { 60 });
        let height = |mz: &f64| peaks.iter().find(|it| it.0 == *mz).map_or(0.0, |it| it.1);
        let stored = unit(mz.iter().map(height).collect());
        let mean = unit(data.features().sum_axis(Axis(0)));
        for own in data
            .features()
            .rows()
            .into_iter()
            .map(|it| unit(it.to_owned()))
        {
            assert!(own.dot(&stored) < own.dot(&mean) + 0.02, "{rows}");
        }
    }
    // Replicates are one group, however many they are.
    let one_patient = table(12).with_groups(vec!["p".into(); 12]).unwrap();
    let peaks = standard(&one_patient, &first(12), None)
        .reference(0)
        .unwrap();
    assert!(peaks.iter().all(|peak| peak.1 == 1.0));
}

#[test]
fn stored_arrays_give_the_same_standard_or_are_refused() {
    let learned = standard(&binned(&simulate(2, 1, 2)), &first(8), None);
    let ((counts, values), limits) = (learned.to_arrays(), learned.limits().copied());
    let read = |classes, values: &[f32]| Standard::from_arrays(classes, &counts, values, limits);
    assert_eq!(read(4, &values), Ok(learned));
    assert_eq!(read(5, &values), Err(InvalidStandard));
    assert_eq!(read(4, &values[2..]), Err(InvalidStandard));
    for (place, value) in [(0, f32::NAN), (0, 1e9), (1, 2.0)] {
        let mut damaged = values.clone();
        damaged[place] = value;
        assert_eq!(read(4, &damaged), Err(InvalidStandard));
    }
}
