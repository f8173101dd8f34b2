//! Bounds on what is read, far above real use, so that a hostile file is refused promptly.
//! `docs/formats.md` lists them.

/// Points in one spectrum.
pub(crate) const POINTS: usize = crate::Spectrum::MAX_POINTS;
/// Bytes in one text spectrum, one XML element or one zip inside another archive, once expanded.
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
