//! What a spectrum must reach, learned from known ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::checker::Checked;
use crate::fault::Fault;
use crate::fence::{Fence, median, rounded};
use crate::peaks::Form;
use crate::reference::GROUPS_TO_SHARE;

/// However alike the known spectra are, these shares of the weakest class's median always pass.
const PEAKS_SHARE: f64 = 0.5;
const HIGHEST_MZ_SHARE: f64 = 0.6;
const RANGE_SHARE: f64 = 0.85;
const SIGNAL_TO_NOISE_SHARE: f64 = 1.0 / 3.0;
/// As does this mass error, and this much less agreement than the median.
const MASS_ERROR_PPM: f64 = 500.0;
const AGREEMENT_MARGIN: f64 = 0.25;
/// The limit on agreement where fewer spectra than this had replicates.
const FEWEST_REPLICATES: usize = 10;
const USUAL_AGREEMENT: f64 = 0.5;
/// The share of the expected range that must be covered where no spectra are known.
const RANGE_SHARE_UNTAUGHT: f64 = 0.75;

/// The least that each figure may be, and the largest mass error. A limit of 0 checks nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are named as the figures are")]
pub struct Limits {
    pub peaks: usize,
    pub highest_mz: f64,
    pub range_covered: f64,
    pub signal_to_noise: f64,
    pub mass_error_ppm: f64,
    pub replicate_agreement: f64,
}

/// A known spectrum, with its class and group.
pub(crate) struct Known<'a> {
    pub checked: &'a Checked,
    pub class: Option<usize>,
    pub group: usize,
}

impl Limits {
    /// Where only the share of the range that training covered is known.
    pub(crate) fn untaught(form: Form, range_covered: f64) -> Self {
        Self {
            peaks: 0,
            highest_mz: 0.0,
            range_covered: match form {
                Form::Profile => rounded(RANGE_SHARE_UNTAUGHT * range_covered, 3),
                _ => 0.0,
            },
            signal_to_noise: 0.0,
            mass_error_ppm: 0.0,
            replicate_agreement: USUAL_AGREEMENT,
        }
    }

    /// With `admits_most`, about 1% of the `known` spectra fail, besides any failed spots.
    pub(crate) fn fit(form: Form, known: &[Known], admits_most: bool) -> Self {
        let fence = Fence {
            groups: BTreeSet::from_iter(known.iter().map(|it| it.group)).len(),
            admits_most,
        };
        let classes = large_classes(known);
        // The lowest value that passes, and the weakest class's median. Figures vary by factors.
        let least = |figure: fn(&Checked) -> Option<f64>, share: f64| {
            let logarithm = |it: &Known| figure(it.checked).map(|value| value.max(1e-3).ln());
            let mut all = Vec::from_iter(known.iter().filter_map(logarithm));
            let Some(usual) = median(&mut all) else {
                return (0.0, 0.0);
            };
            let of_class = |own: &Vec<&Known>| {
                median(&mut Vec::from_iter(
                    own.iter().copied().filter_map(logarithm),
                ))
            };
            let weakest = classes.iter().filter_map(of_class).fold(usual, f64::min);
            let distances = Vec::from_iter(all.iter().map(|value| usual - value));
            let reach = fence.reach(&distances, usual - weakest - share.ln());
            ((usual - reach).exp(), weakest.exp())
        };
        let (peaks, weakest) = least(|it| Some(it.measured.count as f64), PEAKS_SHARE);
        // A small count varies by its root, and the other figures of so few peaks say little.
        let peaks = peaks.min(weakest - 2.0 * weakest.sqrt()).max(0.0) as usize;
        let of_peaks = |figure, share| match peaks {
            0 => 0.0,
            _ => least(figure, share).0.floor(),
        };
        Self {
            peaks,
            highest_mz: of_peaks(|it| it.measured.highest_mz, HIGHEST_MZ_SHARE),
            signal_to_noise: of_peaks(|it| it.measured.signal_to_noise, SIGNAL_TO_NOISE_SHARE),
            range_covered: match form {
                Form::Profile => rounded(
                    least(|it| Some(it.measured.range_covered), RANGE_SHARE).0,
                    3,
                ),
                // A list does not say where the instrument looked.
                _ => 0.0,
            },
            mass_error_ppm: largest_mass_error(known, fence),
            replicate_agreement: least_agreement(known, fence),
        }
    }

