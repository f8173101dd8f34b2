//! Answers beside their true labels.

mod confusion;
mod curves;
mod figures;
mod findings;
mod input;
mod tables;

use ferulic_answers::{Breakdown, Metrics};

pub use input::{CoveragePoint, Labelled};

use crate::blocks::Block;
use crate::page::Report;

impl Report {
    /// Adds the findings, the confusion matrix, each class's results and the curves.
    ///
    /// # Panics
    /// If the parts of `labelled` are not about the same rows and classes.
    pub fn add_evaluation(&mut self, labelled: &Labelled) {
        findings::add(self, labelled);
        let mut classes = confusion::blocks(labelled.evaluation());
        classes.extend(tables::classes(labelled));
        self.add_section("Classes", classes);
        let mut figures = figures::discrimination(labelled);
        figures.extend([figures::reliability(labelled), figures::risk(labelled)]);
        figures.extend(figures::sets(labelled));
        self.add_section("Curves", vec![Block::Figures(figures)]);
        self.add_section("Metrics", tables::metrics(labelled.evaluation()));
    }

    /// Adds the metrics of uncertainty methods on the same spectra, side by side.
    pub fn add_methods(&mut self, methods: &[Metrics]) {
        let methods: Vec<_> = methods
            .iter()
            .map(|metrics| (metrics.method, &metrics.evaluation))
            .collect();
        let advice = "The same networks and spectra under each uncertainty method; of a large test set, an even sample. Lower log loss and calibration error \
                      mean better probabilities; higher error detection means that doubt points to the mistakes.";
        self.add_section(
            "Methods",
            vec![
                Block::text(advice),
                tables::side_by_side("Method", &methods),
            ],
        );
    }

    /// Adds the metrics for each value of a column, such as the site.
    pub fn add_breakdown(&mut self, column: &str, parts: &[Breakdown]) {
        let shown = parts.iter().take(tables::MOST_ROWS);
        let shown: Vec<_> = shown
            .map(|part| (part.value.as_str(), &part.metrics.evaluation))
            .collect();
        let text = format!(
            "Results for {} of the {} values of {column}.",
            shown.len(),
            parts.len()
        );
        self.add_section(
            "Breakdown",
            vec![Block::Text(text), tables::side_by_side("Value", &shown)],
        );
    }

    /// Adds the wrong answers that had the highest probability.
    pub fn add_mistakes(&mut self, labelled: &Labelled) {
        self.add_section("Confident mistakes", tables::mistakes(labelled));
    }
}
