//! One order of samples for all members, with their ids and groups.

use std::collections::HashMap;
use std::path::Path;

use ferulic_tables::{Sheet, name_some};
use ndarray::Axis;

use crate::member::{Member, Values};
use crate::read::columns;
use crate::{Error, Options, Result};

#[derive(Debug)]
pub(crate) struct Samples {
    pub(crate) count: usize,
    /// Without them, a sample's id is its row number.
    pub(crate) ids: Option<Vec<String>>,
    pub(crate) groups: Option<Vec<String>>,
}

/// Puts every member's rows in the first member's order.
pub(crate) fn align(
    members: &mut [Member],
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Samples> {
    let ids = match members.iter().position(|member| member.ids.is_none()) {
        None => Some(join_by_id(members, options.intersect, warnings)?),
        Some(anonymous) => {
            check_row_order(members, &members[anonymous])?;
            None
        }
    };
    let mut samples = Samples {
        count: members[0].values.len(),
        ids,
        groups: shared_groups(members)?,
    };
    if let Some(path) = &options.metadata {
        samples.read_metadata(path, options, warnings)?;
    }
    if let (Some(name), None) = (&options.group_column, &samples.groups) {
        return Err(Error::NotComparable(format!(
            "none has a column {name:?} to group by; check its name, or give a sheet that has it with --metadata"
        )));
    }
    Ok(samples)
}

fn rows_by_id<'a>(
    origin: &str,
    ids: impl Iterator<Item = &'a str>,
) -> Result<HashMap<&'a str, usize>> {
    let mut rows = HashMap::with_capacity(ids.size_hint().0);
    for (row, id) in ids.enumerate() {
        if let Some(earlier) = rows.insert(id, row) {
            let problem = format!(
                "samples {} and {} both have the id {id:?}; make the ids unique, or name the right column with --id",
                earlier + 1,
                row + 1
            );
            return Err(Error::input(origin, problem));
        }
    }
    Ok(rows)
}

fn join_by_id(
    members: &mut [Member],
    intersect: bool,
    warnings: &mut Vec<String>,
) -> Result<Vec<String>> {
    let first = members[0].ids.clone().unwrap_or_default();
    let mut orders: Vec<Vec<Option<usize>>> = Vec::new();
    for member in &*members {
        let own = member.ids.as_deref().unwrap_or_default();
        let mut rows = rows_by_id(&member.origin, own.iter().map(String::as_str))?;
        let order: Vec<Option<usize>> = first.iter().map(|id| rows.remove(id.as_str())).collect();
        if !intersect && (!rows.is_empty() || order.contains(&None)) {
            let lacked = first
                .iter()
                .zip(&order)
                .filter(|(_, row)| row.is_none())
                .map(|(id, _)| id);
            let extra = own.iter().filter(|id| rows.contains_key(id.as_str()));
            return Err(different_ids([
                (&members[0], lacked.collect()),
                (member, extra.collect()),
            ]));
        }
        orders.push(order);
    }
    let shared: Vec<usize> = (0..first.len())
        .filter(|&row| orders.iter().all(|order| order[row].is_some()))
        .collect();
    if shared.is_empty() {
        let examples = name_some(
            members
                .iter()
                .filter_map(|member| member.ids.as_ref()?.first()),
        );
        return Err(Error::NotComparable(format!(
            "no id is in all of them; their first ids are {examples}"
        )));
    }
    for (member, order) in members.iter_mut().zip(orders) {
        let rows: Vec<usize> = shared.iter().filter_map(|&row| order[row]).collect();
        if let left_out @ 1.. = member.values.len() - rows.len() {
            warnings.push(format!(
                "{left_out} ids of {} are left out, since another member lacks them",
                member.name
            ));
        }
        // Only tables have ids, and tables are held in memory.
        if let Values::Held(values) = &mut member.values {
            *values = values.select(Axis(0), &rows).into();
        }
        member.groups = member
            .groups
            .take()
            .map(|groups| rows.iter().map(|&row| groups[row].clone()).collect());
        member.ids = None;
    }
    Ok(shared.iter().map(|&row| first[row].clone()).collect())
}

