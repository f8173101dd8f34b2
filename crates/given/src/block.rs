//! One target's probabilities, in the order of its classes.

use ferulic_decompose::Kind;
use ferulic_labels::{LabelRules, ScoreRules, TestRows, same_label};
use ferulic_spectra::{Result, Target};
use ferulic_tables::{name_some, same_name};
use ndarray::{Array2, Axis};

use crate::choice::{Choice, Search};
use crate::input::{Input, convert};
use crate::options::{kind_named, name_of};

pub(crate) struct Block {
    pub classes: Vec<String>,
    /// `[subjects, classes]`, with NaN where a subject has none.
    pub values: Array2<f64>,
    /// The heading of its column, if it has only one.
    pub lone: Option<String>,
}

/// Finds the probabilities of each target, for so many `subjects`.
pub(crate) struct Blocks<'a> {
    pub input: &'a Input<'a>,
    pub rules: &'a LabelRules,
    pub tests: &'a TestRows,
    pub subjects: usize,
}

impl Block {
    pub fn empty(subjects: usize, classes: &[String]) -> Self {
        Self {
            classes: classes.to_vec(),
            values: Array2::from_elem((subjects, classes.len()), f64::NAN),
            lone: None,
        }
    }

    /// For a species that the table states and does not score: each subject's is certain.
    pub fn certain<'a>(
        classes: &[String],
        species: impl ExactSizeIterator<Item = Option<&'a str>>,
    ) -> Self {
        let mut block = Self::empty(species.len(), classes);
        let mut places = std::collections::HashMap::new();
        for (mut row, name) in block.values.rows_mut().into_iter().zip(species) {
            let place = |name| {
                *places
                    .entry(name)
                    .or_insert_with(|| place_of(name, classes))
            };
            if let Some(class) = name.and_then(place) {
                row.fill(0.0);
                row[class] = 1.0;
            }
        }
        block
    }

    pub fn has(&self, subject: usize) -> bool {
        self.values
            .row(subject)
            .first()
            .is_some_and(|p| !p.is_nan())
    }
}

impl Blocks<'_> {
    /// The probabilities of the target at `place`, unless the table has none for it. `known` are a
    /// model's classes, which the table must have, or else those that the labels show.
    pub fn of(
        &self,
        place: usize,
        known: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Option<Block>> {
        let (input, rules) = (self.input, self.rules);
        let name = rules
            .targets
            .get(place)
            .or(rules.label.as_ref())
            .map(String::as_str);
        let is_species = place == 0 && rules.by_species.is_some();
        let mut pairs = self.tests.of(name);
        if pairs.is_empty() && !rules.is_panel() {
            pairs = self.tests.of(None);
        }
        let rows = Vec::from_iter(pairs.iter().map(|(row, _)| *row));
        let search = Search {
            input,
            rules,
            name,
            known,
            rows: &rows,
            shares_rows: !input.is_long() && (is_species || rules.tests().len() > 1),
        };
        // A lone column is a drug's.
        if rows.is_empty() || is_species && input.given.column.is_some() {
            return Ok(None);
        }
        let Some(choice) = search.run(notes)? else {
            return Ok(None);
        };
        let named = Vec::from_iter(
            choice
                .classes
                .iter()
                .map(|class| rules.class_named(class, known)),
        );
        let classes = self.classes(name, &named, known)?;
        let places = Vec::from_iter(named.iter().filter_map(|class| place_of(class, &classes)));
        let given = self.probabilities(&rows, &choice)?;
        let mut block = Block::empty(self.subjects, &classes);
        for (given, &(_, subject)) in given.rows().into_iter().zip(pairs) {
            // Classes that the rules merge share their probability.
            let mut row = block.values.row_mut(subject);
            row.fill(if given[0].is_nan() { f64::NAN } else { 0.0 });
            for (p, &class) in given.iter().zip(&places) {
                row[class] += p;
            }
            row.mapv_inplace(|p| if p > 1.0 { 1.0 } else { p });
        }
        if let [column] = choice.columns[..] {
            block.lone = Some(input.table.headings[column].clone());
        }
        Ok((0..self.subjects).any(|it| block.has(it)).then_some(block))
    }

    /// The target's classes: `known`, and without a model any other that the table has `named`.
    fn classes(&self, name: Option<&str>, named: &[&str], known: &[String]) -> Result<Vec<String>> {
        let of = name
            .filter(|_| self.rules.is_panel())
            .map_or(String::new(), |it| format!(" of {it:?}"));
        let is_scored = |place: &usize| named.iter().any(|it| place_of(it, known) == Some(*place));
        if let Some(place) = (0..known.len()).find(|place| !is_scored(place)) {
            return Err(self.input.refusal(format!(
                "it has no probabilities for the class {:?}{of}, only for {}; add a column, or rename a class with the option `map`",
                known[place],
                name_some(named)
            )));
        }
        let others = Vec::from_iter(named.iter().filter(|it| place_of(it, known).is_none()));
        if self.input.model.is_some() && !others.is_empty() {
            return Err(self.input.refusal(format!(
                "it has probabilities for {}{of}, but the model's classes are {}; merge classes with the option `map`",
                name_some(others),
                name_some(known)
            )));
        }
        let all = known
            .iter()
            .cloned()
            .chain(others.iter().map(|it| it.to_string()));
        Ok(match others.is_empty() {
            true => known.to_vec(),
            false => Target::new(None, all.collect()).classes().to_vec(),
        })
    }

    fn probabilities(&self, rows: &[usize], choice: &Choice) -> Result<Array2<f64>> {
        let (input, table) = (self.input, &self.input.table);
        let read = |kind: Option<Kind>| {
            table
                .probabilities(rows, &choice.columns, kind)
                .map_err(convert)
        };
        let remembered = input.model.and_then(|rules| rules.scores.as_ref());
        let kind = remembered.and_then(|it| kind_named(it.kind.as_deref()?));
        if input.given.kind.is_some() || kind.is_none() || input.is_answers {
            return read(input.given.kind);
        }
        // A model's kind is that of its own table. Another may hold plain probabilities.
        let own = remembered.and_then(|it| it.column.as_deref());
        match choice.columns[..] {
            [lone] if own.is_some_and(|own| same_name(own, &table.headings[lone])) => read(kind),
            _ => read(None).or_else(|_| read(kind)),
        }
    }

    /// What a model must remember, to read a later table as this one was read.
    pub fn remembered(&self, blocks: &[Block]) -> Option<ScoreRules> {
        let given = self.input.given;
        let mut scores = ScoreRules::default();
        let mut lone = blocks.iter().filter_map(|block| block.lone.as_ref());
        scores.column = lone
            .next()
            .filter(|first| lone.all(|it| it == *first))
            .cloned();
        scores.classes = given.classes.clone().unwrap_or_default();
        scores.prefix.clone_from(&given.prefix);
        scores.kind = given.kind.and_then(name_of);
        Some(scores).filter(|scores| *scores != ScoreRules::default())
    }
}

/// An exact spelling comes before any other.
fn place_of(class: &str, classes: &[String]) -> Option<usize> {
    let exact = classes.iter().position(|known| known == class);
    exact.or_else(|| classes.iter().position(|known| same_label(known, class)))
}

/// `[subjects, the classes of one target after another]`.
pub(crate) fn side_by_side(blocks: &[Block]) -> Array2<f64> {
    let views = Vec::from_iter(blocks.iter().map(|block| block.values.view()));
    let all = ndarray::concatenate(Axis(1), &views).expect("the blocks have the same rows");
    all.as_standard_layout().into_owned()
}
