use super::*;

#[test]
fn a_shuffled_sheet_joins_by_id_and_both_mismatches_are_named() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt", "c.txt", "d.txt", "e.txt"]);
    let data = lab
        .load(
            "spectra",
            &lab.sheet("id,result\nd,S\nlost,R\ne,\na,R\nc,S\n"),
        )
        .unwrap();
    assert_eq!(
        (data.ids(), data.labels()),
        (&strings("a c d")[..], &strings("R S S")[..])
    );
    assert_eq!(first_bins(data.features()), [0, 2, 3]);
    assert_noted(&data.notes, "1 spectrum has no row in the sheet: \"b\"");
    assert_noted(&data.notes, "1 row of the sheet has no spectrum: \"lost\"");
    assert_noted(&data.notes, "1 spectrum with a missing label: \"e\"");
}

#[test]
fn an_id_may_be_any_name_of_a_spectrum() {
    let lab = Lab::with_spectra(&["run/007/x1.txt", "run/8/y1.txt"]);
    let forms = [
        ["run/007/x1", "run/8/y1"],
        ["run\\007\\x1.txt", "./run/8/y1.txt"],
        ["spectra/run/007/x1", "8/y1.txt"],
        ["X1", "y1.TXT"],
        ["run/007/", "run/8"],
        ["7", "8.0"],
    ];
    for [x, y] in forms {
        let data = lab
            .load("spectra", &lab.sheet(&format!("ID,Result\n{y},S\n{x},R\n")))
            .unwrap();
        assert_eq!(data.labels(), ["R", "S"], "{x} and {y}");
    }
}

#[test]
fn one_row_labels_all_replicates_of_a_sample() {
    let lab = Lab::with_spectra(&["p1_rep1.txt", "p1_rep2.txt", "p2_rep1.txt", "p3_rep1.txt"]);
    let mut options = lab.sheet("isolate,result,patient\np1,R,Ann\np2,S,ann\np3,S,\n");
    assert_refused(lab.load("spectra", &options), "`id_pattern`");
    options.id_pattern = Some(r"^(\w+)_rep".into());
    let data = lab.load("spectra", &options).unwrap();
    assert_eq!(
        (data.samples(), data.groups()),
        (&strings("p1 p1 p2 p3")[..], data.samples())
    );
    assert_noted(&data.notes, "column \"isolate\" was taken for the ids");

    options.group = Some("patient".into());
    let data = lab.load("spectra", &options).unwrap();
    assert_eq!(data.groups(), strings("Ann Ann Ann p3"));
    assert_noted(&data.notes, "1 spectrum has nothing in column \"patient\"");
    options.sample = Some("result".into());
    assert_eq!(lab.load("spectra", &options).unwrap().groups(), ["Ann"; 4]);
}

#[test]
fn duplicates_must_agree_unless_a_condition_parts_them() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt"]);
    let agreeing = lab.sheet("id,result\na,\na,R\nb,S\na,r\n");
    assert_eq!(lab.load("spectra", &agreeing).unwrap().labels(), ["R", "S"]);
    let mut long = lab.sheet("id,drug,result\na,oxa,R\na,van,S\nb,oxa,S\nb,van,S\n");
    assert_refused(
        lab.load("spectra", &long),
        "\"a\" stands twice with the labels \"R\" and \"S\"",
    );
    long.filters = vec!["drug=oxa".parse().unwrap()];
    assert_eq!(lab.load("spectra", &long).unwrap().labels(), ["R", "S"]);
}

#[test]
fn an_ambiguous_match_is_an_error() {
    let lab = Lab::with_spectra(&["mon/a.txt", "mon/c01/1.txt", "tue/01.txt", "tue/a.txt"]);
    for sheet in ["a,R", "mon,R\nc01,S", "1,R"] {
        assert_refused(
            lab.load("spectra", &lab.sheet(&format!("id,result\n{sheet}\n"))),
            "matches both",
        );
    }
    let settled = lab
        .load("spectra", &lab.sheet("id,result\nmon/a,R\ntue/a,S\n"))
        .unwrap();
    assert_eq!(first_bins(settled.features()), [0, 3]);
}

