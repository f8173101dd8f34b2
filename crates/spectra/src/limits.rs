//! Bounds on what is read, far above real use, so that a hostile file is refused promptly.
//! `docs/formats.md` lists them.

use std::io::Read;

/// Points in one spectrum.
pub(crate) const POINTS: usize = crate::spectrum::Spectrum::MAX_POINTS;
/// Bytes in one text file, one XML element, one zip inside another archive, or all the files that
/// an archive's links and updates stand for, once expanded.
pub(crate) const FILE_BYTES: u64 = 256 << 20;
/// Bytes in a Bruker parameter file or a Biotyper JSON file.
pub(crate) const METADATA_BYTES: u64 = 16 << 20;
/// Bytes in one line of a text spectrum.
pub(crate) const LINE_BYTES: usize = 64 << 10;
/// Features in one row.
pub(crate) const FEATURES: usize = 1_000_000;
/// Open elements in an XML file.
pub(crate) const XML_DEPTH: usize = 64;
/// Archives within one another, counting the outermost.
pub(crate) const ARCHIVE_DEPTH: usize = 3;
/// Members of one archive.
pub(crate) const ARCHIVE_MEMBERS: usize = 5_000_000;
/// A compressed file may expand to this many times its size, plus [`FILE_BYTES`].
pub(crate) const EXPANSION: u64 = 200;
/// Bytes in the name of an archive's member.
pub(crate) const PATH_BYTES: usize = 4096;

/// Appends all of `reader` to `bytes`, unless that passes `limit` bytes.
pub(crate) fn read_within(
    reader: impl Read,
    limit: u64,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    match reader.take(limit + 1).read_to_end(bytes) {
        Ok(count) if count as u64 > limit => Err(format!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        )),
        Ok(_) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}
