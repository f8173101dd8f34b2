//! What the p-values promise, on simulated spectra.

use crate::spectra::{Spectra, failed_spots, flagged, mean};

#[test]
fn about_one_familiar_spectrum_in_twenty_is_flagged_and_batches_seldom_drift() {
    let (mut flags, mut alarms) = (Vec::new(), Vec::new());
    for seed in 0..100 {
        let spectra = Spectra::simulated(4, 160, 100, seed);
        let novelty = spectra.fit(&spectra.rows(|row| row < 300), seed);
        let new = spectra.rows(|row| row >= 300);
        flags.push(spectra.flagged(&novelty, &new));
        alarms.push(f64::from(spectra.drift_p(&novelty, &new) < 0.05));
    }
    let (flags, alarms) = (mean(flags), mean(alarms));
    println!("flagged {flags:.3}, drift alarms {alarms:.2}");
    assert!((0.03..0.06).contains(&flags), "{flags}");
    assert!(alarms <= 0.09, "{alarms}");
}

#[test]
fn small_classes_raise_neither_false_flags_nor_false_drift() {
    // Each class's groups in training; 150 more make a large batch.
    for (classes, groups) in [(30, 2), (20, 3), (15, 4), (12, 5), (5, 8)] {
        let (mut flags, mut alarms) = (Vec::new(), Vec::new());
        for seed in 0..40 {
            let spectra = Spectra::simulated(classes, classes * groups + 150, 200, seed);
            let known = |row: usize| spectra.groups[row] < classes * groups;
            let novelty = spectra.fit(&spectra.rows(known), seed);
            let new = spectra.rows(|row| !known(row));
            flags.push(spectra.flagged(&novelty, &new));
            alarms.push(f64::from(spectra.drift_p(&novelty, &new) < 0.05));
        }
        let (flags, alarms) = (mean(flags), mean(alarms));
        println!(
            "{classes} classes of {groups} groups: flagged {flags:.3}, drift alarms {alarms:.2}"
        );
        assert!(flags < 0.07 && alarms <= 0.1, "{flags} {alarms}");
    }
}

#[test]
fn classes_of_one_group_neither_hide_strangers_nor_seem_strange() {
    let spectra = Spectra::simulated(44, 44 * 20, 600, 3);
    let known = |row: usize| spectra.labels[row] < 40;
    let trained =
        |row: usize| spectra.groups[row] < 44 * if spectra.labels[row] < 4 { 15 } else { 1 };
    let novelty = spectra.fit(&spectra.rows(|row| known(row) && trained(row)), 0);
    assert_eq!(novelty.sketched_classes(), Vec::from_iter(4..40));
    let new = |row: usize| known(row) && !trained(row);
    let [common, rare] = [0..4, 4..40].map(|classes| {
        spectra.flagged(
            &novelty,
            &spectra.rows(|r| new(r) && classes.contains(&spectra.labels[r])),
        )
    });
    let unseen = spectra.flagged(&novelty, &spectra.rows(|row| !known(row)));
    println!("flagged: common {common:.3}, rare {rare:.3}, unseen {unseen:.3}");
    assert!(common < 0.12 && rare < 0.15 && unseen > 0.95);
}

#[test]
fn an_unseen_class_is_flagged_whatever_the_width_the_sign_and_the_classes() {
    for (classes, bins, offset) in [(4, 400, 0.0), (4, 400, 0.3), (4, 5000, 0.0), (1, 400, 0.0)] {
        let mut spectra = Spectra::simulated(classes + 1, 60, bins, 1);
        spectra.features -= offset;
        let novelty = spectra.fit(&spectra.rows(|row| spectra.labels[row] > 0), 0);
        let unseen = spectra.rows(|row| spectra.labels[row] == 0);
        assert!(spectra.flagged(&novelty, &unseen) > 0.95);
        assert!(spectra.drift_p(&novelty, &unseen) < 0.001);
        assert_eq!(flagged(&novelty, failed_spots(bins).view()), 1.0);
        assert!(flagged(&novelty, (-&spectra.features).view()) > 0.95);
    }
}

#[test]
fn many_classes_still_tell_familiar_from_unseen() {
    let spectra = Spectra::simulated(300, 1500, 1000, 2);
    let known = |row: usize| spectra.labels[row] < 280;
    let novelty = spectra.fit(&spectra.rows(|row| known(row) && row < 3600), 0);
    let familiar = spectra.flagged(&novelty, &spectra.rows(|row| known(row) && row >= 3600));
    let unseen = spectra.flagged(&novelty, &spectra.rows(|row| !known(row)));
    assert!(familiar < 0.08 && unseen > 0.95, "{familiar} {unseen}");
}

#[test]
fn a_gross_stranger_is_flagged_where_the_training_spectra_are_mostly_noise() {
    use rand::{RngExt, SeedableRng};
    let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let rows: Vec<usize> = (0..200).collect();
    let labels: Vec<usize> = rows.iter().map(|row| row % 2).collect();
    for bins in [24, 600] {
        let mut noise =
            || ndarray::Array2::from_shape_fn((200, bins), |_| random.random_range(3.0..7.0));
        let novelty = ferulic_novelty::Novelty::fit(noise().view(), &rows, &labels, &rows, 0)
            .unwrap()
            .unwrap();
        let mut new = noise();
        assert!(flagged(&novelty, new.view()) < 0.12);
        new.slice_mut(ndarray::s![.., ..4]).fill(400.0);
        assert_eq!(flagged(&novelty, new.view()), 1.0);
    }
}

#[test]
fn a_few_hundred_noisy_training_spectra_raise_no_false_drift() {
    use rand::{RngExt, SeedableRng};
    let rows: Vec<usize> = (0..200).collect();
    let labels: Vec<usize> = rows.iter().map(|row| row % 2).collect();
    let drifts = |&seed: &u64| {
        let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut draw = || {
            let peak = |(row, bin)| if bin == row % 2 { 3.0 } else { 0.0 };
            ndarray::Array2::from_shape_fn((200, 200), |place| {
                peak(place) + random.random_range(3.0..7.0)
            })
        };
        let novelty = ferulic_novelty::Novelty::fit(draw().view(), &rows, &labels, &rows, seed)
            .unwrap()
            .unwrap();
        novelty
            .scale()
            .drift(&novelty.distances(draw().view()), &rows)
            .unwrap()
            .p_value
            < 0.05
    };
    let alarms = (0..20).filter(drifts).count();
    assert!(alarms <= 3, "{alarms} of 20");
}
