//! Reading files as people save them, and writing files whole or not at all.

mod cells;
mod read;
mod write;

pub use cells::{number, split_cells};
pub use read::{
    decode, files_under, for_each_line, for_each_member, lines, read_text, read_text_file,
};
pub use write::{remove_abandoned_drafts, write_atomically};
