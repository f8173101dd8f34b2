//! Agreement with scikit-learn, SciPy and MAPIE, whose results `fixtures/peers.py` recorded.

use ferulic_statistics::{Evaluation, Score, Scored, fit_temperature};
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::simulation::{Answers, assert_near, names, settings};

fn fixture() -> Value {
    serde_json::from_str(include_str!("fixtures/peers.json")).unwrap()
}

fn field<T: DeserializeOwned>(case: &Value, name: &str) -> T {
    T::deserialize(&case[name]).unwrap()
}

fn answers(case: &Value) -> Answers {
    let counts: Vec<Vec<f64>> = field(case, "counts");
    let resolution: f64 = counts[0].iter().sum();
    let probabilities = Array2::from_shape_fn((counts.len(), counts[0].len()), |(row, class)| {
        counts[row][class] / resolution
    });
    Answers::new(probabilities, field(case, "labels"))
}

#[test]
fn metrics_and_temperature_agree_with_scikit_learn_and_scipy() {
    for case in fixture()["metrics"].as_array().unwrap() {
        let answers = answers(case);
        let classes = names(answers.probabilities.ncols());
        let rows = answers.probabilities.rows().into_iter();
        let doubt: Vec<f64> = rows
            .map(|p| 1.0 - p.fold(0.0, |top, &p| p.max(top)))
            .collect();
        let mut scored = Scored::new(&classes, &answers.labels, answers.probabilities.view());
        scored.positive = Some(1);
        scored.uncertainty = Some(&doubt);
        let found = Evaluation::new(&scored).unwrap();
        let json = serde_json::to_value(&found).unwrap();
        for (name, expected) in case["metrics"].as_object().unwrap() {
            let difference = field::<f64>(&json, name) - expected.as_f64().unwrap();
            assert!(difference.abs() < 1e-8, "{name} is off by {difference}");
        }
        assert_eq!(json["confusion"], case["confusion"]);
        for (class, expected) in found
            .per_class
            .iter()
            .zip(field::<Vec<f64>>(case, "class_auprc"))
        {
            assert_near(class.auprc.unwrap(), expected, 1e-12);
        }
        for (end, expected) in found.intervals["accuracy"]
            .into_iter()
            .zip(field::<[f64; 2]>(case, "accuracy_interval"))
        {
            assert_near(end, expected, 1e-9);
        }
        let temperature =
            fit_temperature(answers.probabilities.mapv(f64::ln).view(), &answers.labels);
        assert_near(temperature.unwrap(), field(case, "temperature"), 1e-5);
    }
}

/// For each alpha: the test rows, our sets and MAPIE's.
fn sets_beside_mapie(score: Score, name: &str) -> Vec<(Answers, Array2<bool>, Array2<bool>)> {
    let case = &fixture()["conformal"];
    let (calibration, test) = (answers(case).select(0..300), answers(case).select(300..600));
    let levels = field::<Vec<f64>>(case, "alphas")
        .into_iter()
        .zip(field::<Vec<Vec<u32>>>(case, name));
    levels
        .map(|(alpha, masks)| {
            let ours = test.sets(&calibration.calibrate(&settings(|s| {
                (s.alpha, s.score, s.randomised) = (alpha, score, true)
            })));
            let theirs =
                Array2::from_shape_fn(ours.dim(), |(row, class)| masks[row] >> class & 1 == 1);
            (test.clone(), ours, theirs)
        })
        .collect()
}

#[test]
fn lac_sets_equal_mapies() {
    for (_, ours, theirs) in sets_beside_mapie(Score::Lac, "lac") {
        assert_eq!(ours, theirs);
    }
}

#[test]
fn randomised_aps_agrees_with_mapies_in_coverage_and_set_size() {
    let size = |sets: &Array2<bool>| sets.mapv(f64::from).sum() / sets.nrows() as f64;
    // The two draw different random numbers, so they agree only within sampling error.
    for (test, ours, theirs) in sets_beside_mapie(Score::Aps, "randomised_aps") {
        assert_near(
            test.coverage(&ours, None),
            test.coverage(&theirs, None),
            0.04,
        );
        assert_near(size(&ours) / size(&theirs), 1.0, 0.08);
    }
}
