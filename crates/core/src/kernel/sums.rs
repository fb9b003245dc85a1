//! The sums of the lanes of many blocks at once: first the halves, then neighbours, pair by pair.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256, _mm256_add_ps, _mm256_permute2f128_ps, _mm256_shuffle_ps};

use fearless_simd::{f32x16, prelude::*};

use super::{Block, LANES};

/// Lane `i` of the result is the sum of `partials[i]`. Far cheaper than 16 separate sums.
#[inline(always)]
pub(super) fn sum_each<S: Simd>(simd: S, partials: &[Block; LANES]) -> f32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2().filter(|_| S::f32s::LEN < LANES) {
        let sums = [sum_eight(avx2, &partials[..8]), sum_eight(avx2, &partials[8..])];
        return f32x16::load_array(simd, bytemuck::cast(sums));
    }
    let mut sums = [f32x16::splat(simd, 0.0); 8];
    for pair in 0..8 {
        let (a_low, a_high) = f32x16::load_array_ref(simd, &partials[2 * pair].0).split();
        let (b_low, b_high) = f32x16::load_array_ref(simd, &partials[2 * pair + 1].0).split();
        sums[pair] = a_low.combine(b_low) + a_high.combine(b_high);
    }
    for n_pairs in [4, 2, 1] {
        for pair in 0..n_pairs {
            let (even, odd) = sums[2 * pair].deinterleave(sums[2 * pair + 1]);
            sums[pair] = even + odd;
        }
    }
    sums[0]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// The same sums by shuffles within four lanes. On AVX2 those across them are slow.
    #[inline(always)]
    fn sum_eight(_avx2: Avx2, partials: &[Block]) -> __m256 {
        let fold = |at: usize| {
            let [low, high]: [__m256; 2] = bytemuck::cast(partials[at].0);
            _mm256_add_ps(low, high)
        };
        let neighbours = |a, b| {
            _mm256_add_ps(
                _mm256_shuffle_ps::<0b10_00_10_00>(a, b),
                _mm256_shuffle_ps::<0b11_01_11_01>(a, b),
            )
        };
        let a = neighbours(neighbours(fold(0), fold(1)), neighbours(fold(2), fold(3)));
        let b = neighbours(neighbours(fold(4), fold(5)), neighbours(fold(6), fold(7)));
        _mm256_add_ps(_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b))
    }
);
