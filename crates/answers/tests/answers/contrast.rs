//! Tables of answers against each other.

use ferulic_answers::{Assessment, Contrast, Outcome, Result};

use crate::assessment::assessment;
use crate::simulation::assert_near;

/// Of 400 rows, it misses so many of the first.
fn missing(misses: usize) -> Assessment {
    assessment(400, |row| row < misses)
}

fn named(target: &str, assessment: Assessment) -> Assessment {
    Assessment {
        target: Some(target.into()),
        ..assessment
    }
}

fn contrast<const N: usize>(tables: [Vec<Assessment>; N]) -> Result<Contrast> {
    let names = ["a", "b", "c", "d", "e"].map(String::from);
    Contrast::new(&Vec::from_iter(names.into_iter().zip(tables)))
}

fn pair(first: Assessment, second: Assessment) -> Result<Contrast> {
    contrast([vec![first], vec![second]])
}

#[test]
fn a_difference_is_the_second_less_the_first() {
    let contrast = pair(missing(80), missing(40)).unwrap();
    let json = serde_json::to_value(&contrast).unwrap();
    assert_eq!(
        (&json["tables"][0]["name"], &json["tables"][1]["accuracy"]),
        (&"a".into(), &0.9.into())
    );
    let differences = json["differences"].as_array().unwrap();
    let metrics = Vec::from_iter(differences.iter().map(|it| it["metric"].as_str().unwrap()));
    assert_eq!(
        metrics,
        [
            "accuracy",
            "balanced_accuracy",
            "auroc",
            "auprc",
            "nll",
            "brier"
        ]
    );
    for (difference, metric) in differences.iter().zip(metrics) {
        let [first, second] = [0, 1].map(|table| json["tables"][table][metric].as_f64().unwrap());
        assert_near(difference["value"].as_f64().unwrap(), second - first, 1e-12);
        assert!(difference["second"] == "b" && difference.get("target").is_none());
    }
    assert!(
        contrast
            .differences
            .iter()
            .all(|it| it.outcome() == Outcome::Better)
    );
    let sentence = contrast.conclusions[0].to_string();
    let start =
        "By AUROC, b is better than a beyond chance: 0.900 against 0.800, a difference of +0.100";
    assert!(
        sentence.starts_with(start) && contrast.warnings().is_empty(),
        "{sentence}"
    );
    assert_eq!(
        pair(missing(40), missing(80)).unwrap().conclusions[0].outcome,
        Outcome::Worse
    );
}

#[test]
fn rows_are_joined_by_id_and_classes_by_name() {
    let mut turned = missing(40);
    turned.tested.reverse();
    turned.classes.reverse();
    turned.resistant = None;
    for one in &mut turned.tested {
        let estimate = one.answer.estimate.as_mut().unwrap();
        estimate.probabilities.reverse();
        (one.label, estimate.prediction) = (1 - one.label, 1 - estimate.prediction);
        (estimate.set, estimate.call) = (None, None);
    }
    let [plain, turned] = [missing(40), turned].map(|second| pair(missing(81), second).unwrap());
    assert_eq!(plain.differences, turned.differences);
}

