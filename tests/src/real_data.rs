//! Promises that are checked on real spectra.

use ferulic_answers::{DecisionSettings, Promises};
use ferulic_labels::{LabelOptions, Labelled};
use ferulic_shared_data::find;
use ferulic_spectra::{Dataset, ReadOptions};
use ndarray::{Axis, concatenate};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// Chung et al.'s training and test files as one data set.
fn pooled_mrsa() -> Option<Dataset> {
    let mut labels = LabelOptions::default();
    labels.labels = vec!["Label".into()];
    let load = |name| {
        Some(
            Labelled::load(
                &[find(name)?],
                &ReadOptions::default(),
                &labels,
                None,
                &|_| (),
            )
            .unwrap()
            .dataset,
        )
    };
    let (first, second) = (load("data/mrsa/train.csv")?, load("data/mrsa/test.csv")?);
    let features = concatenate![Axis(0), first.features(), second.features()];
    Some(Dataset::new(features, [first.labels(), second.labels()].concat()).unwrap())
}

#[test]
fn mrsa_is_learned_from_the_command_line() {
    let (Some(training), Some(test)) = (find("data/mrsa/train.csv"), find("data/mrsa/test.csv"))
    else {
        return;
    };
    let folder = Folder::new();
    folder.ok_on(
        "train {} --label Label --members 3 --out m.ferulic",
        &[&training],
    );
    let run = folder.ok_on("evaluate m.ferulic {} --json", &[&test]);
    assert!(run.json()["auroc"].as_f64().unwrap() > 0.83, "{}", run.err);
    assert!(run.err.contains("drifted"));
}

/// Run with `--nocapture` to see the figures.
#[test]
fn coverage_and_error_bounds_hold_over_random_splits_of_mrsa() {
    const SPLITS: usize = 20;
    let Some(data) = pooled_mrsa() else { return };
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let mut rows: Vec<usize> = (0..data.len()).collect();
    rows.shuffle(random);
    let (training, held_out) = rows.split_at_mut(data.len() / 2);
    let model = train(&["ensemble.members = 3"], &data.subset(training));
    let mut bounds = DecisionSettings::default();
    (bounds.resistant, bounds.very_major, bounds.major) = ("R".into(), 0.03, 0.03);
    let wanted = Promises {
        bounds: Some(bounds),
        ..Promises::default()
    };

    let mut means = [0.0; 4];
    for _ in 0..SPLITS {
        held_out.shuffle(random);
        let (calibration, test) = held_out.split_at(held_out.len() / 2);
        let calibrated = model.calibrate_conformal(&data.subset(calibration), &wanted, 0);
        let metrics = evaluate(&calibrated.unwrap().model, &data.subset(test));
        let values = [
            metrics.coverage,
            metrics.very_major_error_rate,
            metrics.major_error_rate,
            metrics.referral_rate,
        ];
        means
            .iter_mut()
            .zip(values)
            .for_each(|(mean, value)| *mean += value.unwrap() / SPLITS as f64);
    }
    let [coverage, very_major, major, referred] = means;
    println!(
        "coverage {coverage:.4}, very major {very_major:.4}, major {major:.4}, referred {referred:.4}"
    );
    assert!((coverage - 0.9).abs() < 0.02);
    // One split's rate has a standard deviation of 0.01, so the mean has 0.0022.
    assert!(very_major < 0.035 && major < 0.035 && referred < 0.8);
}

#[test]
fn an_archive_of_bruker_spectra_trains_a_model_that_scores_one_raw_fid() {
    let Some(data) = find("data/bruker_species") else {
        return;
    };
    let (archive, sheet) = (data.join("spectra.tar.gz"), data.join("labels.csv"));
    let folder = Folder::new();
    folder.ok_on(
        "train {} --labels {} --label species --group spot --members 3 --epochs 30 --out m.ferulic",
        &[&archive, &sheet],
    );

    let mut unpack = std::process::Command::new("tar");
    assert!(
        unpack
            .arg("-xzf")
            .arg(&archive)
            .current_dir(folder.path(""))
            .status()
            .unwrap()
            .success()
    );
    let row = &rows_of(&std::fs::read_to_string(&sheet).unwrap())[0];
    let run = folder.ok_on("predict m.ferulic {}", &[&archive]);
    assert!(run.err.contains("if it holds training spectra"));
    let answers = run.rows();
    let id = &answers
        .iter()
        .find(|answer| answer["id"].contains(&row["id"]))
        .unwrap()["id"];
    let answer = folder
        .ok_on("predict m.ferulic {}", &[&folder.path(id).join("fid")])
        .rows();
    assert_eq!(
        (answer.len(), &answer[0]["prediction"]),
        (1, &row["species"])
    );
}

#[test]
fn laplace_is_about_as_well_calibrated_as_the_ensemble_on_micromass() {
    let Some(data) = find("data/micromass") else {
        return;
    };
    let (spectra, sheet) = (data.join("spectra.csv"), data.join("labels.csv"));
    let folder = Folder::new();
    let with = |line: &str| {
        folder.ok_on(
            &format!("{line} {{}} --labels {{}} --label species --group strain"),
            &[&spectra, &sheet],
        )
    };
    with("train --where fold!=0 --out m.ferulic");
    let nll = |model: &str, method: &str| {
        with(&format!(
            "evaluate --where fold=0 --method {method} --json {model}"
        ))
        .json()["nll"]
            .as_f64()
            .unwrap()
    };
    let ensemble = nll("m.ferulic", "ensemble");
    assert!(nll("m.ferulic", "laplace") < ensemble + 0.06);
    for (flags, is_close) in [
        ("--hessian kron", true),
        ("--prior marginal-likelihood", false),
    ] {
        with(&format!(
            "calibrate --where fold!=0 --method laplace {flags} --out c.ferulic m.ferulic"
        ));
        assert_eq!(
            nll("c.ferulic", "laplace") < ensemble + 0.06,
            is_close,
            "{flags}"
        );
    }
}
