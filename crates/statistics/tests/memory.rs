//! A binary of its own, since it reads the whole process's peak memory.

#![cfg(target_os = "linux")]

use ferulic_statistics::{Evaluation, Scored};
use ndarray::Array2;

fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|&w| w != "VmHWM:");
    words.nth(1).unwrap().parse::<f64>().unwrap() / 1000.0
}

#[test]
fn metrics_of_a_thousand_classes_take_little_memory_beyond_their_probabilities() {
    let (rows, class_count) = (40_000, 1000);
    let mut probabilities = Array2::from_shape_fn((rows, class_count), |(row, class)| {
        ((row * 7919 + class * class * 31) % 10_007 + 1) as f64
    });
    for mut row in probabilities.rows_mut() {
        row /= row.sum();
    }
    let labels: Vec<usize> = (0..rows).map(|row| row % class_count).collect();
    let classes: Vec<String> = (0..class_count).map(|class| class.to_string()).collect();

    let before = peak_megabytes();
    let found = Evaluation::new(&Scored::new(&classes, &labels, probabilities.view())).unwrap();
    let added = peak_megabytes() - before;
    println!("{added:.0} MB beyond {before:.0} MB");
    assert!(added < 60.0, "{added} MB");
    let [low, high] = found.intervals["auroc"];
    assert!(0.48 < low && high < 0.52, "{low} to {high}");
}
