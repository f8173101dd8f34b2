//! The default's choice among kinds of network, on simulated spectra.

use std::collections::BTreeMap;

use ferulic_pipeline::{KindScore, Pipeline};
use ferulic_spectra::Dataset;
use ferulic_training::Settings;
use ferulic_uncertainty::Method;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// Two classes that differ only in whether two peaks rise together, which no linear head can see.
fn crossed(rows: usize, seed: u64) -> Dataset {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let raised: Vec<[bool; 2]> = (0..rows).map(|_| random.random()).collect();
    let height = |(row, bin): (usize, usize)| {
        20.0 + noise(random) + 6.0 * f32::from(raised[row].get(bin) == Some(&true))
    };
    let labels = raised
        .iter()
        .map(|[one, other]| if one == other { "a" } else { "b" }.into());
    Dataset::new(Array2::from_shape_fn((rows, 10), height), labels.collect()).unwrap()
}

fn kinds(model: &Pipeline) -> BTreeMap<&str, &KindScore> {
    model.targets()[0]
        .kinds
        .iter()
        .map(|score| (score.kind.as_str(), score))
        .collect()
}

#[test]
fn networks_get_the_weight_where_no_linear_head_can_learn() {
    let model = train(&[], &crossed(300, 0));
    let kinds = kinds(&model);
    assert!(
        kinds["light"].weight + kinds["sparse"].weight > 0.95,
        "{kinds:?}"
    );
    assert!(
        kinds["linear-root"].nll > 0.6 && kinds["light"].nll < 0.2,
        "{kinds:?}"
    );
    assert!(
        model
            .classifier()
            .components()
            .all(|network| !network.is_linear_kind())
    );
    assert!(evaluate(&model, &crossed(500, 1)).accuracy > 0.95);
}

#[test]
fn a_losing_kind_is_dropped_after_three_folds_and_parts_merge_to_the_same_model() {
    let toml = [
        "ensemble.members = 5\ntraining.epochs = 20\nmixture.networks = { sparse = {}, idle = { learning_rate_factor = 1e-6 } }",
    ];
    let (data, trainer) = (simulated(&[60, 60], 3.0, 0), trainer(&toml));
    let model = trainer.fit(&data).unwrap();
    let idle = kinds(&model)["idle"];
    assert_eq!(
        (idle.weight, idle.folds, kinds(&model)["linear-root"].folds),
        (0.0, 3, 5)
    );
    let part = |number: usize| {
        let bytes = trainer.fit_part(&data, number).unwrap().to_bytes().unwrap();
        (number.to_string(), Pipeline::from_bytes(&bytes).unwrap())
    };
    let merged = trainer
        .merge(&data, &Vec::from_iter((1..=5).rev().map(part)))
        .unwrap();
    assert!(merged.to_bytes().unwrap() == model.to_bytes().unwrap());
}

#[test]
fn linear_heads_serve_every_method_explanations_and_fine_tuning() {
    let toml = ["ensemble.members = 3\nmixture.networks = {}\ntraining.epochs = 5"];
    let (model, test) = (
        train(&toml, &simulated(&[50, 50, 50], 3.0, 0)),
        simulated(&[99, 99, 99], 3.0, 1),
    );
    assert!(
        model
            .classifier()
            .components()
            .all(|network| network.is_linear_kind())
    );
    let reopened = Pipeline::from_bytes(&model.to_bytes().unwrap()).unwrap();
    for method in [Method::Ensemble, Method::McDropout, Method::Laplace] {
        let result = score(&model, method, test.features());
        assert!(mean(result.epistemic.clone().unwrap()) > 1e-4, "{method:?}");
        assert!(
            mean((0..test.len()).map(|row| f64::from(result.predicted_classes[row] == row / 99)))
                > 0.9
        );
        assert_same_answers(
            &score(&reopened, method, test.features()),
            &result,
            1e-9,
            method,
        );
    }
    let explanation = model
        .explain(test.subset(&[0, 1, 2]).features(), "a")
        .unwrap();
    assert_eq!(
        (explanation.incomplete, explanation.peaks()[0].strongest),
        (0, 3)
    );
    let tuned = trainer(&toml)
        .starting_from(model)
        .fit(&simulated(&[30, 30, 30], 3.0, 2))
        .unwrap();
    assert!(evaluate(&tuned, &test).accuracy > 0.9);
}

#[test]
fn a_file_that_names_a_network_gets_that_network_alone() {
    for (toml, mixes) in [
        ("network.hidden = [9]", false),
        ("input.transform = 'root'", false),
        ("training.epochs = 9", true),
    ] {
        assert_eq!(
            !Settings::from_toml(toml).unwrap().mixture.is_empty(),
            mixes,
            "{toml}"
        );
    }
    let refusal = Settings::from_toml("mixture.networks.odd.input_dropout = 2.0").unwrap_err();
    assert!(
        refusal.to_string().contains("mixture.networks.odd"),
        "{refusal}"
    );
}

#[test]
fn inspect_the_log_and_the_report_name_the_kinds() {
    let folder = Folder::new();
    folder.write("train.csv", table(&simulated(&[40, 40], 2.5, 1), "train"));
    folder.ok("train train.csv --label label --members 3 --epochs 5 --log log.csv --out m.ferulic");
    let described = folder.ok("inspect m.ferulic --json").json();
    let kinds = described["kinds"].as_array().unwrap();
    assert_close(
        &[kinds.iter().map(|kind| number(&kind["weight"])).sum()],
        &[1.0],
        1e-9,
        "weights",
    );
    folder.ok("cv train.csv --label label --members 3 --epochs 5 --folds 2 --report page.html");
    let (text, page) = (folder.ok("inspect m.ferulic").out, folder.read("page.html"));
    for name in kinds.iter().map(|kind| kind["kind"].as_str().unwrap()) {
        assert!(text.contains(name) && page.contains(name), "{name}");
    }
    assert_eq!(
        rows_of(&folder.read("log.csv"))
            .iter()
            .filter(|row| row["kind"] == "light")
            .count(),
        15
    );
}

/// Many kinds and few rows are where a choice on the calibration rows would flatter the sets most.
#[test]
fn sets_cover_after_choosing_among_kinds_on_thirty_rows_of_noise() {
    let covered = mean((0..60).map(|seed| {
        let model = trainer(&["training.epochs = 30\ncalibration.laplace = false"])
            .with_seed(seed)
            .fit(&simulated(&[15, 15], 0.0, seed));
        evaluate(&model.unwrap(), &simulated(&[100, 100], 0.0, 100 + seed))
            .coverage
            .unwrap()
    }));
    println!("coverage after choosing on noise: {covered:.4}");
    assert!(covered >= 0.89, "{covered}");
}
