//! The bytes of a file, decompressed where they are gzip.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

pub(crate) type Source<'a> = Box<dyn Read + Send + 'a>;

pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Enough to tell the formats apart.
const MAGIC_LENGTH: u64 = 8;

pub(crate) fn open(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(Error::file(path, "this is a folder; name a file in it"));
    }
    File::open(path).map_err(|cause| Error::read(path, cause))
}

/// The first bytes of the content, and a reader of all of it.
pub(crate) fn decompress<'a>(reader: impl Read + Send + 'a) -> io::Result<(Vec<u8>, Source<'a>)> {
    let (magic, source) = peek(reader)?;
    match magic.starts_with(GZIP_MAGIC) {
        true => peek(MultiGzDecoder::new(source)),
        false => Ok((magic, source)),
    }
}

fn peek<'a>(mut reader: impl Read + Send + 'a) -> io::Result<(Vec<u8>, Source<'a>)> {
    let mut magic = Vec::new();
    reader.by_ref().take(MAGIC_LENGTH).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(reader))))
}
