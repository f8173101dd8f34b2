//! Opening a file's bytes, and telling what they are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::formats::{Refusal, read_within, text, xml};

const BUFFER_BYTES: usize = 64 << 10;
/// A short look nearly always tells; the long one is for long preambles and wide headers.
const LOOKS: [u64; 2] = [4 << 10, 1 << 20];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::read) enum Sniffed {
    Xml,
    Array,
    Spectrum,
    Refused(Refusal),
}

/// The content of `reader`, expanded if it is gzip.
pub(super) fn expanded<'a>(reader: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
    Ok(match reader.fill_buf()?.starts_with(b"\x1f\x8b\x08") {
        true => Box::new(BufReader::with_capacity(
            BUFFER_BYTES,
            MultiGzDecoder::new(reader),
        )),
        false => Box::new(reader),
    })
}

/// Replaces `bytes` with the expanded content of `reader`.
pub(super) fn load(reader: impl Read, limit: u64, bytes: &mut Vec<u8>) -> Result<(), String> {
    bytes.clear();
    read_within(
        expanded(reader).map_err(|error| error.to_string())?,
        limit,
        bytes,
    )
}

pub(super) fn load_file(path: &Path, limit: u64, bytes: &mut Vec<u8>) -> Result<(), String> {
    load(
        File::open(path).map_err(|error| error.to_string())?,
        limit,
        bytes,
    )
}

/// What `reader` holds, and the bytes that were taken from it to tell.
pub(super) fn sniff(reader: &mut dyn Read) -> io::Result<(Sniffed, Vec<u8>)> {
    let (mut head, mut found) = (Vec::new(), Sniffed::Spectrum);
    for look in LOOKS {
        let is_whole = (reader.take(look).read_to_end(&mut head)? as u64) < look;
        // A cut line may pass for a row of two columns.
        let end = memchr::memrchr2(b'\n', b'\r', &head).filter(|_| !is_whole);
        found = match text::recognise(&head[..end.unwrap_or(head.len())]) {
            _ if head.starts_with(b"\x93NUMPY") => Sniffed::Array,
            Ok(()) => Sniffed::Spectrum,
            _ if xml::recognise(&head) => Sniffed::Xml,
            Err(refusal) => Sniffed::Refused(refusal),
        };
        if is_whole || !matches!(found, Sniffed::Refused(_)) {
            break;
        }
    }
    Ok((found, head))
}

pub(in crate::read) fn sniff_file(path: &Path) -> io::Result<Sniffed> {
    Ok(sniff(&mut expanded(File::open(path)?)?)?.0)
}

/// Whether `path` is a file of one instrument's spectrum, which nothing that Ferulic writes is.
pub fn is_spectrum_file(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_named = ["fid", "acqu", "acqus"].contains(&name.as_str())
        || name.contains(".mzml")
        || name.contains(".mzxml");
    path.is_file() && (is_named || sniff_file(path).is_ok_and(|found| found == Sniffed::Spectrum))
}
