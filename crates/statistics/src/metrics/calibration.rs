//! Whether stated probabilities match observed frequencies.

const BINS: usize = 15;

/// Single-precision probabilities saturate about here, and a logit must stay finite.
const PROBABILITY_FLOOR: f64 = 1e-7;

/// Correct answers minus their expected number, in equal-width bins of the top probability.
#[derive(Clone, Default)]
pub(super) struct Reliability {
    gaps: [f64; BINS],
    rows: f64,
}

impl Reliability {
    /// The bin of a probability. Each includes its upper edge.
    pub(super) fn bin(probability: f64) -> usize {
        ((probability * BINS as f64).ceil() as usize).clamp(1, BINS) - 1
    }

    pub(super) fn add(&mut self, bin: usize, gap: f64, copies: f64) {
        self.gaps[bin] += copies * gap;
        self.rows += copies;
    }

    /// The expected calibration error.
    pub(super) fn error(&self) -> Option<f64> {
        (self.rows > 0.0).then(|| self.gaps.iter().map(|gap| gap.abs()).sum::<f64>() / self.rows)
    }
}

/// The logistic regression of an outcome on the logit of its stated probability (Cox 1958).
pub(super) struct Slope {
    fitted: f64,
    /// Each row's logit, residual and curvature at the fit.
    terms: Vec<[f64; 3]>,
}

impl Slope {
    /// `None` where no finite slope fits, as when the probabilities separate the outcomes.
    pub(super) fn fit(rows: impl Iterator<Item = (f64, bool)>) -> Option<Self> {
        let rows: Vec<(f64, f64)> = rows
            .map(|(p, happened)| {
                let p = p.clamp(PROBABILITY_FLOOR, 1.0 - PROBABILITY_FLOOR);
                ((p / (1.0 - p)).ln(), f64::from(happened))
            })
            .collect();
        let once = vec![1; rows.len()];
        // From zero, where the curvature is greatest, Newton's steps fall short rather than over.
        let (mut intercept, mut slope) = (0.0, 0.0);
        for _ in 0..30 {
            let term = |&(logit, outcome): &(f64, f64)| {
                let p = 1.0 / (1.0 + f64::exp(-intercept - slope * logit));
                [logit, outcome - p, p * (1.0 - p)]
            };
            let terms: Vec<_> = rows.iter().map(term).collect();
            let step = newton_step(&terms, &once)?;
            if step[0].abs() + step[1].abs() < 1e-9 {
                return Some(Self {
                    fitted: slope,
                    terms,
                });
            }
            intercept += step[0];
            slope += step[1];
        }
        None
    }

    /// The slope for these copies of the rows, by one Newton step from the fit to all of them.
    pub(super) fn estimate(&self, copies: &[u32]) -> Option<f64> {
        Some(self.fitted + newton_step(&self.terms, copies)?[1])
    }
}

/// The step in intercept and slope; `None` if the logits hardly vary.
fn newton_step(terms: &[[f64; 3]], copies: &[u32]) -> Option<[f64; 2]> {
    let [mut g0, mut g1, mut h00, mut h01, mut h11] = [0.0; 5];
    for (&[logit, residual, curvature], &copies) in terms.iter().zip(copies) {
        let (residual, curvature) = (f64::from(copies) * residual, f64::from(copies) * curvature);
        g0 += residual;
        g1 += residual * logit;
        h00 += curvature;
        h01 += curvature * logit;
        h11 += curvature * logit * logit;
    }
    let determinant = h00 * h11 - h01 * h01;
    (determinant > 1e-10 * h00 * h11).then(|| {
        [
            (h11 * g0 - h01 * g1) / determinant,
            (h00 * g1 - h01 * g0) / determinant,
        ]
    })
}
