//! Data sets that do their own preprocessing: from spectra in memory, or afresh for each fold.

use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

use super::Dataset;
use crate::{Alignment, Error, FeatureSpace, Prepared, Preprocessing, Recipe, Result, Spectrum};

impl Dataset {
    /// Preprocesses spectra of one kind by `recipe`. One without signal is an error.
    pub fn from_spectra(
        spectra: &[Spectrum],
        ids: Vec<String>,
        labels: Vec<String>,
        recipe: &Recipe,
    ) -> Result<Self> {
        recipe
            .validate()
            .map_err(|cause| Error::Invalid(cause.to_string()))?;
        let Some(first) = spectra.first().filter(|_| ids.len() == spectra.len()) else {
            return Err(Error::Invalid(format!(
                "there are {} ids for {} spectra; give one each, and at least one",
                ids.len(),
                spectra.len()
            )));
        };
        let preprocessing = Preprocessing::new(recipe.clone(), first.kind());
        let mut values = vec![0.0; spectra.len() * recipe.bins()];
        let rows = values.par_chunks_mut(recipe.bins()).zip(spectra).zip(&ids);
        let prepared: Vec<Result<_>> = rows
            .map(|((row, spectrum), id)| {
                let refuse = |cause: &dyn std::fmt::Display| {
                    Error::Invalid(format!("the spectrum {id:?} cannot be used: {cause}"))
                };
                let prepared = recipe.prepare(spectrum, preprocessing.kind);
                row.copy_from_slice(
                    &preprocessing
                        .bin(&prepared)
                        .map_err(|cause| refuse(&cause))?
                        .values,
                );
                preprocessing
                    .check_kind(spectrum.kind())
                    .map_err(|cause| refuse(&cause))?;
                Ok(recipe.aligns().then(|| Arc::new(prepared)))
            })
            .collect();
        let prepared = prepared
            .into_iter()
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?;
        let mut data = Self::new(matrix(values, recipe.bins()), labels)?.with_ids(ids)?;
        (data.space, data.prepared) = (FeatureSpace::from_preprocessing(preprocessing), prepared);
        Ok(data)
    }

    /// Every row, binned again against a reference that is learned from `training_rows` alone.
    ///
    /// `None` where there is nothing to learn: the recipe does not align, or has its reference.
    pub fn aligned_on(&self, training_rows: &[usize]) -> Result<Option<Self>> {
        let Some(unaligned) = self
            .space
            .preprocessing()
            .filter(|_| !self.prepared.is_empty())
        else {
            return Ok(None);
        };
        let training = training_rows
            .iter()
            .map(|&row| self.prepared.get(row).map(Arc::as_ref));
        let training: Vec<&Prepared> = training.collect::<Option<_>>().ok_or_else(|| {
            Error::Invalid(format!(
                "a training row is beyond the {} spectra",
                self.len()
            ))
        })?;
        let mut preprocessing = unaligned.clone();
        preprocessing.alignment = Some(Alignment::learn(&unaligned.recipe, &training));
        let width = self.features.ncols();
        let mut values: Vec<f32> = self.features.iter().copied().collect();
        values
            .par_chunks_mut(width)
            .zip(&self.prepared)
            .for_each(|(row, prepared)| {
                // A spectrum whose only signal would be moved out of range stays as it was.
                if let Ok(binned) = preprocessing.bin(prepared) {
                    row.copy_from_slice(&binned.values);
                }
            });
        let rows: Vec<usize> = (0..self.len()).collect();
        Ok(Some(Self {
            space: FeatureSpace::from_preprocessing(preprocessing),
            ..self.describing(&rows, matrix(values, width))
        }))
    }
}

fn matrix(values: Vec<f32>, width: usize) -> Array2<f32> {
    Array2::from_shape_vec((values.len() / width, width), values)
        .expect("the values are whole rows")
}
