//! Several classifiers on the same rows: each one's figures, and the paired differences.

mod conclusion;
mod join;

use ferulic_statistics::{Interval, Paired, Scored};
use serde::Serialize;

pub use conclusion::{Conclusion, Outcome};
use join::{Joined, join};

use crate::assessment::Assessment;
use crate::error::{Error, Result};
use crate::figures::Figures;
use crate::panel::{PanelMetrics, joint_promise};
use crate::samples::codes;
use crate::subject::Subject;

const CONFIDENCE: f64 = 0.95;

/// Tables of answers, each later one against the first, on the rows that all of them have.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contrast {
    /// In the order given.
    pub tables: Vec<ContrastedTable>,
    /// For each later table, each metric. A panel's means come first, and then each target's own.
    pub differences: Vec<Difference>,
    /// One for each later table.
    pub conclusions: Vec<Conclusion>,
    /// What was left out, each as a clause.
    pub warnings: Vec<String>,
}

/// One table's figures on the common rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ContrastedTable {
    /// Its name, with its place added if an earlier table has the same.
    pub name: String,
    /// As an evaluation of those rows would give them.
    #[serde(flatten)]
    pub metrics: Figures,
}

/// One metric of the second table, less that of the first.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// `accuracy`, `balanced_accuracy`, `auroc`, `auprc`, `nll` or `brier`.
    pub metric: &'static str,
    /// Second − first. Above 0 the second is better, except for `nll` and `brier`, which are losses.
    pub value: f64,
    /// The lower end of its 95% interval, which is paired and by group.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The first table's name.
    pub first: String,
    /// The later table's.
    pub second: String,
    /// One of a panel's targets; `None` for their mean, and for a single target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

impl Contrast {
    /// From each table's name and its assessment of each target. Targets and classes are matched by
    /// name, and rows by id.
    pub fn new(tables: &[(String, Vec<Assessment>)]) -> Result<Self> {
        if tables.len() < 2 {
            let reason = format!("it takes two or more, and there are {}", tables.len());
            return Err(Error::Incomparable(reason));
        }
        let mut names = Vec::new();
        for (place, (name, _)) in (1..).zip(tables) {
            let mut name = name.clone();
            while names.contains(&name) {
                name = format!("{name} ({place})");
            }
            names.push(name);
        }
        let named = names
            .iter()
            .zip(tables)
            .map(|(name, (_, own))| (&name[..], &own[..]));
        let mut warnings = Vec::new();
        let targets = join(&Vec::from_iter(named), &mut warnings)?;
        let measured = names
            .iter()
            .enumerate()
            .map(|(place, name)| ContrastedTable::new(name, place, &targets));
        let tables = measured.collect::<Result<Vec<_>>>()?;
        let binary = targets
            .iter()
            .filter(|it| it.terms[0].classes.len() == 2)
            .count();
        let primary = if 2 * binary >= targets.len() {
            "auroc"
        } else {
            "accuracy"
        };

        let (mut differences, mut conclusions) = (Vec::new(), Vec::new());
        for (place, second) in tables.iter().enumerate().skip(1) {
            let pair = [&tables[0], second];
            let each = targets
                .iter()
                .map(|it| paired(it, place))
                .collect::<Result<Vec<_>>>()?;
            let mean = second.is_panel().then(|| Paired::mean(&each));
            differences.extend(
                mean.iter()
                    .flat_map(|mean| Difference::all(pair, mean, None)),
            );
            for (own, joined) in each.iter().zip(&targets) {
                differences.extend(Difference::all(pair, own, joined.target));
            }
            let conclude = |metric| {
                Conclusion::new(
                    pair,
                    mean.as_ref().unwrap_or(&each[0]),
                    metric,
                    tables.len() - 1,
                )
            };
            // Rows of one class have no AUROC.
            conclusions.extend(conclude(primary).or_else(|| conclude("accuracy")));
        }
        Ok(Self {
            tables,
            differences,
            conclusions,
            warnings,
        })
    }

