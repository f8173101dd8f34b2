//! Agreement with scikit-learn and SciPy, whose results `fixtures/peers.py` recorded.

use ferulic_statistics::{Evaluation, Scored, fit_temperature};

use crate::recorded::{answers, field, fixture};
use crate::simulation::{assert_near, names};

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
