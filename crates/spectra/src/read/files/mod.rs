//! Spectra in files, folders and archives.
//!
//! The catalogue lists them; one thread feeds them as jobs, a chunk ahead; and Rayon's threads
//! parse and preprocess each chunk.

mod archive;
mod biotyper;
mod budget;
mod catalogue;
mod content;
mod featurise;
mod feed;
mod first_files;
mod item;
mod job;
mod names;
mod several;
mod stray;
mod walk;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use catalogue::Catalogue;
pub use content::is_spectrum_file;
pub(super) use content::{Sniffed, is_table, sniff_file};
use featurise::Featuriser;
use first_files::FirstFiles;
use item::{Format, Item};
use job::{Job, Parsed, Work};
use rayon::prelude::*;
use stray::Stray;

use super::batch::{Batch, Row, Status};
use super::options::{ReadOptions, Selection};
use crate::error::{Error, Result};
use crate::formats::Refusal;
use crate::space::FeatureSpace;

/// A chunk ends at this many spectra, or sooner if its files or features fill `CHUNK_BYTES`.
const CHUNK_JOBS: usize = 256;
const CHUNK_BYTES: usize = 16 << 20;

pub(super) struct Files {
    chunks: Receiver<Vec<Job>>,
    feeder: Option<JoinHandle<()>>,
    featuriser: Featuriser,
    pub expected_rows: u64,
    /// Whether rows may have a sample or a position.
    pub has_spots: bool,
    /// Whether any file may be text, for which an encoding can be given.
    pub has_text: bool,
    pub passed_over: Vec<Stray>,
    /// The usable spectra so far, by format.
    pub formats: BTreeMap<&'static str, u64>,
}

impl Files {
    pub fn open(
        paths: &[&Path],
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        selection: Selection,
    ) -> Result<(FeatureSpace, Self)> {
        let mut catalogue = Catalogue::new(paths, options)?;
        catalogue.remove(strays_that_collide(&catalogue));
        let listed = catalogue.items.len();
        if let Some(wanted) = selection.wanted {
            let mut items = std::mem::take(&mut catalogue.items);
            items.retain(|item| item.may_hold_several() || wanted(&catalogue.identity(item)));
            catalogue.items = items;
        }
        let first = FirstFiles::read(&catalogue, options);
        let mut passed_over = std::mem::take(&mut catalogue.passed_over);
        if !first.any_row && catalogue.items.len() == listed {
            passed_over.extend(first.passed_over);
            return Err(stray::no_spectra(paths, &passed_over));
        }
        let space = space
            .cloned()
            .unwrap_or_else(|| first.choose_space(options));
        space.validate()?;
        let featuriser = Featuriser::new(space.clone(), options, selection.keep_prepared);
        first.check(&featuriser)?;
        let has_spots = first.any_spot || catalogue.items.iter().any(Item::is_bruker);
        let is_text =
            |item: &Item| matches!(item.format, Format::Text | Format::Mgf | Format::Unknown);
        let has_text = catalogue.items.iter().any(is_text);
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
            has_spots,
            has_text,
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

    pub fn notes(&self) -> Vec<String> {
        stray::notes(&self.passed_over)
    }
}

/// Of the files that would share an id with another, those that will give no row.
fn strays_that_collide(catalogue: &Catalogue) -> Vec<Stray> {
    // A look at its start is enough to clear a text spectrum, and they may be many.
    let is_plainly_spectrum = |item: &Item| {
        let look = || sniff_file(&item.source, catalogue.encoding);
        item.member.is_none() && look().is_ok_and(|found| found == Sniffed::Spectrum)
    };
    let suspects = catalogue.items.iter().filter(|item| {
        item.collides
            && matches!(item.format, Format::Text | Format::Unknown)
            && !is_plainly_spectrum(item)
    });
    let (mut strays, mut buffer) = (Vec::new(), Vec::new());
    let _ = feed::feed(catalogue, &Vec::from_iter(suspects.cloned()), &mut |job| {
        if matches!(job.work, Work::Text { .. } | Work::Refused(_)) {
            match job.work.parse(&job.identity.source, &mut buffer) {
                Ok(_) | Err(Refusal::Damaged(_)) => {}
                Err(refusal) => strays.push(Stray::new(job.identity.source, refusal)),
            }
        }
        ControlFlow::Continue(())
    });
    strays
}

/// Ends early if the reader is dropped.
fn send_chunks(catalogue: &Catalogue, row_bytes: usize, sender: &SyncSender<Vec<Job>>) {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    let flow = feed::feed(catalogue, &catalogue.items, &mut |job| {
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

/// The format, the row and its features, unless the file gives no row.
fn run(
    featuriser: &Featuriser,
    Job {
        identity,
        work,
        warning,
    }: Job,
    buffer: &mut Vec<u8>,
) -> Result<(&'static str, Row, Vec<f32>), Stray> {
    let mut format = work.format();
    let (mut row, features) = match work.parse(&identity.source, buffer) {
        Ok(parsed) => {
            if matches!(parsed, Parsed::Bins(_)) {
                format = "DRIAMS binned";
            }
            featuriser.row(identity, parsed)
        }
        Err(Refusal::Damaged(reason)) => (Row::new(identity, Status::Damaged(reason)), Vec::new()),
        Err(refusal) => return Err(Stray::new(identity.source, refusal)),
    };
    row.warnings.extend(warning);
    Ok((format, row, features))
}
