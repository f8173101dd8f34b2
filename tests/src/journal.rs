//! The journal, through the commands. Its own crate tests the storage and the statistics.

use std::fmt::Write;
use std::process::Stdio;

use ferulic_shared_data::find;
use ferulic_spectra::Site;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::*;

const BOUNDS: &str = "--resistant a --very-major 0.15 --major 0.15";

/// What `monitor --json` prints, whose `alarm` the exit code must agree with.
#[track_caller]
fn monitor(folder: &Folder, flags: &str) -> Value {
    let run = folder.run(&format!("monitor j.db --json {flags}"));
    assert!([0, 4].contains(&run.code), "{}", run.err);
    assert_eq!(run.json()["alarm"], run.code == 4);
    run.json()
}

/// Every figure of `evaluate` is in `monitor`'s JSON, and these are equal.
#[track_caller]
fn assert_as_evaluated(monitored: &Value, evaluated: &Value, names: &[&str]) {
    for name in evaluated.as_object().unwrap().keys() {
        assert!(monitored.get(name).is_some(), "{name}");
    }
    for name in names {
        assert_close(
            &[number(&monitored[name])],
            &[number(&evaluated[name])],
            1e-6,
            name,
        );
    }
}

#[test]
fn a_journal_changes_no_answer_and_is_judged_as_evaluate_judges() {
    let folder = Folder::with_model(BOUNDS);
    let plain = folder.ok("predict m.ferulic test.csv").out;
    for note in ["as run 1", "as first issued"] {
        let run = folder.ok("predict m.ferulic test.csv --journal j.db");
        assert!(run.out == plain && run.err.contains(note), "{}", run.err);
    }
    let evaluated = folder
        .ok("evaluate m.ferulic test.csv --group patient --json")
        .json();
    std::fs::remove_file(folder.path("m.ferulic")).unwrap();
    let unconfirmed = monitor(&folder, "");
    assert!(unconfirmed["n"] == 0 && unconfirmed["issued"]["answers"] == 180);
    for confirmed in [180, 0] {
        let run = folder.ok("confirm j.db --labels test.csv --label label --group patient --json");
        assert_eq!(run.json()["confirmed"], confirmed);
    }
    let monitored = monitor(&folder, "--report page.html");
    let names = [
        "n",
        "groups",
        "accuracy",
        "nll",
        "coverage",
        "referred",
        "very_major_error_rate",
        "major_error_rate",
    ];
    assert_as_evaluated(&monitored, &evaluated, &names);
    assert!(folder.read("page.html").contains("Very major errors"));
    let rows = folder.run("monitor j.db").rows();
    assert!(
        rows.len() == 3
            && rows[0]["promise"] == "coverage"
            && monitored["promises"][0]["verdict"] == rows[0]["verdict"]
    );
}

#[test]
fn wrong_results_raise_the_alarm_and_adapting_then_refers_under_every_method() {
    let folder = Folder::with_model(BOUNDS);
    folder.ok("predict m.ferulic test.csv --journal j.db");
    folder.ok("confirm j.db --labels test.csv --map a=b --map b=a");
    folder.fails("monitor j.db", 4, &["ALARM"]);
    assert!(
        monitor(&folder, "--model m.ferulic")["alarm"] == true
            && monitor(&folder, "--since 2999")["alarm"] == false
    );
    for (seed, method) in [
        (3, ""),
        (4, "--method conformal"),
        (5, "--method mc-dropout"),
    ] {
        folder.write(
            "new.csv",
            table(&simulated(&[50, 50], 2.5, seed), &format!("new{seed}-")),
        );
        let [own, adapted] = ["", "--journal j.db --adapt"].map(|flags| {
            folder
                .ok(&format!(
                    "predict m.ferulic new.csv --json {method} {flags}"
                ))
                .json()
        });
        let count = |json: &Value, holds: fn(&Value) -> bool| {
            json["rows"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|row| holds(row))
                .count()
        };
        let referred = count(&adapted, |row| row["decision"] == "refer");
        assert!(
            adapted["summary"]["referred"] == referred
                && referred > count(&own, |row| row["decision"] == "refer") + 20
        );
        let has_both = |row: &Value| row["set"].as_array().is_some_and(|set| set.len() == 2);
        assert!(
            method.contains("dropout") || count(&adapted, has_both) > count(&own, has_both) + 20
        );
    }
    let run = folder.ok("confirm j.db --labels test.csv");
    assert!(
        run.err.contains("changed the earlier result of 180"),
        "{}",
        run.err
    );
    assert!(number(&monitor(&folder, "")["accuracy"]) > 0.7);
}

