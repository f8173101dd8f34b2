//! One order of samples for all members, with their ids and groups.

use std::collections::HashSet;
use std::path::Path;

use ferulic_tables::{Hints, Sheet, is_missing, name_some, same_name, sameness_key, unify};
use ndarray::Axis;

use crate::ids::{adopt_shared_column, check_truths, different_ids, find_rows};
use crate::member::{Member, Values, counts_from};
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
    adopt_shared_column(members);
    if members.iter().all(Member::only_counts_rows) {
        check_truths(members)?;
    }
    members.iter_mut().for_each(|member| member.spare.clear());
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
    let unused = [
        ("intersect", options.intersect && samples.ids.is_none()),
        (
            "id",
            options.id_column.is_some() && samples.ids.is_none() && options.metadata.is_none(),
        ),
        (
            "metadata",
            options.metadata.is_some() && samples.ids.is_some() && options.group_column.is_none(),
        ),
    ];
    let unused = unused.into_iter().filter(|(_, is_unused)| *is_unused);
    warnings.extend(
        unused.map(|(name, _)| format!("the option `{name}` has no effect on these members")),
    );
    if let Some(path) = &options.metadata {
        samples.read_metadata(path, options, warnings)?;
    }
    if let (Some(name), None) = (&options.group_column, &samples.groups) {
        return Err(Error::NotComparable(format!(
            "none has a column {name:?} to group by; check its name, or give a sheet that has it with the option `metadata`"
        )));
    }
    if let Some(groups) = &mut samples.groups {
        groups
            .iter_mut()
            .filter(|group| is_missing(group))
            .for_each(String::clear);
        if let merged @ [_, ..] = &unify(groups, sameness_key)[..] {
            let names = name_some(merged.iter().map(|(from, _)| from));
            warnings.push(format!(
                "groups were merged with others that differ only in spelling: {names}"
            ));
        }
    }
    Ok(samples)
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
        let order = find_rows(&first, own, &member.origin)?;
        let found = order.iter().flatten().count();
        if found == 0 || !intersect && found < first.len().max(own.len()) {
            let taken: HashSet<&usize> = order.iter().flatten().collect();
            let lacked = (0..first.len()).filter(|&row| order[row].is_none());
            let extra = (0..own.len()).filter(|row| !taken.contains(row));
            let sides = [
                (&members[0], lacked.map(|row| &first[row]).collect()),
                (member, extra.map(|row| &own[row]).collect()),
            ];
            return Err(different_ids(sides, found > 0));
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

/// Members without ids pair up by position, which needs equal counts and no ids to contradict it.
fn check_row_order(members: &[Member], anonymous: &Member) -> Result<()> {
    for member in members {
        if !member.only_counts_rows() && !counts_from(member.ids.as_deref().unwrap_or_default(), 0)
        {
            return Err(Error::NotComparable(format!(
                "{} has ids but {} has none, so their rows cannot be matched. Give both an id column, or name it with the option `id`",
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

fn shared_groups(members: &mut [Member]) -> Result<Option<Vec<String>>> {
    let mut holders = members
        .iter_mut()
        .filter_map(|member| Some((&member.origin, member.groups.take()?)));
    let Some((first, groups)) = holders.next() else {
        return Ok(None);
    };
    for (other, theirs) in holders {
        if let Some((a, b)) = groups
            .iter()
            .zip(&theirs)
            .find(|(a, b)| a != b && !same_name(a, b) && !(is_missing(a) && is_missing(b)))
        {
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
        let sheet = Sheet::open(path, Hints::expecting(&expected).encoded(options.encoding))?;
        let cells = |column| sheet.rows().iter().map(move |row| row.text(column));
        let mut id = columns::ids(sheet.header(), sheet.rows().iter(), options, None)?;
        if let Some(ids) = self
            .ids
            .as_ref()
            .filter(|ids| options.id_column.is_none() && !counts_from(ids, 0))
        {
            // The usual column, unless it has fewer than half of the ids, and another has more.
            let known: HashSet<String> = ids.iter().map(|id| sameness_key(id)).collect();
            let has_most = |&column: &usize| {
                let own: HashSet<String> = cells(column).map(sameness_key).collect();
                2 * own.intersection(&known).count() > known.len()
            };
            id = id
                .into_iter()
                .chain(0..sheet.header().width())
                .find(has_most)
                .or(id);
        }
        let own_ids: Option<Vec<String>> = id.map(|id| cells(id).map(str::to_owned).collect());
        let wanted = self.ids.as_deref().unwrap_or_default();
        let by_id = own_ids
            .as_ref()
            .map(|own| find_rows(wanted, own, &origin))
            .transpose()?;
        let rows: Vec<Option<usize>> = match (&self.ids, by_id) {
            (Some(_), Some(rows)) => rows,
            (Some(ids), None) if !counts_from(ids, 0) => {
                return Err(Error::input(
                    origin,
                    "it has no ids to join by; name their column with the option `id`",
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
                self.ids = own_ids;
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
