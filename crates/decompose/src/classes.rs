//! One list of classes for all members.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ferulic_tables::{Encoding, Hints, Sheet, name_some, nearest, same_name, sameness_key};

use crate::member::Member;
use crate::{Error, Kind, MemberFile, Options, Result};

const MOST_CLASSES: usize = 10_000;

/// Adds a sheet of renamings to the members' label maps.
///
/// Its columns are `from`, `to`, and optionally `member`; a row without a member is for all.
pub fn read_label_map(path: &Path, files: &mut [MemberFile], encoding: Encoding) -> Result<()> {
    let sheet = Sheet::open(path, Hints::expecting(&["from", "to"]).encoded(encoding))?;
    let header = sheet.header();
    let (from, to, member) = (
        header.require("from")?,
        header.require("to")?,
        header.find("member")?,
    );
    let mut earlier = HashMap::new();
    for row in sheet.rows() {
        let refuse = |problem: &str| {
            Err(Error::input(
                path.display(),
                format!("line {} {problem}", row.line()),
            ))
        };
        let (from, to, member) = (
            row.text(from),
            row.text(to),
            member.map_or("", |column| row.text(column)),
        );
        let is_meant = |file: &MemberFile| member.is_empty() || file.is_called(member);
        if from.is_empty() || to.is_empty() {
            return refuse("needs both a label and its new name");
        }
        let (line, name) = earlier
            .entry((member.to_owned(), from.to_owned()))
            .or_insert((row.line(), to.to_owned()));
        if name != to {
            return refuse(&format!(
                "renames {from:?} to {to:?}, but line {line} to {name:?}; keep one"
            ));
        }
        if !files.iter().any(is_meant) {
            return refuse(&format!(
                "is for {member:?}, which is not one of the files given"
            ));
        }
        for file in files.iter_mut().filter(|file| is_meant(file)) {
            file.options
                .label_map
                .push((from.to_owned(), to.to_owned()));
        }
    }
    Ok(())
}

/// The ensemble's labels, and where each member's own labels go among them.
#[derive(Debug)]
pub(crate) struct Classes {
    pub(crate) names: Vec<String>,
    pub(crate) positions: Vec<Vec<usize>>,
}

