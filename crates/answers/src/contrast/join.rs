//! The rows that several tables have in common, found by target and id.

use std::collections::{HashMap, HashSet};

use ferulic_tables::{name_some, same_name};

use crate::assessment::{Assessment, Tested};
use crate::error::{Error, Result};
use crate::samples::codes;

/// One table's name and assessments.
pub(super) type Table<'a> = (&'a str, &'a [Assessment]);

/// One target's common rows.
pub(super) struct Joined<'a> {
    pub target: Option<&'a str>,
    /// For each table, its assessment without rows. All name the same resistant class.
    pub terms: Vec<Assessment>,
    /// For each table, its answers, in the first table's order.
    pub rows: Vec<Vec<&'a Tested>>,
    /// Each row's group, by a code that the targets share.
    pub groups: Vec<usize>,
}

fn refusal<T>(reason: String) -> Result<T> {
    Err(Error::Incomparable(reason))
}

/// Each target that has common rows, in the first table's order. `warnings` gets what was left out.
pub(super) fn join<'a>(
    tables: &[Table<'a>],
    warnings: &mut Vec<String>,
) -> Result<Vec<Joined<'a>>> {
    let mut targets = Vec::new();
    let mut counts = vec![0; tables.len()];
    for each in common_targets(tables)? {
        let joined = Joined::new(tables, &each)?;
        if !joined.rows[0].is_empty() {
            counts
                .iter_mut()
                .zip(&each)
                .for_each(|(count, own)| *count += own.tested.len());
            targets.push(joined);
        }
    }
    if targets.is_empty() {
        let example = |(name, own): &Table| match own.iter().find_map(|it| it.tested.first()) {
            Some(one) => format!("{name:?} has {}", name_some([&one.answer.subject.id])),
            None => format!("{name:?} has no labelled row"),
        };
        let examples = Vec::from_iter(tables.iter().map(example)).join(", ");
        return refusal(format!("no id is in all of them ({examples})"));
    }
    if targets[0].target.is_some() {
        let mut known: HashSet<_> = targets.iter().filter_map(|it| it.target).collect();
        let names = tables
            .iter()
            .flat_map(|it| it.1)
            .filter_map(|it| it.target.as_deref());
        let others = Vec::from_iter(names.filter(|name| known.insert(name)));
        if !others.is_empty() {
            warnings.push(format!(
                "targets with no row that is in every table were left out: {}",
                name_some(others)
            ));
        }
    }
    let common: usize = targets.iter().map(|it| it.rows[0].len()).sum();
    let rest = tables
        .iter()
        .zip(counts)
        .filter(|(_, count)| *count > common);
    let rest =
        Vec::from_iter(rest.map(|((name, _), count)| format!("{} of {name:?}", count - common)));
    if !rest.is_empty() {
        warnings.push(format!(
            "only the {common} answers whose id is in every table were compared, which leaves out {}",
            rest.join(", ")
        ));
    }
    add_groups(tables, &mut targets, warnings);
    Ok(targets)
}

/// For each target that every table has, each table's assessment of it.
fn common_targets<'a>(tables: &[Table<'a>]) -> Result<Vec<Vec<&'a Assessment>>> {
    for (name, assessments) in tables {
        let mut known = HashSet::new();
        if let Some(twice) = assessments.iter().find(|it| !known.insert(&it.target)) {
            let target = twice.target.as_deref().unwrap_or_default();
            return refusal(format!("{name:?} has the target {target:?} twice"));
        }
    }
    // A table of one target need not name it.
    if tables.iter().all(|(_, own)| own.len() == 1) {
        let each = Vec::from_iter(tables.iter().map(|(_, own)| &own[0]));
        if HashSet::<&String>::from_iter(each.iter().flat_map(|it| &it.target)).len() < 2 {
            return Ok(vec![each]);
        }
    }
    let in_each = |first: &Assessment| {
        let own = |(_, own): &Table<'a>| own.iter().find(|it| it.target == first.target);
        tables.iter().map(own).collect::<Option<Vec<_>>>()
    };
    match Vec::from_iter(tables[0].1.iter().filter_map(in_each)) {
        none if none.is_empty() => refusal("no target is in all of them".into()),
        common => Ok(common),
    }
}

