//! Instrument files that are easily misread, through the program. All are simulated.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::support::{Folder, Run, fixture, rows_of};

type Row = HashMap<String, String>;
/// A peak list's features: the centre of each bin that is not zero, and its value.
type List = [(&'static str, f32); 4];

const A: List = [
    ("3000.5", 0.1),
    ("4500.5", 0.2),
    ("6000.5", 0.3),
    ("9000.5", 0.4),
];
const B: List = [
    ("3600.5", 0.4),
    ("5100.5", 0.3),
    ("7200.5", 0.2),
    ("9900.5", 0.1),
];
const QUICK: &str = "--model mlp --members 1 --epochs 5 --device cpu --out m.ferulic";

/// A copy of one folder of `fixtures/files`.
fn case(name: &str) -> Folder {
    fn copy(from: &Path, to: &Path) {
        if from.is_file() {
            fs::copy(from, to).unwrap();
            return;
        }
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            copy(&entry.path(), &to.join(entry.file_name()));
        }
    }
    let folder = Folder::new();
    copy(&fixture("files").join(name), &folder.path(""));
    folder
}

fn column(rows: &[Row], name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].clone()).collect()
}

/// The bins of a row, by their centres.
fn bins(row: &Row) -> HashMap<&str, f32> {
    let bins = row
        .iter()
        .filter_map(|(name, cell)| Some((name.split_once('_')?.1, cell.parse().ok()?)));
    bins.collect()
}

#[track_caller]
fn assert_lists(rows: &[Row], expected: &[(&str, List)]) {
    assert_eq!(
        column(rows, "id"),
        Vec::from_iter(expected.iter().map(|one| one.0))
    );
    for (row, (id, list)) in rows.iter().zip(expected) {
        let mut found = bins(row);
        found.retain(|_, value| *value != 0.0);
        let is_right = |(bin, value): &(&str, f32)| (found[bin] - value).abs() < 1e-6;
        assert!(
            found.len() == 4 && list.iter().all(is_right),
            "{id}: {found:?}"
        );
    }
}

/// Trains, and checks how many spectra each class had.
#[track_caller]
fn train(folder: &Folder, data: &str, classes: &[&str]) -> Run {
    let run = folder.ok(&format!("train {data} {QUICK}"));
    let said = format!("{}{}", run.out, run.err);
    assert!(classes.iter().all(|class| said.contains(class)), "{said}");
    run
}

#[test]
fn files_give_the_peak_lists_that_they_hold() {
    let repeated = ["plate#file=sourceFile", "plate#file=sourceFile#2"];
    for (name, input, ids, lists) in [
        ("mzml-repeated-ids", "plate.mzML", repeated, [A, B]),
        (
            "flexanalysis-mass-list",
            "masslist.xlsx",
            ["masslist#iso1_0_A1_1", "masslist#iso2_0_A2_1"],
            [A, B],
        ),
        (
            "mgf-several-blocks",
            "plate.mgf",
            ["plate#iso1", "plate#iso2"],
            [A, B],
        ),
        ("tar-padded", "plate.tar.gz", ["A1", "A2"], [A, B]),
        ("tar-updated", "text.tar.gz", ["A1", "A2"], [B, B]),
        ("xml-utf16", "spectra", ["a", "b"], [A, B]),
    ] {
        let rows = case(name).ok(&format!("features {input}")).rows();
        assert_lists(&rows, &Vec::from_iter(ids.into_iter().zip(lists)));
    }
    let rows = case("flexanalysis-mass-list")
        .ok("features masslist.xlsx")
        .rows();
    assert_eq!(column(&rows, "position"), ["A1", "A2"]);
}

#[test]
fn an_archive_gives_the_rows_that_it_would_unpacked() {
    let rows = case("tar-updated").ok("features bruker.tar.gz").rows();
    assert_eq!(column(&rows, "id"), ["iso1", "iso2"]);
    assert!((bins(&rows[0])["3600.5"] - 0.001693).abs() < 1e-6);
    let links = case("tar-links");
    assert_eq!(
        column(&links.ok("features hard.tar.gz").rows(), "id"),
        ["iso1", "iso2"]
    );
    let run = links.run("features symbolic.tar.gz");
    let mut rows = run.rows();
    assert_eq!((run.code, &rows.remove(1)["status"][..]), (3, "damaged"));
    assert!(run.err.contains("link to \"../raw/A2.txt\""), "{}", run.err);
    assert_lists(&rows, &[("A1", A), ("A3", A)]);
}

#[test]
fn names_and_neighbours_change_no_id_and_hide_no_damage() {
    for (name, ids) in [
        ("dot-in-name", ["E.coli_1", "K.pneumoniae_1", "S.aureus_1"]),
        ("stray-files-change-ids", ["A1", "A2", "A3"]),
    ] {
        assert_eq!(column(&case(name).ok("features spectra").rows(), "id"), ids);
    }
    let rows = case("document-words").run("features spectra").rows();
    assert_eq!(
        column(&rows, "status"),
        ["ok", "damaged", "ok", "damaged", "damaged"]
    );
}

#[test]
fn formats_that_are_not_read_are_named() {
    case("imzml").fails(
        "features spectra",
        1,
        &["continuous.imzML", "processed.imzML", "imzML, whose"],
    );
    case("timstof-folder").fails(
        "inspect plate",
        1,
        &["A1.d", "A2.d", ".d folders", "to mzML"],
    );
}

