//! Where each target's cells are: in a column of its own, or in some rows of a long sheet.

use std::collections::HashMap;

use ferulic_spectra::{Error, Result};
use ferulic_tables::{Column, advice, counted, is_missing, name_some};

use crate::columns::Columns;
use crate::results::{Likeness, tally};
use crate::spelling::{find_target, same_target, target_key};
use crate::wanted::{Wanted, are_measurements};

/// The cells of one target.
pub(crate) struct Source<'a> {
    pub name: String,
    /// `None` for a model's target that the sheet lacks.
    pub column: Option<&'a Column>,
    /// Those of its rows that are selected.
    pub rows: Vec<usize>,
    /// Whether it was searched for, and so is only wanted if it holds results.
    pub is_optional: bool,
}

/// Every target but the species, in order.
pub(crate) struct Layout<'a> {
    pub sources: Vec<Source<'a>>,
    /// The column that names each row's test, in a long sheet.
    pub tests: Option<&'a Column>,
}

impl<'a> Layout<'a> {
    /// For the selected `rows` of `columns`.
    pub fn new(
        columns: &'a Columns,
        rows: &[usize],
        wanted: &Wanted,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (options, rules) = (wanted.options, &wanted.rules);
        if let Some(name) = &options.target_column {
            return Self::long(columns, columns.get(name)?, rows, wanted, notes);
        }
        let source = |name: &str, column, is_optional| Source {
            name: name.to_owned(),
            column,
            rows: rows.to_vec(),
            is_optional,
        };
        let wide = |sources| Self {
            sources,
            tests: None,
        };
        if wanted.seeks_targets() {
            let find = |name: &String| source(name, columns.find(name), false);
            let sources: Vec<Source> = rules.tests().iter().map(find).collect();
            let own = rules.target_column.as_ref().and_then(|it| columns.find(it));
            if own.is_none() && sources.iter().any(|source| source.column.is_some()) {
                wanted.check_known(&wanted.named)?;
                return Ok(wide(sources));
            }
            if let Some(tests) = own.or_else(|| naming_tests(columns, rules.tests())) {
                return Self::long(columns, tests, rows, wanted, notes);
            }
            let label = wanted.named.first().or(rules.label.as_ref());
            return match (rules.tests(), label.and_then(|name| columns.find(name))) {
                ([only], Some(column)) if wanted.named.len() < 2 => {
                    Ok(wide(vec![source(only, Some(column), false)]))
                }
                _ => Err(none_of_them(columns, rules.tests())),
            };
        }
        let named =
            (wanted.named.iter()).map(|name| Ok(source(name, Some(columns.get(name)?), false)));
        let mut sources: Vec<Source> = named.collect::<Result<_>>()?;
        let (mut doubtful, mut measured) = (Vec::new(), Vec::new());
        for column in columns.iter().filter(|_| options.panel) {
            let name = column.name();
            if !wanted.is_open(name) || sources.iter().any(|source| source.name == name) {
                continue;
            }
            let cells = tally(column.cells().iter().map(String::as_str));
            match Likeness::of(&cells, rules) {
                likeness if likeness == Likeness::All || wanted.has_rule_for(name) => {
                    sources.push(source(name, Some(column), true));
                }
                Likeness::Most => doubtful.push(name),
                _ if are_measurements(&cells) => measured.push(name),
                _ => {}
            }
        }
        let mut passed_over = Vec::new();
        if !doubtful.is_empty() {
            passed_over.push(format!(
                "warning: left out columns with many other labels among S and R: {}; name one with the option `label`, or say what those mean with the option `map`",
                name_some(doubtful)
            ));
        }
        if !measured.is_empty() {
            passed_over.push(format!(
                "warning: left out columns that look like MICs, since the option `breakpoints` gives no rule for them: {}",
                name_some(measured)
            ));
        }
        if sources.is_empty() {
            let remedy = "name the columns with the option `label`, the column of tests in a long sheet with the option `target_column`, or a sheet with the option `labels`";
            passed_over.insert(
                0,
                format!("{} has no column of S, I and R; {remedy}", columns.origin()),
            );
            return Err(Error::Invalid(passed_over.join("; ")));
        }
        notes.append(&mut passed_over);
        Ok(wide(sources))
    }

