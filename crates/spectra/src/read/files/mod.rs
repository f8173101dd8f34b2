//! Spectra in files, folders and archives.
//!
//! The catalogue lists them; one thread feeds them as jobs, a chunk ahead; and Rayon's threads
//! parse and preprocess each chunk.

mod archive;
mod biotyper;
mod catalogue;
mod content;
mod featurise;
mod feed;
mod job;
mod names;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

pub(super) use catalogue::aliases_of;
use catalogue::{Catalogue, Format};
pub use content::is_spectrum_file;
pub(super) use content::{Sniffed, sniff_file};
use featurise::{Featuriser, FirstFiles};
use ferulic_tables::name_some;
use job::{Job, Parsed};
use names::Role;
use rayon::prelude::*;

use super::{Batch, ReadOptions, Row, Selection, Status};
use crate::formats::{FORMATS, Refusal};
use crate::{Error, FeatureSpace, Result};

/// A chunk ends at this many spectra, or sooner if its files or features fill `CHUNK_BYTES`.
const CHUNK_JOBS: usize = 256;
const CHUNK_BYTES: usize = 16 << 20;
const TABLE: &str = "a table or a sheet, which is read only when named by itself";

/// A file that is not a spectrum, and what it is.
pub(super) type PassedOver = (PathBuf, String);

pub(super) struct Files {
    chunks: Receiver<Vec<Job>>,
    feeder: Option<JoinHandle<()>>,
    featuriser: Featuriser,
    expected_rows: u64,
    pub passed_over: Vec<PassedOver>,
    /// The usable spectra so far, by format.
    pub formats: BTreeMap<&'static str, u64>,
}

/// Whether a path that was named holds a table, rather than spectra.
pub(super) fn is_table(path: &Path) -> Result<bool> {
    let metadata = path.metadata().map_err(|cause| Error::io(path, cause))?;
    if !metadata.is_file() {
        // A pipe cannot be looked into first, and only tables are read in one pass.
        return Ok(!metadata.is_dir());
    }
    Ok(match names::role(names::file_name(&names::slashed(path))) {
        Role::Table => true,
        Role::Text | Role::Unknown | Role::Other => {
            matches!(
                sniff_file(path),
                Ok(Sniffed::Array | Sniffed::Refused(Refusal::Table))
            )
        }
        _ => false,
    })
}

impl Files {
    pub fn open(
        paths: &[&Path],
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        selection: Selection,
    ) -> Result<(FeatureSpace, Self)> {
        let mut catalogue = Catalogue::new(paths, options)?;
        let listed = catalogue.items.len();
        if let Some(wanted) = selection.wanted {
            let mut items = std::mem::take(&mut catalogue.items);
            items.retain(|item| {
                matches!(item.format, Format::Xml) || wanted(&catalogue.identity(item))
            });
            catalogue.items = items;
        }
        let first = FirstFiles::read(&catalogue, options.kind);
        let mut passed_over = std::mem::take(&mut catalogue.passed_over);
        if !first.any_row && catalogue.items.len() == listed {
            passed_over.splice(..0, first.passed_over);
            return Err(no_spectra(paths, &passed_over));
        }
        let space = space
            .cloned()
            .unwrap_or_else(|| first.choose_space(options));
        space.validate()?;
        let featuriser = Featuriser::new(space.clone(), options, selection.keep_prepared);
        first.check(&featuriser)?;
        // Only now, so that every shard has judged the same first files.
        if let Some(shard) = options.shard {
            shard.keep(&mut catalogue.items)?;
        }

        let (expected_rows, row_bytes) = (catalogue.items.len() as u64, 4 * space.width());
        let (sender, chunks) = sync_channel(0);
        let feeder = thread::Builder::new()
            .spawn(move || send_chunks(&catalogue, row_bytes, &sender))
            .map_err(|cause| Error::io(paths[0], cause))?;
        let files = Self {
            chunks,
            feeder: Some(feeder),
            featuriser,
            expected_rows,
            passed_over,
            formats: BTreeMap::new(),
        };
        Ok((space, files))
    }

    pub fn next_batch(&mut self) -> Option<Batch> {
        while let Ok(jobs) = self.chunks.recv() {
            let featuriser = &self.featuriser;
            let run = |buffer: &mut Vec<u8>, job| run(featuriser, job, buffer);
            let outcomes: Vec<_> = jobs.into_par_iter().map_init(Vec::new, run).collect();
            let mut parts = Vec::with_capacity(outcomes.len());
            for outcome in outcomes {
                match outcome {
                    Ok((format, row, features)) => {
                        if row.status.is_ok() {
                            *self.formats.entry(format).or_default() += 1;
                        }
                        parts.push((row, features));
                    }
                    Err(stray) => self.passed_over.push(stray),
                }
            }
            if !parts.is_empty() {
                return Some(Batch::gather(parts, self.featuriser.width()));
            }
        }
        // A fault in the feeder must not pass for the end of the input.
        if let Some(Err(panic)) = self.feeder.take().map(JoinHandle::join) {
            std::panic::resume_unwind(panic);
        }
        None
    }

    pub fn expected_rows(&self) -> u64 {
        self.expected_rows
    }

    pub fn note(&self) -> Option<String> {
        let names = self
            .passed_over
            .iter()
            .filter_map(|(path, _)| path.file_name()?.to_str());
        let (count, names) = (self.passed_over.len(), name_some(names));
        match count {
            0 => None,
            1 => Some(format!(
                "passed over 1 file that is not a spectrum: {names}"
            )),
            _ => Some(format!(
                "passed over {count} files that are not spectra: {names}"
            )),
        }
    }
}

/// Ends early if the reader is dropped.
fn send_chunks(catalogue: &Catalogue, row_bytes: usize, sender: &SyncSender<Vec<Job>>) {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    let flow = feed::feed(catalogue, &mut |job| {
        bytes += job.work.size() + row_bytes;
        chunk.push(job);
        if chunk.len() == CHUNK_JOBS || bytes >= CHUNK_BYTES {
            bytes = 0;
            if sender.send(std::mem::take(&mut chunk)).is_err() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    });
    if flow.is_continue() {
        let _ = sender.send(chunk);
    }
}

fn run(
    featuriser: &Featuriser,
    Job { identity, work }: Job,
    buffer: &mut Vec<u8>,
) -> Result<(&'static str, Row, Vec<f32>), PassedOver> {
    let format = work.format();
    match work.parse(&identity.source, buffer).map_err(sort_refusal) {
        Ok(parsed) => {
            let format = if matches!(parsed, Parsed::Bins(_)) {
                "DRIAMS binned"
            } else {
                format
            };
            let (row, features) = featuriser.row(identity, parsed);
            Ok((format, row, features))
        }
        Err(Ok(status)) => Ok((format, Row::new(identity, status), Vec::new())),
        Err(Err(reason)) => Err((identity.source, reason)),
    }
}

/// The status of the file's row, or the reason why it has none.
fn sort_refusal(refusal: Refusal) -> Result<Status, String> {
    match refusal {
        Refusal::Damaged(reason) => Ok(Status::Damaged(reason)),
        Refusal::Foreign(what) => Err(what),
        Refusal::Table => Err(TABLE.into()),
    }
}

fn no_spectra(paths: &[&Path], passed_over: &[PassedOver]) -> Error {
    let mut text = name_some(paths.iter().map(|path| path.to_string_lossy()));
    for (path, what) in passed_over.iter().take(3) {
        text += &format!(
            "; {}: {what}",
            path.file_name().unwrap_or_default().display()
        );
    }
    Error::NoSpectra(format!("{text}. {FORMATS}"))
}
