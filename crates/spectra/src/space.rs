//! What the columns of a feature matrix stand for.

use std::fmt;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::limits;
use crate::preprocessing::{Preprocessing, Recipe, contradiction};
use crate::spectrum::SpectrumKind;

const CUSTOM_TAG: &str = "recipe-";
/// A number in a column's name that is below this is an index, not a mass.
const LOWEST_MZ: f64 = 50.0;

/// What a model knows about its input: a bare width, the names of a table's columns, or the
/// preprocessing that makes features from spectra.
///
/// ```
/// use ferulic_spectra::{FeatureSpace, Recipe};
///
/// let space = FeatureSpace::from_recipe(Recipe::resolve("driams")?);
/// assert_eq!((space.width(), space.name(0)), (6000, "driams_2001.5".into()));
/// # Ok::<(), ferulic_spectra::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FeatureSpace(Columns);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Columns {
    Width(usize),
    Names(Vec<String>),
    Preprocessing(Box<Preprocessing>),
}

impl FeatureSpace {
    /// Columns known only by their position.
    pub fn unnamed(width: usize) -> Self {
        Self(Columns::Width(width))
    }

    /// Columns that a table must have under these names, in any order.
    pub fn named(names: Vec<String>) -> Self {
        Self(Columns::Names(names))
    }

    /// The bins of a recipe: for peak lists if it is `peaks`, and otherwise for profiles.
    pub fn from_recipe(recipe: Recipe) -> Self {
        let kind = usual_kind(&recipe);
        Self::from_preprocessing(Preprocessing::new(recipe, kind))
    }

    /// The bins that this preprocessing makes.
    pub fn from_preprocessing(preprocessing: Preprocessing) -> Self {
        Self(Columns::Preprocessing(Box::new(preprocessing)))
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        match &self.0 {
            Columns::Width(width) => *width,
            Columns::Names(names) => names.len(),
            Columns::Preprocessing(preprocessing) => preprocessing.recipe.bins(),
        }
    }

    /// How spectra become these features, if that is known.
    pub fn preprocessing(&self) -> Option<&Preprocessing> {
        match &self.0 {
            Columns::Preprocessing(preprocessing) => Some(preprocessing),
            _ => None,
        }
    }

    /// The m/z of each feature: a bin's centre, or the rising numbers in names such as `P2030`.
    pub fn mz(&self) -> Option<Vec<f64>> {
        match &self.0 {
            Columns::Width(_) => None,
            Columns::Names(names) => mz_of(names),
            Columns::Preprocessing(preprocessing) => Some(preprocessing.recipe.bin_centres()),
        }
    }

    /// The name of one column. For many columns, [`names`](Self::names) is faster.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn name(&self, column: usize) -> String {
        match &self.0 {
            Columns::Names(names) => names[column].clone(),
            Columns::Width(_) => column.to_string(),
            Columns::Preprocessing(preprocessing) => bin_name(
                &tag(preprocessing),
                preprocessing.recipe.bin_centres()[column],
            ),
        }
    }

    /// The name of every column. A bin's is its [`tag`](Self::tag) and its centre, so that a saved
    /// table says how it was made; an unnamed column's is its position from 0.
    pub fn names(&self) -> Vec<String> {
        match self.tag().zip(self.mz()) {
            Some((tag, mz)) => mz
                .into_iter()
                .map(|centre| bin_name(&tag, centre))
                .collect(),
            None => (0..self.width()).map(|column| self.name(column)).collect(),
        }
    }

    /// A word that differs whenever the preprocessing does: the recipe's name, or a fingerprint.
    pub fn tag(&self) -> Option<String> {
        self.preprocessing().map(tag)
    }

    /// Checks a space that was read from a file. Call it before using one.
    pub fn validate(&self) -> Result<()> {
        self.preprocessing()
            .map_or(Ok(()), Preprocessing::validate)?;
        match self.width() {
            1..=limits::FEATURES => Ok(()),
            width => Err(Error::Invalid(format!(
                "there are {width} features, but there must be 1 to {}",
                limits::FEATURES
            ))),
        }
    }

    /// Why this space's recipe cannot have made `features`, of shape `[spectra, width]`, as when
    /// their logarithms were saved under the same names.
    pub(crate) fn belied_by(&self, features: ArrayView2<f32>) -> Option<String> {
        let Preprocessing { recipe, kind, .. } = self.preprocessing()?;
        let how = contradiction(recipe, *kind, features)?;
        Some(format!(
            "the {recipe} recipe cannot have made these features, since {how}"
        ))
    }

    pub(crate) fn has_names(&self) -> bool {
        matches!(self.0, Columns::Names(_))
    }

    /// The space that a tag stands for, if it names a recipe with nothing to learn.
    pub(crate) fn from_tag(tag: &str) -> Option<Self> {
        let recipe = Recipe::resolve(Recipe::names().find(|&name| name == tag)?).ok()?;
        (!recipe.aligns()).then(|| Self::from_recipe(recipe))
    }
}

