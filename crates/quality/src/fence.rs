//! How far from the usual a figure may lie, given how far the known spectra's do.

/// Standard deviations to the fence. Beyond it lie 0.35% of a normal distribution on each side.
const DEVIATIONS: f64 = 2.7;
/// The standard deviation of a normal distribution over its median absolute deviation.
const PER_MEDIAN_DEVIATION: f64 = 1.4826;
/// Values beyond this many such deviations are left out of the standard deviation.
const INLIERS: f64 = 3.5;
/// One training spectrum in so many may fail each check, so that about 1% fail any.
const FAILING_ONE_IN: usize = 400;
/// Up to one in so many, spectra beyond twice the fence are failed spots. More are a kind of their own.
const FAILED_SPOTS_ONE_IN: usize = 10;
/// Keeps a limit clear of spectra that all have nearly one value, as one instrument's range.
const CLEARANCE: f64 = 1.02;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fence {
    /// The independent groups behind the values.
    pub groups: usize,
    /// Whether the spectra are to count as ordinary, as a model's training spectra do.
    pub admits_most: bool,
}

impl Fence {
    /// The largest distance that passes. `distances` are from the usual value, positive where worse.
    /// Anything within `margin` passes, since one day's spectra do not show what days differ by.
    pub fn reach(self, distances: &[f64], margin: f64) -> f64 {
        let mut sizes = Vec::from_iter(distances.iter().map(|distance| distance.abs()));
        let bound = INLIERS * PER_MEDIAN_DEVIATION * median(&mut sizes).unwrap_or_default();
        sizes.retain(|&size| size <= bound);
        let variance =
            sizes.iter().map(|size| size * size).sum::<f64>() / sizes.len().max(1) as f64;
        // To first order, Student's t and the error of the centre.
        let doubt = 1.0 + (DEVIATIONS.powi(2) + 3.0) / (4.0 * self.groups.max(1) as f64);
        let fence = margin.max(DEVIATIONS * doubt * variance.sqrt());
        if !self.admits_most {
            return fence;
        }
        let mut worst_first = distances.to_vec();
        worst_first.sort_unstable_by(|a, b| b.total_cmp(a));
        let gross = worst_first.partition_point(|&distance| distance > 2.0 * fence);
        let failed_spots = match gross <= distances.len().div_ceil(FAILED_SPOTS_ONE_IN) {
            true => gross,
            false => 0,
        };
        let worst = worst_first.get(failed_spots + distances.len().div_ceil(FAILING_ONE_IN));
        fence.max(CLEARANCE * worst.unwrap_or(&0.0))
    }
}

/// The middle value, the higher of an even number. It reorders `values`.
pub(crate) fn median<T: Copy + Into<f64>>(values: &mut [T]) -> Option<T> {
    let (middle, order) = (values.len() / 2, |a: &T, b: &T| {
        (*a).into().total_cmp(&(*b).into())
    });
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, order).1)
}

pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    let unit = 10_f64.powi(decimals);
    // Adding 0 makes the two zeros one.
    (value * unit).round() / unit + 0.0
}

/// At most `most` of `items`, evenly spaced.
pub(crate) fn thinned<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = items.len().min(most);
    (0..count).map(move |at| &items[at * items.len() / count])
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRAINING: Fence = Fence {
        groups: 1000,
        admits_most: true,
    };

    fn with_outliers(count: usize, distance: f64) -> Vec<f64> {
        let ordinary = (count..1000).map(|at| (at % 21) as f64 / 100.0 - 0.1);
        ordinary.chain(vec![distance; count]).collect()
    }

    #[test]
    fn failed_spots_in_training_do_not_blunt_a_limit_and_a_second_instrument_does() {
        assert_eq!(TRAINING.reach(&with_outliers(80, 3.0), 0.5), 0.5);
        assert!(TRAINING.reach(&with_outliers(300, 3.0), 0.5) > 3.0);
    }

    #[test]
    fn a_long_tail_passes_in_training_and_stands_out_among_peers() {
        let distances = with_outliers(30, 0.8);
        let peers = Fence {
            admits_most: false,
            ..TRAINING
        };
        assert!(TRAINING.reach(&distances, 0.5) > 0.8);
        assert_eq!(peers.reach(&distances, 0.5), 0.5);
    }

    #[test]
    fn without_spread_or_without_values_the_margin_stands() {
        for distances in [&[][..], &[0.0], &[0.0; 50]] {
            assert_eq!(TRAINING.reach(distances, 0.5), 0.5);
        }
    }
}