#[test]
fn no_answer_is_issued_without_its_record_and_no_output_replaces_the_journal() {
    let folder = Folder::with_model("");
    let train = folder.read("train.csv");
    let run = folder.run("predict m.ferulic test.csv --journal train.csv --out answers.csv");
    assert!(
        run.code == 1 && run.err.contains("not a Ferulic journal"),
        "{}",
        run.err
    );
    assert!(!folder.path("answers.csv").exists() && folder.read("train.csv") == train);

    folder.write("cut.csv", folder.read("test.csv") + "last,a,p,1,2\n");
    let run = folder.run("predict m.ferulic cut.csv --journal j.db");
    assert!(run.code == 1 && !run.out.contains("test0"), "{}", run.err);
    assert!(monitor(&folder, "")["issued"].is_null());

    folder.fails("predict m.ferulic test.csv --adapt", 2, &["--journal"]);
    folder.fails(
        "predict m.ferulic test.csv --journal j.db --confirm-share 10",
        2,
        &["--confirm-share"],
    );
    folder.fails(
        "predict m.ferulic test.csv --journal j.db --out j.db",
        2,
        &["already an input"],
    );
    folder.fails("monitor j.db --report j.db", 2, &["already an input"]);
    folder.fails("monitor j.db --since yesterday", 2, &["--since"]);
    folder.fails("confirm j.db", 2, &["--labels"]);
    folder.fails("monitor absent.db", 1, &["absent.db"]);
    assert!(!folder.path("absent.db").exists());
}

#[test]
fn programs_that_write_at_once_each_get_their_turn() {
    let folder = Folder::with_model("");
    let start = |table: &str| {
        let mut command = folder.command(&format!("predict m.ferulic {table} --journal j.db"), &[]);
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut program in ["test.csv", "train.csv", "test.csv"].map(start) {
        assert!(program.wait().unwrap().success());
    }
    assert_eq!(monitor(&folder, "")["issued"]["answers"], 180 + 240);
}

#[test]
fn pooled_samples_are_confirmed_by_their_names() {
    let folder = Folder::with_model("");
    let flags = "m.ferulic test.csv --sample patient --pool";
    folder.ok(&format!("predict {flags} --journal j.db"));
    folder.ok("confirm j.db --labels test.csv --id patient");
    let evaluated = folder.ok(&format!("evaluate {flags} --json")).json();
    assert_as_evaluated(
        &monitor(&folder, ""),
        &evaluated,
        &["n", "spectra", "accuracy", "coverage"],
    );
}

#[test]
fn a_panel_is_judged_for_each_drug_and_species_or_for_whole_rows() {
    let mut site = Site::default();
    (site.species, site.drugs, site.bins) = (2, 3, 60);
    for flags in [
        "--by-species species --very-major 0.1 --major 0.1",
        "--joint",
    ] {
        let folder = Folder::new();
        folder.write("train.csv", panel_table(&site.simulate(600, 0).unwrap()));
        folder.write("test.csv", panel_table(&site.simulate(300, 1).unwrap()));
        folder.ok(&format!(
            "train train.csv --panel --members 2 --epochs 10 {flags} --out m.ferulic"
        ));
        let run = folder.run("predict m.ferulic test.csv --wide --journal j.db --adapt");
        assert!([0, 3].contains(&run.code), "{}", run.err);
        folder.ok("confirm j.db --labels test.csv");
        let (monitored, evaluated) = (
            monitor(&folder, ""),
            folder.ok("evaluate m.ferulic test.csv --json").json(),
        );
        let watches = monitored["watches"].as_array().unwrap();
        if flags == "--joint" {
            assert_as_evaluated(&monitored, &evaluated, &["n", "row_coverage", "coverage"]);
            assert_eq!(watches[0]["name"], "row_coverage");
        } else {
            assert_as_evaluated(&monitored, &evaluated, &["n"]);
            assert!(
                watches
                    .iter()
                    .any(|it| it["name"] == "very_major_error_rate" && it["species"].is_string())
            );
        }
    }
}

#[test]
fn given_probabilities_under_ids_that_return_need_their_run() {
    let folder = Folder::new();
    let table = |shift: usize| {
        (0..100).fold("id,truth,p_R\n".to_owned(), |mut text, row| {
            let p = (row * 37 + shift) % 100;
            writeln!(
                text,
                "{row},{},0.{p:02}",
                if p > row / 2 + 25 { "R" } else { "S" }
            )
            .unwrap();
            text
        })
    };
    for (shift, name) in ["old.csv", "monday.csv", "tuesday.csv"]
        .into_iter()
        .enumerate()
    {
        folder.write(name, table(shift));
    }
    folder.ok("train old.csv --label truth --model given --out m.ferulic");
    for name in ["monday", "tuesday", "monday"] {
        folder.ok(&format!("predict m.ferulic {name}.csv --journal j.db"));
    }
    folder.fails(
        "confirm j.db --labels monday.csv",
        1,
        &["fits several answers", "--run", "--date"],
    );
    folder.ok("confirm j.db --labels monday.csv --run monday.csv");
    folder.ok("confirm j.db --labels tuesday.csv --run 2");
    assert_eq!(monitor(&folder, "")["n"], 200);
}

/// `found` has all that `expected` has, and may have more fields.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match expected {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, own)| assert_holds(&found[name], own, name)),
        Value::Array(items) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{place}");
            (items.iter().enumerate()).for_each(|(at, own)| assert_holds(&found[at], own, place));
        }
        Value::Number(_) => assert_close(&[number(found)], &[number(expected)], 1e-9, place),
        _ => assert_eq!(found, expected, "{place}"),
    }
}

