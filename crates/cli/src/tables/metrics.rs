//! The metrics of `evaluate` and `cv`: one row for each, with its interval.

use anyhow::Result;
use ferulic_answers::{Figures, Metrics, PanelMetrics, PromiseCheck};
use ferulic_statistics::Interval;
use ferulic_tables::CsvRows;
use serde::Serialize;

use crate::output::{self, Output};

const COUNTS: [&str; 4] = ["n", "spectra", "samples", "groups"];
const HEADLINES: [&str; 8] = [
    "accuracy",
    "auroc",
    "nll",
    "coverage",
    "row_coverage",
    "taxon_coverage",
    "mean_set_size",
    "referred",
];

/// Metric, class, value and interval.
type Entry<'a> = (&'a str, &'a str, f64, Option<Interval>);

/// The figures of one target or of a whole panel, for all rows or for one value of a column.
struct Part<'a> {
    target: &'a str,
    by: &'a str,
    entries: Vec<Entry<'a>>,
    promises: Vec<&'a PromiseCheck>,
}

/// Those that are of no one class, each with its target.
pub(super) fn overall_entries(figures: &Figures) -> impl Iterator<Item = (&str, Entry<'_>)> {
    let parts = parts(figures).into_iter();
    parts.flat_map(|part| {
        part.entries
            .into_iter()
            .filter(|entry| entry.1.is_empty())
            .map(move |entry| (part.target, entry))
    })
}

/// The overall figures first.
fn parts(figures: &Figures) -> Vec<Part<'_>> {
    fn of_target<'a>(target: &'a str, by: &'a str, metrics: &'a Metrics) -> Part<'a> {
        Part {
            target,
            by,
            entries: entries(metrics),
            promises: metrics.promises.iter().collect(),
        }
    }
    fn of_panel<'a>(by: &'a str, panel: &'a PanelMetrics) -> Vec<Part<'a>> {
        let counts = COUNTS
            .into_iter()
            .zip([panel.n, panel.spectra, panel.samples, panel.groups].map(|it| it as f64));
        let figures = counts
            .chain(panel.means.iter().copied())
            .chain(panel.row_coverage.map(|it| ("row_coverage", it)));
        let whole = Part {
            target: "",
            by,
            entries: figures
                .map(|(name, value)| (name, "", value, panel.intervals.get(name).copied()))
                .collect(),
            promises: panel
                .promises
                .iter()
                .filter(|check| check.target.is_none())
                .collect(),
        };
        [whole]
            .into_iter()
            .chain(
                panel
                    .targets
                    .iter()
                    .map(|(name, metrics)| of_target(name, by, metrics)),
            )
            .collect()
    }
    match figures {
        Figures::Single(all) => {
            let values = all
                .by
                .iter()
                .map(|part| of_target("", &part.value, &part.metrics));
            [of_target("", "", all)].into_iter().chain(values).collect()
        }
        Figures::Panel(all) => {
            let values = all
                .by
                .iter()
                .flat_map(|part| of_panel(&part.value, &part.metrics));
            of_panel("", all).into_iter().chain(values).collect()
        }
    }
}

/// A class's own metrics are named `class_…`, so that each name has one meaning.
fn entries(metrics: &Metrics) -> Vec<Entry<'_>> {
    let all = &metrics.evaluation;
    let counts = COUNTS
        .into_iter()
        .zip([all.n, metrics.spectra, all.samples, all.groups]);
    let mut entries: Vec<_> = counts
        .map(|(name, count)| (name, "", count as f64, None))
        .collect();
    entries.extend(
        metrics
            .figures()
            .into_iter()
            .map(|(name, value, interval)| (name, "", value, interval)),
    );
    entries.extend(
        metrics
            .by_rank
            .iter()
            .map(|(rank, share)| ("by_rank", rank.as_str(), *share, None)),
    );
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
fn summary(figures: &Figures) -> String {
    let shown = parts(figures)
        .swap_remove(0)
        .entries
        .into_iter()
        .filter(|(name, ..)| HEADLINES.contains(name));
    let described = shown.map(|(name, _, value, interval)| match interval {
        Some([low, high]) => format!("{name} {value:.3} ({low:.3} to {high:.3})"),
        None => format!("{name} {value:.3}"),
    });
    let means = if matches!(figures, Figures::Panel(_)) {
        ", means over the targets"
    } else {
        ""
    };
    format!(
        "{}, n = {}{means}: {}",
        figures.method(),
        figures.counts()[0],
        described.collect::<Vec<_>>().join(", ")
    )
}

/// Writes the main result, and the methods that are compared with it, if any.
pub(crate) fn write(
    out: Output,
    json: bool,
    main: &Figures,
    compared: &[Figures],
    warnings: &[String],
) -> Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        main: &'a Figures,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        methods: &'a [Figures],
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
        false => out.finish_with(csv(shown, !compared.is_empty()).as_bytes())?,
    }
    warnings.iter().for_each(output::warn);
    shown.iter().map(summary).for_each(output::note);
    Ok(())
}

fn csv(methods: &[Figures], names_method: bool) -> CsvRows {
    let (names_value, names_target) = match &methods[0] {
        Figures::Single(metrics) => (!metrics.by.is_empty(), false),
        Figures::Panel(metrics) => (!metrics.by.is_empty(), true),
    };
    let end_row = |rows: &mut CsvRows, target: &str| {
        if names_target {
            rows.text(target);
        }
        rows.end_row();
    };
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
    end_row(rows.text("promised").text("verdict"), "target");
    for method in methods {
        for Part {
            target,
            by,
            entries,
            promises,
        } in parts(method)
        {
            for (name, class, value, interval) in entries {
                match COUNTS.contains(&name) || name == "class_n" {
                    true => rows.text(name).integer(value as u64),
                    false => rows.text(name).number(value),
                };
                let [low, high] = interval.unwrap_or([f64::NAN; 2]);
                add_names(rows.number(low).number(high), class, method.method(), by);
                let mut checks = promises.iter();
                match checks.find(|check| {
                    check.name == name && check.class.as_deref().unwrap_or_default() == class
                }) {
                    Some(check) => rows.number(check.promised).text(check.verdict.name()),
                    None => rows.empty().empty(),
                };
                end_row(&mut rows, target);
            }
        }
    }
    rows
}
