//! The words and the size of reports.

use ferulic_report::{Report, TrainingCurve};

use crate::pages::{everything, hostile_names, labelled, plain_names};

const FIVE_MEGABYTES: usize = 5_000_000;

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
fn users_text_is_never_markup() {
    let page = everything(&hostile_names(3), &hostile_names(60)).html();
    assert!(!page.contains("<img") && !page.contains("onerror=\"") && !page.contains("'é'"));
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(page.contains("Müller &#38; 菌"));
}

#[test]
fn a_report_on_100_000_spectra_stays_under_five_megabytes() {
    let page = everything(&plain_names(2), &plain_names(100_000)).html();
    assert!(page.len() < FIVE_MEGABYTES, "{}", page.len());
}
