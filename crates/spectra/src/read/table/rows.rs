//! From the parsed rows of a table to a batch.

use crate::{Batch, Row};

pub(super) fn has_signal(features: &[f32]) -> bool {
    features.iter().any(|&value| value != 0.0)
}

/// The batch of `rows`, where `values` holds a row of features for each, usable or not.
pub(super) fn compact(rows: Vec<Row>, mut values: Vec<f32>, width: usize) -> Batch {
    let mut kept = 0;
    for (index, _) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.status.is_ok())
    {
        if kept != index {
            values.copy_within(index * width..(index + 1) * width, kept * width);
        }
        kept += 1;
    }
    values.truncate(kept * width);
    Batch::new(rows, values, width)
}
