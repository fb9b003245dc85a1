//! Alias sampling: one random value and one table entry per draw.

use crate::kernel::prefetch;
use crate::random::Stream;

#[derive(Clone, Copy, Debug)]
struct Column {
    /// The column's own id is drawn below this share of 2^32, and `alias` above.
    threshold: u32,
    alias: u32,
}

/// Draws ids in proportion to fixed weights.
#[derive(Clone, Debug)]
pub struct NoiseTable(Vec<Column>);

impl NoiseTable {
    /// Weights are `count^exponent`; a count of zero is never drawn.
    pub fn from_counts(counts: &[u64], exponent: f64) -> Self {
        let weight =
            |&count: &u64| if count == 0 { 0.0 } else { libm::pow(count as f64, exponent) };
        Self::from_weights(&counts.iter().map(weight).collect::<Vec<_>>())
    }

    /// The weights must be finite, not negative, and not all zero.
    pub fn from_weights(weights: &[f64]) -> Self {
        let scale = weights.len() as f64 / weights.iter().sum::<f64>();
        let mut mass: Vec<f64> = weights.iter().map(|weight| weight * scale).collect();
        let ids = 0..weights.len() as u32;
        let mut columns: Vec<_> = ids.clone().map(|alias| Column { threshold: 0, alias }).collect();
        let (mut light, mut heavy): (Vec<u32>, Vec<u32>) =
            ids.partition(|&id| mass[id as usize] < 1.0);
        while let (Some(filled), Some(&alias)) = (light.pop(), heavy.last()) {
            let own = mass[filled as usize];
            columns[filled as usize] = Column { threshold: (own * 2f64.powi(32)) as u32, alias };
            mass[alias as usize] -= 1.0 - own;
            if mass[alias as usize] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        Self(columns)
    }

    pub(crate) fn n_ids(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn column_of(&self, random: u64) -> usize {
        (((random >> 32) * self.0.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn draw(&self, random: u64) -> u32 {
        let id = self.column_of(random);
        let column = self.0[id];
        std::hint::select_unpredictable((random as u32) < column.threshold, id as u32, column.alias)
    }
}

/// How many values of a stream are made before they are needed.
const DRAWS_AHEAD: usize = 16;

/// The values of a stream, with the column that each would draw from fetched in good time.
/// Training keeps pushing the table out of the caches.
pub(crate) struct Draws<'a> {
    stream: Stream,
    noise: Option<&'a NoiseTable>,
    ready: [u64; DRAWS_AHEAD],
    next: usize,
}

impl<'a> Draws<'a> {
    pub fn new(stream: Stream, noise: Option<&'a NoiseTable>) -> Self {
        let mut draws = Self { stream, noise, ready: [0; _], next: 0 };
        (0..DRAWS_AHEAD).for_each(|_| _ = draws.bits());
        draws
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        let later = self.stream.bits();
        if let Some(noise) = self.noise {
            prefetch(&noise.0, noise.column_of(later));
        }
        self.next = self.next.wrapping_add(1) % DRAWS_AHEAD;
        std::mem::replace(&mut self.ready[self.next], later)
    }
}

#[test]
fn draws_follow_counts_beyond_32_bits() {
    let counts = [1 << 33, 1 << 31, 1, 0, 1 << 29];
    let table = NoiseTable::from_counts(&counts, 0.5);
    let mut random = crate::random::Key::new(1, "test").stream();
    let mut drawn = [0.0; 5];
    for _ in 0..700_000 {
        drawn[table.draw(random.bits()) as usize] += 1e-5;
    }
    for (drawn, expected) in drawn.iter().zip([4.0, 2.0, 0.0, 0.0, 1.0]) {
        assert!(f64::abs(drawn - expected) < 0.02, "{drawn} against {expected}");
    }
    assert_eq!(drawn[3], 0.0);
}
