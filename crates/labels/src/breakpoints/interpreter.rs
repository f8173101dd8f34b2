//! Applies breakpoints to the cells of a sheet.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ferulic_spectra::{Error, Result};
use ferulic_tables::{Column, advice, counted, name_some, without_zero_fraction};

use super::measurement::{Measurement, Method};
use super::table::Rule;
use crate::columns::Columns;
use crate::layout::Source;
use crate::results::tally;
use crate::spelling::{Phenotype, is_missing_label};
use crate::wanted::Wanted;

/// Where a sheet may say whether a row has MICs or diameters.
pub(crate) const METHOD_COLUMN: &str = "method";

/// Why a cell gives no result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Spans,
    NoRule,
    Unreadable,
}

pub(crate) struct Interpreter<'a> {
    columns: &'a Columns,
    wanted: &'a Wanted<'a>,
    species: Option<&'a Column>,
    methods: Option<&'a Column>,
    /// How many cells have each, and which.
    gaps: BTreeMap<Gap, (usize, BTreeSet<String>)>,
    /// Species that all rows were taken to be.
    assumed: BTreeSet<&'a str>,
}

impl<'a> Interpreter<'a> {
    pub fn new(columns: &'a Columns, wanted: &'a Wanted) -> Self {
        Self {
            columns,
            wanted,
            species: columns.find(wanted.rules.species_heading()),
            methods: columns.find(METHOD_COLUMN),
            gaps: BTreeMap::new(),
            assumed: BTreeSet::new(),
        }
    }

