use ferulic_decompose::read_label_map;

use crate::files::Case;

const PLAIN: &str = "id,B,T\na,0.9,0.1\nb,0.2,0.8\nc,0.5,0.5\n";

#[test]
fn rows_and_columns_align_by_name_however_the_file_was_saved() {
    let expected = Case::of(&[PLAIN, PLAIN]).run().csv;
    for other in [
        "id,T,B\nc,0.5,0.5\na,0.1,0.9\nb,0.8,0.2\n",
        "Run 3;;\r\n\r\nID;B;T\r\nb;0,2;0,8\r\na;0,9;0,1\r\nc;0,5;0,5\r\n",
        "B\tT\nb\t0.2\t0.8\na\t0.9\t0.1\nc\t0.5\t0.5\n",
        ",T,id,B,note\n0,0.1,a,0.9,\n1,0.8,b,0.2,check\n2,0.5,c,0.5,\n",
        "nucleus,B,T\nc,0.5,0.5\nb,0.2,0.8\na,0.9,0.1\n",
    ] {
        assert_eq!(Case::of(&[PLAIN, other]).run().csv, expected, "{other}");
    }
}

#[test]
fn different_ids_are_refused_unless_intersected() {
    let mut case = Case::of(&[PLAIN, "id,B,T\nd,1,0\nc,0.7,0.3\na,0.9,0.1\n"]);
    case.assert_refused(&[
        "m0.csv has 1 ids",
        "(\"b\")",
        "(\"d\")",
        "the option `intersect`",
    ]);
    case.options.intersect = true;
    let found = case.run();
    assert_eq!(found.texts("id"), ["a", "c"]);
    found.assert_column("p_B", &[0.9, 0.6]);
    found.assert_warns("1 ids of m1 are left out");
    case.add("other.csv", "id,B,T\nz,1,0\n");
    case.assert_refused(&["They share no id"]);
}

#[test]
fn duplicates_and_rows_that_cannot_be_matched_are_refused() {
    for (other, cause) in [
        ("id,B,T\na,1,0\nb,1,0\na,1,0\n", "both have the id \"a\""),
        (
            "id,B,B\na,1,0\nb,1,0\nc,1,0\n",
            "the label \"B\" occurs twice",
        ),
        ("id,B,T\na,1,0\n,1,0\nc,1,0\n", "line 3 has no id"),
        ("B,T\n1,0\n1,0\n1,0\n", "has none"),
        ("id,B,T\n", "no samples"),
    ] {
        Case::of(&[PLAIN, other]).assert_refused(&["m1.csv", cause]);
    }
    Case::of(&["B,T\n1,0\n", "B,T\n1,0\n0,1\n"]).assert_refused(&["has 2 rows", "no ids"]);
    Case::of(&[PLAIN]).assert_refused(&["from 2 to 1000 members"]);
}

#[test]
fn a_missing_label_is_refused_unless_merged_or_zeroed() {
    let mut case = Case::of(&["id,B,T\na,0.5,0.5\n", "id,B,CD4,CD8\na,0.5,0.25,0.25\n"]);
    case.assert_refused(&[
        "m0.csv lacks \"CD4\", \"CD8\"",
        "m1.csv has",
        "the option `map`",
    ]);

    case.options.missing_as_zero = true;
    let zeroed = case.run();
    zeroed.assert_column("between", &[0.25]);
    zeroed.assert_warns("themselves create disagreement");
    assert_eq!(zeroed.summary.members[1].lacks, ["T"]);

    case.options.missing_as_zero = false;
    let map = case.write(
        "map.csv",
        "From,To,Member\nCD4,T,m1\nCD8,T,\nB,T,m0.csv\nB,B,m0\nCD9,T,\n",
    );
    read_label_map(&map, &mut case.files, Default::default()).unwrap();
    let merged = case.run();
    merged.assert_column("between", &[0.0]);
    merged.assert_column("p_T", &[0.5]);
    merged.assert_warns("do not have: \"CD9\"");

    let stray = case.write("stray.csv", "from,to,member\nCD4,T,m7\n");
    assert!(
        read_label_map(&stray, &mut case.files, Default::default())
            .unwrap_err()
            .to_string()
            .contains("line 2 is for \"m7\"")
    );
}

