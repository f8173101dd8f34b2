//! The ranks above a target's classes, and the lowest taxon that holds a set.

use std::collections::HashMap;

use ferulic_statistics::check::check_length;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::referee::Ruling;
use crate::referral::Referral;

/// A close relative of a known species is only mildly unusual. So naming a species takes a novelty
/// p-value of so many times the level at which nothing is named.
const SPECIES_LEVEL_FACTOR: f64 = 4.0;

/// A tree over a target's classes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Taxonomy {
    /// Finest first, from that of the classes themselves.
    ranks: Vec<String>,
    /// For each class, its name at every rank; empty where it has none.
    lineages: Vec<Vec<String>>,
}

/// A name at some rank, or none at all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Taxon {
    /// Empty if there is none.
    pub name: String,
    /// Its column, or [`Taxon::NO_RANK`].
    pub rank: String,
}

impl Taxon {
    /// The rank of an answer that names nothing.
    pub const NO_RANK: &str = "none";

    /// The answer that names nothing.
    pub fn none() -> Self {
        Self {
            name: String::new(),
            rank: Self::NO_RANK.into(),
        }
    }
}

impl Taxonomy {
    /// From the `ranks`, finest first and starting with the classes' own, and each class's name at
    /// every one of them. An empty name is none.
    pub fn new(ranks: Vec<String>, lineages: Vec<Vec<String>>) -> Result<Self> {
        let taxonomy = Self { ranks, lineages };
        taxonomy.validate(taxonomy.lineages.len())?;
        Ok(taxonomy)
    }

    /// Checks that it is a tree over so many classes.
    pub fn validate(&self, classes: usize) -> Result<()> {
        check_length("lineages", classes, self.lineages.len())?;
        if self.ranks.is_empty() {
            return Err(ferulic_statistics::Error::Empty("ranks").into());
        }
        // An answer gives its rank by name.
        for (place, rank) in self.ranks.iter().enumerate() {
            if rank == Taxon::NO_RANK || self.ranks[..place].contains(rank) {
                return Err(Error::RankName(rank.clone()));
            }
        }
        let mut parents = HashMap::new();
        for lineage in &self.lineages {
            check_length("ranks", self.ranks.len(), lineage.len())?;
            let named = || (0..lineage.len()).filter(|&rank| !lineage[rank].is_empty());
            // Every rank above, since a gap in one lineage could hide a second parent.
            let pairs = named().flat_map(|rank| named().map(move |above| (rank, above)));
            let mut pairs = Vec::from_iter(pairs.filter(|(rank, above)| rank < above));
            pairs.sort_by_key(|(rank, above)| above - rank);
            for (rank, above) in pairs {
                let known = parents.entry((rank, above, &lineage[rank]));
                let first = *known.or_insert(&lineage[above]);
                if *first != lineage[above] {
                    return Err(Error::TwoParents {
                        child: lineage[rank].clone(),
                        rank: self.ranks[above].clone(),
                        first: first.clone(),
                        second: lineage[above].clone(),
                    });
                }
            }
        }
        Ok(())
    }

    /// With one more class, which has no name at any rank.
    pub fn with_a_stranger(mut self) -> Self {
        self.lineages.push(vec![String::new(); self.ranks.len()]);
        self
    }

    /// Finest first, from that of the classes themselves.
    pub fn ranks(&self) -> &[String] {
        &self.ranks
    }

    /// The lowest taxon that holds all of these classes, from the rank at place `finest` upwards.
    pub fn lowest(&self, set: &[usize], finest: usize) -> Taxon {
        let common = |rank: usize| {
            let name = &self.lineages[*set.first()?][rank];
            let holds_all = set.iter().all(|&class| self.lineages[class][rank] == *name);
            (holds_all && !name.is_empty()).then(|| Taxon {
                name: name.clone(),
                rank: self.ranks[rank].clone(),
            })
        };
        (finest..self.ranks.len())
            .find_map(common)
            .unwrap_or_else(Taxon::none)
    }

    /// The taxon to offer for a row. One that would be reported, but is unusual for its species, is
    /// referred and gets the rank above.
    pub fn offer(
        &self,
        ruling: &mut Ruling,
        prediction: usize,
        novelty_p: Option<f64>,
        novelty_level: f64,
    ) -> Taxon {
        let set = match (&ruling.set, ruling.referral) {
            (_, Some(Referral::PoorQuality | Referral::Unfamiliar)) | (None, Some(_)) => {
                return Taxon::none();
            }
            (Some(set), _) => &set[..],
            (None, None) => &[prediction],
        };
        let (own, above) = (self.lowest(set, 0), self.lowest(set, 1));
        let is_unusual = novelty_p.is_some_and(|p| p < SPECIES_LEVEL_FACTOR * novelty_level);
        if ruling.referral.is_some() || !is_unusual || above.name.is_empty() {
            return own;
        }
        ruling.referral = Some(Referral::Unfamiliar);
        ruling.note = Some(format!(
            "may be a relative of {} that the model lacks",
            own.name
        ));
        above
    }

    /// Whether `taxon` is no wrong name for `class`. Naming nothing is never wrong.
    pub fn admits(&self, taxon: &Taxon, class: usize) -> bool {
        let rank = self.ranks.iter().position(|rank| *rank == taxon.rank);
        taxon.name.is_empty() || rank.is_some_and(|rank| self.lineages[class][rank] == taxon.name)
    }
}
