//! From a spectrum to one row of features.

mod alignment;
mod baseline;
mod bins;
mod drift;
mod plausibility;
mod prepared;
mod quality;
mod range;
mod recipe;
mod smoothing;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use alignment::Alignment;
pub(crate) use plausibility::contradiction;
pub use prepared::Prepared;
pub use quality::{NoSignal, PreprocessingWarning};
pub use recipe::{Recipe, RecipeError};

use crate::{Spectrum, SpectrumKind};

/// All that turns a spectrum into features. A model stores it, and applies it when predicting.
///
/// ```
/// use ferulic_spectra::{Preprocessing, Recipe, Spectrum};
///
/// let spectrum = Spectrum::new(vec![2001.0, 2004.0], vec![9.0, 1.0])?;
/// let preprocessing = Preprocessing::new(Recipe::resolve("peaks")?, spectrum.kind());
/// assert_eq!(preprocessing.features(&spectrum)?.values[..3], [0.75, 0.25, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Preprocessing {
    /// The steps and their settings.
    pub recipe: Recipe,
    /// The kind of spectrum that it is for.
    pub kind: SpectrumKind,
    /// The reference learned from training spectra. Until there is one, nothing is aligned.
    pub alignment: Option<Alignment>,
}

/// The features of one spectrum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binned {
    /// One finite value for each bin of the recipe.
    pub values: Vec<f32>,
    /// Reasons to doubt them.
    pub warnings: Vec<PreprocessingWarning>,
}

/// A peak list where profiles are expected, or the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "it is a {found}, but {expected}s are expected, and their features are not comparable; \
     export it as a {expected}, or set the spectrum kind if it was misjudged"
)]
pub struct WrongKind {
    expected: SpectrumKind,
    found: SpectrumKind,
}

impl Preprocessing {
    /// Applies `recipe` to spectra of this `kind`, with no alignment learned yet.
    pub fn new(recipe: Recipe, kind: SpectrumKind) -> Self {
        Self {
            recipe,
            kind,
            alignment: None,
        }
    }

    /// Checks settings that were read from a file. Call it before using them.
    pub fn validate(&self) -> Result<(), RecipeError> {
        self.recipe.validate()?;
        match &self.alignment {
            Some(_) if !self.recipe.aligns() => Err(RecipeError::Invalid(
                "an alignment reference needs an [alignment] table".into(),
            )),
            Some(alignment) => alignment.validate(),
            None => Ok(()),
        }
    }

    /// Refuses spectra of another kind than this is for.
    pub fn check_kind(&self, found: SpectrumKind) -> Result<(), WrongKind> {
        if found == self.kind {
            Ok(())
        } else {
            Err(WrongKind {
                expected: self.kind,
                found,
            })
        }
    }

    /// Runs every step on a spectrum, which is taken to be of the right kind.
    pub fn features(&self, spectrum: &Spectrum) -> Result<Binned, NoSignal> {
        self.bin(&self.recipe.prepare(spectrum, self.kind))
    }

    /// Aligns and bins a spectrum that this recipe has prepared.
    pub fn bin(&self, prepared: &Prepared) -> Result<Binned, NoSignal> {
        let signal = prepared.signal()?;
        let mut warnings = signal.warnings.clone();
        let mut warp = None;
        if let (Some(alignment), Some(settings)) = (&self.alignment, &self.recipe.alignment) {
            warp = alignment.warp(&signal.landmarks, settings, &self.recipe.bins);
            if warp.is_none() {
                warnings.push(PreprocessingWarning::NotAligned);
            }
        }
        let sums = match warp {
            Some(warp) => self
                .recipe
                .bins
                .merge_warped(&signal.cells, |mz| warp.observed(mz)),
            None => self.recipe.bins.merge(&signal.cells),
        };
        let values = signal.normalise(&sums, self.recipe.normalisation)?;
        Ok(Binned { values, warnings })
    }
}
