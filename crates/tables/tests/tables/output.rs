use std::fs;
use std::io::Write;

use ferulic_tables::{AtomicFile, CsvRows, Hints, Sheet};
use proptest::prelude::*;

use crate::{assert_refused, seeded};

#[test]
fn formulas_stay_text_and_control_characters_go() {
    let mut rows = CsvRows::new();
    for text in [
        "=1+1",
        "\t@SUM(A1)",
        "-1",
        "-",
        "a;=b",
        "\u{1b}[2J",
        "\"x\"",
    ] {
        rows.text(text);
    }
    rows.end_row();
    assert_eq!(
        rows.as_bytes(),
        b"'=1+1,' @SUM(A1),-1,'-,\"a;=b\", [2J,\"\"\"x\"\"\"\n"
    );
}

#[test]
fn a_file_changes_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let permissions = fs::metadata(&path).unwrap().permissions();
    let started = || {
        let mut file = AtomicFile::create(&path).unwrap();
        file.write_all(b"new").and_then(|()| file.flush()).unwrap();
        file
    };
    drop(started());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    started().commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");

    let fresh = folder.path().join("fresh.csv");
    AtomicFile::create(&fresh).unwrap().commit().unwrap();
    assert_eq!(fs::metadata(fresh).unwrap().permissions(), permissions);
    assert_refused(
        AtomicFile::create(folder.path().join("absent/out.csv")),
        "no folder",
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_reads_back_exactly(
        text in "[a1=+@'\",;é-]([a1=+@'\",; é-]{0,6}[a1'\"])?",
        number in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL,
        single in prop::num::f32::NORMAL | prop::num::f32::ZERO,
    ) {
        let mut rows = CsvRows::new();
        rows.text("id").text("x").text("y").end_row();
        rows.text(&text).number(number).single(single).end_row();
        let sheet = Sheet::from_reader(rows.as_bytes(), "out.csv", Hints::default()).unwrap();
        let row = &sheet.rows()[0];
        prop_assert_eq!((row.text(0), row.number(1), row.single(2)), (&*text, Ok(number), Ok(single)));
    }
}