#[test]
fn an_unusable_sample_gets_a_status_and_the_rest_are_scored() {
    for (cells, status) in [
        ("NA,0.8", "missing values"),
        (",", "missing values"),
        ("inf,0", "missing values"),
        ("failed,0.8", "missing values"),
        ("0,0", "only zeros"),
        ("0.2,0.5", "sum is not 1"),
        ("-0.2,1.2", "values outside 0 to 1"),
    ] {
        let found = Case::of(&[PLAIN, &PLAIN.replace("0.2,0.8", cells)]).run();
        assert_eq!(
            found.texts("status"),
            ["ok", &format!("{status} in m1"), "ok"]
        );
        assert_eq!(found.texts("p_B"), ["0.9", "", "0.5"]);
        assert_eq!(found.summary.unusable, 1);
        found.assert_warns("the first \"b\"");
    }
    Case::of(&["B,T\nNA,1\n0,1\n", "B,T\n0,1\nNA,1\n"]).assert_refused(&["no result for 1 of 2"]);
}

#[test]
fn rounded_sums_are_renormalised() {
    let third = "x,y,z\n0.33,0.33,0.33\n";
    Case::of(&[third, third])
        .run()
        .assert_column("p_x", &[1.0 / 3.0]);
}

#[test]
fn groups_come_from_a_member_or_from_metadata() {
    let mut inside = Case::of(&[
        PLAIN,
        "id,donor,B,T\nc,2,0.5,0.5\nb,1,0.2,0.8\na,1,0.1,0.9\n",
    ]);
    inside.options.group_column = Some("donor".into());
    let found = inside.run();
    assert_eq!(found.texts("group"), ["1", "1", "2"]);
    let groups = &found.summary.by_group;
    assert_eq!((groups[0].n, groups[0].unanimous_share), (2, 0.5));
    assert_eq!(groups[0].between, found.numbers("between")[0] / 2.0);
    let mut table = Vec::new();
    found.summary.write_groups_csv(&mut table).unwrap();
    assert!(table.ends_with(b"\n2,1,1.0,1.0,0.0,0.0,B,1.0\n"));

    let mut beside = Case::of(&[PLAIN, PLAIN]);
    beside.options.group_column = Some("donor".into());
    beside.assert_refused(&["\"donor\"", "the option `metadata`"]);
    beside.options.metadata = Some(beside.write("cells.csv", "barcode,donor\nc,x\nz,x\na,y\n"));
    let found = beside.run();
    assert_eq!(found.texts("group"), ["y", "", "x"]);
    found.assert_warns("lacks 1 ids");

    inside.add("clash.csv", "id,donor,B,T\nc,1,1,0\nb,1,1,0\na,1,1,0\n");
    inside.assert_refused(&["in group \"2\"", "clash.csv"]);
}

#[test]
fn ids_and_labels_stay_text() {
    let table = "id,\"=B, naive\",T\n=1+1,1,0\n007,0,1\n";
    let found = Case::of(&[table, table]).run();
    assert!(found.csv.contains("\n'=1+1,ok,\"'=B, naive\","));
    assert_eq!(found.texts("id"), ["=1+1", "007"]);
}

#[test]
fn labels_that_differ_only_in_case_or_spacing_are_pointed_out() {
    let table = "T cell,T_Cell.,CD4+,CD4-\n0.25,0.25,0.25,0.25\n";
    let found = Case::of(&[table, table]).run();
    found.assert_warns("\"T cell\" and \"T_Cell.\" count as two labels");
    assert!(!found.summary.warnings.concat().contains("CD4"));
}