    /// What was left out, each as a clause.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// The table at `place` against the first.
fn paired(joined: &Joined, place: usize) -> Result<Paired> {
    let parts = [0, place].map(|table| {
        let (terms, rows) = (&joined.terms[table], &joined.rows[table]);
        let labels = Vec::from_iter(rows.iter().map(|one| one.label));
        let predictions = Vec::from_iter(rows.iter().map(|one| one.estimate().prediction));
        (terms, labels, predictions, terms.probabilities(rows))
    });
    // No difference reads the doubt, which would otherwise be worked out for each row.
    let no_doubt = vec![0.0; joined.groups.len()];
    let [first, second] = parts
        .each_ref()
        .map(|(terms, labels, predictions, probabilities)| {
            let mut scored = Scored::new(&terms.classes, labels, probabilities.view());
            (scored.predictions, scored.uncertainty) =
                (Some(&predictions[..]), Some(&no_doubt[..]));
            (scored.groups, scored.positive) = (Some(&joined.groups[..]), terms.resistant);
            scored
        });
    Ok(Paired::new(&first, &second)?)
}

impl ContrastedTable {
    fn new(name: &str, place: usize, targets: &[Joined]) -> Result<Self> {
        let measure = |joined: &Joined| {
            let rows = &joined.rows[place];
            let subjects = || rows.iter().map(|one| &one.answer.subject);
            // Ids are known to differ, which spares hashing them again.
            let samples = match subjects().all(|it| it.sample_or_id() == it.id) {
                true => (0..rows.len()).collect(),
                false => codes(subjects().map(Subject::sample_or_id)),
            };
            joined.terms[place].measure_by(rows, &samples, &joined.groups)
        };
        let metrics = match targets {
            [only] if only.target.is_none() => Figures::Single(measure(only)?.into()),
            _ => {
                let named =
                    |it: &Joined| Ok((it.target.unwrap_or_default().to_owned(), measure(it)?));
                let each = targets.iter().map(named).collect::<Result<_>>()?;
                let answers =
                    Vec::from_iter(targets.iter().flat_map(|it| &it.rows[place]).copied());
                // A long table gives each of an isolate's targets a row of its own.
                let isolates = codes(answers.iter().map(|one| &one.answer.subject.id));
                let joint = joint_promise(&targets[0].terms[place]);
                Figures::Panel(
                    PanelMetrics::of(isolates.into_iter().zip(answers), each, joint).into(),
                )
            }
        };
        Ok(Self {
            name: name.to_owned(),
            metrics,
        })
    }

    /// Whether its figures are means over targets.
    pub fn is_panel(&self) -> bool {
        matches!(self.metrics, Figures::Panel(_))
    }

    /// The common rows, and their groups.
    pub fn rows_and_groups(&self) -> (usize, usize) {
        match &self.metrics {
            Figures::Single(own) => (own.evaluation.n, own.evaluation.groups),
            Figures::Panel(own) => (own.n, own.groups),
        }
    }

    /// One figure and its 95% interval; of a panel, its mean over targets, which has none.
    pub fn figure(&self, metric: &str) -> Option<(f64, Option<Interval>)> {
        match &self.metrics {
            Figures::Single(own) => {
                let found = own.figures().into_iter().find(|it| it.0 == metric);
                found.map(|(_, value, interval)| (value, interval))
            }
            Figures::Panel(own) => Some((own.mean(metric)?, None)),
        }
    }
}

impl Difference {
    fn all(
        [first, second]: [&ContrastedTable; 2],
        paired: &Paired,
        target: Option<&str>,
    ) -> Vec<Self> {
        let of = |metric| {
            let (value, [low, high]) = paired.difference(metric, CONFIDENCE)?;
            Some(Self {
                metric,
                value,
                low,
                high,
                first: first.name.clone(),
                second: second.name.clone(),
                target: target.map(String::from),
            })
        };
        Paired::METRICS.into_iter().filter_map(of).collect()
    }

    /// What its interval shows of the second table, with no allowance for other comparisons.
    pub fn outcome(&self) -> Outcome {
        conclusion::outcome(self.metric, [self.low, self.high])
    }
}
