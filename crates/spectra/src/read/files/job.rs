//! The part of reading one spectrum that can be done on any thread.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ferulic_tables::Encoding;

use super::content::load_file;
use super::names::Document;
use crate::formats::bruker::{self, Acquisition};
use crate::formats::text::{self, Text};
use crate::formats::xml::Scan;
use crate::formats::{Points, Refusal, Remarks, unread};
use crate::limits;
use crate::read::identity::Identity;
use crate::spectrum::Spectrum;
use crate::warning::Warning;

/// Receives each job, and may stop the feed.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Job) -> ControlFlow<()>;

pub(super) struct Job {
    pub identity: Identity,
    pub work: Work,
    /// A doubt about its identity.
    pub warning: Option<Warning>,
}

pub(super) enum Work {
    /// The `fid` is still on the disk, as are its parameters, at this path.
    BrukerFiles(PathBuf),
    Bruker(Box<Acquisition>, Vec<u8>),
    Text {
        /// `None` while it is still on the disk.
        bytes: Option<Vec<u8>>,
        encoding: Encoding,
        document: Document,
    },
    Worksheet(String),
    Scan(Scan),
    Mgf(Points),
    Refused(Refusal),
}

pub(super) enum Parsed {
    Spectrum(Spectrum, Remarks),
    /// The features in a DRIAMS binned file.
    Bins(Vec<f32>),
}

impl Job {
    pub fn new(identity: Identity, work: Work) -> Self {
        Self {
            identity,
            work,
            warning: None,
        }
    }
}

impl Work {
    /// The bytes that it holds in memory.
    pub fn size(&self) -> usize {
        match self {
            Self::Bruker(_, bytes)
            | Self::Text {
                bytes: Some(bytes), ..
            } => bytes.len(),
            Self::Worksheet(text) => text.len(),
            Self::Scan(scan) => scan.size(),
            Self::Mgf(points) => 2 * size_of_val(points.mz.as_slice()),
            _ => 0,
        }
    }

    pub fn format(&self) -> &'static str {
        match self {
            Self::BrukerFiles(_) | Self::Bruker(..) => "Bruker flex",
            Self::Text { .. } | Self::Refused(_) => "text",
            Self::Worksheet(_) => "workbook",
            Self::Scan(scan) => scan.format,
            Self::Mgf(_) => "MGF",
        }
    }

    /// `buffer` saves allocating for each file.
    pub fn parse(self, source: &Path, buffer: &mut Vec<u8>) -> Result<Parsed, Refusal> {
        let found = match self {
            Self::Refused(refusal) => return Err(refusal),
            Self::Mgf(points) => Text::Points(points),
            Self::Scan(scan) => Text::Points(scan.decode()?),
            Self::Bruker(acquisition, fid) => Text::Points(acquisition.read(&fid)?),
            Self::BrukerFiles(parameters) => {
                load_file(&parameters, limits::METADATA_BYTES, buffer)
                    .map_err(|reason| format!("its acqu cannot be read: {reason}"))?;
                let acquisition = Acquisition::parse(buffer)?;
                load_file(source, bruker::FID_BYTES, buffer)?;
                Text::Points(acquisition.read(buffer)?)
            }
            Self::Worksheet(text) => text::parse(&text)?,
            Self::Text {
                bytes,
                encoding,
                document,
            } => {
                if bytes.is_none() {
                    load_file(source, limits::FILE_BYTES, buffer)?;
                }
                parse_text(bytes.as_ref().unwrap_or(buffer), encoding, document)?
            }
        };
        Ok(match found {
            Text::Bins(bins) => Parsed::Bins(bins),
            Text::Points(points) => {
                let (spectrum, remarks) = points.into_spectrum()?;
                Parsed::Spectrum(spectrum, remarks)
            }
        })
    }
}

/// A file with no points is a damaged spectrum, unless it is a document.
fn parse_text(bytes: &[u8], encoding: Encoding, document: Document) -> Result<Text, Refusal> {
    // A malformed byte in a comment is harmless, and in a number it is reported with its line.
    let text = encoding.decode_lossy(bytes);
    let is_document = || match document {
        Document::Yes => true,
        Document::IfItHasText => !text.trim().is_empty() && !text.contains('\0'),
        Document::No => false,
    };
    text::parse(&text).map_err(|refusal| match (refusal, unread::by_content(bytes)) {
        (_, Some(format)) if is_document() => Refusal::Unread(format),
        (_, Some(format)) => Refusal::Damaged(format.into()),
        (Refusal::Foreign(what), _) if !is_document() => {
            format!("it is {what}; export it again, or remove it").into()
        }
        (refusal, _) => refusal,
    })
}
