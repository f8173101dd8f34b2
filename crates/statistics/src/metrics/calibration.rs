//! Whether stated probabilities match observed frequencies.

use std::f64::consts::FRAC_2_PI;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::interval::{CONFIDENCE, Estimate, Spread, Term};

const BINS: usize = 15;
/// A bin's gap of this many standard errors has a known sign, so its size is not overstated.
const CLEAR_GAP: f64 = 4.0;
/// Single-precision probabilities saturate about here, and a logit must stay finite.
const PROBABILITY_FLOOR: f64 = 1e-7;

/// A stated probability, and what came of it. Those of a group are adjacent.
#[derive(Clone, Copy)]
pub(super) struct Forecast {
    pub group: usize,
    pub probability: f64,
    pub happened: bool,
}

impl Forecast {
    /// Each bin includes its upper edge.
    fn bin(&self) -> usize {
        ((self.probability * BINS as f64).ceil() as usize).clamp(1, BINS) - 1
    }

    fn gap(&self) -> f64 {
        f64::from(self.happened) - self.probability
    }
}

/// The expected calibration error, over equal-width bins.
pub(super) fn calibration_error(rows: &[Forecast]) -> Option<Estimate> {
    rows.first()?;
    let count = rows.len() as f64;
    let (mut gaps, mut variances) = ([0.0; BINS], [0.0; BINS]);
    for group in rows.chunk_by(|a, b| a.group == b.group) {
        let mut own = [0.0; BINS];
        for row in group {
            own[row.bin()] += row.gap() / count;
        }
        for bin in 0..BINS {
            gaps[bin] += own[bin];
            variances[bin] += own[bin] * own[bin];
        }
    }
    let error: f64 = gaps.iter().map(|gap| gap.abs()).sum();
    let terms = rows.iter().map(|row| Term {
        group: row.group,
        weight: 1.0 / count,
        influence: (gaps[row.bin()].signum() * row.gap() - error) / count,
    });
    // Chance alone gives a bin a gap, whose mean size is √(2/π) standard errors.
    let by_chance = (0..BINS)
        .filter(|&bin| gaps[bin].abs() < CLEAR_GAP * variances[bin].sqrt())
        .map(|bin| (FRAC_2_PI * variances[bin]).sqrt());
    // Where errors are rare, a calibrated bin often has none, and no spread to show for its gap.
    let spread = Spread::new(error, terms);
    Some(spread.estimate_with_bias(by_chance.sum::<f64>() + 1.0 / spread.groups))
}

/// The slope of the logistic regression of an outcome on the logit of its stated probability
/// (Cox 1958). `None` where no finite slope fits, as when the probabilities separate the outcomes.
pub(super) fn slope(rows: &[Forecast]) -> Option<Estimate> {
    // From zero, where the curvature is greatest, Newton's steps fall short rather than over.
    let mut line = [0.0; 2];
    for _ in 0..30 {
        let whole = Derivatives::at(line, rows);
        let step = whole.newton_step()?;
        if step[0].abs() + step[1].abs() < 1e-9 {
            let margin = slope_margin(line, whole, rows);
            return Some(Estimate {
                value: line[1],
                interval: margin.map(|margin| [line[1] - margin, line[1] + margin]),
            });
        }
        line = [line[0] + step[0], line[1] + step[1]];
    }
    None
}

/// Student's t on a jackknife of the groups, each left out by one Newton step. `None` for one group.
fn slope_margin(line: [f64; 2], whole: Derivatives, rows: &[Forecast]) -> Option<f64> {
    let count = rows.len() as f64;
    let groups = Spread::of_share(rows.iter().map(|row| (row.group, true)))?.groups;
    let independent = whole.slope_variance();
    let if_groups_were_copies = independent * count / groups;
    let shift = |group: &[Forecast]| {
        let others = whole.without(Derivatives::at(line, group));
        others
            .newton_step()
            .map_or(if_groups_were_copies, |step| step[1].powi(2))
    };
    let by_group = rows.chunk_by(|a, b| a.group == b.group);
    let shifts: Vec<f64> = by_group.map(shift).collect();
    shifts.get(1)?;
    let margin = |variance: f64, freedom: f64| {
        let student = StudentsT::new(0.0, 1.0, freedom.max(1.0)).ok()?;
        Some(student.inverse_cdf(CONFIDENCE.midpoint(1.0)) * variance.sqrt())
    };
    // A few errors often make most of the jackknife, which then has their degrees of freedom only
    // (Satterthwaite), and can be small by chance.
    let jackknife: f64 = shifts.iter().sum();
    let freedom = jackknife.powi(2) / shifts.iter().map(|s| s * s).sum::<f64>();
    let floor = independent.max(if_groups_were_copies / groups.cbrt());
    Some(margin(jackknife, freedom)?.max(margin(floor, groups - 1.0)?))
}

/// Of the log-likelihood, by intercept and slope: the gradient, then the upper triangle of the
/// negated Hessian.
#[derive(Clone, Copy)]
struct Derivatives([f64; 5]);

impl Derivatives {
    fn at([intercept, slope]: [f64; 2], rows: &[Forecast]) -> Self {
        let [mut g0, mut g1, mut h00, mut h01, mut h11] = [0.0; 5];
        for row in rows {
            let stated = (row.probability).clamp(PROBABILITY_FLOOR, 1.0 - PROBABILITY_FLOOR);
            let logit = (stated / (1.0 - stated)).ln();
            let p = 1.0 / (1.0 + f64::exp(-intercept - slope * logit));
            let (residual, curvature) = (f64::from(row.happened) - p, p * (1.0 - p));
            g0 += residual;
            g1 += residual * logit;
            h00 += curvature;
            h01 += curvature * logit;
            h11 += curvature * logit * logit;
        }
        Self([g0, g1, h00, h01, h11])
    }

    fn without(self, part: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] - part.0[i]))
    }

    /// The step in intercept and slope; `None` if the logits hardly vary.
    fn newton_step(self) -> Option<[f64; 2]> {
        let [g0, g1, h00, h01, h11] = self.0;
        let determinant = h00 * h11 - h01 * h01;
        (determinant > 1e-10 * h00 * h11).then(|| {
            [
                (h11 * g0 - h01 * g1) / determinant,
                (h00 * g1 - h01 * g0) / determinant,
            ]
        })
    }

    /// For independent rows.
    fn slope_variance(self) -> f64 {
        let [_, _, h00, h01, h11] = self.0;
        h00 / (h00 * h11 - h01 * h01)
    }
}
