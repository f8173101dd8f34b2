use super::*;

const CLEAN: &str = "id,label,P2000,P2010,P2020\na,R,0.5,1,2\nb,S,3,4.25,0\n";

fn read(text: &str) -> Result<All> {
    Folder::with(&[("t.csv", text.as_bytes())]).read("t.csv")
}

fn read_for(text: &str, space: &FeatureSpace) -> Result<All> {
    Folder::with(&[("t.csv", text.as_bytes())]).read_for("t.csv", space)
}

fn clean_features() -> [[f32; 3]; 2] {
    [[0.5, 1.0, 2.0], [3.0, 4.25, 0.0]]
}

#[test]
fn a_table_as_people_save_it_gives_the_clean_result() {
    let clean = read(CLEAN).unwrap();
    assert_eq!(clean.reader.text_columns(), ["id", "label"]);
    assert_eq!(clean.rows[1].text, ["b", "S"]);
    let space = clean.reader.space();
    assert_eq!(space.mz(), Some(vec![2000.0, 2010.0, 2020.0]));
    for text in [
        CLEAN,
        "\u{feff}Run 3;;;;\r\n\r\nID;Label;P2000;P2010;P2020\r\na;R;0,5;1;2\r\n;;;;\r\nb;S;3;4,25;0\r\n",
        ",id,label,P2000,P2010,P2020\n0,a,R,0.5,1,2\n1,b,S,3,4.25,0\n",
        "\"\",\"P2000\",\"P2010\",\"P2020\"\n\"a\",0.5,1,2\n\"b\",3,4.25,0\n",
        "id\tP2000 \t P2010\tP2020\tremark\n a\t0.5\t1\t2\t\nb \t3\t4.25\t0\t\n",
    ] {
        for all in [read(text).unwrap(), read_for(text, space).unwrap()] {
            assert_eq!(
                (all.ids(), all.reader.space()),
                (vec!["a", "b"], space),
                "{text:?}"
            );
            assert_eq!(all.features, clean_features(), "{text:?}");
        }
    }
}

#[test]
fn a_model_finds_its_columns_by_name() {
    let space = read(CLEAN).unwrap().reader.space().clone();
    let shuffled = "p2020,ward,P2000,fold,P2010\n2,north,0.5,1,1\n0,south,3,2,4.25\n";
    for text in [shuffled, "0.5,1,2\n3,4.25,0\n"] {
        let all = read_for(text, &space).unwrap();
        assert_eq!(all.ids(), ["0", "1"]);
        assert_eq!(all.features, clean_features());
    }
    for (text, expected) in [
        (
            &CLEAN.replace("P2010", "P2011")[..],
            "lacks \"P2010\"; is \"P2011\" meant?",
        ),
        ("P2000,P2010,P2020,P2030\n1,2,3,4\n", "also has \"P2030\""),
        ("1,2,3,4\n5,6,7,8\n", "4 features, but 3"),
    ] {
        assert_says(read_for(text, &space).unwrap_err(), &["t.csv", expected]);
    }
}

#[test]
fn numbers_that_are_not_features_stay_text() {
    let text = "y1,fold,bin0,bin1,bin2,bin3\n1,4,5,6,7,8\n0,3,1,2,3,4\n";
    let folder = Folder::with(&[("t.csv", text.as_bytes())]);
    let options = ReadOptions {
        text_columns: vec!["Y1".into()],
        ..Default::default()
    };
    let all = All::of(Reader::open(&[folder.path("t.csv")], &options)).unwrap();
    assert_eq!(all.features[0], [5.0, 6.0, 7.0, 8.0]);
    assert_eq!(all.rows[0].text, ["1", "4"]);
    assert_says(&all.reader.notes()[0], &["not used as features", "fold"]);
}

#[test]
fn a_bad_row_stops_the_run_or_is_skipped_on_request() {
    for (row, expected) in [
        ("c,R,1,NaN,2", "\"P2010\" is a missing value; fill it in"),
        ("c,R,1,,2", "\"P2010\" is a missing value"),
        ("c,R,1,1e99,2", "too large"),
        ("c,R,1,l,2", "not a number"),
        ("c,R,1,2", "4 cells, but the table has 5 columns"),
    ] {
        let folder = Folder::with(&[(
            "t.csv",
            format!("{CLEAN}{row}\nd,S,0,0,0\ne,S,7,8,9\n").as_bytes(),
        )]);
        assert_says(
            folder.read("t.csv").unwrap_err(),
            &["t.csv, line 4", expected],
        );
        let options = ReadOptions {
            skip_damaged: true,
            ..Default::default()
        };
        let all = All::of(Reader::open(&[folder.path("t.csv")], &options)).unwrap();
        assert_eq!(all.ids(), ["a", "b", "c", "d", "e"]);
        assert_eq!(all.statuses(), ["ok", "ok", "damaged", "no signal", "ok"]);
        assert_eq!(all.features[2], [7.0, 8.0, 9.0]);
    }
}

