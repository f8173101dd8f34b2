//! Spectra and references, made small enough for a page to hold a plate's worth. Its script draws them.

use crate::peaks::MarkedPeak;
use crate::words::{escaped_bytes, short};

/// A trace has so many places across, each with the tallest point that falls there.
const PLACES: usize = 720;
/// A letter for each height, from nothing to the tallest peak. No vowels, so that no word can form.
pub(crate) const LEVELS: &str = "0123456789BCDFGHJKLMPQRSTVWXZbcdfghjklmnpqrstvwxz";
/// About what the tags of a mirror, a reference or a peak take.
const MARKUP_BYTES: usize = 90;

/// What lies across the plots.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    pub name: &'static str,
    pub from: f64,
    pub to: f64,
}

/// One row's spectrum, and the peaks that mattered.
#[derive(Debug)]
pub(crate) struct Mirror {
    pub trace: String,
    pub class: usize,
    pub peaks: Vec<Pointer>,
}

#[derive(Debug)]
pub(crate) struct Pointer {
    pub place: usize,
    pub name: String,
    pub is_for: bool,
    pub is_raised: bool,
}

/// A class, with its usual peaks if the model has them.
#[derive(Debug)]
pub(crate) struct Reference {
    pub name: String,
    pub trace: String,
}

/// Turns features into traces.
pub(super) struct Tracer {
    pub scale: Scale,
    /// For each feature.
    places: Vec<Option<usize>>,
}

impl Tracer {
    /// For `width` features, which lie at `mz` or else at their column numbers.
    pub fn new(mz: Option<&[f64]>, width: usize) -> Self {
        let (name, across) = match mz {
            Some(mz) => ("m/z", mz.to_vec()),
            None => ("Column", Vec::from_iter((0..width).map(|it| it as f64))),
        };
        let [first, last] = [across.first(), across.last()].map(|end| end.map_or(0.0, |it| *it));
        let margin = 0.01 * (last - first).max(1.0);
        let scale = Scale {
            name,
            from: first - margin,
            to: last + margin,
        };
        Self {
            places: Vec::from_iter(across.into_iter().map(|at| scale.place(at))),
            scale,
        }
    }

    pub fn mirror(&self, features: &[f32], class: usize, peaks: &[MarkedPeak]) -> Mirror {
        let pointer = |peak: &MarkedPeak| {
            Some(Pointer {
                place: (*self.places.get(peak.column)?)?,
                name: short(&peak.name),
                is_for: peak.attribution >= 0.0,
                is_raised: peak.is_raised,
            })
        };
        Mirror {
            trace: trace(self.places.iter().copied().zip(features.iter().copied())),
            class,
            peaks: Vec::from_iter(peaks.iter().filter_map(pointer)),
        }
    }

    pub fn reference(&self, name: &str, peaks: Option<Vec<(f64, f32)>>) -> Reference {
        let placed = |(mz, height)| (self.scale.place(mz), height);
        let peaks = peaks.filter(|peaks| !peaks.is_empty());
        Reference {
            name: short(name),
            trace: peaks.map_or(String::new(), |it| trace(it.into_iter().map(placed))),
        }
    }
}

impl Scale {
    fn place(self, at: f64) -> Option<usize> {
        let share = (at - self.from) / (self.to - self.from);
        (0.0..1.0)
            .contains(&share)
            .then_some((share * PLACES as f64) as usize)
    }
}

impl Mirror {
    pub(super) fn bytes(&self) -> usize {
        let peak = |peak: &Pointer| MARKUP_BYTES + escaped_bytes(&peak.name);
        MARKUP_BYTES + self.trace.len() + self.peaks.iter().map(peak).sum::<usize>()
    }
}

impl Reference {
    pub(super) fn bytes(&self) -> usize {
        MARKUP_BYTES + self.trace.len() + escaped_bytes(&self.name)
    }
}

/// Heights count from zero or, in a table of logarithms, from the lowest value.
fn trace(points: impl Iterator<Item = (Option<usize>, f32)>) -> String {
    let (mut heights, mut low, mut high) = ([f32::NEG_INFINITY; PLACES], 0.0_f32, f32::MIN);
    for (place, height) in points.filter_map(|(place, height)| Some((place?, height))) {
        heights[place] = heights[place].max(height);
        (low, high) = (low.min(height), high.max(height));
    }
    let top = LEVELS.len() - 1;
    // Casting takes an empty place, and a flat trace's 0 / 0, to level 0.
    let level =
        |height: f32| ((height - low) / (high - low).max(0.0) * top as f32).round() as usize;
    String::from_iter(heights.map(|height| char::from(LEVELS.as_bytes()[level(height).min(top)])))
}
