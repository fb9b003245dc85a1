//! The sigmoid and the log loss, from operations that round alike on every processor.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::rows::Fused;

/// Beyond this score the sigmoid counts as 0 or 1.
pub(super) const SATURATION: f32 = 6.0;

/// The sigmoid of the score clamped to ±6, within 1e-6.
#[inline(always)]
pub(super) fn sigmoid<S: Simd>(simd: S, score: f32x16<S>) -> f32x16<S> {
    // sigmoid(x) = 1/2 + tanh(x/2)/2, with tanh's [7/6] Padé approximant.
    const ODD: [f32; 4] = [1.0 / 256.0, 378.0 / 64.0, 17325.0 / 16.0, 135135.0 / 4.0];
    const EVEN: [f32; 4] = [28.0 / 64.0, 3150.0 / 16.0, 62370.0 / 4.0, 135135.0];
    let x = score.max(-SATURATION).min(SATURATION);
    let square = x * x;
    let (mut odd, mut even) = (f32x16::splat(simd, ODD[0]), f32x16::splat(simd, EVEN[0]));
    for power in 1..4 {
        odd = odd.fma(square, ODD[power]);
        even = even.fma(square, EVEN[power]);
    }
    x * odd / even + 0.5
}

/// Sums -ln(p) without a logarithm per term, by keeping the product of all p as a mantissa and
/// a binary exponent in each lane.
#[derive(Clone, Debug)]
pub(crate) struct LossSum {
    mantissas: [f32; 16],
    halvings: [u32; 16],
}

impl Default for LossSum {
    fn default() -> Self {
        Self { mantissas: [1.0; 16], halvings: [0; 16] }
    }
}

impl LossSum {
    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, simd: S, probabilities: f32x16<S>) {
        let product = (f32x16::load_array(simd, self.mantissas) * probabilities).to_bits();
        self.halvings =
            (u32x16::load_array(simd, self.halvings) + 127 - (product >> 23)).to_array();
        self.mantissas = f32x16::from_bits((product & 0x007f_ffff) | 1f32.to_bits()).to_array();
    }

    /// Returns the sum and starts a new one.
    pub fn take(&mut self) -> f64 {
        let Self { mantissas, halvings } = std::mem::take(self);
        let halvings: f64 = halvings.into_iter().map(f64::from).sum();
        halvings * std::f64::consts::LN_2
            - libm::log(mantissas.into_iter().map(f64::from).product())
    }
}
