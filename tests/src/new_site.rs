//! Calibrating a saved model on another site's spectra, or on more of its own.

use ferulic_spectra::Dataset;

use crate::support::*;

const BOUNDS: &str = "--resistant b --very-major 0.1 --major 0.1";

/// Simulated spectra of a site whose instrument weakens the telling peaks and adds one of its own.
fn elsewhere(count: usize, seed: u64) -> Dataset {
    let data = simulated(&[count, count], 1.0, seed);
    let mut features = data.features().to_owned();
    features.column_mut(20).mapv_inplace(|value| value + 12.0);
    Dataset::new(features, data.labels().to_vec()).unwrap()
}

fn with_sites(flags: &str) -> Folder {
    let folder = Folder::with_model(&format!("{BOUNDS} {flags}"));
    folder.write("site.csv", table(&elsewhere(150, 3), "site"));
    folder.write("later.csv", table(&elsewhere(500, 4), "later"));
    folder
}

#[test]
fn after_calibrating_the_promises_novelty_and_drift_refer_to_the_new_site() {
    for (scheme, method) in [
        ("cross", "temperature"),
        ("split", "temperature"),
        ("cross", "conformal"),
    ] {
        let folder = with_sites(&format!("--conformal {scheme}"));
        let state = || {
            let summary = folder.ok("predict m.ferulic later.csv --json").json()["summary"].clone();
            let promises =
                folder.ok("evaluate m.ferulic later.csv --json").json()["promises"].clone();
            assert_eq!(promises.as_array().unwrap().len(), 3);
            let unfamiliar = summary["referrals"]["unfamiliar"].as_u64().unwrap_or(0);
            (
                summary["drift"].clone(),
                unfamiliar,
                promises[0]["observed"].as_f64().unwrap(),
            )
        };
        let (drift, unfamiliar, coverage) = state();
        assert!(
            drift == "drifted" && unfamiliar > 300 && coverage < 0.8,
            "{unfamiliar} {coverage}"
        );
        folder.ok(&format!(
            "calibrate m.ferulic site.csv --method {method} --out m.ferulic"
        ));
        let (drift, unfamiliar, coverage) = state();
        assert!(
            drift == "none" && unfamiliar < 90 && coverage > 0.86,
            "{method}: {drift} {unfamiliar} {coverage}"
        );
    }
}

#[test]
fn a_temperature_from_like_spectra_leaves_the_sets_and_bounds_as_they_were() {
    for scheme in ["split", "cross"] {
        let folder = Folder::with_model(&format!("{BOUNDS} --conformal {scheme}"));
        folder.write("new.csv", table(&simulated(&[100, 100], 2.5, 5), "new"));
        let state = || {
            let description = folder.ok("inspect m.ferulic --json").json();
            let rows = folder
                .ok("predict m.ferulic new.csv --method conformal")
                .rows();
            let sets: Vec<_> = rows.iter().map(|row| row["set"].clone()).collect();
            (
                description["temperature"].clone(),
                (
                    sets,
                    description["guarantee"].clone(),
                    description["decision_guarantee"].clone(),
                ),
            )
        };
        let before = state();
        folder.ok("calibrate m.ferulic test.csv --method temperature --out m.ferulic");
        assert!(state().0 != before.0 && before.1.2.is_string());
        assert_eq!(state().1, before.1, "{scheme}");
    }
}

#[test]
fn too_few_spectra_of_another_site_are_refused_sooner_than_a_bound_is_lost() {
    let folder = with_sites("--conformal cross");
    folder.write("few.csv", table(&elsewhere(8, 5), "few"));
    let before = std::fs::read(folder.path("m.ferulic")).unwrap();
    folder.fails(
        "calibrate m.ferulic few.csv --method temperature --out m.ferulic",
        1,
        &["takes at least 9", "Nothing was changed"],
    );
    folder.write("few.csv", table(&elsewhere(2, 5), "few"));
    folder.fails(
        "calibrate m.ferulic few.csv --method temperature --out m.ferulic",
        1,
        &["takes 5 groups"],
    );
    assert!(std::fs::read(folder.path("m.ferulic")).unwrap() == before);
}

#[test]
fn a_class_that_the_calibration_spectra_lack_is_named() {
    let folder = Folder::with_model("");
    folder.write("one-class.csv", table(&simulated(&[40], 2.5, 5), "new"));
    let calibrate = |name| {
        folder
            .ok(&format!(
                "calibrate m.ferulic {name} --method conformal --out c.ferulic"
            ))
            .err
    };
    assert!(calibrate("one-class.csv").contains("have none of \"b\""));
    assert!(!calibrate("test.csv").contains("have none of"));
}

#[test]
fn a_model_without_promises_still_brings_its_novelty_to_the_site() {
    let folder = Folder::with_model("--conformal none");
    folder.write("site.csv", table(&elsewhere(150, 3), "site"));
    folder.write("later.csv", table(&elsewhere(100, 4), "later"));
    let drift =
        || folder.ok("predict m.ferulic later.csv --json").json()["summary"]["drift"].clone();
    assert_eq!(drift(), "drifted");
    folder.ok("calibrate m.ferulic site.csv --method temperature --out m.ferulic");
    assert_eq!(drift(), "none");
}

#[test]
fn undeclared_replicates_raise_no_more_drift_alarms_than_single_spectra() {
    let folder = Folder::with_model("");
    let alarms = (0..60).filter(|&seed| {
        folder.write(
            "new.csv",
            table(
                &replicated(&simulated(&[8, 8], 2.5, 10 + seed), 4, 0.1, seed),
                "new",
            ),
        );
        folder.ok("predict m.ferulic new.csv --json").json()["summary"]["drift"] == "drifted"
    });
    assert!(alarms.count() <= 6);
}
