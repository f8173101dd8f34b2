//! How many answers each error bound refers.

use crate::blocks::Block;
use crate::page::Report;
use crate::plot::{Axis, BLUE, Figure, GREY, Mark, PALETTE, Plot, Point};
use crate::table::{Cell, Column, MOST_ROWS, Table};
use crate::words::{mean, percent, range, round_percent};

/// More curves than this only darken the plot.
const MOST_CURVES: usize = 100;

/// One target's decisions under several bounds.
#[derive(Debug, Clone, Default)]
pub struct PriceCurve {
    /// Its name, if it is one of a panel.
    pub target: Option<String>,
    /// In any order.
    pub points: Vec<PricePoint>,
}

/// The decisions with both kinds of error bounded by one rate. All are shares.
#[derive(Debug, Clone, Copy, Default)]
pub struct PricePoint {
    /// The bound.
    pub bound: f64,
    /// Of all answers, those that are referred.
    pub referred: f64,
    /// Of the resistant isolates, if there are any, those that are called susceptible.
    pub very_major: Option<f64>,
    /// Of the susceptible ones, those that are called resistant.
    pub major: Option<f64>,
}

impl Report {
    /// Adds the share referred against the bound, as a plot and a table, if there are any points.
    pub fn add_price_of_bounds(&mut self, curves: &[PriceCurve]) {
        let mut curves = curves.to_vec();
        for PriceCurve { points, .. } in &mut curves {
            points
                .retain(|it| (0.0..=1.0).contains(&it.bound) && (0.0..=1.0).contains(&it.referred));
            points.sort_by(|a, b| a.bound.total_cmp(&b.bound));
        }
        curves.retain(|curve| !curve.points.is_empty());
        if curves.is_empty() {
            return;
        }
        let mut points = Vec::from_iter(curves.iter().flat_map(|curve| curve.points.clone()));
        points.sort_by(|a, b| a.bound.total_cmp(&b.bound));
        let by_bound = Vec::from_iter(points.chunk_by(|a, b| a.bound == b.bound));
        let is_panel = curves.len() > 1;
        let mut text = "A tighter bound on errors refers more answers. Here one rate bounds both kinds of error; \
                        --very-major and --major set each, with no new training. Choose by what an error costs, and \
                        not by the errors seen here, which vary by chance."
            .to_owned();
        if is_panel {
            text += " The table has the mean over targets, and their range.";
        }
        let blocks = vec![
            Block::Text(text),
            Block::Figures(vec![figure(&curves, &by_bound)]),
            Block::Table(table(&by_bound, is_panel)),
        ];
        self.add_section("The price of a bound", blocks);
    }
}

fn figure(curves: &[PriceCurve], by_bound: &[&[PricePoint]]) -> Figure {
    let bounds = by_bound.iter().map(|points| points[0].bound);
    let mut plot = Plot::new(
        Axis::covering("Bound on each kind of error", 0.0, bounds).in_percent(),
        Axis::share("Share referred"),
    )
    .wide();
    let line =
        |curve: &PriceCurve| Vec::from_iter(curve.points.iter().map(|it| (it.bound, it.referred)));
    if curves.len() <= PALETTE.len() {
        for (curve, colour) in curves.iter().zip(PALETTE) {
            plot.add_dotted_line(line(curve), colour);
            curve.target.iter().for_each(|name| plot.name(name, colour));
        }
    } else {
        plot.marks.extend(
            curves
                .iter()
                .take(MOST_CURVES)
                .map(|curve| Mark::Trace(line(curve), GREY)),
        );
        // A mean over fewer targets at some bounds would bend the line.
        let complete = by_bound
            .iter()
            .filter(|points| points.len() == curves.len());
        let at = |points: &&[PricePoint]| -> Point {
            (points[0].bound, mean(points.iter().map(|it| it.referred)))
        };
        plot.add_dotted_line(complete.map(at).collect(), BLUE);
        plot.name(&format!("The mean of {} targets", curves.len()), BLUE);
        plot.name("One target", GREY);
    }
    plot.figure(
        "Referrals against the bound",
        "A bound that is tighter than the calibration can support is left out, or refers everything.",
    )
}

fn table(by_bound: &[&[PricePoint]], is_panel: bool) -> Table {
    let columns = [
        Column::text("Bound"),
        Column::number("Referred"),
        Column::number("Very major errors"),
        Column::number("Major errors"),
        Column::number("Targets always referred"),
    ];
    let row = |points: &&[PricePoint]| {
        let cell = |of: fn(&PricePoint) -> Option<f64>| {
            let values = || {
                points
                    .iter()
                    .filter_map(of)
                    .filter(|value| value.is_finite())
            };
            let ends = values().reduce(f64::min).zip(values().reduce(f64::max));
            let spread = ends
                .filter(|_| is_panel)
                .map(|ends| range(ends.into(), percent));
            Cell::number(mean(values()), percent).with_detail(spread)
        };
        let always = points.iter().filter(|it| it.referred == 1.0).count();
        [
            Cell::text(round_percent(points[0].bound)),
            cell(|it| Some(it.referred)),
            cell(|it| it.very_major),
            cell(|it| it.major),
            Cell::text(if is_panel {
                format!("{always} of {}", points.len())
            } else {
                String::new()
            }),
        ]
    };
    Table::new(columns, by_bound.iter().take(MOST_ROWS).map(row))
}
