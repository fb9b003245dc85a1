//! Files of plain word vectors: .vec, word2vec binary and GloVe text.

mod read;
mod write;

pub use read::read_vectors;
pub use write::{Encoding, push_numbers, write_vectors};
