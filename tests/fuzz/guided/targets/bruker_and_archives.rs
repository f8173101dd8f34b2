//! Bruker's `acqu`, Biotyper's JSON, and zip and tar archives of any spectra.

#![no_main]

use ferulic_guided_fuzz::{read_folder, write};

const ACQU: &[u8] = b"##$TD= 40\n##$DELAY= 19590\n##$DW= 2\n##$BYTORDA= 0\n\
    ##$ML1= 5461610.9\n##$ML2= 476.3\n##$ML3= -0.011\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = match bytes {
        [b'#', ..] => {
            write("spot/fid", bytes);
            write("spot/acqu", bytes)
        }
        [b'{', ..] => {
            write("run/u/0_A1/1/1SLin/acqu", ACQU);
            write("run/u/0_A1/1/1SLin/fid", &[1; 160]);
            write("run/u/info", bytes);
            write("run/runInfo.json", bytes)
        }
        [b'P', b'K', ..] => write("zip/a.zip", bytes),
        _ => write("tar/a.tar", &with_checksums(bytes)),
    };
    read_folder(&file);
});

/// Mends the checksum of each header of a tar, or nearly every change to one would be refused.
fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for block in bytes.as_chunks_mut::<512>().0 {
        if block[257..].starts_with(b"ustar") {
            block[148..156].fill(b' ');
            let sum: u32 = block.iter().map(|&byte| u32::from(byte)).sum();
            block[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
        }
    }
    bytes
}
