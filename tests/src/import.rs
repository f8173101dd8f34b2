//! Imported MaldiDeepKit models give what MaldiDeepKit, laplace-torch and PyTorch gave.

use ferulic_labels::{LabelOptions, Labelled};
use ferulic_pipeline::Pipeline;
use ferulic_spectra::{Dataset, ReadOptions};
use ferulic_uncertainty::{
    ConformalPredictor, ConformalSettings, Details, Estimator, Hessian, LaplaceEstimator,
    LaplaceSettings, McDropoutEstimator, Method, Subset,
};
use serde_json::{Value, json};

use crate::support::{Folder, assert_close, fixture, score};

const NETWORKS: [&str; 4] = ["mlp", "cnn", "resnet", "transformer"];

fn read_json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(&format!("maldideepkit/{name}.json"))).unwrap())
        .unwrap()
}

fn imported(name: &str) -> (Pipeline, Value) {
    let model =
        Pipeline::import_maldideepkit(fixture(&format!("maldideepkit/{name}.json")), None).unwrap();
    (model, read_json(&format!("{name}.expected")))
}

fn data(name: &str) -> Dataset {
    let mut labels = LabelOptions::default();
    labels.labels = vec!["label".into()];
    Labelled::load(
        &[fixture(&format!("maldideepkit/{name}.csv"))],
        &ReadOptions::default(),
        &labels,
        None,
        &|_| (),
    )
    .unwrap()
    .dataset
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::Bool(flag) => vec![f64::from(*flag)],
        number => vec![number.as_f64().unwrap()],
    }
}

#[test]
fn probabilities_and_sets_match() {
    let (calibration, test) = (data("calibration"), data("test"));
    for name in NETWORKS {
        let (model, expected) = imported(name);
        let settings = ConformalSettings::default();
        let predictor = ConformalPredictor::calibrate(
            model.classifier(),
            calibration.features(),
            calibration.labels(),
            &settings,
        )
        .unwrap();
        let result = predictor.predict_with_uncertainty(test.features()).unwrap();
        assert_close(&result.proba_mean, &numbers(&expected["proba"]), 1e-5, name);
        assert_close(
            &result.sets.unwrap().mapv(f64::from),
            &numbers(&expected["conformal_lac"]["sets"]),
            0.0,
            name,
        );
        let Details::Conformal {
            thresholds,
            calibration_coverage,
            ..
        } = result.details
        else {
            panic!()
        };
        assert_close(
            &thresholds[..1],
            &numbers(&expected["conformal_lac"]["quantile"]),
            1e-5,
            name,
        );
        // Rounding to f32 can put the peer's own threshold row, one of 100, outside its set.
        assert_close(
            &[calibration_coverage],
            &numbers(&expected["conformal_lac"]["calibration_coverage"]),
            0.0101,
            name,
        );
    }
}

#[test]
fn every_laplace_variant_matches() {
    let (calibration, test) = (data("calibration"), data("test"));
    for name in NETWORKS {
        let (model, expected) = imported(name);
        for (variant, expected) in expected["laplace"].as_object().unwrap() {
            let mut settings = LaplaceSettings::default();
            settings.subset = if variant.starts_with("all") {
                Subset::All
            } else {
                Subset::LastLayer
            };
            settings.hessian =
                serde_json::from_value::<Hessian>(json!(variant.split('/').nth(1))).unwrap();
            let fit = |settings: &_| {
                LaplaceEstimator::calibrate(
                    model.classifier(),
                    calibration.features(),
                    calibration.labels(),
                    settings,
                )
                .unwrap()
            };
            let best = fit(&settings).prior_precisions()[0]
                / expected["best_prior_precision"].as_f64().unwrap();
            assert!((best - 1.0).abs() < 0.01, "{name} {variant}: {best}");

            settings.prior_precision = Some(1.0);
            let laplace = fit(&settings);
            let result = laplace.predict_with_uncertainty(test.features()).unwrap();
            let Details::Laplace { logit_variance, .. } = &result.details else {
                panic!()
            };
            assert_close(
                &result.proba_mean,
                &numbers(&expected["proba"]),
                1e-4,
                (name, variant),
            );
            assert_close(
                logit_variance,
                &numbers(&expected["logit_variance"]),
                1e-4,
                (name, variant),
            );
            assert_close(
                &laplace.log_marginal_likelihoods(),
                &numbers(&expected["log_marginal_likelihood"]),
                1e-4,
                (name, variant),
            );
        }
    }
}

