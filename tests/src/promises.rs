//! The promises themselves, through `train` with its default settings, on simulated spectra.
//!
//! Run with `--nocapture` to see the figures.

use std::collections::HashMap;

use ferulic_spectra::Dataset;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

type Row = HashMap<String, String>;

/// Trains on `training` with `flags`, and gives the answers for `test` beside their labels.
fn answers_after_training(training: &Dataset, flags: &str, test: &Dataset) -> Vec<(Row, String)> {
    let folder = Folder::new();
    folder.write("train.csv", table(training, "train"));
    folder.write("test.csv", table(test, "test"));
    folder.ok(&format!(
        "train train.csv --label label --out m.ferulic {flags}"
    ));
    let rows = folder.ok("predict m.ferulic test.csv").rows();
    rows.into_iter().zip(test.labels().to_vec()).collect()
}

fn coverage(answers: &[(Row, String)]) -> f64 {
    mean(
        answers
            .iter()
            .map(|(row, label)| f64::from(row["set"].split('|').any(|class| class == label))),
    )
}

/// Very major and major errors with `b` as resistant, coverage, and the share referred.
fn rates(answers: &[(Row, String)]) -> [f64; 4] {
    let called = |class: &str, decision: &str| {
        let of_class = answers.iter().filter(|(_, label)| label == class);
        mean(of_class.map(|(row, _)| f64::from(row["decision"] == decision)))
    };
    let referred = mean(
        answers
            .iter()
            .map(|(row, _)| f64::from(row["decision"] == "refer")),
    );
    [
        called("b", "susceptible"),
        called("a", "resistant"),
        coverage(answers),
        referred,
    ]
}

fn mean_rates(fits: u64, fit: impl Fn(u64) -> Vec<(Row, String)>) -> [f64; 4] {
    let all: Vec<[f64; 4]> = (0..fits).map(|seed| rates(&fit(seed))).collect();
    let means = [0, 1, 2, 3].map(|rate| mean(all.iter().map(|rates| rates[rate])));
    println!("very major, major, coverage and referred over {fits} fits: {means:.4?}");
    means
}

#[test]
fn sets_cover_where_most_classes_are_rare_and_some_were_never_seen() {
    // Four classes of about 60 rows in 420, and 90 of about two.
    let draw = |rows: usize, seed: u64| {
        let centres = &mut ChaCha8Rng::seed_from_u64(99);
        let centres = Array2::from_shape_simple_fn((94, WIDTH), || 8.0 + 1.5 * noise(centres));
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let class = |place: usize| {
            if place < 240 {
                place / 60
            } else {
                4 + (place - 240) / 2
            }
        };
        let classes: Vec<usize> = (0..rows)
            .map(|_| class(random.random_range(0..420)))
            .collect();
        let features = Array2::from_shape_fn((rows, WIDTH), |(row, bin)| {
            centres[[classes[row], bin]] + noise(random)
        });
        Dataset::new(
            features,
            classes.iter().map(|class| format!("c{class}")).collect(),
        )
        .unwrap()
    };
    for (flags, fits) in [("--model linear", 12), ("", 3)] {
        let fit = |seed| {
            answers_after_training(
                &draw(420, seed),
                &format!("{flags} --seed {seed}"),
                &draw(1000, 100 + seed),
            )
        };
        let covered = mean((0..fits).map(|seed| coverage(&fit(seed))));
        println!("coverage with rare classes {flags}: {covered:.4}");
        assert!(covered >= 0.88, "{flags}: {covered}");
    }
}

#[test]
fn cross_calibrated_bounds_hold_with_groups_and_use_most_of_their_level() {
    let [very_major, major, coverage, referred] = mean_rates(40, |seed| {
        let [training, test] = [(70, seed), (500, 100 + seed)]
            .map(|(count, seed)| replicated(&simulated(&[count, count], 2.0, seed), 3, 0.5, seed));
        answers_after_training(
            &training,
            &format!("--group patient --resistant b --seed {seed}"),
            &test,
        )
    });
    // The means have standard errors of about 0.0015 and 0.0025.
    assert!(very_major < 0.017 && major < 0.033 && coverage > 0.89);
    assert!(major > 0.017 && referred < 0.5);
}

#[test]
fn undeclared_replicates_of_noise_teach_nothing_and_break_no_bound() {
    for deviation in [0.0, 0.3] {
        let folder = Folder::new();
        folder.write(
            "noise.csv",
            table(
                &replicated(&simulated(&[60, 60], 0.0, 1), 3, deviation, 1),
                "x",
            ),
        );
        let run = folder.ok("cv noise.csv --label label --folds 3 --json");
        let (auroc, groups) = (
            run.json()["auroc"].as_f64().unwrap(),
            run.json()["groups"].as_u64().unwrap(),
        );
        assert!(
            (0.35..0.65).contains(&auroc) && (110..=120).contains(&groups),
            "{auroc} {groups}"
        );
        assert!(
            run.err.contains("likely replicates were kept together"),
            "{}",
            run.err
        );

        let [very_major, major, coverage, _] = mean_rates(5, |seed| {
            let training = replicated(&simulated(&[80, 80], 0.0, seed), 3, deviation, seed);
            answers_after_training(
                &training,
                "--resistant b",
                &simulated(&[500, 500], 0.0, 100 + seed),
            )
        });
        assert!(very_major < 0.025 && major < 0.04 && coverage > 0.88);
    }
}

