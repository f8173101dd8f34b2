//! Reads the tables, and finds their ids and tests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ferulic_decompose::{MemberFile, Options, ScoreTable};
use ferulic_labels::{Intermediate, LabelOptions, LabelRules, Phenotype, ScoredTable, same_target};
use ferulic_spectra::{Error, Result, ids_path};
use ferulic_tables::{advice, is_id_heading, is_unnamed, same_name};

use crate::headings::subject;
use crate::options::GivenOptions;

/// Only Ferulic's own tables of answers have all of these.
const OWN_COLUMNS: [&str; 6] = [
    "id",
    "prediction",
    "uncertainty",
    "set",
    "status",
    "decision",
];
/// How many rows show whether a column names a model's targets.
const ROWS_SEARCHED: usize = 1000;

pub(crate) struct Input<'a> {
    pub table: ScoreTable,
    pub given: &'a GivenOptions,
    /// The user's, with what the table itself makes plain.
    pub options: LabelOptions,
    pub model: Option<&'a LabelRules>,
    pub is_answers: bool,
    tests: Option<usize>,
}

impl<'a> Input<'a> {
    pub fn open(
        paths: &[PathBuf],
        given: &'a GivenOptions,
        options: &LabelOptions,
        model: Option<&'a LabelRules>,
    ) -> Result<Self> {
        let mut tables = paths.iter().map(|path| read(path, given, options, model));
        let none = || Error::Options("give a table of probabilities".into());
        let mut table = tables.next().ok_or_else(none)??;
        for other in tables {
            table.append(other?).map_err(convert)?;
        }
        let is_answers = OWN_COLUMNS
            .iter()
            .all(|name| table.text.find(name).is_some());
        let mut input = Self {
            table,
            given,
            options: options.clone(),
            model,
            is_answers,
            tests: None,
        };
        input.find_tests();
        input.settle_id()?;
        Ok(input)
    }

    /// The column named, else that of Ferulic's answers, else the one that a model's targets are in.
    fn find_tests(&mut self) {
        let text = &self.table.text;
        let remembered = self.model.and_then(|rules| rules.target_column.as_deref());
        let targets = self.model.map_or(&[][..], LabelRules::tests);
        let names_targets = |&column: &usize| {
            let cells = text.cells(column).take(ROWS_SEARCHED);
            let words: HashSet<&str> = cells
                .filter(|it| it.contains(char::is_alphabetic))
                .collect();
            !self.is_answers
                && words
                    .iter()
                    .any(|cell| targets.iter().any(|it| same_target(it, cell)))
        };
        self.tests = match &self.options.target_column {
            Some(name) => text.find(name),
            None => (text.find("target").filter(|_| self.is_answers))
                .or_else(|| text.find(remembered?))
                .or_else(|| (0..text.headings().len()).find(names_targets)),
        };
        if let Some(column) = self.tests.filter(|_| self.options.sheet.is_none()) {
            self.options.target_column = Some(text.headings()[column].clone());
        }
    }

    /// Corrects the reader's guess, which knows nothing of the other columns' parts.
    fn settle_id(&mut self) -> Result<()> {
        let (text, options) = (&self.table.text, &self.options);
        if let Some(name) = &options.id {
            match text.find(name) {
                Some(_) => return Ok(()),
                None if options.sheet.is_none() => return Err(self.lacks(name)),
                None => {}
            }
        }
        let is_sample = |name: &str| options.sample.iter().any(|it| same_name(it, name));
        let is_free = |&column: &usize| {
            let name = &text.headings()[column];
            // In a long table, nothing else may say which rows belong together.
            name == "id" || !self.has_role(name) || self.tests.is_some() && is_sample(name)
        };
        let is_index = |&column: &usize| {
            is_unnamed(&text.headings()[column])
                && text.cells(column).all(|it| it.parse::<u64>().is_ok())
        };
        let guess = self.table.id.filter(is_free);
        let headed = (0..text.headings().len())
            .filter(|&column| self.tests.is_some() && is_id_heading(&text.headings()[column]))
            .find(is_free);
        self.table.id = guess.filter(|it| !is_index(it)).or(headed).or(guess);
        Ok(())
    }

