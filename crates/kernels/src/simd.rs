//! Run-time choice of the instruction set, and vectors that read like numbers.

use std::ops::{Add, Div, Mul, Sub};

use pulp::{Arch, Simd, bytemuck};

/// The best instruction set of this processor, or the one that a test has chosen.
#[inline]
pub(crate) fn instruction_set() -> Arch {
    #[cfg(test)]
    if let Some(chosen) = crate::tests::INSTRUCTION_SET.get() {
        return chosen;
    }
    Arch::new()
}

/// Compiles `body` once for each instruction set, and runs the best one.
///
/// Whatever the body calls with `simd` must be `#[inline(always)]`, or it is compiled without
/// vector instructions. For the same reason, prefer loops to closures there, and index
/// arrays of registers: `zip` is not always inlined, which forces them into memory.
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        match $crate::simd::instruction_set() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $simd.vectorize($crate::simd::once(
                #[inline(always)]
                move || $body,
            )),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $simd.vectorize($crate::simd::once(
                #[inline(always)]
                move || $body,
            )),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $simd.vectorize($crate::simd::once(
                #[inline(always)]
                move || $body,
            )),
            _ => {
                let $simd = pulp::Scalar;
                $body
            }
        }
    };
}
pub(crate) use dispatch;

/// Makes a closure `FnOnce` and no more. Otherwise pulp calls it through a shim that is not inlined,
/// and it runs without vector instructions, a hundred times slower.
#[inline(always)]
pub(crate) fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// One register of `f32` values.
#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd> {
    pub simd: S,
    pub values: S::f32s,
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> Vector<S> {
    let values = simd.splat_f32s(value);
    Vector { simd, values }
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    fn with(self, values: S::f32s) -> Self {
        Self { values, ..self }
    }

    /// The compiler knows the answer, so asking costs nothing.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn avx512(self) -> Option<pulp::x86::V4> {
        (&self.simd as &dyn std::any::Any).downcast_ref().copied()
    }

    /// `self * factor + term`, in one instruction where there is one.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let simd = self.simd;
        self.with(simd.mul_add_e_f32s(self.values, factor.values, term.values))
    }

    /// `then` in the lanes where `self > bound`; `otherwise` in the rest, NaN included.
    #[inline(always)]
    pub fn if_above(self, bound: Self, then: Self, otherwise: Self) -> Self {
        let above = self.simd.greater_than_f32s(self.values, bound.values);
        self.with(self.simd.select_f32s(above, then.values, otherwise.values))
    }

    /// Unlike the processors' own maximum this always keeps a NaN, so a diverged network shows.
    #[inline(always)]
    pub fn at_least(self, floor: Self) -> Self {
        floor.if_above(self, floor, self)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        // pulp's own `abs_f32s` is not inlined.
        let simd = self.simd;
        let bits = simd.transmute_u32s_f32s(self.values);
        self.with(simd.transmute_f32s_u32s(simd.and_u32s(bits, simd.splat_u32s(u32::MAX >> 1))))
    }

    /// `self / (sqrt(square) + floor)` for a positive `square`, within 1.3e-4 of its value.
    ///
    /// AVX-512's divider takes 30 cycles for that, and its two 14-bit estimates take five.
    #[inline(always)]
    pub fn over_root(self, square: Self, floor: f32) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(wide) = self.avx512() {
            let inverse_root = wide
                .avx512f
                ._mm512_rsqrt14_ps(bytemuck::cast(square.values));
            let floor = splat(self.simd, floor);
            let sum = square.mul_add(self.with(bytemuck::cast(inverse_root)), floor);
            let inverse = wide.avx512f._mm512_rcp14_ps(bytemuck::cast(sum.values));
            return self * self.with(bytemuck::cast(inverse));
        }
        self / (self.with(self.simd.sqrt_f32s(square.values)) + floor)
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.simd.reduce_sum_f32s(self.values)
    }

    /// `2^self` for `self` below 127, within 3e-7 of its value.
    ///
    /// It levels off at `2^-64`, so that products of results stay clear of slow subnormal numbers.
    #[inline(always)]
    pub fn exp2(self) -> Self {
        // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits, here with the
        // exponent's bias.
        const ROUNDER: f32 = 12_582_912.0 + 127.0;
        // Minimax fit of 2^f for f within ±1/2, highest power first.
        const FIT: [f32; 6] = [
            0.0013277939,
            0.009675758,
            0.055507097,
            0.24022114,
            0.69314694,
            1.0000001,
        ];
        let simd = self.simd;
        let power = self.at_least(splat(simd, -64.0));
        #[cfg(target_arch = "x86_64")]
        if let Some(wide) = self.avx512() {
            // The same fit for f from 0 to 1, since one instruction each takes off and puts back
            // the floor.
            const FIT: [f32; 6] = [
                0.0018775767,
                0.008989341,
                0.055826318,
                0.24015361,
                0.6931531,
                0.99999994,
            ];
            const DOWNWARDS: i32 = 9;
            let power = bytemuck::cast(power.values);
            let fraction = wide.avx512dq._mm512_reduce_ps::<DOWNWARDS>(power);
            let value = self.with(bytemuck::cast(fraction)).polynomial(FIT);
            let scaled = wide
                .avx512f
                ._mm512_scalef_ps(bytemuck::cast(value.values), power);
            return self.with(bytemuck::cast(scaled));
        }
        let rounded = power + ROUNDER;
        let bits = simd.transmute_u32s_f32s(rounded.values);
        let whole = simd.transmute_f32s_u32s(simd.wrapping_dyn_shl_u32s(bits, simd.splat_u32s(23)));
        (power - (rounded - ROUNDER)).polynomial(FIT) * self.with(whole)
    }

    /// Horner's rule, highest power first.
    #[inline(always)]
    pub fn polynomial<const TERMS: usize>(self, coefficients: [f32; TERMS]) -> Self {
        let mut value = splat(self.simd, coefficients[0]);
        for &coefficient in &coefficients[1..] {
            value = value.mul_add(self, splat(self.simd, coefficient));
        }
        value
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $operator for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$instruction(self.values, other.values))
            }
        }

        impl<S: Simd> $operator<f32> for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(splat(self.simd, other))
            }
        }
    )*};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

