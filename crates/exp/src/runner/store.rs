//! Finished work, a file for each piece under its id. A file is whole or absent, and one that
//! cannot be read counts as absent.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::Result;
use embed_core::files::{remove_abandoned_drafts, write_atomically};
use embed_core::{Error, Schedule};
use eval::{Outcome, Score};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plan::{Evaluation, Job};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobRecord {
    pub model_hash: Option<String>,
    pub error: Option<String>,
    /// The error may not recur, or is quick to meet again.
    pub retry: bool,
    pub seconds: Option<f64>,
    pub losses: Vec<Option<f64>>,
    pub schedule: Option<Schedule>,
    pub n_words: Option<usize>,
    pub n_tokens: Option<u64>,
    pub collision_rate: Option<f64>,
    pub movement: Vec<subword::Movement>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EvaluationRecord {
    pub model_hash: String,
    pub scores: Vec<Score>,
    /// Scores after each epoch if they were asked for, and at epoch 0 after a pretrained start.
    pub epochs: Vec<(usize, Score)>,
    /// For each benchmark, a hash of which items were answered.
    pub answered: Vec<String>,
    /// For each probe word, short hashes of its nearest neighbours.
    pub neighbours: Vec<Vec<u32>>,
}

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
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

    fn path(&self, id: &str, extension: &str) -> PathBuf {
        self.folder.join(".trials").join(id).with_extension(extension)
    }

    /// From the results folder.
    pub fn model_name(job: &Job, extension: &str) -> String {
        format!("models/{}.{extension}", job.id)
    }

    pub fn model_path(&self, job: &Job, extension: &str) -> PathBuf {
        self.folder.join(Self::model_name(job, extension))
    }

    pub fn checkpoint_path(&self, job: &Job) -> PathBuf {
        self.path(&job.id, "checkpoint")
    }

    /// Holds `id` against other runners until the file is dropped or the process dies. Without
    /// `wait`, gives `None` if another runner holds it.
    pub fn lock(&self, id: &str, wait: bool) -> Result<Option<File>> {
        let path = self.path(id, "lock");
        let file =
            File::options().append(true).create(true).open(&path).map_err(Error::io(&path))?;
        match if wait { file.lock().map_err(TryLockError::Error) } else { file.try_lock() } {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some cluster file systems have no locks. Work may then be done twice, but never torn.
            Err(TryLockError::Error(_)) | Ok(()) => Ok(Some(file)),
        }
    }

    /// Records begin with a checksum, so that a damaged one is made again rather than believed.
    fn read(&self, id: &str, extension: &str) -> Option<Vec<u8>> {
        let mut checksum = std::fs::read(self.path(id, extension)).ok()?;
        let content = checksum.split_off(blake3::OUT_LEN.min(checksum.len()));
        (blake3::hash(&content) == checksum[..]).then_some(content)
    }

    fn write(&self, id: &str, extension: &str, content: &[u8]) -> Result<()> {
        Ok(write_atomically(&self.path(id, extension), |file| {
            file.write_all(&[blake3::hash(content).as_bytes(), content].concat())
        })?)
    }

    fn record<T: DeserializeOwned>(&self, id: &str) -> Option<T> {
        serde_json::from_slice(&self.read(id, "record")?).ok()
    }

    pub fn put_record(&self, id: &str, record: &impl Serialize) -> Result<()> {
        self.write(id, "record", &serde_json::to_vec(record)?)
    }

    pub fn job(&self, job: &Job) -> Option<JobRecord> {
        self.record(&job.id)
    }

    /// Only if it was made from the model that `job` records.
    pub fn evaluation(&self, job: &JobRecord, evaluation: &Evaluation) -> Option<EvaluationRecord> {
        self.record(&evaluation.id)
            .filter(|record: &EvaluationRecord| job.model_hash.as_ref() == Some(&record.model_hash))
    }

    /// Keeps the value of every item, for comparisons on part of a benchmark.
    pub fn put_outcomes(&self, evaluation: &Evaluation, outcomes: &[Vec<Outcome>]) -> Result<()> {
        let values = outcomes
            .iter()
            .flatten()
            .flat_map(|outcome| outcome.value.unwrap_or(f32::NAN).to_le_bytes());
        self.write(&evaluation.id, "outcomes", &values.collect::<Vec<u8>>())
    }

    pub fn has_outcomes(&self, evaluation: &Evaluation) -> bool {
        self.read(&evaluation.id, "outcomes").is_some()
    }

    /// The outcomes on the evaluation's benchmark at `index`.
    pub fn outcomes(&self, evaluation: &Evaluation, index: usize) -> Option<Vec<Outcome>> {
        let sizes: Vec<usize> =
            evaluation.method.benchmarks.iter().map(|loaded| loaded.benchmark.n_items()).collect();
        let bytes = self.read(&evaluation.id, "outcomes")?;
        let values = bytes.as_chunks().0.get(sizes[..index].iter().sum()..)?.get(..sizes[index])?;
        let outcome = |&bytes| Outcome {
            value: Some(f32::from_le_bytes(bytes)).filter(|value| !value.is_nan()),
            ..Outcome::default()
        };
        Some(values.iter().map(outcome).collect())
    }
}
