//! What is known of the subjects of a table of scores, where no labels are read.

use ferulic_spectra::Result;

use super::{ScoredTable, Subjects, TestRows};
use crate::annotator::without_labels;
use crate::join::Register;
use crate::options::LabelOptions;
use crate::repeats::Repeats;
use crate::rules::LabelRules;
use crate::samples::beside_a_column;
use crate::selection::meeting;
use crate::verdicts::Verdicts;
use crate::wanted::Wanted;

/// The subjects that are to be answered for, as an [`Annotator`](crate::Annotator) describes spectra.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Described {
    /// Each one's id.
    pub ids: Vec<String>,
    /// Each one's sample, where it is known.
    pub samples: Vec<Option<String>>,
    /// Each one's species, where the rules depend on it and it is known.
    pub species: Vec<Option<String>>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl ScoredTable<'_> {
    /// The subjects that meet the conditions among `options`, for a model trained under `rules`.
    pub fn describe(
        &self,
        options: &LabelOptions,
        rules: &LabelRules,
    ) -> Result<(Described, TestRows)> {
        let mut all = Described::default();
        let (selected, mut options) = self.select(options, &mut all.notes)?;
        // These say how to read the table, so they are not unused.
        let is_long = options.target_column.take().is_some();
        options.panel = false;
        let (options, mut rules, note) = without_labels(&options, rules)?;
        all.notes.extend(note);
        if is_long {
            rules.target_column.get_or_insert_default();
        }
        let wanted = Wanted::without_labels(&options, &rules);
        let subjects = Subjects::new(self, &selected)?;
        let has_sheet = options.sheet.is_some();
        let mut register = match &options.sheet {
            Some(sheet) => Register::read(sheet, &wanted, self.encoding)?,
            None => {
                let names = wanted.among(self.text.headings(), |_| false);
                let mut columns = self.gather(names, str::to_owned, &options)?;
                let verdicts = Verdicts::new(&mut columns, &wanted)?;
                Register::in_order(columns, verdicts, Vec::new(), &options)
            }
        };
        all.notes.append(&mut register.verdicts.notes);
        let passes = meeting(&register.columns, &options.filters, &mut all.notes)?;
        if has_sheet {
            register.deselect(&passes);
            self.prepare(&mut register, &subjects)?;
        }
        let (facts, mut repeats, mut chosen) = (self.facts(), Repeats::default(), Vec::new());
        for (subject, rows) in subjects.iter().enumerate() {
            let mut row = self.subject(rows[0], has_sheet);
            let found = if has_sheet {
                register.join(&mut row)?
            } else {
                None
            };
            if !options.filters.is_empty() && !found.is_some_and(|at| passes[at]) {
                continue;
            }
            repeats.add(subjects.has_repeats.then_some(&facts), &mut row.identity);
            let rows = if has_sheet { found.as_slice() } else { rows };
            let cell = |name| rows.iter().find_map(|&at| register.columns.cell(name, at));
            let (mut id, own) = (row.identity.id, row.identity.sample);
            let listed = found.and_then(|at| register.id(at)).map(str::to_owned);
            if let Some(listed) = listed.as_ref().filter(|_| register.joins_by_order()) {
                id.clone_from(listed);
            }
            let own = own.or(listed);
            all.samples
                .push(match (&options.sample, cell(options.sample.as_deref())) {
                    (_, Some(named)) => Some(named.to_owned()),
                    (Some(_), None) => Some(beside_a_column(own.as_ref().unwrap_or(&id))),
                    (None, None) => own,
                });
            let species = cell(rules.species_in_use()).and_then(|it| rules.species_of(it));
            all.species.push(species.map(str::to_owned));
            all.ids.push(id);
            chosen.push(subject);
        }
        if has_sheet {
            all.notes.extend(register.finish()?);
        }
        all.notes.extend(repeats.notes());
        Ok((all, subjects.by_test(chosen.into_iter())))
    }
}