#[test]
fn only_common_ids_count_and_a_warning_counts_the_rest() {
    let mut late = assessment(450, |row| row >= 400);
    late.tested.drain(..100);
    let contrast = pair(missing(100), late).unwrap();
    assert_eq!(contrast.tables[1].rows_and_groups(), (300, 300));
    assert!(
        contrast
            .differences
            .iter()
            .all(|it| it.value == 0.0 && it.low < 0.0 && it.high > 0.0)
    );
    assert!(contrast.warnings()[0].ends_with(r#"leaves out 100 of "a", 50 of "b""#));
}

#[test]
fn a_lead_in_one_group_is_not_beyond_chance() {
    let mut grouped = missing(0);
    grouped
        .tested
        .iter_mut()
        .for_each(|one| one.group = (one.row / 40).to_string());
    assert_eq!(
        pair(missing(40), missing(0)).unwrap().conclusions[0].outcome,
        Outcome::Better
    );
    let contrast = pair(missing(40), grouped).unwrap();
    assert_eq!(contrast.conclusions[0].outcome, Outcome::WithinChance);
    assert!(contrast.warnings()[0].contains(r#"the groups of "b""#));
}

#[test]
fn a_narrow_lead_does_not_survive_several_comparisons() {
    assert_eq!(
        pair(missing(40), missing(30)).unwrap().conclusions[0].outcome,
        Outcome::Better
    );
    let contrast = contrast([40, 30, 0, 40, 41].map(|misses| vec![missing(misses)])).unwrap();
    let sentence = |place: usize| contrast.conclusions[place].to_string();
    assert!(sentence(0).contains("is not beyond chance once 4 comparisons are allowed for"));
    assert!(sentence(1).contains("beyond chance, even allowing for 4 comparisons"));
    assert!(sentence(2).contains("between d and a is not beyond chance:"));
}

#[test]
fn rows_of_one_class_are_compared_by_accuracy() {
    let contrast = pair(assessment(1, |_| true), missing(0)).unwrap();
    let conclusion = &contrast.conclusions[0];
    assert_eq!(
        (conclusion.metric, conclusion.outcome),
        ("accuracy", Outcome::WithinChance)
    );
}

#[test]
fn a_panel_is_matched_by_target_and_its_mean_comes_first() {
    let first = vec![
        named("X", missing(80)),
        named("Y", missing(40)),
        named("Z", missing(0)),
    ];
    let second = vec![named("Y", missing(40)), named("X", missing(0))];
    let contrast = contrast([first, second]).unwrap();
    let accuracy = contrast
        .differences
        .iter()
        .filter(|it| it.metric == "accuracy");
    let accuracy = Vec::from_iter(accuracy.map(|it| (it.target.as_deref(), it.value)));
    assert_eq!(accuracy, [(None, 0.1), (Some("X"), 0.2), (Some("Y"), 0.0)]);
    assert!(
        contrast.conclusions[0]
            .to_string()
            .starts_with("By mean AUROC, b is better")
    );
    assert!(contrast.warnings()[0].ends_with(r#"left out: "Z""#));
    let json = serde_json::to_value(&contrast).unwrap();
    assert_eq!(
        (
            &json["tables"][0]["n"],
            &json["tables"][0]["targets"]["X"]["accuracy"]
        ),
        (&400.into(), &0.8.into())
    );
}

#[test]
fn tables_of_one_name_are_told_apart() {
    let contrast = Contrast::new(&vec![("p.csv".into(), vec![missing(0)]); 2]).unwrap();
    assert_eq!(contrast.differences[0].second, "p.csv (2)");
}

#[test]
fn tables_that_cannot_be_compared_are_refused_with_the_reason() {
    let refusal = |change: fn(&mut Assessment)| {
        let mut second = missing(0);
        change(&mut second);
        pair(named("X", missing(0)), second)
            .unwrap_err()
            .to_string()
    };
    let cases: [(fn(&mut Assessment), _); 7] = [
        (
            |it| it.tested.clear(),
            r#"no id is in all of them ("a" has "0", "b" has no labelled row)"#,
        ),
        (
            |it| it.tested[6].label = 1,
            r#"the id "6" has the label "c0" in "a", but "c1" in "b""#,
        ),
        (
            |it| it.tested[1].answer.subject.id = "0".into(),
            r#""b" has the id "0" twice"#,
        ),
        (
            |it| it.target = Some("Y".into()),
            "no target is in all of them",
        ),
        (|it| it.resistant = Some(1), "different resistant classes"),
        (|it| it.classes.truncate(1), "probabilities in each answer"),
        (
            |it| it.tested[0].answer.estimate.as_mut().unwrap().probabilities[0] = f64::NAN,
            "a probability",
        ),
    ];
    for (change, reason) in cases {
        assert!(refusal(change).contains(reason), "{}", refusal(change));
    }
    assert!(
        contrast([vec![missing(0)]])
            .unwrap_err()
            .to_string()
            .contains("two or more")
    );
    assert!(contrast([vec![], vec![]]).is_err());
}
