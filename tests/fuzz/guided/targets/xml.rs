//! mzML and mzXML.

#![no_main]

use ferulic_guided_fuzz::{read_folder, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_folder(&write("a.mzML", bytes)));
