//! Tables and sheets as people save and type them, through the program. The data are made up.

use std::path::Path;

use crate::support::{Folder, Run, fixture, rows_of};

const TRAIN: &str = "train --model linear --members 1 --epochs 60 --device cpu --out m.ferulic";
const CV: &str = "cv --model linear --members 1 --epochs 60 --device cpu --json";
const SHEET: &str = "features.csv --labels sheet.csv --label label";

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn case(name: &str) -> Folder {
    let folder = Folder::new();
    copy(&fixture(&format!("tables/{name}")), &folder.path(""));
    folder
}

fn cells(table: &str, name: &str) -> Vec<String> {
    Vec::from_iter(rows_of(table).into_iter().map(|row| row[name].clone()))
}

#[track_caller]
fn assert_says(run: &Run, words: &[&str]) {
    assert!(
        words.iter().all(|word| run.err.contains(word)),
        "{words:?}: {}",
        run.err
    );
}

#[test]
fn sheets_give_the_classes_that_they_mean() {
    let (even, french) = ("R (12), S (12)", "résistant (12), sensible (12)");
    let (table, with) = ("table.csv --label label", |flags| {
        format!("{SHEET} {flags}")
    });
    let sheet = |name| SHEET.replace("sheet.csv", name);
    for (name, arguments, words) in [
        (
            "where-thousands-separator",
            with("--where colonies>=500"),
            &["R (10), S (10)"][..],
        ),
        (
            "where-thousands-separator",
            sheet("sheet-decimals.csv --where colonies>=500"),
            &["R (10), S (10)"],
        ),
        (
            "where-decimal-comma",
            with("--where dose!=0.5"),
            &["R (6), S (6)"],
        ),
        (
            "where-decimal-comma",
            with("--where dose=0.5"),
            &["R (6), S (6)"],
        ),
        (
            "missing-value-words",
            with("--where age>=18"),
            &["R (11), S (11)"],
        ),
        ("unicode-labels", table.into(), &[french]),
        (
            "phenotype-words",
            table.into(),
            &[even, "\"Resistant\" was read as \"R\""],
        ),
        (
            "unicode-ids",
            SHEET.replace("features.csv", "spectra.zip"),
            &[even],
        ),
        (
            "excel-error-labels",
            SHEET.into(),
            &[even, "6 spectra with a missing label"],
        ),
        (
            "excel-error-labels",
            sheet("sheet.xlsx"),
            &[even, "6 spectra with a missing label"],
        ),
        (
            "mic-labels",
            "table.csv --label mic".into(),
            &["look like MICs", "--map"],
        ),
        (
            "legacy-encoding-label",
            with("--encoding windows-1252"),
            &[french],
        ),
        (
            "legacy-encoding-comment",
            sheet("sheet-1252.csv --encoding windows-1252"),
            &[even],
        ),
        (
            "legacy-encoding-comment",
            sheet("sheet-gbk.csv --encoding gbk"),
            &[even],
        ),
        ("ods-sheet", sheet("sheet.ods"), &[even]),
        (
            "long-antibiogram",
            "features.csv --labels sheet.csv --label result --where antibiotic=oxacillin".into(),
            &[even],
        ),
        (
            "full-paths-in-sheet",
            "export --labels sheet.csv --id spot_dir --label result".into(),
            &["R (6), S (6)"],
        ),
        (
            "sensititre-words",
            "table.csv --label result --intermediate drop".into(),
            &["RESIST (25), SUSC (25)", "missing label"],
        ),
    ] {
        assert_says(&case(name).ok(&format!("{TRAIN} {arguments}")), words);
    }
}

