//! Huffman trees, for hierarchical softmax and for compressing streams of ids.

mod bits;
mod codec;
mod tree;

pub use bits::BitArray;
pub use codec::HuffmanCodec;
pub use tree::HuffmanTree;
