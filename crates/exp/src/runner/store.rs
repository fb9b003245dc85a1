//! Finished work, a file for each piece under its id. A file is whole or absent, and one that
//! cannot be read, or that other code made, counts as absent.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use embed_core::files::{remove_abandoned_drafts, unseal, write_atomically, write_sealed};
use embed_core::{Error, Schedule};
use eval::{Outcome, Score};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::build_info::{COMMIT, SCORER_CODE, TRAINER_CODE};
use crate::models::kept_name;
use crate::plan::{Evaluation, Job};

/// The build that did a piece of work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Maker {
    pub commit: String,
    code: String,
}

impl Maker {
    pub fn trainer() -> Self {
        Self { commit: COMMIT.into(), code: TRAINER_CODE.into() }
    }

    pub fn scorer() -> Self {
        Self { commit: COMMIT.into(), code: SCORER_CODE.into() }
    }

    pub fn is_this_code(&self) -> bool {
        [TRAINER_CODE, SCORER_CODE].contains(&self.code.as_str())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobRecord {
    pub maker: Maker,
    pub model_hash: Option<String>,
    pub error: Option<String>,
    /// The error may not recur, or is quick to meet again.
    pub retry: bool,
    /// The extension of each export that its format cannot hold, and why.
    pub refused_exports: Vec<(String, String)>,
    pub seconds: Option<f64>,
    pub losses: Vec<Option<f64>>,
    pub schedule: Option<Schedule>,
    pub n_words: Option<usize>,
    pub n_tokens: Option<u64>,
    pub collision_rate: Option<f64>,
    pub listed_words: Option<f64>,
    pub movement: Vec<subword::Movement>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EvaluationRecord {
    pub maker: Maker,
    pub model_hash: String,
    /// Why this model cannot be scored in this way.
    pub error: Option<String>,
    pub scores: Vec<Score>,
    /// Of the model as it was scored.
    pub size: Option<subword::Size>,
    /// That of the program's own scorers, if it had any.
    pub stamp: Option<String>,
    /// How many words analogies could answer with, and a hash of which.
    pub candidates: Option<(usize, String)>,
    /// For each benchmark, a hash of which items were answered.
    pub answered: Vec<String>,
    /// For some frequent words, a short hash of each and then of its nearest neighbours.
    pub neighbours: Vec<Vec<u32>>,
}

pub struct Store {
    folder: PathBuf,
    keeps_old_results: bool,
}

impl Store {
    pub fn new(folder: &Path, keeps_old_results: bool) -> Self {
        Self { folder: folder.to_owned(), keeps_old_results }
    }

    /// Makes the folders, which stay out of git, and clears what a killed run left in them.
    pub fn prepare(&self) -> Result<()> {
        for part in ["", ".trials", "models"] {
            remove_abandoned_drafts(&self.folder.join(part));
        }
        let ignore = self.path(".gitignore", "");
        if !ignore.exists() {
            write_atomically(&ignore, |file| file.write_all(b"*\n"))?;
        }
        Ok(())
    }

    pub fn work_folder(&self) -> PathBuf {
        self.folder.join(".trials")
    }

    fn path(&self, id: &str, extension: &str) -> PathBuf {
        self.work_folder().join(id).with_extension(extension)
    }

    pub fn model_path(&self, model_hash: &str, extension: &str) -> PathBuf {
        self.folder.join(kept_name(model_hash, extension))
    }

    /// The name, from the results folder, of this file of the job's model, if it is there.
    pub fn kept(&self, record: &JobRecord, extension: &str) -> Option<String> {
        let hash = record.model_hash.as_ref()?;
        self.model_path(hash, extension).exists().then(|| kept_name(hash, extension))
    }

    pub fn checkpoint_path(&self, id: &str) -> PathBuf {
        self.path(id, "checkpoint")
    }

    pub fn accepts(&self, maker: &Maker) -> bool {
        self.keeps_old_results || maker.is_this_code()
    }

    /// Holds `id` against other runners until the file is dropped or the process dies. Gives
    /// `None` if another runner holds it.
    pub fn try_lock(&self, id: &str) -> Result<Option<File>> {
        let path = self.path(id, "lock");
        let file =
            File::options().append(true).create(true).open(&path).map_err(Error::io(&path))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some cluster file systems have no locks. Work may then be done twice, but never torn.
            Err(TryLockError::Error(_)) | Ok(()) => Ok(Some(file)),
        }
    }

    /// The same, once the other runner lets go.
    pub fn lock(&self, id: &str, lab: &crate::Lab) -> Result<File> {
        loop {
            if let Some(held) = self.try_lock(id)? {
                return Ok(held);
            }
            lab.check_cancelled()?;
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    fn read(&self, id: &str, extension: &str) -> Option<Vec<u8>> {
        let mut sealed = std::fs::read(self.path(id, extension)).ok()?;
        sealed.truncate(unseal(&sealed)?.0.len());
        Some(sealed)
    }

    fn write(&self, id: &str, extension: &str, content: &[u8]) -> Result<()> {
        write_atomically(&self.path(id, extension), |file| {
            write_sealed(file, |file| file.write_all(content))
        })?;
        Ok(())
    }

    fn record<T: DeserializeOwned>(&self, id: &str) -> Option<T> {
        serde_json::from_slice(&self.read(id, "record")?).ok()
    }

    pub fn put_record(&self, id: &str, record: &impl Serialize) -> Result<()> {
        self.write(id, "record", &serde_json::to_vec(record)?)
    }

    /// Whichever code made it.
    pub fn any_job(&self, job: &Job) -> Option<JobRecord> {
        self.record(&job.id)
    }

    pub fn job(&self, job: &Job) -> Option<JobRecord> {
        self.any_job(job).filter(|record| self.accepts(&record.maker))
    }

    /// Only if it was made from the model that `job` records.
    pub fn evaluation(&self, job: &JobRecord, evaluation: &Evaluation) -> Option<EvaluationRecord> {
        let record: EvaluationRecord = self.record(&evaluation.id)?;
        (job.model_hash.as_ref() == Some(&record.model_hash)
            && record.stamp == evaluation.protocol.own_scorers.stamp
            && self.accepts(&record.maker))
        .then_some(record)
    }

    /// Keeps the outcome of every item, for comparisons: at the end, or after an epoch.
    pub fn put_outcomes(
        &self,
        evaluation: &Evaluation,
        epoch: Option<usize>,
        outcomes: &[Vec<Outcome>],
    ) -> Result<()> {
        let bytes: Vec<u8> = outcomes.iter().flatten().flat_map(packed).collect();
        self.write(&outcomes_id(evaluation, epoch), "items", &bytes)
    }

    pub fn has_outcomes(&self, evaluation: &Evaluation, epoch: Option<usize>) -> bool {
        self.read(&outcomes_id(evaluation, epoch), "items").is_some()
    }

    /// Those on the evaluation's benchmark at `index`.
    pub fn outcomes(
        &self,
        evaluation: &Evaluation,
        epoch: Option<usize>,
        index: usize,
    ) -> Option<Vec<Outcome>> {
        let mut sizes =
            evaluation.protocol.benchmarks.iter().map(|loaded| loaded.benchmark.n_items());
        let start: usize = sizes.by_ref().take(index).sum();
        let bytes = self.read(&outcomes_id(evaluation, epoch), "items")?;
        let items = bytes.as_chunks().0.get(start..start + sizes.next()?)?;
        Some(items.iter().map(unpacked).collect())
    }
}

fn outcomes_id(evaluation: &Evaluation, epoch: Option<usize>) -> String {
    epoch.map_or(evaluation.id.clone(), |epoch| format!("{}-{epoch}", evaluation.id))
}

/// The value, or NaN; then the rank from 1, or 0; and last the flag.
fn packed(outcome: &Outcome) -> [u8; 8] {
    let value = u64::from(outcome.value.unwrap_or(f32::NAN).to_bits());
    let rank = outcome.rarest.map_or(0, |rank| rank as u64 + 1);
    (value << 32 | rank << 1 | u64::from(outcome.in_vocab)).to_le_bytes()
}

fn unpacked(bytes: &[u8; 8]) -> Outcome {
    let bits = u64::from_le_bytes(*bytes);
    Outcome {
        value: Some(f32::from_bits((bits >> 32) as u32)).filter(|value| !value.is_nan()),
        rarest: (bits as u32 as usize >> 1).checked_sub(1),
        in_vocab: bits & 1 == 1,
        predicted: None,
    }
}
