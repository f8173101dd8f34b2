use ferulic_tables::{Column, DecimalMark};

use crate::{Filter, LabelRules};

fn column(cells: &str) -> Column {
    let cells = cells.split('|').map(String::from).collect();
    Column::new("x", cells, DecimalMark::Unknown, None)
}

#[test]
fn conditions_select_by_value_number_and_date() {
    let dates = "31.12.2017|01.01.2018|31.03.2018|01.01.2019|";
    let cases = [
        ("ward = icu, A3", "ICU|A3|B|", "1100"),
        ("ward!=ICU", "ICU|A3|", "011"),
        ("ward=Ear, nose", "Ear, nose|Eye", "10"),
        ("dose=0.5", "0,5|5|0,50|", "1010"),
        ("dose!=0.5", "0,5|5|0", "011"),
        ("colonies>=500", "1,200|1,300.5|40|None", "1100"),
        ("colonies=1200", "1.200|2,5", "10"),
        ("patient=7", "007|70", "10"),
        ("ward!=", "ICU|NA||None", "1000"),
        ("ward=r\u{e9}a", "re\u{301}a|rea", "10"),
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
            .select(&column(cells))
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
            .select(&column(cells))
            .unwrap_err()
    };
    assert_eq!(failure("age>5", "7|old").row, 1);
    assert!(failure("n>5", "7|1,200").problem.contains("thousands"));
    assert!(
        failure("date=2018-02", "01/02/2018")
            .problem
            .contains("`date_order`")
    );
    for malformed in ["ward", "=ICU", "age>old", "date=..", "date>01/02/2018"] {
        assert!(malformed.parse::<Filter>().is_err(), "{malformed}");
    }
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

#[test]
fn a_comma_in_a_condition_is_refused_only_where_it_could_be_a_number() {
    let check = |condition: &str, cells| {
        condition
            .parse::<Filter>()
            .unwrap()
            .check_commas(&column(cells))
    };
    assert!(
        check("dose=0,5", "0,5|5")
            .unwrap_err()
            .to_string()
            .contains("write 0.5")
    );
    assert!(
        check("n!=1,200", "1200|1")
            .unwrap_err()
            .to_string()
            .contains("write 1200")
    );
    for (condition, cells) in [
        ("dose=0, 5", "0,5|5"),
        ("fold=1,2", "1|2|3"),
        ("fold=1,0", "0|1"),
    ] {
        assert!(check(condition, cells).is_ok(), "{condition}");
    }
}

#[test]
fn the_intermediate_class_is_found_under_any_name() {
    let find = |map: &[(&str, &str)], classes: &str| {
        let map = map
            .iter()
            .map(|&(from, to)| (from.into(), to.into()))
            .collect();
        let rules = LabelRules {
            map,
            ..LabelRules::default()
        };
        rules.intermediate_class(&super::strings(classes))
    };
    assert_eq!(find(&[], "I R S"), Some(0));
    assert_eq!(find(&[], "RESIST SUSC SUSIE"), Some(2));
    assert_eq!(
        find(&[("R", "bad"), ("I", "doubtful")], "S bad doubtful"),
        Some(2)
    );
    assert_eq!(find(&[("I", "R")], "R S"), None);
    assert_eq!(find(&[], "I II III"), None);
}
