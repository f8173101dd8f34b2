//! The table of `audit`: one row a spectrum.

use ferulic_audit::{Audit, Finding};
use ferulic_tables::CsvRows;

pub(crate) fn csv(audit: &Audit) -> CsvRows {
    let mut rows = CsvRows::new();
    let header = ["id", "finding", "rank", "detail", "replicate_of"];
    header.into_iter().fold(&mut rows, CsvRows::text).end_row();
    for row in &audit.rows {
        rows.text(&row.id)
            .text(row.finding.map_or("", Finding::name));
        match row.rank {
            Some(rank) => rows.integer(rank as u64),
            None => rows.empty(),
        };
        let replicate_of = row.replicate_of.as_deref().unwrap_or_default();
        rows.text(&row.detail).text(replicate_of).end_row();
    }
    rows
}
