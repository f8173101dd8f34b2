use super::*;
use crate::{Preprocessing, Recipe, SpectrumKind};

fn small() -> Simulator {
    Simulator {
        samples_per_class: 2,
        points: 6000,
        ..Simulator::default()
    }
}

/// The mean height of each class's planted peaks above the spectrum just beside them.
fn evidence(simulation: &Simulation, spectrum: &Spectrum) -> Vec<f64> {
    let height = |mz: f64| spectrum.intensity()[spectrum.mz().partition_point(|&point| point < mz)];
    let mean = |peaks: &Vec<f64>| {
        let rises = peaks
            .iter()
            .map(|&mz| height(mz) - height(0.997 * mz).min(height(1.003 * mz)));
        rises.sum::<f64>() / peaks.len() as f64
    };
    simulation.planted_peaks.iter().map(mean).collect()
}

#[test]
fn the_seed_decides_everything() {
    assert!(small().simulate(3) == small().simulate(3));
    assert!(small().simulate(3).spectra[0] != small().simulate(4).spectra[0]);
}

#[test]
fn replicates_share_a_sample_and_a_label() {
    let simulation = small().simulate(0);
    assert_eq!(
        simulation.ids[1..3],
        ["simulated_0001_2", "simulated_0002_1"]
    );
    assert_eq!(
        simulation.samples[..3],
        ["simulated_0001", "simulated_0001", "simulated_0002"]
    );
    assert_eq!(simulation.labels[..3], ["sim_1", "sim_1", "sim_2"]);
    assert_eq!([simulation.spectra.len(), simulation.labels.len()], [16; 2]);
    assert!(simulation.spectra[0] != simulation.spectra[1]);
}

#[test]
fn spectra_are_clean_profiles() {
    let spectrum = small().simulate(0).sure(0, 0);
    assert_eq!(spectrum.kind(), SpectrumKind::Profile);
    let preprocessing = Preprocessing::new(Recipe::default_for(spectrum.kind()), spectrum.kind());
    assert_eq!(preprocessing.features(&spectrum).unwrap().warnings, []);
}

#[test]
fn planted_peaks_tell_the_classes_apart_except_where_they_overlap() {
    let accuracy = |overlap| {
        let simulation = Simulator {
            overlap,
            samples_per_class: 40,
            replicates: 1,
            ..small()
        }
        .simulate(0);
        let right =
            simulation
                .spectra
                .iter()
                .zip(&simulation.labels)
                .filter(|(spectrum, label)| {
                    let evidence = evidence(&simulation, spectrum);
                    let best = (0..4)
                        .max_by(|&a, &b| evidence[a].total_cmp(&evidence[b]))
                        .unwrap();
                    simulation.classes[best] == **label
                });
        right.count() as f64 / 160.0
    };
    assert_eq!(accuracy(0.0), 1.0);
    let overlapping = accuracy(Simulator::default().overlap);
    assert!((0.77..0.93).contains(&overlapping), "{overlapping}");
}

#[test]
fn drawn_spectra_have_the_peaks_of_one_class_two_or_none() {
    let simulation = small().simulate(0);
    let typical: Vec<f64> = (0..4)
        .map(|class| evidence(&simulation, &simulation.sure(class, 1))[class])
        .collect();
    let present = |spectrum| -> Vec<bool> {
        let heights = evidence(&simulation, &spectrum);
        heights
            .iter()
            .zip(&typical)
            .map(|(height, typical)| height / typical > 0.3)
            .collect()
    };
    assert_eq!(present(simulation.sure(2, 1)), [false, false, true, false]);
    assert_eq!(
        present(simulation.ambiguous(0, 1, 1)),
        [true, true, false, false]
    );
    // A stranger's peak may fall on a planted one by chance.
    let resemblances = (0..20).flat_map(|seed| present(simulation.unfamiliar(seed)));
    assert!(resemblances.filter(|&present| present).count() < 16);
}

#[test]
fn odd_settings_still_give_spectra() {
    for (classes, value) in [(0, 0.0), (1, f64::NAN), (3, f64::INFINITY), (3, -1e300)] {
        let simulator = Simulator {
            classes,
            overlap: value,
            drift_ppm: value,
            noise: value,
            points: 50,
            ..small()
        };
        assert_eq!(simulator.simulate(0).spectra.len(), 4 * classes);
    }
}