    /// The more lenient of each limit.
    pub(crate) fn loosened_to(self, other: &Self) -> Self {
        Self {
            peaks: self.peaks.min(other.peaks),
            highest_mz: self.highest_mz.min(other.highest_mz),
            range_covered: self.range_covered.min(other.range_covered),
            signal_to_noise: self.signal_to_noise.min(other.signal_to_noise),
            mass_error_ppm: self.mass_error_ppm.max(other.mass_error_ppm),
            replicate_agreement: self.replicate_agreement.min(other.replicate_agreement),
        }
    }

    /// Every check that a spectrum fails, but for those that a cut range or a lack of peaks explains.
    pub(crate) fn faults(&self, checked: &Checked) -> Vec<Fault> {
        let own = &checked.measured;
        let below = |found: Option<f64>, limit: f64| Some((found.filter(|&it| it < limit)?, limit));
        let cut = below(Some(own.range_covered), self.range_covered)
            .map(|(found, limit)| Fault::CutRange { found, limit });
        let few = (own.count < self.peaks).then_some(Fault::FewPeaks {
            found: own.count,
            limit: self.peaks,
        });
        let light = below(own.highest_mz, self.highest_mz)
            .map(|(found, limit)| Fault::NoHeavyPeaks { found, limit });
        let noisy = below(own.signal_to_noise, self.signal_to_noise)
            .map(|(found, limit)| Fault::Noisy { found, limit });
        let limit = self.mass_error_ppm;
        let shifted = (checked.mass_error_ppm)
            .filter(|found| limit > 0.0 && found.abs() > limit)
            .map(|found| Fault::Shifted { found, limit });
        Vec::from_iter(
            [cut.or(few).or(light), noisy, shifted]
                .into_iter()
                .flatten(),
        )
    }
}

/// The spectra of each class that has enough groups for its median to be no accident.
fn large_classes<'a>(known: &'a [Known]) -> Vec<Vec<&'a Known<'a>>> {
    let mut classes = BTreeMap::<usize, Vec<&Known>>::new();
    for (class, one) in known.iter().filter_map(|one| Some((one.class?, one))) {
        classes.entry(class).or_default().push(one);
    }
    let is_large = |own: &Vec<&Known>| {
        BTreeSet::from_iter(own.iter().map(|it| it.group)).len() >= GROUPS_TO_SHARE
    };
    classes.into_values().filter(is_large).collect()
}

fn largest_mass_error(known: &[Known], fence: Fence) -> f64 {
    let errors = known.iter().filter_map(|it| it.checked.mass_error_ppm);
    // A reference of few groups has an error of its own, which its own spectra do not show.
    let classes = BTreeSet::from_iter(known.iter().map(|it| it.class)).len();
    let own_share = match fence.admits_most {
        true => (classes as f64 / fence.groups.max(1) as f64).min(1.0),
        false => 0.0,
    };
    let unseen = (1.0 - own_share.min(0.5)).recip();
    let sizes = Vec::from_iter(errors.map(|error| unseen * error.abs()));
    fence
        .reach(&sizes, MASS_ERROR_PPM * (1.0 + own_share).sqrt())
        .ceil()
}

fn least_agreement(known: &[Known], fence: Fence) -> f64 {
    let mut values = Vec::from_iter(known.iter().filter_map(|it| it.checked.agreement));
    let Some(usual) = median(&mut values).filter(|_| values.len() >= FEWEST_REPLICATES) else {
        return USUAL_AGREEMENT;
    };
    let distances = Vec::from_iter(values.iter().map(|value| usual - value));
    rounded(usual - fence.reach(&distances, AGREEMENT_MARGIN), 2).max(0.0)
}

/// Those that check anything, in words.
impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            peaks,
            highest_mz,
            range_covered,
            signal_to_noise,
            mass_error_ppm,
            replicate_agreement,
        } = *self;
        let percent = 100.0 * range_covered;
        let all = [
            (peaks as f64, format!("{peaks} peaks")),
            (highest_mz, format!("a peak above m/z {highest_mz}")),
            (range_covered, format!("{percent:.0}% of the mass range")),
            (
                signal_to_noise,
                format!("signal to noise {signal_to_noise}"),
            ),
            (
                mass_error_ppm,
                format!("masses within {mass_error_ppm} ppm"),
            ),
            (
                replicate_agreement,
                format!("replicate agreement {replicate_agreement}"),
            ),
        ];
        let used = all.into_iter().filter(|(limit, _)| *limit > 0.0);
        f.write_str(&Vec::from_iter(used.map(|(_, words)| words)).join(", "))
    }
}
