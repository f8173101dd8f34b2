//! Bounds on someone else's probabilities, and comparisons of them, through the commands.

use std::fmt::Write;

use ferulic_shared_data::find;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

const CIPROFLOXACIN: &str =
    "--label truth --group group --where model=lgbm_single --where antibiotic=Ciprofloxacin";

/// Simulated rows whose probability of R has the true log odds times `slope`, plus noise of `blur`.
fn probabilities(rows: usize, seed: u64, slope: f64, blur: f64) -> Vec<String> {
    let (random, other) = (
        &mut ChaCha8Rng::seed_from_u64(seed),
        &mut ChaCha8Rng::seed_from_u64(!seed),
    );
    let logistic = |odds: f64| 1.0 / (1.0 + (-odds).exp());
    let line = |row| {
        let odds = 2.5 * f64::from(noise(random));
        let truth = if random.random_bool(logistic(odds)) {
            "R"
        } else {
            "S"
        };
        format!(
            "{seed}-{row},{truth},{:.6}",
            logistic(slope * odds + blur * f64::from(noise(other)))
        )
    };
    (0..rows).map(line).collect()
}

fn csv(lines: &[String]) -> String {
    lines
        .iter()
        .fold("id,truth,p_R\n".to_owned(), |text, line| text + line + "\n")
}

fn calibrated(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("old.csv", csv(&probabilities(600, 0, 2.0, 0.0)));
    folder.write("new.csv", csv(&probabilities(600, 1, 2.0, 0.0)));
    folder.ok(&format!(
        "train old.csv --label truth --model given --out m.ferulic {flags}"
    ));
    folder
}

#[test]
fn probabilities_are_left_as_they_are_unless_a_temperature_is_asked_for() {
    let (plain, warmed) = (
        calibrated("--resistant R"),
        calibrated("--resistant R --temperature"),
    );
    let [answers, softened] =
        [&plain, &warmed].map(|folder| folder.ok("predict m.ferulic new.csv").rows());
    let value =
        |row: &std::collections::HashMap<String, String>| row["p_R"].parse::<f64>().unwrap();
    assert_close(
        &Vec::from_iter(answers.iter().map(value)),
        &Vec::from_iter(rows_of(&plain.read("new.csv")).iter().map(value)),
        1e-12,
        "p_R",
    );
    assert!(
        (number(&warmed.ok("inspect m.ferulic --json").json()["temperature"]) - 2.0).abs() < 0.4
    );
    assert!(
        answers
            .iter()
            .zip(&softened)
            .all(|(one, other)| one["decision"] == other["decision"])
    );
    let [alone, with_model] = ["given", "m.ferulic"].map(|model| {
        plain
            .ok(&format!(
                "evaluate {model} new.csv --label truth --json --report r.html"
            ))
            .json()
    });
    assert_eq!(
        (&alone["auroc"], &alone["nll"]),
        (&with_model["auroc"], &with_model["nll"])
    );
    assert!(alone["coverage"].is_null() && number(&with_model["coverage"]) > 0.85);
    assert_eq!(
        plain.ok("predict m.ferulic new.csv --json").json()["summary"]["drift"],
        "not tested"
    );
}

#[test]
fn other_bounds_need_no_new_model_and_a_looser_one_refers_less() {
    let folder = calibrated("");
    let referred = |bound: f64| {
        let flags = format!("--very-major {bound} --major {bound}");
        folder.ok(&format!(
            "train old.csv --label truth --model given --out b.ferulic {flags}"
        ));
        assert_eq!(
            folder.ok(&format!("predict m.ferulic new.csv {flags}")).out,
            folder.ok("predict b.ferulic new.csv").out
        );
        number(
            &folder
                .ok(&format!("evaluate m.ferulic new.csv {flags} --json"))
                .json()["referred"],
        )
    };
    assert!(referred(0.1) + 0.2 < referred(0.02));
    folder.ok("cv old.csv --label truth --model given --major 0.05 --report cv.html");
    assert!(folder.read("cv.html").contains("price of a bound"));
    folder.ok("calibrate m.ferulic new.csv --method conformal --resistant R --out c.ferulic");
}

