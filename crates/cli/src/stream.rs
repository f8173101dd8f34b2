//! Streaming spectra through a command.

use std::path::Path;

use anyhow::{Result, ensure};
use ferulic_labels::{Annotator, LabelRules};
use ferulic_spectra::{Batch, Reader, Status};
use ferulic_tables::{counted, name_some};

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
        let (mut rows, mut unusable, mut doubtful, mut unknown_species) = (0, 0, 0, 0);
        let mut next = self.reader.next();
        while let Some(batch) = next.take() {
            let mut batch = batch?;
            if let Some(annotator) = &mut self.annotator {
                let species = annotator.annotate(&mut batch)?;
                unknown_species += select_species(&mut batch, &species, annotator.rules());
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
            if unknown_species > 0 {
                output::note(format!(
                    "the model is for {}, and {} scored with no species known; a sheet (--labels) with a column of species can give it",
                    name_some(&annotator.rules().species),
                    counted(unknown_species, "spectrum was", "spectra were")
                ));
            }
            annotator.finish()?.into_iter().for_each(output::note);
        }
        if unusable == 0 {
            return Ok(Outcome::Complete);
        }
        output::warn(format!("{unusable} of {rows} spectra could not be used"));
        Ok(Outcome::SomeUnusable)
    }
}

/// Marks the rows of other species than a model's, and counts those whose species is unknown.
fn select_species(batch: &mut Batch, species: &[Option<String>], rules: &LabelRules) -> usize {
    if rules.species.is_empty() {
        return 0;
    }
    let applies = |row: usize| species[row].as_ref().is_none_or(|name| rules.admits(name));
    let usable = (0..species.len()).filter(|&row| batch.rows[row].status.is_ok());
    let kept = usable.enumerate().filter(|&(_, row)| applies(row));
    let kept: Vec<usize> = kept.map(|(place, _)| place).collect();
    batch.features = batch.features.select(ndarray::Axis(0), &kept);
    for row in (0..species.len()).filter(|&row| !applies(row)) {
        batch.rows[row].status = Status::NotApplicable;
    }
    species.iter().filter(|name| name.is_none()).count()
}

/// Whether `source`, or the archive that holds it, is the file at the `canonical` path.
fn is_same_file(source: &Path, canonical: &Path) -> bool {
    let mut alike = source
        .ancestors()
        .filter(|path| path.file_name() == canonical.file_name());
    alike.any(|path| path.canonicalize().is_ok_and(|path| path == canonical))
}
