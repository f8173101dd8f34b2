//! A fitted pipeline, which never changes: calibrating gives a new one.

use std::path::PathBuf;
use std::sync::Arc;

use ferulic_pipeline::{Block, Pipeline};
use ferulic_spectra::{FeatureSpace, Recipe};
use ferulic_training::Settings;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use serde_json::json;

use crate::answers;
use crate::arrays::Borrowed;
use crate::data::{Labelled, Rows};
use crate::request::Request;
use crate::worker::{self, Refusal};

type Dict<'py> = Bound<'py, PyDict>;
type TargetAnswers<'py> = (Dict<'py>, Vec<Dict<'py>>);

#[pyclass(frozen, from_py_object, module = "ferulic._native")]
#[derive(Clone)]
pub(crate) struct Model(pub Arc<Pipeline>);

impl From<Pipeline> for Model {
    fn from(pipeline: Pipeline) -> Self {
        Self(Arc::new(pipeline))
    }
}

impl Model {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Pipeline) -> Result<T, Refusal> + Send + 'static,
    ) -> PyResult<T> {
        let model = self.0.clone();
        worker::run(py, move |_| work(&model))
    }
}

#[pymethods]
impl Model {
    /// From the bytes of a model file.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        let bytes = bytes.to_vec();
        worker::run(py, move |_| Ok(Pipeline::from_bytes(&bytes)?.into()))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let bytes = self.run(py, |model| Ok(model.to_bytes()?))?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &bytes),)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        worker::run(py, move |_| Ok(Pipeline::load(path)?.into()))
    }

    #[staticmethod]
    fn import_maldideepkit(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        worker::run(py, move |_| {
            Ok(Pipeline::import_maldideepkit(path, None::<Recipe>)?.into())
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.run(py, move |model| Ok(model.save(path)?))
    }

    /// What `ferulic inspect --json` prints, with the training settings and the columns' names.
    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        self.run(py, |model| {
            let space = model.space();
            let has_names = *space != FeatureSpace::unnamed(space.width());
            let mut description = serde_json::to_value(model.describe()?)?;
            description["settings"] = json!(Settings::of_model(model)?);
            description["feature_names"] = json!(has_names.then(|| space.names()));
            Ok(description.to_string())
        })
    }

    fn calibrate_laplace(
        &self,
        py: Python<'_>,
        data: Labelled,
        settings: String,
    ) -> PyResult<Self> {
        self.run(py, move |model| {
            let settings = serde_json::from_str(&settings)?;
            Ok(model
                .calibrate_laplace(&data.read(Some(model))?.0, &settings)?
                .model
                .into())
        })
    }

    /// The calibrated model, and any warnings.
    fn calibrate_conformal(
        &self,
        py: Python<'_>,
        data: Labelled,
        settings: String,
        seed: u64,
    ) -> PyResult<(Self, Vec<String>)> {
        self.run(py, move |model| {
            let mut promises = model.promises().cloned().unwrap_or_default();
            promises.sets = serde_json::from_str(&settings)?;
            let calibrated =
                model.calibrate_conformal(&data.read(Some(model))?.0, &promises, seed)?;
            Ok((calibrated.model.into(), calibrated.warnings))
        })
    }

    /// What `ferulic evaluate --json` prints.
    fn evaluate(&self, py: Python<'_>, data: Labelled, request: String) -> PyResult<String> {
        self.run(py, move |model| {
            serde_json::from_str::<Request>(&request)?.evaluate(model, &data.read(Some(model))?.0)
        })
    }

    /// For each target, the text of every answer and the numbers of consecutive blocks of them; then
    /// their summary as JSON.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        request: String,
    ) -> PyResult<(Vec<TargetAnswers<'py>>, String)> {
        let model = self.0.clone();
        let (blocks, summary, quality) = worker::run(py, move |interruption| {
            let request: Request = serde_json::from_str(&request)?;
            let quality = request.quality;
            let (blocks, summary) = request.answer(&model, &rows, interruption)?;
            Ok((blocks, summary, quality))
        })?;
        let of_target = |target: usize| {
            let numbers = blocks
                .iter()
                .filter_map(|block| answers::numbers_of(py, block, target).transpose());
            let texts = answers::texts_of(py, &blocks, target)?;
            if quality {
                let subjects = blocks.iter().flat_map(Block::by_subject);
                answers::add_quality(
                    &texts,
                    &Vec::from_iter(subjects.map(|it| it[0].subject.quality)),
                )?;
            }
            Ok((texts, numbers.collect::<PyResult<_>>()?))
        };
        Ok((
            (0..self.0.targets().len())
                .map(of_target)
                .collect::<PyResult<_>>()?,
            summary,
        ))
    }

    /// One target's probabilities and predictions for consecutive blocks of rows.
    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        features: Borrowed<f32>,
        request: String,
    ) -> PyResult<Vec<Dict<'py>>> {
        let model = self.0.clone();
        let blocks = worker::run(py, move |interruption| {
            let request: Request = serde_json::from_str(&request)?;
            request.probabilities(&model, features.view()?, interruption)
        })?;
        blocks
            .iter()
            .map(|block| answers::to_dict(py, block))
            .collect()
    }
}
