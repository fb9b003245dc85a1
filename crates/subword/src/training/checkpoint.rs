//! A run between two steps, saved so that it resumes to the same bytes.

use std::fs::File;
use std::path::Path;

use embed_core::{Error, Position, Trainer, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::identity::{self, Identity};
use super::{Training, own_tables};
use crate::Result;
use crate::matrix::map;

const MAGIC: &[u8] = b"subword checkpoint 2\n";
/// It differs in the identity alone.
const MAGIC_OF_FORMAT_1: &[u8] = b"subword checkpoint 1\n";

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Run {
    Current(Box<Identity>),
    OfFormat1(String),
}

#[derive(Serialize, Deserialize)]
struct State<T> {
    run: Run,
    warmup: Option<Position>,
    position: Position,
    notes: T,
    #[serde(default)]
    is_of_method_1: bool,
}

impl Training<'_> {
    fn identity(&self) -> Result<&Identity> {
        if let Some(identity) = self.identity.get() {
            return Ok(identity);
        }
        let identity = Identity::new(self.corpus, &self.settings)?;
        Ok(self.identity.get_or_init(|| identity))
    }

    /// Writes the state of the run atomically, with any `notes` of the caller's.
    pub fn save_checkpoint(&self, path: &Path, notes: &impl Serialize) -> Result<()> {
        let state = State {
            run: Run::Current(self.identity()?.clone().into()),
            warmup: self.warmup.as_ref().map(|warmup| warmup.position.clone()),
            position: self.trainer.position.clone(),
            notes,
            is_of_method_1: self.is_of_method_1,
        };
        files::write_atomically(path, |file| {
            files::write_sealed(file, |file| {
                file.write_all(MAGIC)?;
                file.write_all(self.model.inputs.matrix.own.bytes())?;
                file.write_all(self.model.output.own.bytes())?;
                Ok(serde_json::to_writer(file, &state)?)
            })
        })?;
        Ok(())
    }

    /// Takes up a checkpoint of the same run and returns its notes. After an error nothing has changed.
    pub fn resume<T: DeserializeOwned>(&mut self, path: &Path) -> Result<T> {
        let bytes = File::open(path).and_then(|file| map(&file)).map_err(Error::io(path))?;
        let unfit = || {
            let problem =
                "this checkpoint is damaged or belongs to another run; train from the start";
            Error::in_file(path, problem)
        };
        let ([saved_input, saved_output], state) =
            self.split::<T>((*bytes).as_ref()).ok_or_else(unfit)?;
        let is_ours = match &state.run {
            Run::Current(theirs) => self.identity()?.is_same(theirs),
            Run::OfFormat1(theirs) => {
                *theirs == identity::of_format_1(&self.settings, &self.vocabulary)
            }
        };
        if !is_ours {
            return Err(unfit().into());
        }
        let [input, output] = own_tables(&mut self.model);
        input.bytes_mut().copy_from_slice(saved_input);
        output.bytes_mut().copy_from_slice(saved_output);
        self.is_of_method_1 = state.is_of_method_1 || matches!(state.run, Run::OfFormat1(_));
        if self.is_of_method_1 {
            self.warmup.iter_mut().chain([&mut self.trainer]).for_each(Trainer::keep_to_method_1);
        }
        self.trainer.position = state.position;
        if let (Some(warmup), Some(position)) = (&mut self.warmup, state.warmup) {
            warmup.position = position;
        }
        Ok(state.notes)
    }

    /// The two tables and the state, if the file is whole and its tables are the size of ours.
    fn split<'f, T: DeserializeOwned>(&self, file: &'f [u8]) -> Option<([&'f [u8]; 2], State<T>)> {
        let (content, _) = files::unseal(file)?;
        let rest = content.strip_prefix(MAGIC).or(content.strip_prefix(MAGIC_OF_FORMAT_1))?;
        let (input, rest) = rest.split_at_checked(self.model.inputs.matrix.own.bytes().len())?;
        let (output, state) = rest.split_at_checked(self.model.output.own.bytes().len())?;
        Some(([input, output], serde_json::from_slice(state).ok()?))
    }
}
