use std::collections::BTreeMap;

use ferulic_answers::{Adjustment, Answer, Calibration, Evidence, Jury, Layout, Promises};
use ndarray::Array2;

use super::assert_says;
use super::laboratory::{DRUG, Isolate, Laboratory, Site, bounded};
use crate::run::MARK;
use crate::{Monitoring, Rule, Watch};

#[track_caller]
pub fn watch<'a>(monitoring: &'a Monitoring, name: &str, rule: Rule) -> &'a Watch {
    let mut watches = monitoring.records[0].watches.iter();
    watches
        .find(|it| it.check.name == name && it.rule == rule)
        .unwrap()
}

fn adapting(promises: &Promises, seed: u64) -> (Laboratory, Site) {
    let (mut laboratory, site) = Laboratory::single(1000, promises, seed);
    laboratory.options.adapt = true;
    (laboratory, site)
}

fn sets(answers: &[Vec<Answer>]) -> Vec<Vec<usize>> {
    answers
        .iter()
        .map(|it| it[0].estimate.as_ref().unwrap().set.clone().unwrap())
        .collect()
}

#[test]
fn with_no_result_yet_the_answers_are_the_models_own() {
    let (laboratory, mut site) = adapting(&bounded(0.05, 0.05), 0);
    let isolates = site.isolates(300);
    let (answers, receipt) = laboratory.predict(&isolates);
    assert_eq!(
        sets(&answers),
        sets(&laboratory.answer(&laboratory.jury, &isolates))
    );
    assert_says(&receipt.notes, "nothing to adapt to");
    let marked = Vec::from_iter(
        answers
            .iter()
            .flatten()
            .filter(|it| it.subject.notes == [MARK]),
    );
    assert!(marked.iter().all(|it| it.referral.is_none()) && (12..45).contains(&marked.len()));
    assert_eq!(receipt.marked, marked.len());
    assert_eq!(laboratory.monitor().records[0].issued.awaited, marked.len());
}

#[test]
fn a_full_window_gives_the_threshold_of_a_calibration_on_it() {
    let rows = |isolates: &[Isolate]| {
        Array2::from_shape_fn((isolates.len(), 2), |(row, class)| {
            isolates[row].probabilities[0][class]
        })
    };
    let jury = |isolates: &[Isolate], alpha: f64| {
        let labels = isolates.iter().map(|it| it.labels[0]).collect();
        let calibration =
            Calibration::new(vec!["R".into(), "S".into()], rows(isolates), labels, 0).unwrap();
        let mut promises = Promises::default();
        promises.sets.alpha = alpha;
        Jury::new(&[(Some(&calibration), &promises)], Layout::Single, 0.0).unwrap()
    };
    let mut site = Site::new(&[2], 1);
    let old = site.isolates(100);
    site.drift = 2.0;
    let (recent, new) = (site.isolates(200), rows(&site.isolates(500)));
    let kept = |jury: &Jury| jury.referee(0).sets().unwrap().sets(&[new.view()], &[]);
    let (own, both) = (jury(&old, 0.1), [&old[..], &recent].concat());
    for (window, factor, expected) in [
        (200, 0.5, jury(&recent, 0.05)),
        (300, 1.0, jury(&both, 0.1)),
        (200, 0.0, jury(&old, 1e-6)),
    ] {
        let recent = recent
            .iter()
            .map(|it| (1.0 - it.probabilities[0][it.labels[0]], 1.0))
            .collect();
        let adjustment = Adjustment {
            factor,
            recent,
            window,
            only_widens: false,
        };
        let adapted = own.for_a_journal(Some(&BTreeMap::from([(
            own.commitments()[0].scope,
            adjustment,
        )])));
        assert!(
            kept(&adapted) == kept(&expected) && kept(&adapted) != kept(&own),
            "{window}, {factor}"
        );
        let evidence = [Evidence::new(new.view(), &[0; 500])];
        let traces = adapted
            .rule(&evidence, &[])
            .remove(0)
            .into_iter()
            .map(|it| it.trace.unwrap().unadapted.unwrap().set);
        assert!(
            traces.eq(own
                .rule(&evidence, &[])
                .remove(0)
                .into_iter()
                .map(|it| it.set.unwrap()))
        );
    }
}

