//! The program, run as a user runs it.

use ferulic_pipeline::Pipeline;

use crate::support::*;

#[test]
fn the_demo_shows_three_kinds_of_spectrum_and_leaves_files_that_work() {
    let folder = Folder::new();
    let demo = folder.ok("demo --out kept").out;
    let verdict = |title: &str| {
        demo.lines()
            .skip_while(|line| !line.starts_with(title))
            .nth(1)
            .unwrap()
            .to_owned()
    };
    assert!(verdict("Sure").ends_with("accept"), "{demo}");
    assert!(verdict("Ambiguous").ends_with("not one class"), "{demo}");
    assert!(
        verdict("Unfamiliar").ends_with("unlike the training data"),
        "{demo}"
    );
    let metrics = folder.ok("evaluate kept/model.ferulic kept/spectra --labels kept/labels.csv --label species --sample sample --pool --json").json();
    assert!(
        metrics["accuracy"].as_f64().unwrap() > 0.6
            && metrics["spectra"].as_u64() > metrics["n"].as_u64()
    );
}

#[test]
fn each_method_fills_its_own_fields_with_the_librarys_numbers() {
    let folder = Folder::with_model("--members 2");
    let model = Pipeline::load(folder.path("m.ferulic")).unwrap();
    let test = simulated(&[90, 90], 2.5, 2);
    for method in model.methods() {
        let run = folder.ok(&format!(
            "predict m.ferulic test.csv --method {}",
            method.name()
        ));
        assert!(run.out.starts_with("id,prediction,uncertainty,epistemic,aleatoric,set,p_a,p_b,sample,status,decision,novelty_p,referral,position,notes\n"));
        let expected = score(&model, method, test.features());
        let rows = run.rows();
        let printed: Vec<f64> = rows.iter().map(|row| row["p_b"].parse().unwrap()).collect();
        assert_close(&printed, expected.proba_mean.column(1), 1e-6, method);
        assert_eq!(rows[5]["id"], "test5");
        assert_eq!(
            rows[5]["epistemic"].is_empty(),
            expected.epistemic.is_none()
        );
        assert_eq!(
            rows.iter().all(|row| row["set"].is_empty()),
            expected.sets.is_none()
        );
    }
    let best = &folder.ok("predict m.ferulic test.csv --json").json()["rows"][0];
    assert!(best["set"].is_array() && best["epistemic"].is_number());
}

#[test]
fn members_and_passes_can_be_written() {
    let folder = Folder::with_model(
        "--members 3 --resampling bootstrap-groups --group patient --log log.csv",
    );
    assert!(
        folder
            .ok("inspect m.ferulic")
            .out
            .contains("bootstrap resamples of the groups")
    );
    assert_eq!(
        rows_of(&folder.read("log.csv"))
            .iter()
            .filter(|row| row["kept"] == "1")
            .count(),
        3
    );
    for (flags, draws) in [
        ("--member-probabilities", 3),
        ("--method mc-dropout --passes 4 --pass-probabilities", 12),
    ] {
        let answers = folder
            .ok(&format!("predict m.ferulic test.csv {flags} draws.csv"))
            .rows();
        let rows = rows_of(&folder.read("draws.csv"));
        let mean = rows[..draws]
            .iter()
            .map(|row| row["p_a"].parse::<f64>().unwrap())
            .sum::<f64>()
            / draws as f64;
        assert_eq!(rows.len(), 180 * draws);
        assert_close(&[mean], &[answers[0]["p_a"].parse().unwrap()], 1e-12, flags);
    }
}

