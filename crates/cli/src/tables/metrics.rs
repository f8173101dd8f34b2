//! The metrics of `evaluate` and `cv`: one row for each, with its interval.

use anyhow::Result;
use ferulic_answers::Metrics;
use ferulic_statistics::Interval;
use ferulic_tables::CsvRows;
use serde::Serialize;

use crate::output::{self, Output};

const COUNTS: [&str; 4] = ["n", "spectra", "samples", "groups"];
const HEADLINES: [&str; 6] = [
    "accuracy",
    "auroc",
    "nll",
    "coverage",
    "mean_set_size",
    "referred",
];

/// Metric, class, value and interval. A class's own metrics are named `class_…`, so that each name
/// has one meaning.
fn entries(metrics: &Metrics) -> Vec<(&str, &str, f64, Option<Interval>)> {
    let all = &metrics.evaluation;
    let counts = COUNTS
        .into_iter()
        .zip([all.n, metrics.spectra, all.samples, all.groups]);
    let mut entries: Vec<_> = counts
        .map(|(name, count)| (name, "", count as f64, None))
        .collect();
    entries.extend(
        all.metrics()
            .into_iter()
            .map(|(name, value, interval)| (name, "", value, interval)),
    );
    entries.push((
        "referred",
        "",
        metrics.referred,
        all.intervals.get("referred").copied(),
    ));
    for class in &all.per_class {
        let values = [
            ("class_n", Some(class.n as f64), None),
            (
                "class_sensitivity",
                class.sensitivity,
                class.sensitivity_interval,
            ),
            ("class_specificity", class.specificity, None),
            ("class_ppv", class.ppv, None),
            ("class_npv", class.npv, None),
            ("class_auroc", class.auroc, None),
            ("class_auprc", class.auprc, None),
            ("class_ece", class.ece, None),
            ("class_coverage", class.coverage, class.coverage_interval),
        ];
        let named = |(name, value, interval): (_, Option<f64>, _)| {
            Some((name, class.class.as_str(), value?, interval))
        };
        entries.extend(values.into_iter().filter_map(named));
    }
    entries
}

/// The headline, for a person at the terminal.
fn summary(metrics: &Metrics) -> String {
    let shown = entries(metrics)
        .into_iter()
        .filter(|(name, ..)| HEADLINES.contains(name));
    let described = shown.map(|(name, _, value, interval)| match interval {
        Some([low, high]) => format!("{name} {value:.3} ({low:.3} to {high:.3})"),
        None => format!("{name} {value:.3}"),
    });
    format!(
        "{}, n = {}: {}",
        metrics.method,
        metrics.evaluation.n,
        described.collect::<Vec<_>>().join(", ")
    )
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
    let warnings = &[warnings, &main.shortfalls()].concat();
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
    shown.iter().map(summary).for_each(output::note);
    Ok(())
}

fn csv(methods: &[Metrics], names_method: bool, names_value: bool) -> CsvRows {
    let mut rows = CsvRows::new();
    let add_names = |rows: &mut CsvRows, class: &str, method: &str, value: &str| {
        let cells = [(true, class), (names_method, method), (names_value, value)];
        cells
            .into_iter()
            .filter(|(shown, _)| *shown)
            .fold(rows, |rows, (_, cell)| rows.text(cell));
    };
    add_names(
        rows.text("metric").text("value").text("low").text("high"),
        "class",
        "method",
        "by",
    );
    rows.text("promised").text("verdict").end_row();
    for method in methods {
        let parts = method
            .by
            .iter()
            .map(|part| (part.value.as_str(), &part.metrics));
        for (by, metrics) in [("", method)].into_iter().chain(parts) {
            for (name, class, value, interval) in entries(metrics) {
                match COUNTS.contains(&name) || name == "class_n" {
                    true => rows.text(name).integer(value as u64),
                    false => rows.text(name).number(value),
                };
                let [low, high] = interval.unwrap_or([f64::NAN; 2]);
                add_names(rows.number(low).number(high), class, method.method, by);
                let mut checks = metrics.promises.iter();
                match checks.find(|check| {
                    check.name == name && check.class.as_deref().unwrap_or_default() == class
                }) {
                    Some(check) => rows
                        .number(check.promised)
                        .text(check.verdict.name())
                        .end_row(),
                    None => rows.empty().empty().end_row(),
                }
            }
        }
    }
    rows
}
