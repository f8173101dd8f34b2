//! How the issued answers fared.

mod figures;
mod mistakes;
mod watch;
mod weeks;

use ferulic_answers::{Figures, Promises, Verdict};
use ferulic_tables::counted;
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Value, json};

pub use self::mistakes::Mistake;
pub use self::watch::{Rule, Watch};
pub use self::weeks::{Counts, Week};
use crate::cells::period;
use crate::error::Result;
use crate::history::History;
use crate::selection::Sample;
use crate::store::Journal;
use crate::terms::{Model, Terms};

/// Which answers to judge; by default all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MonitorOptions {
    /// Only this model's: the name of its file, or its fingerprint.
    pub model: Option<String>,
    /// Only those issued from this day on. The alarm then starts afresh.
    pub since: Option<String>,
}

/// How every model in a journal fared.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Monitoring {
    /// Those that have a confirmed result first, and then the most recently used.
    pub records: Vec<Record>,
}

/// How one model fared under one set of promises.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// Which model.
    #[serde(skip)]
    pub model: Model,
    /// What it promised for each target; empty if it is not calibrated.
    #[serde(skip)]
    pub promises: Vec<Promises>,
    /// The metrics of all confirmed answers as they were issued, if there are any.
    #[serde(skip)]
    pub figures: Option<Figures>,
    /// When its first answer was issued.
    pub first_issued: String,
    /// And its last.
    pub last_issued: String,
    /// Whether any was adapted.
    pub adapted: bool,
    /// Whether reported and referred answers were not confirmed alike.
    pub selected: bool,
    /// Each promise that a confirmed answer has tested.
    pub watches: Vec<Watch>,
    /// Of all its answers.
    pub issued: Counts,
    /// Of each week that has any, oldest first.
    pub weeks: Vec<Week>,
    /// The latest answers that were reported wrongly, newest first. `issued.wrong` counts them all.
    pub wrong: Vec<Mistake>,
    /// What weakens the verdicts, or has changed without any label to show it.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Journal {
    /// Judges the answers as they were issued, by the results confirmed so far.
    pub fn monitor(&self, options: &MonitorOptions) -> Result<Monitoring> {
        let since = period("since", options.since.as_deref())?.map(|(first, _)| first);
        self.read(|db| {
            let mut records = Vec::new();
            for terms in Terms::all(db, options.model.as_deref())? {
                records.extend(Record::new(db, terms, since)?);
            }
            records.sort_by_key(|record| record.figures.is_none());
            Ok(Monitoring { records })
        })
    }
}

impl Monitoring {
    /// Whether any model has raised one.
    pub fn alarm(&self) -> bool {
        self.records.iter().any(Record::alarm)
    }

    /// A sentence for each alarm, broken promise and warning, with its model if there are several.
    pub fn warnings(&self) -> Vec<String> {
        if self.records.is_empty() {
            return vec!["the journal holds no answers to judge".into()];
        }
        let mut all = Vec::new();
        for record in &self.records {
            let named = |sentence| match self.records.len() {
                1 => sentence,
                _ => format!("{}: {sentence}", self.title(record)),
            };
            all.extend(record.findings().into_iter().map(named));
        }
        all
    }

    /// What tells one of its records from the others.
    pub fn title(&self, record: &Record) -> String {
        let alike = self
            .records
            .iter()
            .filter(|it| it.model.fingerprint == record.model.fingerprint);
        match alike.count() {
            1 => record.model.title(),
            _ => format!(
                "{} under its promises of {}",
                record.model.title(),
                record.first_issued
            ),
        }
    }

    /// The first record, with the others under `others`. `alarm` and `warnings` speak for all.
    pub fn to_json(&self) -> Value {
        let mut records = self.records.iter().map(Record::to_json);
        let mut document = records
            .next()
            .unwrap_or_else(|| json!({"alarm": false, "n": 0, "promises": [], "watches": []}));
        document["alarm"] = self.alarm().into();
        document["warnings"] = self.warnings().into();
        document["others"] = records.collect();
        document
    }
}

