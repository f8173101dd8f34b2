//! Decides which columns of a table are its ids, its features and other text.

use std::collections::HashMap;

use ferulic_tables::{Header, NumberError, Record, Table, name_some, nearest};

use super::{Shared, TextCells, check_tag, wrong_width};
use crate::space::{mz_of, tag_in};
use crate::{Error, FeatureSpace, ReadOptions, Result, Status};

/// The part that each column plays.
pub(super) struct Columns {
    /// In the order of the space.
    pub features: Vec<usize>,
    /// The `status` column of a table that Ferulic wrote.
    pub status: Option<usize>,
    pub text: TextCells,
}

impl Columns {
    pub fn plan(
        table: &Table,
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        shared: &mut Shared,
    ) -> Result<(FeatureSpace, Self)> {
        let header = table.header();
        let says_status = |&column: &usize| {
            table
                .preview()
                .all(|record| status_named(record.text(column)).is_some())
        };
        let status = header.find_all("status").into_iter().find(says_status);
        let is_usable = |record: &&Record| status.is_none_or(|column| record.text(column) == "ok");
        let preview: Vec<_> = table.preview().filter(is_usable).collect();
        let id = id_column(header, &preview, options)?;

        let mut reserved = vec![false; header.width()];
        let asked = options
            .text_columns
            .iter()
            .flat_map(|name| header.find_all(name));
        let unnamed = (0..header.width()).filter(|&column| header.is_unnamed(column));
        for column in asked.chain(unnamed).chain(id).chain(status) {
            reserved[column] = true;
        }
        let free: Vec<_> = (0..header.width())
            .filter(|&column| !reserved[column])
            .collect();
        let numeric = numeric_columns(header, &preview, &free);

        let (space, features) = match space {
            Some(space) => (space.clone(), fit(header, &free, numeric, space, shared)?),
            None => {
                shared.notes.extend(odd_ones_out(header, &numeric));
                (learn(header, &numeric)?, numeric)
            }
        };
        let mut is_feature = vec![false; header.width()];
        features
            .iter()
            .for_each(|&column| is_feature[column] = true);
        let unused = free.iter().filter(|&&column| !is_feature[column]);
        if let unused @ [_, ..] = &names(header, unused)[..] {
            let (path, unused) = (header.path().display(), name_some(unused));
            shared
                .notes
                .push(format!("{path}: columns not used as features: {unused}"));
        }
        let others = (0..header.width()).filter(|&column| !is_feature[column]);
        let text = text_cells(header, id, others.collect(), shared);
        Ok((
            space,
            Self {
                features,
                status,
                text,
            },
        ))
    }
}

pub(super) fn status_named(name: &str) -> Option<Status> {
    let damaged = Status::Damaged("so the table says".into());
    let all = [Status::Ok, damaged, Status::NoSignal, Status::NotApplicable];
    all.into_iter().find(|status| status.name() == name)
}

/// Keeps the `others` of the first table, and finds the same names in later ones.
pub(super) fn text_cells(
    header: &Header,
    id: Option<usize>,
    others: Vec<usize>,
    shared: &mut Shared,
) -> TextCells {
    let columns = match &shared.text_columns {
        Some(first) => first
            .iter()
            .map(|name| header.find_all(name).first().copied())
            .collect(),
        None => {
            let names = names(header, &others).into_iter().map(String::from);
            shared.text_columns = Some(names.collect());
            shared.has_ids = id.is_some();
            others.into_iter().map(Some).collect()
        }
    };
    TextCells { id, columns }
}

fn id_column(header: &Header, preview: &[&Record], options: &ReadOptions) -> Result<Option<usize>> {
    if let Some(name) = &options.id_column {
        return Ok(Some(header.require(name)?));
    }
    // R's row names and pandas's index have no heading. If they are numbers, they only count rows.
    let row_names = (header.is_unnamed(0) || !header.is_named())
        && options
            .text_columns
            .iter()
            .all(|name| !header.find_all(name).contains(&0))
        && holds_text(preview, 0)
        && preview
            .windows(2)
            .all(|pair| pair[0].text(0) != pair[1].text(0));
    Ok(header.find("id")?.or(row_names.then_some(0)))
}

/// By majority, so that one mistyped cell is reported instead of making its column text.
fn holds_text(preview: &[&Record], column: usize) -> bool {
    let cells = preview.iter().map(|record| record.number(column));
    let texts = cells
        .clone()
        .filter(|cell| *cell == Err(NumberError::Text))
        .count();
    texts > cells.filter(Result::is_ok).count()
}

/// The columns that look like features.
fn numeric_columns(header: &Header, preview: &[&Record], free: &[usize]) -> Vec<usize> {
    let is_numbered = |column: usize| is_numbered(&header.names()[column]);
    let numbered = free.iter().filter(|&&column| is_numbered(column)).count();
    // Among `bin0`, `bin1` and so on, `fold` or `age` is not part of the spectrum.
    let series = numbered >= 4 && 3 * numbered >= 2 * free.len();
    let is_empty = |column| preview.iter().all(|record| record.text(column).is_empty());
    let is_feature = |&column: &usize| match is_numbered(column) {
        true => !holds_text(preview, column),
        false => !series && !holds_text(preview, column) && !is_empty(column),
    };
    free.iter().copied().filter(is_feature).collect()
}

