//! Bad input gets a message with the file, the place and the remedy, and loses nothing.

use std::process::Stdio;

use crate::support::*;

/// `test.csv` with the last cell of its fourth line replaced.
fn with_last_cell(folder: &Folder, cell: &str) -> String {
    let mut lines: Vec<String> = folder.read("test.csv").lines().map(String::from).collect();
    lines[3] = format!("{}{cell}", lines[3].rsplit_once(',').unwrap().0);
    lines.join("\n")
}

#[test]
fn faults_in_a_table_are_located_and_leave_an_existing_output_whole() {
    let folder = Folder::with_model("");
    folder.write("answers.csv", "earlier answers");
    let narrow: Vec<_> = folder
        .read("test.csv")
        .lines()
        .map(|line| line.rsplit_once(',').unwrap().0.to_owned())
        .collect();
    let cases = [
        (with_last_cell(&folder, ",NaN"), ["line 4", "bin23"]),
        (with_last_cell(&folder, ",high"), ["line 4", "bin23"]),
        (with_last_cell(&folder, ""), ["line 4", "26"]),
        (narrow.join("\n"), ["bin23", "24"]),
    ];
    for (text, [place, detail]) in cases {
        folder.write("bad.csv", text);
        folder.fails(
            "predict m.ferulic bad.csv --out answers.csv",
            1,
            &["bad.csv", place, detail],
        );
    }
    assert_eq!(folder.read("answers.csv"), "earlier answers");
}

#[test]
fn faults_in_labels_are_named() {
    let folder = Folder::with_model("");
    folder.write("third.csv", table(&simulated(&[9, 9, 9], 2.0, 0), "x"));
    folder.write("one.csv", table(&simulated(&[9], 2.0, 0), "x"));
    folder.fails(
        "evaluate m.ferulic third.csv",
        1,
        &["third.csv", "\"c\"", "map"],
    );
    folder.fails(
        "train one.csv --label label --out x.ferulic",
        1,
        &["one.csv", "\"a\"", "two classes"],
    );
    folder.fails(
        "train train.csv --label lable --out x.ferulic",
        1,
        &["train.csv", "lable", "label"],
    );
    folder.fails(
        "train train.csv --label id --out x.ferulic",
        1,
        &["train.csv", "label"],
    );
    assert!(!folder.path("x.ferulic").exists());
}

#[test]
fn a_damaged_model_is_named_and_a_failed_fit_keeps_the_old_one() {
    let folder = Folder::with_model("");
    let model = std::fs::read(folder.path("m.ferulic")).unwrap();
    folder.write("cut.ferulic", &model[..model.len() / 2]);
    for line in ["predict cut.ferulic test.csv", "inspect cut.ferulic"] {
        folder.fails(line, 1, &["cut.ferulic", "damaged"]);
    }
    folder.fails(
        "predict test.csv m.ferulic",
        1,
        &["test.csv", "not a Ferulic model"],
    );
    folder.write("wild.toml", format!("{MLP}training.learning_rate = 1e9"));
    folder.fails(
        "train train.csv --label label --model wild.toml --out m.ferulic",
        1,
        &["diverged", "learning rate"],
    );
    assert!(std::fs::read(folder.path("m.ferulic")).unwrap() == model);
}

