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

#[test]
fn only_a_known_extension_is_taken_off_an_id() {
    let names = ["E.coli", "S.aureus_1.txt", "a.DAT", "iso1.A1", "iso2.trace"];
    let all = Folder::with(&names.map(|name| (name, PEAKS)))
        .read("")
        .unwrap();
    assert_eq!(
        all.ids(),
        ["E.coli", "S.aureus_1", "a", "iso1.A1", "iso2.trace"]
    );
    assert_eq!(all.rows[0].identity.aliases, ["E.coli"]);
    assert_eq!(all.rows[4].identity.aliases, ["iso2.trace", "iso2"]);
}

#[test]
fn a_position_comes_from_acqu_or_else_from_the_folder() {
    let folder = Folder::with(&[
        (
            "a/0_A1/1/1SLin/acqu",
            &[ACQU, b"##$PATCHNO= <H10>\n##$SPOTNO= <>\n"].concat(),
        ),
        ("a/0_A1/1/1SLin/fid", &fid(50)),
        ("b/0_B2/1/1SLin/acqu", ACQU),
        ("b/0_B2/1/1SLin/fid", &[0; 1600]),
        ("c/0_C3_1SLin/fid", &fid(50)),
        (
            "d.txt",
            &[&b"#  /data/d/0_D8/1/1SLin/fid\n"[..], &profile(9)].concat(),
        ),
        ("e/E5.txt", &profile(9)),
    ]);
    let all = folder.read("").unwrap();
    assert_eq!(all.positions(), ["H10", "B2", "C3", "D8", ""]);
    assert!(all.reader.has_spots());
    assert!(!folder.read("e").unwrap().reader.has_spots());
}

#[test]
fn text_is_read_in_the_encoding_given() {
    let folder = Folder::with(&[
        ("a.txt", b"2\xa0001,5;9\n2\xa0950,5;4\n7000;1\n"),
        ("b.txt", PEAKS),
    ]);
    let options = ReadOptions {
        encoding: "windows-1252".parse().unwrap(),
        ..Default::default()
    };
    let all = All::of(Reader::open(&[folder.path("")], &options)).unwrap();
    assert_eq!(all.features[0], all.features[1]);
    assert_says(
        &folder.read("").unwrap().rows[0].status,
        &["line 1", "`encoding`"],
    );
}
