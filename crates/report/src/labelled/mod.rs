//! Answers beside their true labels.

mod confusion;
mod curves;
mod figures;
mod findings;
mod input;
mod mistakes;
mod tables;

use ferulic_answers::{Breakdown, Metrics};

pub(crate) use findings::{independence, taxa};
pub use input::{CoveragePoint, Labelled};
pub(crate) use mistakes::mistakes;
pub(crate) use tables::wording;

use crate::blocks::Block;
use crate::page::Report;
use crate::table::MOST_ROWS;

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
        if !labelled.metrics.by_rank.is_empty() {
            self.add_section("Ranks", tables::ranks(labelled.metrics));
        }
        let mut figures = figures::discrimination(labelled);
        figures.extend([
            figures::reliability(labelled, labelled.unit(self.input)),
            figures::risk(labelled),
        ]);
        figures.extend(figures::sets(labelled));
        self.add_section("Curves", vec![Block::Figures(figures)]);
        self.add_section("Metrics", tables::metrics(labelled.metrics));
    }

    /// Adds the metrics of uncertainty methods on the same spectra, side by side.
    pub fn add_methods(&mut self, methods: &[Metrics]) {
        if methods.is_empty() {
            return;
        }
        let methods: Vec<_> = methods
            .iter()
            .map(|metrics| (metrics.method, &metrics.evaluation))
            .collect();
        let advice = format!(
            "The same {} under each uncertainty method; of a large test set, an even sample. Lower log loss and \
             calibration error mean better probabilities; higher error detection means that doubt points to the mistakes.",
            self.input.choose("networks and spectra", "rows")
        );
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
        let shown = parts.iter().take(MOST_ROWS);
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
        let blocks = mistakes(std::slice::from_ref(labelled.assessment), self.input);
        self.add_section("Confident mistakes", blocks);
    }
}
