//! Groups that never divide a sample.

use std::collections::HashMap;

/// Merges `groups` until rows that share a key in any of `ties` share a group.
///
/// A merged group takes the name that came first. Returns the names that were given up.
pub(crate) fn close_groups(groups: &mut [String], ties: &[&[String]]) -> Vec<String> {
    let mut parents: Vec<usize> = (0..groups.len()).collect();
    for keys in ties.iter().copied().chain([&*groups]) {
        let mut first_rows = HashMap::new();
        for (row, key) in keys.iter().enumerate() {
            let first = *first_rows.entry(key).or_insert(row);
            let (a, b) = (root(&mut parents, first), root(&mut parents, row));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut given_up = Vec::new();
    for row in 0..groups.len() {
        let first = root(&mut parents, row);
        if groups[row] != groups[first] {
            let name = groups[first].clone();
            given_up.push(std::mem::replace(&mut groups[row], name));
        }
    }
    given_up.sort_unstable();
    given_up.dedup();
    given_up
}

fn root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}