#[test]
fn every_promise_holds_under_drift_while_the_model_itself_raises_the_alarm() {
    let (laboratory, mut site) = adapting(&bounded(0.05, 0.05), 2);
    site.drift = 3.0;
    let monitoring = laboratory.work_through(&site.isolates(3000), 100, 20);
    let [coverage, very_major, major] = ["coverage", "very_major_error_rate", "major_error_rate"]
        .map(|name| watch(&monitoring, name, Rule::Issued).check.observed);
    assert!(
        coverage > 0.89 && very_major < 0.056 && major < 0.056,
        "{coverage}, {very_major}, {major}"
    );
    let unadapted = watch(&monitoring, "very_major_error_rate", Rule::Unadapted);
    assert!(unadapted.alarm && unadapted.check.observed > 0.15);
    assert_says(&monitoring.warnings(), "without adapting");
}

/// Each plate is worse than all before, so no threshold from the past is high enough.
#[test]
fn the_bound_on_misses_holds_for_a_sequence_made_to_break_it() {
    const PLATE: usize = 25;
    let (laboratory, mut site) = adapting(&Promises::default(), 3);
    let mut isolates = site.isolates(1500);
    for (place, isolate) in isolates.iter_mut().enumerate() {
        let p = 0.05 * 0.99_f64.powi(place as i32);
        (isolate.probabilities[0], isolate.labels[0]) = (vec![p, 1.0 - p], 0);
    }
    let monitoring = laboratory.work_through(&isolates, PLATE, PLATE);
    let [issued, unadapted] =
        [Rule::Issued, Rule::Unadapted].map(|rule| watch(&monitoring, "coverage", rule).misses);
    let bound = 0.1 * 1500.0 + 0.1 / 0.01 + 0.9 * (2 * PLATE) as f64;
    assert!(
        issued as f64 <= bound && issued > 50 && unadapted == 1500,
        "{issued}"
    );
}

#[test]
fn without_drift_it_costs_few_referrals_however_late_the_results_come() {
    for (batch, delay) in [(100, 20), (500, 500)] {
        let (laboratory, mut site) = adapting(&bounded(0.03, 0.03), 4);
        let monitoring = laboratory.work_through(&site.isolates(4000), batch, delay);
        let counts = monitoring.records[0].issued;
        println!(
            "batches of {batch}: {} referred, against {}",
            counts.referred, counts.referred_unadapted
        );
        assert!(
            !monitoring.alarm() && counts.referred < counts.referred_unadapted + 4000 / 15,
            "{counts:?}"
        );
    }
}

#[test]
fn misses_from_before_it_adapted_move_the_threshold_and_are_no_debt() {
    let (mut laboratory, mut site) = Laboratory::single(1000, &Promises::default(), 5);
    site.drift = 4.0;
    laboratory.work_through(&site.isolates(1500), 100, 0);
    laboratory.options.adapt = true;
    let isolates = site.isolates(1000);
    let sets = sets(&laboratory.predict(&isolates).0);
    let covered = sets
        .iter()
        .zip(&isolates)
        .filter(|(set, it)| set.contains(&it.labels[0]))
        .count();
    assert!((860..940).contains(&covered), "{covered}");
}

#[test]
fn a_second_run_gives_the_answers_as_first_issued_though_their_results_are_known() {
    let (laboratory, mut site) = adapting(&bounded(0.05, 0.05), 6);
    site.drift = 3.0;
    let isolates = site.isolates(400);
    let (first, _) = laboratory.predict(&isolates);
    laboratory.confirm(&isolates);
    assert_ne!(
        sets(&laboratory.answer(&laboratory.begin().unwrap().1, &isolates)),
        sets(&first)
    );
    let (second, receipt) = laboratory.predict(&isolates);
    assert_eq!(
        (receipt.run, receipt.reissued, sets(&second)),
        (None, 400, sets(&first))
    );
    let shown = |it: &Answer| (it.referral, it.decision(), it.subject.notes.clone());
    assert!(
        second
            .iter()
            .flatten()
            .map(shown)
            .eq(first.iter().flatten().map(shown))
    );
}

