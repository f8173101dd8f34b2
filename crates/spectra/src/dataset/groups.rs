//! Groups that never divide a sample.

use std::collections::HashMap;

/// Merges `groups` until none divides one of `samples`. A merged group takes the name that came first.
pub(super) fn close_groups(groups: &mut [String], samples: &[String]) {
    let mut parents: Vec<usize> = (0..groups.len()).collect();
    for keys in [samples, &*groups] {
        let mut first_rows = HashMap::new();
        for (row, key) in keys.iter().enumerate() {
            let first = *first_rows.entry(key).or_insert(row);
            let (a, b) = (root(&mut parents, first), root(&mut parents, row));
            parents[a.max(b)] = a.min(b);
        }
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
