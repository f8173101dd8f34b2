use std::io::Read;

use ferulic_tables::{NumberError, Record, Sheet, Table};
use proptest::prelude::*;

use crate::{assert_refused, cells, gzip, seeded};

const CLEAN: &str = "id,p1,p2,label\na,0.5,1200,E. coli\nb,1.25,3,S. aureus\nc,2,0.125,E. coli\n";

fn shown(text: &str, expected: &[&str]) -> String {
    let rows = cells(text.as_bytes(), expected).unwrap();
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

fn sheet(text: &str, expected: &[&str]) -> Sheet {
    Sheet::from_reader(text.as_bytes(), "s.csv", expected).unwrap()
}

#[test]
fn saved_and_typed_forms_read_as_the_clean_file() {
    let european = CLEAN
        .replace(',', ";")
        .replace("0.", "0,")
        .replace("1.", "1,");
    let forms = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(",E. coli", ", \"E. coli\""),
        CLEAN.replace("0.5", "\u{a0}0.5\u{200b}"),
        CLEAN.replace("1200", "\"1,200\""),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        CLEAN.lines().map(|line| format!(",,{line}\n")).collect(),
        CLEAN.replace("b,", "id,p1,p2,label\nb,"),
        european.replace("1200", "1.200"),
        european.replace("1200", "1 200,0"),
        european.replace(';', "\t"),
        format!("sep=;\n{european}"),
        format!("Run 3, bench 2;;;\n;;;\n{european}"),
        format!("\u{feff}{CLEAN}"),
        format!("Peaks\n\n{CLEAN}"),
        format!("Peaks, run 3, bench 2\nExported:,2024-03-01,,\n{CLEAN}"),
        format!("# a,b;c\n# made, by, hand, today\n{CLEAN}# the end\n"),
        format!("# {CLEAN}"),
    ];
    for form in forms {
        assert_eq!(shown(&form, &[]), CLEAN, "{form:?}");
        assert_eq!(shown(&form, &["LABEL"]), CLEAN, "{form:?}");
    }
}

#[test]
fn utf16_and_gzip_read_as_the_clean_file() {
    let marked = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for form in [gzip(&little), little, big, gzip(CLEAN.as_bytes())] {
        assert_eq!(
            cells(&form, &[]).unwrap(),
            cells(CLEAN.as_bytes(), &[]).unwrap()
        );
    }
}

#[test]
fn a_first_row_of_numbers_is_a_header_only_if_it_looks_like_one() {
    let data = "5,0,3,1,0,0,2,9\n0,0,1,4,0,7,2,2\n";
    let is_named = |text: &str| {
        Table::new(text.as_bytes(), "t", &[])
            .unwrap()
            .header()
            .is_named()
    };
    assert!(!is_named(data));
    assert!(!is_named("1,2,3\n4,5,6\n"));
    assert!(!is_named("0.1,0.9\n0.8,0.2\n"));
    assert!(!is_named("1,oops,3\n4,5,6\n7,8,9\n"));
    assert!(!is_named("a1,0.5,0.25\na2,0.1,0.3\n"));
    assert!(is_named(&format!(
        "2000,2003,2006,2009,2012,2015,2018,2021\n{data}"
    )));
    assert!(is_named(&format!("0,1,2,3,4,5,6,7\n{data}")));
    assert!(is_named(",0,1\n0,0.3,0.7\n1,0.6,0.4\n"));
}

#[test]
fn other_tools_layouts_are_read() {
    assert_eq!(shown("0,5;1,5\n2,5;3,5\n", &[]), "1,2\n0.5,1.5\n2.5,3.5\n");
    assert_eq!(shown("score\n0,5\n0,25\n1\n", &[]), "score\n0.5\n0.25\n1\n");
    assert_eq!(shown("# a b\n 1e0   2\n 4 3.5\n", &[]), "a,b\n1,2\n4,3.5\n");
    assert_eq!(
        shown("\"a\" \"b\"\n\"x\" 1 2\n\"y\" 3 4\n", &[]),
        ",a,b\nx,1,2\ny,3,4\n"
    );
    assert_eq!(
        shown("species\nE. coli\nS. aureus\n", &[]),
        "species\nE. coli\nS. aureus\n"
    );
    let indexed = Table::new(&b",a,Unnamed: 0\n0,1,2\n"[..], "t", &[]).unwrap();
    assert_eq!(
        [0, 1, 2].map(|column| indexed.header().is_unnamed(column)),
        [true, false, true]
    );
}

