//! The whole chain, against its peers and on awkward spectra.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::SpectrumKind::{Peaks, Profile};

fn named(name: &str, kind: SpectrumKind) -> Preprocessing {
    Preprocessing::new(Recipe::resolve(name).unwrap(), kind)
}

/// No smoothing or baseline, and three bins from m/z 0 to 6.
fn bare(transform: &str, normalisation: &str) -> Recipe {
    Recipe::from_toml(&format!(
        "transform = '{transform}'\nnormalisation = '{normalisation}'\n\
         bins = {{ from = 0, to = 6, width = 2, closed = 'left' }}"
    ))
    .unwrap()
}

fn spectrum(points: impl IntoIterator<Item = (f64, f64)>) -> Spectrum {
    let (mz, intensity) = points.into_iter().unzip();
    Spectrum::new(mz, intensity).unwrap()
}

/// A point every 3 Da.
fn profile(from: u32, to: u32, intensity: impl Fn(u32) -> f64) -> impl Iterator<Item = (f64, f64)> {
    (from..to)
        .step_by(3)
        .map(move |mz| (f64::from(mz), intensity(mz)))
}

fn ripple(mz: u32) -> f64 {
    f64::from(mz % 101)
}

/// Within 1e-5 of the largest expected value.
#[track_caller]
fn assert_matches(actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len());
    let tolerance = 1e-5 * expected.iter().copied().fold(0.0, f32::max);
    for (bin, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "bin {bin}: {actual}, not {expected}"
        );
    }
}

#[test]
fn driams_matches_maldiquant_on_a_raw_driams_file() {
    let read =
        |path| ferulic_shared_data::find(path).map(|path| std::fs::read_to_string(path).unwrap());
    let (Some(raw), Some(reference)) = (
        read("data/formats/driams/raw_spectrum.txt"),
        read("reference/driams_features.csv"),
    ) else {
        return;
    };
    let points = raw
        .lines()
        .skip(3)
        .map(|line| line.split_once(' ').unwrap());
    let raw = spectrum(points.map(|(mz, count)| (mz.parse().unwrap(), count.parse().unwrap())));
    let row = reference
        .lines()
        .find(|row| row.contains("raw_spectrum"))
        .unwrap();
    let expected: Vec<f32> = row
        .split(',')
        .skip(1)
        .map(|cell| cell.parse().unwrap())
        .collect();

    let preprocessing = Preprocessing::new(Recipe::default_for(raw.kind()), raw.kind());
    let binned = preprocessing.features(&raw).unwrap();
    assert_matches(&binned.values, &expected);
    assert_eq!(binned.warnings, []);
    assert_matches(
        &named("driams-aligned", Profile)
            .features(&raw)
            .unwrap()
            .values,
        &expected,
    );
}

/// The spectrum has negative counts, a stretch of zeros, points on every edge, and ends in range.
#[test]
fn the_maldiamrkit_recipe_matches_maldiamrkit() {
    let made_up = spectrum((0..611_i32).map(|at| {
        let count = at * at % 101 + 9000 / (1 + (at % 97 - 20).pow(2)) - 30;
        (
            1995.0 + f64::from(at) / 2.0,
            f64::from(count * i32::from(at / 60 != 5)),
        )
    }));
    let lines = include_str!("fixtures/maldiamrkit.txt").lines().skip(1);
    let mut expected: Vec<f32> = lines.map(|line| line.parse().unwrap()).collect();
    expected.resize(6000, 0.0);
    assert_matches(
        &named("maldiamrkit", Profile)
            .features(&made_up)
            .unwrap()
            .values,
        &expected,
    );
}

#[test]
fn total_ion_current_is_the_area_on_an_uneven_axis() {
    let uneven = spectrum([(1.0, 1.0), (2.0, 1.0), (5.0, 1.0)]);
    let binned = Preprocessing::new(bare("none", "area"), Profile).features(&uneven);
    assert_eq!(binned.unwrap().values, [0.25; 3]);
}

#[test]
fn each_transform_and_normalisation_does_what_it_says() {
    let peaks = spectrum([(1.0, 9.0), (3.0, -4.0), (5.0, 1.0), (7.0, 16.0)]);
    for (transform, normalisation, expected) in [
        ("none", "none", [9.0, 0.0, 1.0]),
        ("log1p", "none", [10_f32.ln(), 0.0, 2_f32.ln()]),
        ("sqrt", "area", [0.375, 0.0, 0.125]),
        ("sqrt", "sum", [0.75, 0.0, 0.25]),
        ("sqrt", "max", [1.0, 0.0, 1.0 / 3.0]),
    ] {
        let binned = Preprocessing::new(bare(transform, normalisation), Peaks).features(&peaks);
        assert_matches(&binned.unwrap().values, &expected);
    }
}

#[test]
fn binning_only_keeps_the_intensities() {
    let processed = spectrum(profile(2001, 20_000, ripple));
    let preprocessing = Preprocessing::new(Recipe::default_for(Profile).binning_only(), Profile);
    let expected: Vec<f32> = processed
        .intensity()
        .iter()
        .map(|&value| value as f32)
        .collect();
    assert_matches(
        &preprocessing.features(&processed).unwrap().values,
        &expected,
    );
}

