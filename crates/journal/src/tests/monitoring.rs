use ferulic_answers::{Assessment, Basis, Figures, Promises, Referral, Tested};
use serde_json::json;

use super::laboratory::{Laboratory, bounded};
use super::{assert_refused, assert_says};
use crate::{Journal, MonitorOptions};

#[test]
fn the_figures_are_those_of_evaluate_on_the_answers_as_issued() {
    let promises = bounded(0.05, 0.05);
    let (laboratory, mut site) = Laboratory::single(500, &promises, 0);
    site.drift = 1.0;
    let isolates = site.isolates(600);
    let (answers, _) = laboratory.predict(&isolates);
    laboratory.confirm(&isolates[..500]);
    let tested = answers
        .into_iter()
        .flatten()
        .zip(&isolates[..500])
        .enumerate();
    let tested = Vec::from_iter(tested.map(|(row, (answer, it))| Tested {
        answer,
        label: it.labels[0],
        group: row.to_string(),
        row,
    }));
    let is_wrong = |it: &&Tested| {
        it.answer.referral.is_none()
            && !it
                .estimate()
                .call
                .unwrap()
                .name()
                .starts_with(["r", "s"][it.label])
    };
    let wrong = Vec::from_iter(
        tested
            .iter()
            .filter(is_wrong)
            .map(|it| it.answer.subject.id.clone()),
    );
    let assessment = Assessment {
        target: None,
        classes: vec!["R".into(), "S".into()],
        method: "softmax",
        promises: Some(promises),
        basis: Basis::Bounds,
        resistant: Some(0),
        intermediate: None,
        taxonomy: None,
        tested,
    };
    let (expected, monitoring) = (
        json!(Figures::new(&[assessment], None).unwrap()),
        laboratory.monitor(),
    );
    let found = monitoring.to_json();
    for (name, value) in expected.as_object().unwrap() {
        match value.as_f64() {
            Some(number) => assert!(
                (found[name].as_f64().unwrap() - number).abs() < 1e-9,
                "{name}"
            ),
            None => assert!(found.get(name).is_some(), "{name}"),
        }
    }
    assert_eq!(found["confusion"], expected["confusion"]);
    for place in 0..3 {
        let [watch, promise] = [&found["watches"][place], &expected["promises"][place]];
        assert!(
            ["name", "promised", "verdict"]
                .iter()
                .all(|key| watch[key] == promise[key]),
            "{watch} and {promise}"
        );
        assert!(["observed", "low", "high"].iter().all(|key| {
            (watch[key].as_f64().unwrap() - promise[key].as_f64().unwrap()).abs() < 1e-9
        }));
    }

    // A wrong prediction that was referred harmed nobody.
    let record = &monitoring.records[0];
    assert!(record.wrong.iter().map(|it| &it.id).eq(&wrong));
    let very_major = record
        .wrong
        .iter()
        .filter(|it| it.error == Some("very major") && it.reported == "S")
        .count();
    assert!(
        very_major == record.watches[1].misses
            && (very_major as u64) < expected["confusion"][0][1].as_u64().unwrap()
    );
    assert_eq!(
        (
            record.issued.answers,
            record.issued.confirmed,
            record.issued.wrong
        ),
        (600, 500, wrong.len())
    );
}

