//! Real spectra. docs/benchmarks.md credits their authors.

use ferulic_audit::Finding;
use ferulic_labels::{LabelOptions, Labelled};
use ferulic_spectra::{Dataset, Target};
use rand::SeedableRng;
use rand::seq::{IndexedRandom, index};
use rand_chacha::ChaCha8Rng;

use crate::simulated::{assert_warns, audit, audit_by, rows_with};

fn load(spectra: &str, label: &str, group: Option<&str>, columns: &[&str]) -> Option<Dataset> {
    let spectra = ferulic_shared_data::find(&format!("data/{spectra}"))?;
    let mut options = LabelOptions::default();
    options.sheet = Some(spectra.with_file_name("labels.csv"));
    (options.labels, options.group) = (vec![label.into()], group.map(String::from));
    options.extra_columns = columns.iter().map(ToString::to_string).collect();
    let labelled = Labelled::load(&[spectra], &Default::default(), &options, None, &|_| ());
    Some(labelled.unwrap().dataset)
}

#[test]
fn labels_of_another_genus_are_listed_in_micromass() {
    for group in [Some("strain"), None] {
        let Some(dataset) = load("micromass/spectra.csv", "species", group, &["genus"]) else {
            return;
        };
        let genera = dataset.column("genus").unwrap();
        for seed in 100..102 {
            let (random, mut labels) = (
                &mut ChaCha8Rng::seed_from_u64(seed),
                dataset.labels().to_vec(),
            );
            let changed = index::sample(random, dataset.len(), 25).into_vec();
            for &row in &changed {
                let others = Vec::from_iter(
                    (0..dataset.len()).filter(|&other| genera[other] != genera[row]),
                );
                labels[row].clone_from(&dataset.labels()[*others.choose(random).unwrap()]);
            }
            let audit = audit(
                &dataset
                    .clone()
                    .with_targets(vec![Target::new(None, labels)])
                    .unwrap(),
            );
            let listed = rows_with(&audit, Finding::WrongLabel);
            let found = changed.iter().filter(|row| listed.contains(row)).count();
            assert!(
                found >= 20 && audit.ranked().len() <= 80,
                "{found} among {:?}",
                audit.findings
            );
        }
    }
}

#[test]
fn covid_swabs_has_copies_and_a_score_that_does_not_travel() {
    for group in [Some("group"), None] {
        let Some(dataset) = load(
            "covid_swabs/spectra.csv.gz",
            "status",
            group,
            &["lab", "cohort"],
        ) else {
            return;
        };
        let audit = audit_by(&dataset, &["lab", "cohort"]);
        let copies = rows_with(&audit, Finding::Duplicate)
            .into_iter()
            .map(|row| &audit.rows[row].id);
        assert_eq!(
            Vec::from_iter(copies),
            ["swab420", "swab421", "swab422", "swab475", "swab476"]
        );

        let (lab, cohort) = (&audit.batches[0], &audit.batches[1]);
        assert_eq!((lab.confounded, cohort.confounded), (false, true));
        let own = &lab.targets[0];
        let [usual, left_out, batch] = [&own.random_folds, &own.left_out, &lab.batch_from_spectra]
            .map(|it| it.as_ref().unwrap().auroc);
        println!("{usual} {left_out} {batch}");
        assert!(own.falls && usual > 0.85 && left_out < 0.75 && batch > 0.95);
        assert_warns(&audit, r#"on a "lab" that was left out"#);
    }
}

#[test]
fn plate_6_of_liver_glycans_has_no_healthy_samples() {
    let Some(dataset) = load(
        "liver_glycans/spectra.csv.gz",
        "diagnosis",
        None,
        &["plate", "fold"],
    ) else {
        return;
    };
    let audit = audit_by(&dataset, &["plate", "fold"]);
    assert_warns(&audit, r#"plate 6 has no "healthy" samples"#);
    let absences = audit
        .batches
        .iter()
        .map(|column| column.targets[0].absent.len());
    assert_eq!(Vec::from_iter(absences), [1, 0]);
    // The folds were dealt evenly.
    assert!(!audit.batches[1].confounded && !audit.batches[1].targets[0].falls);
}
