//! The part of reading one spectrum that can be done on any thread.

use std::path::{Path, PathBuf};

use super::content::load_file;
use crate::formats::bruker::{self, Acquisition};
use crate::formats::text::{self, Text};
use crate::formats::xml::Scan;
use crate::formats::{Points, Refusal};
use crate::{Identity, Spectrum, Warning, limits};

pub(super) struct Job {
    pub identity: Identity,
    pub work: Work,
}

pub(super) enum Work {
    /// The `fid` is still on the disk, as are its parameters, at this path.
    BrukerFiles(PathBuf),
    Bruker(Box<Acquisition>, Vec<u8>),
    Text {
        /// `None` while it is still on the disk.
        bytes: Option<Vec<u8>>,
        /// If it holds no points it is a stray file, not a damaged spectrum.
        is_document: bool,
    },
    Scan(Scan),
    Refused(Refusal),
}

pub(super) enum Parsed {
    /// With the reader's warnings.
    Spectrum(Spectrum, Vec<Warning>),
    /// The features in a DRIAMS binned file.
    Bins(Vec<f32>),
}

impl Work {
    /// The bytes that it holds in memory.
    pub fn size(&self) -> usize {
        match self {
            Self::Bruker(_, bytes)
            | Self::Text {
                bytes: Some(bytes), ..
            } => bytes.len(),
            Self::Scan(scan) => scan.size(),
            _ => 0,
        }
    }

    pub fn format(&self) -> &'static str {
        match self {
            Self::BrukerFiles(_) | Self::Bruker(..) => "Bruker flex",
            Self::Text { .. } | Self::Refused(_) => "text",
            Self::Scan(scan) => scan.format,
        }
    }

    /// `buffer` saves allocating for each file.
    pub fn parse(self, source: &Path, buffer: &mut Vec<u8>) -> Result<Parsed, Refusal> {
        let points: Points = match self {
            Self::Refused(refusal) => return Err(refusal),
            Self::Scan(scan) => scan.decode()?,
            Self::Bruker(acquisition, fid) => acquisition.read(&fid)?,
            Self::BrukerFiles(parameters) => {
                load_file(&parameters, limits::METADATA_BYTES, buffer)
                    .map_err(|reason| format!("its acqu cannot be read: {reason}"))?;
                let acquisition = Acquisition::parse(buffer)?;
                load_file(source, bruker::FID_BYTES, buffer)?;
                acquisition.read(buffer)?
            }
            Self::Text { bytes, is_document } => {
                if bytes.is_none() {
                    load_file(source, limits::FILE_BYTES, buffer)?;
                }
                match text::parse(bytes.as_ref().unwrap_or(buffer)) {
                    Ok(Text::Points(points)) => points,
                    Ok(Text::Bins(bins)) => return Ok(Parsed::Bins(bins)),
                    Err(Refusal::Foreign(what)) if !is_document => {
                        return Err(format!("it is {what}; export it again, or remove it").into());
                    }
                    Err(refusal) => return Err(refusal),
                }
            }
        };
        let (spectrum, warnings) = points.into_spectrum()?;
        Ok(Parsed::Spectrum(spectrum, warnings))
    }
}
