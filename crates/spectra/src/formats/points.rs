//! The numbers in a file, before they are known to be a sound spectrum.

use crate::spectrum::Spectrum;
use crate::warning::Warning;

/// Pairs of m/z and intensity as a file lists them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Points {
    pub mz: Vec<f64>,
    pub intensity: Vec<f64>,
    pub remarks: Remarks,
}

/// What a file says beside its points.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Remarks {
    pub warnings: Vec<Warning>,
    pub position: Option<String>,
    pub plate: Option<String>,
    pub acquired: Option<String>,
    /// It has the header of DRIAMS's `preprocessed` files.
    pub has_preprocessed_header: bool,
}

impl Points {
    pub fn new(mz: Vec<f64>, intensity: Vec<f64>) -> Self {
        Self {
            mz,
            intensity,
            remarks: Remarks::default(),
        }
    }

    /// A few NaN rows, as some DRIAMS files have, are left out.
    pub fn into_spectrum(mut self) -> Result<(Spectrum, Remarks), String> {
        self.drop_missing()?;
        let spectrum = Spectrum::new(self.mz, self.intensity).map_err(|error| error.to_string())?;
        Ok((spectrum, self.remarks))
    }

    pub fn sort(&mut self) {
        if !self.mz.is_sorted() {
            let mut pairs: Vec<_> = self.pairs().collect();
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            (self.mz, self.intensity) = pairs.into_iter().unzip();
        }
    }

    fn drop_missing(&mut self) -> Result<(), String> {
        let sound = |(mz, intensity): &(f64, f64)| mz.is_finite() & intensity.is_finite();
        let missing: usize = pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                self.mz
                    .iter()
                    .zip(&self.intensity)
                    .map(|(&mz, &intensity)| usize::from(!sound(&(mz, intensity))))
                    .sum()
            },
        );
        let all = self.mz.len();
        if missing == 0 {
            return Ok(());
        }
        let first = self.pairs().take_while(sound).count() + 1;
        if missing * 100 > all {
            return Err(format!(
                "{missing} of {all} points are NaN or infinite, first point {first}; export the spectrum again"
            ));
        }
        (self.mz, self.intensity) = self.pairs().filter(sound).unzip();
        self.remarks.warnings.push(Warning::MissingPoints {
            missing,
            all,
            first,
        });
        Ok(())
    }

    fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.mz.iter().copied().zip(self.intensity.iter().copied())
    }
}
