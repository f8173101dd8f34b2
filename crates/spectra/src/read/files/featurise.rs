//! Puts each spectrum into the feature space.

use std::path::{Path, absolute};

use super::job::Parsed;
use crate::formats::Remarks;
use crate::preprocessing::{Preprocessing, Recipe};
use crate::read::batch::{Row, Status};
use crate::read::identity::Identity;
use crate::read::options::ReadOptions;
use crate::space::FeatureSpace;
use crate::spectrum::{Spectrum, SpectrumKind};
use crate::warning::Warning;

/// What a usable file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Spectrum(SpectrumKind),
    /// A profile that has had every step of the `driams` recipe but the last.
    Preprocessed,
    /// Ready-made features, of this width.
    Bins(usize),
}

impl Content {
    /// `None` if there is no signal.
    pub fn of(parsed: &Parsed, source: &Path, options: &ReadOptions) -> Option<Self> {
        let (spectrum, remarks) = match parsed {
            Parsed::Spectrum(spectrum, remarks) => (spectrum, remarks),
            Parsed::Bins(bins) => {
                return bins
                    .iter()
                    .any(|&bin| bin != 0.0)
                    .then_some(Self::Bins(bins.len()));
            }
        };
        let kind = options.kind.unwrap_or_else(|| spectrum.kind());
        spectrum.has_signal().then(|| match kind {
            SpectrumKind::Profile
                if options.preprocessed || is_preprocessed(spectrum, remarks, source) =>
            {
                Self::Preprocessed
            }
            kind => Self::Spectrum(kind),
        })
    }
}

/// Two of three signs settle it, since a raw spectrum may have any one: DRIAMS's header, its folder
/// (`preprocessed/2018`), and an area of 1 before trimming.
fn is_preprocessed(spectrum: &Spectrum, remarks: &Remarks, source: &Path) -> bool {
    let is_scaled = scaled_area(spectrum).is_some_and(|area| (0.25..1.01).contains(&area));
    let is_in_folder = || {
        let source = absolute(source).unwrap_or_default();
        let mut folders = source.iter().rev().skip(1).take(2);
        folders.any(|name| name.eq_ignore_ascii_case("preprocessed"))
    };
    match (remarks.has_preprocessed_header, is_scaled) {
        (true, true) => true,
        (false, false) => false,
        _ => is_in_folder(),
    }
}

/// The area under a spectrum, unless its intensities are plainly counts.
fn scaled_area(spectrum: &Spectrum) -> Option<f64> {
    let (mz, intensity) = (spectrum.mz(), spectrum.intensity());
    let strips = mz.array_windows().zip(intensity);
    let area = || {
        strips
            .map(|([from, to], height)| (to - from) * height)
            .sum()
    };
    intensity.iter().all(|&height| height < 1.0).then(area)
}

pub(super) struct Featuriser {
    space: FeatureSpace,
    /// The last step of the space's own, if that is what DRIAMS's `preprocessed` files await.
    binning: Option<Preprocessing>,
    options: ReadOptions,
    keep_prepared: bool,
}

impl Featuriser {
    pub fn new(space: FeatureSpace, options: &ReadOptions, keep_prepared: bool) -> Self {
        let own = space.preprocessing();
        let driams = Recipe::default_for(SpectrumKind::Profile);
        let binning = own
            .filter(|own| options.preprocessed || own.recipe == driams)
            .map(|own| Preprocessing {
                recipe: own.recipe.binning_only(),
                ..own.clone()
            });
        Self {
            keep_prepared: keep_prepared && own.is_some_and(|own| own.recipe.aligns()),
            space,
            binning,
            options: options.clone(),
        }
    }

    pub fn width(&self) -> usize {
        self.space.width()
    }

    /// What turns such content into features; `None` if it is features.
    pub fn check(&self, content: Content) -> Result<Option<&Preprocessing>, String> {
        let space = &self.space;
        let made_already = |what| {
            format!("it holds {what} already, but {space} are expected; give the raw spectra")
        };
        let (kind, steps) = match content {
            Content::Bins(width) if width != space.width() => {
                return Err(format!("it holds {width} bins, but {space} are expected"));
            }
            Content::Bins(_) if space.tag().is_some_and(|tag| tag != "driams") => {
                return Err(made_already("features that the driams recipe has made"));
            }
            Content::Bins(_) => return Ok(None),
            Content::Preprocessed => {
                let fault = || made_already("a spectrum that the driams recipe has preprocessed");
                (SpectrumKind::Profile, self.binning.as_ref().ok_or_else(fault)?)
            }
            Content::Spectrum(kind) => (kind, space.preprocessing().ok_or_else(|| format!(
                "it is a spectrum, but {space} are expected, and no recipe for making them is \
                 known; give a table of features made as the others were"
            ))?),
        };
        steps.check_kind(kind).map_err(|error| error.to_string())?;
        Ok(Some(steps))
    }

    /// The row, and its features if it is usable.
    pub fn row(&self, identity: Identity, mut parsed: Parsed) -> (Row, Vec<f32>) {
        let content = Content::of(&parsed, &identity.source, &self.options);
        let mut row = Row::new(identity, Status::NoSignal);
        if let Parsed::Spectrum(_, remarks) = &mut parsed {
            row.identity.position = remarks.position.take().or(row.identity.position);
            row.identity.run = row.identity.run.or(remarks.plate.take());
            row.identity.acquired = row.identity.acquired.or(remarks.acquired.take());
        }
        let features = match (content.map(|content| self.check(content)), parsed) {
            (Some(Ok(_)), Parsed::Bins(bins)) => Some(bins),
            (Some(Ok(Some(steps))), Parsed::Spectrum(spectrum, remarks)) => {
                row.warnings = remarks.warnings;
                if content == Some(Content::Spectrum(SpectrumKind::Profile))
                    && seems_preprocessed(&spectrum)
                {
                    row.warnings.push(Warning::SeemsPreprocessed);
                }
                self.bin(&spectrum, steps, &mut row)
            }
            (Some(Err(reason)), _) => {
                row.status = Status::Damaged(reason);
                None
            }
            _ => None,
        };
        if features.is_some() {
            row.status = Status::Ok;
        }
        (row, features.unwrap_or_default())
    }

    fn bin(&self, spectrum: &Spectrum, steps: &Preprocessing, row: &mut Row) -> Option<Vec<f32>> {
        let prepared = steps.recipe.prepare(spectrum, steps.kind);
        let binned = steps
            .bin(&prepared)
            .map_err(|why| row.warnings.push(Warning::NoSignal(why)))
            .ok()?;
        row.warnings
            .extend(binned.warnings.into_iter().map(Warning::Preprocessing));
        row.prepared = self.keep_prepared.then_some(prepared);
        Some(binned.values)
    }
}

/// Scaled to an area of 1, with points at zero where a baseline was taken away.
fn seems_preprocessed(spectrum: &Spectrum) -> bool {
    let zeros = || {
        spectrum
            .intensity()
            .iter()
            .filter(|&&height| height == 0.0)
            .count()
    };
    scaled_area(spectrum).is_some_and(|area| (0.9..1.01).contains(&area))
        && 100 * zeros() >= spectrum.len()
}
