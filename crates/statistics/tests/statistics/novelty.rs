use ferulic_statistics::NoveltyScale;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::simulation::{assert_near, mean, seeded};

/// Skewed distances, in groups of replicates that are much alike.
fn distances(
    random: &mut ChaCha8Rng,
    groups: usize,
    replicates: usize,
    shift: f64,
) -> (Vec<f64>, Vec<usize>) {
    let centres: Vec<f64> = (0..groups)
        .map(|_| 2.0 * random.random::<f64>() + shift)
        .collect();
    let rows = (0..groups * replicates).map(|row| row / replicates);
    rows.map(|group| ((centres[group] + random.random::<f64>()).exp(), group))
        .unzip()
}

fn scale(random: &mut ChaCha8Rng, groups: usize, replicates: usize) -> NoveltyScale {
    let (distances, groups) = distances(random, groups, replicates, 0.0);
    NoveltyScale::new(distances, groups).unwrap()
}

#[test]
fn at_most_one_familiar_spectrum_in_twenty_is_flagged() {
    let mut random = seeded(5);
    for replicates in [1, 5] {
        let flagged = mean((0..400).map(|_| {
            let scale = scale(&mut random, 100, replicates);
            mean(
                distances(&mut random, 50, 1, 0.0)
                    .0
                    .iter()
                    .map(|&d| f64::from(scale.p_value(d) < 0.05)),
            )
        }));
        assert_near(flagged, 0.045, 0.009);
    }
}

#[test]
fn flagging_takes_twenty_groups_however_many_replicates_they_have() {
    for (groups, flagged) in [(19, false), (20, true)] {
        let scale = scale(&mut seeded(0), groups, 7);
        assert_eq!(scale.p_value(1e9) < 0.05, flagged);
        assert_near(scale.p_value(1e9), scale.smallest_p(), 1e-12);
        assert_eq!(scale.p_value(f64::NAN), scale.smallest_p());
        assert_eq!(scale.p_value(0.0), 1.0);
    }
}

#[test]
fn drift_is_rarely_claimed_without_cause_and_found_with_it() {
    let mut random = seeded(6);
    let mut alarms = |familiar: (usize, usize), batch: (usize, usize), shift| {
        mean((0..600).map(|_| {
            let (distances, groups) = distances(&mut random, batch.0, batch.1, shift);
            let drift = scale(&mut random, familiar.0, familiar.1)
                .drift(&distances, &groups)
                .unwrap();
            f64::from(drift.p_value < 0.05)
        }))
    };
    for (familiar, batch) in [
        ((30, 1), (300, 1)),
        ((40, 6), (40, 6)),
        ((80, 6), (20, 1)),
        ((60, 1), (5, 8)),
        ((5, 1), (5, 1)),
        ((6, 8), (500, 1)),
        ((20, 3), (1000, 1)),
        ((1000, 1), (6, 1)),
        ((500, 1), (500, 1)),
    ] {
        let rate = alarms(familiar, batch, 0.0);
        println!("{familiar:?} against {batch:?}: {rate:.3} false alarms");
        assert!(
            rate < 0.055,
            "{rate} false alarms for {familiar:?} against {batch:?}"
        );
    }
    assert!(alarms((60, 3), (60, 3), 0.6) > 0.95);
    assert!(alarms((60, 3), (60, 3), -0.6) > 0.95);
}

#[test]
fn drift_reports_the_auroc_and_needs_five_groups() {
    let groups = [0, 1, 2, 3, 4];
    let scale = NoveltyScale::new(vec![1.0, 2.0, 3.0, 4.0, 5.0], groups.to_vec()).unwrap();
    assert_near(
        scale
            .drift(&[3.0, 4.5, 6.0, 7.0, 8.0], &groups)
            .unwrap()
            .auroc,
        21.5 / 25.0,
        1e-12,
    );
    assert_eq!(scale.drift(&[9.0; 5], &[0, 1, 2, 3, 3]), None);
    let flat = NoveltyScale::new(vec![1.0; 5], groups.to_vec()).unwrap();
    assert_near(flat.drift(&[1.0; 5], &groups).unwrap().p_value, 1.0, 1e-6);
}

/// The share of batches that drift, and that only lie closer, when so many of each batch's
/// groups are replaced by strangers, and by spectra closer than any familiar one.
fn verdicts(familiar: usize, batch: usize, strangers: usize, clean: usize) -> [f64; 2] {
    let mut random = seeded(7);
    let mut drift = |_| {
        let (mut distances, groups) = distances(&mut random, batch, 2, 0.0);
        distances[..2 * strangers].fill(100.0);
        distances[2 * (batch - clean)..].fill(0.0);
        scale(&mut random, familiar, 2).drift(&distances, &groups)
    };
    let drifts: Vec<_> = (0..100).flat_map(&mut drift).collect();
    [
        mean(drifts.iter().map(|drift| f64::from(drift.p_value < 0.05))),
        mean(
            drifts
                .iter()
                .map(|drift| f64::from(drift.only_closer(0.05))),
        ),
    ]
}

#[test]
fn clean_spectra_cannot_hide_strangers() {
    for (familiar, batch) in [(20, 20), (20, 1000), (200, 6), (200, 200)] {
        assert_eq!(verdicts(familiar, batch, batch / 2, batch / 2), [1.0, 0.0]);
        assert_eq!(verdicts(familiar, batch, 0, batch), [1.0, 1.0]);
    }
    assert_eq!(verdicts(200, 100, 10, 90), [1.0, 0.0]);
    assert_eq!(verdicts(200, 100, 10, 0), [1.0, 0.0]);
}

#[test]
fn an_extrapolated_scale_flags_strangers_from_few_groups() {
    let mut random = seeded(8);
    for groups in [3, 6, 12, 19] {
        let flagged = mean((0..400).flat_map(|_| {
            let scale = scale(&mut random, groups, 3).extrapolated();
            assert!(scale.p_value(100.0) < 0.05 && scale.p_value(f64::NAN) < 0.05);
            let new = distances(&mut random, 20, 1, 0.0).0.into_iter();
            new.map(move |distance| f64::from(scale.p_value(distance) < 0.05))
        }));
        assert!((0.01..0.08).contains(&flagged), "{groups}: {flagged}");
    }
}