    fn long(
        columns: &'a Columns,
        tests: &'a Column,
        rows: &[usize],
        wanted: &Wanted,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (options, rules) = (wanted.options, &wanted.rules);
        let results = results(columns, tests, wanted)?;
        let (mut found, nameless) = rows_by_test(|row| &tests.cells()[row], rows);
        let nameless = Vec::from_iter(
            nameless
                .into_iter()
                .filter(|&row| results.get(row).is_some()),
        );
        if let Some(&first) = nameless.first() {
            notes.push(format!(
                "warning: left out {} with nothing in column {:?}, first at {}",
                counted(nameless.len(), "result", "results"),
                tests.name(),
                columns.place(first)
            ));
        }
        // The species is read from its own column.
        found.retain(|(name, _)| !rules.by_species.iter().any(|it| same_target(it, name)));
        let names = Vec::from_iter(found.iter().map(|(name, _)| *name));
        let place = |name: &str| {
            let name = find_target(names.iter().copied(), name)?;
            names.iter().position(|known| *known == name)
        };
        let mut chosen = Vec::new();
        for name in &options.antibiotics {
            chosen.push(place(name).ok_or_else(|| {
                let (origin, advice) = (columns.origin(), advice(name, names.iter().copied()));
                Error::Invalid(format!(
                    "{origin}: no selected row has {name:?} in column {:?}; {advice}",
                    tests.name()
                ))
            })?);
        }
        if chosen.is_empty() {
            chosen.extend(0..names.len());
        }
        let places: Vec<(&str, Option<usize>)> = match (wanted.has_model, wanted.is_panel) {
            (false, _) => chosen.iter().map(|&at| (names[at], Some(at))).collect(),
            (true, true) => (rules.tests().iter())
                .map(|name| (name.as_str(), place(name).filter(|at| chosen.contains(at))))
                .collect(),
            (true, false) => {
                let name = rules.label.as_deref().unwrap_or(results.name());
                let only = chosen.first().copied().filter(|_| chosen.len() == 1);
                vec![(name, place(name).or(only))]
            }
        };
        if places.iter().all(|(_, place)| place.is_none()) {
            let (origin, heading) = (columns.origin(), tests.name());
            return Err(Error::Invalid(match places.is_empty() {
                true => format!("{origin}: no selected row has anything in column {heading:?}"),
                false => format!(
                    "{origin} has none of the model's targets, {}; its column {heading:?} has {}",
                    name_some(places.iter().map(|(name, _)| name)),
                    name_some(&names)
                ),
            }));
        }
        let mut sources: Vec<Source> = Vec::new();
        for (name, place) in places {
            if sources.iter().all(|known| known.name != name) {
                sources.push(Source {
                    name: name.to_owned(),
                    column: Some(results),
                    rows: place.map_or(Vec::new(), |at| std::mem::take(&mut found[at].1)),
                    is_optional: options.panel && !wanted.has_model,
                });
            }
        }
        let tests = Some(tests);
        Ok(Self { sources, tests })
    }
}

/// Each test by its commonest spelling, in the order of their names, with its `rows`; and the rows
/// that name none.
pub(crate) fn rows_by_test<'a>(
    test_of: impl Fn(usize) -> &'a str,
    rows: &[usize],
) -> (Vec<(&'a str, Vec<usize>)>, Vec<usize>) {
    let mut spellings: HashMap<&str, Vec<usize>> = HashMap::new();
    for &row in rows {
        spellings.entry(test_of(row)).or_default().push(row);
    }
    let key = |name| {
        if is_missing(name) {
            String::new()
        } else {
            target_key(name)
        }
    };
    let mut spellings = Vec::from_iter(
        spellings
            .into_iter()
            .map(|(name, rows)| (key(name), name, rows)),
    );
    spellings.sort_unstable_by(|a, b| (&a.0, b.2.len(), a.1).cmp(&(&b.0, a.2.len(), b.1)));
    let (mut found, mut nameless) = (Vec::new(), Vec::new());
    for alike in spellings.chunk_by(|a, b| a.0 == b.0) {
        let mut rows = Vec::from_iter(alike.iter().flat_map(|(.., rows)| rows).copied());
        rows.sort_unstable();
        match alike[0].0.is_empty() {
            true => nameless = rows,
            false => found.push((alike[0].1, rows)),
        }
    }
    (found, nameless)
}

/// The only column whose cells name any of a model's `targets`.
fn naming_tests<'a>(columns: &'a Columns, targets: &[String]) -> Option<&'a Column> {
    let keys = Vec::from_iter(targets.iter().map(|name| target_key(name)));
    let mut naming = columns.iter().filter(|column| {
        let cells = tally(column.cells().iter().map(String::as_str));
        cells.keys().any(|cell| keys.contains(&target_key(cell)))
    });
    naming.next().filter(|_| naming.next().is_none())
}

/// A long sheet's column of results: the one named, else a model's, else the only one of S, I and R.
fn results<'a>(columns: &'a Columns, tests: &Column, wanted: &Wanted) -> Result<&'a Column> {
    let rules = &wanted.rules;
    if let [name] = &wanted.named[..]
        && let Some(column) = columns.find(name)
    {
        return Ok(column);
    }
    if let Some(column) = rules.label.as_ref().and_then(|name| columns.find(name)) {
        return Ok(column);
    }
    let mut likely = columns.iter().filter(|column| {
        let cells = tally(column.cells().iter().map(String::as_str));
        wanted.is_open(column.name())
            && (Likeness::of(&cells, rules) >= Likeness::Most
                || rules.breakpoints.is_some() && are_measurements(&cells))
    });
    let only = likely.next().filter(|_| likely.next().is_none());
    only.ok_or_else(|| {
        Error::Invalid(format!(
            "{} has a row for each {:?}; name its one column of results with the option `label`",
            columns.origin(),
            tests.name()
        ))
    })
}

fn none_of_them(columns: &Columns, targets: &[String]) -> Error {
    Error::Invalid(format!(
        "{} has none of the model's targets, {}; give each a column, name a sheet that does with the option `labels`, \
         or name a long sheet's column of tests with the option `target_column`",
        columns.origin(),
        name_some(targets)
    ))
}