#[test]
fn a_rise_in_referrals_shows_with_no_result_at_all() {
    let (laboratory, mut site) = Laboratory::single(500, &Promises::default(), 1);
    let mut week = |day: &str, unfamiliar: usize, poor: usize| {
        let (run, jury) = laboratory.begin().unwrap();
        let mut answers = laboratory.answer(&jury, &site.isolates(200));
        for (place, answer) in answers.iter_mut().flatten().enumerate() {
            answer.subject.acquired = Some(format!("{day}T08:00:00"));
            answer.referral = (place < unfamiliar)
                .then_some(Referral::Unfamiliar)
                .or(answer.referral);
            answer.referral = (place >= 200 - poor)
                .then_some(Referral::PoorQuality)
                .or(answer.referral);
        }
        run.record(answers.iter_mut().map(Vec::as_mut_slice))
            .unwrap();
        laboratory.monitor()
    };
    assert_eq!(week("2024-12-29", 10, 2).warnings(), [""; 0]);
    assert_eq!(week("2024-12-30", 13, 1).warnings(), [""; 0]);
    let monitoring = week("2025-01-15", 60, 30);
    for words in [
        "week from 2025-01-13, 30.0% of the answers were unfamiliar",
        "15.0% of the answers were of poor quality",
        "were referred",
    ] {
        assert_says(&monitoring.warnings(), words);
    }
    let weeks = Vec::from_iter(
        monitoring.records[0]
            .weeks
            .iter()
            .map(|it| (&it.week[..], it.number, it.counts.unfamiliar)),
    );
    assert_eq!(
        weeks,
        [
            ("2024-W52", 1, 10),
            ("2025-W01", 2, 13),
            ("2025-W03", 4, 60)
        ]
    );
    let json = monitoring.to_json();
    assert_eq!(
        (&json["n"], &json["alarm"], &json["issued"]["answers"]),
        (&0.into(), &false.into(), &600.into())
    );
}

#[test]
fn any_models_alarm_counts_until_it_is_left_out() {
    let (old, mut site) = Laboratory::single(500, &Promises::default(), 2);
    let (mut new, _) = Laboratory::single(500, &Promises::default(), 4);
    (new.journal, new.model.name) = (old.journal.clone(), Some("new.ferulic".into()));
    site.drift = 5.0;
    old.work_through(&site.isolates(300), 300, 0);
    site.drift = 0.0;
    let later = site.isolates(200);
    let json = new.work_through(&later, 200, 0).to_json();
    assert_eq!(
        (&json["alarm"], &json["n"], &json["model_file"]),
        (&true.into(), &200.into(), &"new.ferulic".into())
    );
    assert_eq!(
        (&json["others"][0]["alarm"], &json["others"][0]["n"]),
        (&true.into(), &300.into())
    );
    assert!(json["warnings"].to_string().contains("m.ferulic ("));
    let monitor = |model: Option<&str>, since: Option<&str>| {
        let options = MonitorOptions {
            model: model.map(Into::into),
            since: since.map(Into::into),
        };
        let monitoring = Journal::open(&old.journal)?.monitor(&options)?;
        Ok((monitoring.records.len(), monitoring.alarm()))
    };
    let (alone, _) = Laboratory::single(500, &Promises::default(), 4);
    assert_eq!(
        alone.work_through(&later, 200, 0).to_json()["watches"],
        json["watches"]
    );
    assert_eq!(monitor(Some("new.ferulic"), None).unwrap(), (1, false));
    assert_eq!(
        monitor(Some(&old.model.fingerprint[..8]), Some("2001")).unwrap(),
        (1, true)
    );
    assert_eq!(monitor(None, Some("2999-01-01")).unwrap(), (0, false));
    assert_refused(monitor(None, Some("yesterday")), &["the option `since`"]);
}

#[test]
fn other_promises_are_judged_apart() {
    let (strict, mut site) = Laboratory::single(500, &bounded(0.03, 0.03), 4);
    let (mut loose, _) = Laboratory::single(500, &bounded(0.2, 0.2), 4);
    loose.journal = strict.journal.clone();
    strict.work_through(&site.isolates(300), 300, 0);
    let monitoring = loose.work_through(&site.isolates(400), 400, 0);
    let records = monitoring.records.iter().map(|it| {
        (
            it.issued.confirmed,
            it.watches[1].check.promised,
            it.alarm(),
        )
    });
    assert_eq!(
        Vec::from_iter(records),
        [(400, 0.2, false), (300, 0.03, false)]
    );
}

#[test]
fn starting_to_confirm_when_referrals_rise_is_no_selection() {
    let (laboratory, mut site) = Laboratory::single(500, &bounded(0.03, 0.03), 5);
    let (mut early, mut late) = (site.isolates(2000), site.isolates(1000));
    early.retain(|it| it.probabilities[0][0] > 0.9);
    late.retain(|it| (0.02..0.98).contains(&it.probabilities[0][0]));
    laboratory.predict(&early);
    assert!(!laboratory.work_through(&late, 1000, 0).records[0].selected);
}
