//! The model file keeps everything, and no damage goes unnoticed.

use std::collections::HashMap;
use std::path::Path;

use ferulic_pipeline::{Error, Pipeline};
use ferulic_uncertainty::Method;
use serde_json::json;

use crate::support::*;

#[test]
fn every_kind_of_state_survives_saving() {
    let [training, test] = [0, 1].map(|seed| simulated(&[80, 80], 3.0, seed));
    let decisions = "decisions = { resistant = 'b', very_major = 0.2, major = 0.2 }\n";
    let variants = [
        (
            MLP,
            "laplace = { subset = 'all', hessian = 'kron' }\ninput.transform = 'robust'",
        ),
        (
            CNN,
            "laplace.subset = 'all'\ncalibration.tune_threshold = true",
        ),
        (
            RESNET,
            "laplace.hessian = 'full'\ninput.transform = 'log1p-standardise'",
        ),
        (
            TRANSFORMER,
            "laplace.hessian = 'kron'\nconformal = { score = 'raps', randomised = true }",
        ),
        ("", "ensemble.members = 3"),
    ];
    for (network, rest) in variants {
        let model = train(&[network, BRIEF, decisions, rest], &training);
        let bytes = model.to_bytes().unwrap();
        let loaded = Pipeline::from_bytes(&bytes).unwrap();
        assert!(loaded.to_bytes().unwrap() == bytes, "{rest}");
        for method in model.methods().into_iter().map(Some).chain([None]) {
            let [saved, original] = [&loaded, &model]
                .map(|model| answers(model, &options(method), test.features()).unwrap());
            assert_eq!(saved, original, "{rest}");
        }
    }
}

fn small_file() -> Vec<u8> {
    let toml = "network = { kind = 'mlp', hidden = [2], dropout = 0.1, gate = false }\ntraining.epochs = 1\ncalibration.novelty = false";
    train(&[toml], &simulated(&[8, 8], 3.0, 0))
        .to_bytes()
        .unwrap()
}

#[test]
fn every_truncation_and_every_flipped_bit_is_detected() {
    let mut bytes = small_file();
    assert!(Pipeline::from_bytes(&bytes).is_ok());
    for place in 0..bytes.len() {
        assert!(
            Pipeline::from_bytes(&bytes[..place]).is_err(),
            "cut at {place}"
        );
        for bit in 0..8 {
            bytes[place] ^= 1 << bit;
            assert!(
                Pipeline::from_bytes(&bytes).is_err(),
                "bit {bit} of byte {place}"
            );
            bytes[place] ^= 1 << bit;
        }
    }
}

#[test]
fn a_newer_format_is_refused_by_its_number() {
    let mut bytes = small_file();
    let key = br#"format_version\":"#;
    let place = bytes
        .windows(key.len())
        .position(|window| window == key)
        .unwrap()
        + key.len();
    bytes[place] = b'7';
    assert!(matches!(
        Pipeline::from_bytes(&bytes),
        Err(Error::NewerFormat { found: 7, .. })
    ));
}

#[test]
fn another_process_gives_the_fitted_posteriors_probabilities_without_the_data() {
    let [training, test] = [0, 1].map(|seed| simulated(&[30, 30], 2.0, seed));
    let model = train(&[MLP, BRIEF, "laplace.hessian = 'kron'"], &training);
    let folder = Folder::new();
    model.save(folder.path("m.ferulic")).unwrap();
    folder.write("test.csv", table(&test, "test"));
    let rows = folder
        .ok("predict m.ferulic test.csv --method laplace")
        .rows();
    let found: Vec<f64> = rows.iter().map(|row| row["p_a"].parse().unwrap()).collect();
    let fitted = score(&model, Method::Laplace, test.features());
    assert_close(&found, fitted.proba_mean.column(0), 1e-12, "p_a");
}

/// Runs each `# ARGUMENTS` of a fixture folder's expected answers, on the models in `models`, and
/// compares the table below it. `revise` makes of an expected row what is expected today.
fn assert_expected_answers(
    format: &str,
    models: &Path,
    revise: fn(&mut HashMap<String, String>, &HashMap<String, String>),
) {
    let expected = std::fs::read_to_string(fixture(&format!("{format}/expected.txt"))).unwrap();
    for section in expected.split("# ").skip(1) {
        let (line, table) = section.split_once('\n').unwrap();
        let name = line.split(' ').nth(1).unwrap();
        let mut command = Folder::new().command(&line.replace(name, "{}"), &[&models.join(name)]);
        command.current_dir(fixture("format-1"));
        let (found, expected) = (Run::of(command).rows(), rows_of(table));
        assert!(
            !expected.is_empty() && found.len() == expected.len(),
            "{line}"
        );
        for (found, mut expected) in found.iter().zip(expected) {
            revise(&mut expected, found);
            for (name, cell) in &expected {
                match (found[name].parse::<f64>(), cell.parse::<f64>()) {
                    (Ok(found), Ok(cell)) => assert_close([&found], [&cell], 1e-4, (line, name)),
                    _ => assert_eq!(&found[name], cell, "{line}: {name}"),
                }
            }
        }
    }
}

#[test]
fn models_of_format_1_give_the_answers_that_they_gave_when_saved_and_again_once_saved_anew() {
    let folder = Folder::new();
    for name in FORMAT_1_MODELS.map(|name| format!("{name}.ferulic")) {
        let old = Pipeline::load(fixture("format-1").join(&name)).unwrap();
        old.save(folder.path(&name)).unwrap();
        let [old, new] = [old, Pipeline::load(folder.path(&name)).unwrap()]
            .map(|model| json!(model.describe().unwrap()));
        assert_eq!(old, new);
    }
    for models in [fixture("format-1"), folder.path("")] {
        assert_expected_answers("format-1", &models, |expected, found| {
            // A set now holds its prediction, and a model without bounds refers whatever is doubtful.
            if expected["set"] == "b|c" && expected["prediction"] == "a" {
                expected.insert("set".into(), "a|b|c".into());
            }
            if expected["status"] == "ok"
                && expected["decision"].is_empty()
                && !found["referral"].is_empty()
            {
                expected.insert("decision".into(), "refer".into());
            }
        });
    }
    let description = folder
        .ok_on("inspect {} --json", &[&fixture("format-1/spectra.ferulic")])
        .json();
    assert_eq!(description["decisions"]["strict"], true);
    assert!(
        description["warnings"]
            .to_string()
            .contains("can be read back")
    );
}

#[test]
fn models_of_format_2_give_the_answers_that_they_gave_when_saved() {
    assert_expected_answers("format-2", &fixture("format-2"), |_, _| {});
    let folder = Folder::new();
    let model = fixture("format-2/spectra.ferulic");
    // The record of groups knows the training isolate `i0`.
    folder.write(
        "sheet.csv",
        "id,isolate,drug,species\nnew0,i0,S,Simulated one\nnew1,b,R,Simulated one\n",
    );
    let line = "evaluate {} {} --labels sheet.csv --sample isolate";
    let run = folder.ok_on(line, &[&model, &fixture("format-1/spectra")]);
    assert!(
        run.err.contains("shared with the training data (\"i0\")"),
        "{}",
        run.err
    );
}
