//! Labelled features, held in memory for training and evaluation.

mod binning;
mod columns;
mod groups;
mod labels;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use ferulic_tables::Column;
use groups::{close_groups, repeats};
use ndarray::{Array2, ArrayView2, Axis};
pub use target::Target;

use crate::{Error, FeatureSpace, Prepared, Result, Row};

/// One row a spectrum: its features, id, label, sample and group.
///
/// A sample is one isolate, and has one label for each target. A group, which no split divides, holds whole samples.
///
/// ```
/// use ferulic_spectra::Dataset;
///
/// let text = |cells: [&str; 3]| cells.map(String::from).to_vec();
/// let features = ndarray::array![[0.0, 1.0], [0.1, 0.9], [1.0, 0.0]];
/// let data = Dataset::new(features, text(["R", "R", "S"]))?.with_samples(text(["a", "a", "b"]))?;
/// assert_eq!(data.groups(), ["a", "a", "b"]);
/// assert_eq!(data.subset(&[2]).labels(), ["S"]);
/// # Ok::<(), ferulic_spectra::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dataset {
    features: Array2<f32>,
    /// Only where they were given in place of features.
    probabilities: Option<Array2<f64>>,
    space: FeatureSpace,
    lost_recipe: Option<String>,
    ids: Vec<String>,
    /// Never empty.
    targets: Vec<Target>,
    positions: Vec<Option<String>>,
    runs: Vec<Option<String>>,
    acquired: Vec<Option<String>>,
    /// `None` until they are given: each spectrum is then a sample, and each sample a group.
    samples: Option<Vec<String>>,
    groups: Option<Vec<String>>,
    has_named_groups: bool,
    /// The [`repeats`] among the samples, once they have been sought.
    replicates: Option<Vec<(usize, usize)>>,
    columns: Vec<Column>,
    /// One a row while there is an alignment to learn; otherwise empty.
    prepared: Vec<Arc<Prepared>>,
}

impl Dataset {
    /// Finite `features` of shape `[spectra, width]`, with a label each. Ids are row numbers from 0.
    pub fn new(features: Array2<f32>, labels: Vec<String>) -> Result<Self> {
        let mut data = Self::checked(features)?;
        data.targets = vec![Target::new(None, data.one_a_row(labels, "labels")?)];
        Ok(data)
    }

    /// As [`new`](Self::new), for any number of targets, whose labels may be missing.
    pub fn from_features(features: Array2<f32>, targets: Vec<Target>) -> Result<Self> {
        Self::checked(features)?.with_targets(targets)
    }

    fn checked(features: Array2<f32>) -> Result<Self> {
        if features.is_empty() {
            return Err(Error::Invalid(format!(
                "features of shape {:?} hold nothing",
                features.dim()
            )));
        }
        // With no early exit, this loop is vectorised.
        if !features.fold(true, |all, value| all & value.is_finite())
            && let Some(((row, column), value)) = features
                .indexed_iter()
                .find(|(_, value)| !value.is_finite())
        {
            return Err(Error::Invalid(format!(
                "the feature in row {row}, column {column} (from 0) is {value}; fill it in or remove the row"
            )));
        }
        let features = match features.is_standard_layout() {
            true => features,
            false => features.as_standard_layout().into_owned(),
        };
        Ok(Self::unlabelled(features))
    }

    fn unlabelled(features: Array2<f32>) -> Self {
        let rows = features.nrows();
        Self {
            probabilities: None,
            space: FeatureSpace::unnamed(features.ncols()),
            lost_recipe: None,
            features,
            ids: (0..rows).map(|row| row.to_string()).collect(),
            targets: Vec::new(),
            positions: vec![None; rows],
            runs: vec![None; rows],
            acquired: vec![None; rows],
            samples: None,
            groups: None,
            has_named_groups: false,
            replicates: None,
            columns: Vec::new(),
            prepared: Vec::new(),
        }
    }