/// The positions of a row that one register covers: all its lanes, or fewer at the row's end.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd> {
    pub simd: S,
    pub start: usize,
    pub count: usize,
}

impl<S: Simd> Lanes<S> {
    /// Unused lanes are zero.
    #[inline(always)]
    pub fn load(self, row: &[f32]) -> Vector<S> {
        self.load_at(row, 0)
    }

    /// Loads from the row that starts at `offset`.
    #[inline(always)]
    pub fn load_at(self, rows: &[f32], offset: usize) -> Vector<S> {
        let start = offset + self.start;
        self.read(&rows[start..start + self.count])
    }

    /// Loads from exactly these lanes' part of a row.
    #[inline(always)]
    pub fn read(self, part: &[f32]) -> Vector<S> {
        let simd = self.simd;
        let values = if self.count == S::F32_LANES {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(part))
        } else {
            simd.partial_load_f32s(part)
        };
        Vector { simd, values }
    }

    #[inline(always)]
    pub fn store(self, row: &mut [f32], vector: Vector<S>) {
        self.store_at(row, 0, vector);
    }

    /// Stores into the row that starts at `offset`.
    #[inline(always)]
    pub fn store_at(self, rows: &mut [f32], offset: usize, vector: Vector<S>) {
        let start = offset + self.start;
        self.write(&mut rows[start..start + self.count], vector);
    }

    /// Stores into exactly these lanes' part of a row.
    #[inline(always)]
    pub fn write(self, part: &mut [f32], vector: Vector<S>) {
        if self.count == S::F32_LANES {
            part.copy_from_slice(bytemuck::cast_slice(&[vector.values]));
        } else {
            self.simd.partial_store_f32s(part, vector.values);
        }
    }

    #[inline(always)]
    pub fn zero_unused(self, vector: Vector<S>) -> Vector<S> {
        if self.count == S::F32_LANES {
            return vector;
        }
        let used = self.simd.mask_between_m32s(0, self.count as u32).mask();
        let zero = self.simd.splat_f32s(0.0);
        vector.with(self.simd.select_f32s(used, vector.values, zero))
    }

    /// Adds `vector` to what `row` holds.
    #[inline(always)]
    pub fn add_to(self, row: &mut [f32], vector: Vector<S>) {
        self.store(row, self.load(row) + vector);
    }
}

#[inline(always)]
pub(crate) fn lane_count<S: Simd>(_: S) -> usize {
    S::F32_LANES
}

/// Runs `body` on each register's worth of a row of `width` values.
///
/// The body is compiled twice, so that whole registers pay nothing for a part-filled last one.
macro_rules! across {
    ($simd:expr, $width:expr, |$lanes:ident| $body:expr) => {{
        let (simd, width) = ($simd, $width);
        let count = $crate::simd::lane_count(simd);
        let whole = width / count;
        for register in 0..whole {
            let start = register * count;
            let $lanes = $crate::simd::Lanes { simd, start, count };
            $body;
        }
        if width % count != 0 {
            let (start, count) = (whole * count, width % count);
            let $lanes = $crate::simd::Lanes { simd, start, count };
            $body;
        }
    }};
}
pub(crate) use across;
