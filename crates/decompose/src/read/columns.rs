//! Which columns of a table hold the ids and the answers, in the exports of common annotators.

use std::collections::HashSet;

use ferulic_tables::{Header, NumberError, Record, advice, is_id_heading, name_some, same_name};

use crate::{Error, Kind, MemberOptions, Options, Result};

/// Where SingleR, Seurat, CellTypist and others put their answer, in order of preference.
const LABEL_HEADINGS: [&str; 6] = [
    "labels",
    "pruned.labels",
    "predicted.id",
    "predicted_labels",
    "prediction",
    "label",
];
const SEURAT_PREFIX: &str = "prediction.score.";

fn refusal(header: &Header, problem: impl Into<String>) -> Error {
    Error::input(header.path().display(), problem)
}

pub(super) fn is_text(record: &Record, column: usize) -> bool {
    record.number(column) == Err(NumberError::Text)
}

/// The column of ids: the one named, `id`, or a first column that is an index or distinct text.
pub(crate) fn ids<'a>(
    header: &Header,
    first_rows: impl Iterator<Item = &'a Record> + Clone,
    options: &Options,
    answer: Option<&str>,
) -> Result<Option<usize>> {
    let named = options
        .id_column
        .as_deref()
        .map(|name| header.find(name))
        .transpose()?
        .flatten();
    if let Some(column) = named.map_or_else(|| header.find("id"), |column| Ok(Some(column)))? {
        return Ok(Some(column));
    }
    let Some(first) = header.names().first() else {
        return Ok(None);
    };
    let has_other_role = |heading: &str| {
        let others = answer.into_iter().chain(options.group_column.as_deref());
        others
            .chain(LABEL_HEADINGS)
            .any(|name| same_name(name, heading))
    };
    let distinct: HashSet<&str> = first_rows
        .clone()
        .filter(|row| is_text(row, 0))
        .map(|row| row.text(0))
        .collect();
    let is_distinct_text = header.width() > 1 && 2 * distinct.len() > first_rows.clone().count();
    let is_index =
        header.is_unnamed(0) || is_id_heading(first) && !has_fractions(0, first_rows.clone());
    match &options.id_column {
        // Members from different tools seldom share a heading, so an index stands in for it.
        Some(name) if !header.is_unnamed(0) => Ok(Some(header.require(name)?)),
        _ if !has_other_role(first) && (is_index || is_distinct_text) => Ok(Some(0)),
        _ => Ok((1..header.width()).find(|&column| {
            !has_other_role(&header.names()[column])
                && names_rows(header, column, first_rows.clone())
        })),
    }
}

/// Whether a column is headed like ids, holds no fractions, and has cells that mostly differ.
pub(super) fn names_rows<'a>(
    header: &Header,
    column: usize,
    rows: impl Iterator<Item = &'a Record> + Clone,
) -> bool {
    let distinct: HashSet<&str> = rows.clone().map(|row| row.text(column)).collect();
    is_id_heading(&header.names()[column])
        && !has_fractions(column, rows.clone())
        && 2 * distinct.len() > rows.count()
}

pub(super) fn has_fractions<'a>(column: usize, mut rows: impl Iterator<Item = &'a Record>) -> bool {
    rows.any(|row| {
        row.number(column)
            .is_ok_and(|number| number.fract() != 0.0 && number.abs() < 1.0)
    })
}

/// Of the `free` columns, those that could show which sample a row is: neither scores nor a
/// member's own opinion, such as its prediction or its ranking.
pub(super) fn spare<'a>(
    header: &Header,
    first_rows: impl Iterator<Item = &'a Record> + Clone,
    own: &MemberOptions,
    options: &Options,
    free: &[usize],
) -> Vec<usize> {
    let reads_all = own.column.is_none()
        && own.prefix.is_none()
        && options.classes.is_none()
        && own.kind != Some(Kind::Labels);
    let is_spare = |&column: &usize| {
        let heading = header.names()[column].to_lowercase();
        let is_opinion = ["pred", "rank", "order", "score"]
            .iter()
            .any(|word| heading.contains(word))
            || (own.column.as_deref().into_iter().chain(LABEL_HEADINGS))
                .any(|name| same_name(name, &heading));
        let mut rows = first_rows.clone();
        !is_opinion
            && match reads_all {
                true => {
                    names_rows(header, column, rows.clone()) || rows.any(|row| is_text(row, column))
                }
                false => !has_fractions(column, rows),
            }
    };
    free.iter().copied().filter(is_spare).collect()
}

