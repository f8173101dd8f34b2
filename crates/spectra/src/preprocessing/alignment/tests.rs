//! Alignment of simulated and real spectra.

use std::fs::{self, File};
use std::path::PathBuf;

use rayon::prelude::*;

use super::*;
use crate::formats::bruker::Acquisition;
use crate::{Preprocessing, PreprocessingWarning, Simulation, Simulator, Spectrum, SpectrumKind};

const PPM: f64 = 1e-6;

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
        .par_iter()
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

/// The 96 Bruker spectra in path order: 4 species, of 8 spots, of 3 replicates.
fn real_spectra() -> Option<Vec<Spectrum>> {
    let archive = File::open(ferulic_shared_data::find(
        "data/bruker_species/spectra.tar.gz",
    )?)
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive))
        .unpack(&folder)
        .unwrap();
    let paths = walkdir::WalkDir::new(&folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let read = |fid: PathBuf| {
        let acquisition =
            Acquisition::parse(&fs::read(fid.with_file_name("acqu")).unwrap()).unwrap();
        acquisition
            .read(&fs::read(fid).unwrap())
            .unwrap()
            .into_spectrum()
            .unwrap()
            .0
    };
    Some(
        paths
            .filter(|path| path.ends_with("fid"))
            .map(read)
            .collect(),
    )
}

/// The mean cosine of pairs of one species, which has 12 rows.
fn similarity_within_species(preprocessing: &Preprocessing, spectra: &[Spectrum]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let rows: Vec<_> = spectra
        .par_iter()
        .map(|spectrum| preprocessing.features(spectrum).unwrap().values)
        .collect();
    let lengths: Vec<f32> = rows.iter().map(|row| dot(row, row).sqrt()).collect();
    let pairs = (0..rows.len()).flat_map(|a| (a - a % 12..a).map(move |b| (a, b)));
    let cosines: Vec<f32> = pairs
        .map(|(a, b)| dot(&rows[a], &rows[b]) / (lengths[a] * lengths[b]))
        .collect();
    cosines.iter().sum::<f32>() / cosines.len() as f32
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow without --release")]
fn real_spectra_of_a_species_become_more_alike() {
    let Some(real) = real_spectra() else { return };
    for drift_ppm in [0.0, 1500.0] {
        let mut halves = [Vec::new(), Vec::new()];
        for (row, spectrum) in real.iter().enumerate() {
            let [shift, tilt] =
                [37, 59].map(|stride| PPM * drift_ppm * ((row * stride % 96) as f64 / 47.5 - 1.0));
            let mz = spectrum
                .mz()
                .iter()
                .map(|mz| mz * (1.0 + shift + 0.3 * tilt * (mz / 6300.0).ln()));
            halves[row / 3 % 2]
                .push(Spectrum::new(mz.collect(), spectrum.intensity().to_vec()).unwrap());
        }
        let [training, held_out] = halves;
        let before = similarity_within_species(&plain(), &held_out);
        let after =
            similarity_within_species(&learned(&training, SpectrumKind::Profile), &held_out);
        println!("drift up to {drift_ppm} ppm: {before:.3} unaligned, {after:.3} aligned");
        assert!(after > before.max(0.96));
    }
}
