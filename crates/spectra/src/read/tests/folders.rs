use super::*;
use crate::{Recipe, SpectrumKind};

#[test]
fn a_damaged_file_keeps_its_place_and_its_neighbours_their_ids() {
    let folder = Folder::with(&[("a.txt", &profile(100)), ("c.txt", &profile(300))]);
    let sound = folder.read("").unwrap().features;
    assert_ne!(sound[0], sound[1]);
    for damage in [
        &b""[..],
        b"rubbish",
        b"\0\xff\x01",
        b"2000 1\n2001",
        b"2000 1\n2001 2\n",
    ] {
        folder.add("b.txt", damage);
        let all = folder.read("").unwrap();
        assert_eq!(all.ids(), ["a", "b", "c"]);
        assert_eq!(all.statuses(), ["ok", "damaged", "ok"]);
        assert_eq!(all.features, sound);
        assert_says(
            all.rows[1].messages().next().unwrap(),
            &["b.txt", "damaged: "],
        );
    }
}

#[test]
fn a_failed_spot_has_no_signal_and_half_a_spot_is_damaged() {
    let folder = Folder::with(&[
        ("a/fid", &[0; 1600]),
        ("a/acqu", ACQU),
        ("b/fid", &fid(50)),
        ("b/acqu", ACQU),
        ("b/acqus", b"ignored beside acqu"),
        ("c/fid", &fid(50)),
        ("d/acqus", ACQU),
    ]);
    let all = folder.read("").unwrap();
    assert_eq!(all.ids(), ["a", "b", "c", "d"]);
    assert_eq!(all.statuses(), ["no signal", "ok", "damaged", "damaged"]);
    assert_eq!(all.features.len(), 1);
    assert_says(&all.rows[2].status, &["no acqu"]);
    assert_says(&all.rows[3].status, &["no fid"]);
}

#[test]
fn stray_files_are_passed_over_and_listed() {
    let folder = Folder::with(&[
        ("run/A1.txt", &profile(100)),
        ("run/._A1.txt", b"\0\x05"),
        ("__MACOSX/run/A1.txt", b"\0\x05"),
        (".DS_Store", b"\0"),
        ("README.txt", b"Plates of 3 May"),
        ("flex.log", b"1 2\n3 4\n"),
        ("isolates.csv", b"id,label\nA1,R\n"),
        ("method.xml", b"<Method/>"),
        ("numbers.csv", b"1,0\n2,1\n"),
    ]);
    let options = ReadOptions {
        exclude: vec![folder.path("run/../numbers.csv")],
        ..Default::default()
    };
    let survey = survey(&[folder.path("")], &options).unwrap();
    assert_eq!((survey.spectra, survey.usable), (1, 1));
    assert_eq!(survey.first_ids, ["run/A1"]);
    let expected = [
        "README.txt",
        "flex.log",
        "isolates.csv",
        "method.xml",
        "numbers.csv",
    ];
    let listed: Vec<_> = survey
        .passed_over
        .iter()
        .map(|stray| PathBuf::from(&stray.path))
        .collect();
    assert_eq!(listed, expected.map(|name| folder.path(name)));
}

#[test]
fn input_without_spectra_is_an_error_that_says_what_it_is() {
    let folder = Folder::with(&[("run.xml", b"<?xml version='1.0'?><AcmeExport/>")]);
    for name in ["", "run.xml"] {
        assert_says(
            folder.read(name).unwrap_err(),
            &["run.xml", "AcmeExport", "mzML", "Bruker"],
        );
    }
    for name in ["empty.csv", "empty.mzML"] {
        folder.add(name, "");
        assert_says(folder.read(name).unwrap_err(), &["no spectra", name]);
    }
    assert_says(
        folder.read("absent").unwrap_err(),
        &["cannot read", "absent"],
    );
}

