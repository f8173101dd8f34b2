//! The steps of preprocessing and their settings, as written in TOML.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::bins::Bins;
use super::drift::AlignmentSettings;
use super::smoothing::Smoothing;
use crate::SpectrumKind;

const MAX_FILE_BYTES: u64 = 1 << 20;

static NAMED: LazyLock<Vec<(&str, Recipe)>> = LazyLock::new(|| {
    let parse = |text| Recipe::from_toml(text).expect("the named recipes are tested");
    ferulic_models::RECIPES
        .iter()
        .map(|&(name, text)| (name, parse(text)))
        .collect()
});

/// How spectra become features: variance stabilisation, smoothing, baseline removal,
/// normalisation, alignment, trimming and binning.
///
/// Recipes with the same settings are equal. Each displays as its name, or as `custom`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub(super) transform: Transform,
    pub(super) normalisation: Normalisation,
    pub(super) smoothing: Option<Smoothing>,
    pub(super) baseline: Option<Baseline>,
    pub(super) alignment: Option<AlignmentSettings>,
    pub(super) bins: Bins,
}

/// Variance stabilisation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Transform {
    None,
    Sqrt,
    Log1p,
}

/// What is scaled to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Normalisation {
    None,
    /// The area under the untrimmed spectrum; for a peak list, the sum of all its peaks.
    Area,
    /// The sum of the bins.
    Sum,
    /// The largest bin.
    Max,
}

/// Why a recipe cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecipeError {
    /// Neither a named recipe nor a file.
    #[error(
        "there is no recipe or file called \"{0}\"; give a TOML file or one of {names}",
        names = Recipe::names().collect::<Vec<_>>().join(", ")
    )]
    Unknown(String),
    /// The file cannot be read.
    #[error("cannot read the recipe {}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A setting is missing, unknown or out of range.
    #[error("the recipe is invalid: {0}")]
    Invalid(String),
    /// The same, in a file.
    #[error("the recipe {} is invalid: {problem}", path.display())]
    InvalidFile {
        /// The file.
        path: PathBuf,
        /// What to change.
        problem: String,
    },
}

