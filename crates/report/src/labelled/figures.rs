//! The plots of a report with labels.

use ferulic_statistics::{ClassMetrics, argmax};

use super::curves::{self, Discrimination};
use super::input::{CoveragePoint, Labelled};
use crate::plot::{Axis, BLUE, Figure, GREY, Mark, PALETTE, Plot, Point, VERMILION, thinned};
use crate::words::{clipped, decimal};

/// With more classes than colours, this many of the hardest are coloured and the rest are grey.
const HIGHLIGHTED: usize = 3;
const MOST_CURVES: usize = 40;

/// The classes that get a curve, the hardest first. Of two, one says it all.
fn drawn_classes(labelled: &Labelled) -> Vec<usize> {
    let classes = &labelled.evaluation().per_class;
    let mut drawn: Vec<usize> = (0..classes.len())
        .filter(|&class| classes[class].auroc.is_some())
        .collect();
    if classes.len() == 2 {
        let rarer = usize::from(classes[1].n < classes[0].n);
        drawn.retain(|&class| class == labelled.assessment.resistant.unwrap_or(rarer));
    }
    let auroc = |class: usize| classes[class].auroc.unwrap_or(1.0);
    drawn.sort_by(|&a, &b| auroc(a).total_cmp(&auroc(b)));
    drawn.truncate(MOST_CURVES);
    drawn
}

fn add_curves(
    plot: &mut Plot,
    curves: Vec<(&ClassMetrics, &[Point])>,
    area: fn(&ClassMetrics) -> Option<f64>,
) {
    let coloured = if curves.len() > PALETTE.len() {
        HIGHLIGHTED
    } else {
        curves.len()
    };
    plot.marks.extend(
        curves[coloured..]
            .iter()
            .map(|(_, points)| Mark::Trace(thinned(points), GREY)),
    );
    for ((class, points), colour) in curves[..coloured].iter().zip(PALETTE) {
        plot.marks.push(Mark::Line(points.to_vec(), colour));
        plot.name(
            &format!(
                "{} ({})",
                clipped(&class.class),
                area(class).map(decimal).unwrap_or_default()
            ),
            colour,
        );
    }
    if coloured < curves.len() {
        plot.name(
            &format!("{} classes of higher AUROC", curves.len() - coloured),
            GREY,
        );
    }
}

/// ROC and precision-recall, unless only one class occurs.
pub(super) fn discrimination(labelled: &Labelled) -> Vec<Figure> {
    let curves_of = |class: usize| {
        let rows = labelled.assessment.tested.iter();
        let curves = curves::discrimination(
            rows.map(|one| (one.estimate().probabilities[class], one.label == class)),
        )?;
        Some((&labelled.evaluation().per_class[class], curves))
    };
    let all: Vec<(&ClassMetrics, Discrimination)> = drawn_classes(labelled)
        .into_iter()
        .filter_map(curves_of)
        .collect();
    if all.is_empty() {
        return Vec::new();
    }
    let mut roc = Plot::new(
        Axis::share("False positives (1 − specificity)"),
        Axis::share("Sensitivity"),
    );
    roc.marks
        .push(Mark::Reference(vec![(0.0, 0.0), (1.0, 1.0)]));
    add_curves(
        &mut roc,
        all.iter()
            .map(|(class, curves)| (*class, &curves.roc[..]))
            .collect(),
        |class| class.auroc,
    );
    let mut precision = Plot::new(
        Axis::share("Recall (sensitivity)"),
        Axis::share("Precision (PPV)"),
    );
    let curves = all
        .iter()
        .map(|(class, curves)| (*class, &curves.precision_recall[..]));
    add_curves(&mut precision, curves.collect(), |class| class.auprc);
    vec![
        roc.figure("ROC", "A class against the rest, with the area under its curve. The dashed line is guessing."),
        precision.figure(
            "Precision and recall",
            "How often a call of the class is right, as more of the class is found; with its average precision.",
        ),
    ]
}

