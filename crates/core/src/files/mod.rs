//! Reading files as people save them, and writing files whole or not at all.

mod archive;
mod cells;
mod compression;
mod encoding;
mod find;
pub mod header;
mod read;
mod seal;
mod write;

pub use archive::{for_each_member, is_packed};
pub use cells::{number, split_cells, split_row};
pub use compression::Compression;
pub use encoding::{Encoding, StrayBytes, decode};
pub use find::{exists, files_under};
pub(crate) use read::Input;
pub use read::{for_each_line, lines, read_packed_text, read_text, read_text_file};
pub use seal::{SEAL_BYTES, unseal, write_sealed};
pub use write::{remove_abandoned_drafts, write_atomically, write_packed};
