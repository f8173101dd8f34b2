//! Finds the ids that members share, and pairs their rows by them.

use std::collections::{HashMap, HashSet};

use ferulic_tables::{is_id_heading, name_some, same_name, sameness_key};

use crate::member::{Member, Spare};
use crate::{Error, Result};

/// Gives members that only count their rows a column of ids that all of them have, if there is one.
pub(crate) fn adopt_shared_column(members: &mut [Member]) {
    let strong = members.iter().find(|member| !member.only_counts_rows());
    let references: Vec<(&str, &[String])> = match strong {
        Some(member) => vec![("", member.ids.as_deref().unwrap_or_default())],
        None => Vec::from_iter(keys(&members[0]).map(|(_, own)| (&*own.heading, &own.cells[..]))),
    };
    let choices = references.into_iter().find_map(|reference| {
        let choose = |member: &Member| match member.only_counts_rows() {
            true => keys(member)
                .find(|(_, own)| are_the_same_ids(reference, own))
                .map(|(at, _)| Some(at)),
            false => Some(None),
        };
        members.iter().map(choose).collect::<Option<Vec<_>>>()
    });
    for (member, choice) in members.iter_mut().zip(choices.unwrap_or_default()) {
        if let Some(at) = choice {
            member.ids = Some(member.spare.swap_remove(at).cells);
        }
    }
}

/// A member's spare columns in which every row has a cell of its own.
fn keys<'a>(member: &'a Member) -> impl Iterator<Item = (usize, &'a Spare)> {
    member.spare.iter().enumerate().filter(|(_, own)| {
        let mut seen = HashSet::from([""]);
        own.cells.iter().all(|cell| seen.insert(cell))
    })
}

fn are_the_same_ids((heading, ids): (&str, &[String]), other: &Spare) -> bool {
    if is_id_heading(&other.heading) && (heading.is_empty() || same_name(heading, &other.heading)) {
        return true;
    }
    let known: HashSet<String> = ids.iter().map(|id| sameness_key(id)).collect();
    let shared = other
        .cells
        .iter()
        .filter(|cell| known.contains(&sameness_key(cell)))
        .count();
    // Two rows of 0 and 1 are labels.
    ids.len() > 2 && 2 * shared > ids.len().min(other.cells.len())
}

/// Refuses members without ids whose true labels show that their rows are in different orders.
pub(crate) fn check_truths(members: &[Member]) -> Result<()> {
    let is_truth = |own: &&Spare| {
        let heading = own.heading.to_lowercase();
        ["true", "truth", "actual"]
            .iter()
            .any(|word| heading.contains(word))
    };
    for own in members[0].spare.iter().filter(is_truth) {
        for member in &members[1..] {
            let other = member
                .spare
                .iter()
                .find(|other| same_name(&other.heading, &own.heading));
            let mut pairs = own
                .cells
                .iter()
                .zip(other.map_or(&[][..], |other| &other.cells));
            if let Some(row) = pairs.position(|(a, b)| !same_name(a, b)) {
                return Err(Error::NotComparable(format!(
                    "{} and {} have no ids, and are in different orders: column {:?} differs at sample {}. Give both an id column",
                    members[0].origin,
                    member.origin,
                    own.heading,
                    row + 1
                )));
            }
        }
    }
    Ok(())
}

/// For each of `wanted`, its row among the `ids` of the file `origin`. An exact spelling comes first.
pub(crate) fn find_rows(
    wanted: &[String],
    ids: &[String],
    origin: &str,
) -> Result<Vec<Option<usize>>> {
    let mut rows = HashMap::with_capacity(ids.len());
    for (row, id) in ids.iter().enumerate() {
        if let Some(earlier) = rows.insert(id.as_str(), row) {
            let problem = format!(
                "samples {} and {} both have the id {id:?}; make the ids unique, or name the right column with the option `id`",
                earlier + 1,
                row + 1
            );
            return Err(Error::input(origin, problem));
        }
    }
    let mut found: Vec<Option<usize>> = wanted.iter().map(|id| rows.remove(id.as_str())).collect();
    if found.contains(&None) {
        // The rest pair up only where each side has one id that fits.
        let mut alike: HashMap<String, [Vec<usize>; 2]> = HashMap::new();
        for place in (0..wanted.len()).filter(|&place| found[place].is_none()) {
            alike.entry(sameness_key(&wanted[place])).or_default()[0].push(place);
        }
        for (id, row) in rows {
            alike.entry(sameness_key(id)).or_default()[1].push(row);
        }
        for [places, rows] in alike.into_values() {
            if let (&[place], &[row]) = (&places[..], &rows[..]) {
                found[place] = Some(row);
            }
        }
    }
    Ok(found)
}

/// The refusal of two members, each with the ids that only it has.
pub(crate) fn different_ids(sides: [(&Member, Vec<&String>); 2], share_any: bool) -> Error {
    let describe = |[own, other]: [usize; 2]| {
        let ((member, ids), other) = (&sides[own], &sides[other].0.origin);
        let (origin, count) = (&member.origin, ids.len());
        (count > 0).then(|| {
            format!(
                "{origin} has {count} ids that {other} lacks ({})",
                name_some(ids)
            )
        })
    };
    let differences: Vec<String> = [[0, 1], [1, 0]].into_iter().filter_map(describe).collect();
    let remedy = match near_miss(&sides[0].1, &sides[1].1) {
        Some(hint) => format!("{hint}; spell them alike in both files"),
        None if share_any => {
            "Use the option `intersect` to keep the ids that all members have".to_owned()
        }
        None => "They share no id; if another column has the ids, name it with the option `id`"
            .to_owned(),
    };
    Error::NotComparable(format!("{}. {remedy}", differences.join(", and ")))
}

/// How two lists of ids differ, if a program seems to have changed them.
fn near_miss(ours: &[&String], theirs: &[&String]) -> Option<String> {
    let letters = |id: &str| id.replace(|c: char| !c.is_alphanumeric(), "");
    let stem = |id: &str| match id.rsplit_once(['-', '.', '_']) {
        Some((stem, ending)) if ending.parse::<u8>().is_ok() => stem.to_owned(),
        _ => id.to_owned(),
    };
    let pair = |key: &dyn Fn(&str) -> String, fits: &dyn Fn(&str, &str) -> bool| {
        let known: HashMap<String, &String> = theirs.iter().map(|&id| (key(id), id)).collect();
        let mut pairs = ours
            .iter()
            .filter_map(|&id| Some((id, *known.get(&key(id))?)));
        pairs.find(|(a, b)| fits(a, b))
    };
    if let Some((a, b)) = pair(&letters, &|_, _| true) {
        return Some(format!(
            "{a:?} and {b:?} differ only in punctuation, as when R turns \"-\" into \".\""
        ));
    }
    let (a, b) = pair(&stem, &|a, b| stem(a) == b || stem(b) == a)?;
    Some(format!("{a:?} and {b:?} differ only in their ending"))
}