#[test]
fn what_needs_a_network_is_refused_by_name() {
    let folder = calibrated("");
    for (line, word) in [
        (
            "predict m.ferulic new.csv --method mc-dropout",
            "mc-dropout",
        ),
        ("evaluate m.ferulic new.csv --method laplace", "laplace"),
        (
            "calibrate m.ferulic new.csv --method laplace --out x.ferulic",
            "laplace",
        ),
        ("explain m.ferulic new.csv", "explanation"),
        (
            "train old.csv --label truth --model given --epochs 3 --out x.ferulic",
            "--epochs",
        ),
        (
            "train old.csv --label truth --column p_R --out x.ferulic",
            "--column",
        ),
        (
            "evaluate given new.csv --label truth --major 0.1",
            "--model given",
        ),
    ] {
        folder.fails(line, 2, &[word]);
    }
    folder.write("margins.csv", "id,truth,p_R\na,R,2.5\nb,S,-1.0\nc,S,0.3\n");
    folder.fails(
        "train margins.csv --label truth --model given --out x.ferulic",
        1,
        &["probabilit"],
    );
}

#[test]
fn compare_joins_by_id_and_tells_a_real_difference_from_none() {
    let (folder, sharp) = (Folder::new(), probabilities(800, 2, 1.0, 0.0));
    let mut shuffled = sharp.clone();
    shuffled.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
    folder.write("sharp.csv", csv(&sharp));
    folder.write("same.csv", csv(&shuffled));
    folder.write("blurred.csv", csv(&probabilities(800, 2, 1.0, 2.0)));
    let found = folder
        .ok("compare sharp.csv same.csv blurred.csv --label truth --json --report c.html")
        .json();
    let differences = found["differences"].as_array().unwrap().iter();
    let aurocs = Vec::from_iter(differences.filter(|one| one["metric"] == "auroc"));
    assert!(
        number(&aurocs[0]["value"]).abs() < 1e-12 && number(&aurocs[1]["high"]) < 0.0,
        "{aurocs:?}"
    );
    let [first, third] = [0, 2].map(|table| number(&found["tables"][table]["auroc"]));
    assert_close(
        &[number(&aurocs[1]["value"])],
        &[third - first],
        1e-9,
        "the difference",
    );
    assert!(folder.read("c.html").contains("beyond chance"));

    let mut long = "model,id,truth,p_R\n".to_owned();
    for name in ["sharp", "blurred"] {
        folder
            .read(&format!("{name}.csv"))
            .lines()
            .skip(1)
            .for_each(|line| writeln!(long, "{name},{line}").unwrap());
    }
    folder.write("long.csv", long);
    let found = folder
        .ok("compare long.csv --model-column model --label truth --json")
        .json();
    assert_eq!(number(&found["tables"][1]["auroc"]), third);
    folder.fails("compare sharp.csv --label truth", 2, &["two tables"]);
}

#[test]
fn compare_takes_the_predictions_of_cross_validation() {
    let folder = Folder::new();
    folder.write(
        "train.csv",
        table(&simulated(&[45, 45, 45], 2.0, 1), "train"),
    );
    let accuracies = ["default", "linear"].map(|model| {
        let line = format!("cv train.csv --label label --group patient --model {model} --members 2 --epochs 5 --folds 2 --predictions {model}.csv --json");
        folder.ok(&line).json()["accuracy"].clone()
    });
    let found = folder.ok("compare default.csv linear.csv --json").json();
    assert_eq!(
        [0, 1].map(|table| found["tables"][table]["accuracy"].clone()),
        accuracies
    );
    assert_eq!(found["tables"][0]["groups"], 45);
}

/// Run with `--nocapture` to see the figures.
#[test]
fn bounds_hold_on_lightgbms_ciprofloxacin_over_random_splits() {
    const SPLITS: u64 = 200;
    let Some(path) = find("data/amr_predictions/predictions.csv.gz") else {
        return;
    };
    let (folder, bounds) = (
        Folder::new(),
        "--model given --very-major 0.03 --major 0.03",
    );
    folder.ok_on(
        &format!("train {{}} {CIPROFLOXACIN} --where fold<=2 {bounds} --out m.ferulic"),
        &[&path],
    );
    let line = format!("evaluate m.ferulic {{}} {CIPROFLOXACIN} --where fold>2 --json");
    let referred = number(&folder.ok_on(&line, &[&path]).json()["referred"]);

    // Each cross-validation of two folds is two random halvings of the groups.
    folder.ok_on(
        &format!("evaluate given {{}} {CIPROFLOXACIN} --predictions own.csv"),
        &[&path],
    );
    let run = |seed| {
        folder
            .ok(&format!(
                "cv own.csv {bounds} --folds 2 --seed {seed} --json"
            ))
            .json()
    };
    let runs = Vec::from_iter((0..SPLITS / 2).map(run));
    let rates = ["very_major_error_rate", "major_error_rate"]
        .map(|name| mean(runs.iter().map(|run| number(&run[name]))));
    println!(
        "referred {referred:.4} of folds 3 and 4; very major and major over {SPLITS} splits: {rates:.4?}"
    );
    assert!(referred <= 0.78 && rates.iter().all(|&rate| rate <= 0.031));
}
