//! The plain sentences that open a report with labels.

use ferulic_statistics::{ClassMetrics, Evaluation, Interval};

use super::{Labelled, Promise};
use crate::Report;
use crate::referral::Evidence;
use crate::words::{clipped, decimal, list, percent, percent_with, range, round_percent};

/// With fewer test rows, a class's interval spans over a quarter of the scale.
const FEWEST_OF_A_CLASS: usize = 10;

/// Observed coverage against its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Met,
    /// Below the target, which the interval still holds.
    WithinChance,
    Short,
}

impl Verdict {
    pub fn new(coverage: f64, interval: Option<Interval>, target: f64) -> Self {
        match interval {
            // 1 − α may be rounded up, past a coverage that equals it.
            _ if coverage >= target - 1e-12 => Self::Met,
            Some([_, high]) if high < target => Self::Short,
            _ => Self::WithinChance,
        }
    }

    pub fn of_class(class: &ClassMetrics, promise: Promise) -> Option<Self> {
        Some(Self::new(
            class.coverage?,
            class.coverage_interval,
            promise.target,
        ))
    }
}

impl Labelled<'_> {
    fn evidence(&self, row: usize, prediction: usize) -> Evidence {
        let scored = &self.scored;
        let set_size = scored
            .sets
            .map(|sets| sets.row(row).iter().filter(|&&kept| kept).count());
        Evidence::new(
            scored.decisions.map(|decisions| decisions[row]),
            set_size,
            scored.probabilities[[row, prediction]],
        )
    }

    pub(super) fn is_referred(&self, row: usize, prediction: usize) -> bool {
        self.unfamiliar.is_some_and(|flags| flags[row])
            || self.evidence(row, prediction).is_doubtful()
    }
}

pub(super) fn add(report: &mut Report, labelled: &Labelled) {
    accuracy(report, labelled);
    if let Some((promise, coverage)) = labelled.promise.zip(labelled.evaluation.coverage) {
        overall_coverage(report, labelled.evaluation, promise, coverage);
        class_coverage(report, labelled.evaluation, promise);
    }
    referrals(report, labelled);
    resistance(report, labelled);
    cautions(report, labelled);
}

fn interval(evaluation: &Evaluation, metric: &str) -> Option<Interval> {
    evaluation.intervals.get(metric).copied()
}

fn accuracy(
    report: &mut Report,
    Labelled {
        evaluation, unit, ..
    }: &Labelled,
) {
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

fn overall_coverage(report: &mut Report, evaluation: &Evaluation, promise: Promise, coverage: f64) {
    let (target, ends) = (
        round_percent(promise.target),
        interval(evaluation, "coverage"),
    );
    report.add_headline("Coverage", percent(coverage), format!("target {target}"));
    let verdict = Verdict::new(coverage, ends, promise.target);
    let outcome = match verdict {
        Verdict::Met => "held",
        Verdict::WithinChance => "was missed by no more than chance explains",
        Verdict::Short => "did not hold",
    };
    report.state(&format!(
        "the coverage promise of {target} {outcome}: {} of the prediction sets held the true class, with {:.2} classes in a set on average",
        percent_with(coverage, ends),
        evaluation.mean_set_size.unwrap_or(f64::NAN)
    ));
    if verdict == Verdict::Short {
        report.warn(&format!("coverage fell short of {target}; calibrate the model on spectra like these before relying on its sets"));
    }
}

fn class_coverage(report: &mut Report, evaluation: &Evaluation, promise: Promise) {
    let with = |verdict| {
        let classes = evaluation
            .per_class
            .iter()
            .filter(move |class| Verdict::of_class(class, promise) == Some(verdict));
        classes.map(|class| {
            format!(
                "{} ({})",
                class.class,
                percent(class.coverage.unwrap_or(f64::NAN))
            )
        })
    };
    let [met, near, short] =
        [Verdict::Met, Verdict::WithinChance, Verdict::Short].map(|verdict| with(verdict).count());
    let mut text = format!(
        "coverage reached the target in {met} of {} classes",
        met + near + short
    );
    if near > 0 {
        text += &format!(", and was within chance of it in {near}");
    }
    if short > 0 {
        text += &format!(". It fell clearly short for {}", list(with(Verdict::Short)));
    }
    if near + short > 0 && !promise.per_class {
        text += ". The promise is for all classes together; --per-class makes it for each";
    }
    report.state(&text);
}

fn referrals(report: &mut Report, labelled: &Labelled) {
    let predicted = labelled.scored.predicted();
    let rows = predicted.len();
    let accepted: Vec<usize> = (0..rows)
        .filter(|&row| !labelled.is_referred(row, predicted[row]))
        .collect();
    let referred = rows - accepted.len();
    let share = percent(referred as f64 / rows as f64);
    report.add_headline("Referred", share.clone(), format!("{referred} of {rows}"));
    let mut text = format!(
        "{referred} of {rows} {} ({share}) would be referred for another test. One is referred when {}{}",
        labelled.unit,
        labelled.evidence(0, predicted[0]).rule(),
        if labelled.unfamiliar.is_some() {
            ", or when it is unlike the training data"
        } else {
            ""
        }
    );
    // With decisions the call, not the prediction, is the answer; `resistance` reports on it.
    if !accepted.is_empty() && labelled.scored.decisions.is_none() {
        let right = accepted
            .iter()
            .filter(|&&row| predicted[row] == labelled.scored.labels[row])
            .count();
        text += &format!(
            ". Of the other {}, {} were right",
            accepted.len(),
            percent(right as f64 / accepted.len() as f64)
        );
    }
    report.state(&text);
}

fn resistance(
    report: &mut Report,
    Labelled {
        evaluation, scored, ..
    }: &Labelled,
) {
    let (Some(resistant), Some(very_major), Some(major)) = (
        scored.positive,
        evaluation.very_major_error_rate,
        evaluation.major_error_rate,
    ) else {
        return;
    };
    let mut text = format!(
        "with {} as resistant, very major errors (resistant called susceptible) were {}, and major errors (the reverse) {}",
        clipped(&scored.classes[resistant]),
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

fn cautions(
    report: &mut Report,
    Labelled {
        evaluation, unit, ..
    }: &Labelled,
) {
    let rare = evaluation
        .per_class
        .iter()
        .filter(|class| class.n < FEWEST_OF_A_CLASS);
    let rare = list(rare.map(|class| format!("{} ({})", class.class, class.n)));
    if !rare.is_empty() {
        report.warn(&format!("fewer than {FEWEST_OF_A_CLASS} {unit} were tested of {rare}, so little is known of those classes"));
    }
    report.state(&match evaluation.groups < evaluation.n {
        true => format!("the {unit} form {} groups, and the intervals allow for that", evaluation.groups),
        false => format!(
            "the {unit} were taken as independent. If some are replicates, or share a patient or strain, name that \
             column with --group: otherwise these results are optimistic"
        ),
    });
}
