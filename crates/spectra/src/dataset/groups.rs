//! Groups that never divide a sample.

use std::collections::HashMap;

/// For each row whose key stood earlier: the first row with that key, and the row itself.
pub(super) fn repeats(keys: &[String]) -> Vec<(usize, usize)> {
    let mut first_rows = HashMap::with_capacity(keys.len());
    let first = |(row, key)| (*first_rows.entry(key).or_insert(row), row);
    let pairs = keys.iter().enumerate().map(first);
    pairs.filter(|(first, row)| first != row).collect()
}

/// Merges `groups` until none divides a pair of `replicates`. A merged group takes the name that came first.
pub(super) fn close_groups(groups: &mut [String], replicates: &[(usize, usize)]) {
    if replicates.iter().all(|&(a, b)| groups[a] == groups[b]) {
        return;
    }
    let mut parents: Vec<usize> = (0..groups.len()).collect();
    for &(first, row) in replicates.iter().chain(&repeats(groups)) {
        let (a, b) = (root(&mut parents, first), root(&mut parents, row));
        parents[a.max(b)] = a.min(b);
    }
    for row in 0..groups.len() {
        let first = root(&mut parents, row);
        if groups[row] != groups[first] {
            groups[row] = groups[first].clone();
        }
    }
}

fn root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}
