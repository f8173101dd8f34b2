//! Which rows are selected, and the labels of each.

use std::collections::{BTreeSet, HashMap};

use ferulic_spectra::{Error, Result, Target};
use ferulic_tables::{advice, counted, name_some};

use crate::breakpoints::Interpreter;
use crate::columns::Columns;
use crate::layout::{Layout, Source};
use crate::results::{Likeness, Tally, has_open_intermediate, letter_of, own_classes, tally};
use crate::selection::select;
use crate::spelling::{Phenotype, same_label};
use crate::wanted::Wanted;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The places of targets and of their classes, in the order of the targets.
    Labels(Vec<(u32, u32)>),
    MissingLabel,
    /// Of another species, or failing a condition.
    NotSelected,
}

impl Verdict {
    fn labels(&self) -> &[(u32, u32)] {
        match self {
            Self::Labels(labels) => labels,
            _ => &[],
        }
    }

    pub(crate) fn class(&self, target: usize) -> Option<usize> {
        let labels = self.labels();
        let found = labels.binary_search_by_key(&target, |label| label.0 as usize);
        found.ok().map(|at| labels[at].1 as usize)
    }

    fn add(&mut self, label: (u32, u32)) {
        match self {
            Self::Labels(labels) => {
                if let Err(at) = labels.binary_search_by_key(&label.0, |known| known.0) {
                    labels.insert(at, label);
                }
            }
            _ => *self = Self::Labels(vec![label]),
        }
    }
}

/// A target, as the selected rows have it.
pub(crate) struct Found {
    pub name: String,
    pub classes: Vec<String>,
    /// Whether it is one of a panel's with the classes `R` and `S`.
    pub is_susceptibility: bool,
}

/// A verdict for each row of some [`Columns`].
#[derive(Default)]
pub(crate) struct Verdicts {
    pub rows: Vec<Verdict>,
    pub targets: Vec<Found>,
    /// The columns that gave the labels.
    pub label_columns: Vec<String>,
    /// Whether there is one row a test.
    pub is_long: bool,
    pub notes: Vec<String>,
}

impl Verdicts {
    pub(crate) fn new(columns: &mut Columns, wanted: &Wanted) -> Result<Self> {
        let mut verdicts = match wanted.reads_labels {
            true => Self::of_labels(columns, wanted)?,
            false => Self::of_species(columns, wanted),
        };
        verdicts.notes.extend(columns.unify(wanted.options));
        Ok(verdicts)
    }

    /// For spectra that are to be scored, so that rows with one id must agree on the model that applies.
    fn of_species(columns: &Columns, wanted: &Wanted) -> Self {
        let rules = &wanted.rules;
        let species = |row| columns.cell(rules.species_in_use(), row);
        let verdict = |row| match species(row) {
            Some(cell) if !rules.species.is_empty() && !rules.admits(cell) => Verdict::NotSelected,
            None if rules.by_species.is_some() => Verdict::MissingLabel,
            _ => Verdict::Labels(Vec::new()),
        };
        let mut verdicts = Self {
            rows: (0..columns.len()).map(verdict).collect(),
            is_long: rules.target_column.is_some(),
            ..Self::default()
        };
        if let Some(name) = &rules.by_species {
            let is_selected = |row: &usize| verdicts.rows[*row] != Verdict::NotSelected;
            let rows: Vec<usize> = (0..columns.len()).filter(is_selected).collect();
            let cells = Vec::from_iter(rows.iter().map(|&row| species(row).unwrap_or_default()));
            let (classes, _) = own_classes(&tally(cells.iter().copied()), rules);
            verdicts.add(name, &rows, &cells, &classes, false);
        }
        verdicts
    }

