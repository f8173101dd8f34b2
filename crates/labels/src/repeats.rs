//! Ids that stand more than once in tables.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use ferulic_spectra::{Identity, TableFacts};
use ferulic_tables::{counted, is_unnamed, name_some};

/// In one table, rows with one id are replicates. Ids such as `A1` return in every table, so rows of
/// different tables are not; nor are rows that share only a number of pandas's index.
#[derive(Default)]
pub(crate) struct Repeats {
    /// Hashes of each id and of its first table, which keep a long stream small.
    seen: HashMap<u64, u64>,
    hasher: RandomState,
    count: usize,
    replicates: Vec<String>,
    namesakes: Vec<String>,
}

impl Repeats {
    /// Looks at the next row, and gives it a sample of its own if its id is another spectrum's.
    pub fn add(&mut self, facts: Option<&TableFacts>, identity: &mut Identity) {
        let Some(heading) = facts.and_then(|facts| facts.text_columns.get(facts.id_column?)) else {
            return;
        };
        self.count += 1;
        let table = self.hasher.hash_one(&identity.source);
        let id = self.hasher.hash_one(&identity.id);
        let Some(&first) = self.seen.get(&id) else {
            self.seen.insert(id, table);
            return;
        };
        let name = identity.sample.as_ref().unwrap_or(&identity.id);
        if is_unnamed(heading) && identity.id.parse::<u64>().is_ok() {
            identity.sample = Some(format!("{name} (row {})", self.count - 1));
        } else if first != table {
            identity.sample = Some(format!("{name} ({})", identity.source.display()));
        } else {
            return self.replicates.push(identity.id.clone());
        }
        self.namesakes.push(identity.id.clone());
    }

    pub fn notes(self) -> Vec<String> {
        let lists = [
            (
                self.replicates,
                "twice or more, and such rows count as replicates of one sample",
            ),
            (
                self.namesakes,
                "for several spectra, which are kept apart unless a column or a sheet gives their samples",
            ),
        ];
        let note = |(mut ids, what): (Vec<String>, &str)| {
            ids.sort_unstable();
            ids.dedup();
            let stand = counted(ids.len(), "id stands", "ids stand");
            (!ids.is_empty()).then(|| format!("warning: {stand} {what}: {}", name_some(&ids)))
        };
        lists.into_iter().filter_map(note).collect()
    }
}
