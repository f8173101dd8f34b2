//! Which columns of a table hold the ids and the answers, in the exports of common annotators.

use std::collections::HashSet;

use ferulic_tables::{Header, NumberError, Record, name_some, same_name};

use crate::{Error, MemberOptions, Options, Result};

/// Headings of a first column of ids, which may well be numbers.
const ID_HEADINGS: [&str; 7] = [
    "cell",
    "cell_id",
    "barcode",
    "index",
    "obs_names",
    "sample",
    "sample_id",
];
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
    let is_first = |name: &str| same_name(name, first);
    let is_other = answer
        .into_iter()
        .chain(options.group_column.as_deref())
        .chain(LABEL_HEADINGS)
        .any(is_first);
    let distinct: HashSet<&str> = first_rows
        .clone()
        .filter(|row| is_text(row, 0))
        .map(|row| row.text(0))
        .collect();
    let is_distinct_text = header.width() > 1 && 2 * distinct.len() > first_rows.count();
    let is_index = header.is_unnamed(0) || ID_HEADINGS.into_iter().any(is_first);
    match &options.id_column {
        // Members from different tools seldom share a heading, so an index stands in for it.
        Some(name) if !header.is_unnamed(0) => Ok(Some(header.require(name)?)),
        _ => Ok((!is_other && (is_index || is_distinct_text)).then_some(0)),
    }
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
        .filter(|&column| has_top_score(header, &header.names()[column]))
        .collect();
    match (usual, &scored[..], free) {
        (Some(column), ..) | (_, &[column], _) | (_, _, &[column]) => Ok(column),
        _ => Err(refusal(
            header,
            format!(
                "name its column of labels with --column; it has {}",
                name_some(header.names())
            ),
        )),
    }
}

/// Azimuth's metadata pairs each column of labels with the score of that label.
fn has_top_score(header: &Header, labels: &str) -> bool {
    labels.starts_with("predicted.") && header.names().contains(&format!("{labels}.score"))
}

fn is_top_score(header: &Header, name: &str) -> bool {
    matches!(name, "prediction.score.max" | "conf_score")
        || name
            .strip_suffix(".score")
            .is_some_and(|labels| has_top_score(header, labels))
}

fn top_score_refusal(header: &Header, name: &str) -> Error {
    let problem = format!(
        "{name:?} is only the score of the top label, which is neither a probability vector nor a \
         two-class probability. Export the score of every label (from Azimuth, the prediction \
         score assay, read with --transpose), or let its labels vote with --kind labels"
    );
    refusal(header, problem)
}

/// The one column that holds the probability of the second of two classes.
pub(super) fn probability(header: &Header, name: &str) -> Result<usize> {
    let column = header.require(name)?;
    match &header.names()[column] {
        name if is_top_score(header, name) => Err(top_score_refusal(header, name)),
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
    let with_prefix = |prefix: &str| -> Vec<(usize, String)> {
        let columns = free
            .iter()
            .filter(|&&column| !is_top_score(header, &names[column]));
        columns
            .filter_map(|&column| Some((column, names[column].strip_prefix(prefix)?.to_owned())))
            .collect()
    };
    let has_final_label = LABEL_HEADINGS[..2]
        .iter()
        .any(|heading| names.iter().any(|name| name == heading));
    if has_final_label && !with_prefix("scores.").is_empty() {
        let problem = "these are SingleR's scores: correlations, not probabilities, and its final \
                       label may differ from the top one. Let its labels vote with --kind labels";
        return Err(refusal(header, problem));
    }
    // A prefix may be meant for other members, so a table without it is read whole.
    let mut prefixed = own
        .prefix
        .as_deref()
        .into_iter()
        .chain([SEURAT_PREFIX])
        .map(with_prefix);
    if let Some(columns) = prefixed.find(|columns| !columns.is_empty()) {
        return Ok(columns);
    }
    if let (Some(classes), true) = (&options.classes, header.is_named()) {
        return classes
            .iter()
            .map(|class| Ok((header.require(class)?, class.clone())))
            .collect();
    }
    match names.iter().find(|name| is_top_score(header, name)) {
        Some(name) => Err(top_score_refusal(header, name)),
        None => Ok(with_prefix("")),
    }
}