/// The tag in the name of a column that Ferulic wrote.
pub(crate) fn tag_in(name: &str) -> Option<&str> {
    let (tag, _) = name.rsplit_once('_')?;
    (tag.starts_with(CUSTOM_TAG) || Recipe::names().any(|name| name == tag)).then_some(tag)
}

/// The masses in column names, if each ends in one and they rise.
pub(crate) fn mz_of(names: &[impl AsRef<str>]) -> Option<Vec<f64>> {
    let mass = |name: &str| {
        let word = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
        name[word.len()..]
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|&mass| mass >= LOWEST_MZ)
    };
    let mz: Vec<f64> = names
        .iter()
        .map(|name| mass(name.as_ref()))
        .collect::<Option<_>>()?;
    mz.is_sorted().then_some(mz)
}

fn usual_kind(recipe: &Recipe) -> SpectrumKind {
    match *recipe == Recipe::default_for(SpectrumKind::Peaks) {
        true => SpectrumKind::Peaks,
        false => SpectrumKind::Profile,
    }
}

fn tag(preprocessing: &Preprocessing) -> String {
    let Preprocessing {
        recipe,
        kind,
        alignment,
        ..
    } = preprocessing;
    if let Some(name) = recipe.name()
        && *kind == usual_kind(recipe)
        && alignment.is_none()
    {
        return name.into();
    }
    // Tags are saved in users' tables, so the hash must be the same in every build.
    let mut checksum = flate2::Crc::new();
    checksum.update(&serde_json::to_vec(preprocessing).expect("settings are plain data"));
    format!("{CUSTOM_TAG}{:08x}", checksum.sum())
}

fn bin_name(tag: &str, centre: f64) -> String {
    format!("{tag}_{}", (centre * 1e6).round() / 1e6)
}

impl fmt::Display for FeatureSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.width();
        match &self.0 {
            Columns::Names(names) if width > 1 => {
                write!(
                    f,
                    "{width} named columns, {:?} to {:?}",
                    names[0],
                    names[width - 1]
                )
            }
            Columns::Names(names) => write!(f, "the column {:?}", names.concat()),
            Columns::Width(_) => write!(f, "{width} unnamed columns"),
            Columns::Preprocessing(preprocessing) => {
                let Preprocessing { recipe, kind, .. } = &**preprocessing;
                let article = if recipe.name().is_some() { "the" } else { "a" };
                write!(
                    f,
                    "{width} bins made from {kind}s by {article} {recipe} recipe"
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(names: &[&str]) -> FeatureSpace {
        FeatureSpace::named(names.iter().map(|&name| name.into()).collect())
    }

    #[test]
    fn masses_are_read_from_names_and_indices_are_not() {
        assert_eq!(
            named(&["P2030", "mz_2040.5"]).mz(),
            Some(vec![2030.0, 2040.5])
        );
        assert_eq!(named(&["bin0", "bin1"]).mz(), None);
        assert_eq!(named(&["P2040", "P2030"]).mz(), None);
    }

    #[test]
    fn a_space_and_its_tag_survive_storage() {
        let driams = Recipe::default_for(SpectrumKind::Profile);
        let unusual = Preprocessing::new(driams.clone(), SpectrumKind::Peaks);
        let unusual = FeatureSpace::from_preprocessing(unusual);
        assert_eq!(tag_in(&unusual.name(0)).map(String::from), unusual.tag());
        assert_ne!(unusual.tag().unwrap(), "driams");
        let usual = FeatureSpace::from_recipe(driams);
        assert_eq!(FeatureSpace::from_tag("driams").as_ref(), Some(&usual));
        for space in [FeatureSpace::unnamed(3), named(&["a"]), usual, unusual] {
            let stored = serde_json::to_string(&space).unwrap();
            assert_eq!(
                serde_json::from_str::<FeatureSpace>(&stored).unwrap(),
                space
            );
            assert_eq!(space.names()[0], space.name(0));
            space.validate().unwrap();
        }
        assert!(FeatureSpace::unnamed(usize::MAX).validate().is_err());
    }
}
