//! Classes that are too small for a promise.

use ferulic_answers::DecisionSettings;
use ferulic_audit::{Audit, AuditOptions, Error};
use ferulic_labels::LabelRules;
use ferulic_spectra::{Dataset, Target};

use crate::simulated::{Design, PLAIN, assert_warns};

const PAIRS: Design = Design {
    isolates: 100,
    replicates: 2,
    width: 8,
    ..PLAIN
};

/// With so many resistant isolates.
fn dataset(design: Design, resistant: usize) -> Dataset {
    let labels = design.cells(|row| {
        if row / design.replicates < resistant {
            "R"
        } else {
            "S"
        }
    });
    design.dataset_of(design.features(0), labels)
}

fn promising(dataset: &Dataset, change: impl Fn(&mut AuditOptions)) -> Result<Audit, Error> {
    let mut options = AuditOptions::default();
    change(&mut options);
    Audit::new(dataset, &Default::default(), &[], &options)
}

fn needs(audit: &Audit) -> Vec<(Option<usize>, bool)> {
    audit
        .classes
        .iter()
        .map(|class| (class.needed, class.too_small))
        .collect()
}

#[test]
fn bounds_take_groups_and_not_spectra() {
    let bounded = |dataset: &Dataset, strict| {
        let mut bounds = DecisionSettings::default();
        bounds.strict = strict;
        promising(dataset, |options| options.bounds = Some(bounds.clone())).unwrap()
    };
    assert_eq!(
        needs(&bounded(&dataset(PAIRS, 66), false)),
        [(Some(66), false), (Some(33), false)]
    );
    assert_eq!(
        needs(&bounded(&dataset(PAIRS, 66), true)),
        [(Some(133), true), (Some(66), true)]
    );
    let short = bounded(&dataset(PAIRS, 65), false);
    assert_warns(
        &short,
        r#"very major errors takes at least 66 groups of class "R", but there are 65"#,
    );
    // Of so many groups, only a share calibrates.
    let many = dataset(
        Design {
            isolates: 5000,
            replicates: 1,
            ..PAIRS
        },
        300,
    );
    assert_eq!(
        needs(&bounded(&many, false)),
        [(Some(440), true), (Some(220), false)]
    );
}

#[test]
fn coverage_takes_groups_in_all_or_in_each_class() {
    let data = dataset(PAIRS, 8);
    let plain = promising(&data, |_| ()).unwrap();
    assert_eq!(needs(&plain), [(None, false); 2]);
    assert!(plain.conclusions[1].ends_with(r#"9 groups, and 1 class has fewer: "R""#));
    let each = promising(&data, |options| options.sets.per_class = true).unwrap();
    assert_eq!(needs(&each), [(Some(9), true), (Some(9), false)]);
    let tight = promising(&data, |options| options.sets.alpha = 0.005).unwrap();
    assert_warns(
        &tight,
        "coverage of 99.5% takes at least 199 groups, but there are 100",
    );
}

#[test]
fn a_panel_has_the_usual_bounds_for_each_species() {
    let species = Target::new(
        Some("species".into()),
        PAIRS.cells(|row| ["a", "b"][row / 180]),
    );
    let drug = Target::new(Some("drug".into()), dataset(PAIRS, 70).labels().to_vec());
    let data = dataset(PAIRS, 70)
        .with_targets(vec![species, drug])
        .unwrap();
    let (mut rules, mut options) = (LabelRules::default(), AuditOptions::default());
    (rules.targets, rules.by_species) = (
        vec!["species".into(), "drug".into()],
        Some("species".into()),
    );
    let audit = Audit::new(&data, &rules, &[], &options).unwrap();
    let drug = audit.classes[2..]
        .iter()
        .map(|class| (class.groups, class.too_small));
    assert_eq!(
        Vec::from_iter(drug),
        [(70, false), (20, true), (0, true), (10, true)]
    );
    assert_warns(
        &audit,
        r#"major errors for "drug" in "a" takes at least 33"#,
    );
    options.no_bounds = true;
    assert_eq!(
        needs(&Audit::new(&data, &rules, &[], &options).unwrap()),
        [(None, false); 6]
    );
}

#[test]
fn what_cannot_be_asked_is_refused() {
    let refusal = |change: fn(&mut AuditOptions)| {
        promising(&PAIRS.dataset(0), change)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(|options| options.sets.alpha = 1.5).contains("1.5"));
    assert!(
        refusal(|options| options.bounds = Some(Default::default())).contains("resistant class")
    );
    assert!(refusal(|options| options.by = vec!["plate".into()]).contains("no column \"plate\""));
}
