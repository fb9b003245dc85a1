//! Random streams keyed by what they are for and where in the job they are used, never by thread.
//!
//! Everything derives from raw 64-bit draws, so no update of `rand` can change a model.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// Names a family of random values. Equal keys give equal values.
#[derive(Clone, Copy, Debug)]
pub struct Key(u64);

impl Key {
    pub fn new(seed: u64, purpose: &str) -> Self {
        Self(seed).with_bytes(purpose.as_bytes())
    }

    /// The key of one part of this family: an epoch, a row, a position.
    #[inline(always)]
    pub fn at(self, index: u64) -> Self {
        // The SplitMix64 sequence, which can be entered at any index.
        let mut z = self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    pub fn with_bytes(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |key, &byte| key.at(byte.into()))
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn stream(self) -> Stream {
        Stream(Xoshiro256PlusPlus::seed_from_u64(self.0))
    }

    /// Adds a row's start values, uniform within ±1/dim. Part of the model format.
    #[inline(always)]
    pub fn add_start(self, row: &mut [f32]) {
        let scale = 1.0 / (row.len() as f32 * (1u32 << 31) as f32);
        for (column, value) in row.iter_mut().enumerate() {
            *value += (self.at(column as u64).0 >> 32) as i32 as f32 * scale;
        }
    }
}

/// Turns 64 random bits into a value uniform in `0..bound`.
#[inline(always)]
pub(crate) fn below(bits: u64, bound: usize) -> usize {
    ((u128::from(bits) * bound as u128) >> 64) as usize
}

#[derive(Clone, Debug)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `0..bound`.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        below(self.bits(), bound)
    }

    /// Uniform in `[0, 1)`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.unit())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[test]
fn keys_follow_the_published_splitmix_sequence() {
    assert_eq!(Key(0).at(0).bits(), 0xe220_a839_7b1d_cdaf);
    assert_eq!(Key(0).at(1).bits(), 0x6e78_9e6a_a1b9_65f4);
}
