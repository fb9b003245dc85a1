//! The corpora of a run, each read once, and the memory that its jobs need.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use subword::Corpus;
use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::data::CorpusPlan;
use crate::plan::{Job, Recipe};

#[derive(Default)]
pub struct Corpora {
    read: Mutex<HashMap<String, Arc<Corpus>>>,
}

impl Corpora {
    pub fn get(&self, plan: &CorpusPlan) -> Result<Arc<Corpus>> {
        if let Some(corpus) = self.read.lock().expect("no holder panics").get(&plan.id) {
            return Ok(corpus.clone());
        }
        let corpus = Arc::new(plan.read()?);
        self.read.lock().expect("no holder panics").insert(plan.id.clone(), corpus.clone());
        Ok(corpus)
    }

    /// Each job's peak memory in bytes, roughly. Reads the corpora, to learn their vocabularies.
    pub fn memory(&self, jobs: &[&Job]) -> Result<Vec<u64>> {
        const FIXED: u64 = 40 << 20;
        let mut sizes = HashMap::new();
        let estimate = |job: &&Job| match &job.recipe {
            Recipe::Outside(source) => Ok(FIXED + 2 * source.path.metadata()?.len()),
            Recipe::Train { corpus, settings } => {
                let text = self.get(corpus)?;
                let count = || {
                    text.vocabulary(settings.min_count, settings.max_words)
                        .map_or(0, |vocabulary| vocabulary.len())
                };
                let n_words = *sizes
                    .entry((corpus.id.clone(), settings.min_count, settings.max_words))
                    .or_insert_with(count);
                let (word_rows, node_rows) = settings.train.loss.output_rows(n_words);
                // Natural text leaves about two rows of buckets for each word, after tying.
                let bucket_rows = settings
                    .ngrams
                    .as_ref()
                    .map_or(0, |ngrams| (2 * n_words).min(ngrams.n_buckets() as usize));
                let n_labels = if settings.train.architecture.has_documents() {
                    text.labels().names().len()
                } else {
                    0
                };
                let n_supplied = settings.init.as_ref().map_or(0, |init| init.words().len());
                // Scoring holds each word's vector once more. The rows of a supplied start are not
                // tied, and are held twice to measure their movement.
                let n_rows = 3 * n_labels
                    + n_supplied
                    + (2 * n_words + bucket_rows + word_rows + node_rows)
                        * if n_supplied > 0 { 4 } else { 1 };
                Ok(FIXED + (n_rows * settings.dim.next_multiple_of(16) * 4 + n_words * 500) as u64)
            }
        };
        jobs.iter().map(estimate).collect()
    }
}

/// Bytes that can be had without swapping, within the limits of a container or a batch job.
pub fn available_memory() -> u64 {
    let mut system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let free = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let own = Pid::from_u32(std::process::id());
    let memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    let limits = system.process(own).map(|own| {
        [
            own.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss)),
            address_space_limit().map(|limit| limit.saturating_sub(own.virtual_memory())),
        ]
    });
    limits.into_iter().flatten().chain([free]).flatten().min().unwrap_or(u64::MAX)
}

/// What `ulimit -v` sets, as some batch systems do.
fn address_space_limit() -> Option<u64> {
    #[cfg(target_os = "linux")]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(target_os = "linux"))]
    None
}
