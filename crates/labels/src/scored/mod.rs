//! Labels for the rows of a table that someone else has scored.

mod describe;
mod label;
mod subjects;

use ferulic_spectra::{Error, Identity, Result, Row, Status, TableFacts};
use ferulic_tables::{Encoding, Hints, Table, TextColumns, advice, is_unnamed};

use crate::columns::{Columns, Gathered};
use crate::join::Register;
use crate::options::LabelOptions;
use crate::selection::meeting;
pub use describe::Described;
use subjects::Subjects;
pub use subjects::TestRows;

/// How many rows show which columns a table and a sheet share.
const FIRST_ROWS: usize = 4096;

/// The text of a table of scores, and the parts that its columns play.
///
/// Rows with one id are one subject, with a row for each test if the table is long.
#[derive(Clone, Copy, Debug)]
pub struct ScoredTable<'a> {
    /// Its cells.
    pub text: &'a TextColumns,
    /// The column of ids. Without one, ids are row numbers from 0.
    pub id: Option<usize>,
    /// The column that names each row's test, if it is long.
    pub tests: Option<usize>,
    /// Whether it holds Ferulic's own answers. Its ids are then those of spectra, which replicates
    /// may share, and it has their samples.
    pub is_answers: bool,
    /// That of a sheet, or of breakpoints, with no byte-order mark.
    pub encoding: Encoding,
}

impl ScoredTable<'_> {
    /// The columns `names`, each from the heading that `heading_of` gives.
    fn gather<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
        heading_of: impl Fn(&str) -> String,
        options: &LabelOptions,
    ) -> Result<Columns> {
        let (text, mut gathered) = (self.text, Gathered::new(names));
        gathered.add_text(text, |name| {
            let column = text.find(&heading_of(name)).ok_or_else(|| {
                let advice = advice(name, text.headings().iter().map(String::as_str));
                let problem = format!("there is no column {name:?}; {advice}; or name a sheet with the option `labels`");
                Error::input(text.origin(0).0, problem)
            })?;
            Ok(text.cells(column).map(str::to_owned).collect())
        })?;
        Ok(gathered.finish(text.decimal_mark(), options.date_order))
    }

    /// Which rows meet those conditions that are for the table, and the options that are left for
    /// the sheet. A condition on a column that both have is for both.
    fn select(
        &self,
        options: &LabelOptions,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<bool>, LabelOptions)> {
        let (mut own, mut rest) = (options.filters.clone(), options.clone());
        if let Some(path) = &options.sheet {
            let columns = options.filters.iter().map(|filter| filter.column());
            let labels = options.labels.iter().chain(&options.target_column);
            let expected = Vec::from_iter(columns.chain(labels.map(String::as_str)));
            let hints = Hints::expecting(&expected).encoded(self.encoding);
            // A pipe could not be read a second time.
            let sheet = path
                .is_file()
                .then(|| Table::open(path, hints))
                .transpose()?;
            let is_for_sheet = |name: &str| {
                let header = sheet.as_ref().map(Table::header);
                self.text.find(name).is_none()
                    || header.is_some_and(|it| !it.find_all(name).is_empty())
            };
            own.retain(|filter| self.text.find(filter.column()).is_some());
            rest.filters.retain(|filter| is_for_sheet(filter.column()));
            if rest
                .target_column
                .take_if(|name| !is_for_sheet(name))
                .is_some()
            {
                // The sheet is wide, and has a column for each of the table's tests.
                rest.panel |= rest.labels.is_empty() && rest.antibiotics.is_empty();
            }
        } else {
            rest.filters.clear();
        }
        let names = own.iter().map(|filter| filter.column());
        let columns = self.gather(names, str::to_owned, options)?;
        Ok((meeting(&columns, &own, notes)?, rest))
    }

    fn facts(&self) -> TableFacts {
        let mut facts = TableFacts::default();
        facts.text_columns = self.text.headings().to_vec();
        facts.id_column = self.id;
        facts
    }

    /// Whether its ids only count rows, as the index that pandas saves does.
    fn has_index(&self) -> bool {
        self.id.is_some_and(|id| {
            is_unnamed(&self.text.headings()[id])
                && self.text.cells(id).all(|it| it.parse::<u64>().is_ok())
        })
    }

    /// The subject whose first row is `at`. A sheet needs its text and its file, to join it.
    fn subject(&self, at: usize, for_sheet: bool) -> Row {
        let text = self.text;
        let mut identity = Identity::default();
        identity.id = self
            .id
            .map_or_else(|| at.to_string(), |id| text.cell(id, at).to_owned());
        if self.is_answers {
            let sample = text.find("sample").map(|column| text.cell(column, at));
            identity.sample = sample.filter(|it| !it.is_empty()).map(str::to_owned);
            if for_sheet && identity.id.contains(['/', '#']) {
                identity.restore_aliases(None);
            }
        }
        if for_sheet {
            text.origin(at).0.clone_into(&mut identity.source);
        }
        let mut row = Row::new(identity, Status::Ok);
        if for_sheet {
            let columns = 0..text.headings().len();
            row.text = columns
                .map(|column| text.cell(column, at).to_owned())
                .collect();
        }
        row
    }

    /// Settles how `register` is joined to `subjects`.
    fn prepare(&self, register: &mut Register, subjects: &Subjects) -> Result<()> {
        let first = subjects.iter().take(FIRST_ROWS);
        let first = Vec::from_iter(first.map(|rows| self.subject(rows[0], true)));
        register.prepare(Some(&self.facts()), &first)?;
        register.check_count(subjects.len())
    }
}