#[test]
fn a_sheet_that_matches_nothing_suggests_the_right_column() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt"]);
    let mut options = lab.sheet("id,file,result\n1,b.txt,S\n2,a.txt,R\n");
    assert_refused(
        lab.load("spectra", &options),
        "did you mean the option `id` \"file\"?",
    );
    options.id = Some("file".into());
    assert_eq!(lab.load("spectra", &options).unwrap().labels(), ["R", "S"]);
    assert_refused(
        lab.load("spectra", &lab.sheet("result\nR\nS\n")),
        "never labelled by row order",
    );
}

#[test]
fn a_report_without_a_header_keeps_its_first_row() {
    let lab = Lab::with_spectra(&["A1.txt", "A2.txt", "A3.txt"]);
    let mut options = lab.sheet("A1;E. coli\nA2;not reliable identification\nA3;S. aureus\n");
    options.labels = strings("2");
    let data = lab.load("spectra", &options).unwrap();
    assert_eq!(data.labels(), ["E. coli", "S. aureus"]);
    assert_noted(&data.notes, "missing label: \"A2\"");
}

#[test]
fn damage_stops_loading_only_where_it_is_labelled_and_not_skipped() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt", "c.txt", "d.txt"]);
    lab.write("spectra/b.txt", "2001 5\n2004 oops\n2007 1\n");
    lab.write("spectra/c.txt", "2001 0\n2004 0\n");
    assert_eq!(
        lab.load("spectra", &lab.sheet("id,result\na,R\nd,S\n"))
            .unwrap()
            .unusable,
        0
    );
    let options = lab.sheet("id,result\na,R\nb,R\nc,S\nd,S\n");
    assert_refused(lab.load("spectra", &options), "b.txt");

    let mut read = ReadOptions::default();
    read.skip_damaged = true;
    let data = load_with(lab.path("spectra"), &read, &options).unwrap();
    assert_eq!(
        (first_bins(data.features()), data.unusable),
        (vec![0, 3], 2)
    );
    assert_noted(&data.notes, "no signal: \"c\"");
    assert_noted(&data.notes, "b.txt");
}

#[test]
fn row_order_serves_only_spectra_without_ids_in_equal_number() {
    let lab = Lab::new();
    lab.write("x.csv", "p1,p2,p3\n1,0,0\n0,0,0\n0,0,1\n");
    let load = |sheet| lab.load("x.csv", &lab.sheet(sheet));
    assert_eq!(load("result\nR\nR\nS\n").unwrap().labels(), ["R", "S"]);
    assert_eq!(
        load("id,result\nx,R\ny,R\nz,S\n").unwrap().ids(),
        ["x", "z"]
    );
    assert_eq!(
        load("id,result\n2,R\n1,R\n0,S\n").unwrap().labels(),
        ["S", "R"]
    );
    // The index that pandas saves says where rows came from, and not where they are.
    assert_eq!(
        load(",result\n2,R\n1,R\n0,S\n").unwrap().labels(),
        ["R", "S"]
    );
    assert_refused(load("result\nR\nS\n"), "2 rows for 3 spectra");
    assert_refused(load("result\nR\nS\nS\nS\n"), "4 rows for 3 spectra");
}

#[test]
fn ids_that_look_like_formulas_join_after_being_written() {
    let lab = Lab::with_spectra(&["-x.txt", "=A1.txt"]);
    let mut rows = ferulic_tables::CsvRows::new();
    for [id, result] in [["id", "result"], ["=A1", "+"], ["-x", "@"]] {
        rows.text(id).text(result).end_row();
    }
    let options = lab.sheet(str::from_utf8(rows.as_bytes()).unwrap());
    assert_eq!(lab.load("spectra", &options).unwrap().labels(), ["@", "+"]);
}

#[test]
fn files_can_be_aligned_after_loading() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt"]);
    let mut read = ReadOptions::default();
    read.recipe = Some(ferulic_spectra::Recipe::resolve("driams-aligned").unwrap());
    let options = lab.sheet("id,result\na,R\nb,S\n");
    let data = load_with(lab.path("spectra"), &read, &options).unwrap();
    let aligned = data.aligned_on(&[0]).unwrap().unwrap();
    assert!(aligned.space().preprocessing().unwrap().alignment.is_some());
    assert!(aligned.aligned_on(&[1]).unwrap().is_none());
}
