use std::io::Read;

use ferulic_tables::{Hints, NumberError, Record, Sheet, Table};
use proptest::prelude::*;

use crate::{assert_refused, cells, gzip, seeded};

const CLEAN: &str = "id,p1,p2,label\na,0.5,1200,E. coli\nb,1.25,3,S. aureus\nc,2,0.125,E. coli\n";

fn shown(text: &str, expected: &[&str]) -> String {
    let rows = cells(text.as_bytes(), expected).unwrap();
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

fn sheet(text: &str, expected: &[&str]) -> Sheet {
    Sheet::from_reader(text.as_bytes(), "s.csv", Hints::expecting(expected)).unwrap()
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
        Table::new(text.as_bytes(), "t", Hints::default())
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
    let indexed = Table::new(&b",a,Unnamed: 0\n0,1,2\n"[..], "t", Hints::default()).unwrap();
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
    let mut table = Table::new(text.as_bytes(), "t.tsv", Hints::expecting(&["a"])).unwrap();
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
        assert_refused(
            Sheet::from_reader(endless, "t", Hints::default()),
            "limit of 16 MiB",
        );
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

#[test]
fn a_header_of_numbers_in_any_order_is_told_from_other_numbers() {
    let names = |text: &str, features: &[String]| {
        let hints = Hints {
            features,
            ..Hints::default()
        };
        Table::new(text.as_bytes(), "t", hints)
            .unwrap()
            .header()
            .names()
            .join(",")
    };
    for (header, rows) in [
        ("barcode,0,1,10,2", "a,0.5,0.5,0,0\nb,0.25,0.25,0.25,0.25\n"),
        ("0,1", "0.9,0.1\n1.0,0.0\n"),
        ("2,1", "0.9,0.1\n1,0\n"),
        ("5096.4,2410.4,7274", "0.1,0.2,0.7\n0,0.5,0.5\n"),
        ("5096.4,2410.4,7274.4", "36,53,23\n55,52,30\n"),
    ] {
        assert_eq!(names(&format!("{header}\n{rows}"), &[]), header);
    }
    assert_eq!(names("0,1\n0.9,0.1\n1,0\n", &[]), "1,2");
    let masses = ["2410", "5096"].map(String::from);
    assert_eq!(names("5096.0,2410.0\n36.5,53\n", &masses), "5096.0,2410.0");
    assert_eq!(names("5096,2411\n36,53\n", &masses), "1,2");
}

#[test]
fn a_value_that_is_asked_for_as_a_column_is_no_header() {
    let long = "isolate,drug,result\na,oxa,R\na,van,S\nb,oxa,S\nb,van,S\n";
    assert_refused(
        sheet(long, &["oxa"]).column("oxa"),
        "a value of column \"drug\"",
    );
}

#[test]
fn an_encoding_is_stated_and_never_guessed() {
    let read = |bytes: &[u8], encoding: &str| {
        let hints = Hints::default().encoded(encoding.parse().unwrap());
        Sheet::from_reader(bytes, "s.csv", hints).map(|sheet| sheet.rows()[1].text(1).to_owned())
    };
    let western = b"id;label\na;sensible\nb;r\xe9sistant\n";
    assert_eq!(read(western, "latin1").unwrap(), "résistant");
    assert_eq!(
        read(b"id,x\na,1\nb,\xc4\xcd\xd2\xa9\n", "gbk").unwrap(),
        "耐药"
    );
    let marked = "\u{feff}id,x\na,1\nb,é\n";
    assert_eq!(read(marked.as_bytes(), "latin1").unwrap(), "é");
    assert_refused(
        read(western, "utf-8"),
        "line 3: this is not UTF-8 text; name its encoding",
    );
    assert_refused(
        read(b"id,x\na,1\nb,\x81 \n", "gbk"),
        "line 3: this is not GBK",
    );
}

#[test]
fn a_web_page_is_refused_by_name() {
    for page in [
        "<html><table>",
        "\u{feff}\n <!DOCTYPE html>",
        "<?xml version=\"1.0\"?><Workbook>",
    ] {
        assert_refused(cells(page.as_bytes(), &[]), "a web page or XML");
    }
}