#[test]
fn refusals_name_the_cause_and_the_remedy() {
    let with = |flags| format!("{TRAIN} {SHEET} {flags}");
    let sheet = |name| with("").replace("sheet.csv", name);
    let label = |name| format!("{TRAIN} features.csv --labels sheet.csv --label {name}");
    for (name, line, code, words) in [
        (
            "where-decimal-comma",
            with("--where dose=0,5"),
            2,
            &["one number or a list", "write 0.5"][..],
        ),
        (
            "tab-thousands-points",
            "features features.txt".into(),
            1,
            &["line 2", "2.420", "thousands"],
        ),
        (
            "samples-in-columns",
            format!("{TRAIN} with-label-row.csv --label Label"),
            1,
            &["transpose"],
        ),
        (
            "samples-in-columns",
            with(""),
            1,
            &["one spectrum a column", "transpose"],
        ),
        (
            "legacy-encoding-label",
            with(""),
            1,
            &["line 3", "--encoding"],
        ),
        (
            "legacy-encoding-label",
            with("--encoding klingon"),
            2,
            &["not an encoding"],
        ),
        (
            "legacy-encoding-comment",
            sheet("sheet-gbk.csv"),
            1,
            &["line 6", "--encoding"],
        ),
        (
            "na-for-absent-peaks",
            with("").replace("features", "matrix"),
            1,
            &["--missing-as-zero"],
        ),
        (
            "html-as-xls",
            sheet("sheet.xls"),
            1,
            &["web page", ".xlsx or CSV"],
        ),
        (
            "long-antibiogram",
            label("result"),
            1,
            &[
                "a row for each \"antibiotic\"",
                "--where antibiotic=oxacillin",
            ],
        ),
        (
            "long-antibiogram",
            label("oxacillin"),
            1,
            &["no column", "a value of column \"antibiotic\""],
        ),
        (
            "sensititre-words",
            format!("{TRAIN} table.csv --label result"),
            1,
            &["--intermediate"],
        ),
        (
            "barcodes-changed-by-r",
            "decompose python.csv r.csv".into(),
            1,
            &["\"-\" into \".\""],
        ),
        (
            "ods-sheet",
            format!("{TRAIN} features.csv"),
            2,
            &["--label"],
        ),
        (
            "ods-sheet",
            format!("{TRAIN} features.csv --label x --id-pattern x"),
            2,
            &["--labels"],
        ),
        ("ods-sheet", sheet("sheet.ods --years 2018"), 2, &["DRIAMS"]),
    ] {
        case(name).fails(&line, code, words);
    }
}

#[test]
fn a_shuffled_sheet_is_joined_by_the_ids_that_it_shares() {
    for (name, first) in [
        ("shared-sample-column", "s01"),
        ("r-numeric-row-names", "1001"),
    ] {
        let folder = case(name);
        assert_eq!(
            folder.ok(&format!("{CV} {SHEET}")).json()["accuracy"],
            1.0,
            "{name}"
        );
        folder.ok(&format!("{TRAIN} {SHEET}"));
        assert_eq!(
            cells(&folder.ok("predict m.ferulic features.csv").out, "id")[0],
            first
        );
    }
}

#[test]
fn groups_folds_and_breakdowns_share_one_idea_of_sameness() {
    for (name, groups, words) in [
        ("group-leading-zeros", 12, "\"1\" was read as \"001\""),
        (
            "missing-value-words",
            24,
            "6 spectra have nothing in column \"patient\"",
        ),
    ] {
        let run = case(name).ok(&format!("{CV} {SHEET} --group patient"));
        assert_eq!(run.json()["groups"], groups, "{name}");
        assert_says(&run, &[words]);
    }
    let folder = case("by-letter-case");
    let result = folder
        .ok(&format!(
            "{CV} table.csv --label label --fold-column ward --by ward"
        ))
        .json();
    let mut sizes = Vec::from_iter(
        result["by"]
            .as_array()
            .unwrap()
            .iter()
            .map(|ward| ward["n"].as_u64()),
    );
    sizes.sort();
    assert_eq!(sizes, [Some(8), Some(16)]);
    let result = folder
        .ok("decompose a.csv b.csv --metadata donors.csv --group donor --json")
        .json();
    let groups = result["summary"]["by_group"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(groups.iter().map(|group| &group["n"])),
        [4, 4, 4]
    );
}

