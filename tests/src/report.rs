//! `--report` on each command.

use std::fmt::Write;

use crate::support::{Folder, simulated, table};

#[track_caller]
fn assert_holds(page: &str, parts: &[&str]) {
    for part in parts {
        assert!(page.contains(part), "the page lacks {part:?}");
    }
}

#[test]
fn evaluate_and_cv_report_the_figures_that_they_print() {
    let folder = Folder::with_model("--members 3");
    for command in [
        "evaluate m.ferulic test.csv",
        "cv train.csv --model tiny.toml --members 3 --folds 2",
    ] {
        let line = format!("{command} --label label --group patient --alpha 0.2 --json");
        let run = folder.ok(&format!("{line} --report r.html"));
        assert_eq!(run.out, folder.ok(&line).out);
        let percent = |name: &str| format!("{:.1}%", 100.0 * run.json()[name].as_f64().unwrap());
        let page = folder.read("r.html");
        let accuracy = format!("right for {} (95% interval", percent("accuracy"));
        let coverage = format!(": {} (95% interval", percent("coverage"));
        assert_holds(
            &page,
            &[
                &accuracy,
                &coverage,
                "promise of 80%",
                "would be referred",
                "Confusion matrix",
                "ROC",
            ],
        );
        assert_holds(
            &page,
            &[
                "Reliability",
                "Risk against",
                "Set size against",
                ">mc-dropout<",
                ">laplace<",
            ],
        );
        assert_holds(
            &page,
            &[
                "Training curves",
                "Confident mistakes",
                "most disputed",
                "3 mlp members",
                "Every setting",
            ],
        );
    }
    folder.fails(
        "evaluate m.ferulic test.csv --label label --report test.csv",
        2,
        &["already an input"],
    );
    folder.fails(
        "predict m.ferulic test.csv --out a --report a",
        2,
        &["already an input"],
    );
}

#[test]
fn predict_lists_the_doubtful_first_and_names_the_most_disputed() {
    let folder = Folder::with_model("--members 3");
    let mut batch = table(&simulated(&[1500, 1500], 2.5, 5), "<b>é\u{2019}");
    writeln!(batch, "stranger,a,p{}", ",90,0.01".repeat(12)).unwrap();
    folder.write("batch.csv", batch);
    let rows = folder
        .ok("predict m.ferulic batch.csv --report r.html")
        .rows();
    let page = folder.read("r.html");
    assert!(!page.contains("<b>é"));
    let listed: Vec<&str> = page
        .lines()
        .filter(|line| line.contains(r#"data-name="Spectrum""#))
        .collect();
    let place = |text: &str| listed.iter().position(|row| row.contains(text)).unwrap();
    assert!(listed[place(">stranger<")].contains("Unfamiliar"));
    assert!(place(">stranger<") < place("✓ Report"));
    assert!(!listed[0].contains("✓ Report") && listed[listed.len() - 1].contains("✓ Report"));

    let between = |row: usize| rows[row]["epistemic"].parse::<f64>().unwrap();
    let disputed = (0..rows.len())
        .max_by(|&a, &b| between(a).total_cmp(&between(b)))
        .unwrap();
    let id = rows[disputed]["id"]
        .replace('<', "&#60;")
        .replace('>', "&#62;");
    assert_holds(
        &page,
        &[
            &format!("<h4>{id} <small>"),
            &format!("between {:.3}", between(disputed)),
            "Member 3",
        ],
    );
    assert_holds(&page, &["of 3001 need a second look"]);
}

#[test]
fn decompose_reports_on_real_members() {
    let Some(members) = ferulic_shared_data::find("data/pbmc_members") else {
        return;
    };
    let files = [0, 1, 2].map(|member| members.join(format!("member{member}.csv")));
    let folder = Folder::new();
    folder.ok_on(
        "decompose {} {} {} --resampled groups --report r.html",
        &[&files[0], &files[1], &files[2]],
    );
    let parts = [
        "of 150 samples",
        "not proof of biological ambiguity",
        "member2",
        "influence",
        "whole groups",
    ];
    assert_holds(&folder.read("r.html"), &parts);
}

#[test]
fn the_drift_of_mrsa_is_on_standard_error_and_in_the_report() {
    let Some(mrsa) = ferulic_shared_data::find("data/mrsa") else {
        return;
    };
    let folder = Folder::new();
    folder.ok_on(
        "train {} --label Label --members 1 --epochs 1 --out m.ferulic",
        &[&mrsa.join("train.csv")],
    );
    let run = folder.ok_on(
        "predict m.ferulic {} --report r.html",
        &[&mrsa.join("test.csv")],
    );
    assert!(run.err.contains("has drifted from") && folder.read("r.html").contains("has drifted"));
}