    fn of_labels(columns: &Columns, wanted: &Wanted) -> Result<Self> {
        let (options, rules) = (wanted.options, &wanted.rules);
        let mut verdicts = Self::default();
        let selected = select(columns, options, rules, &mut verdicts.notes)?;
        let rows: Vec<usize> = (0..selected.len()).filter(|&row| selected[row]).collect();
        verdicts.rows = Vec::from_iter(selected.iter().map(|selected| match selected {
            true => Verdict::MissingLabel,
            false => Verdict::NotSelected,
        }));
        let Layout { sources, tests } = Layout::new(columns, &rows, wanted, &mut verdicts.notes)?;
        verdicts.is_long = tests.is_some();
        let species = rules.by_species.as_ref().map(|name| Source {
            name: name.clone(),
            column: (columns.find(name).filter(|_| options.by_species.is_none())).or(columns.find(
                options
                    .by_species
                    .as_deref()
                    .unwrap_or(rules.species_heading()),
            )),
            rows,
            is_optional: false,
        });
        let used = species.iter().chain(&sources).filter_map(|it| it.column);
        let used = BTreeSet::from_iter(used.chain(tests).map(|column| column.name().to_owned()));
        verdicts.label_columns = used.into_iter().collect();

        let mut interpreter = Interpreter::new(columns, wanted);
        let mut summary = Summary::default();
        // In a panel's other targets, `I` may be a stage or a type.
        let mut plain = rules.clone();
        plain.intermediate.take_if(|_| wanted.is_panel);
        let species = species.iter().map(|source| (source, true));
        for (source, is_species) in species.chain(sources.iter().map(|source| (source, false))) {
            let cell = |&row: &usize| source.column.map_or("", |it| it.cells()[row].as_str());
            let mut cells: Vec<&str> = source.rows.iter().map(cell).collect();
            summary.labels.extend(tally(cells.iter().copied()).keys());
            if !is_species {
                interpreter.interpret(source, &mut cells)?;
            }
            let counts = tally(cells.iter().copied());
            summary.labels.extend(counts.keys());
            let likeness = match wanted.is_panel && !is_species {
                true => Likeness::of(&counts, rules),
                false => Likeness::Unlike,
            };
            let is_susceptibility = likeness >= Likeness::Most;
            let classes = if is_susceptibility {
                summary.letters(&source.name, &counts, wanted)
            } else if source.is_optional && likeness != Likeness::Empty {
                summary.unlike.push(&source.name);
                continue;
            } else {
                check_intermediate(source, &counts, columns, wanted)?;
                let (classes, note) = own_classes(&counts, &plain);
                verdicts.notes.extend(note);
                classes
            };
            verdicts.add(
                &source.name,
                &source.rows,
                &cells,
                &classes,
                is_susceptibility,
            );
        }
        verdicts.notes.extend(interpreter.notes());
        verdicts.notes.extend(summary.notes(wanted));
        Ok(verdicts)
    }

    /// Adds a target, whose `rows` have these `cells`.
    fn add(
        &mut self,
        name: &str,
        rows: &[usize],
        cells: &[&str],
        class_of: &HashMap<&str, String>,
        is_susceptibility: bool,
    ) {
        let classes = Vec::from_iter(BTreeSet::from_iter(class_of.values().cloned()));
        let code = |class| classes.partition_point(|known| known < class) as u32;
        let codes: HashMap<_, _> = class_of
            .iter()
            .map(|(cell, it)| (*cell, code(it)))
            .collect();
        for (&row, cell) in rows.iter().zip(cells) {
            if let Some(&class) = codes.get(cell) {
                self.rows[row].add((self.targets.len() as u32, class));
            }
        }
        self.targets.push(Found {
            name: name.to_owned(),
            classes,
            is_susceptibility,
        });
    }

    /// A target for which two rows have different labels, and words that say so.
    pub(crate) fn conflict(&self, a: usize, b: usize) -> Option<(usize, String)> {
        self.rows[b].labels().iter().find_map(|&(target, second)| {
            let (target, second) = (target as usize, second as usize);
            let first = self.rows[a].class(target).filter(|&it| it != second)?;
            let Found { name, classes, .. } = &self.targets[target];
            let of = match self.targets.len() > 1 || self.is_long {
                true => format!(" for {name:?}"),
                false => String::new(),
            };
            let (first, second) = (&classes[first], &classes[second]);
            Some((target, format!("the labels {first:?} and {second:?}{of}")))
        })
    }

