//! Streaming spectra through a command.

use std::path::Path;

use anyhow::{Result, ensure};
use ferulic_spectra::{Annotator, Batch, Reader};

use crate::{Outcome, output};

/// Spectra from one instrument tend to earn the same warning, so only the first few are shown.
const WARNINGS_SHOWN: usize = 10;

/// Batches, with their progress and faults shown on standard error.
pub(crate) struct Stream<'a> {
    pub reader: Reader,
    /// Gives rows their sample, and marks those of other species.
    pub annotator: Option<Annotator>,
    /// The output, which must not be among the spectra.
    pub out: Option<&'a Path>,
}

impl Stream<'_> {
    pub fn for_each(mut self, mut write: impl FnMut(Batch) -> Result<()>) -> Result<Outcome> {
        let existing = self.out.and_then(|out| out.canonicalize().ok());
        let progress = output::progress(self.reader.expected_rows(), "spectra");
        let (mut rows, mut unusable, mut doubtful) = (0, 0, 0);
        let mut next = self.reader.next();
        while let Some(batch) = next.take() {
            let mut batch = batch?;
            if let Some(annotator) = &mut self.annotator {
                annotator.annotate(&mut batch)?;
            }
            for row in &batch.rows {
                let source = &row.identity.source;
                ensure!(
                    existing
                        .as_ref()
                        .is_none_or(|out| !is_same_file(source, out)),
                    "{} is one of the spectra; choose another --out",
                    source.display()
                );
                let is_doubtful = row.status.is_ok() && !row.warnings.is_empty();
                unusable += usize::from(!row.status.is_ok());
                doubtful += usize::from(is_doubtful);
                if !row.status.is_ok() || is_doubtful && doubtful <= WARNINGS_SHOWN {
                    progress.suspend(|| row.messages().for_each(output::warn));
                }
            }
            rows += batch.rows.len();
            let count = batch.rows.len() as u64;
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = self.reader.next());
                write(batch)
            })?;
            progress.inc(count);
        }
        progress.finish_and_clear();
        if doubtful > WARNINGS_SHOWN {
            let more = doubtful - WARNINGS_SHOWN;
            output::warn(format!(
                "{more} more spectra have warnings; `ferulic inspect` lists them"
            ));
        }
        self.reader.notes().into_iter().for_each(output::note);
        if let Some(annotator) = self.annotator {
            annotator.finish()?.into_iter().for_each(output::note);
        }
        if unusable == 0 {
            return Ok(Outcome::Complete);
        }
        output::warn(format!("{unusable} of {rows} spectra could not be used"));
        Ok(Outcome::SomeUnusable)
    }
}

/// Whether `source`, or the archive that holds it, is the file at the `canonical` path.
fn is_same_file(source: &Path, canonical: &Path) -> bool {
    let mut alike = source
        .ancestors()
        .filter(|path| path.file_name() == canonical.file_name());
    alike.any(|path| path.canonicalize().is_ok_and(|path| path == canonical))
}