impl<'a> Joined<'a> {
    fn new(tables: &[Table], each: &[&'a Assessment]) -> Result<Self> {
        let target = each[0]
            .target
            .as_deref()
            .filter(|_| each.iter().all(|it| it.target.is_some()));
        let scope = target.map_or(String::new(), |target| format!(" for {target:?}"));
        // For each id, its answer in each table.
        let mut places = HashMap::<&str, usize>::with_capacity(each[0].tested.len());
        let mut found = vec![Vec::new(); each.len()];
        for (((name, _), assessment), found) in tables.iter().zip(each).zip(&mut found) {
            assessment.check()?;
            for one in &assessment.tested {
                let (id, next) = (&one.answer.subject.id, places.len());
                let place = *places.entry(id).or_insert(next);
                found.resize(found.len().max(place + 1), None);
                if found[place].replace(one).is_some() {
                    return refusal(format!(
                        "{name:?} has the id {} twice{scope}",
                        name_some([id])
                    ));
                }
            }
        }
        let is_common = |place: &usize| {
            found
                .iter()
                .all(|own| matches!(own.get(*place), Some(Some(_))))
        };
        let common = Vec::from_iter((0..found[0].len()).filter(is_common));
        let rows = found
            .iter()
            .map(|own| Vec::from_iter(common.iter().filter_map(|&place| own[place])));
        let rows = Vec::from_iter(rows);

        let (first, classes) = (tables[0].0, &each[0].classes);
        for (((name, _), own), answers) in tables.iter().zip(each).zip(&rows).skip(1) {
            // Two classes are scored on other scales than more are.
            if (classes.len() == 2) != (own.classes.len() == 2) {
                let [a, b] = [classes, &own.classes].map(name_some);
                return refusal(format!(
                    "{first:?} has the classes {a}{scope}, but {name:?} has {b}"
                ));
            }
            let twins = Vec::from_iter(classes.iter().map(|class| place_of(class, &own.classes)));
            let mut pairs = rows[0].iter().zip(answers);
            if let Some((a, b)) = pairs.find(|(a, b)| twins[a.label] != Some(b.label)) {
                return refusal(format!(
                    "the id {} has the label {:?}{scope} in {first:?}, but {:?} in {name:?}",
                    name_some([&a.answer.subject.id]),
                    classes[a.label],
                    own.classes[b.label],
                ));
            }
        }
        Ok(Self {
            target,
            terms: common_terms(each, &scope)?,
            rows,
            groups: Vec::new(),
        })
    }
}

fn place_of(class: &str, classes: &[String]) -> Option<usize> {
    let exact = classes.iter().position(|other| other == class);
    exact.or_else(|| classes.iter().position(|other| same_name(other, class)))
}

/// Average precision is of the resistant class, so one that any table names counts for all.
fn common_terms(each: &[&Assessment], scope: &str) -> Result<Vec<Assessment>> {
    let named = each.iter().find_map(|it| it.classes.get(it.resistant?));
    let terms = |own: &&Assessment| {
        let resistant = named.and_then(|class| place_of(class, &own.classes));
        if own.resistant.is_some_and(|own| Some(own) != resistant) {
            return refusal(format!("they name different resistant classes{scope}"));
        }
        Ok(Assessment {
            target: own.target.clone(),
            classes: own.classes.clone(),
            promises: own.promises.clone(),
            taxonomy: own.taxonomy.clone(),
            resistant,
            tested: Vec::new(),
            ..**own
        })
    };
    each.iter().map(terms).collect()
}

/// Where the tables differ, the fewest groups claim the least.
fn add_groups(tables: &[Table], targets: &mut [Joined], warnings: &mut Vec<String>) {
    let names = |table: usize| {
        targets
            .iter()
            .flat_map(move |it| &it.rows[table])
            .map(|one| &one.group)
    };
    let mut chosen = (0, codes(names(0)));
    let mut differ = false;
    for table in (1..tables.len()).filter(|&table| names(table).ne(names(0))) {
        let own = codes(names(table));
        differ |= own != chosen.1;
        if own.iter().max() < chosen.1.iter().max() {
            chosen = (table, own);
        }
    }
    if differ {
        warnings.push(format!(
            "the tables group their rows differently; the comparison uses the groups of {:?}, which has the fewest",
            tables[chosen.0].0
        ));
    }
    let mut groups = chosen.1.into_iter();
    for target in targets {
        target.groups = groups.by_ref().take(target.rows[0].len()).collect();
    }
}
