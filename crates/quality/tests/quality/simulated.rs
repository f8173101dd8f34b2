//! The figures and the limits, on spectra whose truth is known. `--nocapture` shows the rates.

use ferulic_quality::{Checked, Checker, Fault};
use ferulic_spectra::{Simulator, Spectrum};

use crate::faults::*;

#[test]
fn nearly_all_faults_are_caught_and_nearly_no_good_spectra() {
    let mut outcomes: [Vec<Checked>; 7] = Default::default();
    let mut of_few = Vec::new();
    for seed in 1..=4 {
        let made = simulate(100, 1, seed);
        let data = binned(&made);
        let (learned, new) = (standard(&data, &first(160), None), &made.spectra[160..220]);
        outcomes[0].extend(check(&learned, &data).split_off(160));
        for (all, damage) in outcomes[1..].iter_mut().zip(DAMAGES) {
            all.extend(check(&learned, &damaged(new, damage)));
        }
        for rows in [2, 4, 8, 20] {
            of_few.extend(check(&standard(&data, &first(rows), None), &data).split_off(160));
        }
    }
    println!(
        "after 2 to 20 training spectra, {:.3} of good ones fail",
        share_poor(&of_few)
    );
    assert_targets("simulated", outcomes);
    assert!(share_poor(&of_few) <= 0.02);
}

#[test]
fn the_figures_are_those_that_were_simulated() {
    let mut simulator = Simulator::default();
    (simulator.samples_per_class, simulator.replicates) = (6, 1);
    (simulator.overlap, simulator.drift_ppm) = (0.0, 0.0);
    let made = simulator.simulate(5);
    let data = binned(&made);
    let learned = standard(&data, &first(24), None);
    let last_peak = |class| learned.reference(class).unwrap().last().unwrap().0;
    for (row, checked) in check(&learned, &data).iter().enumerate() {
        let quality = checked.quality();
        assert!(quality.peaks.abs_diff(38) <= 2, "{quality:?}");
        assert!((quality.highest_mz.unwrap() - last_peak(row % 4)).abs() < 5.0);
        assert!(quality.range_covered > 0.99 && quality.mass_error_ppm.unwrap().abs() < 30.0);
    }
    for ppm in [-2500.0, -150.0, 400.0, 1000.0] {
        for checked in check(&learned, &damaged(&made.spectra[..4], Damage::Shift(ppm))) {
            let found = checked.quality().mass_error_ppm.unwrap();
            println!("{found} {ppm}");
            assert!((found - ppm).abs() < 180.0, "{found} for {ppm}");
            assert_eq!(checked.is_poor(), ppm.abs() > 500.0);
        }
    }
    let causes = [
        (
            Damage::Cut(0.0, 11_100.0),
            "only 50% of the mass range (limit 85%)",
        ),
        (Damage::FewPeaks(5), "too few peaks ("),
        (Damage::Noise(6.0), "too noisy ("),
        (Damage::Shift(-1500.0), "masses off by -1"),
    ];
    for (damage, words) in causes {
        let cause = check(&learned, &damaged(&made.spectra[..1], damage))[0].cause();
        assert!(cause.as_ref().unwrap().starts_with(words), "{cause:?}");
    }
}

#[test]
fn a_strange_organism_and_another_day_are_not_poor() {
    let mut simulator = Simulator::default();
    (simulator.samples_per_class, simulator.drift_ppm) = (5, 20.0);
    let made = simulator.simulate(6);
    let learned = standard(&binned(&made), &first(40), None);
    let strangers = Vec::from_iter((0..40).map(|seed| made.unfamiliar(seed)));
    for checked in check(&learned, &dataset(&strangers, &made.labels)) {
        assert_eq!(
            (checked.cause(), checked.quality().mass_error_ppm),
            (None, None)
        );
    }
    // Half again as much noise, and a calibration that is 300 ppm off.
    simulator.noise = 1.5;
    let later = damaged(&simulator.simulate(6).spectra, Damage::Shift(300.0));
    assert_eq!(share_poor(&check(&learned, &later)), 0.0);
}

