//! What an answer is about.

use std::path::PathBuf;

use ferulic_spectra::{Quality, Row, Status};

/// What is known of a spectrum before it is scored.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Subject {
    /// The spectrum's id; the sample's name once replicates are pooled.
    pub id: String,
    /// The isolate, where a sheet or the instrument names it.
    pub sample: Option<String>,
    /// Other names by which a sheet may know it.
    pub aliases: Vec<String>,
    /// The plate spot, such as `D5`; when pooled, that of each replicate.
    pub positions: Vec<String>,
    /// The plate or run that those spots are on, where the files name one; when pooled, the first.
    pub run: Option<String>,
    /// When the instrument took it, as `2024-03-25T14:05:09`, where the files say; when pooled, the earliest.
    pub acquired: Option<String>,
    /// The file of each of its spectra. Inside an archive, the archive's path and then the member's.
    pub sources: Vec<PathBuf>,
    /// A hash of what was scored: its features, or its given probabilities. A session fills it in.
    pub digest: Option<u64>,
    /// Its figures of quality, if a recipe made its features; when pooled, the middle ones of the
    /// replicates in the pool. A session fills them in.
    pub quality: Option<Quality>,
    /// The species, where a sheet names it.
    pub species: Option<String>,
    /// Whether it can be scored and, if not, why.
    pub status: Status,
    /// What a reader should know of it.
    pub notes: Vec<String>,
    /// How many spectra it stands for.
    pub spectra: usize,
}

impl Subject {
    /// A usable spectrum, of which only the id is known.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            sample: None,
            aliases: Vec::new(),
            positions: Vec::new(),
            run: None,
            acquired: None,
            sources: Vec::new(),
            digest: None,
            quality: None,
            species: None,
            status: Status::Ok,
            notes: Vec::new(),
            spectra: 1,
        }
    }

    /// A row as it was read.
    pub fn of_row(row: &Row, species: Option<String>) -> Self {
        let damage = match &row.status {
            Status::Damaged(reason) => Some(reason.clone()),
            _ => None,
        };
        Self {
            id: row.identity.id.clone(),
            sample: row.identity.sample.clone(),
            aliases: row.identity.aliases.clone(),
            positions: row.identity.position.iter().cloned().collect(),
            run: row.identity.run.clone(),
            acquired: row.identity.acquired.clone(),
            sources: vec![row.identity.source.clone()],
            digest: None,
            quality: None,
            species,
            status: row.status.clone(),
            notes: damage
                .into_iter()
                .chain(row.warnings.iter().map(ToString::to_string))
                .collect(),
            spectra: 1,
        }
    }

    /// Its sample; by default its id.
    pub fn sample_or_id(&self) -> &str {
        self.sample.as_deref().unwrap_or(&self.id)
    }

    /// Makes this stand for its whole sample, which also has these `others`.
    pub fn pool<'a>(&mut self, others: impl IntoIterator<Item = &'a Self>) {
        self.aliases.push(self.id.clone());
        self.id = self.sample_or_id().to_owned();
        for other in others {
            self.aliases.push(other.id.clone());
            self.aliases.extend_from_slice(&other.aliases);
            self.spectra += other.spectra;
            self.run = self.run.take().or_else(|| other.run.clone());
            let times = [self.acquired.take(), other.acquired.clone()];
            self.acquired = times.into_iter().flatten().min();
            self.sources.extend_from_slice(&other.sources);
            for (own, theirs) in [
                (&mut self.positions, &other.positions),
                (&mut self.notes, &other.notes),
            ] {
                let new: Vec<_> = theirs
                    .iter()
                    .filter(|text| !own.contains(text))
                    .cloned()
                    .collect();
                own.extend(new);
            }
        }
    }
}