pub(super) fn reliability(labelled: &Labelled, unit: &str) -> Figure {
    let evaluation = labelled.evaluation();
    let bins = curves::reliability(labelled.assessment.tested.iter().map(|one| {
        let probabilities = &one.estimate().probabilities;
        let top = argmax(probabilities);
        (probabilities[top], top == one.label)
    }));
    let largest = bins.iter().map(|bin| bin.1).fold(1.0, f64::max);
    let mut plot = Plot::new(
        Axis::share("Stated probability"),
        Axis::share("Share right"),
    );
    plot.marks
        .push(Mark::Reference(vec![(0.0, 0.0), (1.0, 1.0)]));
    plot.marks
        .push(Mark::Trace(bins.iter().map(|bin| bin.0).collect(), BLUE));
    plot.marks.extend(
        bins.iter().map(|&(point, count)| {
            Mark::Dot(point, 2.0 + 6.0 * (count / largest).sqrt(), BLUE, 0.85)
        }),
    );
    let caption = format!(
        "Dots below the dashed line are overconfident; larger dots hold more {unit}. The calibration error is {:.3}.",
        evaluation.ece
    );
    plot.figure("Reliability", caption)
}

pub(super) fn risk(labelled: &Labelled) -> Figure {
    let evaluation = labelled.evaluation();
    let points = thinned(&curves::risk(labelled.assessment.tested.iter().map(
        |one| {
            let estimate = one.estimate();
            let is_empty = estimate.set.as_ref().is_some_and(Vec::is_empty);
            (
                if is_empty {
                    f64::INFINITY
                } else {
                    estimate.uncertainty
                },
                estimate.prediction != one.label,
            )
        },
    )));
    let errors = Axis::covering(
        "Errors among them",
        0.0,
        points.iter().map(|point| point.1).chain([0.05]),
    );
    let mut plot = Plot::new(
        Axis::share("Share answered, surest first"),
        errors.in_percent(),
    );
    let overall = 1.0 - evaluation.accuracy;
    plot.marks.extend([
        Mark::Reference(vec![(0.0, overall), (1.0, overall)]),
        Mark::Line(points, BLUE),
    ]);
    plot.figure(
        "Risk against coverage",
        "The error rate if only the surest answers are kept. The dashed line is the rate of keeping them all.",
    )
}

/// Coverage and set size against α, if that curve is known.
pub(super) fn sets(labelled: &Labelled) -> Vec<Figure> {
    let (curve, evaluation) = (labelled.coverage_curve, labelled.evaluation());
    let Some(last) = curve.last() else {
        return Vec::new();
    };
    let plot =
        |y: Axis, reference: Vec<Point>, value: fn(&CoveragePoint) -> f64, in_use: Option<f64>| {
            let own = labelled
                .target()
                .zip(in_use)
                .map(|(target, value)| (1.0 - target, value));
            let own = own.filter(|point| point.0 <= last.alpha);
            let mut plot = Plot::new(
                Axis::covering("α, the share of sets allowed to miss", 0.0, [last.alpha]),
                y,
            );
            plot.marks.push(Mark::Reference(reference));
            plot.add_dotted_line(
                curve
                    .iter()
                    .map(|point| (point.alpha, value(point)))
                    .collect(),
                BLUE,
            );
            if let Some(point) = own {
                plot.marks.push(Mark::Dot(point, 5.5, VERMILION, 1.0));
                plot.name("The α in use", VERMILION);
            }
            plot
        };
    let lowest = curve
        .iter()
        .map(|point| point.coverage)
        .fold(1.0 - last.alpha, f64::min);
    let coverage = plot(
        Axis::covering("Coverage", (lowest - 0.03).max(0.0), [1.0]).in_percent(),
        vec![(0.0, 1.0), (last.alpha, 1.0 - last.alpha)],
        |point| point.coverage,
        evaluation.coverage,
    );
    let size = plot(
        Axis::covering(
            "Mean classes in a set",
            0.0,
            curve.iter().map(|point| point.mean_set_size).chain([1.0]),
        ),
        vec![(0.0, 1.0), (last.alpha, 1.0)],
        |point| point.mean_set_size,
        evaluation.mean_set_size,
    );
    vec![
        coverage.figure("Coverage against α", "The share of sets that held the true class. On or above the dashed line, the promise held."),
        size.figure("Set size against α", "The price of a stricter promise. Below the dashed line, some sets are empty."),
    ]
}