    /// Gives the row `to` the labels that only the row `from` has.
    pub(crate) fn absorb(&mut self, to: usize, from: usize) {
        for at in 0..self.rows[from].labels().len() {
            let label = self.rows[from].labels()[at];
            self.rows[to].add(label);
        }
    }

    /// One target, with the labels of `rows`.
    pub(crate) fn target(&self, place: usize, rows: &[usize]) -> Target {
        let found = &self.targets[place];
        let label = |&row: &usize| {
            self.rows[row]
                .class(place)
                .map(|it| found.classes[it].clone())
        };
        let labels = rows.iter().map(|row| label(row).unwrap_or_default());
        let target = Target::new(Some(found.name.clone()), labels.collect());
        if !found.is_susceptibility {
            return target;
        }
        let has_intermediate = target.classes().iter().any(|class| class == "I");
        let classes = &["I", "R", "S"][usize::from(!has_intermediate)..];
        target.with_classes(classes.iter().map(|&class| class.to_owned()).collect())
    }
}

fn check_intermediate(
    source: &Source,
    cells: &Tally,
    columns: &Columns,
    wanted: &Wanted,
) -> Result<()> {
    if wanted.rules.intermediate.is_some() || !has_open_intermediate(cells, &wanted.rules) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{}: column {:?} has I among S and R, in {}; say what it means with \
         the option `intermediate` resistant, susceptible, drop or keep",
        columns.origin(),
        source.name,
        counted(
            intermediates(cells).map(|(_, count)| count).sum(),
            "row",
            "rows"
        )
    )))
}

fn intermediates<'a>(cells: &'a Tally) -> impl Iterator<Item = (&'a str, usize)> {
    let all = cells.iter().map(|(cell, count)| (*cell, *count));
    all.filter(|(cell, _)| Phenotype::of(cell) == Some(Phenotype::Intermediate))
}

/// What is said once for all targets.
#[derive(Default)]
struct Summary<'a> {
    labels: BTreeSet<&'a str>,
    intermediates: usize,
    strangers: Vec<String>,
    stranger_count: usize,
    unlike: Vec<&'a str>,
}

impl<'a> Summary<'a> {
    /// The class of each distinct cell of a panel's target of S, I and R.
    fn letters(
        &mut self,
        name: &str,
        cells: &Tally<'a>,
        wanted: &Wanted,
    ) -> HashMap<&'a str, String> {
        let rules = &wanted.rules;
        let mut classes = HashMap::new();
        for (&cell, count) in cells {
            match letter_of(cell, rules) {
                Ok(letter) => classes.extend(letter.map(|letter| (cell, letter.to_owned()))),
                Err(stranger) => {
                    self.strangers.push(format!("{name}: {stranger}"));
                    self.stranger_count += count;
                }
            }
            if Phenotype::of(rules.mapped(cell).unwrap_or(cell)) == Some(Phenotype::Intermediate) {
                self.intermediates += count;
            }
        }
        classes
    }

    fn notes(self, wanted: &Wanted) -> Vec<String> {
        let mut notes = Vec::new();
        for (from, _) in &wanted.options.map {
            if !self.labels.iter().any(|cell| same_label(cell, from)) {
                notes.push(format!(
                    "no label is {from:?}, so the option `map` does nothing to it; {}",
                    advice(from, self.labels.iter().copied())
                ));
            }
        }
        if wanted.assumes_intermediate && self.intermediates > 0 {
            notes.push(format!(
                "I counts as R, in {}; the option `intermediate` says otherwise",
                counted(self.intermediates, "result", "results")
            ));
        }
        if self.stranger_count > 0 {
            notes.push(format!(
                "warning: {} neither S, I nor R, and so missing: {}; the option `map` FROM=TO says what one means",
                counted(self.stranger_count, "result is", "results are"),
                name_some(self.strangers)
            ));
        }
        if !self.unlike.is_empty() {
            let names = name_some(self.unlike);
            notes.push(format!(
                "warning: left out targets whose results are not S, I and R: {names}"
            ));
        }
        notes
    }
}
