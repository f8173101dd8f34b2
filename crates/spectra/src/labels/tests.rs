use super::dates::parse_column;
use super::*;

fn strings(cells: &str) -> Vec<String> {
    cells.split('|').map(String::from).collect()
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
    assert!(open.row == 1 && open.problem.contains("--date-order"));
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
fn conditions_select_by_value_number_and_date() {
    let dates = "31.12.2017|01.01.2018|31.03.2018|01.01.2019|";
    let cases = [
        ("ward = icu, A3", "ICU|A3|B|", "1100"),
        ("ward!=ICU", "ICU|A3|", "011"),
        ("ward=Ear, nose", "Ear, nose|Eye", "10"),
        ("fold=1", "1|1.0|10", "110"),
        ("age>=18", "17,5|18|100|NA", "0110"),
        ("age<18", "17,5|18|100|NA", "1000"),
        ("year=2016..2017", "2015|2016|2017|2018", "0110"),
        ("date=2018", dates, "01100"),
        ("date=2018-03", dates, "00100"),
        ("date=2018..", dates, "01110"),
        ("date=..2018-03", dates, "11100"),
        ("date>2018", dates, "00010"),
        ("date<2018-03-31", dates, "11000"),
        ("date>=2018", "20171231|20180101", "01"),
    ];
    for (condition, cells, expected) in cases {
        let passed = condition
            .parse::<Filter>()
            .unwrap()
            .select(&strings(cells), None)
            .unwrap();
        let shown: String = passed
            .into_iter()
            .map(|passed| if passed { '1' } else { '0' })
            .collect();
        assert_eq!(shown, expected, "{condition}");
    }
    let failure = |condition: &str, cells| {
        condition
            .parse::<Filter>()
            .unwrap()
            .select(&strings(cells), None)
            .unwrap_err()
    };
    assert_eq!(failure("age>5", "7|old").row, 1);
    assert!(
        failure("date=2018-02", "01/02/2018")
            .problem
            .contains("--date-order")
    );
    for malformed in ["ward", "=ICU", "age>old", "date=..", "date>01/02/2018"] {
        assert!(malformed.parse::<Filter>().is_err(), "{malformed}");
    }
}

#[test]
fn groups_merge_along_chains_of_shared_samples() {
    let mut groups = strings("a|b|b|c|d");
    let given_up = close_groups(&mut groups, &[&strings("1|1|2|2|3")]);
    assert_eq!((groups, given_up), (strings("a|a|a|a|d"), strings("b|c")));
}

#[test]
fn rules_survive_storage_and_refuse_what_they_do_not_know() {
    let stored = r#"{"label":"x","map":[["a","b"]],"intermediate":"drop","species":["E. coli"],"species_column":null}"#;
    let rules: LabelRules = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&rules).unwrap(), stored);
    assert!(serde_json::from_str::<LabelRules>(&stored.replace("label", "lable")).is_err());
    let twice = LabelRules {
        map: vec![("a".into(), "b".into()), ("a".into(), "c".into())],
        ..rules
    };
    assert!(twice.validate().is_err());
}
