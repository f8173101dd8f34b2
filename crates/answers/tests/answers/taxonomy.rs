//! The lowest taxon that holds a set.

use ferulic_answers::{Error, Promises, Result, Taxon, Taxonomy};

use crate::assessment::assessment;

fn taxonomy(ranks: &str, lineages: &[&str]) -> Result<Taxonomy> {
    let cells = |line: &str| line.split(',').map(String::from).collect();
    Taxonomy::new(
        cells(ranks),
        lineages.iter().map(|line| cells(line)).collect(),
    )
}

const RANKS: &str = "species,genus,family";

#[test]
fn the_taxon_holds_the_truth_whenever_the_set_does() {
    let tree = taxonomy(RANKS, &["a,G,F", "b,G,F", "c,H,F", "d,,F", "e,,F", "f,K,"]).unwrap();
    for members in 0..64 {
        let set = Vec::from_iter((0..6).filter(|class| members >> class & 1 == 1));
        let taxon = tree.lowest(&set, 0);
        assert!(
            set.iter().all(|&class| tree.admits(&taxon, class)),
            "{set:?}"
        );
    }
    let sets: [&[usize]; 6] = [&[0], &[0, 1], &[0, 2], &[3, 4], &[0, 5], &[]];
    assert_eq!(
        sets.map(|set| tree.lowest(set, 0).name),
        ["a", "G", "F", "F", "", ""]
    );
    assert_eq!(tree.lowest(&[0], 1).rank, "genus");
    assert!(!tree.admits(&tree.lowest(&[0, 1], 0), 2));
}

#[test]
fn two_parents_are_an_error_even_across_a_gap() {
    let refusal = taxonomy(RANKS, &["a,G,F", "b,G,E"])
        .unwrap_err()
        .to_string();
    assert_eq!(
        refusal,
        r#""G" has the family "F" and also "E"; correct one of them"#
    );
    let across_a_gap = taxonomy("species,genus,family,order", &["a,G,F,O", "b,G,,P"]);
    assert!(matches!(across_a_gap, Err(Error::TwoParents { rank, .. }) if rank == "order"));
}

#[test]
fn ranks_that_an_answer_could_not_tell_apart_are_refused() {
    for (ranks, name) in [
        ("species,genus,genus", "genus"),
        ("species,genus,none", "none"),
    ] {
        assert_eq!(
            taxonomy(ranks, &["a,G,F"]),
            Err(Error::RankName(name.into()))
        );
    }
    assert!(taxonomy(RANKS, &["a,G"]).is_err());
}

#[test]
fn naming_nothing_counts_as_right() {
    let tree = taxonomy("species,genus", &["a,G", "b,G"]).unwrap();
    let mut assessment = assessment(100, |row| row < 30);
    for one in &mut assessment.tested {
        let estimate = one.answer.estimate.as_mut().unwrap();
        estimate.taxon = Some(match one.row {
            0..10 => Taxon::none(),
            10..25 => tree.lowest(&[0, 1], 0),
            _ => tree.lowest(&[estimate.prediction], 0),
        });
    }
    (assessment.taxonomy, assessment.promises) = (Some(tree), Some(Promises::default()));
    let json = serde_json::to_value(assessment.metrics(None).unwrap()).unwrap();
    assert_eq!(json["taxon_coverage"], 0.95);
    assert_eq!(
        json["by_rank"],
        serde_json::json!({"species": 0.75, "genus": 0.15, "none": 0.1})
    );
    assert_eq!(json["promises"][1]["name"], "taxon_coverage");
}
