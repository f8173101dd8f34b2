//! Alignment on simulated drift.

use super::*;
use crate::{Preprocessing, PreprocessingWarning, Simulation, Simulator, Spectrum, SpectrumKind};

/// The same seed gives the same peaks and noise at any drift.
fn simulate(drift_ppm: f64) -> Simulation {
    Simulator {
        samples_per_class: 8,
        replicates: 1,
        drift_ppm,
        ..Simulator::default()
    }
    .simulate(1)
}

fn learned(spectra: &[Spectrum], kind: SpectrumKind) -> Preprocessing {
    let recipe = Recipe::resolve("driams-aligned").unwrap();
    let prepared: Vec<Prepared> = spectra
        .iter()
        .map(|spectrum| recipe.prepare(spectrum, kind))
        .collect();
    let alignment = Alignment::learn(&recipe, &prepared.iter().collect::<Vec<_>>());
    Preprocessing {
        recipe,
        kind,
        alignment: Some(alignment),
    }
}

fn plain() -> Preprocessing {
    Preprocessing::new(
        Recipe::default_for(SpectrumKind::Profile),
        SpectrumKind::Profile,
    )
}

/// How far each row has the peaks of its class from where they were planted, in ppm.
fn peak_errors(
    preprocessing: &Preprocessing,
    simulation: &Simulation,
    rows: std::ops::Range<usize>,
) -> Vec<Vec<f64>> {
    let centres = preprocessing.recipe.bin_centres();
    let errors = |row: usize| {
        let binned = preprocessing.features(&simulation.spectra[row]).unwrap();
        assert_eq!(binned.warnings, []);
        let error = |&planted: &f64| {
            let bins = centres
                .iter()
                .zip(&binned.values)
                .filter(|(mz, _)| (*mz / planted - 1.0).abs() < 0.005);
            let (moment, mass) = bins.fold((0.0, 0.0), |(moment, mass), (mz, &value)| {
                let weight = f64::from(value).powi(2);
                (moment + weight * mz, mass + weight)
            });
            (moment / mass / planted - 1.0) / PPM
        };
        simulation.planted_peaks[row % 4]
            .iter()
            .map(error)
            .collect()
    };
    rows.map(errors).collect()
}

/// The standard deviation of the planted peaks' positions in the last 12 spectra, and their mean
/// error, in ppm.
fn scatter(preprocessing: &Preprocessing, simulation: &Simulation) -> (f64, f64) {
    let errors = peak_errors(preprocessing, simulation, 20..32).concat();
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    let variance = errors
        .iter()
        .map(|error| (error - mean).powi(2))
        .sum::<f64>()
        / errors.len() as f64;
    (variance.sqrt(), mean)
}

#[test]
fn drift_is_removed_from_spectra_that_it_did_not_learn_from() {
    let drifting = simulate(700.0);
    let (before, _) = scatter(&plain(), &drifting);
    let (after, bias) = scatter(
        &learned(&drifting.spectra[..20], SpectrumKind::Profile),
        &drifting,
    );
    assert!(
        before > 300.0 && after < before / 4.0,
        "{before} ppm became {after}"
    );
    // Twice the standard error of the training spectra's mean drift.
    assert!(bias.abs() < 2.0 * 700.0 / 20_f64.sqrt(), "{bias}");
}

#[test]
fn without_drift_it_does_no_harm() {
    let steady = simulate(0.0);
    let aligned = learned(&steady.spectra[..20], SpectrumKind::Profile);
    let ((before, _), (after, bias)) = (scatter(&plain(), &steady), scatter(&aligned, &steady));
    assert!(
        after < 1.1 * before && bias.abs() < 20.0,
        "{before} ppm became {after}, off by {bias}"
    );
    for spectrum in &steady.spectra[20..] {
        let [before, after] =
            [&plain(), &aligned].map(|steps| steps.features(spectrum).unwrap().values);
        let moved: f32 = before
            .iter()
            .zip(&after)
            .map(|(a, b)| (a - b).powi(2))
            .sum();
        let length: f32 = before.iter().map(|value| value.powi(2)).sum();
        assert!(moved < 0.01 * length, "{}", moved / length);
    }
}

