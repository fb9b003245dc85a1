//! Reading files as people save them, and writing files whole or not at all.

mod cells;
mod compression;
mod read;
mod seal;
mod write;

pub use cells::{number, split_cells};
pub use compression::Compression;
pub use read::{
    decode, files_under, for_each_line, for_each_member, is_packed, lines, read_text,
    read_text_file,
};
pub use seal::{SEAL_BYTES, unseal, write_sealed};
pub use write::{remove_abandoned_drafts, write_atomically, write_packed};
