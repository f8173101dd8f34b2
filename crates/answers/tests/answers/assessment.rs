use ferulic_answers::{
    Answer, Assessment, Basis, Decision, DecisionSettings, Estimate, Promises, Referral, Subject,
    Tested, Verdict,
};

use crate::simulation::names;

/// Classes take turns, and the rows for which `misses` holds get the other one. Every tenth is unfamiliar.
pub fn assessment(rows: usize, misses: impl Fn(usize) -> bool) -> Assessment {
    let tested = |row: usize| {
        let prediction = (row + usize::from(misses(row))) % 2;
        let estimate = Estimate {
            prediction,
            probabilities: [[0.8, 0.2], [0.2, 0.8]][prediction].into(),
            set: Some(vec![prediction]),
            call: Some([Decision::Resistant, Decision::Susceptible][prediction]),
            ..Estimate::default()
        };
        let answer = Answer {
            subject: Subject::new(row.to_string()),
            target: 0,
            estimate: Some(estimate),
            referral: (row % 10 == 9).then_some(Referral::Unfamiliar),
        };
        Tested {
            answer,
            label: row % 2,
            group: row.to_string(),
            row,
        }
    };
    Assessment {
        target: None,
        taxonomy: None,
        classes: names(2),
        method: "softmax",
        promises: Some(Promises {
            bounds: Some(DecisionSettings::default()),
            ..Promises::default()
        }),
        basis: Basis::Bounds,
        resistant: Some(0),
        intermediate: None,
        tested: (0..rows).map(tested).collect(),
    }
}

#[test]
fn each_promise_gets_the_verdict_of_its_interval() {
    use Verdict::{Broken, Held, WithinChance};
    let verdicts = |misses: fn(usize) -> bool| {
        let metrics = assessment(200, misses).metrics(None).unwrap();
        assert_eq!(metrics.referred, 0.1);
        metrics
            .promises
            .iter()
            .map(|check| check.verdict)
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts(|row| row < 2), [Held; 3]);
    assert_eq!(verdicts(|row| row < 4), [Held, WithinChance, Held]);
    assert_eq!(
        verdicts(|row| row < 48 && row % 2 == 1),
        [WithinChance, Held, Broken]
    );
    assert_eq!(verdicts(|row| row < 40), [Broken; 3]);
    // A wrong call that was referred is no error.
    assert_eq!(verdicts(|row| row % 10 == 9), [Held; 3]);
}

#[test]
fn a_laboratory_that_falls_short_is_named_though_the_whole_is_covered() {
    let mut assessment = assessment(400, |row| row < 22 || row % 100 == 50 && row > 100);
    assessment.promises = Some(Promises::default());
    let labs: Vec<String> = (0..400).map(|row| format!("lab{}", row / 100)).collect();
    let metrics = assessment.metrics(Some(&labs)).unwrap();
    assert_eq!(metrics.promises[0].verdict, Verdict::Held);
    assert_eq!(
        metrics.shortfalls(),
        ["the coverage promise of 90% fell short beyond chance for lab0 (78.0%)"]
    );
}
