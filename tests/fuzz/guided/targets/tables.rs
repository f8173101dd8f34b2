//! Delimited text, `.npy` arrays and workbooks, as features and as sheets; and conditions and dates.

#![no_main]

use ferulic_guided_fuzz::{read, write};
use ferulic_labels::{LabelOptions, Labelled};
use ferulic_spectra::ReadOptions;
use ferulic_tables::{Hints, Sheet};

const FEATURES: &[u8] = b"id,mz100,mz200,mz300\ns01,1,2,3\ns02,3,1,2\ns03,2,3,1\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = match bytes {
        [b'?', rest @ ..] => return join(&String::from_utf8_lossy(rest)),
        [b'P', b'K', ..] => "a.xlsx",
        [0x93, ..] => "a.npy",
        _ => "a.csv",
    };
    let mut options = ReadOptions::default();
    options.skip_damaged = bytes.len() % 2 == 0;
    read(&write(name, bytes), &options);
    let _ = Sheet::from_reader(bytes, name, Hints::expecting(&["id", "label"]));
});

/// The first line is a condition, and the rest a sheet.
fn join(text: &str) {
    let (condition, sheet) = text.split_once('\n').unwrap_or((text, ""));
    let mut options = LabelOptions::default();
    options.labels = vec!["label".into()];
    options.sheet = Some(write("sheet.csv", sheet.as_bytes()));
    options.filters.extend(condition.parse().ok());
    let paths = [write("features.csv", FEATURES)];
    let _ = Labelled::load(&paths, &Default::default(), &options, None, &|_| ());
}