impl Recipe {
    /// The recipe with this name (see [`Recipe::names`]), or else the TOML file at this path.
    pub fn resolve(name_or_path: impl AsRef<Path>) -> Result<Self, RecipeError> {
        let path = name_or_path.as_ref();
        if let Some((_, recipe)) = NAMED
            .iter()
            .find(|(name, _)| path.as_os_str().eq_ignore_ascii_case(name))
        {
            return Ok(recipe.clone());
        }
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => RecipeError::Unknown(path.display().to_string()),
                _ => RecipeError::Unreadable {
                    path: path.into(),
                    cause,
                },
            })?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let recipe = if bytes.len() as u64 > MAX_FILE_BYTES {
            Err("it is over 1 MiB; give a TOML file of settings".into())
        } else if malformed {
            Err("it is not UTF-8 text; save it as UTF-8".into())
        } else {
            Self::parse(&text)
        };
        recipe.map_err(|problem| RecipeError::InvalidFile {
            path: path.into(),
            problem,
        })
    }

    /// Reads a recipe from TOML text.
    pub fn from_toml(text: &str) -> Result<Self, RecipeError> {
        Self::parse(text).map_err(RecipeError::Invalid)
    }

    /// `driams` for profiles, and `peaks` for peak lists.
    pub fn default_for(kind: SpectrumKind) -> Self {
        let name = match kind {
            SpectrumKind::Profile => "driams",
            SpectrumKind::Peaks => "peaks",
        };
        Self::resolve(name).expect("the named recipes are tested")
    }

    /// The names that [`Recipe::resolve`] knows.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ferulic_models::RECIPES.iter().map(|&(name, _)| name)
    }

    /// The name of the recipe that has these settings, if one does.
    pub fn name(&self) -> Option<&'static str> {
        NAMED
            .iter()
            .find(|(_, recipe)| recipe == self)
            .map(|&(name, _)| name)
    }

    /// Only the alignment and bins of this recipe, for spectra that have had its other steps.
    pub fn binning_only(&self) -> Self {
        Self {
            transform: Transform::None,
            normalisation: Normalisation::None,
            smoothing: None,
            baseline: None,
            ..self.clone()
        }
    }

    /// The number of bins, and so of features.
    pub fn bins(&self) -> usize {
        self.bins.count()
    }

    /// The m/z in the middle of each bin.
    pub fn bin_centres(&self) -> Vec<f64> {
        (0..self.bins())
            .map(|bin| self.bins.edge(bin).midpoint(self.bins.edge(bin + 1)))
            .collect()
    }

    /// Whether training should learn an [`Alignment`](super::Alignment).
    pub fn aligns(&self) -> bool {
        self.alignment.is_some()
    }

    /// Checks a recipe that was deserialised. The constructors have checked theirs.
    pub fn validate(&self) -> Result<(), RecipeError> {
        self.check().map_err(RecipeError::Invalid)
    }

    fn parse(text: &str) -> Result<Self, String> {
        // A recipe holds no text of the user's own, so letter case never matters.
        let recipe: Self = toml::from_str(&text.to_ascii_lowercase()).map_err(|error| {
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            format!("line {}: {}", before.split('\n').count(), error.message())
        })?;
        recipe.check()?;
        Ok(recipe)
    }

    fn check(&self) -> Result<(), String> {
        self.bins.check()?;
        self.smoothing.as_ref().map_or(Ok(()), Smoothing::check)?;
        self.baseline.as_ref().map_or(Ok(()), Baseline::check)?;
        self.alignment
            .as_ref()
            .map_or(Ok(()), |alignment| alignment.check(&self.bins))
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name().unwrap_or("custom"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(name: &str) -> &'static str {
        ferulic_models::RECIPES
            .iter()
            .find(|recipe| recipe.0 == name)
            .unwrap()
            .1
    }

    #[test]
    fn named_recipes_are_distinct_and_survive_storage() {
        for name in Recipe::names() {
            let recipe = Recipe::resolve(name.to_uppercase()).unwrap();
            assert_eq!(recipe.name(), Some(name));
            assert_eq!(recipe.bins(), 6000);
            assert_eq!(recipe.bin_centres()[5999], 19_998.5);
            let stored = serde_json::to_string(&recipe).unwrap();
            assert_eq!(serde_json::from_str::<Recipe>(&stored).unwrap(), recipe);
        }
    }

    #[test]
    fn an_empty_alignment_table_gives_the_aligned_recipe() {
        let recipe = Recipe::from_toml(&format!("{}[alignment]", text_of("driams"))).unwrap();
        assert_eq!(recipe.name(), Some("driams-aligned"));
    }

    #[test]
    fn a_file_in_capitals_saved_on_windows_gives_the_same_recipe() {
        let text = format!(
            "\u{feff}{}",
            text_of("driams").to_uppercase().replace('\n', "\r\n")
        );
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(Recipe::resolve(file.path()).unwrap().name(), Some("driams"));
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (right, wrong, message) in [
            ("order = 3", "ordre = 3", "line 8: unknown field `ordre`"),
            ("order = 3", "order = 21", "smoothing.order is 21"),
            (
                "\"sqrt\"",
                "\"root\"",
                "expected one of `none`, `sqrt`, `log1p`",
            ),
            ("transform = \"sqrt\"", "", "missing field `transform`"),
            ("[20, 100]", "[20, 0]", "baseline.half_windows is 0"),
            ("width = 3", "width = 0", "bins.width is 0"),
            ("width = 3", "width = nan", "bins.width is NaN"),
            ("width = 3", "width = 0.001", "the limit is 1000000"),
            ("to = 20000", "to = 2000", "bins.to"),
            ("from = 2000", "from = 0", "bins.from"),
            (
                "segments = 4",
                "segments = 1000",
                "alignment.segments is 1000",
            ),
        ] {
            let error =
                Recipe::from_toml(&text_of("driams-aligned").replace(right, wrong)).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
        }
        let error = Recipe::resolve("drams").unwrap_err();
        assert!(error.to_string().contains("one of driams,"), "{error}");
    }
}
