use ferulic_answers::{Calibration, Jury, Layout, Promises};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::laboratory::{Laboratory, bounded};
use crate::bet::Bets;

const SIMULATIONS: usize = 1000;
const ANSWERS: usize = 5000;

/// How many answers it takes to the alarm at δ = 0.05, if it comes.
fn alarm(level: f64, misses: impl IntoIterator<Item = bool>) -> Option<usize> {
    let mut bets = Bets::against(level);
    misses
        .into_iter()
        .position(|missed| bets.observe(missed) >= 20.0)
        .map(|place| place + 1)
}

fn misses(random: &mut ChaCha8Rng, rate: f64, count: usize) -> impl Iterator<Item = bool> {
    (0..count).map(move |_| random.random::<f64>() < rate)
}

#[test]
fn the_wealth_is_that_of_a_bet_started_at_every_answer() {
    let sequence = Vec::from_iter(misses(&mut ChaCha8Rng::seed_from_u64(0), 0.3, 60));
    // At a level of 0.25, five times as many misses are impossible.
    let (level, multiples) = (0.25, [1.5, 2.0, 3.0]);
    let mut bets = Bets::against(level);
    for end in 1..=sequence.len() {
        let bet = |k: f64, start: usize| {
            let factor = |&missed: &bool| {
                if missed {
                    k
                } else {
                    (1.0 - k * level) / (1.0 - level)
                }
            };
            sequence[start - 1..end].iter().map(factor).product::<f64>() * 100.0
                / ((start + 99) * (start + 100)) as f64
        };
        let all: f64 = multiples
            .iter()
            .flat_map(|&k| (1..=end).map(move |start| bet(k, start)))
            .sum();
        let expected = all / 3.0 + 100.0 / (end + 100) as f64;
        assert!((bets.observe(sequence[end - 1]) / expected - 1.0).abs() < 1e-12);
    }
    assert_eq!(
        alarm(
            0.1,
            (1..=20).map(|answer| [2, 3, 5, 6, 7, 9].contains(&answer))
        ),
        Some(9)
    );
    let mut bets = Bets::against(0.01);
    assert!((0..5000).all(|answer| bets.observe(answer < 2000).is_finite()));
}

/// Run with `--nocapture` to see the figures.
#[test]
fn at_the_level_watched_false_alarms_stay_below_their_risk() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    for level in [0.03, 0.1] {
        let alarms = (0..SIMULATIONS)
            .filter_map(|_| alarm(level, misses(random, level, ANSWERS)))
            .count();
        println!("level {level}: {alarms} false alarms in {SIMULATIONS}");
        assert!(20 * alarms <= SIMULATIONS, "{alarms}");
    }
}

#[test]
fn a_doubled_rate_is_found_soon_even_after_a_long_good_spell() {
    let random = &mut ChaCha8Rng::seed_from_u64(2);
    for (good, most) in [(0, 110), (2000, 260)] {
        let mut delays = Vec::from_iter((0..SIMULATIONS / 2).filter_map(|_| {
            let before = Vec::from_iter(misses(random, 0.1, good));
            let found = alarm(0.1, before.into_iter().chain(misses(random, 0.2, ANSWERS)));
            found.unwrap_or(usize::MAX).checked_sub(good)
        }));
        delays.sort_unstable();
        println!(
            "after {good} good answers: a median of {}",
            delays[delays.len() / 2]
        );
        assert!(delays[delays.len() / 2] <= most);
    }
}

/// Scores are uniform, so a threshold's true rate of misses is known.
#[test]
fn a_small_calibration_is_not_taken_for_drift() {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    let (mut watched, mut naive) = (0, 0);
    for _ in 0..SIMULATIONS / 2 {
        let scores = Vec::from_iter((0..40).map(|_| random.random::<f64>()));
        let p = Array2::from_shape_fn((40, 2), |(row, class)| {
            [1.0 - scores[row], scores[row]][class]
        });
        let calibration =
            Calibration::new(vec!["a".into(), "b".into()], p, vec![0; 40], 0).unwrap();
        let jury = Jury::new(
            &[(Some(&calibration), &Promises::default())],
            Layout::Single,
            0.0,
        )
        .unwrap();
        let level = jury.commitments()[0].highest_rate(0.05);
        // SciPy's beta.ppf(0.95, 4, 37).
        assert!((level - 0.182587).abs() < 1e-5, "{level}");
        let rate = 1.0 - jury.referee(0).sets().unwrap().thresholds()[0];
        let sequence = Vec::from_iter(misses(random, rate, ANSWERS));
        watched += usize::from(alarm(level, sequence.iter().copied()).is_some());
        naive += usize::from(alarm(0.1, sequence).is_some());
    }
    println!(
        "calibrated on 40: {watched} false alarms in {}, and {naive} at the promised level",
        SIMULATIONS / 2
    );
    assert!(
        10 * watched <= SIMULATIONS / 2 && naive > 3 * watched,
        "{watched} and {naive}"
    );
}

#[test]
fn a_journal_stays_quiet_until_its_site_drifts_and_then_stays_alarmed() {
    let (laboratory, mut site) = Laboratory::single(600, &bounded(0.05, 0.05), 4);
    assert!(
        !laboratory
            .work_through(&site.isolates(1000), 250, 0)
            .alarm()
    );
    site.drift = 3.0;
    let monitoring = laboratory.work_through(&site.isolates(400), 200, 0);
    let alarms = Vec::from_iter(monitoring.records[0].watches.iter().filter(|it| it.alarm));
    assert!(
        alarms
            .iter()
            .any(|it| it.check.name == "very_major_error_rate"),
        "{alarms:?}"
    );
    assert!(
        alarms.iter().all(|it| it.check.name != "major_error_rate"),
        "{alarms:?}"
    );
    assert!(monitoring.warnings()[0].starts_with("ALARM"));
    site.drift = 0.0;
    let later = laboratory.work_through(&site.isolates(2000), 2000, 0);
    assert!(alarms.iter().all(|old| {
        later.records[0]
            .watches
            .iter()
            .any(|it| it.alarm_after == old.alarm_after)
    }));
}

#[test]
fn a_batch_that_is_sorted_by_its_misses_is_no_fault() {
    let (laboratory, mut site) = Laboratory::single(2000, &Promises::default(), 5);
    let mut isolates = site.isolates(1000);
    let truth = |it: &super::laboratory::Isolate| it.probabilities[0][it.labels[0]];
    isolates.sort_by(|a, b| truth(a).total_cmp(&truth(b)));
    assert!(!laboratory.work_through(&isolates, 1000, 0).alarm());
}

#[test]
fn one_patients_many_isolates_count_once() {
    let (laboratory, mut site) = Laboratory::single(2000, &Promises::default(), 6);
    let mut isolates = site.isolates(5000);
    isolates.retain(|it| it.probabilities[0][it.labels[0]] < 0.1);
    assert!(isolates.len() > 40);
    assert!(laboratory.work_through(&isolates, 5000, 0).alarm());
    let sheet = laboratory
        .sheet(&isolates)
        .replace('\n', ",p7\n")
        .replacen("p7", "patient", 1);
    let entered = laboratory
        .enter(sheet, |it| it.labels.group = Some("patient".into()))
        .unwrap();
    assert_eq!(
        (entered.regrouped, entered.corrections.len()),
        (isolates.len(), 0)
    );
    assert_eq!(laboratory.confirm(&isolates).unchanged, isolates.len());
    let json = laboratory.monitor().to_json();
    assert_eq!(
        (&json["alarm"], &json["groups"]),
        (&false.into(), &1.into())
    );
}
