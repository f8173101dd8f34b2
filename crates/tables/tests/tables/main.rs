//! Tables as people save them, through the public interface.

mod cells;
mod npy;
mod output;
mod text;
mod workbook;

use ferulic_tables::{Hints, Record, Result, Table};
use proptest::test_runner::{Config, RngSeed};

/// The header, then the rows, with numbers in their plain spelling.
fn cells(bytes: &[u8], expected: &[&str]) -> Result<Vec<Vec<String>>> {
    let mut table = Table::new(bytes, "t.csv", Hints::expecting(expected))?;
    let mut rows = vec![table.header().names().to_vec()];
    let mut record = Record::new();
    while table.read_row(&mut record)? {
        let cell = |column| match record.number(column) {
            Ok(number) => number.to_string(),
            Err(_) => record.text(column).to_owned(),
        };
        rows.push((0..table.header().width()).map(cell).collect());
    }
    Ok(rows)
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
