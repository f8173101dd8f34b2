//! Calibrating on simulated answers.

use ferulic_answers::{Calibration, ConformalSettings, SetRule};
use ndarray::Array2;
use rand::RngExt;

use crate::simulation::{Answers, mean, names, seeded};

pub fn settings(change: impl FnOnce(&mut ConformalSettings)) -> ConformalSettings {
    let mut settings = ConformalSettings::default();
    change(&mut settings);
    settings
}

impl Answers {
    /// Differs between draws of answers.
    fn seed(&self) -> u64 {
        self.probabilities.column(0).sum().to_bits()
    }

    pub fn calibration(&self) -> Calibration {
        let (classes, rows) = (names(self.probabilities.ncols()), 0..self.labels.len());
        Calibration::new(
            classes,
            self.probabilities.clone(),
            self.labels.clone(),
            self.seed(),
        )
        .and_then(|it| it.with_groups(rows.collect(), self.groups.clone()))
        .unwrap()
    }

    pub fn calibrate(&self, settings: &ConformalSettings) -> SetRule {
        SetRule::new(&self.calibration(), settings).unwrap()
    }

    pub fn sets(&self, rule: &SetRule) -> Array2<bool> {
        let mut random = seeded(self.seed());
        let draws: Vec<f64> = self.labels.iter().map(|_| random.random()).collect();
        rule.sets(&[self.probabilities.view()], &draws)
    }

    /// The share of rows, of one class or of all, whose set holds their label.
    pub fn coverage(&self, sets: &Array2<bool>, class: Option<usize>) -> f64 {
        let rows = self.labels.iter().enumerate();
        let rows = rows.filter(|&(_, &label)| class.is_none_or(|class| class == label));
        mean(rows.map(|(row, &label)| f64::from(sets[[row, label]])))
    }
}
