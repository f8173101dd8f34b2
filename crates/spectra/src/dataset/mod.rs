//! Labelled features, held in memory for training and evaluation.

mod binning;
mod left_out;
mod load;
mod samples;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis};

use crate::labels::{advice, class_notes, close_groups, dates};
use crate::{DateOrder, Error, FeatureSpace, LabelRules, Prepared, Result};

/// One row a spectrum: its features, id, label, sample and group.
///
/// A sample is one isolate, and has one label. A group, which no split divides, holds whole samples.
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
    space: FeatureSpace,
    rules: LabelRules,
    ids: Vec<String>,
    labels: Vec<String>,
    /// `None` until they are given: each spectrum is then a sample, and each sample a group.
    samples: Option<Vec<String>>,
    groups: Option<Vec<String>>,
    columns: Vec<Column>,
    /// One a row while there is an alignment to learn; otherwise empty.
    prepared: Vec<Arc<Prepared>>,
    notes: Vec<String>,
    unusable: usize,
}

#[derive(Clone, Debug)]
struct Column {
    name: String,
    cells: Vec<String>,
    /// Judged on all rows, since those that are kept may no longer show it.
    date_order: Option<DateOrder>,
}

impl Dataset {
    /// Finite `features` of shape `[spectra, width]`, with a label each. Ids are row numbers from 0.
    pub fn new(features: Array2<f32>, labels: Vec<String>) -> Result<Self> {
        if features.is_empty() {
            return Err(Error::Invalid(format!(
                "features of shape {:?} hold nothing",
                features.dim()
            )));
        }
        if let Some(((row, column), value)) = features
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
        let space = FeatureSpace::unnamed(features.ncols());
        let mut data = Self::assemble(features, space, Vec::new());
        data.labels = data.one_a_row(labels, "labels")?;
        data.notes = class_notes(&data.labels, &data.ids);
        Ok(data)
    }

    fn assemble(features: Array2<f32>, space: FeatureSpace, labels: Vec<String>) -> Self {
        Self {
            ids: (0..features.nrows()).map(|row| row.to_string()).collect(),
            features,
            space,
            labels,
            rules: LabelRules::default(),
            samples: None,
            groups: None,
            columns: Vec::new(),
            prepared: Vec::new(),
            notes: Vec::new(),
            unusable: 0,
        }
    }

    /// Says what the columns of features given in memory stand for.
    pub fn with_space(mut self, space: FeatureSpace) -> Result<Self> {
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
        self.settle()
    }

    /// Says which spectra are replicates of one isolate. They must share its label.
    pub fn with_samples(mut self, samples: Vec<String>) -> Result<Self> {
        self.samples = Some(self.one_a_row(samples, "samples")?);
        self.settle()
    }

    /// Says which spectra no split may divide. Groups that share a sample are merged.
    pub fn with_groups(mut self, groups: Vec<String>) -> Result<Self> {
        self.groups = Some(self.one_a_row(groups, "groups")?);
        self.settle()
    }

    /// Adds or replaces a column of text, such as folds or dates.
    pub fn with_column(mut self, name: impl Into<String>, cells: Vec<String>) -> Result<Self> {
        let name = name.into();
        self.check_length(&cells, &format!("cells in column {name:?}"))?;
        self.columns.retain(|column| column.name != name);
        let date_order = dates::evident_order(&cells);
        self.columns.push(Column {
            name,
            cells,
            date_order,
        });
        Ok(self)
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
        let samples = self.samples.as_deref().unwrap_or(&self.ids);
        let mut first_rows = std::collections::HashMap::new();
        for (row, sample) in samples.iter().enumerate() {
            let first = *first_rows.entry(sample).or_insert(row);
            if self.labels[first] != self.labels[row] {
                return Err(Error::Invalid(format!(
                    "the sample {sample:?} has two labels: {:?} for {:?} and {:?} for {:?}. A sample is one \
                     isolate: correct a label, name a column of isolates with --sample, or use --group for \
                     what may hold several",
                    self.labels[first], self.ids[first], self.labels[row], self.ids[row]
                )));
            }
        }
        if let Some(groups) = &mut self.groups {
            close_groups(groups, &[samples]);
        }
        self.notes = class_notes(&self.labels, samples);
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

    /// `[spectra, width]`, row-major and finite.
    pub fn features(&self) -> ArrayView2<'_, f32> {
        self.features.view()
    }