#[test]
fn failed_spots_in_training_fail_and_a_class_of_few_peaks_does_not() {
    let mut made = simulate(15, 1, 7);
    for row in [0, 1, 2] {
        made.spectra[row] = Damage::FewPeaks(0).done_to(&made.spectra[row], 0);
    }
    let poor = |made: &_| {
        let data = binned(made);
        let checked = check(&standard(&data, &first(60), None), &data);
        Vec::from_iter((0..60).filter(|&row| checked[row].is_poor()))
    };
    let found = poor(&made);
    assert!(
        found.starts_with(&[0, 1, 2]) && found.len() <= 4,
        "{found:?}"
    );
    let mut made = simulate(15, 1, 7);
    for row in [0, 4, 8, 12, 16] {
        made.spectra[row] = Damage::FewPeaks(10).done_to(&made.spectra[row], 0);
        made.labels[row] = "yeast".into();
    }
    assert!(poor(&made).iter().all(|&row| made.labels[row] != "yeast"));
}

#[test]
fn a_new_site_moves_the_limits_and_the_references() {
    let made = simulate(12, 1, 8);
    let home = standard(&binned(&made), &first(48), None);
    let elsewhere = |it: &Spectrum| {
        Damage::Cut(0.0, 13_000.0).done_to(&Damage::Shift(1200.0).done_to(it, 0), 0)
    };
    let site = dataset(
        &Vec::from_iter(made.spectra.iter().map(elsewhere)),
        &made.labels,
    );
    assert_eq!(share_poor(&check(&home, &site)), 1.0);
    // The site's labelled spectra lack the fourth class.
    let labelled = Vec::from_iter((0..32).filter(|row| row % 4 != 3));
    let moved = standard(&site, &labelled, Some(&home));
    assert!(share_poor(&check(&moved, &site)) < 0.05);
    let [before, after] = [&home, &moved].map(|it| it.reference(3).unwrap()[0].0);
    assert!((1e6 * (after / before - 1.0) - 1200.0).abs() < 150.0);
    // Spectra as they were at home are now the shifted ones.
    let checked = check(&moved, &binned(&made));
    assert!(matches!(checked[0].faults(), [Fault::Shifted { found, .. }] if *found < 0.0));
}

#[test]
fn without_limits_only_a_range_far_short_of_the_trainings_fails() {
    let made = simulate(1, 1, 9);
    let [whole, half, sixth] =
        [30_000.0, 11_000.0, 5000.0].map(|to| damaged(&made.spectra, Damage::Cut(0.0, to)));
    let shares = |usual: &[f32]| {
        let checker = Checker::of_range(whole.space(), usual).unwrap();
        [&whole, &half, &sixth].map(|data| share_poor(&checker.check(data.features())))
    };
    assert_eq!(shares(&[0.0; 6000]), [0.0, 1.0, 1.0]);
    assert_eq!(shares(&half.features().row(0).to_vec()), [0.0, 0.0, 1.0]);
}

#[test]
fn peak_lists_are_checked_for_their_peaks_and_masses() {
    let made = simulate(10, 1, 10);
    let learned = standard(&binned(&made), &first(40), None);
    let list = |row: usize, ppm: f64, kept: fn(usize, f64) -> bool| {
        let peaks = learned.reference(row % 4).unwrap().into_iter().enumerate();
        let moved = peaks
            .filter(|(at, peak)| kept(*at, peak.0))
            .map(|(at, (mz, height))| {
                let jitter = ((row * 31 + at * 17) % 41) as f64 * 10.0 - 200.0;
                (mz * (1.0 + 1e-6 * (ppm + jitter)), f64::from(height))
            });
        let (mz, heights) = moved.unzip();
        Spectrum::new(mz, heights).unwrap()
    };
    let lists = |ppm, kept| {
        dataset(
            &Vec::from_iter((0..40).map(|row| list(row, ppm, kept))),
            &made.labels,
        )
    };
    let learned = standard(&lists(0.0, |_, _| true), &first(24), None);
    let share = |ppm, kept| share_poor(&check(&learned, &lists(ppm, kept)));
    assert_eq!(share(100.0, |at, _| at % 5 > 0), 0.0);
    assert_eq!(share(1000.0, |_, _| true), 1.0);
    assert_eq!(share(0.0, |at, _| at % 5 == 0), 1.0);
    assert_eq!(share(0.0, |_, mz| mz < 7500.0), 1.0);
}