/// The column of a member that only votes. `free` are the columns with no other role.
pub(super) fn vote(header: &Header, own: &MemberOptions, free: &[usize]) -> Result<usize> {
    if let Some(name) = &own.column {
        return Ok(header.require(name)?);
    }
    let usual = LABEL_HEADINGS
        .iter()
        .find_map(|name| header.find_all(name).first().copied());
    let scored: Vec<usize> = free
        .iter()
        .copied()
        .filter(|&column| has_top_score(header.names(), &header.names()[column]))
        .collect();
    match (usual, &scored[..], free) {
        (Some(column), ..) | (_, &[column], _) | (_, _, &[column]) => Ok(column),
        _ => Err(refusal(
            header,
            format!(
                "name its column of labels with the option `column`; it has {}",
                name_some(header.names())
            ),
        )),
    }
}

/// Azimuth's metadata pairs each column of labels with the score of that label.
fn has_top_score(names: &[String], labels: &str) -> bool {
    labels.starts_with("predicted.") && names.contains(&format!("{labels}.score"))
}

pub(super) fn is_top_score(names: &[String], name: &str) -> bool {
    matches!(name, "prediction.score.max" | "conf_score")
        || name
            .strip_suffix(".score")
            .is_some_and(|labels| has_top_score(names, labels))
}

fn top_score_refusal(header: &Header, name: &str) -> Error {
    let problem = format!(
        "{name:?} is only the score of the top label, which is neither a probability vector nor a \
         two-class probability. Export the score of every label (from Azimuth, the prediction \
         score assay, read with the option `transpose`), or let its labels vote with the option `kind` labels"
    );
    refusal(header, problem)
}

/// The one column that holds the probability of the second of two classes.
pub(super) fn probability(header: &Header, name: &str) -> Result<usize> {
    let column = header.require(name)?;
    match &header.names()[column] {
        name if is_top_score(header.names(), name) => Err(top_score_refusal(header, name)),
        _ => Ok(column),
    }
}

/// The columns that may hold a label's scores, each with that label.
pub(super) fn scores(
    header: &Header,
    own: &MemberOptions,
    options: &Options,
    free: &[usize],
) -> Result<Vec<(usize, String)>> {
    let names = header.names();
    let has_final_label = names
        .iter()
        .any(|name| LABEL_HEADINGS[..2].contains(&name.as_str()));
    if has_final_label && names.iter().any(|name| name.starts_with("scores.")) {
        let problem = "these are SingleR's scores: correlations, not probabilities, and its final \
                       label may differ from the top one. Let its labels vote with the option `kind` labels";
        return Err(refusal(header, problem));
    }
    if !header.is_named() {
        return Ok(free
            .iter()
            .map(|&column| (column, names[column].clone()))
            .collect());
    }
    let chosen = classes(names, free, own, options).map_err(|problem| refusal(header, problem))?;
    let is_whole = options.classes.is_none()
        && chosen
            .iter()
            .all(|(column, class)| names[*column] == *class);
    match names
        .iter()
        .find(|name| is_whole && is_top_score(names, name))
    {
        Some(name) => Err(top_score_refusal(header, name)),
        None => Ok(chosen),
    }
}

/// Of the `free` places among `names`, those that the options choose, each with its class.
pub(super) fn classes(
    names: &[String],
    free: &[usize],
    own: &MemberOptions,
    options: &Options,
) -> std::result::Result<Vec<(usize, String)>, String> {
    let with_prefix = |prefix: &str| -> Vec<(usize, String)> {
        let places = free.iter().filter(|&&at| !is_top_score(names, &names[at]));
        places
            .filter_map(|&at| Some((at, names[at].strip_prefix(prefix)?.to_owned())))
            .collect()
    };
    // A prefix may be meant for other members, so a table without it is read whole.
    let mut prefixed = own
        .prefix
        .as_deref()
        .into_iter()
        .chain([SEURAT_PREFIX])
        .map(with_prefix);
    if let Some(places) = prefixed.find(|places| !places.is_empty()) {
        return Ok(places);
    }
    let Some(classes) = &options.classes else {
        return Ok(with_prefix(""));
    };
    let find = |name: &str| {
        let matching = |matches: fn(&str, &str) -> bool| {
            Vec::from_iter((0..names.len()).filter(|&at| matches(&names[at], name)))
        };
        let found = Some(matching(|a, b| a == b)).filter(|exact| !exact.is_empty());
        match found.unwrap_or_else(|| matching(same_name))[..] {
            [at] => Ok(at),
            [] => Err(format!(
                "it has no label {name:?}; {}",
                advice(name, names.iter().map(String::as_str))
            )),
            _ => Err(format!(
                "the label {name:?} occurs twice; rename or remove one"
            )),
        }
    };
    // pandas numbers columns that have no names.
    let is_number = |number: usize| find(&number.to_string()).is_ok();
    let are_numbered = classes.iter().all(|class| find(class).is_err())
        && (0..classes.len()).all(is_number)
        && !is_number(classes.len());
    let place = |(number, class): (usize, &String)| {
        let name = if are_numbered {
            &number.to_string()
        } else {
            class
        };
        Ok((find(name)?, class.clone()))
    };
    classes.iter().enumerate().map(place).collect()
}