#[test]
fn a_sheet_without_a_header_keeps_its_first_row() {
    let report = "A1;not reliable identification\nA2;E. coli\nA3;S. aureus\n";
    assert_eq!(
        sheet(report, &["2"]).column("1").unwrap(),
        ["A1", "A2", "A3"]
    );
    let repeated = sheet("A1,R\nA2,S\nA3,R\n", &["result"]);
    assert_eq!(repeated.rows().len(), 3);
    assert_refused(repeated.column("result"), "no header");
}

#[test]
fn a_sheet_pads_short_rows_and_merges_columns_that_agree() {
    let typed = sheet("id,drug,Drug ,drug\na,R,x\nb,,y,S\nc\n", &[]);
    assert_eq!(typed.column("drug").unwrap(), ["R", "S", ""]);
    assert_eq!(typed.column("Drug").unwrap(), ["x", "y", ""]);
    assert_refused(typed.column("DRUG"), "line 2: two columns");
    assert_refused(typed.header().require("drug"), "columns 2 and 4");
    assert_refused(typed.column("durg"), "did you mean \"drug\"");
}

#[test]
fn faults_name_their_line() {
    for end in ["\n", "\r\n", "\r"] {
        let read = |text: &str| cells(text.replace('\n', end).as_bytes(), &[]);
        assert_refused(
            read("Title\n\nid,a,b\nx,1,2\n\n\ny,3\n"),
            "t.csv, line 7: 2 cells",
        );
        assert_refused(read("id,a\n\"x\ny\",1\nw,2\nz,1,2\n"), "line 5: 3 cells");
        assert_refused(
            read("id,a\nx,1\n\ny,\"2\nz,3\n"),
            "line 4: a quotation mark",
        );
    }
    assert_refused(
        cells(b"id,a\nx,1\nM\xfcller,2\n", &[]),
        "line 3: this is not UTF-8",
    );
    assert_refused(cells(b"\n ,\n", &[]), "empty");
    assert_refused(cells(b"\xd0\xcf\x11\xe0\xa1\xb1", &[]), ".xls");
    let packed = gzip(CLEAN.as_bytes());
    assert_refused(cells(&packed[..packed.len() - 9], &[]), "cannot read");
}

#[test]
fn a_cell_that_is_no_number_says_why() {
    let text = "a\tb\tc\td\te\tf\n1,234\tNA\t1e39\t1,2,3\t−7\t\n";
    let mut table = Table::new(text.as_bytes(), "t.tsv", &["a"]).unwrap();
    let mut record = Record::new();
    table.read_row(&mut record).unwrap();
    use NumberError::{Ambiguous, Infinite, Missing, Text};
    let expected = [
        Err(Ambiguous),
        Err(Missing),
        Err(Infinite),
        Err(Text),
        Ok(-7.0),
        Err(Missing),
    ];
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|column| record.single(column)),
        expected
    );
    assert_refused(
        table.header().number(&record, 1),
        "line 2: \"NA\" in column \"b\" is a missing",
    );
}

#[test]
fn an_endless_line_is_refused() {
    for start in ["", "a,b\n1,2\n", "a,b\n1,\""] {
        let endless = start.as_bytes().chain(std::io::repeat(b'7'));
        assert_refused(Sheet::from_reader(endless, "t", &[]), "limit of 16 MiB");
    }
}

#[test]
fn line_ends_may_fall_between_reads() {
    let text: String = (0..60_000)
        .map(|row| format!("r{row},{}\r\n", row % 7))
        .collect();
    let long = sheet(&format!("id,n\r\n{text}"), &[]);
    assert_eq!(long.rows().len(), 60_000);
    assert!(
        long.rows()
            .iter()
            .zip(2..)
            .all(|(row, line)| row.line() == line)
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn numbers_read_as_the_standard_library_reads_them(values in prop::collection::vec(-1e9..1e9f64, 12), digits in 0..9usize) {
        let spelled: Vec<String> = values.iter().map(|value| format!("{:.digits$}", value / 10f64.powi(digits as i32))).collect();
        let plain: String = spelled.chunks(3).map(|row| row.join(";") + "\n").collect();
        let expected: Vec<String> = spelled.iter().map(|text| text.parse::<f64>().unwrap().to_string()).collect();
        for text in [plain.replace('.', ","), plain.replace(';', ","), plain] {
            prop_assert_eq!(&cells(format!("a;b;c\n{text}").replace(';', if text.contains(';') { ";" } else { "," }).as_bytes(), &[]).unwrap()[1..].concat(), &expected);
        }
    }

    #[test]
    fn any_text_gives_rows_of_the_header_width_or_an_error(text in "[a1,;.\"'=# \t\r\n\u{a0}-]{0,60}") {
        match cells(text.as_bytes(), &["a"]) {
            Ok(rows) => prop_assert!(!rows[0].is_empty()),
            Err(error) => prop_assert!(error.to_string().contains("t.csv")),
        }
    }
}
