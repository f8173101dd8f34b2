use ferulic_statistics::{Decision, DecisionRule, DecisionSettings, Error, Evaluation, Scored};
use ndarray::{Array2, array};

use crate::simulation::{Answers, assert_near, mean, names, seeded};

fn bounds(
    resistant: usize,
    very_major: f64,
    major: f64,
    confidence: Option<f64>,
) -> DecisionSettings {
    let mut settings = DecisionSettings::default();
    settings.resistant = format!("c{resistant}");
    (settings.very_major, settings.major, settings.confidence) = (very_major, major, confidence);
    settings
}

#[test]
fn both_errors_keep_their_own_bounds_whichever_class_is_resistant() {
    let mut random = seeded(4);
    for (resistant, folds, share) in [(0, 1, 1.0), (1, 1, 1.0), (1, 2, 0.5)] {
        let trial = |_| {
            let fold_of_row = (folds > 1).then(|| (0..600).map(|row| row % folds).collect());
            let held_out = Answers::draw(&mut random, 600, &[0.5, 0.0]).held_out(fold_of_row);
            let rule = DecisionRule::new(&held_out, &bounds(resistant, 0.03, 0.1, None), &names(2))
                .unwrap();
            let test = Answers::draw(&mut random, 400, &[0.5, 0.0]);
            let decisions = rule.decide(&vec![test.probabilities.view(); folds]);
            [
                (resistant, Decision::Susceptible),
                (1 - resistant, Decision::Resistant),
            ]
            .map(|(class, error)| {
                let of_class = decisions
                    .iter()
                    .zip(&test.labels)
                    .filter(|&(_, &label)| label == class);
                mean(of_class.map(|(&decision, _)| f64::from(decision == error)))
            })
        };
        let errors: Vec<[f64; 2]> = (0..100).map(trial).collect();
        assert_near(
            mean(errors.iter().map(|e| e[0])),
            0.03 * share - 0.002,
            0.005,
        );
        assert_near(
            mean(errors.iter().map(|e| e[1])),
            0.1 * share - 0.002,
            0.008,
        );
    }
}

#[test]
fn too_few_isolates_is_an_error_that_says_how_many_it_takes() {
    let rule = |resistant: usize, copies, confidence| {
        let labels = [vec![0; resistant], vec![1; 200]].concat();
        let answers =
            Answers::new(Array2::from_elem((labels.len(), 2), 0.5), labels).replicated(copies);
        DecisionRule::new(
            &answers.held_out(None),
            &bounds(0, 0.015, 0.03, confidence),
            &names(2),
        )
    };
    for (needed, confidence) in [(66, None), (199, Some(0.95))] {
        assert!(rule(needed, 1, confidence).is_ok());
        for copies in [1, 3] {
            let expected = Error::TooFewIsolates {
                errors: "very major",
                class: "c0".into(),
                needed,
                found: needed - 1,
            };
            assert_eq!(rule(needed - 1, copies, confidence).unwrap_err(), expected);
        }
    }
}

#[test]
fn an_empty_set_is_referred() {
    let sure = Answers::new(array![[0.99, 0.01], [0.01, 0.99]], vec![0, 1]);
    let rule =
        DecisionRule::new(&sure.held_out(None), &bounds(1, 0.5, 0.5, None), &names(2)).unwrap();
    let decisions = rule.decide(&[array![[1.0, 0.0], [0.7, 0.3], [0.0, 1.0]].view()]);
    assert_eq!(
        decisions,
        [Decision::Susceptible, Decision::Refer, Decision::Resistant]
    );
}

#[test]
fn the_resistant_class_must_be_one_of_two() {
    for (classes, resistant) in [(3, 0), (2, 5)] {
        let held_out = Answers::draw(&mut seeded(0), 50, &vec![0.0; classes]).held_out(None);
        let refusal = DecisionRule::new(
            &held_out,
            &bounds(resistant, 0.2, 0.2, None),
            &names(classes),
        );
        assert!(matches!(refusal, Err(Error::ResistantClass { .. })));
    }
}

#[test]
fn clinical_rates_use_the_right_denominators() {
    use Decision::{Refer, Resistant, Susceptible};
    let (classes, p) = (names(2), Array2::from_elem((10, 2), 0.5));
    let mut scored = Scored::new(&classes, &[0, 0, 0, 0, 1, 1, 1, 1, 1, 1], p.view());
    scored.positive = Some(0);
    scored.decisions = Some(&[
        Resistant,
        Resistant,
        Susceptible,
        Refer,
        Susceptible,
        Susceptible,
        Susceptible,
        Resistant,
        Refer,
        Refer,
    ]);
    let found = Evaluation::new(&scored).unwrap();
    assert_eq!(found.very_major_error_rate, Some(1.0 / 4.0));
    assert_eq!(found.very_major_among_called, Some(1.0 / 3.0));
    assert_eq!(found.major_error_rate, Some(1.0 / 6.0));
    assert_eq!(found.major_among_called, Some(1.0 / 4.0));
    assert_eq!(found.referral_rate, Some(0.3));
    assert_eq!(found.categorical_agreement, Some(5.0 / 7.0));
}
