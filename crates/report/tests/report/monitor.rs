//! The page of a journal, from the stored one, whose answers are simulated.

use ferulic_journal::{Journal, Monitoring};
use ferulic_report::Report;

fn stored() -> Monitoring {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("journal.db");
    std::fs::copy(
        concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../tests/fixtures/journal-1/journal.db"
        ),
        &copy,
    )
    .unwrap();
    Journal::open(copy)
        .unwrap()
        .monitor(&Default::default())
        .unwrap()
}

fn page(monitoring: &Monitoring) -> String {
    let mut report = Report::new("Monitoring", "journal.db");
    report.add_monitoring(monitoring);
    report.html()
}

#[test]
fn the_verdicts_come_first_and_only_reported_answers_are_listed_as_wrong() {
    let mut monitoring = stored();
    monitoring.records[0].watches[0].alarm = true;
    monitoring.records[0].wrong[0].id = "<b>albertii".into();
    let page = page(&monitoring);
    let place = |text: &str| page.find(text).unwrap_or_else(|| panic!("{text}"));
    let order = [
        "role=\"alert\"",
        "within chance",
        "<h2>Promises",
        "had the answers not been adapted",
        "<h2>By week",
        "<h2>Reported wrongly",
    ];
    assert!(order.map(place).is_sorted());
    let wrong: usize = monitoring.records.iter().map(|it| it.issued.wrong).sum();
    assert!(wrong > 0 && page.matches("<td data-name=\"Id\"").count() == wrong);
    // Of the three models, one has given probabilities and so no spectra to check.
    for (title, plots) in [
        ("Errors", 3),
        ("Referrals", 3),
        ("Unfamiliar spectra", 2),
        ("Quality", 2),
    ] {
        let heading = format!("<h4>{title}</h4>");
        assert_eq!(page.matches(&heading).count(), plots, "{title}");
    }
    assert!(page.contains("albertii") && !page.contains("<b>albertii"));
}

#[test]
fn without_results_or_without_answers_the_page_says_so() {
    let mut monitoring = stored();
    for record in &mut monitoring.records {
        record.watches.clear();
        (
            record.issued.confirmed,
            record.issued.confirmed_reported,
            record.issued.wrong,
        ) = (0, 0, 0);
    }
    let unconfirmed = page(&monitoring);
    assert!(
        unconfirmed.contains("No promise has been tested") && unconfirmed.contains("<h4>Referrals")
    );
    assert!(!unconfirmed.contains("<h4>Errors") && !unconfirmed.contains("role=\"alert\""));
    assert!(page(&Monitoring::default()).contains("holds no answers"));
}
