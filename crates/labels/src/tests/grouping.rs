//! Copies and likely replicates, in simulated features.

use ferulic_spectra::Dataset;
use ndarray::Array2;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Grouping;
use crate::grouping::conflicting_copies;

/// Uniform noise, with `copies` rows of each isolate that differ by `noise`, shuffled; and each
/// row's isolate.
fn replicated(
    [isolates, copies, width]: [usize; 3],
    classes: usize,
    noise: f32,
) -> (Dataset, Vec<usize>) {
    let mut random = ChaCha8Rng::seed_from_u64(width as u64);
    let centres = Array2::from_shape_simple_fn((isolates, width), || 1.0 + random.random::<f32>());
    let mut of_row: Vec<usize> = (0..isolates * copies).map(|row| row / copies).collect();
    of_row.shuffle(&mut random);
    let value =
        |(row, bin): (usize, usize)| centres[[of_row[row], bin]] + noise * random.random::<f32>();
    let features = Array2::from_shape_fn((of_row.len(), width), value);
    let labels = of_row.iter().map(|isolate| (isolate % classes).to_string());
    (Dataset::new(features, labels.collect()).unwrap(), of_row)
}

/// The share of rows that are with the first row of their isolate, and the groups for each isolate.
fn recovery((data, isolates): (Dataset, Vec<usize>)) -> (f64, f64) {
    let codes = Grouping::of(&data).codes().to_vec();
    let mut firsts = std::collections::HashMap::new();
    let together = codes
        .iter()
        .zip(&isolates)
        .filter(|(code, isolate)| *firsts.entry(*isolate).or_insert(*code) == *code);
    let together = together.count() as f64 / codes.len() as f64;
    (
        together,
        (codes.iter().max().unwrap() + 1) as f64 / firsts.len() as f64,
    )
}

#[test]
fn noisy_replicates_are_found_whatever_their_number_and_the_size_of_their_class() {
    for (shape, classes, noise) in [
        ([150, 3, 24], 2, 0.0),
        ([150, 3, 24], 2, 0.3),
        ([150, 3, 200], 2, 0.8),
        ([100, 2, 3000], 2, 0.5),
        ([16, 30, 100], 2, 0.2),
        ([6, 4, 100], 2, 0.1),
        ([30, 3, 100], 30, 0.1),
        // More rows in a class than are searched at once.
        ([2200, 2, 64], 2, 0.1),
    ] {
        let (together, groups) = recovery(replicated(shape, classes, noise));
        assert!(
            together > 0.98 && groups > 0.9,
            "{shape:?}: {together} {groups}"
        );
    }
}

#[test]
fn independent_rows_stay_mostly_apart_however_few_their_features() {
    for (width, least) in [(3, 1.0), (4, 0.6), (8, 0.6), (24, 1.0), (1000, 1.0)] {
        let (_, groups) = recovery(replicated([300, 1, width], 2, 0.0));
        assert!(groups >= least, "{width}: {groups}");
    }
}

#[test]
fn named_groups_are_joined_only_by_identical_spectra() {
    let (data, _) = replicated([20, 3, 50], 2, 0.01);
    let mut features = data.features().to_owned();
    features.row_mut(59).assign(&data.features().row(0));
    let labels = (0..60).map(|row| ["R", "S"][row / 30].to_owned());
    let data = Dataset::new(features, labels.collect()).unwrap();
    let data = data
        .with_groups((0..60).map(|row| format!("p{}", row / 2)).collect())
        .unwrap();
    let grouping = Grouping::of(&data);
    assert_eq!(grouping.names()[57..], ["p28", "p0", "p0"]);
    assert!(grouping.warning().unwrap().ends_with("leaves 29 of 30"));
    assert!(
        conflicting_copies(&data)
            .unwrap()
            .ends_with("different labels: \"0 and 59\"")
    );
}

#[test]
fn rows_of_a_few_binary_peaks_are_identical_by_chance_and_stay_apart() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (width, groups) in [(6, 400), (60, 200)] {
        let features =
            Array2::from_shape_simple_fn((200, width), || f32::from(random.random::<bool>()));
        let data = Dataset::new(
            features,
            (0..200).map(|row| (row % 2).to_string()).collect(),
        )
        .unwrap();
        let twice = data.subset(&(0..400).map(|row| row / 2).collect::<Vec<_>>());
        let names: Vec<String> = (0..400).map(|row| row.to_string()).collect();
        let twice = twice
            .with_ids(names.clone())
            .unwrap()
            .with_groups(names)
            .unwrap();
        assert_eq!(Grouping::of(&twice).codes()[399] + 1, groups, "{width}");
    }
}
