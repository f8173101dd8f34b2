//! Opening a file's bytes, and telling what they are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ferulic_tables::Encoding;
use flate2::bufread::GzDecoder;

use super::names::{self, Role};
use crate::error::{Error, Result};
use crate::formats::{Refusal, mgf, text, unread, workbook, xml};
use crate::limits::read_within;

const BUFFER_BYTES: usize = 64 << 10;
/// A short look nearly always tells; the long one is for long preambles and wide headers.
const LOOKS: [u64; 2] = [4 << 10, 1 << 20];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::read) enum Sniffed {
    Xml,
    Mgf,
    Array,
    Spectrum,
    Refused(Refusal),
}

/// The content of `reader`, expanded if it is gzip.
pub(super) fn expanded<'a>(reader: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
    Ok(match reader.fill_buf()?.starts_with(b"\x1f\x8b\x08") {
        true => {
            let members = Gzip(Some(GzDecoder::new(reader)));
            Box::new(BufReader::with_capacity(BUFFER_BYTES, members))
        }
        false => Box::new(reader),
    })
}

/// Each member of a gzip file in turn. BSD's tar pads its output with zeros, which gzip allows and
/// flate2's decoder of several members does not.
struct Gzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let count @ 1.. = member.read(buffer)? {
                return Ok(count);
            }
            let rest = member.get_mut().fill_buf()?;
            match rest.iter().take_while(|&&byte| byte == 0).count() {
                0 if rest.is_empty() => self.0 = None,
                0 => {
                    self.0 = self
                        .0
                        .take()
                        .map(|ended| GzDecoder::new(ended.into_inner()))
                }
                zeros => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
    }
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
pub(super) fn sniff(reader: &mut dyn Read, encoding: Encoding) -> io::Result<(Sniffed, Vec<u8>)> {
    let (mut head, mut found) = (Vec::new(), Sniffed::Spectrum);
    for look in LOOKS {
        let is_whole = (reader.take(look).read_to_end(&mut head)? as u64) < look;
        if head.starts_with(b"\x93NUMPY") {
            return Ok((Sniffed::Array, head));
        }
        if let Some(format) = unread::by_content(&head) {
            return Ok((Sniffed::Refused(Refusal::Unread(format)), head));
        }
        let text = encoding.decode_lossy(&head);
        // A cut line may pass for a row of two columns.
        let end = text.rfind(['\n', '\r']).filter(|_| !is_whole);
        found = match text::recognise(&text[..end.unwrap_or(text.len())]) {
            _ if text.starts_with("<?xml") => Sniffed::Xml,
            _ if mgf::recognise(&text) => Sniffed::Mgf,
            Ok(()) => Sniffed::Spectrum,
            _ if xml::recognise(&text) => Sniffed::Xml,
            Err(refusal) => Sniffed::Refused(refusal),
        };
        if is_whole || !matches!(found, Sniffed::Refused(_)) {
            break;
        }
    }
    Ok((found, head))
}

pub(in crate::read) fn sniff_file(path: &Path, encoding: Encoding) -> io::Result<Sniffed> {
    Ok(sniff(&mut expanded(File::open(path)?)?, encoding)?.0)
}

/// Whether a path that was named holds a table, rather than spectra.
pub(in crate::read) fn is_table(path: &Path, encoding: Encoding) -> Result<bool> {
    let metadata = path.metadata().map_err(|cause| Error::io(path, cause))?;
    if !metadata.is_file() {
        // A pipe cannot be looked into first, and only tables are read in one pass.
        return Ok(!metadata.is_dir());
    }
    Ok(match names::role_of_file(path) {
        Role::Array => true,
        Role::Workbook => !workbook::holds_spectra(path),
        Role::Text | Role::Unknown | Role::Other => matches!(
            sniff_file(path, encoding),
            Ok(Sniffed::Array | Sniffed::Refused(Refusal::Table))
        ),
        _ => false,
    })
}

/// Whether `path` is a file of an instrument's spectra, which nothing that Ferulic writes is.
pub fn is_spectrum_file(path: &Path) -> bool {
    let holds_points =
        || sniff_file(path, Encoding::default()).is_ok_and(|found| found == Sniffed::Spectrum);
    let is_named = matches!(
        names::role_of_file(path),
        Role::Fid | Role::Parameters | Role::Xml | Role::Mgf
    );
    path.is_file() && (is_named || holds_points())
}
