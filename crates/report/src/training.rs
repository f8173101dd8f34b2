//! Loss against epoch.

use crate::blocks::Block;
use crate::page::Report;
use crate::plot::{Axis, BLUE, Mark, Plot, Point, VERMILION, thinned};

/// More curves than this only darken the plot.
const MOST_CURVES: usize = 50;

/// The training of one network.
#[derive(Debug, Clone, Default)]
pub struct TrainingCurve {
    /// The training loss of each epoch.
    pub training: Vec<f64>,
    /// The validation loss of each epoch; empty if no rows were held out for it.
    pub validation: Vec<f64>,
    /// The epoch whose weights were kept, from 1.
    pub kept_epoch: usize,
}

fn by_epoch(losses: &[f64]) -> Vec<Point> {
    let points = (1..)
        .zip(losses)
        .map(|(epoch, &loss)| (f64::from(epoch), loss));
    points.filter(|point| point.1.is_finite()).collect()
}

impl Report {
    /// Adds the training curves, if there are any.
    pub fn add_training(&mut self, curves: &[TrainingCurve]) {
        let shown = &curves[..curves.len().min(MOST_CURVES)];
        if shown.is_empty() {
            return;
        }
        let losses = shown
            .iter()
            .flat_map(|curve| curve.training.iter().chain(&curve.validation));
        let mut plot = Plot::new(
            Axis::covering(
                "Epoch",
                0.0,
                shown.iter().map(|curve| curve.training.len() as f64),
            ),
            Axis::covering("Loss (nats)", 0.0, losses.copied()),
        )
        .wide();
        for curve in shown {
            let mut last = None;
            for (losses, colour) in [(&curve.training, BLUE), (&curve.validation, VERMILION)] {
                let points = by_epoch(losses);
                let kept = points
                    .iter()
                    .find(|point| point.0 == curve.kept_epoch as f64);
                last = kept
                    .map(|&point| Mark::Dot(point, 3.0, colour, 1.0))
                    .or(last);
                plot.marks.push(Mark::Trace(thinned(&points), colour));
            }
            plot.marks.extend(last);
        }
        plot.name("Training, with dropout on", BLUE);
        if shown.iter().any(|curve| !curve.validation.is_empty()) {
            plot.name("Validation", VERMILION);
        }
        let caption = format!(
            "One line for each of {} networks, with a dot at the epoch whose weights were kept.",
            shown.len()
        );
        self.add_section(
            "Training",
            vec![Block::Figures(vec![
                plot.figure("Training curves", caption),
            ])],
        );
    }
}
