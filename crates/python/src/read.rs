//! Spectra from files.

use std::path::PathBuf;

use ferulic_quality::Peers;
use ferulic_spectra::{ReadOptions, Reader, Recipe, SpectrumKind};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::answers::add_quality;
use crate::arrays::to_numpy;
use crate::model::Model;
use crate::worker;

/// Every spectrum's id, sample, position, run, time and status, and the features of those that are
/// usable, with their figures of `quality` if those are asked for.
#[pyfunction]
#[expect(
    clippy::too_many_arguments,
    reason = "they are those of `read_spectra`"
)]
pub(crate) fn read<'py>(
    py: Python<'py>,
    paths: Vec<PathBuf>,
    recipe: Option<PathBuf>,
    kind: Option<String>,
    model: Option<Model>,
    skip_damaged: bool,
    encoding: Option<String>,
    missing_as_zero: bool,
    quality: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let (batches, names, space, notes, inspected) = worker::run(py, move |interruption| {
        let mut options = ReadOptions::default();
        options.recipe = recipe.map(Recipe::resolve).transpose()?;
        options.skip_damaged = skip_damaged;
        options.missing_as_zero = missing_as_zero;
        if let Some(name) = encoding {
            options.encoding = name.parse().map_err(|unknown| format!("{unknown}"))?;
        }
        options.kind = match kind.as_deref() {
            None => None,
            Some("profile") => Some(SpectrumKind::Profile),
            Some("peaks") => Some(SpectrumKind::Peaks),
            Some(other) => Err(format!("kind must be 'profile' or 'peaks', not {other:?}"))?,
        };
        let mut reader = match model {
            Some(model) => Reader::open_for(&paths, model.0.space(), &options)?,
            None => Reader::open(&paths, &options)?,
        };
        let (mut batches, mut peers) = (Vec::new(), Peers::default());
        while let Some(batch) = reader.next().transpose()? {
            interruption.check()?;
            if quality {
                peers.add(reader.space(), &batch);
            }
            batches.push(batch);
        }
        let mut notes = reader.notes();
        if options.recipe.is_some_and(|recipe| recipe.aligns()) {
            notes.push(
                "these features are not aligned, since only `ferulic train` learns a reference"
                    .into(),
            );
        }
        let space = reader.space();
        if quality && space.preprocessing().is_none() {
            notes.push("quality is not measured, since no recipe made these features".into());
        }
        Ok((
            batches,
            space.names(),
            serde_json::to_string(space)?,
            notes,
            peers.finish(),
        ))
    })?;

    let rows = || batches.iter().flat_map(|batch| &batch.rows);
    let shape = [rows().filter(|row| row.status.is_ok()).count(), names.len()];
    let values = batches.iter().flat_map(|batch| &batch.features);
    let described = rows().map(|row| {
        (
            &row.identity.id,
            &row.identity.sample,
            &row.identity.position,
            &row.identity.run,
            &row.identity.acquired,
            row.status.to_string(),
        )
    });
    let messages = notes
        .into_iter()
        .chain(rows().flat_map(|row| row.messages()));
    let dict = PyDict::new(py);
    dict.set_item("features", to_numpy(py, &shape, values)?)?;
    dict.set_item("rows", described.collect::<Vec<_>>())?;
    dict.set_item("messages", messages.collect::<Vec<_>>())?;
    dict.set_item("names", names)?;
    dict.set_item("space", space)?;
    let figures = PyDict::new(py);
    add_quality(
        &figures,
        &Vec::from_iter(inspected.iter().map(|it| Some(it.quality))),
    )?;
    figures.set_item(
        "note",
        Vec::from_iter(inspected.into_iter().map(|it| it.note.unwrap_or_default())),
    )?;
    dict.set_item("quality", figures)?;
    Ok(dict)
}
