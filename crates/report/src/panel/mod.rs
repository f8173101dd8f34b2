//! A panel's answers beside their true labels.

mod findings;
mod tables;

use ferulic_answers::{Assessment, Metrics, PanelMetrics};

use crate::labelled::mistakes;
use crate::page::Report;

/// One target that has labelled rows.
struct Target<'a> {
    name: &'a str,
    assessment: &'a Assessment,
    metrics: &'a Metrics,
}

impl Target<'_> {
    fn is_always_referred(&self) -> bool {
        self.metrics.referred == 1.0
    }
}

impl Report {
    /// Adds the findings, a row for each target, any breakdown, and the confident mistakes.
    /// `metrics` are those of these very `assessments`.
    pub fn add_panel(&mut self, assessments: &[Assessment], metrics: &PanelMetrics) {
        let tested = assessments.iter().filter(|it| !it.tested.is_empty());
        let targets = tested.zip(&metrics.targets);
        let targets = Vec::from_iter(targets.map(|(assessment, (name, metrics))| Target {
            name,
            assessment,
            metrics,
        }));
        findings::add(self, assessments, &targets, metrics);
        self.add_section("Targets", tables::targets(&targets));
        if !metrics.by.is_empty() {
            self.add_section("Breakdown", tables::breakdown(&metrics.by));
        }
        self.add_section("Confident mistakes", mistakes(assessments, self.input));
    }
}