    /// Takes the labels and groups that Ferulic's answers carry, and keeps `I` where it has scores.
    pub fn expect_labels(&mut self) {
        let (table, options) = (&self.table, &mut self.options);
        let has = |name: &str| table.text.find(name).map(|_| name.to_owned());
        if self.is_answers && options.sheet.is_none() {
            if options.labels.is_empty() {
                options.labels.extend(has("label"));
            }
            options.group = options.group.take().or(has("group"));
        }
        let phenotypes = table.headings.iter().map(|heading| {
            Phenotype::of(subject(heading, self.given.prefix.as_deref()).unwrap_or(heading))
        });
        let scored = Vec::from_iter(phenotypes.flatten());
        let is_scored = [Phenotype::Intermediate, Phenotype::Resistant]
            .iter()
            .all(|it| scored.contains(it));
        if is_scored && self.model.is_none() {
            options.intermediate.get_or_insert(Intermediate::Keep);
        }
    }

    /// Whether the column `name` was asked for as something other than scores.
    pub fn has_role(&self, name: &str) -> bool {
        let options = &self.options;
        let remembered = self.model.and_then(|rules| rules.label.as_ref());
        let labels = options
            .labels
            .iter()
            .chain(&options.antibiotics)
            .chain(remembered);
        let labels = labels.filter(|_| options.sheet.is_none() && !self.is_answers);
        let mut roles = named_columns(options).chain(labels);
        roles.any(|role| same_name(role, name))
    }

    pub fn is_id(&self, name: &str) -> bool {
        (self.table.id).is_some_and(|id| self.table.text.headings()[id] == name)
    }

    pub fn is_long(&self) -> bool {
        self.tests.is_some()
    }

    pub fn tests_heading(&self) -> Option<String> {
        self.tests.map(|at| self.table.text.headings()[at].clone())
    }

    pub fn scored(&self) -> ScoredTable<'_> {
        ScoredTable {
            text: &self.table.text,
            id: self.table.id,
            tests: self.tests,
            is_answers: self.is_answers,
            encoding: self.given.encoding,
        }
    }

    pub fn refusal(&self, problem: impl Into<String>) -> Error {
        Error::input(self.table.text.origin(0).0, problem)
    }

    pub fn lacks(&self, name: &str) -> Error {
        let advice = advice(name, self.table.text.headings().iter().map(String::as_str));
        self.refusal(format!("there is no column {name:?}; {advice}"))
    }
}

/// The columns that `options` name, other than those of labels and of conditions.
fn named_columns(options: &LabelOptions) -> impl Iterator<Item = &String> {
    let single = [
        &options.id,
        &options.sample,
        &options.group,
        &options.target_column,
        &options.by_species,
        &options.species_column,
    ];
    (single.into_iter().flatten().chain(&options.extra_columns)).chain(&options.ranks)
}

fn read(
    path: &Path,
    given: &GivenOptions,
    options: &LabelOptions,
    model: Option<&LabelRules>,
) -> Result<ScoreTable> {
    let remembered = model.into_iter().flat_map(|rules| {
        let lone = rules.scores.iter().flat_map(|scores| &scores.column);
        lone.chain(&rules.label).chain(&rules.target_column)
    });
    // With a sheet, a number stands for one of its columns.
    let named = (named_columns(options)
        .chain(&options.labels)
        .chain(remembered))
    .filter(|name| options.sheet.is_none() || name.parse::<usize>().is_err());
    let filtered = options.filters.iter().map(|filter| filter.column());
    let expected = Vec::from_iter(
        named
            .chain(&given.column)
            .map(String::as_str)
            .chain(filtered),
    );

    let mut file = MemberFile::new(path);
    file.options.kind = given.kind;
    file.options.column.clone_from(&given.column);
    file.options.worksheet.clone_from(&given.worksheet);
    let mut own = Options::default();
    own.encoding = given.encoding;
    own.id_column = options
        .id
        .clone()
        .filter(|name| expected.contains(&name.as_str()));
    own.group_column.clone_from(&options.group);
    let mut table = ScoreTable::read(&file, &own, &expected).map_err(convert)?;

    let beside = ids_path(path);
    if table.text.headings().is_empty() && beside.is_file() {
        let ids = ScoreTable::read(&MemberFile::new(&beside), &own, &expected).map_err(convert)?;
        let (listed, rows) = (ids.text.len(), table.text.len());
        if listed != rows {
            let problem = format!("it has {listed} rows, but {} has {rows}", path.display());
            return Err(Error::input(&beside, problem));
        }
        (table.text, table.id) = (ids.text, ids.id);
    }
    Ok(table)
}

pub(crate) fn convert(error: ferulic_decompose::Error) -> Error {
    match error {
        ferulic_decompose::Error::Table(cause) => Error::Table(cause),
        ferulic_decompose::Error::Options(problem) => Error::Options(problem),
        other => Error::Invalid(other.to_string()),
    }
}