#[test]
fn a_journal_of_version_1_is_judged_as_it_was_and_goes_on() {
    let folder = Folder::new();
    std::fs::copy(fixture("journal-1/journal.db"), folder.path("j.db")).unwrap();
    let expected = std::fs::read_to_string(fixture("journal-1/expected.json")).unwrap();
    let expected: Value = serde_json::from_str(&expected).unwrap();
    assert!(number(&expected["n"]) > 0.0);
    assert_holds(&monitor(&folder, ""), &expected, "the journal");

    let (panel, given) = (
        fixture("format-2/panel.ferulic"),
        fixture("format-2/given.ferulic"),
    );
    let run = folder.ok_on(
        "predict {} {} --journal j.db",
        &[&panel, &fixture("format-1/features.csv")],
    );
    assert!(
        run.err.contains("3 ids were in j.db already"),
        "{}",
        run.err
    );
    folder.write("new.csv", "id,score,truth\nlate,0.9,R\n");
    let run = folder.ok_on("predict {} new.csv --journal j.db --adapt", &[&given]);
    assert!(
        run.err.contains("adapted to 59 confirmed results"),
        "{}",
        run.err
    );
    folder.ok_on("confirm j.db --labels new.csv --model {}", &[&given]);
    assert_eq!(
        number(&monitor(&folder, "")["n"]),
        number(&expected["n"]) + 1.0
    );
}

/// Run with `--nocapture` to see the figures. The file is sorted by label, which is a drift of its own.
#[test]
fn adapting_restores_the_coverage_on_mrsa() {
    const BATCH: usize = 40;
    const DELAY: usize = 20;
    let (Some(training), Some(test)) = (find("data/mrsa/train.csv"), find("data/mrsa/test.csv"))
    else {
        return;
    };
    let folder = Folder::new();
    folder.ok_on(
        "train {} --label Label --members 3 --out m.ferulic",
        &[&training],
    );
    let text = std::fs::read_to_string(test).unwrap();
    let (header, lines) = text.split_once('\n').unwrap();
    let mut lines = Vec::from_iter(
        lines
            .lines()
            .enumerate()
            .map(|(row, line)| format!("iso{row},{line}\n")),
    );
    let table = |lines: &[String]| format!("id,{}\n{}", header.trim_end(), lines.concat());
    for order in ["as filed", "shuffled"] {
        let mut confirmed = 0;
        for issued in (BATCH..=lines.len()).step_by(BATCH) {
            folder.write("plate.csv", table(&lines[issued - BATCH..issued]));
            folder.ok("predict m.ferulic plate.csv --journal j.db --adapt");
            let due = if issued == lines.len() {
                issued
            } else {
                issued - DELAY
            };
            folder.write("results.csv", table(&lines[confirmed..due]));
            folder.ok("confirm j.db --labels results.csv");
            confirmed = due;
        }
        let monitored = monitor(&folder, "");
        let mut watches = monitored["watches"].as_array().unwrap().iter();
        let unadapted = watches
            .find(|it| it["rule"] == "unadapted" && it["name"] == "coverage")
            .unwrap();
        let (coverage, unadapted) = (
            number(&monitored["coverage"]),
            number(&unadapted["observed"]),
        );
        println!(
            "{order}: coverage {coverage:.3}, against {unadapted:.3} unadapted; {}",
            monitored["issued"]
        );
        assert!(monitored["n"] == lines.len() && coverage >= 0.89 && coverage > unadapted);
        std::fs::remove_file(folder.path("j.db")).unwrap();
        lines.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
    }
}