#[test]
fn tables_run_on_but_do_not_mix_with_spectra() {
    let folder = Folder::with(&[
        ("one.csv", b"label,x,y,z\nR,1,2,3\n"),
        ("two.csv.gz", &gzip(b"z,y,x,Label\n6,5,4,S\n")),
        ("peaks.txt", PEAKS),
    ]);
    let open =
        |names: [&str; 2]| Reader::open(&names.map(|name| folder.path(name)), &Default::default());
    let all = All::of(open(["one.csv", "two.csv.gz"])).unwrap();
    assert_eq!((all.ids(), &all.rows[1].text[0][..]), (vec!["0", "1"], "S"));
    assert_eq!(all.features, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_says(
        open(["one.csv", "peaks.txt"]).unwrap_err(),
        &["one.csv", "peaks.txt"],
    );
}

#[test]
fn saved_features_serve_only_their_own_recipe() {
    let (driams, other) = (recipe_space("driams"), recipe_space("maldiamrkit"));
    let table = |names: Vec<String>| {
        let (blank, flat) = (",".repeat(6000), ",2e-4".repeat(6000));
        format!(
            "id,status,{}\na,damaged{blank}\nb,ok{flat}\n",
            names.join(",")
        )
    };
    let saved = table(driams.names());
    for all in [read(&saved).unwrap(), read_for(&saved, &driams).unwrap()] {
        assert_eq!(
            (all.statuses(), all.reader.space()),
            (vec!["damaged", "ok"], &driams)
        );
        assert_eq!(
            (all.features, all.reader.notes()),
            (vec![vec![2e-4; 6000]], vec![])
        );
    }
    assert_says(
        read_for(&saved, &other).unwrap_err(),
        &["another recipe", "maldiamrkit"],
    );

    let edges = |step: usize| {
        table(
            (0..6000)
                .map(|bin| format!("mz{}", 2000 + step * bin))
                .collect(),
        )
    };
    assert_says(
        &read_for(&edges(3), &driams).unwrap().reader.notes()[0],
        &["does not say"],
    );
    assert_says(read_for(&edges(2), &driams).unwrap_err(), &["m/z 2002"]);

    let ids = b"id,recipe\nb,driams\n";
    let folder = Folder::with(&[("x.npy", &npy(6000, &[1.0; 6000])), ("x.ids.csv", ids)]);
    assert_eq!(folder.read("x.npy").unwrap().reader.space(), &driams);
    assert_says(
        folder.read_for("x.npy", &other).unwrap_err(),
        &["another recipe"],
    );
}

#[test]
fn an_array_takes_its_ids_from_beside_it() {
    let folder = Folder::with(&[("x.npy", &npy(3, &[1., 2., 3., 0., 0., 0., 4., 5., 6.]))]);
    assert_eq!(folder.read("x.npy").unwrap().ids(), ["0", "1", "2"]);
    folder.add("x.ids.csv", "id\n007\n'=b\nc\n");
    let all = folder.read("x.npy").unwrap();
    assert_eq!(
        (all.ids(), all.statuses()),
        (vec!["007", "=b", "c"], vec!["ok", "no signal", "ok"])
    );
    assert_eq!(all.features, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    for (ids, expected) in [("id\na\nb\n", "fewer"), ("id\na\nb\nc\nd\n", "more")] {
        folder.add("x.ids.csv", ids);
        assert_says(folder.read("x.npy").unwrap_err(), &["x.ids.csv", expected]);
    }
}

#[test]
fn a_bad_array_is_named_with_its_place() {
    let folder = Folder::with(&[("x.npy", &npy(3, &[1., 2., 3., 4., 5., f32::NAN]))]);
    assert_says(
        folder.read("x.npy").unwrap_err(),
        &["x.npy", "row 1, column 2", "NaN"],
    );
    let error = folder
        .read_for("x.npy", &FeatureSpace::unnamed(2))
        .unwrap_err();
    assert_says(error, &["3 features, but 2", "transpose"]);
}

#[test]
fn doubtful_thousands_a_stray_feature_and_a_total_are_never_silent() {
    assert_says(
        read("id;b0;b1;b2\na;974;1;2\nb;1.011;3;4\n").unwrap_err(),
        &["line 3", "thousands"],
    );
    assert_eq!(
        read("id;b0;b1;b2\na;9.740;1;2\nb;1.011;3;4\n")
            .unwrap()
            .features[1][0],
        1.011
    );
    let all = read("id,MIC_24h,b0,b1,b2\na,8,1,2,3\nTotal,8,1,2,3\n").unwrap();
    assert_says(
        all.reader.notes().concat(),
        &["not used as features", "MIC_24h"],
    );
    assert_eq!(all.features[0], [1.0, 2.0, 3.0]);
    assert_eq!(
        all.rows
            .iter()
            .map(|row| row.warnings.len())
            .collect::<Vec<_>>(),
        [0, 1]
    );
}