/// Labels come in the order of the first member that has scores.
pub(crate) fn align(
    members: &[Member],
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Classes> {
    let mut mapped: Vec<Vec<&str>> = members.iter().map(mapped_labels).collect::<Result<_>>()?;
    warnings.extend(unused_mappings(members));
    let (scoring, voting): (Vec<usize>, Vec<usize>) =
        (0..members.len()).partition(|&m| members[m].kind() != Kind::Labels);

    let mut positions: HashMap<&str, usize> = HashMap::new();
    // Each label, and the first member to have it.
    let mut all: Vec<(&str, usize)> = Vec::new();
    let mut spellings: HashMap<String, &str> = HashMap::new();
    for &member in scoring.iter().chain(&voting) {
        // Two columns of one member are two classes, however alike their names.
        let own: HashSet<&str> = mapped[member].iter().copied().collect();
        let votes = members[member].kind() == Kind::Labels;
        for label in &mut mapped[member] {
            let first = *spellings.entry(sameness_key(label)).or_insert(label);
            if !positions.contains_key(label) && (votes || !own.contains(first)) {
                *label = first;
            }
        }
        for &label in &mapped[member] {
            if *positions.entry(label).or_insert(all.len()) == all.len() {
                all.push((label, member));
            }
        }
    }
    if !(2..=MOST_CLASSES).contains(&all.len()) {
        return Err(Error::NotComparable(format!(
            "there must be from 2 to {MOST_CLASSES} labels, but there are {}",
            all.len()
        )));
    }

    for &member in &scoring {
        let own: HashSet<&str> = mapped[member].iter().copied().collect();
        let lacked: Vec<(&str, usize)> = all
            .iter()
            .copied()
            .filter(|(label, _)| !own.contains(label))
            .collect();
        let Some(&(label, holder)) = lacked.first() else {
            continue;
        };
        let listed = name_some(lacked.iter().map(|(label, _)| label));
        // A label that the holder has too is another label, however alike the two are spelled.
        let is_unmatched =
            |own: &&str| members[holder].kind() == Kind::Labels || !mapped[holder].contains(own);
        let near = near_match(
            label,
            &mapped[member]
                .iter()
                .copied()
                .filter(is_unmatched)
                .collect::<Vec<_>>(),
        );
        // The spelling that came first is the one to keep.
        let mapping = near.map(|near| match positions[near] < positions[label] {
            true => format!("{label}={near}"),
            false => format!("{near}={label}"),
        });
        let (member, holder) = (&members[member], &members[holder]);
        let hint = near.map_or(String::new(), |near| {
            format!("; is its {near:?} the same as {label:?}?")
        });
        if options.missing_as_zero && member.unnamed == holder.unnamed {
            warnings.push(format!(
                "{} lacks {listed}; the zeros put there themselves create disagreement{hint}",
                member.name
            ));
            continue;
        }
        let remedy = match mapping {
            _ if member.unnamed || holder.unnamed => ". Columns without headings are numbered from 0: name them with the option `classes`".to_owned(),
            Some(mapping) => format!("{hint} If so, use the option `map` {mapping:?}"),
            None => ". Rename or merge labels with the option `map`, or use the option `missing_as_zero`, which itself creates disagreement".to_owned(),
        };
        let which = if lacked.len() == 1 {
            "which"
        } else {
            "the first of which"
        };
        return Err(Error::NotComparable(format!(
            "{} lacks {listed}, {which} {} has{remedy}",
            member.origin, holder.origin
        )));
    }
    warnings.extend(spelled_alike(all.iter().map(|(label, _)| *label)));
    Ok(Classes {
        names: all.iter().map(|(label, _)| (*label).to_owned()).collect(),
        positions: mapped
            .iter()
            .map(|labels| labels.iter().map(|label| positions[label]).collect())
            .collect(),
    })
}

fn mapped_labels<'a>(member: &'a Member) -> Result<Vec<&'a str>> {
    let mut seen = HashSet::new();
    if let Some(twice) = member.classes.iter().find(|&label| !seen.insert(label)) {
        return Err(member.refusal(format!(
            "the label {twice:?} occurs twice; rename or remove one"
        )));
    }
    let pairs = || member.options.label_map.iter();
    let exact: HashMap<&String, &String> = pairs().map(|(from, to)| (from, to)).collect();
    let absent = pairs().filter(|(from, _)| !seen.contains(from));
    let alike: HashMap<String, &String> =
        absent.map(|(from, to)| (sameness_key(from), to)).collect();
    let mapped = |class: &'a String| {
        let to = exact.get(class).or_else(|| alike.get(&sameness_key(class)));
        to.copied().unwrap_or(class).as_str()
    };
    Ok(member.classes.iter().map(mapped).collect())
}

/// A mapping that no member needed is usually a typing error.
fn unused_mappings(members: &[Member]) -> Option<String> {
    let mut used = HashMap::new();
    for member in members {
        for (from, _) in &member.options.label_map {
            *used.entry(from).or_insert(false) |=
                member.classes.iter().any(|class| same_name(class, from));
        }
    }
    let mut unused: Vec<&String> = used
        .into_iter()
        .filter(|(_, used)| !used)
        .map(|(from, _)| from)
        .collect();
    unused.sort();
    (!unused.is_empty()).then(|| {
        format!(
            "the label map names labels that its members do not have: {}",
            name_some(unused)
        )
    })
}

/// Labels that were probably meant to merge. Signs count, as in `CD4+` and `CD4-`.
fn spelled_alike<'a>(labels: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut spellings = HashMap::new();
    let warn = |label: &'a str| {
        let plain = label
            .to_lowercase()
            .replace(|c: char| c.is_whitespace() || "._".contains(c), "");
        let other = spellings.insert(plain, label)?;
        // "1.1" and "11" are two clusters.
        label.contains(char::is_alphabetic).then(|| format!("{other:?} and {label:?} count as two labels; if they are one, merge them with the option `map`"))
    };
    labels.filter_map(warn).collect()
}

/// R turns punctuation into dots and Seurat turns `_` into `-`, so letters and digits come first.
fn near_match<'a>(label: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let letters = |name: &str| {
        name.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    let alike: Vec<&str> = candidates
        .iter()
        .copied()
        .filter(|candidate| letters(candidate) == letters(label))
        .collect();
    nearest(label, alike.iter().copied())
        .or(alike.first().copied())
        .or_else(|| nearest(label, candidates.iter().copied()))
}