    /// What the features are.
    pub fn space(&self) -> &FeatureSpace {
        &self.space
    }

    /// How the labels were read.
    pub fn label_rules(&self) -> &LabelRules {
        &self.rules
    }

    /// Each spectrum's id.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// Each spectrum's class.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Each spectrum's sample; by default its id.
    pub fn samples(&self) -> &[String] {
        self.samples.as_deref().unwrap_or(&self.ids)
    }

    /// Each spectrum's group; by default its sample.
    pub fn groups(&self) -> &[String] {
        self.groups.as_deref().unwrap_or(self.samples())
    }

    /// A column that the [`LabelOptions`](crate::LabelOptions) named, or that was added.
    pub fn column(&self, name: &str) -> Result<&[String]> {
        Ok(&self.find_column(name)?.cells)
    }

    fn find_column(&self, name: &str) -> Result<&Column> {
        let find = |matches: fn(&str, &str) -> bool| {
            self.columns
                .iter()
                .find(|column| matches(&column.name, name))
        };
        find(|a, b| a == b)
            .or(find(ferulic_tables::same_name))
            .ok_or_else(|| {
                let known = self.columns.iter().map(|column| column.name.as_str());
                Error::Invalid(format!(
                    "the data set has no column {name:?}; {}",
                    advice(name, known)
                ))
            })
    }

    /// A column of dates, in days since 1970-01-01. A missing or ambiguous date is an error.
    pub fn dates(&self, name: &str) -> Result<Vec<i64>> {
        let refuse = |row: usize, problem: &str| {
            Error::Invalid(format!(
                "column {name:?}, id {:?}: {problem}",
                self.ids[row]
            ))
        };
        let column = self.find_column(name)?;
        let days = dates::parse_column(&column.cells, column.date_order)
            .map_err(|bad| refuse(bad.row, &bad.problem))?;
        let missing = |row| {
            refuse(
                row,
                "the date is missing; fill it in, or leave such rows out with --where",
            )
        };
        days.into_iter()
            .enumerate()
            .map(|(row, day)| day.ok_or_else(|| missing(row)))
            .collect()
    }

    /// What the user should know: what was left out and why, and doubtful classes.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// How many labelled spectra were left out as damaged or without signal.
    pub fn unusable(&self) -> usize {
        self.unusable
    }

    /// A copy of these rows, in this order, without notes.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.features.ncols());
        for &row in rows {
            values.extend(self.features.index_axis(Axis(0), row));
        }
        let mut subset = self.describing(rows, matrix(values, self.features.ncols()));
        if !self.prepared.is_empty() {
            subset.prepared = rows.iter().map(|&row| self.prepared[row].clone()).collect();
        }
        subset
    }

    /// All that is known of `rows`, with other features.
    fn describing(&self, rows: &[usize], features: Array2<f32>) -> Self {
        let pick = |cells: &[String]| {
            rows.iter()
                .map(|&row| cells[row].clone())
                .collect::<Vec<_>>()
        };
        Self {
            ids: pick(&self.ids),
            samples: self.samples.as_deref().map(pick),
            groups: self.groups.as_deref().map(pick),
            columns: self
                .columns
                .iter()
                .map(|column| Column {
                    name: column.name.clone(),
                    cells: pick(&column.cells),
                    ..*column
                })
                .collect(),
            rules: self.rules.clone(),
            ..Self::assemble(features, self.space.clone(), pick(&self.labels))
        }
    }
}

fn matrix(values: Vec<f32>, width: usize) -> Array2<f32> {
    Array2::from_shape_vec((values.len() / width, width), values)
        .expect("the values are whole rows")
}
