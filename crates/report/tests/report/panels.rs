//! What reports say of panels, taxa, bounds, mixtures and comparisons.

use ferulic_answers::{Assessment, Taxonomy};
use ferulic_report::{Labelled, PriceCurve, PricePoint, Report};

use crate::pages::{hostile_names, plain_names};
use crate::panel_pages::{
    add_panel, classes, contrast, drug, everything_of_a_panel, kinds, panel_worklist, price,
};

fn page(add: impl FnOnce(&mut Report)) -> String {
    let mut report = Report::new("Title", "simulated");
    add(&mut report);
    report.html()
}

/// The text of the table rows that have this column, with a bar after each cell.
pub fn rows(page: &str, column: &str) -> Vec<String> {
    let lines = page
        .lines()
        .filter(|line| line.contains(&format!("<td data-name=\"{column}\"")));
    let text = |line: &str| {
        let line = line.replace("</td>", " | ").replace('<', " <");
        let parts = line
            .split('<')
            .filter_map(|part| Some(part.split_once('>')?.1));
        Vec::from_iter(parts.flat_map(str::split_whitespace)).join(" ")
    };
    lines.map(text).collect()
}

fn first_finding(page: &str) -> &str {
    page.lines()
        .find(|line| line.trim().starts_with("<li>"))
        .unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in {text}");
    }
}

fn add_evaluation(report: &mut Report, assessment: &Assessment) {
    let metrics = &assessment.metrics(None).unwrap();
    let labelled = Labelled {
        assessment,
        metrics,
        coverage_curve: &[],
    };
    report.add_evaluation(&labelled);
    report.add_methods(std::slice::from_ref(metrics));
    report.add_mistakes(&labelled);
}

fn drugs() -> [Assessment; 4] {
    let ids = plain_names(200);
    [
        drug("good", &ids, 0, 5),
        drug("bad", &ids, 30, 200),
        drug("rare", &ids[..20], 0, 1),
        drug("absent", &[], 0, 1),
    ]
}

#[test]
fn a_panel_opens_with_its_verdicts_and_has_a_row_for_each_target() {
    let page = page(|report| add_panel(report, &drugs()));
    let verdict =
        "1.5% on very major errors held for 1 of 2 targets. It did not hold for bad (15.0%)";
    assert_says(first_finding(&page), &[verdict]);
    assert_says(
        &page,
        &[
            "--joint makes it for whole rows",
            "Every answer was referred for rare",
            "there are no labels for absent",
            "Warning:</strong> for bad, the bound of 3% on major errors did not hold",
        ],
    );
    let targets = rows(&page, "Resistant");
    assert_eq!(targets.len(), 3);
    assert_says(
        &targets[0],
        &["good | 200 | 100 | 1.000", "bound 1.5% ✓ held", "| 20.0%"],
    );
    assert_says(&targets[1], &["bound 3% ✗ broken"]);
    assert!(targets[2].contains("always referred") && !targets[2].contains("bound"));
    let sites = rows(&page, "Value");
    assert!(
        sites[0].ends_with("| |") && sites[1].ends_with("| bad |"),
        "{sites:?}"
    );
    assert!(rows(&page, "Caught")[0].starts_with("name0 | bad | R | S"));
}

#[test]
fn a_joint_promise_is_the_first_finding() {
    let mut drugs = drugs();
    drugs
        .iter_mut()
        .for_each(|drug| drug.promises.as_mut().unwrap().joint = true);
    let page = page(|report| add_panel(report, &drugs));
    assert_says(
        first_finding(&page),
        &["promise of 90% for whole rows did not hold: 85.0%"],
    );
    assert!(!page.contains("--joint"));
}

#[test]
fn an_evaluation_gives_the_share_of_answers_at_each_rank() {
    let lineages = classes().into_iter().map(|class| vec![class, "G".into()]);
    let tree = Taxonomy::new(vec!["species".into(), "genus".into()], lineages.collect()).unwrap();
    let mut assessment = drug("", &plain_names(100), 12, 5);
    assert!(!page(|report| add_evaluation(report, &assessment)).contains("taxon"));
    for one in &mut assessment.tested {
        let estimate = one.answer.estimate.as_mut().unwrap();
        estimate.taxon = Some(tree.lowest(&[estimate.prediction], usize::from(one.row < 10)));
    }
    assessment.taxonomy = Some(tree);
    let page = page(|report| add_evaluation(report, &assessment));
    assert_says(
        &page,
        &[
            "no wrong taxon for 90% held: 98.0%",
            "the species for 90.0%, the genus for 10.0%, nothing for 0.0%",
            "<dt>No wrong taxon</dt><dd>98.0% (",
        ],
    );
    assert_eq!(rows(&page, "Rank")[1], "genus | 10.0% |");
}