/// From two members, each with the ids that only it has.
fn different_ids(sides: [(&Member, Vec<&String>); 2]) -> Error {
    let describe = |[own, other]: [usize; 2]| {
        let ((member, ids), other) = (&sides[own], &sides[other].0.origin);
        (!ids.is_empty()).then(|| {
            format!(
                "{} has {} ids that {other} lacks ({})",
                member.origin,
                ids.len(),
                name_some(ids)
            )
        })
    };
    let differences: Vec<String> = [[0, 1], [1, 0]].into_iter().filter_map(describe).collect();
    Error::NotComparable(format!(
        "{}. Use --intersect to keep the ids that all members have",
        differences.join(", and ")
    ))
}

/// Members without ids pair up by position, which needs equal counts and no ids to contradict it.
fn check_row_order(members: &[Member], anonymous: &Member) -> Result<()> {
    for member in members {
        if !is_row_numbers(member.ids.as_deref().unwrap_or_default()) {
            return Err(Error::NotComparable(format!(
                "{} has ids but {} has none, so their rows cannot be matched. Give both an id column, or name it with --id",
                member.origin, anonymous.origin
            )));
        }
        let counts = [member, anonymous].map(|member| member.values.len());
        if counts[0] != counts[1] {
            return Err(Error::NotComparable(format!(
                "{} has {} rows but {} has {}, and there are no ids to match them by",
                member.origin, counts[0], anonymous.origin, counts[1]
            )));
        }
    }
    Ok(())
}

fn is_row_numbers(ids: &[String]) -> bool {
    ids.iter()
        .enumerate()
        .all(|(row, id)| id.parse() == Ok(row))
}

fn shared_groups(members: &mut [Member]) -> Result<Option<Vec<String>>> {
    let mut holders = members
        .iter_mut()
        .filter_map(|member| Some((&member.origin, member.groups.take()?)));
    let Some((first, groups)) = holders.next() else {
        return Ok(None);
    };
    for (other, theirs) in holders {
        if let Some((a, b)) = groups.iter().zip(&theirs).find(|(a, b)| a != b) {
            return Err(Error::NotComparable(format!(
                "a sample is in group {a:?} in {first}, but in {b:?} in {other}; keep the group column in one of them"
            )));
        }
    }
    Ok(Some(groups))
}

impl Samples {
    fn read_metadata(
        &mut self,
        path: &Path,
        options: &Options,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let origin = path.display().to_string();
        let expected: Vec<&str> = options
            .group_column
            .iter()
            .chain(&options.id_column)
            .map(String::as_str)
            .collect();
        let sheet = Sheet::open(path, ferulic_tables::Hints::expecting(&expected))?;
        let id = columns::ids(sheet.header(), sheet.rows().iter(), options, None)?;
        let own_ids = id.map(|id| sheet.rows().iter().map(move |row| row.text(id)));
        let by_id = own_ids
            .clone()
            .map(|ids| rows_by_id(&origin, ids))
            .transpose()?;
        let rows: Vec<Option<usize>> = match (&self.ids, by_id) {
            (Some(ids), Some(by_id)) => ids
                .iter()
                .map(|id| by_id.get(id.as_str()).copied())
                .collect(),
            (Some(ids), None) if !is_row_numbers(ids) => {
                return Err(Error::input(
                    origin,
                    "it has no ids to join by; name their column with --id",
                ));
            }
            _ if sheet.rows().len() != self.count => {
                let problem = format!(
                    "it has {} rows for {} samples, and must have one for each, since it joins by row order",
                    sheet.rows().len(),
                    self.count
                );
                return Err(Error::input(origin, problem));
            }
            _ => {
                self.ids = own_ids.map(|ids| ids.map(str::to_owned).collect());
                (0..self.count).map(Some).collect()
            }
        };
        let absent = || {
            self.ids
                .iter()
                .flatten()
                .zip(&rows)
                .filter(|(_, row)| row.is_none())
                .map(|(id, _)| id)
        };
        match absent().count() {
            0 => {}
            all if all == self.count => {
                return Err(Error::input(
                    origin,
                    format!(
                        "it has none of the members' ids, such as {}",
                        name_some(absent())
                    ),
                ));
            }
            some => warnings.push(format!(
                "{origin} lacks {some} ids, which get no group: {}",
                name_some(absent())
            )),
        }
        if let Some(name) = &options.group_column {
            let groups = sheet.column(name)?;
            self.groups = Some(
                rows.iter()
                    .map(|row| row.map_or("", |row| groups[row]).to_owned())
                    .collect(),
            );
        }
        Ok(())
    }
}