#[test]
fn evaluate_compares_methods_breaks_down_and_warns_of_overlap() {
    let folder = Folder::with_model("--group patient");
    let metrics = folder
        .ok("evaluate m.ferulic test.csv --group patient --method all --by label --json")
        .json();
    assert_eq!(
        (&metrics["n"], &metrics["groups"], &metrics["by"][1]["n"]),
        (&180.into(), &60.into(), &90.into())
    );
    assert_eq!(metrics["methods"].as_array().unwrap().len(), 4);
    assert!(
        metrics["intervals"]["auroc"][0].as_f64().unwrap() > 0.8 && metrics["coverage"].is_number()
    );
    assert!(!metrics["warnings"].to_string().contains("training data"));

    let rows = folder
        .ok("evaluate m.ferulic test.csv --resistant b")
        .rows();
    let value = |metric: &str, class: &str| {
        &rows
            .iter()
            .find(|row| row["metric"] == metric && row["class"] == class)
            .unwrap()["value"]
    };
    assert_eq!(value("sensitivity", ""), value("class_sensitivity", "b"));

    folder.write(
        "same-patients.csv",
        table(&simulated(&[9, 9], 2.5, 3), "train"),
    );
    let warnings = folder
        .ok("evaluate m.ferulic same-patients.csv --group patient")
        .err;
    assert!(
        warnings.contains("groups are shared") && !warnings.contains("used in training"),
        "{warnings}"
    );
    assert!(
        folder
            .ok("evaluate m.ferulic train.csv")
            .err
            .contains("were used in training")
    );
}

#[test]
fn decisions_refer_the_doubtful_and_the_unfamiliar() {
    let folder = Folder::with_model("");
    let calibrate = "calibrate m.ferulic test.csv --method conformal --resistant b --out m.ferulic";
    folder.fails(
        &format!("{calibrate} --very-major 0.015 --confidence 0.95"),
        1,
        &["199", "90"],
    );
    folder.fails(
        "calibrate m.ferulic train.csv --method conformal --out other.ferulic",
        1,
        &["train.csv", "used in training"],
    );
    folder.ok(&format!("{calibrate} --very-major 0.02 --major 0.02"));
    assert!(folder.ok("inspect m.ferulic").out.contains("Decisions"));

    let strange = (0..WIDTH).fold("strange,b,p".to_owned(), |row, bin| {
        format!("{row},{}", if bin > 19 { 400 } else { 5 })
    });
    folder.write(
        "new.csv",
        table(&simulated(&[50, 50], 2.5, 3), "new") + &strange,
    );
    let decisions = |flags| {
        folder
            .ok(&format!("predict m.ferulic new.csv {flags}"))
            .rows()
            .iter()
            .map(|row| row["decision"].clone())
            .collect::<Vec<_>>()
    };
    let flagged = decisions("");
    assert!(
        ["resistant", "susceptible", "refer"]
            .iter()
            .all(|word| flagged[..100].contains(&word.to_string()))
    );
    assert_eq!(
        (
            flagged[100].as_str(),
            decisions("--novelty-level 0")[100] == "refer"
        ),
        ("refer", false)
    );
    assert_eq!(decisions("--method laplace"), flagged);
}