    /// The usable `rows` of a [`Reader`](crate::Reader), with their `features` in its `space`.
    /// Each keeps its id, sample, position, run and time. Rows that await
    /// [probabilities](Self::with_probabilities) have a space of width 0.
    pub fn from_rows(
        rows: Vec<Row>,
        features: Array2<f32>,
        space: FeatureSpace,
        targets: Vec<Target>,
    ) -> Result<Self> {
        let data = match space.width() {
            0 => Self::unlabelled(features),
            _ => Self::checked(features)?,
        };
        let mut data = data.in_space(space)?;
        let identities = || rows.iter().map(|row| &row.identity);
        data.ids = data.one_a_row(identities().map(|one| one.id.clone()).collect(), "ids")?;
        let samples = identities().map(|one| one.sample.as_ref().unwrap_or(&one.id));
        data.samples = Some(samples.cloned().collect());
        data.positions = identities().map(|one| one.position.clone()).collect();
        data.runs = identities().map(|one| one.run.clone()).collect();
        data.acquired = identities().map(|one| one.acquired.clone()).collect();
        let prepared = rows.into_iter().map(|row| row.prepared.map(Arc::new));
        data.prepared = prepared.collect::<Option<_>>().unwrap_or_default();
        data.with_targets(targets)
    }

    /// Says what the columns of features that were made elsewhere stand for. If the space's recipe
    /// cannot have made them, only its names are kept: see [`lost_recipe`](Self::lost_recipe).
    pub fn with_space(mut self, space: FeatureSpace) -> Result<Self> {
        self = self.in_space(space)?;
        if let Some(why) = self.space.belied_by(self.features.view()) {
            self.space = FeatureSpace::named(self.space.names());
            self.lost_recipe = Some(format!(
                "{why}; so the model has no recipe, and scores tables made as this one was, but no raw spectra"
            ));
        }
        Ok(self)
    }

    /// A warning, if the features claimed a recipe that cannot have made them.
    pub fn lost_recipe(&self) -> Option<&str> {
        self.lost_recipe.as_deref()
    }

    fn in_space(mut self, space: FeatureSpace) -> Result<Self> {
        if space.width() != self.features.ncols() || !self.prepared.is_empty() {
            return Err(Error::Invalid(format!(
                "these data are {}, and cannot be taken for {space}",
                self.space
            )));
        }
        self.space = space;
        Ok(self)
    }

    /// Names the spectra.
    pub fn with_ids(mut self, ids: Vec<String>) -> Result<Self> {
        self.ids = self.one_a_row(ids, "ids")?;
        self.replicates = None;
        self.settle()
    }

    /// Says which spectra are replicates of one isolate. Their labels must not differ.
    pub fn with_samples(mut self, samples: Vec<String>) -> Result<Self> {
        self.samples = Some(self.one_a_row(samples, "samples")?);
        self.replicates = None;
        self.has_named_groups = true;
        self.settle()
    }

    /// Says which spectra no split may divide. Groups that share a sample are merged.
    pub fn with_groups(mut self, groups: Vec<String>) -> Result<Self> {
        self.has_named_groups = true;
        self.with_implied_groups(groups)
    }

    /// As [`with_groups`](Self::with_groups), for groups that the files or the data suggest. They do
    /// not count as [named](Self::has_named_groups).
    pub fn with_implied_groups(mut self, groups: Vec<String>) -> Result<Self> {
        self.groups = Some(self.one_a_row(groups, "groups")?);
        self.settle()
    }

    fn check_length(&self, cells: &[String], what: &str) -> Result<()> {
        match cells.len() == self.len() {
            true => Ok(()),
            false => Err(Error::Invalid(format!(
                "there are {} {what} for {} spectra; give one each",
                cells.len(),
                self.len()
            ))),
        }
    }

