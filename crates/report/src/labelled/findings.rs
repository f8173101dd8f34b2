//! The plain sentences that open a report with labels.

use ferulic_answers::{Basis, Metrics, PromiseCheck, Taxon, Verdict};
use ferulic_statistics::{Evaluation, Interval};

use super::input::Labelled;
use crate::page::Report;
use crate::words::{clipped, decimal, list, percent, percent_with, range, round_percent, rule};

/// With fewer test rows, a class's interval spans over a quarter of the scale.
const FEWEST_OF_A_CLASS: usize = 10;

pub(super) fn add(report: &mut Report, labelled: &Labelled) {
    accuracy(report, labelled);
    promises(report, labelled);
    if let Some(target) = labelled.target() {
        class_coverage(report, labelled, target);
    }
    referrals(report, labelled);
    taxa(report, labelled.metrics);
    resistance(report, labelled);
    cautions(report, labelled);
}

fn interval(evaluation: &Evaluation, metric: &str) -> Option<Interval> {
    evaluation.intervals.get(metric).copied()
}

fn accuracy(report: &mut Report, labelled: &Labelled) {
    let (evaluation, unit) = (labelled.evaluation(), labelled.unit(report.input));
    let detail = |metric, spell| {
        interval(evaluation, metric)
            .map(|ends| range(ends, spell))
            .unwrap_or_default()
    };
    report.add_headline(
        "Accuracy",
        percent(evaluation.accuracy),
        detail("accuracy", percent),
    );
    if let Some(auroc) = evaluation.auroc {
        report.add_headline("AUROC", decimal(auroc), detail("auroc", decimal));
    }
    let commonest = evaluation
        .per_class
        .iter()
        .map(|class| class.n)
        .max()
        .unwrap_or(0);
    report.state(&format!(
        "the model was right for {} of {} {unit}. Always naming the commonest class would be right for {}",
        percent_with(evaluation.accuracy, interval(evaluation, "accuracy")),
        evaluation.n,
        percent(commonest as f64 / evaluation.n as f64)
    ));
}

fn promises(report: &mut Report, Labelled { metrics, .. }: &Labelled) {
    for check in metrics
        .promises
        .iter()
        .filter(|check| check.class.is_none())
    {
        let mut text = check.to_string();
        if let Some(size) = metrics
            .evaluation
            .mean_set_size
            .filter(|_| check.name == "coverage")
        {
            report.add_headline(
                "Coverage",
                percent(check.observed),
                format!("target {}", round_percent(check.promised)),
            );
            text += &format!(
                " of the prediction sets held the true class, with {size:.2} classes in a set on average"
            );
        }
        let is_broken =
            |own: &PromiseCheck| own.name == check.name && own.verdict == Verdict::Broken;
        let short = metrics
            .by
            .iter()
            .filter(|part| part.metrics.promises.iter().any(is_broken));
        let short = list(short.map(|part| &part.value));
        if check.verdict != Verdict::Broken && !short.is_empty() {
            text += &format!(". That is overall: it did not hold for {short}");
        }
        report.state(&text);
    }
    metrics
        .shortfalls()
        .iter()
        .for_each(|shortfall| report.warn(shortfall));
}

fn class_coverage(report: &mut Report, labelled: &Labelled, target: f64) {
    let evaluation = labelled.evaluation();
    let per_class = labelled
        .assessment
        .promises
        .as_ref()
        .is_some_and(|promises| promises.sets.per_class);
    let with = |verdict| {
        let classes = evaluation
            .per_class
            .iter()
            .filter(move |class| Verdict::of_class(class, target) == Some(verdict));
        classes.map(|class| {
            format!(
                "{} ({})",
                class.class,
                percent(class.coverage.unwrap_or(f64::NAN))
            )
        })
    };
    let [met, near, short] = [Verdict::Held, Verdict::WithinChance, Verdict::Broken]
        .map(|verdict| with(verdict).count());
    let mut text = format!(
        "coverage reached the target in {met} of {} classes",
        met + near + short
    );
    if near > 0 {
        text += &format!(", and was within chance of it in {near}");
    }
    if short > 0 {
        text += &format!(
            ". It fell clearly short for {}",
            list(with(Verdict::Broken))
        );
    }
    if near + short > 0 && !per_class {
        text += ". The promise is for all classes together; --per-class makes it for each";
    }
    report.state(&text);
}