#[test]
fn confirming_only_referred_answers_is_noticed_and_never_narrows_a_set() {
    let (laboratory, mut site) = adapting(&bounded(0.03, 0.03), 7);
    let isolates = site.isolates(3000);
    let (answers, _) = laboratory.predict(&isolates);
    let chosen = |is_chosen: fn(&Answer) -> bool| {
        isolates
            .iter()
            .zip(&answers)
            .filter(move |(_, it)| is_chosen(&it[0]))
            .map(|it| it.0)
    };
    laboratory.confirm(chosen(Answer::is_referred));
    assert_says(
        &laboratory.monitor().warnings(),
        "may not hold for the others",
    );
    let new = site.isolates(500);
    let (adapted, receipt) = laboratory.predict(&new);
    assert_says(&receipt.notes, "only widens");
    for (adapted, own) in adapted
        .iter()
        .flatten()
        .zip(laboratory.answer(&laboratory.jury, &new).iter().flatten())
    {
        assert!(adapted.is_referred() || adapted.decision() == own.decision());
    }

    laboratory.confirm(chosen(|it| it.subject.notes == [MARK]));
    let monitoring = laboratory.monitor();
    assert_says(&monitoring.warnings(), "marked random sample alone");
    assert!((240..360).contains(&watch(&monitoring, "coverage", Rule::Issued).n));
    laboratory.confirm(&isolates);
    assert!(!laboratory.monitor().records[0].selected);
}

#[test]
fn a_joint_promise_adapts_for_whole_rows() {
    let mut site = Site::new(&[2, 2, 2], 8);
    let promises = Promises {
        joint: true,
        ..Promises::default()
    };
    let mut laboratory = Laboratory::new(
        &[("a", DRUG), ("b", DRUG), ("c", DRUG)],
        Layout::Panel,
        &site.isolates(1000),
        &promises,
    );
    (laboratory.options.adapt, site.drift) = (true, 2.5);
    let monitoring = laboratory.work_through(&site.isolates(2000), 100, 20);
    let [issued, unadapted] =
        [Rule::Issued, Rule::Unadapted].map(|rule| watch(&monitoring, "row_coverage", rule));
    assert!(
        issued.check.observed > 0.885 && unadapted.check.observed < 0.8,
        "{issued} and {unadapted}"
    );
    assert_eq!((issued.n, monitoring.records[0].watches.len()), (2000, 2));
    assert_eq!(monitoring.to_json()["row_coverage"], issued.check.observed);
}

#[test]
fn a_drug_that_drifts_in_one_species_is_caught_and_adapted_there_alone() {
    let mut site = Site::new(&[2, 2], 9);
    let mut isolates = |count: usize, drift: f64| {
        let mut all = site.isolates(count);
        for isolate in &mut all {
            // The species is never in doubt.
            isolate.probabilities[0] =
                [vec![0.99, 0.01], vec![0.01, 0.99]][isolate.labels[0]].clone();
            let p = isolate.probabilities[1][0];
            let odds = p / (1.0 - p) / (drift * isolate.labels[0] as f64).exp();
            isolate.probabilities[1] = vec![odds / (1.0 + odds), 1.0 / (1.0 + odds)];
        }
        all
    };
    let targets = [("species", &["coli", "aureus"][..]), ("cipro", DRUG)];
    let mut laboratory = Laboratory::new(
        &targets,
        Layout::BySpecies,
        &isolates(2000, 0.0),
        &bounded(0.05, 0.05),
    );
    laboratory.options.adapt = true;
    let monitoring = laboratory.work_through(&isolates(3000, 3.0), 150, 20);
    let very_major = monitoring.records[0]
        .watches
        .iter()
        .filter(|it| it.check.name == "very_major_error_rate");
    let found = Vec::from_iter(very_major.map(|it| {
        (
            it.species.as_deref().unwrap(),
            it.check.observed < 0.065,
            it.alarm && it.rule == Rule::Unadapted,
        )
    }));
    assert_eq!(
        found,
        [
            ("coli", true, false),
            ("aureus", true, false),
            ("coli", true, false),
            ("aureus", false, true)
        ]
    );
    assert_says(&monitoring.warnings(), "for cipro in aureus");
}

#[test]
fn each_class_adapts_where_each_has_a_promise() {
    let (mut site, mut promises) = (Site::new(&[3], 10), Promises::default());
    promises.sets.per_class = true;
    let mut laboratory = Laboratory::new(
        &[("species", &["a", "b", "c"])],
        Layout::Single,
        &site.isolates(900),
        &promises,
    );
    (laboratory.options.adapt, site.drift) = (true, 3.0);
    let monitoring = laboratory.work_through(&site.isolates(3000), 150, 20);
    let watches = &monitoring.records[0].watches;
    assert!(
        watches[..3]
            .iter()
            .all(|it| it.check.name == "class_coverage" && it.check.observed > 0.88),
        "{watches:?}"
    );
    assert!(watches[3].alarm && watches[3].check.class.as_deref() == Some("a"));
}
