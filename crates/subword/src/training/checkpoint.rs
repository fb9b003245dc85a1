//! A run between two steps, saved so that it resumes to the same bytes.

use std::fs::File;
use std::path::Path;

use embed_core::{Error, Position, Result, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Training, own_tables};

const MAGIC: &[u8] = b"subword checkpoint 1\n";

#[derive(Serialize, Deserialize)]
struct State<T> {
    /// Stands for the settings and the vocabulary.
    run: String,
    warmup: Option<Position>,
    position: Position,
    notes: T,
}

impl Training<'_> {
    /// Writes the state of the run atomically, with any `notes` of the caller's.
    pub fn save_checkpoint(&self, path: &Path, notes: &impl Serialize) -> Result<()> {
        let warmup = self.warmup.as_ref().map(|warmup| warmup.position.clone());
        let state = State {
            run: self.identity.clone(),
            warmup,
            position: self.trainer.position.clone(),
            notes,
        };
        files::write_atomically(path, |file| {
            let mut hasher = blake3::Hasher::new();
            for part in [
                MAGIC,
                self.model.inputs.matrix.own.bytes(),
                self.model.output.own.bytes(),
                &serde_json::to_vec(&state)?,
            ] {
                hasher.update_rayon(part);
                file.write_all(part)?;
            }
            file.write_all(hasher.finalize().as_bytes())
        })
    }

    /// Takes up a checkpoint of the same run and returns its notes. After an error nothing has changed.
    pub fn resume<T: DeserializeOwned>(&mut self, path: &Path) -> Result<T> {
        let bytes = File::open(path)
            .and_then(|file| crate::formats::map(&file))
            .map_err(Error::io(path))?;
        let [input, output] = own_tables(&mut self.model);
        let parts = || {
            let (content, checksum) =
                (*bytes).as_ref().split_last_chunk::<{ blake3::OUT_LEN }>()?;
            let (input, rest) =
                content.strip_prefix(MAGIC)?.split_at_checked(input.bytes().len())?;
            let (output, state) = rest.split_at_checked(output.bytes().len())?;
            let state: State<T> = serde_json::from_slice(state).ok()?;
            (state.run == self.identity
                && blake3::Hasher::new().update_rayon(content).finalize() == *checksum)
                .then_some((input, output, state))
        };
        let (saved_input, saved_output, state) = parts().ok_or_else(|| {
            Error::in_file(
                path,
                "this checkpoint is damaged or belongs to another run; train from the start",
            )
        })?;
        input.bytes_mut().copy_from_slice(saved_input);
        output.bytes_mut().copy_from_slice(saved_output);
        self.trainer.position = state.position;
        if let (Some(warmup), Some(position)) = (&mut self.warmup, state.warmup) {
            warmup.position = position;
        }
        Ok(state.notes)
    }
}
