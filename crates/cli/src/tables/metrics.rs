//! The metrics of `evaluate` and `cv`: one row for each, with its interval.

use anyhow::Result;
use ferulic_pipeline::LabelledPredictions;
use ferulic_statistics::{Evaluation, Interval};
use ferulic_tables::CsvRows;
use serde::Serialize;

use crate::output::{self, Output};

/// The metrics of one method, overall and for each value of a column.
#[derive(Serialize)]
pub(crate) struct Metrics {
    pub method: &'static str,
    spectra: usize,
    #[serde(flatten)]
    pub overall: Evaluation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    by: Vec<Breakdown>,
}

#[derive(Serialize)]
struct Breakdown {
    value: String,
    #[serde(flatten)]
    metrics: Metrics,
}

impl Metrics {
    /// `by` has a cell for each row of the data set.
    pub fn new(
        predictions: &LabelledPredictions,
        by: Option<&[String]>,
        seed: u64,
    ) -> Result<Self> {
        let parts = by
            .map(|column| predictions.split_by(column))
            .unwrap_or_default();
        let breakdown = |(value, part)| {
            Ok(Breakdown {
                value,
                metrics: Self::new(&part, None, seed)?,
            })
        };
        Ok(Self {
            method: predictions.result.method.name(),
            spectra: predictions.spectra.iter().sum(),
            overall: predictions.evaluate(seed)?,
            by: parts.into_iter().map(breakdown).collect::<Result<_>>()?,
        })
    }

    /// The metrics for each value of the column.
    pub fn parts(&self) -> Vec<(&str, &Evaluation)> {
        self.by
            .iter()
            .map(|part| (part.value.as_str(), &part.metrics.overall))
            .collect()
    }

    /// Metric, class, value and interval.
    fn entries(&self) -> Vec<(&str, &str, f64, Option<Interval>)> {
        let all = &self.overall;
        let counts = [
            ("n", all.n),
            ("spectra", self.spectra),
            ("samples", all.samples),
            ("groups", all.groups),
        ];
        let mut entries: Vec<_> = counts
            .into_iter()
            .map(|(name, count)| (name, "", count as f64, None))
            .collect();
        entries.extend(
            all.metrics()
                .into_iter()
                .map(|(name, value, interval)| (name, "", value, interval)),
        );
        for class in &all.per_class {
            let values = [
                ("n", Some(class.n as f64), None),
                ("sensitivity", class.sensitivity, class.sensitivity_interval),
                ("specificity", class.specificity, None),
                ("ppv", class.ppv, None),
                ("npv", class.npv, None),
                ("auroc", class.auroc, None),
                ("auprc", class.auprc, None),
                ("ece", class.ece, None),
                ("coverage", class.coverage, class.coverage_interval),
            ];
            let named = |(name, value, interval): (_, Option<f64>, _)| {
                Some((name, class.class.as_str(), value?, interval))
            };
            entries.extend(values.into_iter().filter_map(named));
        }
        entries
    }

    /// The headline, for a person at the terminal.
    fn summary(&self) -> String {
        let headlines = [
            "accuracy",
            "auroc",
            "nll",
            "coverage",
            "mean_set_size",
            "referral_rate",
        ];
        let shown = self
            .overall
            .metrics()
            .into_iter()
            .filter(|(name, ..)| headlines.contains(name));
        let described = shown.map(|(name, value, interval)| match interval {
            Some([low, high]) => format!("{name} {value:.3} ({low:.3} to {high:.3})"),
            None => format!("{name} {value:.3}"),
        });
        format!(
            "{}, n = {}: {}",
            self.method,
            self.overall.n,
            described.collect::<Vec<_>>().join(", ")
        )
    }
}

/// Writes the main result, and the methods that are compared with it, if any.
pub(crate) fn write(
    out: Output,
    json: bool,
    main: &Metrics,
    compared: &[Metrics],
    warnings: &[String],
) -> Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        main: &'a Metrics,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        methods: &'a [Metrics],
        warnings: &'a [String],
    }
    let shown = if compared.is_empty() {
        std::slice::from_ref(main)
    } else {
        compared
    };
    match json {
        true => out.finish_with_json(&Document {
            main,
            methods: compared,
            warnings,
        })?,
        false => {
            out.finish_with(csv(shown, !compared.is_empty(), !main.by.is_empty()).as_bytes())?
        }
    }
    warnings.iter().for_each(output::warn);
    shown.iter().map(Metrics::summary).for_each(output::note);
    Ok(())
}

/// A class's own metrics are named `class_…`, so that each name has one meaning.
fn csv(methods: &[Metrics], names_method: bool, names_value: bool) -> CsvRows {
    let mut rows = CsvRows::new();
    let finish = |rows: &mut CsvRows, method: &str, value: &str| {
        let cells = [(names_method, method), (names_value, value)];
        cells
            .into_iter()
            .filter(|(shown, _)| *shown)
            .fold(rows, |rows, (_, cell)| rows.text(cell))
            .end_row();
    };
    finish(
        rows.text("metric")
            .text("value")
            .text("low")
            .text("high")
            .text("class"),
        "method",
        "by",
    );
    for method in methods {
        let parts = method
            .by
            .iter()
            .map(|part| (part.value.as_str(), &part.metrics));
        for (by, metrics) in [("", method)].into_iter().chain(parts) {
            for (name, class, value, interval) in metrics.entries() {
                rows.text(&if class.is_empty() {
                    name.into()
                } else {
                    format!("class_{name}")
                });
                match ["n", "spectra", "samples", "groups"].contains(&name) {
                    true => rows.integer(value as u64),
                    false => rows.number(value),
                };
                let [low, high] = interval.unwrap_or([f64::NAN; 2]);
                finish(rows.number(low).number(high).text(class), method.method, by);
            }
        }
    }
    rows
}
