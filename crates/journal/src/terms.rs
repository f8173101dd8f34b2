//! All that a journal keeps of a model, so that it never needs the model's file.

use std::path::Path;

use ferulic_answers::{Commitment, Decision, Promises, Scope, Taxonomy};
use ferulic_labels::LabelRules;
use rusqlite::{Connection, OptionalExtension};

use crate::cells::{Cells, integer, json};
use crate::error::{Error, Result};

/// A shorter start of a fingerprint might be a file's name.
const FEWEST_DIGITS: usize = 6;

/// Which model answers, and what about.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// What tells it from every other.
    pub fingerprint: String,
    /// The name of its file.
    pub name: Option<String>,
    /// Whether it only calibrates probabilities that it is given.
    pub is_given: bool,
    /// How its sheets are read.
    pub rules: LabelRules,
    /// Never empty.
    pub targets: Vec<Target>,
}

/// One of the questions that a model answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Its name, in a panel.
    pub name: Option<String>,
    /// Its classes.
    pub classes: Vec<String>,
    /// The ranks above those.
    pub taxonomy: Option<Taxonomy>,
}

/// How a model is used.
#[derive(Clone, Debug, PartialEq)]
pub struct Scoring {
    /// For each target; empty if the model is not calibrated.
    pub promises: Vec<Promises>,
    /// The name of the method whose uncertainty is shown.
    pub method: &'static str,
    /// Below this novelty p-value an answer is referred.
    pub novelty_level: f64,
    /// Of the draw for confirmation.
    pub seed: u64,
    /// Any other option that shapes the answers, by name.
    pub options: serde_json::Map<String, serde_json::Value>,
}

/// A model under one set of promises, as the journal has it.
pub(crate) struct Terms {
    pub id: i64,
    pub model_id: i64,
    pub model: Model,
    pub promises: Vec<Promises>,
    pub commitments: Vec<Commitment>,
}

impl Model {
    /// Its file's name and its fingerprint, for a person.
    pub fn title(&self) -> String {
        match &self.name {
            Some(name) => format!("{name} ({})", self.fingerprint),
            None => self.fingerprint.clone(),
        }
    }

    fn goes_by(&self, name: &str) -> bool {
        name.len() >= FEWEST_DIGITS && self.fingerprint.starts_with(name)
            || (self.name.as_ref()).is_some_and(|own| Path::new(name).ends_with(own))
    }

    fn read(db: &Connection, id: i64) -> Result<Self> {
        let mut targets = db.prepare(
            "SELECT name, classes, taxonomy FROM targets WHERE model = ? ORDER BY target",
        )?;
        let targets = targets.query_and_then([id], |row| {
            let classes = row.list(1)?;
            let taxonomy: Option<Taxonomy> = row.text(2)?.map(serde_json::from_str).transpose()?;
            (taxonomy
                .iter()
                .try_for_each(|it| it.validate(classes.len())))
            .map_err(Error::damaged)?;
            Ok(Target {
                name: row.get(0)?,
                classes,
                taxonomy,
            })
        })?;
        let targets: Vec<Target> = targets.collect::<Result<_>>()?;
        if targets.is_empty() {
            return Err(Error::damaged("a model has no target"));
        }
        let sql = "SELECT fingerprint, name, is_given, label_rules FROM models WHERE id = ?";
        db.query_row_and_then(sql, [id], |row| {
            let rules: LabelRules = serde_json::from_str(row.text(3)?.unwrap_or_default())?;
            rules.validate().map_err(Error::damaged)?;
            Ok(Self {
                fingerprint: row.get(0)?,
                name: row.get(1)?,
                is_given: row.get(2)?,
                rules,
                targets,
            })
        })
    }

    fn find_or_add(&self, db: &Connection) -> Result<i64> {
        let sql = "SELECT id FROM models WHERE fingerprint = ?";
        if let Some(id) = db
            .query_row(sql, [&self.fingerprint], |row| row.get(0))
            .optional()?
        {
            return Ok(id);
        }
        db.execute(
            "INSERT INTO models (fingerprint, name, is_given, label_rules) VALUES (?, ?, ?, ?)",
            (
                &self.fingerprint,
                &self.name,
                self.is_given,
                json(&self.rules),
            ),
        )?;
        let id = db.last_insert_rowid();
        for (
            place,
            Target {
                name,
                classes,
                taxonomy,
            },
        ) in self.targets.iter().enumerate()
        {
            let cells = (
                id,
                integer(place),
                name,
                json(classes),
                taxonomy.as_ref().map(json),
            );
            db.execute("INSERT INTO targets VALUES (?, ?, ?, ?, ?)", cells)?;
        }
        Ok(id)
    }
}

