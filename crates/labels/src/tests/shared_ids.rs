//! Tables whose ids are not in a column `id`, and names that several spectra answer to.

use super::*;

/// The labels that `sheet` gives to the three rows of a table with these first columns.
fn labels(table: [&str; 4], sheet: &str) -> Result<String> {
    let lab = Lab::new();
    let features = ["mz2410,mz3125,mz3890", "9,1,0", "1,9,0", "5,5,1"];
    let rows = table
        .iter()
        .zip(features)
        .map(|(text, features)| format!("{text}{features}\n"));
    lab.write("t.csv", rows.collect::<String>());
    Ok(lab.load("t.csv", &lab.sheet(sheet))?.labels().concat())
}

#[test]
fn a_table_is_joined_by_whatever_ids_it_shares_with_the_sheet() {
    for (table, sheet) in [
        (
            ["Sample,", "a,", "b,", "c,"],
            "ward,Sample,result\nx,c,Z\nx,a,X\ny,b,Y\n",
        ),
        (["tube,", "a,", "b,", "c,"], "result,Probe\nZ,C\nX,A\nY,B\n"),
        (
            ["ward,tube,", "x,a,", "x,b,", "x,c,"],
            "id,result\nc,Z\na,X\nb,Y\n",
        ),
        (
            ["patient,", "71,", "52,", "93,"],
            "no,patient,result\n1,93,Z\n2,71,X\n3,52,Y\n",
        ),
        (
            ["isolate,", "007,", "008,", "009,"],
            "id,result\n9,Z\n7,X\n8,Y\n",
        ),
        (
            [",", "1001,", "1008,", "1003,"],
            "id,result\n1003,Z\n1001,X\n1008,Y\n",
        ),
        ([",", "1,", "2,", "3,"], "id,result\n3,Z\n1,X\n2,Y\n"),
        ([",", "0,", "1,", "2,"], ",result\n2,Z\n0,X\n1,Y\n"),
        ([",", "5,", "2,", "9,"], ",result\n2,Y\n5,X\n9,Z\n"),
        (
            [",tube,", "0,a,", "1,b,", "2,c,"],
            ",tube,result\n0,c,Z\n1,a,X\n2,b,Y\n",
        ),
        (
            ["id,tube,", "1,a,", "2,b,", "3,c,"],
            "tube,result\nc,Z\na,X\nb,Y\n",
        ),
        (
            ["file,", "a.txt,", "b.txt,", "c.txt,"],
            "id,result\nc,Z\na,X\nb,Y\n",
        ),
    ] {
        assert_eq!(
            labels(table, sheet).unwrap(),
            "XYZ",
            "{table:?} and {sheet:?}"
        );
    }
    let replicates = ["Sample,", "b,", "b,", "a,"];
    assert_eq!(
        labels(replicates, "Sample,result\na,X\nb,Y\n").unwrap(),
        "YYX"
    );
}

#[test]
fn numbers_that_coincide_are_no_ids() {
    for (table, sheet) in [
        ([",", "0,", "1,", "2,"], "id,result\n1,X\n2,Y\n3,Z\n"),
        (["age,", "3,", "1,", "2,"], "plate,result\n1,X\n2,Y\n3,Z\n"),
        ([",", "5,", "2,", "9,"], "result\nX\nY\nZ\n"),
        (["ward,", "x,", "x,", "y,"], "ward,result\nx,X\nx,Y\ny,Z\n"),
    ] {
        assert_eq!(
            labels(table, sheet).unwrap(),
            "XYZ",
            "{table:?} and {sheet:?}"
        );
    }
}

#[test]
fn row_order_is_refused_while_anything_speaks_against_it() {
    for (table, sheet, words) in [
        (
            ["Sample,", "a,", "b,", "c,"],
            "Sample,result\nx,X\ny,Y\nz,Z\n",
            "no row of",
        ),
        (
            ["ward,", "x,", "x,", "y,"],
            "ward,result\ny,Z\nx,X\nx,Y\n",
            "\"ward\" differs",
        ),
        (
            ["", "", "", ""],
            "id,result\n3,Z\n1,X\n2,Y\n",
            "out of order",
        ),
        (
            [",", "2,", "1,", "4,"],
            ",result\n0,X\n1,Y\n2,Z\n",
            "do not number their rows alike",
        ),
    ] {
        assert_refused(labels(table, sheet), words);
    }
}

