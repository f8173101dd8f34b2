//! Winograd's minimal filtering in one dimension (Lavin and Gray, 2016).
//!
//! A tile of `POINTS` inputs gives `POINTS + 1 - taps` outputs for one multiplication at each point.
//! The points are 0, pairs ±a, and infinity, in that order. A pair shares the even and the odd half
//! of its sums. Transformed tiles are stored point by point, so each point is one matrix product.

use std::sync::LazyLock;

use crate::memory::LINE;
use crate::product::Matrix;
use crate::simd::{across, dispatch, splat};
use crate::strided::Strided;

/// Nearly closed under reciprocals, which keeps the powers, and so the rounding error, small.
const MAGNITUDES: [f64; 5] = [0.375, 0.6875, 1.0, 1.5, 2.625];
const PAIRS: usize = MAGNITUDES.len();
pub(super) const POINTS: usize = 2 * PAIRS + 2;
const INFINITY: usize = POINTS - 1;

/// The most outputs of a tile. Higher powers of the points would cost too much precision.
const LONGEST: usize = 9;

struct Tables {
    /// Coefficients of `Π (u - a²)`, lowest power first.
    ends: [f32; PAIRS + 1],
    /// The same without each pair's own factor.
    pairs: [[f32; PAIRS]; PAIRS],
    /// `powers[n][pair]` is `aⁿ`.
    powers: [[f32; PAIRS]; POINTS],
    /// `filter[point][tap]` is the point's power over its distances to the other finite points.
    filter: [[f32; POINTS]; INFINITY],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let product_without = |skipped: Option<usize>| {
        let mut coefficients = [0.0; PAIRS + 1];
        coefficients[0] = 1.0;
        for pair in (0..PAIRS).filter(|&pair| Some(pair) != skipped) {
            for power in (0..=PAIRS).rev() {
                let lower = if power > 0 {
                    coefficients[power - 1]
                } else {
                    0.0
                };
                coefficients[power] = lower - MAGNITUDES[pair].powi(2) * coefficients[power];
            }
        }
        coefficients.map(|coefficient| coefficient as f32)
    };
    let position = |point: usize| match point {
        0 => 0.0,
        _ if point % 2 == 1 => MAGNITUDES[point / 2],
        _ => -MAGNITUDES[point / 2 - 1],
    };
    Tables {
        ends: product_without(None),
        pairs: std::array::from_fn(|pair| {
            std::array::from_fn(|power| product_without(Some(pair))[power])
        }),
        powers: std::array::from_fn(|power| MAGNITUDES.map(|a| a.powi(power as i32) as f32)),
        filter: std::array::from_fn(|point| {
            let others = (0..INFINITY).filter(|&other| other != point);
            let distances: f64 = others
                .map(|other| position(point) - position(other))
                .product();
            std::array::from_fn(|tap| (position(point).powi(tap as i32) / distances) as f32)
        }),
    }
});

/// The algorithm for filters of `taps` taps.
#[derive(Clone, Copy)]
pub(super) struct Winograd {
    taps: usize,
}

/// How far apart to store the points of `size` values each. The extra line spreads them over the
/// sets of the cache.
pub(super) fn point_stride(size: usize) -> usize {
    size.next_multiple_of(LINE) + LINE
}

impl Winograd {
    /// `None` where transforming would cost more than it saves.
    pub fn new(taps: usize, inputs: usize, outputs: usize) -> Option<Self> {
        let saves =
            (POINTS + 1 - LONGEST..=POINTS - 3).contains(&taps) && inputs.min(outputs) >= 16;
        saves.then_some(Self { taps })
    }

    /// Outputs of one tile.
    pub fn length(self) -> usize {
        POINTS + 1 - self.taps
    }

    /// What each tap contributes to the filter's value at each point, as `[point][tap]`.
    pub fn filter_transform(self) -> [[f32; POINTS]; POINTS] {
        let mut factors = [[0.0; POINTS]; POINTS];
        factors[..INFINITY].copy_from_slice(&TABLES.filter);
        factors[INFINITY][self.taps - 1] = 1.0;
        factors
    }