impl Terms {
    /// Those that have a run, the most recently used first. `model` is a file's name or a fingerprint.
    pub fn all(db: &Connection, model: Option<&str>) -> Result<Vec<Self>> {
        let mut ids = db.prepare("SELECT terms FROM runs GROUP BY terms ORDER BY max(id) DESC")?;
        let all = ids.query_and_then([], |row| Self::read(db, row.get(0)?))?;
        let mut all: Vec<Self> = all.collect::<Result<_>>()?;
        let Some(name) = model else { return Ok(all) };
        if !all.iter().any(|terms| terms.model.goes_by(name)) {
            let known =
                std::collections::BTreeSet::from_iter(all.iter().map(|it| it.model.title()));
            let advice = ferulic_tables::advice(name, known.iter().map(String::as_str));
            return Err(Error::Options(format!(
                "the journal has no model {name:?}; {advice}"
            )));
        }
        all.retain(|terms| terms.model.goes_by(name));
        Ok(all)
    }

    /// Promises are compared as values, since a later release may spell them differently.
    pub fn find(db: &Connection, model: &Model, promises: &[Promises]) -> Result<Option<Self>> {
        let mut known = db.prepare(
            "SELECT terms.id, promises FROM terms JOIN models ON models.id = model WHERE fingerprint = ?",
        )?;
        let mut rows = known.query([&model.fingerprint])?;
        while let Some(row) = rows.next()? {
            if serde_json::from_str::<Vec<Promises>>(row.text(1)?.unwrap_or_default())? == promises
            {
                return Self::read(db, row.get(0)?).map(Some);
            }
        }
        Ok(None)
    }

    pub fn find_or_add(
        db: &Connection,
        model: &Model,
        promises: &[Promises],
        commitments: &[Commitment],
    ) -> Result<Self> {
        if let Some(terms) = Self::find(db, model, promises)? {
            return Ok(terms);
        }
        let cells = (model.find_or_add(db)?, json(&promises));
        db.execute("INSERT INTO terms (model, promises) VALUES (?, ?)", cells)?;
        let id = db.last_insert_rowid();
        let mut insert =
            db.prepare("INSERT INTO commitments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for (
            number,
            &Commitment {
                scope,
                rate,
                groups,
                place,
            },
        ) in commitments.iter().enumerate()
        {
            let [target, species, class] = [scope.target, scope.species, scope.class].map(integer);
            let [number, groups, place] = [number, groups, place].map(integer);
            insert.execute((
                id,
                number,
                target,
                species,
                scope.is_bound,
                class,
                rate,
                groups,
                place,
            ))?;
        }
        Self::read(db, id)
    }

    fn read(db: &Connection, id: i64) -> Result<Self> {
        let sql = "SELECT model, promises FROM terms WHERE id = ?";
        let (model_id, promises): (i64, String) = db.query_row(sql, [id], |row| row.try_into())?;
        let (model, promises) = (
            Model::read(db, model_id)?,
            serde_json::from_str::<Vec<Promises>>(&promises)?,
        );
        if ![0, model.targets.len()].contains(&promises.len()) {
            return Err(Error::damaged(
                "promises are not those of their model's targets",
            ));
        }
        let mut commitments = db.prepare(
            "SELECT target, species, is_bound, class, rate, calibration_groups, place FROM commitments
             WHERE terms = ? ORDER BY commitment",
        )?;
        let commitments = commitments.query_and_then([id], |row| {
            let target = row.place(0, model.targets.len())?;
            let classes = |target: usize| model.targets[target].classes.len();
            let scope = Scope {
                target,
                species: row.place(1, classes(0))?,
                is_bound: row.get(2)?,
                class: row.place(3, target.map_or(0, classes))?,
            };
            Ok(Commitment {
                scope,
                rate: row.get(4)?,
                groups: row.count(5)?,
                place: row.count(6)?,
            })
        })?;
        let commitments = commitments.collect::<Result<_>>()?;
        Ok(Self {
            id,
            model_id,
            model,
            promises,
            commitments,
        })
    }

    /// The resistant class of a target that has error bounds.
    pub fn resistant(&self, target: usize) -> Option<usize> {
        let bounds = self.promises.get(target)?.bounds.as_ref()?;
        bounds.resistant_among(&self.model.targets[target].classes)
    }
}

/// The class that a call of the error bounds stands for.
pub(crate) fn called_class(call: Option<Decision>, resistant: Option<usize>) -> Option<usize> {
    match call? {
        Decision::Resistant => resistant,
        Decision::Susceptible => Some(1 - resistant?),
        _ => None,
    }
}
