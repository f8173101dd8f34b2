//! What the order of a text file's numbers shows: swapped columns, or several spectra.

/// No MALDI spectrum of interest has an m/z below this.
const LOWEST_MZ: f64 = 50.0;
/// Fewer numbers than this ascend too often by chance.
const SHORTEST_RUN: usize = 4;

/// Whether two columns without a heading are intensity, then m/z.
pub(super) fn are_swapped(first: &[f64], second: &[f64]) -> bool {
    let ascends = |values: &[f64]| {
        let rises = values.array_windows().filter(|[a, b]| a < b).count();
        values.iter().filter(|value| !value.is_nan()).is_sorted() && 2 * rises > values.len()
    };
    let are_masses = |values: &[f64]| !values.iter().any(|&value| value < LOWEST_MZ);
    let has_decimals = |values: &[f64]| values.iter().any(|value| value.fract() > 0.0);
    if first.is_sorted() || !are_masses(second) {
        return false;
    }
    match (has_decimals(first), has_decimals(second)) {
        _ if !are_masses(first) => ascends(second),
        // Counts are whole and masses are not, however the list is sorted.
        (false, true) => {
            ascends(second) || first.iter().rev().is_sorted() && !second.iter().rev().is_sorted()
        }
        (true, false) => false,
        _ => second.len() >= SHORTEST_RUN && ascends(second),
    }
}

/// Whether `mz` runs through the same range more than once, as in files that were put end to end.
pub(super) fn restarts(mz: &[f64]) -> bool {
    if mz.is_sorted() {
        return false;
    }
    let runs: Vec<_> = mz.chunk_by(|a, b| a <= b).collect();
    let middle = |run: &[f64]| run[0].midpoint(run[run.len() - 1]);
    let covers = |a: &[f64], b: &[f64]| (a[0]..a[a.len() - 1]).contains(&middle(b));
    runs.iter().all(|run| run.len() >= SHORTEST_RUN)
        && runs
            .array_windows()
            .any(|[a, b]| covers(a, b) && covers(b, a))
}
