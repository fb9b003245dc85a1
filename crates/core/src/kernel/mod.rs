//! The arithmetic, written once over 16 lanes so that every instruction set gives the same bits.
//!
//! Everything generic over `Simd` is `inline(always)`: outside its dispatched caller it would lose
//! the processor's features.

mod dots;
mod halves;
mod instruction_set;
mod logistic;
mod positions;
mod rows;
mod sums;
mod tile;

pub use dots::{all_dots, dot, multiply};
pub(crate) use halves::{pack, unpack};
pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::{Token, dispatch};
pub(crate) use positions::{add_positioned, update_positioned};
pub use rows::prefetch;
pub(crate) use rows::{
    Block, LANES, Rows, Weighted, copy_row, fetching_ahead, gather, gather_from, scatter,
    scatter_to,
};
pub(crate) use tile::{MAX_INPUTS, MAX_TARGETS, Target, Tile, TileScratch};