#[test]
fn pooling_gives_one_answer_a_sample_and_a_blank_spectrum_keeps_its_row() {
    let folder = Folder::with_model("--sample patient --pool");
    folder.write(
        "new.csv",
        table(&simulated(&[3, 3], 2.5, 3), "new") + "blank,a,new-p0" + &",0".repeat(WIDTH),
    );
    let ids = |flags| {
        let run = folder.run(&format!(
            "predict m.ferulic new.csv --sample patient {flags}"
        ));
        assert!(run.code == 3 && run.err.contains("blank"), "{run:?}");
        let blank = run.rows().pop().unwrap();
        assert!(
            blank["prediction"].is_empty() && blank["p_a"].is_empty() && !run.out.contains("NaN")
        );
        run.rows()
            .iter()
            .map(|row| format!("{} {}", row["id"], row["status"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(""), ["new-p0 ok", "new-p1 ok", "blank no signal"]);
    assert_eq!(ids("--no-pool").len(), 7);
}

#[test]
fn cv_writes_out_of_fold_predictions_for_each_kind_of_fold() {
    let folder = Folder::with_model("");
    let sheet = (0..240).fold("id,label,patient,site,taken\n".to_owned(), |text, row| {
        format!(
            "{text}train{row},{},p{},s{},2024-{:02}-15\n",
            ["a", "b"][row / 120],
            row / 3,
            row % 2,
            row / 3 % 8 + 1
        )
    });
    folder.write("sheet.csv", sheet);
    let cv = |flags| {
        folder.ok(&format!("cv train.csv --labels sheet.csv --label label --group patient --model tiny.toml --json --predictions oof.csv {flags}"))
    };

    let metrics = cv("--folds 4").json();
    let rows = rows_of(&folder.read("oof.csv"));
    assert!(
        rows.chunks(3)
            .all(|group| group.iter().all(|row| row["fold"] == group[0]["fold"]))
    );
    assert_eq!(
        metrics["accuracy"],
        rows.iter()
            .filter(|row| row["prediction"] == row["label"])
            .count() as f64
            / 240.0
    );

    folder.fails(
        "cv train.csv --labels sheet.csv --label label --group patient --model tiny.toml --fold-column site",
        1,
        &["\"site\"", "nothing to train on"],
    );
    let forward = cv("--forward taken --folds 3 --by taken --period month").json();
    assert_eq!(
        (&forward["n"], &forward["by"][0]["value"]),
        (&180.into(), &"2024-03".into())
    );
}

#[test]
fn a_saved_model_is_fine_tuned_by_its_own_settings() {
    let folder = Folder::with_model("--members 2");
    let tuned = folder
        .ok("train test.csv --from m.ferulic --epochs 2 --out tuned.ferulic --json")
        .json();
    assert_eq!(
        (&tuned["provenance"]["origin"], &tuned["members"]),
        (&"fine-tuned".into(), &2.into())
    );
    folder.fails(
        "calibrate tuned.ferulic train.csv --method conformal --out x.ferulic",
        1,
        &["used in training"],
    );
}

#[test]
fn guarantees_outlive_calibrating_and_fine_tuning_until_they_are_reset() {
    let folder = Folder::with_model("--alpha 0.2 --per-class --sample patient --pool");
    folder.write("site.csv", table(&simulated(&[300, 300], 2.5, 3), "site"));
    let calibrate = "calibrate m.ferulic test.csv --sample patient --method conformal";
    folder.ok(&format!(
        "{calibrate} --resistant b --very-major 0.2 --major 0.2 --out kept.ferulic"
    ));
    folder.ok("train site.csv --sample patient --from kept.ferulic --out tuned.ferulic");
    folder.ok(&format!("{calibrate} --reset --out reset.ferulic"));
    let guarantees = |name: &str| {
        let model =
            ferulic_pipeline::Pipeline::load(folder.path(&format!("{name}.ferulic"))).unwrap();
        let promises = model.promises().unwrap();
        let major = promises.bounds.as_ref().map(|bounds| bounds.major);
        (
            promises.sets.alpha,
            promises.sets.per_class,
            promises.pooled,
            major,
        )
    };
    assert_eq!(
        ["kept", "tuned"].map(guarantees),
        [(0.2, true, true, Some(0.2)); 2]
    );
    assert_eq!(guarantees("reset"), (0.1, false, false, None));

    assert!(
        folder
            .ok("predict kept.ferulic site.csv")
            .err
            .contains("--sample")
    );
    assert!(
        folder
            .ok("evaluate kept.ferulic test.csv --sample patient")
            .err
            .contains("no test of coverage")
    );
    folder.fails(
        "predict kept.ferulic site.csv --confidence 0.99999",
        1,
        &["takes at least 52"],
    );
}

#[test]
fn a_bar_in_a_label_does_not_read_as_two_labels() {
    let folder = Folder::with_model("--map a=x|y");
    let rows = folder.ok("predict m.ferulic test.csv --alpha 0.001").rows();
    assert_eq!(rows[0]["set"], r"b|x\|y");
}

#[test]
fn completions_name_the_flags() {
    assert!(
        Folder::new()
            .ok("completions bash")
            .out
            .contains("--very-major")
    );
}
