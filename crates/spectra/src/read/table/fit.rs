//! Finds a model's features among the columns of a table.

use std::collections::HashMap;
use std::path::Path;

use ferulic_tables::{Header, heading_key, name_some, nearest};

use super::family::stem;
use super::text::Shared;
use crate::space::{mz_of, tag_in};
use crate::{Error, FeatureSpace, Result};

/// The columns that hold the features of `space`, in its order.
pub(super) fn fit(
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

pub(super) fn unverified(path: &Path, space: &FeatureSpace) -> String {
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
            .entry(heading_key(&header.names()[column]))
            .or_default()
            .push(column);
    }
    let (mut features, mut missing) = (Vec::new(), Vec::new());
    for name in expected {
        let mut alike = unclaimed.remove(&heading_key(name)).unwrap_or_default();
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
        .filter(|name| unclaimed.contains_key(&heading_key(name)))
        .collect();
    let extra: Vec<_> = spare.iter().filter(|name| stem(name).is_some()).collect();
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

/// Refuses features that say they were made otherwise than `space` makes them.
pub(super) fn check_tag(path: &Path, tag: Option<&str>, space: &FeatureSpace) -> Result<()> {
    match tag.zip(space.tag()) {
        Some((found, expected)) if found != expected => Err(Error::mismatch(
            path,
            format!(
                "these features were made by another recipe, {found}, than the one expected, \
                 {expected}; give the spectra themselves, or make the features again"
            ),
        )),
        _ => Ok(()),
    }
}

pub(super) fn wrong_width(path: &Path, found: usize, space: &FeatureSpace, hint: &str) -> Error {
    let problem = format!(
        "its rows have {found} features, but {space} are expected; {hint}give features made as \
         the others were"
    );
    Error::mismatch(path, problem)
}

pub(super) fn names<'a, 'b>(
    header: &'a Header,
    columns: impl IntoIterator<Item = &'b usize>,
) -> Vec<&'a str> {
    columns
        .into_iter()
        .map(|&column| &header.names()[column][..])
        .collect()
}
