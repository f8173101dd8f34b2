use ferulic_tables::{BadCell, Column, DateOrder, DecimalMark, is_missing, same_name};

fn strings(cells: &str) -> Vec<String> {
    cells.split('|').map(String::from).collect()
}

fn parse_column(cells: &[String], order: Option<DateOrder>) -> Result<Vec<Option<i64>>, BadCell> {
    Column::new("date", cells.to_vec(), DecimalMark::Unknown, order).dates()
}

#[test]
fn a_date_is_the_same_day_however_it_is_spelled() {
    let spellings = "2018-03-25|2018/3/25|2018.03.25|20180325|2018-03-25 14:30|2018-03-25T14:30:00+01:00|\
        25.03.2018|25.3.18|25/03/2018|3/25/2018|3/25/18 2:30 PM|25-Mar-18|25 March 2018|Mar 25, 2018|\
        March 25th, 2018|43184|43184,6";
    for cell in strings(spellings) {
        assert_eq!(
            parse_column(&strings(&cell), None).unwrap(),
            [Some(17_615)],
            "{cell}"
        );
    }
}

#[test]
fn the_order_of_dates_is_never_guessed() {
    let read = |cells, order| parse_column(&strings(cells), order);
    let open = read("01/01/1970|02/01/1970", None).unwrap_err();
    assert!(open.row == 1 && open.problem.contains("`date_order`"));
    assert!(read("18-03-05", None).is_err());
    assert_eq!(
        read("02/01/1970", Some(DateOrder::MonthFirst)).unwrap(),
        [Some(31)]
    );
    assert_eq!(
        read("70/01/02", Some(DateOrder::YearFirst)).unwrap(),
        [Some(1)]
    );
    assert_eq!(
        read("02/01/1970||13/01/1970", None).unwrap(),
        [Some(1), None, Some(12)]
    );
    assert_eq!(read("13/01/1970|01/13/1970", None).unwrap_err().row, 1);
    assert_eq!(read("2018-01-01|2018-02-30", None).unwrap_err().row, 1);
}

#[test]
fn cells_are_the_same_whatever_typing_changed() {
    for cells in [
        "ICU|icu| Icu",
        "r\u{e9}a|RE\u{301}A",
        "1|001|1.0|1,00",
        "0|000",
        "a b|A_b|a  b",
    ] {
        let cells = strings(cells);
        assert!(
            cells.iter().all(|cell| same_name(cell, &cells[0])),
            "{cells:?}"
        );
    }
    for (a, b) in [
        ("01", "010"),
        ("1.1", "1.10"),
        ("1", "1,000"),
        ("0", ""),
        ("ab", "a b"),
        ("s01", "s1"),
    ] {
        assert!(!same_name(a, b), "{a} and {b}");
    }
}

#[test]
fn a_column_takes_the_commonest_spelling_with_composed_accents() {
    let cells = strings("icu|ICU|icu|e\u{301}|NA||NA");
    let mut column = Column::new("ward", cells, DecimalMark::Unknown, None);
    assert_eq!(column.unify().len(), 2);
    assert_eq!(column.cells(), strings("icu|icu|icu|\u{e9}|NA|NA|NA"));
}

#[test]
fn what_is_missing_as_text_is_missing_as_a_number() {
    for cell in strings("|NA|None|null|?|<NA>|#NUM!|#SPILL!|#N/A|nan") {
        let number = DecimalMark::Point.parse::<f64>(&cell);
        assert!(
            is_missing(&cell) && number == Err(ferulic_tables::NumberError::Missing),
            "{cell}"
        );
    }
    assert!(!is_missing("#7") && !is_missing("0"));
}
