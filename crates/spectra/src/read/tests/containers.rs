//! Files of several spectra: their ids, aliases and positions.

use super::*;

fn aliases(row: &Row) -> Vec<&str> {
    row.identity.aliases.iter().map(String::as_str).collect()
}

fn read_file(name: &str, content: impl AsRef<[u8]>) -> All {
    Folder::with(&[(name, content.as_ref())]).read("").unwrap()
}

const PAIR: &str = "<peaks>RPogAD+AAAA=</peaks>";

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
    assert_eq!(all.positions(), ["A1", "", "B2"]);
    assert!((0..3).all(|row| all.features[row][row] == 1.0));
}

#[test]
fn a_scan_number_is_no_alias_and_a_name_is() {
    let ids = ["1", "scan=2", "17", "iso4", "20431"].map(|id| (id, 2001.0));
    let all = read_file("4.mzML", mzml(&ids));
    let own: Vec<_> = all
        .rows
        .iter()
        .map(|row| aliases(row)[2..].concat())
        .collect();
    assert_eq!(own, ["", "", "", "iso4", "20431"]);
    let scans =
        format!("<mzXML><scan num='1'>{PAIR}</scan><scan num='20431'>{PAIR}</scan></mzXML>");
    let all = read_file("4.mzXML", scans);
    assert_eq!(all.ids(), ["4#1", "4#20431"]);
    assert!(all.rows.iter().all(|row| aliases(row) == ["4.mzXML", "4"]));
}

#[test]
fn repeated_ids_are_counted_until_they_differ() {
    let ids = ["a", "a#2", "a", "a"].map(|id| (id, 2001.0));
    let all = read_file("p.mzML", mzml(&ids));
    assert_eq!(all.ids(), ["p#a", "p#a#2", "p#a#2#2", "p#a#3"]);
    assert_eq!(all.rows[3].warnings, [Warning::RepeatedName("a".into())]);
}

#[test]
fn a_declared_spot_is_the_position_and_an_alias() {
    let spectra = mzml(&[("scan=1", 2001.0), ("scan=2", 2004.0), ("scan=3", 2007.0)])
        .replace("id='scan=1'", "id='scan=1' spotID='iso.A01'")
        .replace("id='scan=2'", "id='scan=2' spotID='2'")
        .replace(
            "id='scan=3' defaultArrayLength='1'>",
            "id='scan=3'><userParam name='MALDI spot identifier' value='B7'/>",
        );
    let all = read_file("p.mzML", spectra);
    assert_eq!(all.positions(), ["A1", "2", "B7"]);
    assert_eq!(
        aliases(&all.rows[0])[2..],
        ["p#iso.A01", "iso.A01", "p#A1", "A1"]
    );
    assert_eq!(aliases(&all.rows[1])[2..], ["p#2"]);
    let scan = format!("<mzXML><scan num='1'><maldi spotID='C3'/>{PAIR}</scan></mzXML>");
    assert_eq!(read_file("p.mzXML", scan).positions(), ["C3"]);
}

#[test]
fn fragments_are_left_out_even_without_a_level() {
    let whole = mzml(&[("whole", 2001.0), ("other", 2004.0), ("last", 2007.0)]);
    let start = "id='other' defaultArrayLength='1'>";
    for (added, is_fragment) in [
        (
            "<precursorList count='1'><precursor/></precursorList>",
            true,
        ),
        ("<cvParam accession='MS:1000580'/>", true),
        ("<precursorList count='0'/>", false),
        (
            "<cvParam accession='MS:1000511' value='1'/><precursorList/>",
            false,
        ),
    ] {
        let all = read_file("p.mzML", whole.replace(start, &format!("{start}{added}")));
        assert_eq!(all.ids().contains(&"p#other"), !is_fragment, "{added}");
    }
    let scan = format!("<mzXML><scan num='1'><precursorMz>900</precursorMz>{PAIR}</scan></mzXML>");
    assert_says(&read_file("p.mzXML", scan).rows[0].status, &["no MS1"]);
}

#[test]
fn xml_is_read_in_the_encoding_that_it_marks_or_declares() {
    let spectra = mzml(&[("é1", 2001.0), ("é2", 2004.0)]);
    let declared = |name| format!("<?xml version='1.0' encoding='{name}'?>{spectra}");
    let marked = format!("\u{feff}{}", declared("UTF-16"));
    let units = || marked.encode_utf16();
    for bytes in [
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
        format!("\u{feff}{spectra}").into_bytes(),
        encoding_rs::WINDOWS_1252
            .encode(&declared("ISO-8859-1"))
            .0
            .into_owned(),
    ] {
        for name in ["p.mzML", "p.xml"] {
            let all = read_file(name, &bytes);
            assert_eq!(all.ids(), ["p#é1", "p#é2"]);
            assert_eq!((all.features[0][0], all.features[1][1]), (1.0, 1.0));
        }
    }
}

#[test]
fn each_list_of_an_mgf_file_is_a_row() {
    let mgf = "# plate\nCOM=x\nBEGIN IONS\nTITLE=iso1\n2001 9 1+\nEND IONS\n\n\
        BEGIN IONS\nPEPMASS=0\n2004\t4\nEND IONS\nBEGIN IONS\nTITLE=B2\nEND IONS\n\
        BEGIN IONS\nPEPMASS=1200.5 80\n2004 4\nEND IONS\nBEGIN IONS\n2004 x\nEND IONS\n";
    for (name, end) in [("p.mgf", "\n"), ("p.MGF", "\r"), ("p", "\r\n")] {
        let all = read_file(name, mgf.replace('\n', end));
        assert_eq!(all.ids(), ["p#iso1", "p#2", "p#B2", "p#4", "p#5"]);
        assert_eq!(
            all.statuses(),
            ["ok", "ok", "no signal", "damaged", "damaged"]
        );
        assert_eq!((all.features[0][0], all.features[1][1]), (1.0, 1.0));
        assert_says(&all.rows[3].status, &["fragment"]);
        assert_says(&all.rows[4].status, &["line 20"]);
    }
    assert_says(
        &read_file("p.txt", mgf).rows[0].status,
        &["several spectra"],
    );
    let one = "BEGIN IONS\n2001 9\nEND IONS\n";
    assert_eq!(read_file("p.txt", one).features[0][0], 1.0);
    let cut = read_file("p.mgf", format!("{one}{one}BEGIN IONS\n2001 9\n"));
    assert_eq!(cut.statuses(), ["ok", "ok", "damaged"]);
}