#[test]
fn members_are_joined_by_whatever_ids_they_share() {
    let cases = [
        ("isolate,p", ["1001,0.1", "1002,0.9", "1003,0.4"], Some("p")),
        ("p,patient", ["0.1,1001", "0.9,1002", "0.4,1003"], Some("p")),
        (
            "S,R,barcode",
            ["0.9,0.1,c0", "0.1,0.9,c1", "0.6,0.4,c2"],
            None,
        ),
        ("S,R,well", ["0.9,0.1,A1", "0.1,0.9,A2", "0.6,0.4,A3"], None),
        (
            "S,R,sample_no",
            ["0.9,0.1,7", "0.1,0.9,8", "0.6,0.4,9"],
            None,
        ),
    ];
    for (header, [a, b, c], column) in cases {
        let plain = |[a, b, c]: [&str; 3]| format!("{header}\n{a}\n{b}\n{c}\n");
        let indexed = |[a, b, c]: [&str; 3]| format!(",{header}\n0,{a}\n1,{b}\n2,{c}\n");
        for table in [&plain as &dyn Fn([&str; 3]) -> String, &indexed] {
            let mut case = Case::of(&[&table([a, b, c]), &table([c, a, b])]);
            for file in &mut case.files {
                file.options.column = column.map(String::from);
            }
            let found = case.run();
            found.assert_column("between", &[0.0; 3]);
            assert!(
                a.contains(&found.texts("id")[0]) && found.texts("id")[0] != "0",
                "{header}"
            );
        }
    }
}

#[test]
fn row_order_serves_only_while_nothing_speaks_against_it() {
    let case = |tables: [&str; 2]| {
        let mut case = Case::of(&tables);
        for file in &mut case.files {
            file.options.column = Some("p".into());
        }
        case
    };
    let ranked = case([
        "p,rank\n0.1,1\n0.5,2\n0.9,3\n",
        "p,rank\n0.5,2\n0.1,1\n0.9,3\n",
    ]);
    ranked.run().assert_column("p_1", &[0.3, 0.3, 0.9]);
    case([
        "p,y_true\n0.1,0\n0.2,0\n0.9,1\n",
        "p,y_true\n0.9,1\n0.2,0\n0.1,0\n",
    ])
    .assert_refused(&["different orders", "\"y_true\""]);
}

#[test]
fn ids_classes_and_groups_are_the_same_however_they_are_typed() {
    let mut case = Case::of(&[
        "id,B cell,T,donor\n001,0.9,0.1,Anna\n002,0.2,0.8,ANNA\n003,0.5,0.5,Anna\n004,0.5,0.5,NA\n",
        "id,t,b_cell\n4,0.5,0.5\n3,0.5,0.5\n2,0.8,0.2\n1,0.1,0.9\n",
    ]);
    case.options.group_column = Some("donor".into());
    let found = case.run();
    found.assert_column("p_B cell", &[0.9, 0.2, 0.5, 0.5]);
    assert_eq!(found.texts("group"), ["Anna", "Anna", "Anna", ""]);
}

#[test]
fn ids_that_a_program_changed_are_pointed_out() {
    for (id, hint) in [
        ("AAC.1", "only in punctuation"),
        ("AAC", "only in their ending"),
        ("GGT-1", "share no id"),
    ] {
        let case = Case::of(&["id,B,T\nAAC-1,1,0\n", &format!("id,B,T\n{id},1,0\n")]);
        let refusal = ferulic_decompose::Ensemble::open(&case.files, &case.options)
            .unwrap_err()
            .to_string();
        assert!(
            refusal.contains(hint) && !refusal.contains("intersect"),
            "{refusal}"
        );
    }
}

#[test]
fn the_numbers_that_pandas_gives_columns_are_a_header() {
    let table = "0,1\n0.9,0.1\n0.25,0.75\n";
    let mut case = Case::of(&[table, table]);
    case.run().assert_column("p_1", &[0.1, 0.75]);
    case.options.classes = Some(vec!["S".into(), "R".into()]);
    case.run().assert_column("p_R", &[0.1, 0.75]);
}

#[test]
fn a_top_score_called_max_is_no_class() {
    let assay = ",c1,c2\nAstro,0.7,0.1\nL4,0.3,0.9\nmax,0.7,0.9\n";
    let mut case = Case::of(&[assay, assay]);
    case.files
        .iter_mut()
        .for_each(|file| file.options.transposed = true);
    assert_eq!(case.run().summary.labels, ["Astro", "L4"]);
    let real = "id,min,max\na,0.7,0.3\nb,0.1,0.9\n";
    assert_eq!(Case::of(&[real, real]).run().summary.labels, ["min", "max"]);
}
