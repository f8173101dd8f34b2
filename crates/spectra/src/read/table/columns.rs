//! Decides which columns of a table are its ids, its features and other text.

use ferulic_tables::{Header, Record, Table, name_some};

use super::family;
use super::fit::{fit, names};
use super::text::{Shared, TextCells, holds_text, id_column};
use crate::space::{mz_of, tag_in};
use crate::{Error, FeatureSpace, Quality, ReadOptions, Result, Status};

/// So many rising masses down a column are no accident.
const SHORTEST_AXIS: usize = 8;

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
        let family = family::members(&names(header, &numeric)).filter(|_| header.is_named());
        let lacks_family = header.is_named() && family.is_none();
        let numeric = family.map_or(numeric.clone(), |own| {
            own.iter().map(|&at| numeric[at]).collect()
        });

        let (space, features) = match space {
            Some(space) => {
                let features = fit(header, &free, numeric, space, shared);
                (
                    space.clone(),
                    features
                        .map_err(|cause| transposed(header, &preview, options).unwrap_or(cause))?,
                )
            }
            None => {
                transposed(header, &preview, options).map_or(Ok(()), Err)?;
                if lacks_family && !numeric.is_empty() {
                    shared.notes.push(format!(
                        "{}: its columns are not named as one series, so all that hold numbers are features: {}; remove any that is not of the spectrum",
                        header.path().display(),
                        name_some(names(header, &numeric))
                    ));
                }
                (learn(header, &numeric)?, numeric)
            }
        };
        let is_tagged = |&column: &usize| tag_in(&header.names()[column]).is_some();
        let is_saved = status.is_some() || features.first().is_some_and(is_tagged);
        let mut is_feature = vec![false; header.width()];
        features
            .iter()
            .for_each(|&column| is_feature[column] = true);
        let unused = free.iter().filter(|&&column| {
            let name = &header.names()[column].as_str();
            let is_own = ["sample", "position"].contains(name) || Quality::NAMES.contains(name);
            !(is_feature[column] || is_saved && is_own)
        });
        if let unused @ [_, ..] = &names(header, unused)[..] {
            let (path, unused) = (header.path().display(), name_some(unused));
            shared
                .notes
                .push(format!("{path}: columns not used as features: {unused}"));
        }
        let others = (0..header.width()).filter(|&column| !is_feature[column]);
        let text = TextCells::new(header, id, others.collect(), is_saved, shared);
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

/// The columns that could be features. An empty one could, if it is named like one.
fn numeric_columns(header: &Header, preview: &[&Record], free: &[usize]) -> Vec<usize> {
    let is_empty = |column| preview.iter().all(|record| record.text(column).is_empty());
    let could_be = |&column: &usize| {
        !holds_text(preview, column)
            && !family::says_result(&header.names()[column])
            && (!is_empty(column) || family::stem(&header.names()[column]).is_some())
    };
    free.iter().copied().filter(could_be).collect()
}

/// The refusal of a table whose rows are named by rising masses, and whose columns are not.
fn transposed(header: &Header, preview: &[&Record], options: &ReadOptions) -> Option<Error> {
    let headings = header.names();
    let are_features = mz_of(&headings[headings.len() / 2..]).is_some_and(|_| {
        let last = &headings[headings.len() - 1];
        family::says_mass(last) || tag_in(last).is_some() || last.contains('.')
    });
    if !header.is_named() || options.id_column.is_some() || are_features {
        return None;
    }
    let is_axis = |&column: &usize| {
        let heading = &headings[column];
        // Rows of labels or other text may stand among the masses.
        let cells = preview.iter().map(|record| record.text(column));
        let cells: Vec<&str> = cells.filter(|cell| mz_of(&[cell]).is_some()).collect();
        let is_bare =
            |cell: &&str| family::stem(cell).is_some_and(|stem| stem.is_empty() || stem == "x");
        let are_masses = family::says_mass(heading)
            || cells
                .iter()
                .all(|cell| family::says_mass(cell) || tag_in(cell).is_some())
            || cells.len() >= SHORTEST_AXIS
                && !heading.eq_ignore_ascii_case("id")
                && cells.iter().all(is_bare)
                && cells.iter().any(|cell| cell.contains(['.', ',']));
        (header.is_unnamed(column) || family::stem(heading).is_none())
            && cells.len() >= 3
            && 2 * cells.len() > preview.len()
            && are_masses
            && mz_of(&cells).is_some_and(|masses| masses.is_sorted_by(|a, b| a < b))
    };
    // An index may come first.
    let column = (0..header.width().min(1 + usize::from(header.is_unnamed(0)))).find(is_axis)?;
    let problem = format!(
        "it seems to have one spectrum a column, since column {} holds rising masses; transpose it, \
         so that each spectrum is a row. If those are ids, name their column with the option `id`",
        column + 1
    );
    Some(Error::input(header.path(), problem))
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
