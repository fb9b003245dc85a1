//! CBOW with position weights: each input is multiplied, number by number, by a learnt vector for
//! its distance from the centre. The vectors are stored less one, so that they start at zero.

use fearless_simd::{f32x16, prelude::*};

use super::rows::{Fused, Row, load, store};

/// Adds `weight × (1 + position) ⊙ input` to `hidden`.
#[inline(always)]
pub(crate) fn add_positioned<S: Simd>(
    simd: S,
    hidden: Row,
    input: Row,
    position: Row,
    weight: f32,
) {
    for ((hidden, input), position) in hidden.iter().zip(input).zip(position) {
        store(
            hidden,
            ((load(simd, position) + 1.0) * load(simd, input)).fma(weight, load(simd, hidden)),
        );
    }
}

/// Passes the hidden vector's `gradient` on to the input, times `gain`, and to the position, as
/// the true gradient of an input of this `weight`.
#[inline(always)]
pub(crate) fn update_positioned<S: Simd>(
    simd: S,
    gradient: Row,
    input: Row,
    position: Row,
    weight: f32,
    gain: f32,
) {
    for ((gradient, input), position) in gradient.iter().zip(input).zip(position) {
        let [gradient, old_input, old_position]: [f32x16<S>; 3] =
            [load(simd, gradient), load(simd, input), load(simd, position)];
        store(input, ((old_position + 1.0) * gradient).fma(gain, old_input));
        store(position, (old_input * gradient).fma(weight, old_position));
    }
}