fn referrals(report: &mut Report, labelled: &Labelled) {
    let (tested, basis) = (&labelled.assessment.tested, labelled.assessment.basis);
    let accepted: Vec<_> = tested
        .iter()
        .filter(|one| !one.answer.is_referred())
        .collect();
    let (rows, referred) = (tested.len(), tested.len() - accepted.len());
    let share = percent(labelled.metrics.referred);
    report.add_headline("Referred", share.clone(), format!("{referred} of {rows}"));
    let mut text = format!(
        "{referred} of {rows} {} ({share}) would be referred for another test. One is referred when {}{}",
        labelled.unit(report.input),
        rule(basis),
        match tested.iter().any(|one| one.estimate().novelty_p.is_some()) {
            true => ", or when it is unlike the training data",
            false => "",
        }
    );
    // With decisions the call, not the prediction, is the answer; `resistance` reports on it.
    if !accepted.is_empty() && basis != Basis::Bounds {
        let right = accepted
            .iter()
            .filter(|one| one.estimate().prediction == one.label)
            .count();
        text += &format!(
            ". Of the other {}, {} were right",
            accepted.len(),
            percent(right as f64 / accepted.len() as f64)
        );
    }
    report.state(&text);
}

/// How often the taxon was right, and at which ranks, if the answers name one.
pub(crate) fn taxa(report: &mut Report, metrics: &Metrics) {
    let Some(coverage) = metrics.taxon_coverage else {
        return;
    };
    let ends = interval(&metrics.evaluation, "taxon_coverage");
    let detail = ends.map(|ends| range(ends, percent));
    report.add_headline(
        "No wrong taxon",
        percent(coverage),
        detail.unwrap_or_default(),
    );
    let ranks = metrics
        .by_rank
        .iter()
        .map(|(rank, share)| match rank == Taxon::NO_RANK {
            true => format!("nothing for {}", percent(*share)),
            false => format!("the {} for {}", clipped(rank), percent(*share)),
        });
    report.state(&format!(
        "each answer names the lowest taxon that holds its set: {}. No wrong taxon was named for {}, where naming \
         nothing counts as right",
        Vec::from_iter(ranks).join(", "),
        percent_with(coverage, ends),
    ));
}

fn resistance(report: &mut Report, labelled: &Labelled) {
    let (assessment, evaluation) = (labelled.assessment, labelled.evaluation());
    let (Some(resistant), Some(very_major), Some(major)) = (
        assessment.resistant,
        evaluation.very_major_error_rate,
        evaluation.major_error_rate,
    ) else {
        return;
    };
    let mut text = format!(
        "with {} as resistant, very major errors (resistant called susceptible) were {}, and major errors (the reverse) {}",
        clipped(&assessment.classes[resistant]),
        percent_with(very_major, interval(evaluation, "very_major_error_rate")),
        percent_with(major, interval(evaluation, "major_error_rate")),
    );
    if let Some((very_major, major)) = evaluation
        .very_major_among_called
        .zip(evaluation.major_among_called)
    {
        text += &format!(
            ". Among those not referred they were {} and {}",
            percent(very_major),
            percent(major)
        );
    }
    report.state(&text);
}

fn cautions(report: &mut Report, labelled: &Labelled) {
    let (evaluation, unit) = (labelled.evaluation(), labelled.unit(report.input));
    let rare = evaluation
        .per_class
        .iter()
        .filter(|class| class.n < FEWEST_OF_A_CLASS);
    let rare = list(rare.map(|class| format!("{} ({})", class.class, class.n)));
    if !rare.is_empty() {
        report.warn(&format!("fewer than {FEWEST_OF_A_CLASS} {unit} were tested of {rare}, so little is known of those classes"));
    }
    report.state(&independence(evaluation.groups, evaluation.n, unit));
}

/// What the intervals take as independent.
pub(crate) fn independence(groups: usize, rows: usize, unit: &str) -> String {
    match groups < rows {
        true => format!("the {unit} form {groups} groups, and the intervals allow for that"),
        false => format!(
            "the {unit} were taken as independent. If some share a patient or a strain, name that \
             column with --group: otherwise these results are optimistic"
        ),
    }
}