#[test]
fn a_peak_list_is_never_smoothed() {
    let list = spectrum((0..100).map(|peak| {
        (
            2001.0 + 150.0 * f64::from(peak),
            f64::from(1 + peak % 2).powi(2),
        )
    }));
    let mut expected = vec![0.0; 6000];
    for peak in 0..100 {
        expected[50 * peak] = (1 + peak % 2) as f32 / 150.0;
    }
    for name in Recipe::names() {
        assert_matches(
            &named(name, list.kind()).features(&list).unwrap().values,
            &expected,
        );
    }
}

#[test]
fn a_peak_list_is_refused_where_profiles_are_expected() {
    let preprocessing = named("driams", Profile);
    assert_eq!(preprocessing.check_kind(Profile), Ok(()));
    let message = preprocessing.check_kind(Peaks).unwrap_err().to_string();
    assert!(
        message.starts_with("it is a peak list, but profiles are expected"),
        "{message}"
    );
}

#[test]
fn spectra_without_signal_have_no_features() {
    for (points, reason) in [
        (spectrum([]), NoSignal::Blank),
        (spectrum(profile(1960, 20_100, |_| 0.0)), NoSignal::Blank),
        (spectrum(profile(1960, 20_100, |_| -3.0)), NoSignal::Blank),
        (spectrum(profile(1960, 20_100, |_| 7.0)), NoSignal::Flat),
        (
            spectrum(profile(100, 401, ripple)),
            NoSignal::OutsideRange {
                from: 100.0,
                to: 400.0,
            },
        ),
    ] {
        for name in ["driams", "driams-aligned", "maldiamrkit"] {
            assert_eq!(
                named(name, Profile).features(&points),
                Err(reason),
                "{name}"
            );
        }
    }
    let only_matrix = spectrum(profile(100, 20_100, |mz| f64::from(mz == 1000)));
    assert_eq!(
        named("driams", Profile).features(&only_matrix),
        Err(NoSignal::Flat)
    );
}

#[test]
fn a_doubtful_axis_is_warned_of() {
    let warnings =
        |points: Spectrum, kind| named("driams", kind).features(&points).unwrap().warnings;
    let (low, high) = (
        || profile(1960, 9000, ripple),
        |from| profile(from, 20_100, ripple),
    );
    assert_eq!(warnings(spectrum(low().chain(high(9001))), Profile), []);
    assert_eq!(
        warnings(spectrum(low().chain(high(9050))), Profile),
        [PreprocessingWarning::Gaps]
    );
    assert_eq!(
        warnings(spectrum(high(9001).chain(low())), Profile),
        [PreprocessingWarning::Unsorted]
    );
    assert_eq!(
        warnings(spectrum(profile(3000, 7501, ripple)), Profile),
        [PreprocessingWarning::LowCoverage { share: 0.25 }]
    );
    assert_eq!(
        warnings(spectrum([(5000.0, 2.0), (3000.0, 1.0)]), Peaks),
        []
    );
    assert_eq!(
        warnings(
            spectrum([(900.0, 1.0), (1200.0, 1.0), (2400.0, 1.0)]),
            Peaks
        ),
        [PreprocessingWarning::MostPeaksTrimmed]
    );
}

#[test]
fn the_scale_of_the_intensities_does_not_matter() {
    let features = |scale: f64| {
        let scaled = spectrum(profile(1960, 5000, |mz| scale * ripple(mz)));
        named("driams", Profile).features(&scaled).unwrap().values
    };
    assert_matches(&features(1e-300), &features(1.0));
    assert_matches(&features(1e300), &features(1.0));
}

#[test]
fn any_valid_spectrum_gives_finite_features_or_no_signal() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut with_features = 0;
    for _ in 0..300 {
        let mut mz = *[0.0, 1999.0, 2000.0, 19_990.0].choose(&mut random).unwrap();
        let steps = &[0.5, 0.0, 1e-12, 700.0, 1e300][..random.random_range(1..=5)];
        let heights = &[1.0, 0.0, 50.0, -1.0, 5e-324, f64::MAX][..random.random_range(1..=6)];
        let awkward = spectrum((0..random.random_range(0..60)).map(|_| {
            mz += steps.choose(&mut random).unwrap();
            (mz, *heights.choose(&mut random).unwrap())
        }));
        let name = *Recipe::names()
            .collect::<Vec<_>>()
            .choose(&mut random)
            .unwrap();
        let mut preprocessing = named(
            name,
            *[Profile, awkward.kind()].choose(&mut random).unwrap(),
        );
        if random.random_bool(0.2) {
            preprocessing.recipe = preprocessing.recipe.binning_only();
        }
        let prepared = preprocessing.recipe.prepare(&awkward, preprocessing.kind);
        if preprocessing.recipe.aligns() {
            preprocessing.alignment =
                Some(Alignment::learn(&preprocessing.recipe, &[&prepared; 2]));
        }
        preprocessing.validate().unwrap();
        if let Ok(binned) = preprocessing.bin(&prepared) {
            assert_eq!(binned.values.len(), 6000);
            assert!(
                binned
                    .values
                    .iter()
                    .all(|value| (0.0..=f32::MAX).contains(value)),
                "{awkward:?}"
            );
            with_features += 1;
        }
    }
    assert!(with_features > 100, "{with_features}");
}
