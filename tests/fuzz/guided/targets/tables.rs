//! Delimited text, `.npy` arrays and workbooks: as features, and as sheets.

#![no_main]

use ferulic_guided_fuzz::{read, write};
use ferulic_spectra::ReadOptions;
use ferulic_tables::{Hints, Sheet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = match bytes {
        [b'P', b'K', ..] => "a.xlsx",
        [0x93, ..] => "a.npy",
        _ => "a.csv",
    };
    let mut options = ReadOptions::default();
    options.skip_damaged = bytes.len() % 2 == 0;
    read(&write(name, bytes), &options);
    let _ = Sheet::from_reader(bytes, name, Hints::expecting(&["id", "label"]));
});
