//! Chooses the feature space from the first spectra.

use std::ops::ControlFlow;
use std::path::PathBuf;

use super::catalogue::Catalogue;
use super::featurise::{Content, Featuriser};
use super::feed::feed;
use super::job::{Job, Parsed};
use super::stray::Stray;
use crate::error::{Error, Result};
use crate::formats::Refusal;
use crate::preprocessing::{Preprocessing, Recipe};
use crate::read::options::ReadOptions;
use crate::space::FeatureSpace;
use crate::spectrum::SpectrumKind;

/// The space is chosen by a vote of this many, so that one odd file cannot decide it.
const VOTERS: usize = 9;
const DRIAMS_BINS: usize = 6000;

/// What the first files hold.
#[derive(Default)]
pub(super) struct FirstFiles {
    usable: Vec<(Content, PathBuf)>,
    /// Whether any file will give a row, usable or not.
    pub any_row: bool,
    /// Whether any has a position.
    pub any_spot: bool,
    pub passed_over: Vec<Stray>,
}

impl FirstFiles {
    pub fn read(catalogue: &Catalogue, options: &ReadOptions) -> Self {
        let (mut first, mut buffer) = (Self::default(), Vec::new());
        let _ = feed(
            catalogue,
            &catalogue.items,
            &mut |Job { identity, work, .. }| {
                let source = identity.source;
                first.any_spot |= identity.position.is_some();
                match work.parse(&source, &mut buffer) {
                    Err(Refusal::Damaged(_)) => first.any_row = true,
                    Err(refusal) => first.passed_over.push(Stray::new(source, refusal)),
                    Ok(parsed) => {
                        first.any_row = true;
                        first.any_spot |= matches!(&parsed, Parsed::Spectrum(_, remarks) if remarks.position.is_some());
                        let content = Content::of(&parsed, &source, options);
                        first
                            .usable
                            .extend(content.map(|content| (content, source)));
                    }
                }
                match first.usable.len() {
                    VOTERS => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                }
            },
        );
        first
    }

    /// The commonest content. In a tie a profile wins, since a ruined one may pass for peaks.
    fn usual(&self) -> Option<&(Content, PathBuf)> {
        self.usable.iter().rev().max_by_key(|(content, _)| {
            let votes = self
                .usable
                .iter()
                .filter(|other| other.0 == *content)
                .count();
            (votes, *content == Content::Spectrum(SpectrumKind::Profile))
        })
    }

    pub fn choose_space(&self, options: &ReadOptions) -> FeatureSpace {
        let kind = match self.usual().map(|usual| usual.0) {
            Some(Content::Spectrum(kind)) => kind,
            Some(Content::Bins(width)) if width != DRIAMS_BINS && options.recipe.is_none() => {
                return FeatureSpace::unnamed(width);
            }
            _ => options.kind.unwrap_or(SpectrumKind::Profile),
        };
        let recipe = options
            .recipe
            .clone()
            .unwrap_or_else(|| Recipe::default_for(kind));
        FeatureSpace::from_preprocessing(Preprocessing::new(recipe, kind))
    }

    /// Refuses the whole input if none of the first files fits.
    pub fn check(&self, featuriser: &Featuriser) -> Result<()> {
        let fits = |(content, _): &(Content, _)| featuriser.check(*content).is_ok();
        match self.usual().filter(|_| !self.usable.iter().any(fits)) {
            Some((content, path)) => featuriser
                .check(*content)
                .map(drop)
                .map_err(|why| Error::mismatch(path, why)),
            None => Ok(()),
        }
    }
}