#[test]
fn numbers_in_any_spelling_give_the_same_model() {
    let answers = |name: &str, train: &str, table: &str| {
        let folder = case(name);
        folder.ok(&format!(
            "train --members 1 --epochs 10 --device cpu --out m.ferulic --label label {train}"
        ));
        folder.ok(&format!("predict m.ferulic {table}")).out
    };
    let weighted = |sheet| {
        let train = format!("features.csv --labels {sheet} --model weighted.toml");
        answers("weight-thousands-separator", &train, "features.csv")
    };
    assert_eq!(weighted("sheet.csv"), weighted("sheet-plain.csv"));
    let peaks = |table| {
        answers(
            "na-for-absent-peaks",
            &format!("{table} --labels sheet.csv --model linear"),
            table,
        )
    };
    assert_eq!(
        peaks("matrix.csv --missing-as-zero"),
        peaks("matrix-zeros.csv")
    );
}

#[test]
fn a_header_of_unsorted_masses_is_no_spectrum() {
    let folder = case("unsorted-mass-header");
    folder.ok(&format!("{TRAIN} train.csv --label label"));
    for table in ["new.csv", "new-reordered.csv"] {
        let run = folder.ok(&format!("predict m.ferulic {table}"));
        assert_eq!(cells(&run.out, "prediction"), ["S", "R", "S", "R"]);
    }
}

#[test]
fn predict_names_repeated_ids_and_flags_that_it_does_not_use() {
    let trained = |name| {
        let folder = case(name);
        folder.ok(&format!("{TRAIN} train.csv --label label"));
        folder
    };
    let run = trained("duplicate-ids-predict").ok("predict m.ferulic new.csv");
    assert_eq!(cells(&run.out, "id").len(), 4);
    assert_says(&run, &["warning: 1 id stands twice", "\"n1\""]);
    let folder = trained("predict-label-flags");
    let run = folder.ok("predict m.ferulic new.csv --group nosuch --map a=b --intermediate drop");
    assert_says(&run, &["warning: unused", "--group, --map, --intermediate"]);
    folder.fails("predict m.ferulic new.csv --where ward=A", 2, &["--where"]);
}

#[test]
fn members_in_opposite_orders_agree() {
    let folder = case("members-by-row-order");
    for members in [
        "a.csv b.csv --column y_pred --classes S,R",
        "last-a.csv last-b.csv",
    ] {
        let between = cells(&folder.ok(&format!("decompose {members}")).out, "between");
        assert_eq!(between, ["0.0"; 8], "{members}");
    }
}

#[test]
fn annotators_exports_give_their_own_labels() {
    let folder = case("cluster-number-labels");
    let run = folder.ok("decompose a.csv b.csv");
    assert_eq!(
        cells(&run.out, "prediction"),
        cells(&folder.read("expected.csv"), "prediction")
    );
    for (name, members, samples, classes) in [
        ("seurat-assay-max", "a.csv b.csv --transpose", 9, 3),
        (
            "seurat-assay-max",
            "a.csv b.csv --transpose --classes Astro,L4,Oligo",
            9,
            3,
        ),
        ("two-class-default-header", "a.csv b.csv", 10, 2),
        (
            "celltypist-workbook",
            "a.xlsx b.xlsx --kind one-vs-rest",
            9,
            3,
        ),
        (
            "celltypist-workbook",
            "a.xlsx b.xlsx --kind logits --worksheet decision_matrix",
            9,
            3,
        ),
    ] {
        let summary = &case(name).ok(&format!("decompose {members} --json")).json()["summary"];
        assert_eq!(summary["n"], samples, "{name}");
        assert_eq!(
            summary["labels"].as_array().unwrap().len(),
            classes,
            "{name}"
        );
    }
}