#[test]
fn ids_are_paths_and_never_collide() {
    let folder = Folder::with(&[
        ("one/x.txt", PEAKS),
        ("one/deep/y.1", PEAKS),
        ("one/z.TXT.gz", &gzip(PEAKS)),
        ("two/x.csv", PEAKS),
    ]);
    assert_eq!(folder.read("one").unwrap().ids(), ["deep/y.1", "x", "z"]);
    assert_eq!(folder.read("one/z.TXT.gz").unwrap().ids(), ["z"]);
    let paths = ["one", "two", "one"].map(|name| folder.path(name));
    let all = All::of(Reader::open(&paths, &ReadOptions::default())).unwrap();
    let ids = all.ids();
    assert!(ids.len() == 4 && ids[1].ends_with("one/x.txt") && ids[3].ends_with("two/x.csv"));
    assert!(all.rows[1].identity.aliases.contains(&"x".into()));
}

#[test]
fn spectra_in_one_xml_file_are_told_apart() {
    let folder = Folder::with(&[
        (
            "many.mzml",
            mzml(&[("A1", 2001.0), ("007", 2004.0)]).as_bytes(),
        ),
        ("single", mzml(&[("B2", 2007.0)]).as_bytes()),
    ]);
    let all = folder.read("").unwrap();
    assert_eq!(all.ids(), ["many#A1", "many#007", "single"]);
    assert!((0..3).all(|row| all.features[row][row] == 1.0));
}