#[test]
fn the_price_of_each_bound_is_listed_from_the_tightest() {
    let listed =
        |curves: &[PriceCurve]| rows(&page(|report| report.add_price_of_bounds(curves)), "Bound");
    assert_eq!(
        listed(&[price(None, 10.0)])[..2],
        ["1% | 90.5% | 0.9% | 0.8% |", "3% | 74.1% | 2.7% | 2.4% |"]
    );
    let panel = listed(&[price(Some("a"), 10.0), price(Some("b"), 0.0)]);
    assert_says(&panel[3], &["10% | 68.4% 36.8% to 100.0% |", "| 1 of 2 |"]);
    let mut undefined = price(None, 10.0);
    undefined.points = vec![PricePoint {
        referred: f64::NAN,
        ..PricePoint::default()
    }];
    assert!(!page(|report| report.add_price_of_bounds(&[undefined])).contains("price of a bound"));
}

#[test]
fn kinds_are_listed_by_weight_and_one_that_was_dropped_says_so() {
    let names = plain_names(3);
    assert_eq!(
        rows(
            &page(|report| report.add_kinds(&kinds(None, &names))),
            "Kind"
        ),
        [
            "name1 | 75.0% | 0.310 | 5 |",
            "name0 | 25.0% | 0.350 | 5 |",
            "name2 | 0.0% | 0.620 | 2 dropped early |",
        ]
    );
    let both = [kinds(Some("a"), &names), kinds(Some("b"), &names)].concat();
    let panel = page(|report| report.add_kinds(&both));
    assert!(rows(&panel, "Kind")[2].ends_with("0.620 | 2 of 2 |"));
    assert_eq!(
        rows(&panel, "Target")[1],
        "b | name1: 75.0% (0.310) name0: 25.0% (0.350) |"
    );
    assert!(!page(|report| report.add_kinds(&[])).contains("Kinds of network"));
}

#[test]
fn a_comparison_opens_with_its_conclusion() {
    let page = page(|report| report.add_contrast(&contrast(&[None], &plain_names(200))));
    assert_says(
        first_finding(&page),
        &["By AUROC, name1 is better than name0 beyond chance"],
    );
    assert_says(
        &page,
        &["name2 and name0 is not beyond chance", "Paired differences"],
    );
    assert!(rows(&page, "Accuracy")[1].starts_with("name1 | 95.0% "));
    let differences = rows(&page, "Difference");
    assert_eq!(differences.len(), 12);
    assert_says(
        &differences[4],
        &["name1 | Log loss (nats) | -0.3296", "✓ better"],
    );
    assert_says(
        &differences[6],
        &["name2 | Accuracy | -0.0100", "≈ within chance"],
    );
}

#[test]
fn a_page_on_given_probabilities_names_no_spectra_or_networks() {
    let (drugs, ids) = (drugs(), plain_names(50));
    let page = page(|report| {
        report.speak_of_rows();
        add_evaluation(report, &drugs[1]);
        add_panel(report, &drugs);
        report.add_worklist(crate::pages::worklist(&classes(), ids.iter()));
        report.add_worklist(panel_worklist(&classes(), &ids));
        report.add_price_of_bounds(&[price(None, 10.0)]);
        report.add_contrast(&contrast(&[None], &ids));
    });
    for word in ["spectr", "network", "training data"] {
        assert!(!page.to_lowercase().contains(word), "{word}");
    }
    assert_says(&page, &["of 200 rows"]);
}

#[test]
fn a_hundred_targets_of_any_name_stay_text_and_under_five_megabytes() {
    let page = everything_of_a_panel(&hostile_names(100), &hostile_names(150)).html();
    assert!(!page.contains("<img") && !page.contains("onerror=\"") && !page.contains("NaN"));
    assert_eq!(
        (
            page.matches("</script>").count(),
            rows(&page, "Resistant").len()
        ),
        (1, 100)
    );
    assert!(page.len() < 5_000_000, "{}", page.len());
}
