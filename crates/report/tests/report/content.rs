//! The words, the order and the size of reports.

use ferulic_answers::{Answer, Basis, Referral, Status, Subject};
use ferulic_report::{Report, TrainingCurve, Worklist};

use crate::pages::{answer, everything, hostile_names, labelled, plain_names, worklist};

const FIVE_MEGABYTES: usize = 5_000_000;

fn page_of(worklist: Worklist) -> String {
    let mut report = Report::new("Worklist", "simulated");
    report.add_worklist(worklist);
    report.html()
}

#[test]
fn the_verdict_on_coverage_follows_its_interval() {
    let page = |misses| labelled(&plain_names(2), &plain_names(200), |row| row < misses).html();
    assert!(page(20).contains("promise of 90% held: 90.0%"));
    assert!(page(24).contains("was missed by no more than chance explains: 88.0%"));
    assert!(page(40).contains("Warning:</strong> the coverage promise of 90% did not hold: 80.0%"));
}

#[test]
fn a_site_that_is_not_covered_is_named_though_the_whole_is() {
    let page = |misses| labelled(&plain_names(2), &plain_names(400), |row| row < misses).html();
    assert!(
        page(22).contains("promise of 90% held: 94.5%")
            && page(22).contains("it did not hold for name0")
    );
    assert!(page(22).contains("fell short beyond chance for name0 (78.0%)"));
    assert!(!page(12).contains("did not hold") && !page(12).contains("fell short"));
}

#[test]
fn a_class_that_is_not_covered_is_named_though_the_whole_is() {
    let page = labelled(&plain_names(4), &plain_names(400), |row| {
        row % 4 == 3 && row < 120
    })
    .html();
    assert!(page.contains("promise of 90% held: 92.5%"));
    assert!(page.contains("in 3 of 4 classes. It fell clearly short for name3 (70.0%)"));
}

#[test]
fn a_single_spectrum_gives_a_page_and_a_warning() {
    let page = labelled(&plain_names(2), &plain_names(1), |_| false).html();
    assert!(page.contains("fewer than 10 spectra were tested of name0 (1), name1 (0)"));
    assert!(page.contains("No prediction was wrong") && !page.contains("NaN"));
}

#[test]
fn flat_or_missing_losses_still_draw() {
    for training in [
        vec![],
        vec![0.0],
        vec![f64::NAN, f64::INFINITY],
        vec![1e-300; 3],
        vec![1e30],
    ] {
        let mut report = Report::new("Training", "simulated");
        report.add_training(&[TrainingCurve {
            training,
            ..Default::default()
        }]);
        assert!(report.html().contains("Loss (nats)"));
    }
}

#[test]
fn each_answer_shows_its_reason_and_the_doubtful_come_first() {
    let mut list = Worklist::new(plain_names(2), Basis::Sets);
    for (id, top, referral) in [
        ("sure", 0.95, None),
        ("hesitant", 0.7, Some(Referral::Ambiguous)),
        ("more hesitant", 0.6, Some(Referral::Ambiguous)),
        ("split", 0.5, Some(Referral::MembersDisagree)),
        ("nothing", 0.5, Some(Referral::NoClassFits)),
        ("stranger", 0.95, Some(Referral::Unfamiliar)),
    ] {
        list.add(&Answer {
            referral,
            ..answer(id, 2, 0, top)
        });
    }
    let mut broken = Subject::new("broken");
    broken.status = Status::NoSignal;
    list.add(&Answer::unscored(broken, 0));
    let page = page_of(list);
    assert!(page.contains("6 of 7 need a second look"));

    let rows: Vec<&str> = page
        .lines()
        .filter(|line| line.contains(r#"data-name="Spectrum""#))
        .collect();
    let expected = [
        ("broken", "Unreadable"),
        ("stranger", "Unfamiliar"),
        ("nothing", "No class fits"),
        ("split", "Members disagree"),
        ("more hesitant", "Ambiguous"),
        ("hesitant", "Ambiguous"),
        ("sure", "No flag"),
    ];
    assert_eq!(rows.len(), expected.len());
    for (row, (id, reason)) in rows.iter().zip(expected) {
        assert!(
            row.contains(&format!(">{id}<")) && row.contains(reason),
            "{row}"
        );
    }
}

#[test]
fn a_long_worklist_keeps_its_most_doubtful_rows_and_says_so() {
    let mut list = Worklist::new(plain_names(2), Basis::Sets);
    for row in 0..5000 {
        let doubt = row * 1237 % 5000;
        list.add(&answer(
            &format!("#{doubt}#"),
            2,
            0,
            1.0 - f64::from(doubt) / 1e4,
        ));
    }
    let page = page_of(list);
    assert!(page.contains("Listed here are 500 of 5000"));
    assert!((4500..5000).all(|doubt| page.contains(&format!("#{doubt}#"))));
}

#[test]
fn users_text_is_never_markup() {
    let page = everything(&hostile_names(3), &hostile_names(60)).html();
    assert!(!page.contains("<img") && !page.contains("onerror=\"") && !page.contains("'é'"));
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(page.contains("Müller &#38; 菌"));
}

#[test]
fn a_report_on_100_000_spectra_stays_under_five_megabytes() {
    // A quote grows the most when it is escaped.
    for names in [
        plain_names(20),
        hostile_names(20),
        vec!["\"".repeat(200); 20],
    ] {
        let page = page_of(worklist(&names, names.iter().cycle().take(100_000)));
        assert!(
            page.contains(" of 100000 need") && page.len() < 4_000_000,
            "{}",
            page.len()
        );
    }
    let page = everything(&plain_names(2), &plain_names(100_000)).html();
    assert!(page.len() < FIVE_MEGABYTES, "{}", page.len());
}