#[test]
fn wrong_calls_exit_with_2() {
    let folder = Folder::with_model("");
    let cases = [
        ("predict m.ferulic test.csv --alpha 1.5", "alpha"),
        ("predict m.ferulic test.csv --passes 5", "mc-dropout"),
        (
            "predict m.ferulic test.csv --method mc-dropout --passes 0",
            "passes",
        ),
        (
            "predict m.ferulic test.csv --method mc-dropout --passes 1000000000",
            "--passes",
        ),
        ("predict m.ferulic test.csv --out ./test.csv", "input"),
        ("predict m.ferulic test.csv --out m.ferulic", "input"),
        ("train train.csv --label label --out train.csv", "input"),
        ("train train.csv --label label --out x --log x", "output"),
        (
            "train train.csv --label label --out x --model rnn",
            "transformer",
        ),
        ("train train.csv --label label --out x --epochs 0", "epochs"),
        (
            "train train.csv --label label --out x --very-major 0.03",
            "--resistant",
        ),
        (
            "calibrate m.ferulic test.csv --method laplace --alpha 0.2 --out x",
            "--method conformal",
        ),
        (
            "calibrate m.ferulic test.csv --method laplace --prior-precision 0 --out x",
            "precision",
        ),
        ("cv train.csv --label label --folds 1", "--folds"),
        ("train train.csv --out x", "--label"),
        (
            "train train.csv --label label --conformal none --alpha 0.2 --out x",
            "--alpha",
        ),
        (
            "train train.csv --label label --member 11 --out x",
            "member 11",
        ),
    ];
    for (line, word) in cases {
        folder.fails(line, 2, &[word]);
    }
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_on_the_terminal() {
    let folder = Folder::with_model("");
    let train_with = |label: &str| {
        folder.write(
            "odd.csv",
            folder
                .read("train.csv")
                .replace(",a,", &format!(",{label},")),
        );
        folder
            .ok("train odd.csv --label label --model tiny.toml --out odd.ferulic")
            .err
    };
    let shown = train_with("a\u{1b}[31m")
        + &folder.ok("inspect odd.ferulic").out
        + &folder.ok("predict odd.ferulic test.csv").out;
    assert!(shown.contains("[31m") && !shown.contains('\u{1b}'));

    train_with("=1+1");
    let answers = folder.ok("predict odd.ferulic test.csv --out answers.csv");
    assert!(answers.out.is_empty() && !folder.read("answers.csv").contains(",="));
    // The guarded predictions read back as the labels that they are.
    let metrics = folder
        .ok("evaluate odd.ferulic test.csv --labels answers.csv --label prediction --json")
        .json();
    assert_eq!(metrics["accuracy"], 1.0);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with_model("");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = folder.command("predict m.ferulic test.csv", &[]);
    let output = command
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"));
}

#[test]
fn no_output_replaces_a_spectrum_or_the_ids_of_an_array() {
    let folder = Folder::with_model("");
    std::fs::create_dir(folder.path("plate")).unwrap();
    for name in ["a", "b"] {
        folder.write(&format!("plate/{name}.csv"), "2001,9\n2950.5,4\n");
    }
    folder.ok("features test.csv --out x.npy");
    let calls = [
        ("inspect plate --out plate/a.csv", "spectrum"),
        ("features --out plate/a.csv plate/b.csv", "spectrum"),
        (
            "predict m.ferulic test.csv --report plate/a.csv",
            "spectrum",
        ),
        ("predict m.ferulic x.npy --out x.ids.csv", "input"),
        ("predict m.ferulic x.npy --out answers.xlsx", "CSV"),
        ("predict m.ferulic x.npy --out answers.csv.zip", "CSV"),
        ("features test.csv --out x.npy.gz", "CSV"),
    ];
    for (line, word) in calls {
        folder.fails(line, 2, &[word]);
    }
    folder.ok("features test.csv --out x.csv.gz");
    let answers = |input: &str| folder.ok(&format!("predict m.ferulic {input}")).rows();
    assert!(
        std::fs::read(folder.path("x.csv.gz"))
            .unwrap()
            .starts_with(&[0x1f, 0x8b])
    );
    assert_eq!(answers("x.csv.gz"), answers("x.npy"));
    // Its own outputs are not taken for spectra.
    for command in ["predict", "evaluate", "explain", "predict"] {
        folder.ok(&format!(
            "{command} m.ferulic test.csv --out again --report again.html"
        ));
    }
}

#[test]
fn a_label_map_that_contradicts_itself_is_refused() {
    let folder = Folder::new();
    for name in ["a.csv", "b.csv"] {
        folder.write(name, "id,NK,T\nc,0.2,0.8\n");
    }
    folder.write("map.csv", "from,to\nNK,A\nNK,B\n");
    folder.fails(
        "decompose a.csv b.csv --map-file map.csv",
        1,
        &["line 3", "line 2"],
    );
}
