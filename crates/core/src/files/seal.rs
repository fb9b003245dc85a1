//! Content followed by its BLAKE3 checksum: models, checkpoints, caches and records all end so.

use std::io::{self, BufWriter, Write};

pub const SEAL_BYTES: usize = blake3::OUT_LEN;

/// The hasher is slow on small pieces, and threads pay only on large ones.
const PIECE_BYTES: usize = 1 << 18;

fn hash_more(hasher: &mut blake3::Hasher, bytes: &[u8]) {
    if bytes.len() > PIECE_BYTES {
        hasher.update_rayon(bytes);
    } else {
        hasher.update(bytes);
    }
}

struct Hashing<'a> {
    out: &'a mut dyn Write,
    hasher: blake3::Hasher,
}

impl Write for Hashing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        hash_more(&mut self.hasher, bytes);
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Writes what `fill` writes and then its checksum, which it returns.
pub fn write_sealed(
    out: &mut dyn Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<blake3::Hash> {
    let hashing = Hashing { out, hasher: blake3::Hasher::new() };
    let mut buffered = BufWriter::with_capacity(PIECE_BYTES, hashing);
    fill(&mut buffered)?;
    let Hashing { out, hasher } = buffered.into_inner().map_err(io::IntoInnerError::into_error)?;
    let checksum = hasher.finalize();
    out.write_all(checksum.as_bytes())?;
    Ok(checksum)
}

/// The content and its checksum, or `None` if they do not agree.
pub fn unseal(sealed: &[u8]) -> Option<(&[u8], blake3::Hash)> {
    let (content, stored) = sealed.split_last_chunk::<SEAL_BYTES>()?;
    let mut hasher = blake3::Hasher::new();
    hash_more(&mut hasher, content);
    let checksum = hasher.finalize();
    (checksum == *stored).then_some((content, checksum))
}
