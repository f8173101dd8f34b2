//! Anyone's ensemble, decomposed.

use ferulic_decompose::{Ensemble, Kind, NamedMember, Options, Resampled, Row, Scores, Units};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Borrowed, to_numpy};
use crate::worker::{self, Refusal};

/// The attributes of `ferulic._decompose.Member`.
#[derive(FromPyObject)]
pub(crate) struct Member {
    name: String,
    ids: Option<Vec<String>>,
    labels: Vec<String>,
    values: Borrowed<f64>,
    kind: Option<String>,
    label_map: Vec<(String, String)>,
}

/// The attributes of `ferulic._decompose.Choices`.
#[derive(FromPyObject)]
pub(crate) struct Choices {
    weights: Option<Vec<f64>>,
    units: String,
    intersect: bool,
    missing_as_zero: bool,
    model_type: Option<String>,
    resampled: Option<String>,
}

fn choose<T: Copy>(argument: &str, name: &str, choices: &[(&str, T)]) -> Result<T, Refusal> {
    let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
    let found = choices.iter().find(|(choice, _)| *choice == name);
    Ok(found
        .ok_or(format!("{argument} must be one of {names:?}, not {name:?}"))?
        .1)
}

impl Member {
    fn named(&self) -> Result<NamedMember<'_>, Refusal> {
        let kinds = [
            ("probabilities", Kind::Probabilities),
            ("one-vs-rest", Kind::OneVsRest),
            ("logits", Kind::Logits),
            ("labels", Kind::Labels),
        ];
        let (name, ids, labels) = (self.name.clone(), self.ids.clone(), self.labels.clone());
        let mut member = NamedMember::new(name, ids, labels, self.values.view()?);
        member.kind = self
            .kind
            .as_ref()
            .map(|name| choose("kind", name, &kinds))
            .transpose()?;
        member.label_map = self.label_map.clone();
        Ok(member)
    }
}

impl Choices {
    fn options(self) -> Result<Options, Refusal> {
        let units = [
            ("normalised", Units::Normalised),
            ("bits", Units::Bits),
            ("nats", Units::Nats),
        ];
        let resampled = [
            ("nothing", Resampled::Nothing),
            ("rows", Resampled::Rows),
            ("groups", Resampled::Groups),
        ];
        let mut options = Options::default();
        options.units = choose("units", &self.units, &units)?;
        options.weights = self.weights;
        (options.intersect, options.missing_as_zero) = (self.intersect, self.missing_as_zero);
        options.provenance.model_type = self.model_type;
        options.provenance.resampled = self
            .resampled
            .map(|name| choose("resampled", &name, &resampled))
            .transpose()?;
        Ok(options)
    }
}

/// A column for each score, with NaN in unusable rows, and the summary as JSON.
#[pyfunction]
pub(crate) fn decompose<'py>(
    py: Python<'py>,
    members: Vec<Member>,
    choices: Choices,
) -> PyResult<Bound<'py, PyDict>> {
    let (ids, labels, rows, summary) = worker::run(py, move |_| {
        let members = members
            .iter()
            .map(Member::named)
            .collect::<Result<_, _>>()?;
        let ensemble = Ensemble::from_named(members, &choices.options()?)?;
        let (rows, summary) = ensemble.decompose()?;
        let ids: Vec<String> = (0..rows.len()).map(|row| ensemble.id(row).into()).collect();
        Ok((
            ids,
            ensemble.classes().len(),
            rows,
            serde_json::to_string(&summary)?,
        ))
    })?;

    let dict = PyDict::new(py);
    let status = |row: &Row| {
        row.as_ref()
            .map_or_else(ToString::to_string, |_| "ok".into())
    };
    dict.set_item("id", ids)?;
    dict.set_item("status", rows.iter().map(status).collect::<Vec<_>>())?;
    dict.set_item("summary", summary)?;
    let column = |key: &str, width: usize, value: fn(&Scores, usize) -> f64| {
        let of_row =
            |row: &Row, index| row.as_ref().map_or(f64::NAN, |scores| value(scores, index));
        let values: Vec<f64> = rows
            .iter()
            .flat_map(|row| (0..width).map(move |index| of_row(row, index)))
            .collect();
        dict.set_item(key, to_numpy(py, &[rows.len(), width], &values)?)
    };
    column("prediction", 1, |scores, _| scores.prediction as f64)?;
    column("total", 1, |scores, _| scores.total)?;
    column("within", 1, |scores, _| scores.within)?;
    column("between", 1, |scores, _| scores.between)?;
    column("p", labels, |scores, label| scores.mean[label])?;
    column("sd", labels, |scores, label| scores.sd[label])?;
    column("range", labels, |scores, label| scores.range[label])?;
    column("vote", 1, |scores, _| scores.vote as f64)?;
    column("vote_share", 1, |scores, _| scores.vote_share)?;
    column("margin", 1, |scores, _| scores.margin)?;
    column("confidence_only", 1, |scores, _| {
        scores.confidence_only.into()
    })?;
    column("none_fits", 1, |scores, _| scores.none_fits.into())?;
    column("several_fit", 1, |scores, _| scores.several_fit.into())?;
    let sums = rows
        .iter()
        .flatten()
        .next()
        .map_or(0, |scores| scores.sums.len());
    column("sum", sums, |scores, member| scores.sums[member])?;
    Ok(dict)
}
