//! What is no spectrum, and what it may not change.

use super::*;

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
fn a_stray_file_changes_no_id() {
    let members: Members = &[
        ("A1.gif", b"GIF89a"),
        ("A1.txt", PEAKS),
        ("A2.txt", PEAKS),
        ("A2.xml", b"<result/>"),
        ("A3.csv", b"id,label\na,R\nb,S\n"),
        ("A3.dat", b"\0\x01"),
        ("A3.txt", PEAKS),
    ];
    let folder = Folder::with(&[("x.tar", &tar(members))]);
    for all in [Folder::with(members).read(""), folder.read("x.tar")] {
        let all = all.unwrap();
        assert_eq!(all.ids(), ["A1", "A2", "A3"]);
        assert_says(all.reader.notes().concat(), &["4 files"]);
    }
}

#[test]
fn a_ruined_spectrum_is_not_taken_for_a_document() {
    let prose = &b"The export failed"[..];
    for (name, content, is_document) in [
        ("metapsilosis_2.txt", prose, false),
        ("urology_17.txt", b"", false),
        ("log_phase_3.txt", b"", false),
        ("method_2.mzML", b"", false),
        ("README.txt", b"", true),
        ("notes_2024.txt", prose, true),
        ("PlateLog.txt", prose, true),
        ("md5sums.txt", prose, true),
    ] {
        let all = Folder::with(&[(name, content), ("0.txt", PEAKS)])
            .read("")
            .unwrap();
        let expected: &[&str] = if is_document {
            &["ok"]
        } else {
            &["ok", "damaged"]
        };
        assert_eq!(all.statuses(), expected, "{name}");
    }
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let external = mzml(&[("1", 2001.0)]).replace("MS:1000521", "IMS:1000101");
    for (name, content, format) in [
        ("a.tar.bz2", &b"BZh"[..], "bzip2"),
        ("a.npz", &zip(&[("x.npy", b"")]), ".npz"),
        ("a.btmsp", &zip(&[("x", b"")]), ".btmsp"),
        ("a.CDF", b"", "netCDF"),
        ("a", b"CDF\x01\0\0", "netCDF"),
        ("a.xml", b"<mzData/>", "mzData"),
        ("a.mzML", external.as_bytes(), "imzML"),
    ] {
        let folder = Folder::with(&[(name, content)]);
        assert_says(folder.read(name).unwrap_err(), &[name, format, "not read"]);
        folder.add("b.txt", PEAKS);
        let all = folder.read("").unwrap();
        assert_eq!(all.ids(), ["b"]);
        assert_says(all.reader.notes().concat(), &[name, format]);
    }
}

#[test]
fn a_d_folder_is_named_once() {
    let folder = Folder::with(&[
        ("A1.d/analysis.tsf", b""),
        ("A1.d/analysis.tsf_bin", b""),
        ("A1.d/1.m/lock.txt", b""),
        ("A1.mzML", mzml(&[("1", 2001.0)]).as_bytes()),
    ]);
    let all = folder.read("").unwrap();
    assert_eq!((all.ids(), all.reader.notes().len()), (vec!["A1"], 1));
    assert_says(
        all.reader.notes().concat(),
        &["\"A1.d\": Bruker .d", "mzML"],
    );
    assert_says(folder.read("A1.d").unwrap_err(), &["timsTOF"]);
}