#[test]
fn a_group_that_crosses_the_folds_that_the_user_names_teaches_nothing() {
    let folder = Folder::new();
    // Every other isolate has a replicate in a second fold.
    let fold = |row: usize| (row / 3 + usize::from(row.is_multiple_of(6))) % 4;
    let line = |row: usize| {
        let label = ["a", "b"][row / 180];
        format!("x{row},{label},p{},{}\n", row / 3, fold(row))
    };
    folder.write(
        "sheet.csv",
        "id,label,patient,fold\n".to_owned() + &(0..360).map(line).collect::<String>(),
    );
    for (deviation, flag) in [(0.0, ""), (0.3, "--group patient")] {
        let noise = replicated(&simulated(&[60, 60], 0.0, 1), 3, deviation, 1);
        folder.write("noise.csv", table(&noise, "x"));
        let run = folder.ok(&format!(
            "cv noise.csv --labels sheet.csv --label label --fold-column fold --members 2 --json {flag}"
        ));
        assert!(
            number(&run.json()["auroc"]) < 0.62 && run.err.contains("60 groups cross the folds"),
            "{run:?}"
        );

        // Fold 1 has one replicate of 30 isolates of fold 0, and 30 isolates of its own.
        let data = format!("noise.csv --labels sheet.csv --label label {flag}");
        let run = folder.ok(&format!(
            "train {data} --members 2 --hold-out fold=1 --out m.ferulic"
        ));
        assert!(
            run.err
                .contains("held out 120 spectra with fold=1, and 60 more"),
            "{run:?}"
        );
        let run = folder.ok(&format!("evaluate m.ferulic {data} --where fold=1 --json"));
        assert!(
            number(&run.json()["auroc"]) < 0.75 && !run.err.contains("shared with the training"),
            "{run:?}"
        );
        for (condition, cause) in [
            ("fold=9", "nothing would be held out"),
            ("fold>=0", "nothing to train on"),
        ] {
            folder.fails(
                &format!("train {data} --hold-out {condition} --out m.ferulic"),
                1,
                &[cause],
            );
        }
    }
}

#[test]
fn sure_answers_on_easy_data_keep_their_label_under_every_score() {
    let folder = Folder::new();
    folder.write("train.csv", table(&simulated(&[80, 80], 12.0, 1), "train"));
    folder.write("test.csv", table(&simulated(&[200, 200], 12.0, 2), "test"));
    folder.ok("train train.csv --label label --resistant b --out m.ferulic");
    let doubts = |flags: &str| {
        let rows = folder
            .ok(&format!(
                "predict m.ferulic test.csv --novelty-level 0 {flags}"
            ))
            .rows();
        let count =
            |is_counted: fn(&Row) -> bool| rows.iter().filter(|row| is_counted(row)).count();
        (
            count(|row| row["set"].is_empty()),
            count(|row| !row["referral"].is_empty()),
        )
    };
    for flags in [
        "",
        "--score aps",
        "--score raps",
        "--method conformal --score aps",
    ] {
        assert_eq!(doubts(flags), (0, 0), "{flags}");
    }
    // The published rule for LAC empties about α of these sets, and changes no referral.
    assert!(matches!(doubts("--method conformal"), (15.., 0)));
}

#[test]
fn a_model_that_is_no_better_than_chance_says_so_first() {
    for (height, is_useless) in [(0.0, true), (2.5, false)] {
        let folder = Folder::new();
        folder.write(
            "train.csv",
            table(&simulated(&[60, 60], height, 1), "train"),
        );
        let trained = folder
            .ok("train train.csv --label label --out m.ferulic")
            .err;
        folder.ok("predict m.ferulic train.csv --report r.html");
        let page = folder.read("r.html");
        let above_the_figures = page.split("class=\"headlines\"").next().unwrap();
        for text in [
            trained.lines().find(|line| !line.starts_with("train.csv")),
            folder.ok("inspect m.ferulic").out.lines().next(),
            Some(above_the_figures),
        ] {
            assert_eq!(
                text.unwrap().contains("no better than chance"),
                is_useless,
                "{trained}"
            );
        }
    }
}

#[test]
fn errors_to_or_from_a_kept_intermediate_class_are_minor() {
    let folder = Folder::new();
    let relabelled = |data: Dataset, labels: [&str; 3]| {
        let labels = data
            .labels()
            .iter()
            .map(|label| labels[usize::from(label.as_bytes()[0] - b'a')].to_owned());
        table(
            &Dataset::new(data.features().to_owned(), labels.collect()).unwrap(),
            "x",
        )
    };
    folder.write(
        "train.csv",
        relabelled(simulated(&[30, 30, 30], 12.0, 1), ["S", "I", "R"]),
    );
    // What looks like R is I, and what looks like I is R.
    folder.write(
        "test.csv",
        relabelled(simulated(&[20, 10, 10], 12.0, 2), ["S", "R", "I"]),
    );
    folder.ok("train train.csv --label label --intermediate keep --members 2 --out m.ferulic");
    let metrics = folder
        .ok("evaluate m.ferulic test.csv --resistant R --json")
        .json();
    let rates =
        ["very_major", "major", "minor"].map(|kind| metrics[format!("{kind}_error_rate")].as_f64());
    assert_eq!(rates, [Some(0.0), Some(0.0), Some(0.5)]);
}
