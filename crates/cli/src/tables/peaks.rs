//! The table of `explain`, and the same peaks for its report.

use anyhow::Result;
use ferulic_pipeline::{Explanation, Peak, Pipeline};
use ferulic_report::{MarkedPeak, MarkedSpectrum};
use ferulic_spectra::FeatureSpace;
use ferulic_tables::CsvRows;
use ndarray::{ArrayView2, Axis};
use serde_json::json;

use crate::output::Output;

pub(crate) const CAUTION: &str = "these peaks are associations that the model uses, not mechanisms";

/// The strongest peaks of one spectrum, or of a class.
pub(crate) struct Explained {
    /// The spectrum's; none for a class.
    id: Option<String>,
    pub explanation: Explanation,
    peaks: Vec<Peak>,
    mean_features: Vec<f32>,
}

impl Explained {
    pub fn new(
        model: &Pipeline,
        target: usize,
        id: Option<String>,
        features: ArrayView2<f32>,
        class: &str,
        top: usize,
    ) -> Result<Self> {
        let explanation = model.explain_target(target, features, class)?;
        Ok(Self {
            id,
            peaks: explanation.peaks().into_iter().take(top).collect(),
            explanation,
            mean_features: (features.sum_axis(Axis(0)) / features.nrows() as f32).to_vec(),
        })
    }

    pub fn marked(&self, space: &FeatureSpace) -> MarkedSpectrum {
        let Explanation { class, spectra, .. } = &self.explanation;
        MarkedSpectrum {
            subject: self
                .id
                .clone()
                .unwrap_or_else(|| format!("Mean of {spectra} spectra")),
            class: class.clone(),
            mz: space.mz(),
            intensity: self.mean_features.clone(),
            logit_change: self.explanation.logit_change(),
            peaks: self.peaks.iter().map(|it| marked(it, space)).collect(),
        }
    }
}

pub(crate) fn marked(peak: &Peak, space: &FeatureSpace) -> MarkedPeak {
    MarkedPeak {
        name: peak.mz.map_or_else(
            || format!("Column {}", space.name(peak.strongest)),
            |mz| format!("m/z {mz:.0}"),
        ),
        column: peak.strongest,
        attribution: peak.attribution,
        spread: peak.spread,
        agreement: peak.agreement,
        is_raised: peak.is_raised,
    }
}

pub(crate) fn write(
    out: Output,
    as_json: bool,
    all: &[Explained],
    space: &FeatureSpace,
) -> Result<()> {
    let (names, mz) = (space.names(), space.mz());
    let ends = |peak: &Peak| {
        [peak.columns.start, peak.columns.end - 1].map(|column| mz.as_ref().map(|mz| mz[column]))
    };
    let intensity = |peak: &Peak| if peak.is_raised { "raised" } else { "low" };
    if as_json {
        let peak = |peak: &Peak| {
            let [low, high] = ends(peak);
            json!({
                "mz": peak.mz, "mz_low": low, "mz_high": high, "feature": names[peak.strongest], "intensity": intensity(peak),
                "attribution": peak.attribution, "sd": peak.spread, "agreement": peak.agreement,
            })
        };
        let explanations = all.iter().map(|Explained { id, explanation, peaks, .. }| {
            json!({
                "id": id, "class": explanation.class, "spectra": explanation.spectra,
                "logit_change": explanation.logit_change(), "attribution_sum": explanation.attribution_sum(),
                "steps": explanation.steps, "peaks": peaks.iter().map(peak).collect::<Vec<_>>(),
            })
        });
        return out.finish_with_json(
            &json!({ "explanations": explanations.collect::<Vec<_>>(), "note": CAUTION }),
        );
    }
    let mut rows = CsvRows::new();
    let header = "id class spectra rank mz mz_low mz_high attribution sd agreement logit_change intensity feature";
    header
        .split(' ')
        .fold(&mut rows, |rows, name| rows.text(name))
        .end_row();
    for Explained {
        id,
        explanation,
        peaks,
        ..
    } in all
    {
        for (rank, peak) in (1..).zip(peaks) {
            rows.text(id.as_deref().unwrap_or_default())
                .text(&explanation.class);
            rows.integer(explanation.spectra as u64).integer(rank);
            let [low, high] = ends(peak);
            for number in [
                peak.mz,
                low,
                high,
                Some(peak.attribution),
                peak.spread,
                peak.agreement,
            ] {
                rows.number(number.unwrap_or(f64::NAN));
            }
            rows.number(explanation.logit_change())
                .text(intensity(peak))
                .text(&names[peak.strongest])
                .end_row();
        }
    }
    out.finish_with(rows.as_bytes())
}
