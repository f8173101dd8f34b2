//! Bringing a score to another site, on simulated spectra.

use ferulic_novelty::{Error, Novelty};
use ndarray::{Array2, Axis};

use crate::spectra::{Spectra, failed_spots, flagged, mean};

#[test]
fn a_distant_site_becomes_familiar_and_strangers_stay_strange() {
    for site_groups in [6, 12, 24, 90] {
        let (mut flags, mut alarms, mut unseen) = (Vec::new(), Vec::new(), Vec::new());
        for seed in 0..30 {
            let home = Spectra::simulated(3, 45, 200, seed);
            let novelty = home.fit(&home.rows(|_| true), seed);
            // Other peaks, on a background that takes them outside the bounds on contrast.
            let mut site = Spectra::simulated(4, 240, 200, seed + 100);
            site.features += 1.0;
            assert!(
                novelty
                    .distances(site.features.view())
                    .iter()
                    .all(|&d| d == 1.0)
            );
            let known = site.rows(|row| site.labels[row] < 3);
            let (given, fresh) = known.split_at(3 * site_groups);
            let (singles, doubles) = site.for_site(&novelty, given, seed).to_arrays();
            let adopted = Novelty::from_arrays(200, singles, doubles).unwrap();
            flags.push(site.flagged(&adopted, fresh));
            alarms.push(f64::from(site.drift_p(&adopted, fresh) < 0.05));
            unseen.push(site.flagged(&adopted, &site.rows(|row| site.labels[row] == 3)));
            assert_eq!(flagged(&adopted, failed_spots(200).view()), 1.0);
        }
        let [flags, alarms, unseen] = [flags, alarms, unseen].map(mean);
        println!(
            "a site of {site_groups} groups: flagged {flags:.3}, drift alarms {alarms:.2}, unseen flagged {unseen:.3}"
        );
        assert!((0.01..0.08).contains(&flags) && alarms <= 0.14);
        assert!(unseen > if site_groups < 12 { 0.6 } else { 0.9 });
    }
}

#[test]
fn classes_that_a_site_lacks_or_hardly_has_stay_familiar() {
    let spectra = Spectra::simulated(4, 400, 400, 0);
    let novelty = spectra.fit(&spectra.rows(|row| row < 240), 0);
    let is_given = |row: usize| match spectra.labels[row] {
        0 | 1 => (240..720).contains(&row),
        2 => (240..252).contains(&row),
        _ => false,
    };
    let site = spectra.for_site(&novelty, &spectra.rows(is_given), 0);
    assert_eq!(site.sketched_classes(), [2]);
    let fresh = spectra.rows(|row| row >= 720 && spectra.labels[row] >= 2);
    assert!(spectra.flagged(&site, &fresh) < 0.12);
}

#[test]
fn a_site_needs_two_groups_and_the_same_features() {
    let spectra = Spectra::simulated(2, 10, 50, 0);
    let novelty = spectra.fit(&spectra.rows(|_| true), 0);
    let first = spectra.features.slice_axis(Axis(0), (..2).into());
    let error = |features, groups| novelty.for_site(features, &[0, 1], groups, 0).unwrap_err();
    assert_eq!(error(first, &[4, 4]), Error::TooFewGroups);
    let narrow = Array2::ones((2, 49));
    assert_eq!(
        error(narrow.view(), &[0, 1]).to_string(),
        "the spectra have 49 features, but the novelty score is for 50"
    );
}
