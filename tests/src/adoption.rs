//! Bringing a model to a new site, through the commands.

use ferulic_shared_data::find;
use ferulic_spectra::Dataset;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::*;

/// With `m.ferulic`, trained on `old.csv`.
fn folder_of(old: &Dataset) -> Folder {
    let folder = Folder::new();
    folder.write("old.csv", table(old, "old"));
    folder.ok("train old.csv --label label --members 5 --epochs 40 --out m.ferulic");
    folder
}

/// A site at which each of two classes looks as the other did.
fn reversed(rows: usize, seed: u64) -> Dataset {
    let data = simulated(&[rows; 2], 3.0, seed);
    let labels = data.labels().iter().rev().cloned().collect();
    Dataset::new(data.features().to_owned(), labels).unwrap()
}

fn skipped(adoption: &Value) -> Vec<&str> {
    let candidates = adoption["candidates"].as_array().unwrap().iter();
    candidates
        .map(|it| it["skipped"].as_str().unwrap_or_default())
        .collect()
}

#[test]
fn a_model_that_is_wrong_at_the_site_is_replaced_and_covers_fresh_spectra() {
    let folder = folder_of(&simulated(&[100, 100], 3.0, 0));
    folder.write("fresh.csv", table(&reversed(200, 1), "fresh"));
    let covered = mean((2..8).map(|seed| {
        folder.write("local.csv", table(&reversed(20, seed), "local"));
        let adoption = folder
            .ok("adopt m.ferulic local.csv --out new.ferulic --json")
            .json();
        assert!(
            adoption["chosen"] != "recalibrate" && skipped(&adoption)[3].contains("earlier"),
            "{adoption}"
        );
        let metrics = folder.ok("evaluate new.ferulic fresh.csv --json").json();
        assert!(number(&metrics["auroc"]) > 0.85, "{metrics}");
        number(&metrics["coverage"])
    }));
    assert!(covered >= 0.88, "{covered}");
    let warnings = folder.ok("evaluate new.ferulic local.csv").err;
    assert!(warnings.contains("were used in training"), "{warnings}");
    folder.fails("adopt m.ferulic old.csv --out x.ferulic", 1, &["old"]);
    folder.fails(
        "adopt m.ferulic local.csv --out m.ferulic",
        2,
        &["m.ferulic"],
    );
}

#[test]
fn no_way_forgets_a_class_and_only_the_site_calibrates() {
    let folder = folder_of(&simulated(&[60, 60, 60], 3.0, 0));
    folder.write("local.csv", table(&simulated(&[15, 15], 3.0, 1), "local"));
    folder.write(
        "fresh.csv",
        table(&simulated(&[50, 50, 50], 3.0, 2), "fresh"),
    );
    // Earlier data that hold the site's own spectra must not leak them into its folds.
    let line = "adopt m.ferulic local.csv --old old.csv --out new.ferulic --json";
    let adoption = folder.ok(line).json();
    let reasons = skipped(&adoption);
    assert!(
        reasons[1].contains("forget") && reasons[2].contains("forget") && reasons[3].is_empty()
    );
    assert_eq!(
        folder.ok(&format!("{line} --old local.csv")).json()["candidates"],
        adoption["candidates"]
    );
    let described = folder.ok("inspect new.ferulic").out;
    assert!(described.contains(" 30 "), "{described}");
    assert!(number(&folder.ok("evaluate new.ferulic fresh.csv --json").json()["accuracy"]) > 0.85);
}

#[test]
fn a_panel_and_given_probabilities_are_adopted_too() {
    let (folder, site) = (Folder::new(), ferulic_spectra::Site::default());
    for (name, seed) in [("old.csv", 0), ("local.csv", 1)] {
        folder.write(name, panel_table(&site.simulate(200, seed).unwrap()));
    }
    folder.ok("train old.csv --panel --by-species species --members 5 --epochs 10 --out m.ferulic");
    let rows = folder
        .ok("adopt m.ferulic local.csv --old old.csv --very-major 0.2 --out new.ferulic")
        .rows();
    assert!(
        rows.len() == 4 && rows.iter().all(|row| !row["nll"].is_empty()),
        "{rows:?}"
    );
    assert_eq!(rows.iter().filter(|row| row["chosen"] == "yes").count(), 1);

    let scores = |sure: f64| {
        (0..40).fold("label,p_R\n".to_owned(), |text, row| {
            let p = sure + 0.001 * f64::from(row);
            text + &[format!("R,{p}\n"), format!("S,{}\n", 1.0 - p)][row as usize % 2]
        })
    };
    folder.write("sure.csv", scores(0.9));
    folder.write("unsure.csv", scores(0.3));
    folder.ok("train sure.csv --model given --label label --out given.ferulic");
    let adoption = folder
        .ok("adopt given.ferulic unsure.csv --out moved.ferulic --json")
        .json();
    assert_eq!(adoption["chosen"], "recalibrate");
    let coverage = |model: &str| {
        number(
            &folder
                .ok(&format!("evaluate {model} unsure.csv --json"))
                .json()["coverage"],
        )
    };
    assert!(coverage("given.ferulic") < 0.5 && coverage("moved.ferulic") >= 0.9);
}

/// Run with `--nocapture` to see the figures.
#[test]
fn forty_kazakh_swabs_bring_a_south_american_model_there() {
    let Some(data) = find("data/covid_swabs") else {
        return;
    };
    let (spectra, sheet, folder) = (
        data.join("spectra.csv.gz"),
        data.join("labels.csv"),
        Folder::new(),
    );
    folder.ok_on("train {} --labels {} --label status --group group --where site=south_america --out m.ferulic", &[&spectra, &sheet]);
    let text = std::fs::read_to_string(&sheet).unwrap();
    let header = text.lines().next().unwrap();
    let mut kazakh = Vec::from_iter(
        text.lines()
            .skip(1)
            .filter(|line| !line.contains("south_america")),
    );
    let mut figures = Vec::new();
    for seed in 0..10 {
        kazakh.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        for (name, lines) in [("local.csv", &kazakh[..40]), ("rest.csv", &kazakh[40..])] {
            folder.write(name, format!("{header}\n{}\n", lines.join("\n")));
        }
        let chosen = folder
            .ok_on(
                "adopt m.ferulic {} --labels local.csv --group group --out new.ferulic --json",
                &[&spectra],
            )
            .json();
        let metrics = folder
            .ok_on(
                "evaluate new.ferulic {} --labels rest.csv --group group --json",
                &[&spectra],
            )
            .json();
        figures.push(["auroc", "coverage", "referred"].map(|name| number(&metrics[name])));
        println!("{}: {:.3?}", chosen["chosen"], figures.last().unwrap());
    }
    let [auroc, coverage, referred] = [0, 1, 2].map(|at| mean(figures.iter().map(|own| own[at])));
    println!("adopted: AUROC {auroc:.3}, coverage {coverage:.3}, referred {referred:.3}");
    assert!(auroc >= 0.88 && coverage >= 0.87);
}