#[test]
fn a_preprocessed_driams_file_gives_the_features_of_the_raw_one() {
    let folder = case("driams-preprocessed-twice");
    let [raw, preprocessed] = ["raw", "preprocessed"]
        .map(|stage| folder.ok(&format!("features DRIAMS-B/{stage}")).rows());
    let (raw, preprocessed) = (bins(&raw[0]), bins(&preprocessed[0]));
    assert!((preprocessed["9000.5"] - 0.002263).abs() < 1e-6);
    assert!(
        raw.iter()
            .all(|(bin, value)| (preprocessed[bin] - value).abs() < 1e-7)
    );
}

#[test]
fn a_list_with_its_columns_swapped_or_no_peaks_is_read() {
    let rows = case("swapped-peak-columns").ok("features spectra").rows();
    assert_eq!(bins(&rows[0]), bins(&rows[1]));
    let folder = case("empty-peak-list");
    let run = train(
        &folder,
        "spectra --labels sheet.csv --label result",
        &["R (9), S (10)"],
    );
    assert!(
        run.err.contains("no signal") && run.err.contains("s07"),
        "{}",
        run.err
    );
}

#[test]
fn a_scan_takes_the_label_of_its_file_or_spot_and_never_of_its_number() {
    let folder = case("mzxml-scan-number");
    let run = train(
        &folder,
        "spectra --labels sheet.csv --label species",
        &["alpha (5)", "beta (5)"],
    );
    assert!(
        run.err.contains("unlisted#1") && run.err.contains("unlisted#2"),
        "{}",
        run.err
    );
    folder.ok("evaluate m.ferulic repeat --labels sheet.csv --predictions p.csv");
    assert_eq!(
        column(&rows_of(&folder.read("p.csv")), "label"),
        ["beta", "beta"]
    );

    let folder = case("mzml-spot-id");
    for saved in ["f.csv", "f.npy"] {
        folder.ok(&format!("features plate.mzML --out {saved}"));
    }
    for input in ["plate.mzML", "f.csv", "f.npy"] {
        train(
            &folder,
            &format!("{input} --labels sheet.csv --label species"),
            &["alpha (5)", "beta (5)"],
        );
    }
}

#[test]
fn one_spot_on_two_plates_is_ambiguous_in_saved_features_too() {
    let folder = case("mzml-ids-across-plates");
    folder.ok("features plates --out f.npy");
    folder.ok("features plates --out f.csv");
    for input in ["plates", "f.npy", "f.csv"] {
        let line = format!("train {input} --labels sheet.csv --label species {QUICK}");
        folder.fails(&line, 1, &["monday#A10", "tuesday#A10"]);
    }
}

#[test]
fn one_number_in_two_runs_is_two_samples_in_saved_features_too() {
    let folder = case("biotyper-numbers-across-runs");
    train(
        &folder,
        "train.tar.gz --labels train.csv --label species",
        &[],
    );
    for line in [
        "--out f.csv",
        "--shard 1/2 --out 1.npy",
        "--shard 2/2 --out 2.npy",
    ] {
        folder.ok(&format!("features export {line}"));
    }
    for input in ["export", "f.csv", "1.npy 2.npy"] {
        let rows = folder
            .ok(&format!("predict m.ferulic {input} --pool"))
            .rows();
        assert_eq!(column(&rows, "id"), ["run-1#1", "run-2#1"]);
        assert_eq!(column(&rows, "prediction"), ["alpha", "beta"]);
    }
    assert_eq!(
        column(&rows_of(&folder.read("f.csv")), "position"),
        ["A1", "A1"]
    );
}

#[test]
fn transformed_features_are_not_their_recipes() {
    let folder = case("transformed-features");
    let run = train(
        &folder,
        "log.csv.gz --labels train.csv --label species",
        &[],
    );
    assert!(
        run.err.contains("driams recipe cannot have made"),
        "{}",
        run.err
    );
    folder.fails("predict m.ferulic train.tar.gz", 1, &["no recipe"]);
    let answers = folder.ok("predict m.ferulic log.csv.gz").rows();
    assert_eq!(
        column(&answers, "prediction"),
        column(&rows_of(&folder.read("train.csv")), "species")
    );
    train(
        &folder,
        "train.tar.gz --labels train.csv --label species",
        &[],
    );
    folder.fails(
        "predict m.ferulic log.csv.gz",
        1,
        &["log.csv.gz", "negative"],
    );
}

#[test]
fn a_flag_without_effect_is_named_and_a_wrong_call_exits_2() {
    let folder = case("dot-in-name");
    folder.ok("features spectra --out f.csv");
    for (line, flag) in [
        ("features spectra --skip-damaged", "--skip-damaged"),
        ("features f.csv --spectrum-kind profile", "--spectrum-kind"),
        ("inspect f.csv --spectrum-kind profile", "--spectrum-kind"),
        ("inspect spectra --skip-damaged", "--skip-damaged"),
    ] {
        assert!(folder.ok(line).err.contains(flag), "{line}");
    }
    assert!(
        case("xml-utf16")
            .ok("features spectra --encoding gbk")
            .err
            .contains("--encoding")
    );
    let model = fixture("format-1/mlp.ferulic");
    assert!(
        folder
            .ok_on("inspect {} --recipe peaks", &[&model])
            .err
            .contains("--recipe")
    );
    for flags in [
        "f.csv --shard 1/2",
        "spectra --shard 1/9",
        "spectra f.csv",
        "spectra --missing-as-zero",
    ] {
        folder.fails(&format!("features {flags}"), 2, &[]);
    }
}
