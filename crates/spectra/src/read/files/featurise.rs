//! Chooses the feature space from the first spectra, and puts each spectrum into it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::catalogue::Catalogue;
use super::feed::feed;
use super::job::Parsed;
use crate::{
    Error, FeatureSpace, Identity, Preprocessing, ReadOptions, Recipe, Result, Row, SpectrumKind,
    Status, Warning,
};

/// The space is chosen by a vote of this many, so that one odd file cannot decide it.
const VOTERS: usize = 9;
const DRIAMS_BINS: usize = 6000;

/// What a usable file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Spectrum(SpectrumKind),
    /// Ready-made features, of this width.
    Bins(usize),
}

/// What the first files hold.
#[derive(Default)]
pub(super) struct FirstFiles {
    usable: Vec<(Content, PathBuf)>,
    /// Whether any file will give a row, usable or not.
    pub any_row: bool,
    pub passed_over: Vec<super::PassedOver>,
}

impl FirstFiles {
    pub fn read(catalogue: &Catalogue, kind: Option<SpectrumKind>) -> Self {
        let (mut first, mut buffer) = (Self::default(), Vec::new());
        let _ = feed(catalogue, &mut |job| {
            let source = job.identity.source;
            match job
                .work
                .parse(&source, &mut buffer)
                .map_err(super::sort_refusal)
            {
                Err(Err(reason)) => first.passed_over.push((source, reason)),
                Err(Ok(_)) => first.any_row = true,
                Ok(parsed) => {
                    first.any_row = true;
                    first
                        .usable
                        .extend(content(&parsed, kind).map(|content| (content, source)));
                }
            }
            match first.usable.len() {
                VOTERS => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        });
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
                .map_err(|why| Error::mismatch(Path::new(path), why)),
            None => Ok(()),
        }
    }
}

/// `None` if there is no signal.
fn content(parsed: &Parsed, kind: Option<SpectrumKind>) -> Option<Content> {
    match parsed {
        Parsed::Bins(bins) => bins
            .iter()
            .any(|&bin| bin != 0.0)
            .then_some(Content::Bins(bins.len())),
        Parsed::Spectrum(spectrum, _) => (spectrum.has_signal())
            .then(|| Content::Spectrum(kind.unwrap_or_else(|| spectrum.kind()))),
    }
}

pub(super) struct Featuriser {
    space: FeatureSpace,
    /// The space's own, or only its last steps for spectra that have had the others.
    preprocessing: Option<Preprocessing>,
    kind: Option<SpectrumKind>,
    keep_prepared: bool,
}

impl Featuriser {
    pub fn new(space: FeatureSpace, options: &ReadOptions, keep_prepared: bool) -> Self {
        let mut preprocessing = space.preprocessing().cloned();
        if let Some(preprocessing) = preprocessing.as_mut().filter(|_| options.preprocessed) {
            preprocessing.recipe = preprocessing.recipe.binning_only();
        }
        let aligns = preprocessing
            .as_ref()
            .is_some_and(|own| own.recipe.aligns());
        Self {
            space,
            preprocessing,
            kind: options.kind,
            keep_prepared: keep_prepared && aligns,
        }
    }

    pub fn width(&self) -> usize {
        self.space.width()
    }

    fn check(&self, content: Content) -> Result<(), String> {
        let space = &self.space;
        match (content, &self.preprocessing) {
            (Content::Spectrum(kind), Some(own)) => own.check_kind(kind).map_err(|e| e.to_string()),
            (Content::Spectrum(_), None) => Err(format!(
                "it is a spectrum, but {space} are expected, and no recipe for making them is \
                 known; give a table of features made as the others were"
            )),
            (Content::Bins(width), _) if width != space.width() => {
                Err(format!("it holds {width} bins, but {space} are expected"))
            }
            (Content::Bins(_), _) if space.tag().is_some_and(|tag| tag != "driams") => {
                Err(format!(
                    "it holds features that the driams recipe has made already, but {space} are \
                 expected; give the raw spectra"
                ))
            }
            (Content::Bins(_), _) => Ok(()),
        }
    }

    /// The row, and its features if it is usable.
    pub fn row(&self, identity: Identity, parsed: Parsed) -> (Row, Vec<f32>) {
        let mut row = Row::new(identity, Status::NoSignal);
        match content(&parsed, self.kind).map(|content| self.check(content)) {
            Some(Ok(())) => {}
            Some(Err(reason)) => {
                return (
                    Row {
                        status: Status::Damaged(reason),
                        ..row
                    },
                    Vec::new(),
                );
            }
            None => return (row, Vec::new()),
        }
        let features = match (parsed, &self.preprocessing) {
            (Parsed::Bins(bins), _) => bins,
            (Parsed::Spectrum(_, _), None) => unreachable!("checked above"),
            (Parsed::Spectrum(spectrum, warnings), Some(preprocessing)) => {
                row.warnings = warnings;
                let prepared = preprocessing.recipe.prepare(&spectrum, preprocessing.kind);
                let binned = match preprocessing.bin(&prepared) {
                    Ok(binned) => binned,
                    Err(why) => {
                        row.warnings.push(Warning::NoSignal(why));
                        return (row, Vec::new());
                    }
                };
                row.warnings
                    .extend(binned.warnings.into_iter().map(Warning::Preprocessing));
                row.prepared = self.keep_prepared.then_some(prepared);
                binned.values
            }
        };
        row.status = Status::Ok;
        (row, features)
    }
}