    fn one_a_row(&self, cells: Vec<String>, what: &str) -> Result<Vec<String>> {
        self.check_length(&cells, what)?;
        match cells.iter().position(String::is_empty) {
            Some(row) => Err(Error::Invalid(format!(
                "row {row} (from 0) of the {what} is empty; fill it in or remove the row"
            ))),
            None => Ok(cells),
        }
    }

    /// Restores the rules that a sample has one label and lies in one group.
    fn settle(mut self) -> Result<Self> {
        let replicates = (self.replicates.take()).unwrap_or_else(|| repeats(self.samples()));
        self.share_labels(&replicates)?;
        if let Some(groups) = &mut self.groups {
            close_groups(groups, &replicates);
        }
        self.replicates = Some(replicates);
        Ok(self)
    }

    /// The number of spectra.
    pub fn len(&self) -> usize {
        self.features.nrows()
    }

    /// Whether there are no spectra, as only in an empty [`subset`](Self::subset).
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `[spectra, width]`, row-major and finite. With given probabilities the width is 0.
    pub fn features(&self) -> ArrayView2<'_, f32> {
        self.features.view()
    }

    /// What the features are.
    pub fn space(&self) -> &FeatureSpace {
        &self.space
    }

    /// Each spectrum's id.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// Each spectrum's spot on its plate, where that is known.
    pub fn positions(&self) -> &[Option<String>] {
        &self.positions
    }

    /// Each spectrum's [plate or run](crate::Identity::run), where that is known.
    pub fn runs(&self) -> &[Option<String>] {
        &self.runs
    }

    /// When each spectrum was [acquired](crate::Identity::acquired), where that is known.
    pub fn acquired(&self) -> &[Option<String>] {
        &self.acquired
    }

    /// Whether the user said which spectra belong together, by naming samples or groups.
    pub fn has_named_groups(&self) -> bool {
        self.has_named_groups
    }

    /// Each spectrum's sample; by default its id.
    pub fn samples(&self) -> &[String] {
        self.samples.as_deref().unwrap_or(&self.ids)
    }

    /// Each spectrum's group; by default its sample.
    pub fn groups(&self) -> &[String] {
        self.groups.as_deref().unwrap_or(self.samples())
    }

    /// A copy of these rows, in this order. Each target keeps its classes, except a lone one whose
    /// classes were only found among its labels.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.features.ncols());
        for &row in rows {
            values.extend(self.features.index_axis(Axis(0), row));
        }
        let features = Array2::from_shape_vec((rows.len(), self.features.ncols()), values);
        let mut subset = self.describing(rows, features.expect("the values are whole rows"));
        if !self.prepared.is_empty() {
            subset.prepared = rows.iter().map(|&row| self.prepared[row].clone()).collect();
        }
        subset
    }

    /// All that is known of `rows`, with other features.
    fn describing(&self, rows: &[usize], features: Array2<f32>) -> Self {
        let pick = |cells: &[String]| Vec::from_iter(rows.iter().map(|&row| cells[row].clone()));
        let pick_known =
            |cells: &[Option<String>]| Vec::from_iter(rows.iter().map(|&row| cells[row].clone()));
        let keeps_classes = self.targets.len() > 1 || self.probabilities.is_some();
        Self {
            probabilities: (self.probabilities.as_ref()).map(|all| all.select(Axis(0), rows)),
            ids: pick(&self.ids),
            samples: self.samples.as_deref().map(pick),
            groups: self.groups.as_deref().map(pick),
            columns: self
                .columns
                .iter()
                .map(|column| column.select(rows))
                .collect(),
            targets: (self.targets.iter())
                .map(|target| target.select(rows, keeps_classes))
                .collect(),
            positions: pick_known(&self.positions),
            runs: pick_known(&self.runs),
            acquired: pick_known(&self.acquired),
            has_named_groups: self.has_named_groups,
            replicates: None,
            space: self.space.clone(),
            lost_recipe: self.lost_recipe.clone(),
            prepared: Vec::new(),
            features,
        }
    }
}
