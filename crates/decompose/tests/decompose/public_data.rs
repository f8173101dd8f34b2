use ferulic_decompose::{MemberFile, Units};
use ferulic_shared_data::find;

use crate::files::{Case, Output, assert_near};

fn members_in(folder: &str) -> Option<Case> {
    let mut paths: Vec<_> = find(folder)?
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let mut case = Case::of(&[]);
    case.files = paths.into_iter().map(MemberFile::new).collect();
    Some(case)
}

#[test]
fn shuffled_cell_type_members_match_scipy() {
    let (Some(mut case), Some(reference)) = (
        members_in("data/pbmc_members"),
        find("reference/pbmc_entropy_bits.csv"),
    ) else {
        return;
    };
    case.options.units = Units::Bits;
    let found = case.run();
    let expected = Output {
        csv: std::fs::read_to_string(reference).unwrap(),
        summary: found.summary.clone(),
    };
    assert_eq!(found.texts("id"), expected.texts("id"));
    for column in ["total", "within", "between"] {
        for (found, expected) in found
            .numbers(column)
            .into_iter()
            .zip(expected.numbers(column))
        {
            assert_near(found, expected, 1e-6);
        }
    }
}

#[test]
fn nine_mrsa_models_decompose_given_their_column() {
    let Some(mut case) = members_in("data/mrsa_models") else {
        return;
    };
    case.assert_refused(&["catboost.csv", "the option `column` \"y_pred\""]);
    for file in &mut case.files {
        file.options.column = Some("y_pred".into());
    }
    case.options.group_column = Some("y_true".into());
    let summary = case.run().summary;
    assert_eq!(
        (summary.n, summary.unusable, summary.members.len()),
        (4897, 0, 9)
    );
    // Each true class is mostly predicted as itself, so the column was taken for class 1.
    let commonest: Vec<&str> = summary
        .by_group
        .iter()
        .map(|group| group.prediction.as_str())
        .collect();
    assert_eq!(commonest, ["0", "1"]);
}