/// A note of features such as `MIC_24h` among `bin0`, `bin1` and so on, which may give the label away.
fn odd_ones_out(header: &Header, features: &[usize]) -> Option<String> {
    let stem = |name: &str| -> String {
        name.chars()
            .filter(|c| c.is_alphabetic())
            .flat_map(char::to_lowercase)
            .collect()
    };
    let names = names(header, features);
    let usual = stem(names.get(names.len() / 2)?);
    let odd: Vec<_> = names.iter().filter(|name| stem(name) != usual).collect();
    (!odd.is_empty() && 3 * odd.len() <= names.len()).then(|| {
        format!(
            "{}: used as features, though named unlike the others: {}; remove any that is not of the spectrum",
            header.path().display(),
            name_some(odd)
        )
    })
}

fn is_numbered(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_digit())
}

fn names<'a, 'b>(header: &'a Header, columns: impl IntoIterator<Item = &'b usize>) -> Vec<&'a str> {
    columns
        .into_iter()
        .map(|&column| &header.names()[column][..])
        .collect()
}

fn learn(header: &Header, numeric: &[usize]) -> Result<FeatureSpace> {
    let names = names(header, numeric);
    let Some(first) = names.first() else {
        let problem = "no column holds features; give spectra, or a table with one spectrum a row";
        return Err(Error::input(header.path(), problem));
    };
    let made_here = tag_in(first).and_then(FeatureSpace::from_tag);
    Ok(match made_here.filter(|space| space.names() == names) {
        Some(space) => space,
        None if header.is_named() => {
            FeatureSpace::named(names.into_iter().map(Into::into).collect())
        }
        None => FeatureSpace::unnamed(names.len()),
    })
}

/// The columns that hold the features of `space`, in its order.
fn fit(
    header: &Header,
    free: &[usize],
    numeric: Vec<usize>,
    space: &FeatureSpace,
    shared: &mut Shared,
) -> Result<Vec<usize>> {
    let (path, found) = (header.path(), names(header, &numeric));
    let tag = found.first().and_then(|name| tag_in(name));
    check_tag(path, tag, space)?;
    if header.is_named() && (space.has_names() || tag.is_some() && space.tag().is_some()) {
        let expected = space.names();
        return match expected == found {
            true => Ok(numeric),
            false => match_by_name(header, free, &numeric, &expected),
        };
    }
    if numeric.len() != space.width() {
        return Err(wrong_width(path, numeric.len(), space, ""));
    }
    let Some(preprocessing) = space.preprocessing() else {
        return Ok(numeric);
    };
    // Another tool may name a bin by its centre or by an edge.
    let centres = preprocessing.recipe.bin_centres();
    let reach = centres
        .get(1)
        .map_or(f64::INFINITY, |second| 0.501 * (second - centres[0]));
    let mut masses = mz_of(&found).into_iter().flatten().zip(&centres);
    if let Some((mass, centre)) = masses.find(|&(mass, centre)| (mass - centre).abs() > reach) {
        let problem = format!(
            "it has a column for m/z {mass} where the bin at {centre} is expected; \
             give the spectra themselves, or features made by the same recipe"
        );
        return Err(Error::mismatch(path, problem));
    }
    shared.notes.push(unverified(path, space));
    Ok(numeric)
}

pub(super) fn unverified(path: &std::path::Path, space: &FeatureSpace) -> String {
    format!(
        "{} does not say how it was made, and is taken to hold {space}",
        path.display()
    )
}

fn match_by_name(
    header: &Header,
    free: &[usize],
    numeric: &[usize],
    expected: &[String],
) -> Result<Vec<usize>> {
    let mut unclaimed: HashMap<String, Vec<usize>> = HashMap::new();
    for &column in free {
        unclaimed
            .entry(key(&header.names()[column]))
            .or_default()
            .push(column);
    }
    let (mut features, mut missing) = (Vec::new(), Vec::new());
    for name in expected {
        let mut alike = unclaimed.remove(&key(name)).unwrap_or_default();
        if alike.len() > 1 {
            alike = vec![header.require(name)?];
        }
        match alike.pop() {
            Some(column) => features.push(column),
            None => missing.push(name),
        }
    }
    let spare = names(header, numeric).into_iter();
    let spare: Vec<_> = spare
        .filter(|name| unclaimed.contains_key(&key(name)))
        .collect();
    let extra: Vec<_> = spare.iter().filter(|name| is_numbered(name)).collect();
    let fault = match (missing.first(), extra.is_empty()) {
        (None, true) => return Ok(features),
        (None, false) => format!(
            "it also has {}; remove what is not expected",
            name_some(extra)
        ),
        (Some(first), _) => match nearest(first, spare.iter().copied()) {
            Some(near) if missing.len() == 1 => format!("it lacks {first:?}; is {near:?} meant?"),
            _ => format!(
                "it lacks {}; give features made as the others were",
                name_some(missing)
            ),
        },
    };
    let (found, expected) = (numeric.len(), expected.len());
    let problem = format!("it has {found} feature columns, and {expected} are expected: {fault}");
    Err(Error::mismatch(header.path(), problem))
}

/// What stays of a name when a spreadsheet saves it again: `2001,50` is `2001.5`.
fn key(name: &str) -> String {
    match name.replace(',', ".").parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => name.to_lowercase().replace(' ', "_"),
    }
}
