//! Settles how a sheet is joined: by which columns, or by row order.

use ferulic_spectra::{Error, Result, Row, TableFacts};
use ferulic_tables::{is_unnamed, same_name};

use super::key::{self, Candidate};
use super::register::{Key, Register};

impl Register {
    /// Settles how the join goes. For a `table`, that takes its `first` rows.
    pub fn prepare(&mut self, table: Option<&TableFacts>, first: &[Row]) -> Result<()> {
        if let Some(facts) = table {
            self.match_columns(facts, first)?;
        }
        match &self.key {
            Key::Names(names) if names.column.is_none() => Err(Error::Invalid(format!(
                "{} has no column of ids, and spectra that have ids are never labelled by row order; add a column \"id\"",
                self.columns.origin()
            ))),
            Key::Names(names) if matches!(names.column, Some((_, true))) => {
                let duplicates = names.index.duplicates().into_iter().map(<[usize]>::to_vec);
                (Vec::from_iter(duplicates).iter()).try_for_each(|rows| self.merge(rows).map(drop))
            }
            _ => Ok(()),
        }
    }

    /// Looks for ids that a table and the sheet share. Row order is the last resort.
    fn match_columns(&mut self, facts: &TableFacts, first: &[Row]) -> Result<()> {
        let (Key::Names(names), Some(sheet)) = (&self.key, &self.sheet) else {
            return Ok(());
        };
        let usual = names.column;
        let is_stated = |column| usual == Some((column, true));
        let table = Candidate::of_table(facts, first);
        let asked = self.options.id.as_deref();
        if let Some(own) =
            asked.and_then(|name| table.iter().find(|own| same_name(own.heading, name)))
        {
            return self.key_by(usual, Some((own.place, true)), false);
        }
        let own_ids = facts.id_column.map(|place| &table[place]);
        let is_saved = first.iter().any(|row| !row.identity.aliases.is_empty());
        let are_ids_stated = own_ids.is_some_and(|own| same_name(own.heading, "id"));
        if is_saved
            || own_ids.is_some() && names.index.has_pattern()
            || are_ids_stated && usual.is_some_and(|(column, _)| is_stated(column))
        {
            return Ok(());
        }
        let columns =
            (0..sheet.header().width()).filter(|column| !self.label_columns.contains(column));
        let listed: Vec<Candidate> = columns
            .map(|at| Candidate::of_sheet(sheet, at, is_stated(at)))
            .collect();
        let listed_ids = usual.and_then(|(at, _)| listed.iter().position(|one| one.place == at));
        let open = match listed_ids.filter(|_| asked.is_some()) {
            Some(at) => &listed[at..=at],
            None => &listed[..],
        };
        if let Some((own, other)) = key::shared_ids(&table, open) {
            let by = (facts.id_column != Some(own.place)).then_some((own.place, own_ids.is_none()));
            let must_be_whole = is_unnamed(own.heading)
                && (own.counts() || is_unnamed(other.heading) && other.counts());
            return self.key_by(
                Some((other.place, is_stated(other.place))),
                by,
                must_be_whole,
            );
        }
        let listed_ids = listed_ids.map(|at| &listed[at]);
        if own_ids.is_some_and(|own| {
            are_ids_stated
                || is_unnamed(own.heading) && own.is_text()
                || listed_ids.is_some_and(Candidate::looks_like_ids)
        }) {
            return Ok(());
        }
        if let Some(row) = first.first() {
            self.check_orientation(&row.identity.source)?;
        }
        let stated = listed_ids.filter(|one| is_stated(one.place));
        let disorder = match (
            stated.and_then(Candidate::numbers_from),
            key::contradiction(&table, &listed),
        ) {
            // Spectra without ids are named by their row numbers from 0.
            (Some(0), _) => return Ok(()),
            (Some(_), _) if stated.is_some_and(|ids| !ids.counts()) => {
                Some("its ids are row numbers from 1, out of order".to_owned())
            }
            (_, Some((heading, row))) => Some(format!(
                "column {heading:?} differs between the two at {}",
                self.columns.place(row)
            )),
            _ => None,
        };
        if let Some(sign) = disorder {
            return Err(Error::Invalid(format!(
                "the spectra share no ids with {}, and it does not list them in order: {sign}; give both files an id column",
                self.columns.origin()
            )));
        }
        if stated.is_none() {
            self.ids.iter_mut().for_each(String::clear);
        }
        self.key = Key::RowOrder;
        Ok(())
    }
}
