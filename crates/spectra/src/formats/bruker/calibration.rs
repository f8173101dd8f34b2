//! Time of flight to m/z. The relations are those found by the authors of readBrukerFlexData.

use super::parameters::Parameters;
use crate::formats::refusal::excerpt;

const QUADRATIC_TAG: &str = "CTOFCalibrationConstants";
const CUBIC_TAG: &str = "V1.0CTOF2CalibrationConstants";
/// Real corrections have up to 11 coefficients.
const MOST_COEFFICIENTS: f64 = 64.0;

/// t = cubic·x³ + quadratic·x² + linear·x + offset in ns, where x² = m/z + shift.
#[derive(Clone, Debug)]
pub(super) struct Calibration {
    offset: f64,
    linear: f64,
    quadratic: f64,
    cubic: f64,
    shift: f64,
    correction: Option<Correction>,
}

impl Calibration {
    pub fn new(parameters: &Parameters) -> Result<Self, String> {
        let mut words = parameters.text("NTBCal").split_whitespace();
        if let Some(tag) = words.find(|word| word.contains("CalibrationConstants"))
            && !tag.ends_with(QUADRATIC_TAG)
            && tag != CUBIC_TAG
        {
            return Err(format!(
                "acqu has a calibration of unknown kind, {}; export the spectrum as mzML",
                excerpt(tag)
            ));
        }
        let constants = parameters.numbers_after("NTBCal", CUBIC_TAG);
        let [ml1, offset, quadratic, cubic, shift] = match constants.as_deref() {
            Some(&[_, _, ml2, ml1, ml3, cubic, shift, ..]) => [ml1, ml2, ml3, cubic, shift],
            Some(_) => return Err("acqu's cubic calibration in NTBCal is incomplete".into()),
            None => {
                let [ml1, ml2, ml3] = ["ML1", "ML2", "ML3"].map(|key| parameters.number(key));
                [ml1?, ml2?, ml3?, 0.0, 0.0]
            }
        };
        if ml1 <= 0.0 {
            return Err(format!(
                "acqu gives ML1 = {ml1}: the spectrum is not calibrated"
            ));
        }
        Ok(Self {
            offset,
            linear: (1e12 / ml1).sqrt(),
            quadratic,
            cubic,
            shift,
            correction: Correction::new(parameters)?,
        })
    }

    /// Whether an ion of positive mass can arrive at this time.
    pub fn is_physical(&self, time: f64) -> bool {
        time > self.offset && self.mz(time) > 0.0
    }

    pub fn times_to_mz(&self, values: &mut [f64]) {
        for value in values.iter_mut() {
            *value = self.mz(*value);
        }
    }

    pub fn correct(&self, mz: &mut [f64]) {
        if let Some(correction) = &self.correction {
            correction.apply(mz);
        }
    }

    #[inline]
    fn mz(&self, time: f64) -> f64 {
        let (a, b, c, flight) = (self.cubic, self.quadratic, self.linear, time - self.offset);
        // This form of the quadratic's root stays accurate as `b` tends to zero.
        let mut x = 2.0 * flight / (c + (c * c + 4.0 * b * flight).sqrt());
        if a != 0.0 {
            // The cubic term moves the root by about 0.1%, and each Newton step squares the error.
            for _ in 0..4 {
                x -= (((a * x + b) * x + c) * x - flight) / ((3.0 * a * x + 2.0 * b) * x + c);
            }
        }
        x * x - self.shift
    }
}

/// High-precision calibration (HPC): a polynomial in m/z, subtracted within a range.
#[derive(Clone, Debug)]
struct Correction {
    low: f64,
    high: f64,
    /// In ascending power.
    coefficients: Vec<f64>,
}

impl Correction {
    fn new(parameters: &Parameters) -> Result<Option<Self>, String> {
        let [low, high, order] =
            ["HPClBLo", "HPClBHi", "HPClOrd"].map(|key| parameters.number(key).unwrap_or(0.0));
        if parameters.text("HPClUse") != "yes" || low.min(high).min(order) <= 0.0 {
            return Ok(None);
        }
        match parameters
            .numbers_after("HPCStr", "V1.0VectorDouble")
            .as_deref()
        {
            Some([count, listed @ ..]) if *count <= MOST_COEFFICIENTS.min(listed.len() as f64) => {
                Ok(Some(Self {
                    low,
                    high,
                    coefficients: listed[..*count as usize].to_vec(),
                }))
            }
            _ => Err("acqu turns HPC on, but HPCStr lacks its coefficients".into()),
        }
    }

    fn apply(&self, mz: &mut [f64]) {
        for mass in mz
            .iter_mut()
            .filter(|mass| (self.low..=self.high).contains(mass))
        {
            let terms = self.coefficients.iter().rev();
            *mass -= terms.fold(0.0, |sum, coefficient| sum * *mass + coefficient);
        }
    }
}