#[test]
fn an_unrelated_organism_is_left_as_it_is_with_a_warning() {
    let simulation = simulate(300.0);
    let aligned = learned(&simulation.spectra, SpectrumKind::Profile);
    for seed in 0..10 {
        let stranger = simulation.unfamiliar(seed);
        let binned = aligned.features(&stranger).unwrap();
        assert_eq!(binned.warnings, [PreprocessingWarning::NotAligned]);
        let unaligned = Preprocessing {
            alignment: None,
            ..aligned.clone()
        };
        assert_eq!(binned.values, unaligned.features(&stranger).unwrap().values);
    }
}

/// Forty peaks in the middles of bins, each multiplied by `1 + ppm(m/z) / 1e6`.
fn peak_list(ppm: impl Fn(f64) -> f64) -> Spectrum {
    let true_mz = (0..40).map(|peak| 2100.5 + 3.0 * f64::from(peak * (20 + 3 * peak)));
    Spectrum::new(
        true_mz.map(|mz| mz * (1.0 + PPM * ppm(mz))).collect(),
        vec![1.0; 40],
    )
    .unwrap()
}

/// The share of a peak list's intensity that is binned where it would be without drift.
fn share_in_place(preprocessing: &Preprocessing, ppm: impl Fn(f64) -> f64) -> f32 {
    let [steady, drifted] = [peak_list(|_| 0.0), peak_list(ppm)]
        .map(|list| preprocessing.features(&list).unwrap().values);
    steady
        .iter()
        .zip(drifted)
        .map(|(steady, drifted)| steady.min(drifted))
        .sum()
}

#[test]
fn warping_corrects_a_bend_that_a_shift_cannot() {
    let mut aligned = learned(
        &[-300.0, 0.0, 300.0].map(|shift| peak_list(|_| shift)),
        SpectrumKind::Peaks,
    );
    let bend = |mz: f64| 1500.0 - 900.0 * (mz / 6300.0).ln().abs();
    assert!(
        share_in_place(&aligned, bend) > 0.97,
        "{}",
        share_in_place(&aligned, bend)
    );
    aligned.recipe.alignment.as_mut().unwrap().segments = 0;
    assert!(share_in_place(&aligned, |_| 1500.0) > 0.97);
    assert!(
        share_in_place(&aligned, bend) < 0.7,
        "{}",
        share_in_place(&aligned, bend)
    );
}

#[test]
fn a_peak_that_truly_differs_stays_different() {
    let aligned = learned(
        &[peak_list(|_| 0.0), peak_list(|_| 0.0)],
        SpectrumKind::Peaks,
    );
    let variant = |mz: f64| {
        if (9000.0..9500.0).contains(&mz) {
            500.0
        } else {
            0.0
        }
    };
    let share = share_in_place(&aligned, variant);
    assert!((share - 39.0 / 40.0).abs() < 1e-4, "{share}");
}

#[test]
fn the_reference_is_the_mean_position_and_survives_storage() {
    let aligned = learned(
        &[-500.0, 100.0, 1000.0].map(|shift| peak_list(|_| shift)),
        SpectrumKind::Peaks,
    );
    let peaks = aligned.alignment.as_ref().unwrap().peaks();
    assert_eq!(peaks.len(), 40);
    for (peak, expected) in peaks.iter().zip(peak_list(|_| 200.0).mz()) {
        assert!(
            (peak / expected - 1.0).abs() < 5.0 * PPM,
            "{peak}, not {expected}"
        );
    }
    let mut stored: Preprocessing =
        serde_json::from_str(&serde_json::to_string(&aligned).unwrap()).unwrap();
    stored.validate().unwrap();
    assert_eq!(stored, aligned);
    stored.alignment.as_mut().unwrap().log_mz.reverse();
    assert!(stored.validate().is_err());
}

#[test]
fn with_nothing_to_learn_from_nothing_moves() {
    let aligned = learned(&[], SpectrumKind::Peaks);
    let binned = aligned.features(&peak_list(|_| 0.0)).unwrap();
    assert_eq!(binned.warnings, [PreprocessingWarning::NotAligned]);
}
