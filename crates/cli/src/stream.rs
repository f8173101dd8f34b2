//! Streaming spectra through a command.

use std::path::Path;

use anyhow::{Result, ensure};
use ferulic_answers::{BatchSummary, Subject};
use ferulic_labels::Annotator;
use ferulic_spectra::{Batch, Reader};
use ndarray::ArrayView2;

use crate::{Outcome, output};

/// Spectra from one instrument tend to earn the same warning, so only the first few are shown.
const WARNINGS_SHOWN: usize = 10;

/// Batches, with their progress and faults shown on standard error.
pub(crate) struct Stream<'a> {
    pub reader: Reader,
    /// The output, which must not be among the spectra.
    pub out: Option<&'a Path>,
}

impl Stream<'_> {
    /// Each batch as a session takes it, with the samples and species that `annotator` knows.
    pub fn for_each_annotated(
        self,
        mut annotator: Annotator,
        mut take: impl FnMut(Vec<Subject>, ArrayView2<f32>) -> Result<()>,
    ) -> Result<Outcome> {
        let outcome = self.for_each(|mut batch| {
            let species = annotator.annotate(&mut batch)?;
            let subjects = batch
                .rows
                .iter()
                .zip(species)
                .map(|(row, species)| Subject::of_row(row, species));
            take(subjects.collect(), batch.features.view())
        })?;
        annotator.finish()?.into_iter().for_each(output::note);
        Ok(outcome)
    }

    pub fn for_each(mut self, mut write: impl FnMut(Batch) -> Result<()>) -> Result<Outcome> {
        let existing = self.out.and_then(|out| out.canonicalize().ok());
        let progress = output::progress(self.reader.expected_rows(), "spectra");
        let (mut rows, mut unusable, mut doubtful) = (0, 0, 0);
        let mut next = self.reader.next();
        while let Some(batch) = next.take() {
            let batch = batch?;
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
        if unusable == 0 {
            return Ok(Outcome::Complete);
        }
        output::warn(format!("{unusable} of {rows} spectra could not be used"));
        Ok(Outcome::SomeUnusable)
    }
}

/// How a command ends whose reading had this `outcome`, once a session has selected the species.
pub(crate) fn outcome_with(outcome: Outcome, summary: &BatchSummary) -> Outcome {
    let count @ 1.. = summary.other_species else {
        return outcome;
    };
    let are = ferulic_tables::counted(count, "spectrum is", "spectra are");
    output::warn(format!(
        "{are} of another species, to which the model is not applicable"
    ));
    Outcome::SomeUnusable
}

/// Whether `source`, or the archive that holds it, is the file at the `canonical` path.
fn is_same_file(source: &Path, canonical: &Path) -> bool {
    let mut alike = source
        .ancestors()
        .filter(|path| path.file_name() == canonical.file_name());
    alike.any(|path| path.canonicalize().is_ok_and(|path| path == canonical))
}