impl Record {
    /// `None` if no answer counts under these terms.
    fn new(db: &Connection, terms: Terms, since: Option<i64>) -> Result<Option<Self>> {
        let history = History::read(db, &terms, since, None)?;
        let Some((first, last)) = history.runs.first().zip(history.runs.last()) else {
            return Ok(None);
        };
        let (samples, weeks) = (Sample::of(&history, &terms), weeks::of(&history));
        let mut warnings = weeks::rises(&weeks, &terms, last.novelty_level);
        warnings.extend(
            [Sample::Selected, Sample::Drawn]
                .iter()
                .filter_map(|it| it.note(&samples, &terms)),
        );
        if terms.promises.is_empty() {
            warnings.push("the model is not calibrated, so it has no promise to watch".into());
        }
        let adapted = history.runs.iter().any(|run| run.is_adapted);
        Ok(Some(Self {
            first_issued: first.time.clone(),
            last_issued: last.time.clone(),
            selected: samples.iter().any(|sample| *sample != Sample::Fair),
            watches: watch::all(&history, &terms, &samples, adapted),
            issued: weeks
                .iter()
                .fold(Counts::default(), |sum, week| sum.plus(&week.counts)),
            wrong: mistakes::latest(db, &history, &terms)?,
            figures: figures::of(history, &terms)?,
            model: terms.model,
            promises: terms.promises,
            adapted,
            weeks,
            warnings,
        }))
    }

    /// Whether any of its promises has raised one.
    pub fn alarm(&self) -> bool {
        self.watches.iter().any(|watch| watch.alarm)
    }

    /// Its verdicts and its counts, in a few sentences.
    pub fn summary(&self) -> String {
        let issued = || self.watches.iter().filter(|it| it.rule == Rule::Issued);
        let with = |verdict| issued().filter(|it| it.check.verdict == verdict).count();
        let [held, near, broken] =
            [Verdict::Held, Verdict::WithinChance, Verdict::Broken].map(with);
        let mut text = match issued().count() {
            0 => "no promise has been tested by a confirmed result".to_owned(),
            all => format!(
                "of {} tested, {held} held, {near} within chance, {broken} broken",
                counted(all, "promise", "promises")
            ),
        };
        let Counts {
            answers,
            referred,
            referred_unadapted,
            confirmed,
            wrong,
            awaited,
            ..
        } = self.issued;
        text += &format!(
            ". Of {}, {referred} referred",
            counted(answers, "answer", "answers")
        );
        if self.adapted {
            text += &format!(" ({referred_unadapted} without adapting)");
        }
        text += &format!(", {confirmed} confirmed, {wrong} found to be reported wrongly");
        if awaited > 0 {
            text += &format!(", {awaited} marked for confirmation and still without a result");
        }
        text
    }

    /// Alarms first, then broken promises, then its warnings.
    pub fn findings(&self) -> Vec<String> {
        let alarms = self.watches.iter().filter(|it| it.alarm);
        let broken = (self.watches.iter()).filter(|it| {
            !it.alarm && it.rule == Rule::Issued && it.check.verdict == Verdict::Broken
        });
        let sentences = alarms.chain(broken).map(ToString::to_string);
        sentences.chain(self.warnings.iter().cloned()).collect()
    }

    fn to_json(&self) -> Value {
        let mut document = json!({"alarm": self.alarm(), "model": self.model.fingerprint, "model_file": self.model.name});
        let figures = self
            .figures
            .as_ref()
            .map_or_else(|| json!({"n": 0, "promises": []}), |it| json!(it));
        for part in [figures, json!(self)] {
            if let (Value::Object(all), Value::Object(part)) = (&mut document, part) {
                all.extend(part);
            }
        }
        document["warnings"] = self.findings().into();
        document
    }
}