#[test]
fn biotyper_replicates_share_their_laboratory_number() {
    let listed = "\u{feff}{\"Analytes\":[{\"AnalyteUid\":\"u1\",\"AnalyteId\":\"KPN336\"}]}";
    let members: Members = &[
        ("p/u1/0_A1/1/1SLin/fid", &fid(50)),
        ("p/u1/0_A1/1/1SLin/acqu", ACQU),
        ("p/u1/info", br#"{"AnalyteUid":"u1","AnalyteId":"336"}"#),
        ("p/u2/0_A2/1/1SLin/acqu", ACQU),
        ("p/u2/0_A2/1/1SLin/fid", &fid(90)),
        ("p/u2/info", br#"{"AnalyteUid":"u2","AnalyteId":"337"}"#),
        ("p/runInfo.json", listed.as_bytes()),
    ];
    let folder = Folder::with(members);
    folder.add("p.tar", tar(members));
    for name in ["p", "p.tar", "p/u1/0_A1/1/1SLin/fid"] {
        let all = folder.read(name).unwrap();
        let first = &all.rows[0].identity;
        assert!(first.id.ends_with("u1/0_A1/1/1SLin"), "{first:?}");
        assert_eq!(first.sample.as_deref(), Some("KPN336"));
        assert!(
            ["KPN336", "336", "u1"]
                .iter()
                .all(|&alias| first.aliases.contains(&alias.into()))
        );
        assert!(
            all.rows[1..]
                .iter()
                .all(|row| row.identity.sample.as_deref() == Some("337"))
        );
    }
}

#[test]
fn a_model_of_profiles_refuses_a_peak_list_unless_told_otherwise() {
    let folder = Folder::with(&[("peaks.txt", PEAKS), ("trace.txt", &profile(9))]);
    let driams = recipe_space("driams");
    assert_says(
        folder.read_for("peaks.txt", &driams).unwrap_err(),
        &["peaks.txt", "peak list"],
    );
    assert_eq!(
        folder.read_for("", &driams).unwrap().statuses(),
        ["damaged", "ok"]
    );
    assert_eq!(
        folder.read("peaks.txt").unwrap().reader.space(),
        &recipe_space("peaks")
    );
    let options = ReadOptions {
        kind: Some(SpectrumKind::Peaks),
        ..Default::default()
    };
    let all = All::of(Reader::open(&[folder.path("")], &options)).unwrap();
    assert_eq!(all.statuses(), ["ok", "ok"]);
    let error = folder
        .read_for("trace.txt", &FeatureSpace::unnamed(6000))
        .unwrap_err();
    assert_says(error, &["trace.txt", "no recipe"]);
}

#[test]
fn a_dense_trace_is_a_profile_whatever_its_file_declares() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let point = |(point, count): (usize, u32)| [2000.0 + 0.5 * point as f32, count as f32];
    let peaks: Vec<u8> = counts(9)
        .enumerate()
        .flat_map(point)
        .flat_map(f32::to_be_bytes)
        .collect();
    let flagged = format!(
        "<mzXML><scan num='1' centroided='1' peaksCount='400'><peaks precision='32'>{}</peaks></scan></mzXML>",
        BASE64_STANDARD.encode(peaks)
    );
    let folder = Folder::with(&[
        ("flagged.mzXML", flagged.as_bytes()),
        ("trace.txt", &profile(9)),
    ]);
    let [flagged, trace] = ["flagged.mzXML", "trace.txt"].map(|name| folder.read(name).unwrap());
    assert_eq!(flagged.reader.space(), &recipe_space("driams"));
    assert_eq!(flagged.features, trace.features);
}

#[test]
fn binned_files_are_never_preprocessed_again() {
    let values: Vec<f32> = (0..6000).map(|bin| bin as f32 / 7.0).collect();
    let rows = values
        .iter()
        .enumerate()
        .map(|(bin, value)| format!("{bin} {value}\n"));
    let text = format!("bin_index binned_intensity\n{}", rows.collect::<String>());
    let folder = Folder::with(&[("code.txt", text.as_bytes())]);
    let all = folder.read("code.txt").unwrap();
    assert_eq!(
        (all.reader.space(), &all.features[0]),
        (&recipe_space("driams"), &values)
    );
    let error = folder
        .read_for("", &recipe_space("maldiamrkit"))
        .unwrap_err();
    assert_says(error, &["code.txt", "driams", "maldiamrkit"]);
}

#[test]
fn preprocessed_files_are_only_binned() {
    let folder = Folder::with(&[("a.txt", &profile(100))]);
    let options = ReadOptions {
        preprocessed: true,
        ..Default::default()
    };
    let all = All::of(Reader::open(&[folder.path("")], &options)).unwrap();
    assert_eq!(all.reader.space(), &recipe_space("driams"));
    assert_eq!(
        all.features[0][1],
        counts(100).skip(6).take(6).sum::<u32>() as f32
    );
}

#[test]
fn a_few_missing_points_are_left_out_with_a_warning() {
    let with_missing = |rows| [profile(100), b"NaN NaN\n".repeat(rows)].concat();
    let folder = Folder::with(&[
        ("a.txt", &profile(100)),
        ("b.txt", &with_missing(2)),
        ("c.txt", &with_missing(50)),
    ]);
    let all = folder.read("").unwrap();
    assert_eq!(all.statuses(), ["ok", "ok", "damaged"]);
    assert_eq!(all.features[0], all.features[1]);
    assert_says(&all.rows[1].warnings[0], &["2 of 402 points"]);
}

#[test]
fn a_selection_skips_files_and_keeps_what_alignment_needs() {
    let folder = Folder::with(&[("a.txt", &profile(100)), ("b.txt", b"never parsed")]);
    let recipe = Some(Recipe::resolve("driams-aligned").unwrap());
    let options = ReadOptions {
        recipe,
        ..Default::default()
    };
    let selection = Selection {
        wanted: Some(&|identity| identity.id == "a"),
        keep_prepared: true,
    };
    let all = All::of(Reader::open_with(
        &[folder.path("")],
        None,
        &options,
        selection,
    ))
    .unwrap();
    assert_eq!(all.ids(), ["a"]);
    let preprocessing = all.reader.space().preprocessing().unwrap();
    let again = preprocessing
        .bin(all.rows[0].prepared.as_ref().unwrap())
        .unwrap();
    assert_eq!(again.values, all.features[0]);
}

#[test]
fn many_files_come_in_order_in_bounded_batches() {
    let folder = Folder::with(&[]);
    for file in 0..600 {
        folder.add(
            &format!("{file:03}.txt"),
            format!("{} 1\n", 2001 + 3 * file),
        );
    }
    let reader = Reader::open(&[folder.path("")], &ReadOptions::default()).unwrap();
    assert_eq!(reader.expected_rows(), Some(600));
    let mut file = 0;
    for batch in reader.map(Result::unwrap) {
        assert!(batch.rows.len() <= 256);
        for (row, features) in batch.rows.iter().zip(batch.features.outer_iter()) {
            assert_eq!(
                (&row.identity.id, features[file]),
                (&format!("{file:03}"), 1.0)
            );
            file += 1;
        }
    }
    assert_eq!(file, 600);
}
