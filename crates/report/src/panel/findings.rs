//! The plain sentences that open a panel's report.

use ferulic_answers::{Assessment, PanelMetrics, PromiseCheck, Verdict};

use super::Target;
use crate::labelled::{independence, taxa};
use crate::page::Report;
use crate::words::{clipped, counted, decimal, list, percent, percent_with, round_percent, rules};

const MOST_SHORTFALLS: usize = 5;

pub(super) fn add(
    report: &mut Report,
    all: &[Assessment],
    targets: &[Target],
    metrics: &PanelMetrics,
) {
    let unit = report.input.unit(metrics.spectra > metrics.n);
    report.add_headline(
        "Targets",
        targets.len().to_string(),
        format!("on {} {unit}", metrics.n),
    );
    verdicts(report, targets);
    skill(report, targets, metrics);
    whole_rows(report, metrics, unit);
    referrals(report, targets, metrics);
    targets
        .iter()
        .for_each(|target| taxa(report, target.metrics));
    report.state(&independence(metrics.groups, metrics.n, unit));

    let shortfalls = metrics.shortfalls();
    shortfalls
        .iter()
        .take(MOST_SHORTFALLS)
        .for_each(|it| report.warn(&clipped(it)));
    if shortfalls.len() > MOST_SHORTFALLS {
        let rest = shortfalls.len() - MOST_SHORTFALLS;
        report.warn(&format!(
            "promises fell short in {rest} more ways, which the tables below mark"
        ));
    }
    let untested = all.iter().filter(|it| it.tested.is_empty());
    let untested = list(untested.filter_map(|it| it.target.as_ref()));
    if !untested.is_empty() {
        report.warn(&format!(
            "there are no labels for {untested}, so nothing is shown of them"
        ));
    }
}

/// A sentence for each promise, over the targets that make it.
fn verdicts(report: &mut Report, targets: &[Target]) {
    let mut missed = 0;
    for name in ["very_major_error_rate", "major_error_rate", "coverage"] {
        // A target that calls nothing keeps any bound, which is no news.
        let telling = targets
            .iter()
            .filter(|it| name == "coverage" || !it.is_always_referred());
        let checks: Vec<(&str, &PromiseCheck)> = telling
            .filter_map(|it| {
                Some((
                    it.name,
                    it.metrics
                        .promises
                        .iter()
                        .find(|check| check.name == name)?,
                ))
            })
            .collect();
        let Some((_, first)) = checks.first() else {
            continue;
        };
        let with = |verdict| {
            checks
                .iter()
                .filter(move |(_, check)| check.verdict == verdict)
        };
        let mut text = format!(
            "{} held for {} of {}",
            first.promise(),
            with(Verdict::Held).count(),
            counted(checks.len(), "target"),
        );
        for (verdict, words) in [
            (Verdict::Broken, "did not hold"),
            (
                Verdict::WithinChance,
                "was missed by no more than chance explains",
            ),
        ] {
            let named = list(
                with(verdict).map(|(name, check)| format!("{name} ({})", percent(check.observed))),
            );
            if !named.is_empty() {
                text += &format!(". It {words} for {named}");
            }
        }
        missed += with(Verdict::Broken).count();
        report.state(&text);
    }
    if missed > 0 && targets.len() > 1 {
        report.state("each verdict is reached by itself, so among many a few can fail by chance");
    }
}

fn skill(report: &mut Report, targets: &[Target], metrics: &PanelMetrics) {
    let known = targets
        .iter()
        .filter_map(|it| Some((it.name, it.metrics.evaluation.auroc?)));
    let mut known = Vec::from_iter(known);
    known.sort_by(|a, b| a.1.total_cmp(&b.1));
    let Some(mean) = metrics.mean("auroc") else {
        return;
    };
    report.add_headline(
        "Mean AUROC",
        decimal(mean),
        format!("of {}", counted(known.len(), "target")),
    );
    if let [lowest, .., highest] = &known[..] {
        let [lowest, highest] =
            [lowest, highest].map(|(name, it)| format!("{} for {}", decimal(*it), clipped(name)));
        report.state(&format!("AUROC ranged from {lowest} to {highest}"));
    }
}

fn whole_rows(report: &mut Report, metrics: &PanelMetrics, unit: &str) {
    let Some(coverage) = metrics.row_coverage else {
        return;
    };
    let what = format!("of the {unit} had the true class in the set of every tested target");
    let (detail, text) = match metrics
        .promises
        .iter()
        .find(|check| check.name == "row_coverage")
    {
        Some(check) => (
            format!("target {}", round_percent(check.promised)),
            format!("{check} {what}"),
        ),
        None => (
            "not promised".to_owned(),
            format!(
                "{} {what}. The promise is for each target; --joint makes it for whole rows",
                percent_with(coverage, metrics.intervals.get("row_coverage").copied())
            ),
        ),
    };
    report.add_headline("Row coverage", percent(coverage), detail);
    // A promise for whole rows is the verdict that matters most.
    match metrics
        .promises
        .iter()
        .any(|check| check.name == "row_coverage")
    {
        true => report.state_first(&text),
        false => report.state(&text),
    }
}

fn referrals(report: &mut Report, targets: &[Target], metrics: &PanelMetrics) {
    let Some(share) = metrics.mean("referred") else {
        return;
    };
    report.add_headline("Referred", percent(share), "mean over targets".into());
    report.state(&format!(
        "on average over the targets, {} of the answers would be referred for another test. One is referred {}when {}",
        percent(share),
        report.input.choose("when it is unlike the training data, or ", ""),
        rules(targets.iter().map(|it| it.assessment.basis)),
    ));
    let always = list(
        targets
            .iter()
            .filter(|it| it.is_always_referred())
            .map(|it| it.name),
    );
    if !always.is_empty() {
        report.state(&format!(
            "every answer was referred for {always}. That makes no errors, and is left out of the verdicts on the bounds"
        ));
    }
}
