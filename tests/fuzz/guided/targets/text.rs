//! Text spectra, peak lists, DRIAMS's binned files and MGF.

#![no_main]

use ferulic_guided_fuzz::{read_folder, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With no extension, the content must say what it is.
    let name = ["text/a.txt", "bare/a"][bytes.len() % 2];
    read_folder(&write(name, bytes));
});
