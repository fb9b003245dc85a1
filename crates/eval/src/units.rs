//! What a benchmark has drawn by chance: word pairs, sentences or texts.
//!
//! Items are seldom independent. A few hundred word pairs make thousands of analogy questions, and
//! the words of a sentence go together. So intervals and halves go by units, not by items.

use embed_core::random::Key;
use hashbrown::HashMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Half {
    Dev,
    Test,
}

#[derive(Debug, Default)]
pub struct Units {
    ids: HashMap<[String; 2], u32>,
    /// By unit. Each stratum keeps its size in a resample.
    pub(crate) strata: Vec<usize>,
    /// The two units of each item, in order; the same twice if it has one.
    pub(crate) of_items: Vec<[u32; 2]>,
}

impl Units {
    /// The unit of two words, in either order. It is added to `stratum` if it is new.
    pub fn of_pair(&mut self, stratum: usize, [a, b]: [&str; 2]) -> u32 {
        let next = self.strata.len() as u32;
        let id = *self.ids.entry([a.min(b), a.max(b)].map(str::to_owned)).or_insert(next);
        self.strata.extend((id == next).then_some(stratum));
        id
    }

    /// The unit of a text or a sentence.
    pub fn numbered(&mut self, number: usize) -> u32 {
        self.of_pair(0, ["", &number.to_string()])
    }

    pub fn add_item(&mut self, unit: u32) {
        self.add_item_of_two([unit; 2]);
    }

    pub fn add_item_of_two(&mut self, [a, b]: [u32; 2]) {
        self.of_items.push([a.min(b), a.max(b)]);
    }

    /// Items that are each a unit.
    pub fn independent(n_items: usize) -> Self {
        let mut units = Self::default();
        for item in 0..n_items {
            let unit = units.numbered(item);
            units.add_item(unit);
        }
        units
    }

    pub fn n_items(&self) -> usize {
        self.of_items.len()
    }

    /// The half of each item. No unit is in both, so an item that joins a dev unit with a test
    /// unit is in neither.
    pub fn halves(&self, seed: u64) -> Vec<Option<Half>> {
        let mut of_units = vec![Half::Dev; self.strata.len()];
        for ([a, b], &id) in &self.ids {
            let key =
                Key::new(seed, "split").with_bytes(a.as_bytes()).at(0).with_bytes(b.as_bytes());
            of_units[id as usize] = if key.bits() & 1 == 0 { Half::Dev } else { Half::Test };
        }
        let of_item = |units: &[u32; 2]| {
            let [first, second] = units.map(|unit| of_units[unit as usize]);
            (first == second).then_some(first)
        };
        self.of_items.iter().map(of_item).collect()
    }
}