    /// Transforms the tiles that start at every `length()` rows of `signal`.
    pub fn transform_input(self, signal: Matrix, tiles: usize, target: &mut [f32], stride: usize) {
        let (tables, width) = (&*TABLES, signal.columns);
        dispatch!(|simd| for tile in 0..tiles {
            let rows = &signal.values[tile * self.length() * signal.row_stride..];
            let rows = Strided::new(rows, [POINTS, width], signal.row_stride);
            let mut target = Strided::new(&mut target[tile * width..], [POINTS, width], stride);
            across!(simd, width, |lanes| {
                let mut inputs = [splat(simd, 0.0); POINTS];
                for (row, input) in inputs.iter_mut().enumerate() {
                    *input = rows.load(row, lanes);
                }
                let (mut at_zero, mut at_infinity) = (inputs[POINTS - 2], inputs[POINTS - 1]);
                for power in 0..PAIRS {
                    let factor = splat(simd, tables.ends[power]);
                    at_zero = factor.mul_add(inputs[2 * power], at_zero);
                    at_infinity = factor.mul_add(inputs[2 * power + 1], at_infinity);
                }
                target.store(0, lanes, at_zero);
                target.store(INFINITY, lanes, at_infinity);
                for pair in 0..PAIRS {
                    let (mut even, mut odd) = (inputs[POINTS - 2], inputs[POINTS - 3]);
                    for power in 0..PAIRS - 1 {
                        let factor = splat(simd, tables.pairs[pair][power]);
                        even = factor.mul_add(inputs[2 * power + 2], even);
                        odd = factor.mul_add(inputs[2 * power + 1], odd);
                    }
                    let odd = odd * tables.powers[1][pair];
                    target.store(2 * pair + 1, lanes, even + odd);
                    target.store(2 * pair + 2, lanes, even - odd);
                }
            });
        });
    }

    /// Turns products at the points into `rows` rows of `width` that lie `row_stride` apart.
    pub fn transform_output(
        self,
        products: &[f32],
        stride: usize,
        [rows, width]: [usize; 2],
        target: &mut [f32],
        row_stride: usize,
    ) {
        let (tables, length) = (&*TABLES, self.length());
        dispatch!(|simd| for tile in 0..rows.div_ceil(length) {
            let products = Strided::new(&products[tile * width..], [POINTS, width], stride);
            let count = length.min(rows - tile * length);
            let target = &mut target[tile * length * row_stride..];
            let mut target = Strided::new(target, [count, width], row_stride);
            across!(simd, width, |lanes| {
                let mut halves = [[splat(simd, 0.0); PAIRS]; 2];
                let [even, odd] = &mut halves;
                for pair in 0..PAIRS {
                    let plus = products.load(2 * pair + 1, lanes);
                    let minus = products.load(2 * pair + 2, lanes);
                    (even[pair], odd[pair]) = (plus + minus, plus - minus);
                }
                // A fixed bound lets the compiler unroll this and keep the halves in registers.
                for row in 0..LONGEST {
                    if row >= count {
                        break;
                    }
                    let mut value = match row {
                        0 => products.load(0, lanes),
                        _ if row + 1 == length => products.load(INFINITY, lanes),
                        _ => splat(simd, 0.0),
                    };
                    for (pair, half) in halves[row % 2].iter().enumerate() {
                        value = half.mul_add(splat(simd, tables.powers[row][pair]), value);
                    }
                    target.store(row, lanes, value);
                }
            });
        });
    }

    /// The transpose of [`Self::transform_output`], which takes a gradient to the points.
    pub fn transform_gradient(self, gradient: Matrix, target: &mut [f32], stride: usize) {
        let (tables, length, width) = (&*TABLES, self.length(), gradient.columns);
        dispatch!(|simd| for tile in 0..gradient.rows.div_ceil(length) {
            let rows = gradient.rows(tile * length, length);
            let count = rows.rows;
            let rows = Strided::new(rows.values, [count, width], rows.row_stride);
            let mut target = Strided::new(&mut target[tile * width..], [POINTS, width], stride);
            across!(simd, width, |lanes| {
                let mut halves = [[splat(simd, 0.0); PAIRS]; 2];
                let mut last = splat(simd, 0.0);
                for row in 0..LONGEST {
                    if row >= count {
                        break;
                    }
                    let value = rows.load(row, lanes);
                    for (pair, half) in halves[row % 2].iter_mut().enumerate() {
                        *half = value.mul_add(splat(simd, tables.powers[row][pair]), *half);
                    }
                    if row + 1 == length {
                        last = value;
                    }
                }
                target.store(0, lanes, rows.load(0, lanes));
                target.store(INFINITY, lanes, last);
                for (pair, &even) in halves[0].iter().enumerate() {
                    let odd = halves[1][pair];
                    target.store(2 * pair + 1, lanes, even + odd);
                    target.store(2 * pair + 2, lanes, even - odd);
                }
            });
        });
    }
}