#[test]
fn a_sheet_may_hold_the_paths_of_another_computer() {
    let lab = Lab::with_spectra(&["run1/0_A1/p.txt", "run1/0_A2/p.txt"]);
    let here = lab.path("spectra").display().to_string();
    for (root, end) in [
        ("/Volumes/disk/spectra", ""),
        ("D:\\data\\Spectra", "\\p.txt"),
        ("/old/export", "/p"),
        (&here, "/"),
        (&here, "/p.txt"),
    ] {
        let sheet = format!("id,result\n{root}/run1/0_A2{end},S\n{root}/run1/0_A1{end},R\n");
        assert_eq!(
            lab.load("spectra", &lab.sheet(&sheet)).unwrap().labels(),
            ["R", "S"],
            "{sheet}"
        );
    }
}

#[test]
fn another_plates_path_is_no_match() {
    let lab = Lab::with_spectra(&["tuesday/A1.txt", "tuesday/A2.txt"]);
    let monday = "id,result\n/x/monday/A1.txt,R\n/x/monday/A2.txt,S\n";
    assert_refused(lab.load("spectra/tuesday", &lab.sheet(monday)), "no row of");
    let both = lab.sheet(&format!("{monday}/x/tuesday/A1.txt,S\n"));
    for input in ["spectra", "spectra/tuesday"] {
        assert_eq!(lab.load(input, &both).unwrap().labels(), ["S"]);
    }
}

#[test]
fn a_spot_on_two_plates_is_refused_and_an_isolate_in_two_runs_is_not() {
    let lab = Lab::with_spectra(&[
        "mon/A1/x.txt",
        "mon/iso77/y.txt",
        "tue/A1/z.txt",
        "tue/iso77/w.txt",
    ]);
    assert_refused(
        lab.load("spectra", &lab.sheet("id,result\nA1,R\n")),
        "matches both",
    );
    let data = lab
        .load("spectra", &lab.sheet("id,result\niso77,R\n"))
        .unwrap();
    assert_eq!(data.samples(), ["iso77"; 2]);
}

#[test]
fn one_id_in_two_tables_is_two_spectra() {
    let lab = Lab::new();
    let tables = [("mon.csv", "R"), ("tue.csv", "S")]
        .map(|(name, label)| lab.write(name, format!("id,p1,p2,result\nA1,1,2,{label}\n")));
    let load = |options| Labelled::load(&tables, &ReadOptions::default(), &options, None, &|_| ());
    let data = load(labelled_by("result")).unwrap();
    assert_eq!(data.labels(), ["R", "S"]);
    assert_ne!(data.samples()[0], data.samples()[1]);
    assert_refused(load(lab.sheet("id,result\nA1,R\n")), "matches both");
}

#[test]
fn saved_features_keep_their_samples_and_positions_and_join_by_folder() {
    let lab = Lab::new();
    let rows = "run/iso7/a,ok,1,2,,A1\nrun/iso7/b,ok,2,1,,A2\nrun/u3/0_B1/1/1SLin,ok,3,3,336,B1\n";
    lab.write(
        "saved.csv",
        format!("id,status,p1,p2,sample,position\n{rows}"),
    );
    let data = lab
        .load("saved.csv", &lab.sheet("id,result\n1,Z\n336,S\niso7,R\n"))
        .unwrap();
    assert_eq!(data.labels(), ["R", "R", "S"]);
    assert_eq!(data.samples(), ["iso7", "iso7", "336"]);
    assert_eq!(data.positions()[2].as_deref(), Some("B1"));
    assert!(!data.has_named_groups());
}

#[test]
fn a_spectrum_without_a_sample_joins_no_other() {
    let lab = Lab::new();
    lab.write(
        "t.csv",
        "id,p1,p2,isolate,result\n1,1,2,2,R\n2,2,1,,S\n3,3,3,02,R\n",
    );
    let options = LabelOptions {
        sample: Some("isolate".into()),
        ..labelled_by("result")
    };
    let data = lab.load("t.csv", &options).unwrap();
    assert_eq!(data.samples(), ["02", "id 2", "02"]);
    assert!(data.has_named_groups());
}

#[test]
fn a_table_with_one_spectrum_a_column_is_refused_by_name() {
    let lab = Lab::new();
    for axis in ["mz", "peak", ""] {
        lab.write(
            "t.csv",
            format!("{axis},a,b,c\n2410,1,2,3\n3125,4,5,6\n3890,9,8,7\n"),
        );
        assert_refused(
            lab.load("t.csv", &lab.sheet("id,result\na,R\nb,S\nc,S\n")),
            "transpose it",
        );
    }
}
