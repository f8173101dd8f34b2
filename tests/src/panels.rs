//! Several targets in one model, through the commands.

use std::collections::BTreeMap;

use ferulic_shared_data::find;
use ferulic_spectra::Site;

use crate::support::*;

const QUICK: &str = "--members 4 --epochs 20";
const LOOSE: &str = "--very-major 0.1 --major 0.1";

/// With `train.csv` and `test.csv` from one simulated site.
fn folder_of(site: &Site, [trained, tested]: [usize; 2], seed: u64) -> Folder {
    let folder = Folder::new();
    folder.write(
        "train.csv",
        panel_table(&site.simulate(trained, 2 * seed).unwrap()),
    );
    folder.write(
        "test.csv",
        panel_table(&site.simulate(tested, 2 * seed + 1).unwrap()),
    );
    folder
}

/// Run with `--nocapture` to see the figures.
#[test]
fn each_bound_holds_for_each_species_where_most_cells_are_empty_and_not_at_random() {
    const SITES: u64 = 12;
    let mut site = Site::default();
    (site.species, site.drugs, site.untested, site.bins) = (3, 6, 0.72, 60);
    // By drug and kind of error, each site's rate in each species.
    let (mut rates, mut referred) = (BTreeMap::<(String, &str), Vec<f64>>::new(), Vec::new());
    for seed in 0..SITES {
        site.identity = seed;
        let folder = folder_of(&site, [900, 3000], seed);
        folder.ok(&format!(
            "train train.csv --panel --by-species species {QUICK} {LOOSE} --out m.ferulic"
        ));
        let metrics = folder
            .ok("evaluate m.ferulic test.csv --by species --json")
            .json();
        for (drug, own) in metrics["targets"].as_object().unwrap().iter().skip(1) {
            referred.push(number(&own["referred"]));
            for error in ["very_major_error_rate", "major_error_rate"] {
                let of_species = own["by"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|part| number(&part[error]));
                rates
                    .entry((drug.clone(), error))
                    .or_default()
                    .extend(of_species);
            }
        }
    }
    let means = Vec::from_iter(rates.into_values().map(mean));
    println!(
        "bounds of 0.1 by drug: {means:.3?}, with {:.3} referred",
        mean(referred.clone())
    );
    assert!(
        means.len() == 12 && means.iter().all(|&rate| rate <= 0.105),
        "{means:?}"
    );
    assert!(mean(referred) < 0.6);
}

#[test]
fn the_long_and_the_wide_table_say_the_same_and_name_each_drug() {
    let folder = folder_of(&Site::default(), [500, 40], 0);
    folder.ok(&format!(
        "train train.csv --panel --by-species species {QUICK} {LOOSE} --out m.ferulic"
    ));
    let long = folder
        .ok("predict m.ferulic test.csv --report page.html --member-probabilities members.csv")
        .rows();
    let wide = folder.ok("predict m.ferulic test.csv --wide").rows();
    assert_eq!(
        (
            long.len(),
            wide.len(),
            rows_of(&folder.read("members.csv")).len()
        ),
        (200, 40, 800)
    );
    for (answers, row) in long.chunks(5).zip(&wide) {
        for answer in answers {
            let word = if answer["decision"].is_empty() {
                "prediction"
            } else {
                "decision"
            };
            assert_eq!(
                (&answer["id"], &answer[word]),
                (&row["id"], &row[&answer["target"]])
            );
            assert_eq!(answer["p_R"].is_empty(), answer["target"] == "species");
        }
    }
    assert!(
        wide.iter().any(|row| row["drug_2"] == "resistant")
            && folder.read("page.html").contains("drug_4")
    );
    let json = folder.ok("predict m.ferulic test.csv --json").json();
    assert_eq!(json["targets"]["drug_1"], serde_json::json!(["R", "S"]));
    for method in ["mc-dropout", "laplace", "conformal"] {
        let rows = folder
            .ok(&format!("predict m.ferulic test.csv --method {method}"))
            .rows();
        assert!(
            rows.iter()
                .zip(&long)
                .all(|(one, other)| one["referral"] == other["referral"]),
            "{method}"
        );
    }
}

