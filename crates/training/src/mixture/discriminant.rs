//! Linear heads in closed form, for a member's targets.

use std::collections::{BTreeMap, BTreeSet};

use ferulic_classifier::{Transform, append_row};
use ferulic_statistics::Regression;
pub(super) use ferulic_statistics::{Head, PENALTIES};
use ndarray::Array2;

use crate::fit::{FEWEST_AVERAGED, Task, row_weights};

/// Beyond these, steps of gradient descent are quicker, and their cost is linear in the rows.
const MOST_OPERATIONS: f64 = 2.5e10;
const MOST_VALUES: f64 = 3.2e7;

/// Whether the closed form is quick and small for a member that trains on `rows`.
pub(super) fn is_affordable(task: &Task, rows: &[usize]) -> bool {
    let (width, tries) = (task.features.ncols() as f64, PENALTIES.len() as f64);
    let outputs = task.strata.outputs() as f64;
    let of_system = |(rows, targets): (Vec<usize>, Vec<usize>)| {
        let (count, side) = (rows.len() as f64, width.min(rows.len() as f64));
        let classes = || {
            targets
                .iter()
                .map(|&target| task.classes[target].len() as f64)
        };
        let small: f64 = classes()
            .map(|it| 4.0 * (count + it) * width * it + 2.0 * it.powi(3))
            .sum();
        count * width * side + tries * (side.powi(3) / 3.0 + small)
    };
    let values = (rows.len() as f64 + tries * outputs) * width;
    values <= MOST_VALUES
        && systems(task, rows).into_iter().map(of_system).sum::<f64>() <= MOST_OPERATIONS
}

/// The targets that are labelled on the same of `rows`, by those rows.
fn systems(task: &Task, rows: &[usize]) -> BTreeMap<Vec<usize>, Vec<usize>> {
    let mut systems = BTreeMap::<_, Vec<usize>>::new();
    for target in 0..task.classes.len() {
        systems
            .entry(task.strata.labelled(target, rows))
            .or_default()
            .push(target);
    }
    systems
}

/// For each target, its head at each of its `penalties`.
pub(super) fn solve(
    task: &Task,
    transform: &Transform,
    rows: &[usize],
    penalties: &[&[f64]],
) -> Vec<Vec<Head>> {
    let mut heads = vec![Vec::new(); penalties.len()];
    for (rows, targets) in systems(task, rows) {
        let mut shared: Option<Regression> = None;
        for target in targets
            .into_iter()
            .filter(|&target| !penalties[target].is_empty())
        {
            let all = row_weights(task, target, &rows);
            let weights: Vec<f64> = rows.iter().map(|&row| all[row]).collect();
            let regression = match shared.take() {
                Some(known) if known.weights() == weights => known,
                _ => Regression::new(transformed(task, transform, &rows), weights),
            };
            let regression = shared.insert(regression);
            let labels: Vec<usize> = rows
                .iter()
                .filter_map(|&row| task.strata.labels[target][row])
                .collect();
            let classes = task.classes[target].len();
            let small = small_classes(task, &rows, &labels, classes);
            heads[target].extend(penalties[target].iter().map(|&penalty| {
                let mut head = regression.head(&labels, classes, penalty);
                for &class in &small {
                    regression.sketch(&mut head, &labels, class);
                }
                head
            }));
        }
    }
    heads
}

/// The classes whose weights would give their few spectra away. Of two, either's mirror the other's.
fn small_classes(task: &Task, rows: &[usize], labels: &[usize], classes: usize) -> Vec<usize> {
    let mut groups = vec![BTreeSet::new(); classes];
    for (&row, &label) in rows.iter().zip(labels) {
        groups[label].insert(task.strata.groups[row]);
    }
    let present = Vec::from_iter((0..classes).filter(|&class| !groups[class].is_empty()));
    let is_small = |class: &usize| groups[*class].len() < FEWEST_AVERAGED;
    match present.len() == 2 && present.iter().any(is_small) {
        true => present,
        false => present.into_iter().filter(is_small).collect(),
    }
}

/// `[rows, features]`.
pub(super) fn transformed(task: &Task, transform: &Transform, rows: &[usize]) -> Array2<f32> {
    let width = task.features.ncols();
    let mut values = Vec::with_capacity(rows.len() * width);
    for (place, &row) in rows.iter().enumerate() {
        append_row(&mut values, task.features.row(row));
        transform.apply(&mut values[place * width..]);
    }
    Array2::from_shape_vec((rows.len(), width), values).expect("each row is whole")
}
