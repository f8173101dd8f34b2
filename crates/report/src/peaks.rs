//! A spectrum, with the peaks that the model leaned on.

use crate::blocks::Block;
use crate::page::Report;
use crate::plot::{Axis, BLUE, Figure, INK, Mark, Plot, Point, VERMILION};
use crate::table::{Cell, Column, Table};
use crate::words::{clipped, decimal, percent};

/// More numbers than this cannot be told apart on one plot.
const MOST_MARKED: usize = 10;
const MOST_LISTED: usize = 100;
/// About the plot's width in pixels; each keeps its tallest point.
const STICKS: f64 = 900.0;
/// The room that a peak's number takes, as a share of the plot's width on a phone.
const NUMBER_WIDTH: f64 = 0.042;

/// One spectrum, or the mean of a class, and the peaks behind the model's answer.
#[derive(Debug, Clone, Default)]
pub struct MarkedSpectrum {
    /// What is drawn, such as the spectrum's id.
    pub subject: String,
    /// The class whose evidence is shown.
    pub class: String,
    /// Each feature's m/z; without them, features are drawn by column number.
    pub mz: Option<Vec<f64>>,
    /// Each feature's value.
    pub intensity: Vec<f32>,
    /// What all attributions sum to.
    pub logit_change: f64,
    /// The strongest first.
    pub peaks: Vec<MarkedPeak>,
}

/// Neighbouring features that act together.
#[derive(Debug, Clone, Default)]
pub struct MarkedPeak {
    /// Its m/z, or its column's name.
    pub name: String,
    /// Its strongest feature, as an index of the spectrum's `intensity`.
    pub column: usize,
    /// Its part of the change in the logit.
    pub attribution: f64,
    /// The standard deviation of that across members, if there are several.
    pub spread: Option<f64>,
    /// The share of members that give it the same sign, if there are several.
    pub agreement: Option<f64>,
    /// Whether it is higher than in the reference spectrum, as opposed to lower or absent.
    pub is_raised: bool,
}

impl MarkedSpectrum {
    fn points(&self) -> Vec<Point> {
        let tallest = self
            .intensity
            .iter()
            .fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
        let place = |column: usize| self.mz.as_ref().map_or(column as f64, |mz| mz[column]);
        let heights = self
            .intensity
            .iter()
            .map(|value| f64::from(value / tallest));
        heights
            .enumerate()
            .map(|(column, height)| (place(column), height))
            .collect()
    }

    fn figure(&self) -> Figure {
        let points = self.points();
        let [first, last] =
            [points.first(), points.last()].map(|end| end.map_or(0.0, |point| point.0));
        let span = (last - first).max(1.0);
        let lowest = points.iter().map(|point| point.1).fold(0.0, f64::min);
        let mut plot = Plot::new(
            Axis::covering(
                if self.mz.is_some() { "m/z" } else { "Column" },
                first - 0.02 * span,
                [last],
            ),
            Axis::covering("Relative intensity", lowest, [1.4]),
        )
        .wide();

        let mut marked: Vec<_> = (1..).zip(&self.peaks).take(MOST_MARKED).collect();
        marked.sort_by_key(|(_, peak)| peak.column);
        let feet: Vec<f64> = marked
            .iter()
            .map(|(_, peak)| points[peak.column].0)
            .collect();
        let heads = spaced(&feet, NUMBER_WIDTH * span, last);
        let pixel = |point: &Point| ((point.0 - first) / span * STICKS) as usize;
        let sticks = points
            .chunk_by(|a, b| pixel(a) == pixel(b))
            .flat_map(|run| {
                let tallest = run
                    .iter()
                    .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
                    .unwrap_or(&run[0]);
                [(tallest.0, 0.0), *tallest, (tallest.0, 0.0)]
            });
        plot.marks.push(Mark::Trace(sticks.collect(), INK));
        for ((rank, peak), head) in marked.into_iter().zip(heads) {
            let colour = if peak.attribution >= 0.0 {
                BLUE
            } else {
                VERMILION
            };
            let top = points[peak.column];
            plot.marks.extend([
                Mark::Pointer(vec![top, (top.0, 1.08), (head, 1.24)], colour),
                Mark::Dot(top, 3.5, colour, 1.0),
                Mark::Number((head, 1.27), rank, INK),
            ]);
        }
        plot.name(&format!("For {}", self.class), BLUE);
        plot.name(&format!("Against {}", self.class), VERMILION);
        let caption = format!(
            "Peaks are numbered by the size of their effect. All features together move the logit by {:+.2} from the reference.",
            self.logit_change
        );
        plot.figure("The spectrum as the model reads it", caption)
    }

    fn table(&self) -> Table {
        let columns = [
            Column::text("Peak"),
            Column::number("Rank"),
            Column::text("Evidence"),
            Column::text("Intensity"),
            Column::number("Attribution"),
            Column::number("Spread (SD)"),
            Column::number("Members agreeing"),
        ];
        let rows = (1..)
            .zip(&self.peaks)
            .take(MOST_LISTED)
            .map(|(rank, peak)| {
                let (side, badge) = if peak.attribution >= 0.0 {
                    ("For", "good")
                } else {
                    ("Against", "bad")
                };
                [
                    Cell::text(&peak.name),
                    Cell::count(rank),
                    Cell::text(side).with_badge(badge),
                    Cell::text(if peak.is_raised {
                        "Raised"
                    } else {
                        "Low or absent"
                    }),
                    Cell::number(peak.attribution, |value| format!("{value:+.3}")),
                    Cell::number(peak.spread, decimal),
                    Cell::number(peak.agreement, percent),
                ]
            });
        Table::new(columns, rows)
    }
}

/// Rising places, moved until they are `gap` apart and none is beyond `end`.
fn spaced(places: &[f64], gap: f64, end: f64) -> Vec<f64> {
    let mut places = places.to_vec();
    for index in 1..places.len() {
        places[index] = places[index].max(places[index - 1] + gap);
    }
    let mut limit = end;
    for place in places.iter_mut().rev() {
        *place = place.min(limit);
        limit = *place - gap;
    }
    places
}

impl Report {
    /// Draws each spectrum with its peaks marked, above their table.
    ///
    /// # Panics
    /// If a spectrum lacks a peak's column, or an m/z for one of its features.
    pub fn add_peaks(&mut self, spectra: &[MarkedSpectrum]) {
        let mut blocks = vec![Block::text(
            "These peaks are associations that the model uses, not mechanisms: one may mark a lineage, a medium or an \
             instrument. A peak's attribution is its part of the change in the class's logit from a reference \
             spectrum (by default the training average), by integrated gradients. A missing peak can be evidence too.",
        )];
        for spectrum in spectra {
            blocks.extend([
                Block::Heading(format!(
                    "{}: evidence for {}",
                    clipped(&spectrum.subject),
                    clipped(&spectrum.class)
                )),
                Block::Figures(vec![spectrum.figure()]),
                Block::Table(spectrum.table()),
            ]);
        }
        self.add_section("Peaks", blocks);
    }
}