#[test]
fn a_long_sheet_trains_the_model_that_a_wide_one_does() {
    let (site, folder) = (Site::default().simulate(200, 0).unwrap(), Folder::new());
    let mut sheet = "id,drug,result\n".to_owned();
    for (row, id) in site.ids().iter().enumerate() {
        for drug in &site.targets()[1..] {
            sheet.extend(
                drug.label(row)
                    .map(|result| format!("{id},{},{result}\n", drug.name().unwrap())),
            );
        }
    }
    folder.write("long.csv", sheet);
    folder.write("table.csv", panel_table(&site));
    let [wide, long] = [
        "--panel",
        "--labels long.csv --target-column drug --label result",
    ]
    .map(|flags| {
        folder.ok(&format!(
            "train table.csv {flags} {QUICK} {LOOSE} --out m.ferulic"
        ));
        let key = |row: &std::collections::HashMap<String, String>| {
            (row["id"].clone(), row["target"].clone())
        };
        BTreeMap::from_iter(
            folder
                .ok("predict m.ferulic table.csv")
                .rows()
                .iter()
                .map(|row| (key(row), row["prediction"].clone())),
        )
    });
    assert!(wide.len() == 800 && wide.keys().eq(long.keys()));
    assert!(
        mean(
            wide.values()
                .zip(long.values())
                .map(|(one, other)| f64::from(one == other))
        ) > 0.9
    );
}

#[test]
fn a_panel_is_cross_validated_recalibrated_explained_and_trained_in_parts() {
    let folder = folder_of(&Site::default(), [300, 300], 1);
    let flags = format!("--label drug_1 --label drug_2 --members 2 --epochs 10 {LOOSE}");
    let metrics = folder
        .ok(&format!(
            "cv train.csv {flags} --folds 2 --joint --predictions p.csv --report cv.html"
        ))
        .rows();
    let promised = |metric: &str, target: &str| {
        &metrics
            .iter()
            .find(|row| row["metric"] == metric && row["target"] == target)
            .unwrap()["promised"]
    };
    assert_eq!(
        [
            promised("row_coverage", ""),
            promised("major_error_rate", "drug_2")
        ],
        ["0.9", "0.1"]
    );
    assert!(
        rows_of(&folder.read("p.csv"))
            .iter()
            .any(|row| row["target"] == "drug_2" && !row["fold"].is_empty())
    );

    folder.ok(&format!("train train.csv {flags} --out m.ferulic"));
    (1..=2).for_each(|member| {
        drop(folder.ok(&format!(
            "train train.csv {flags} --member {member} --out {member}.ferulic"
        )))
    });
    folder.ok(&format!(
        "train train.csv {flags} --out merged.ferulic --merge 1.ferulic 2.ferulic"
    ));
    assert_eq!(
        folder.ok("predict m.ferulic test.csv").out,
        folder.ok("predict merged.ferulic test.csv").out
    );

    folder.ok("calibrate m.ferulic test.csv --method conformal --joint --out joint.ferulic");
    assert_eq!(
        folder.ok("inspect joint.ferulic --json").json()["joint"],
        true
    );
    folder.ok("calibrate m.ferulic test.csv --method temperature --out warm.ferulic");
    folder.ok("train test.csv --from m.ferulic --epochs 2 --out tuned.ferulic");
    folder.fails("explain m.ferulic test.csv", 2, &["--target", "drug_1"]);
    let peaks = |drug: &str| {
        folder
            .ok(&format!(
                "explain m.ferulic test.csv --target {drug} --spectrum isolate_3_1 --class R"
            ))
            .out
    };
    assert_ne!(peaks("drug_1"), peaks("DRUG_2"));
    folder.fails(
        "train train.csv --label drug_1 --joint --out x.ferulic",
        2,
        &["joint"],
    );
}

#[test]
fn thirty_isolates_train_eleven_drugs_and_promise_no_call() {
    let Some(data) = find("data/pseudomonas_panel") else {
        return;
    };
    let (spectra, sheet, folder) = (
        data.join("spectra.csv.gz"),
        data.join("labels.csv"),
        Folder::new(),
    );
    folder.ok_on(
        "train {} --labels {} --panel --members 3 --epochs 10 --out m.ferulic",
        &[&spectra, &sheet],
    );
    let rows = folder.ok_on("predict m.ferulic {}", &[&spectra]).rows();
    assert!(rows.len() == 330 && rows.iter().all(|row| row["decision"] == "refer"));
    assert_eq!(
        folder
            .ok("inspect m.ferulic")
            .out
            .matches("needs 66 R isolates")
            .count(),
        11
    );
}

#[test]
fn joint_sets_cover_whole_rows_of_real_mixtures() {
    let Some(data) = find("data/mixtures") else {
        return;
    };
    let header = std::fs::read_to_string(data.join("labels.csv")).unwrap();
    let labels: String = header
        .split(',')
        .skip(1)
        .take(10)
        .map(|name| format!(" --label {name}"))
        .collect();
    let line = format!(
        "cv {{}} --labels {{}} {labels} --group group --fold-column fold --members 5 --epochs 20 --joint --json"
    );
    let metrics = Folder::new()
        .ok_on(
            &line,
            &[&data.join("spectra.csv.gz"), &data.join("labels.csv")],
        )
        .json();
    assert!(
        number(&metrics["row_coverage"]) >= 0.87 && number(&metrics["auroc"]) > 0.97,
        "{metrics}"
    );
}
