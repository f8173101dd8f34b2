//! The audit, through the command. Its own crate tests each finding.

use crate::support::*;

/// Two classes far apart, where `x7` has the wrong label and `copy` repeats `x0`. A plate holds one
/// class, and a day both.
fn folder() -> Folder {
    let (folder, text) = (Folder::new(), table(&simulated(&[60, 60], 8.0, 0), "x"));
    let mut lines = Vec::from_iter(text.lines().map(String::from));
    lines[0] += ",plate,day";
    for (row, line) in lines[1..].iter_mut().enumerate() {
        *line += &format!(",p{},d{}", row / 30, row % 4);
    }
    lines[8] = lines[8].replace("x7,a,", "x7,b,");
    lines.push(lines[1].replace("x0,", "copy,"));
    folder.write("data.csv", lines.join("\n"));
    folder
}

#[test]
fn each_spectrum_has_a_row_in_order_and_a_batch_that_fixes_the_label_is_confounded() {
    let folder = folder();
    let (before, line) = (
        folder.read("data.csv"),
        "audit data.csv --label label --by plate --by day",
    );
    let run = folder.ok(&format!("{line} --report page.html"));
    assert!(run.out.starts_with("id,finding,rank,detail"), "{}", run.out);
    let rows = run.rows();
    assert!(rows.len() == 121 && (0..120).all(|row| rows[row]["id"] == format!("x{row}")));
    let found = rows.iter().filter(|row| !row["finding"].is_empty());
    let found = Vec::from_iter(
        found.map(|row| [&row["id"], &row["finding"], &row["rank"]].map(String::as_str)),
    );
    assert!(
        found.contains(&["x7", "likely wrong label", "1"]) && found.len() <= 5,
        "{found:?}"
    );
    assert_eq!(rows[120]["finding"], "duplicate");
    assert!(run.err.contains("\"plate\" is confounded") && folder.read("page.html").contains("x7"));

    let json = folder.ok(&format!("{line} --json")).json();
    let batches = json["batches"].as_array().unwrap().iter();
    let verdicts =
        Vec::from_iter(batches.map(|it| (it["column"].as_str(), it["confounded"].as_bool())));
    assert_eq!(
        verdicts,
        [(Some("plate"), Some(true)), (Some("day"), Some(false))]
    );
    assert_eq!(
        json,
        folder.ok(&format!("{line} --json --threads 1")).json()
    );
    assert_eq!(before, folder.read("data.csv"));
}

#[test]
fn the_classes_that_it_calls_too_small_are_those_that_train_refuses() {
    let folder = folder();
    for (bound, is_enough) in [("0.01", false), ("0.1", true)] {
        let flags =
            format!("data.csv --label label --resistant a --very-major {bound} --major 0.1");
        let json = folder.ok(&format!("audit {flags} --json")).json();
        assert_eq!(json["classes"][0]["too_small"], !is_enough, "{json}");
        assert_eq!(
            folder
                .run(&format!("train {flags} --epochs 2 --out m.ferulic"))
                .code
                == 0,
            is_enough
        );
    }
    folder.fails("audit data.csv --label label --by site", 1, &["site"]);
    folder.fails(
        "audit data.csv --label label --out data.csv",
        2,
        &["data.csv"],
    );
}
