//! The table of `compare`: each model's metrics, then the paired differences.

use ferulic_answers::Contrast;
use ferulic_tables::CsvRows;

use super::metrics::overall_entries;

/// A difference is its `table`'s value less that of the one that it is `against`.
pub(crate) fn csv(contrast: &Contrast) -> CsvRows {
    let mut rows = CsvRows::new();
    let header = [
        "metric", "value", "low", "high", "table", "against", "target",
    ];
    header.into_iter().fold(&mut rows, CsvRows::text).end_row();
    let mut add = |metric: &str, numbers: [f64; 3], names: [&str; 3]| {
        let row = numbers.into_iter().fold(rows.text(metric), CsvRows::number);
        names.into_iter().fold(row, CsvRows::text).end_row();
    };
    for table in &contrast.tables {
        for (target, (metric, _, value, interval)) in overall_entries(&table.metrics) {
            let [low, high] = interval.unwrap_or([f64::NAN; 2]);
            add(metric, [value, low, high], [&table.name, "", target]);
        }
    }
    for one in &contrast.differences {
        let target = one.target.as_deref().unwrap_or_default();
        add(
            one.metric,
            [one.value, one.low, one.high],
            [&one.second, &one.first, target],
        );
    }
    rows
}