    /// Replaces each measurement among the `cells` of `source` by its letter, or by nothing.
    pub fn interpret(&mut self, source: &Source, cells: &mut [&'a str]) -> Result<()> {
        let (wanted, name) = (self.wanted, &source.name);
        let Some((table, column)) = wanted.rules.breakpoints.as_ref().zip(source.column) else {
            return Ok(());
        };
        let stays = |cell: &str| {
            is_missing_label(cell)
                || Phenotype::of(cell).is_some()
                || wanted.rules.mapped(cell).is_some()
        };
        let parse = |cell: &str| Measurement::parse(cell, column.decimal_mark());
        let open = Vec::from_iter(
            tally(cells.iter().copied())
                .into_keys()
                .filter(|it| !stays(it)),
        );
        let (rules, named_method) = table.rules_for(name);
        // No MIC is 0, so these say no and yes.
        let digits = || open.iter().map(|cell| without_zero_fraction(cell));
        let are_flags = digits().all(|it| it == "0" || it == "1") && digits().any(|it| it == "0");
        if rules.is_empty() && (are_flags || open.iter().all(|cell| parse(cell).is_none())) {
            return Ok(());
        }
        let is_needed = !source.is_optional && !wanted.seeks_targets();
        if rules.is_empty() && is_needed {
            return Err(Error::Invalid(format!(
                "{}: {name:?} has measurements, but the breakpoints have no rule for it; {}",
                self.columns.origin(),
                advice(name, BTreeSet::from_iter(table.antibiotics()))
            )));
        }
        let everywhere = match self.species {
            None if !open.is_empty() => self.only_species(name, &rules)?,
            _ => None,
        };
        let (mut known, mut counts) = (HashMap::new(), HashMap::<_, usize>::new());
        for (cell, &row) in cells.iter_mut().zip(&source.rows) {
            if open.binary_search(cell).is_err() {
                continue;
            }
            let species = self.species.map_or(everywhere, |it| it.get(row));
            let key = (*cell, species, self.methods.and_then(|it| it.get(row)));
            if let std::collections::hash_map::Entry::Vacant(entry) = known.entry(key) {
                let method = named_method.or(key.2.and_then(Method::of));
                entry.insert(match (stated_letter(cell), parse(cell)) {
                    (Some(letter), _) => Ok(letter),
                    (_, Some(measured)) => {
                        let rule = choose(&rules, species, measured.method.or(method)).map_err(|()| {
                            Error::Invalid(format!(
                                "{}: the breakpoints for {name:?} are both for MICs and for disks, and {cell:?} may be either; \
                                 add a column {METHOD_COLUMN:?} that says mic or disk, or keep one rule",
                                self.columns.place(row)
                            ))
                        })?;
                        rule.ok_or(Gap::NoRule).and_then(|rule| self.letter(rule, &measured))
                    }
                    _ => Err(Gap::Unreadable),
                });
            }
            *counts.entry(key).or_default() += 1;
            *cell = known[&key].unwrap_or_default();
        }
        let has_no_rule = !known.is_empty() && known.values().all(|it| *it == Err(Gap::NoRule));
        if has_no_rule && is_needed {
            let species = BTreeSet::from_iter(known.keys().map(|key| key.1.unwrap_or_default()));
            return Err(Error::Invalid(format!(
                "{}: {name:?} has measurements, but no rule for it is of their method and species, {}; add one to the breakpoints",
                self.columns.origin(),
                name_some(species)
            )));
        }
        for (key @ (cell, species, _), outcome) in known {
            let Err(gap) = outcome else { continue };
            let (count, examples) = self.gaps.entry(gap).or_default();
            *count += counts[&key];
            examples.insert(match species.filter(|_| !rules.is_empty()) {
                Some(species) if gap == Gap::NoRule => format!("{name} in {species}"),
                None if gap == Gap::NoRule => name.clone(),
                _ => format!("{name}: {cell}"),
            });
        }
        Ok(())
    }

    /// The species of every row, where no column gives it.
    fn only_species(&mut self, name: &str, rules: &[&'a Rule]) -> Result<Option<&'a str>> {
        let wanted = self.wanted;
        let named = BTreeSet::from_iter(rules.iter().map(|rule| rule.species.as_deref()));
        match (&wanted.rules.species[..], &Vec::from_iter(named)[..]) {
            ([only], _) => Ok(Some(only)),
            (_, [] | [None]) => Ok(None),
            (_, &[Some(only)]) => {
                self.assumed.insert(only);
                Ok(Some(only))
            }
            _ => Err(Error::Invalid(format!(
                "the breakpoints for {name:?} depend on the species, but {} has no column {:?}; name it with the option `species_column`",
                self.columns.origin(),
                wanted.rules.species_heading()
            ))),
        }
    }

    /// The one letter that stands for every category that `measured` may be in.
    fn letter(&self, rule: &Rule, measured: &Measurement) -> Result<&'static str, Gap> {
        let categories = rule.categories(measured);
        let none = BTreeSet::new();
        let class = |category: &Phenotype| self.wanted.rules.class_of(category.letter(), &none);
        // An end of the scale is preferred, so that a note counts only true results of I.
        let end = categories.iter().find(|&&it| it != Phenotype::Intermediate);
        match end.or(categories.first()) {
            _ if rule.method == Method::Mic && measured.value == 0.0 => Err(Gap::Unreadable),
            Some(end) if categories.iter().all(|other| class(other) == class(end)) => {
                Ok(end.letter())
            }
            _ => Err(Gap::Spans),
        }
    }

    pub fn notes(self) -> Vec<String> {
        let note = |(gap, (count, examples))| {
            let (what, why) = match gap {
                Gap::Spans => ("censored value", "spans categories"),
                Gap::NoRule => ("measurement", "has no rule among the breakpoints"),
                Gap::Unreadable => ("cell", "is neither a measurement nor S, I or R"),
            };
            let count = counted(count, &format!("{what} is"), &format!("{what}s are"));
            format!(
                "warning: {count} missing, since each {why}: {}",
                name_some(examples)
            )
        };
        let assumed = (!self.assumed.is_empty()).then(|| {
            format!(
                "warning: {} has no column of species, so the breakpoints for {} apply to every row",
                self.columns.origin(),
                name_some(&self.assumed)
            )
        });
        self.gaps.into_iter().map(note).chain(assumed).collect()
    }
}

/// The letter in a cell that has it beside the measurement, as `<=0.25 S` does.
fn stated_letter(cell: &str) -> Option<&'static str> {
    let words = cell.split([' ', '(', ')', ';', '|']);
    let mut found = words.filter_map(Phenotype::of);
    let first = found
        .next()
        .filter(|_| cell.contains(|c: char| c.is_ascii_digit()))?;
    found.all(|other| other == first).then(|| first.letter())
}

/// The rule that fits most closely. It is an error if the method is needed to tell.
fn choose<'a>(
    rules: &[&'a Rule],
    species: Option<&str>,
    method: Option<Method>,
) -> Result<Option<&'a Rule>, ()> {
    let open = rules
        .iter()
        .filter(|rule| method.is_none_or(|it| it == rule.method));
    let fitting = Vec::from_iter(open.filter_map(|&rule| Some((rule.fit(species)?, rule))));
    match fitting
        .iter()
        .any(|(_, rule)| rule.method != fitting[0].1.method)
    {
        true => Err(()),
        false => Ok(fitting
            .into_iter()
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, rule)| rule)),
    }
}
