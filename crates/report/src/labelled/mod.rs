//! Answers beside their true labels.

mod confusion;
mod curves;
mod figures;
mod findings;
mod tables;

use ferulic_statistics::{Evaluation, Scored};

pub(crate) use confusion::Confusion;

use crate::Report;
use crate::page::Block;

/// Labelled answers with their metrics.
#[derive(Debug, Clone)]
pub struct Labelled<'a> {
    /// The answers.
    pub scored: Scored<'a>,
    /// The metrics of those very answers.
    pub evaluation: &'a Evaluation,
    /// Each answer's id.
    pub ids: &'a [String],
    /// What an answer is for, in the plural: spectra, or pooled samples.
    pub unit: &'a str,
    /// Whether each answer is far from the training data.
    pub unfamiliar: Option<&'a [bool]>,
    /// What the sets promise.
    pub promise: Option<Promise>,
    /// The sets at other values of α, in rising order.
    pub coverage_curve: &'a [CoveragePoint],
}

/// The coverage that sets aim at.
#[derive(Debug, Clone, Copy)]
pub struct Promise {
    /// 1 − α.
    pub target: f64,
    /// Whether it is meant to hold within each class.
    pub per_class: bool,
}

/// How the sets do at one α.
#[derive(Debug, Clone, Copy)]
pub struct CoveragePoint {
    /// The share of sets that may miss.
    pub alpha: f64,
    /// The share that held the true class.
    pub coverage: f64,
    /// Their mean number of classes.
    pub mean_set_size: f64,
}

impl Report {
    /// Adds the findings, the confusion matrix, each class's results and the curves.
    ///
    /// # Panics
    /// If the parts of `labelled` are not about the same rows and classes.
    pub fn add_evaluation(&mut self, labelled: &Labelled) {
        findings::add(self, labelled);
        let mut classes = confusion::blocks(labelled.evaluation);
        classes.extend(tables::classes(labelled));
        self.add_section("Classes", classes);
        let mut figures = figures::discrimination(labelled);
        figures.extend([figures::reliability(labelled), figures::risk(labelled)]);
        figures.extend(figures::sets(labelled));
        self.add_section("Curves", vec![Block::Figures(figures)]);
        self.add_section("Metrics", tables::metrics(labelled.evaluation));
    }

    /// Adds the metrics of uncertainty methods on the same spectra, side by side.
    pub fn add_methods(&mut self, methods: &[(&str, &Evaluation)]) {
        let advice = "The same networks and spectra under each uncertainty method. Lower log loss and calibration error \
                      mean better probabilities; higher error detection means that doubt points to the mistakes.";
        self.add_section(
            "Methods",
            vec![Block::text(advice), tables::side_by_side("Method", methods)],
        );
    }

    /// Adds the metrics for each value of a column, such as the site.
    pub fn add_breakdown(&mut self, column: &str, parts: &[(&str, &Evaluation)]) {
        let shown = &parts[..parts.len().min(tables::MOST_ROWS)];
        let text = format!(
            "Results for {} of the {} values of {column}.",
            shown.len(),
            parts.len()
        );
        self.add_section(
            "Breakdown",
            vec![Block::Text(text), tables::side_by_side("Value", shown)],
        );
    }

    /// Adds the wrong answers that had the highest probability.
    pub fn add_mistakes(&mut self, labelled: &Labelled) {
        self.add_section("Confident mistakes", tables::mistakes(labelled));
    }
}