#[test]
fn mc_dropout_matches_at_20000_passes() {
    let test = data("test");
    for name in NETWORKS {
        let (model, expected) = imported(name);
        let dropout = McDropoutEstimator::new(model.classifier())
            .with_passes(20_000)
            .unwrap();
        let result = dropout.predict_with_uncertainty(test.features()).unwrap();
        let expected = |field: &str| numbers(&expected["mc_dropout_20000_passes"][field]);
        assert_close(&result.proba_mean, &expected("proba_mean"), 0.01, name);
        assert_close(&result.uncertainty, &expected("uncertainty"), 0.01, name);
        assert_close(
            &result.aleatoric.unwrap(),
            &expected("aleatoric"),
            0.01,
            name,
        );
        assert_close(
            &result.epistemic.unwrap(),
            &expected("epistemic"),
            0.01,
            name,
        );
    }
}

/// A folder with a copy of a fixture under the name `copy`, after `change` to its sidecar.
fn copy_into(folder: &Folder, name: &str, copy: &str, change: impl FnOnce(&mut Value)) {
    let mut sidecar = read_json(name);
    change(&mut sidecar);
    folder.write(&format!("{copy}.json"), sidecar.to_string());
    folder.write(
        &format!("{copy}.pt"),
        std::fs::read(fixture(&format!("maldideepkit/{name}.pt"))).unwrap(),
    );
}

#[test]
fn an_ensemble_averages_its_members_each_at_its_own_temperature() {
    let folder = Folder::new();
    copy_into(&folder, "mlp", "pair_0", |sidecar| {
        sidecar["fitted"]["temperature_"] = json!(2.0)
    });
    copy_into(&folder, "resnet", "pair_1", |_| ());
    folder.write(
        "pair.ensemble.json",
        json!({"version": 1, "member_files": ["pair_0", "pair_1"]}).to_string(),
    );
    folder.ok("import pair.ensemble.json --out pair.ferulic");

    let [first, second] = ["mlp", "resnet"].map(|name| numbers(&imported(name).1["proba"]));
    let tempered = first.chunks(3).flat_map(|p| {
        p.iter()
            .map(|share| share.sqrt() / p.iter().map(|share| share.sqrt()).sum::<f64>())
    });
    let expected: Vec<f64> = tempered
        .zip(second)
        .map(|(first, second)| (first + second) / 2.0)
        .collect();
    let result = score(
        &Pipeline::load(folder.path("pair.ferulic")).unwrap(),
        Method::Ensemble,
        data("test").features(),
    );
    assert_close(&result.proba_mean, &expected, 1e-5, "pair");
}

#[test]
fn what_cannot_be_carried_over_is_refused_by_name() {
    let folder = Folder::new();
    let refuses = |change: fn(&mut Value), word| {
        copy_into(&folder, "cnn", "model", change);
        folder.fails("import model.json --out m.ferulic", 1, &["model.", word]);
    };
    refuses(
        |sidecar| sidecar["fitted"]["has_warper"] = json!(true),
        "warper",
    );
    refuses(
        |sidecar| sidecar["class_name"] = json!("MaldiDualClassifier"),
        "MaldiDualClassifier",
    );
    refuses(|sidecar| sidecar["version"] = json!(9), "version is 9");
    refuses(
        |sidecar| sidecar["fitted"]["input_transform_state_"]["mode"] = json!("zca"),
        "zca",
    );
    refuses(|sidecar| sidecar["hparams"]["head_dim"] = json!(9), "shape");
    refuses(
        |sidecar| sidecar["hparams"]["channels"] = json!([4, 0]),
        "channels",
    );
    copy_into(&folder, "cnn", "model", |_| ());
    folder.fails(
        "import model.json --recipe driams --out m.ferulic",
        1,
        &["6000", "64"],
    );
    folder.write("model.pt", "not weights");
    folder.fails("import model.json --out m.ferulic", 1, &["model.pt"]);
    assert!(!folder.path("m.ferulic").exists());
}

#[test]
fn the_code_in_a_pickle_is_not_run() {
    let folder = Folder::new();
    copy_into(&folder, "mlp", "model", |_| ());
    folder.write(
        "model.pt",
        std::fs::read(fixture("maldideepkit/runs-code.pt")).unwrap(),
    );
    folder.fails("import model.json --out m.ferulic", 1, &["model.pt"]);
    assert!(!folder.path("ran").exists());
}
