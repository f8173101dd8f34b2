//! The figures of several targets.

use ferulic_answers::{Assessment, PanelMetrics, Promises, Verdict};

use crate::assessment::assessment;
use crate::simulation::assert_near;

/// Of 200 isolates, A misses the first 16. B was tested on the first 100 and misses 8 others.
fn panel() -> Vec<Assessment> {
    let targets = [
        ("A", assessment(200, |row| row < 16)),
        ("B", assessment(100, |row| (16..24).contains(&row))),
        ("untested", assessment(0, |_| false)),
    ];
    let named = |(name, assessment): (&str, Assessment)| Assessment {
        target: Some(name.into()),
        promises: Some(Promises {
            joint: true,
            ..Promises::default()
        }),
        ..assessment
    };
    targets.map(named).into()
}

#[test]
fn a_row_is_covered_when_all_its_tested_targets_are() {
    let sites = Vec::from_iter((0..200).map(|row| format!("site{}", row / 100)));
    let metrics = PanelMetrics::new(&panel(), Some(&sites)).unwrap();
    assert_eq!((metrics.n, metrics.row_coverage), (200, Some(0.88)));
    assert_eq!(metrics.promises[0].verdict, Verdict::WithinChance);
    assert_eq!(
        metrics.shortfalls()[0],
        "the coverage promise of 90% for whole rows fell short beyond chance for \"site0\""
    );
    let json = serde_json::to_value(&metrics).unwrap();
    assert_near(json["accuracy"].as_f64().unwrap(), 0.92, 1e-12);
    assert_eq!(json["targets"]["B"]["n"], 100);
    assert!(json["targets"].get("untested").is_none());
    assert_eq!(json["by"][0]["row_coverage"], 0.76);
    assert!(json["by"][1]["targets"].get("B").is_none());
}

#[test]
fn a_target_of_one_class_counts_only_in_the_means_that_it_has() {
    let mut panel = panel();
    panel[1].tested.retain(|one| one.label == 1);
    let metrics = PanelMetrics::new(&panel, None).unwrap();
    let auroc = metrics.means.iter().find(|(name, _)| *name == "auroc");
    assert_eq!(auroc.map(|it| it.1), metrics.targets[0].1.evaluation.auroc);
    assert!(metrics.means.iter().all(|(_, value)| value.is_finite()));
}

#[test]
fn no_labels_a_short_column_and_an_unscored_answer_are_errors() {
    let refusal = |panel: &[Assessment], by| PanelMetrics::new(panel, by).unwrap_err().to_string();
    let (mut panel, short) = (panel(), ["site".to_owned()]);
    assert_eq!(refusal(&[], None), "there are no labelled rows");
    assert_eq!(refusal(&panel[2..], None), "there are no labelled rows");
    assert_eq!(
        refusal(&panel, Some(&short)),
        "expected 200 cells in the column, but found 1"
    );
    panel[0].tested[0].answer.estimate = None;
    assert!(refusal(&panel, None).contains("probabilities in each answer"));
}
