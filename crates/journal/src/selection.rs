//! Whether the confirmed answers can stand for all of them.

use ferulic_tables::name_some;

use crate::history::{History, Issued};
use crate::terms::Terms;

/// Answers are compared within stretches of this length, since both the share that is referred and
/// the share that is confirmed change with time.
const STRETCH: usize = 100;
/// Reported and referred answers are confirmed alike if neither is so much less likely to be.
const ALIKE: f64 = 0.75;
/// In standard errors.
const BEYOND_CHANCE: f64 = 3.0;

/// Which of one target's confirmed answers are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sample {
    /// All, since being referred has no bearing on being confirmed.
    Fair,
    /// It has, but not among those that were drawn at random. So only those.
    Drawn,
    /// All, for want of a fair sample.
    Selected,
}

impl Sample {
    /// For each target.
    pub fn of(history: &History, terms: &Terms) -> Vec<Self> {
        let mut tallies = vec![[Tally::default(); 2]; terms.model.targets.len()];
        let is_scored = |it: &&Issued| it.referral.is_none_or(|it| it.is_doubt());
        for answer in history.issued.iter().filter(is_scored) {
            let own = &mut tallies[answer.target][..=usize::from(answer.is_drawn)];
            own.iter_mut().for_each(|tally| tally.add(answer));
        }
        let sample = |both: [Tally; 2]| match both.map(Tally::closed) {
            [all, _] if all.are_alike() || !all.is_beyond_chance() => Self::Fair,
            [_, drawn] if drawn.are_alike() => Self::Drawn,
            _ => Self::Selected,
        };
        tallies.into_iter().map(sample).collect()
    }

    pub fn holds(self, answer: &Issued) -> bool {
        self != Self::Drawn || answer.is_drawn
    }

    /// A sentence for the targets that have this sample, if any do and it needs one.
    pub fn note(self, samples: &[Self], terms: &Terms) -> Option<String> {
        let own = terms
            .model
            .targets
            .iter()
            .zip(samples)
            .filter(|(_, it)| **it == self);
        let own = Vec::from_iter(own.map(|(target, _)| target.name.as_deref()));
        let of = match own.first()? {
            Some(_) => format!(" of {}", name_some(own.iter().flatten())),
            None => String::new(),
        };
        let finding = format!(
            "the confirmed answers{of} look selected, since reported and referred ones are not confirmed alike"
        );
        match self {
            Self::Fair => None,
            Self::Drawn => Some(format!(
                "{finding}; the promises are judged on the marked random sample alone"
            )),
            Self::Selected => Some(format!(
                "{finding}, so what they show may not hold for the others; have the option `confirm_share` mark a random \
                 share of the reported ones, and confirm those and the referred ones"
            )),
        }
    }
}

/// The sums of Mantel and Haenszel's test and risk ratio, over stretches of answers.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// In the open stretch, of the reported and of the referred: all, and the confirmed.
    open: [[f64; 2]; 2],
    /// The confirmed of each kind, weighted by the other kind's share of their stretch.
    confirmed: [f64; 2],
    variance: f64,
}

impl Tally {
    fn add(&mut self, answer: &Issued) {
        let [all, confirmed] = &mut self.open[usize::from(answer.referral.is_some())];
        (*all, *confirmed) = (*all + 1.0, *confirmed + f64::from(answer.is_confirmed));
        if self.open[0][0] + self.open[1][0] >= STRETCH as f64 {
            *self = self.closed();
        }
    }

    fn closed(mut self) -> Self {
        let [[reported, a], [referred, b]] = std::mem::take(&mut self.open);
        let all = reported + referred;
        if all > 1.0 {
            self.confirmed[0] += a * referred / all;
            self.confirmed[1] += b * reported / all;
            self.variance +=
                reported * referred * (a + b) * (all - a - b) / (all * all * (all - 1.0));
        }
        self
    }

    fn are_alike(&self) -> bool {
        let [a, b] = self.confirmed;
        a.min(b) > ALIKE * a.max(b)
    }

    fn is_beyond_chance(&self) -> bool {
        let [a, b] = self.confirmed;
        (a - b).abs() > BEYOND_CHANCE * self.variance.sqrt()
    }
}
