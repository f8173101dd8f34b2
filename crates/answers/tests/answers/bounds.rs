use ferulic_answers::{
    Calibration, Decision, DecisionRule, DecisionSettings, Error, Evidence, Promises, Referee,
};
use ferulic_statistics::{argmax, softmax};
use ndarray::{Array2, array};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::simulation::{Answers, mean, seeded};

fn bounds(resistant: usize, very_major: f64, major: f64) -> DecisionSettings {
    let mut settings = DecisionSettings::default();
    settings.resistant = format!("c{resistant}");
    (settings.very_major, settings.major) = (very_major, major);
    settings
}

/// The calls for rows that each of `models` gave these probabilities.
fn calls(
    calibration: &Calibration,
    bounds: DecisionSettings,
    models: &[Array2<f64>],
) -> Vec<Decision> {
    let promises = Promises {
        bounds: Some(bounds),
        ..Promises::default()
    };
    let best = models[1..].iter().fold(models[0].clone(), |sum, p| sum + p) / models.len() as f64;
    let predictions: Vec<usize> = best.rows().into_iter().map(argmax).collect();
    let mut evidence = Evidence::new(best.view(), &predictions);
    evidence.comparable = models.iter().map(|matrix| matrix.view()).collect();
    let rulings = Referee::new(Some(calibration), &promises, 0.0)
        .unwrap()
        .rule(&evidence);
    let resistant = usize::from(promises.bounds.unwrap().resistant == "c1");
    for ruling in rulings.iter().filter(|ruling| ruling.referral.is_none()) {
        let called = if ruling.call == Some(Decision::Resistant) {
            resistant
        } else {
            1 - resistant
        };
        assert!(ruling.set.as_ref().unwrap().contains(&called));
    }
    rulings.iter().map(|ruling| ruling.call.unwrap()).collect()
}

/// Fold models that differ in sharpness and bias, and each add noise of their own.
fn fold_models(answers: &Answers, folds: usize, random: &mut ChaCha8Rng) -> Vec<Array2<f64>> {
    let model = |fold: usize| {
        let (sharpness, bias) = (1.0 + fold as f64, 1.5 * fold as f64);
        let mut p = answers
            .probabilities
            .mapv(|p| sharpness * (p.ln() + 0.5 * random.random::<f64>()));
        for mut row in p.rows_mut() {
            row[0] += bias;
            softmax(row.as_slice_mut().unwrap());
        }
        p
    };
    (0..folds).map(model).collect()
}

#[test]
fn both_errors_keep_their_own_bounds_with_fold_models_that_differ() {
    let random = &mut seeded(4);
    for (resistant, folds, strict) in [
        (0, 1, false),
        (1, 1, false),
        (0, 3, false),
        (1, 5, false),
        (1, 3, true),
    ] {
        let trial = |_| {
            let mut data = Answers::draw(random, 600, &[0.5, 0.0]);
            let known = fold_models(&data, folds, random);
            data.probabilities =
                Array2::from_shape_fn((600, 2), |(row, class)| known[row % folds][[row, class]]);
            let calibration = data.calibration();
            let calibration = match folds {
                1 => calibration,
                _ => calibration
                    .with_folds((0..600).map(|row| row % folds).collect(), folds)
                    .unwrap(),
            };
            let mut settings = bounds(resistant, 0.03, 0.1);
            settings.strict = strict;
            let test = Answers::draw(random, 400, &[0.5, 0.0]);
            let calls = calls(&calibration, settings, &fold_models(&test, folds, random));
            [
                (resistant, Decision::Susceptible),
                (1 - resistant, Decision::Resistant),
            ]
            .map(|(class, error)| {
                let of_class = calls
                    .iter()
                    .zip(&test.labels)
                    .filter(|&(_, &label)| label == class);
                mean(of_class.map(|(&call, _)| f64::from(call == error)))
            })
        };
        let errors: Vec<[f64; 2]> = (0..150).map(trial).collect();
        for (kind, bound) in [0.03, 0.1].into_iter().enumerate() {
            // Most of each bound is used, or of its half under the strict rule.
            let used = mean(errors.iter().map(|errors| errors[kind]))
                / if strict { bound / 2.0 } else { bound };
            assert!(
                (0.6..1.05).contains(&used),
                "{folds} folds, bound {bound}: {used}"
            );
        }
    }
}

#[test]
fn too_few_isolates_is_an_error_that_says_how_many_it_takes() {
    let rule = |resistant: usize, copies, confidence| {
        let labels = [vec![0; resistant], vec![1; 200]].concat();
        let answers =
            Answers::new(Array2::from_elem((labels.len(), 2), 0.5), labels).replicated(copies);
        let mut settings = bounds(0, 0.015, 0.03);
        settings.confidence = confidence;
        DecisionRule::new(&answers.calibration(), &settings)
    };
    for (needed, confidence) in [(66, None), (199, Some(0.95))] {
        assert!(rule(needed, 1, confidence).is_ok());
        for copies in [1, 3] {
            let Err(Error::TooFewIsolates(short)) = rule(needed - 1, copies, confidence) else {
                panic!("{needed} less one is too few");
            };
            assert_eq!((short.errors, short.class.as_str()), ("very major", "c0"));
            assert_eq!((short.needed, short.found), (needed, needed - 1));
        }
    }
}

#[test]
fn an_isolate_that_fits_neither_class_is_referred_unless_it_is_sure() {
    use Decision::{Refer, Resistant, Susceptible};
    let easy = Answers::new(array![[0.99, 0.01], [0.01, 0.99]], vec![0, 1]).calibration();
    let new = [array![[1.0, 0.0], [0.95, 0.05], [0.7, 0.3], [0.0, 1.0]]];
    let mut settings = bounds(1, 0.5, 0.5);
    assert_eq!(
        calls(&easy, settings.clone(), &new),
        [Susceptible, Susceptible, Refer, Resistant]
    );
    settings.strict = true;
    assert_eq!(
        calls(&easy, settings, &new),
        [Susceptible, Refer, Refer, Resistant]
    );
}

#[test]
fn the_resistant_class_must_be_one_of_two() {
    for (classes, resistant) in [(3, 0), (2, 5)] {
        let calibration = Answers::draw(&mut seeded(0), 50, &vec![0.0; classes]).calibration();
        let refusal = DecisionRule::new(&calibration, &bounds(resistant, 0.2, 0.2));
        assert!(matches!(refusal, Err(Error::ResistantClass { .. })));
    }
}
