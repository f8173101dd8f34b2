use std::io::{Cursor, Write};

use ferulic_tables::{Hints, Sheet};

use crate::{assert_refused, cells};

/// A workbook whose worksheets have this XML inside `sheetData`. Style 1 is a date.
fn workbook(worksheets: &[&str]) -> Vec<u8> {
    let each = |entry: fn(usize) -> String| (1..=worksheets.len()).map(entry).collect::<String>();
    let sheets = each(|n| format!(r#"<sheet name="s{n}" sheetId="{n}" r:id="r{n}"/>"#));
    let relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let links = each(|n| {
        format!(r#"<Relationship Id="r{n}" Type="@/worksheet" Target="worksheets/s{n}.xml"/>"#)
    });
    let root = r#"<Relationship Id="w" Type="@/officeDocument" Target="xl/workbook.xml"/>"#;
    let mut parts = vec![
        (
            "_rels/.rels".to_owned(),
            format!("<Relationships>{root}</Relationships>"),
        ),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="@"><sheets>{sheets}</sheets></workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            format!("<Relationships>{links}</Relationships>"),
        ),
        (
            "xl/styles.xml".into(),
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#
                .into(),
        ),
    ];
    for (rows, n) in worksheets.iter().zip(1..) {
        parts.push((
            format!("xl/worksheets/s{n}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive
            .write_all(xml.replace('@', relation).as_bytes())
            .unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn text(place: &str, text: &str) -> String {
    format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

fn results() -> String {
    let header = [text("B3", "ID"), text("C3", "date"), text("D3", "result")].concat();
    let first = format!(
        r#"<c r="B4"><v>336</v></c><c r="C4" s="1"><v>43160</v></c>{}"#,
        text("D4", "R")
    );
    format!(
        r#"<row>{}</row><row>{header}</row><row>{first}</row><row><c r="B6"><v>1.234</v></c></row>"#,
        text("A1", "March")
    )
}

#[test]
fn the_worksheet_with_the_wanted_column_is_read_as_typed() {
    let cover = format!(
        "<row>{}{}</row><row>{}{}</row>",
        text("A1", "a"),
        text("B1", "b"),
        text("A2", "c"),
        text("B2", "d")
    );
    let bytes = workbook(&["", &cover, &results()]);
    let expected = [
        ["ID", "date", "result"],
        ["336", "2018-03-01", "R"],
        ["1.234", "", ""],
    ];
    assert_eq!(cells(&bytes, &["Result"]).unwrap(), expected);
    let sheet = Sheet::from_reader(&bytes[..], "s.xlsx", Hints::expecting(&["result"])).unwrap();
    assert_eq!(sheet.column("id").unwrap(), ["336", "1.234"]);
    assert_eq!(sheet.rows()[1].line(), 6);
}

#[test]
fn a_cell_in_the_far_corner_costs_one_row() {
    let bytes = workbook(&[&format!(
        "{}<row>{}</row>",
        results(),
        text("XFD1048576", "x")
    )]);
    let sheet = Sheet::from_reader(&bytes[..], "s.xlsx", Hints::expecting(&["result"])).unwrap();
    assert_eq!(sheet.column("result").unwrap(), ["R", "", ""]);
}

#[test]
fn a_workbook_that_is_cut_short_is_refused() {
    let bytes = workbook(&[&results()]);
    for length in (8..bytes.len()).step_by(97) {
        assert_refused(cells(&bytes[..length], &[]), "not a readable .xlsx");
    }
}
