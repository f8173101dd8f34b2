//! Prints the processor's peak `f32` operations a second, on all cores, for the speed benchmark.

use std::hint::black_box;
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};

/// Fused multiply-adds that never leave the registers, in enough chains to fill every unit.
struct Chains;

impl WithSimd for Chains {
    /// The operations done.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        const STEPS: usize = 5_000_000;
        let [factor, term] = black_box([simd.splat_f32s(0.5); 2]);
        let mut chains = black_box([term; 14]);
        for _ in 0..STEPS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f32s(*chain, factor, term);
            }
        }
        2 * STEPS * black_box(chains).len() * S::F32_LANES
    }
}

fn main() {
    let rate = |_| {
        let start = Instant::now();
        let operations: usize = rayon::broadcast(|_| Arch::new().dispatch(Chains))
            .iter()
            .sum();
        operations as f64 / start.elapsed().as_secs_f64()
    };
    println!("{:.0}", (0..20).map(rate).fold(0.0, f64::max));
}
