//! The corpora of a run, each read once, and the memory that its jobs need.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use embed_core::Cost;
use embed_core::kernel::InstructionSet;
use subword::{Corpus, Footprint, ModelSettings, Segmenter};
use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::data::{CorpusPlan, summary};
use crate::plan::{Job, Recipe};
use crate::{Lab, Result};

/// What one job takes. Sizes are in bytes.
#[derive(Clone, Copy)]
pub struct Need {
    pub memory: u64,
    /// Of its model, if that is kept.
    pub disk: u64,
    /// Of its training, if it has any, with the lanes that it asks for.
    pub cost: Option<(Cost, usize)>,
}

impl Need {
    /// A rough figure for its training on so many threads.
    pub fn seconds(&self, n_threads: usize) -> f64 {
        // Whole runs take a third longer than their stages, and AVX-512 saves two fifths.
        let is_wide = InstructionSet::from_env().is_ok_and(|set| set.name() == "avx512");
        let nanoseconds = self.cost.map_or(0.0, |(cost, n_lanes)| cost.elapsed(n_threads, n_lanes));
        nanoseconds * if is_wide { 0.8e-9 } else { 1.35e-9 }
    }
}

pub struct Corpora {
    lab: Lab,
    read: Mutex<HashMap<String, Arc<Corpus>>>,
    /// By corpus and rule.
    learnt: Mutex<HashMap<String, Segmenter>>,
}

impl Corpora {
    pub fn new(lab: &Lab) -> Self {
        Self { lab: lab.clone(), read: Mutex::default(), learnt: Mutex::default() }
    }

    pub fn get(&self, plan: &CorpusPlan) -> Result<Arc<Corpus>> {
        if let Some(corpus) = self.read.lock().expect("no holder panics").get(&plan.id) {
            return Ok(corpus.clone());
        }
        let corpus = Arc::new(plan.read(&self.lab)?);
        self.read.lock().expect("no holder panics").insert(plan.id.clone(), corpus.clone());
        Ok(corpus)
    }

    /// The settings with their units, which are learnt once for all trials that share them.
    pub fn with_learnt_units(
        &self,
        plan: &CorpusPlan,
        settings: &ModelSettings,
    ) -> Result<ModelSettings> {
        let has_own =
            settings.init.as_ref().is_some_and(|init| init.trainable_segmenter().is_some());
        let Some(segmenter) = settings.segmenter.as_ref().filter(|_| !has_own) else {
            return Ok(settings.clone());
        };
        let corpus = self.get(plan)?;
        let mut learnt = self.learnt.lock().expect("no holder panics");
        let learnt = learnt
            .entry(format!("{} {segmenter:?}", plan.id))
            .or_insert_with(|| segmenter.learnt(&corpus));
        Ok(ModelSettings { segmenter: Some(learnt.clone()), ..settings.clone() })
    }

    /// Reads the corpora, to learn their vocabularies, and says what each holds.
    pub fn needs(&self, jobs: &[&Job]) -> Result<Vec<Need>> {
        /// The program, a batch of text, and the figures.
        const FIXED: u64 = 60_000_000;
        let (mut footprints, mut described) = (HashMap::new(), HashSet::new());
        let mut needs = Vec::new();
        for job in jobs {
            self.lab.check_cancelled()?;
            let (plan, settings) = match &job.recipe {
                Recipe::Train { corpus, settings } => (corpus, settings),
                Recipe::Outside(source) => {
                    needs.push(Need {
                        memory: FIXED + 2 * source.path.metadata()?.len(),
                        disk: 0,
                        cost: None,
                    });
                    continue;
                }
            };
            let corpus = self.get(plan)?;
            if described.insert(&plan.id) {
                let notices =
                    summary::describe(&corpus, settings.vocabulary(&corpus).ok().as_ref())?;
                notices.into_iter().for_each(|notice| self.lab.notice(notice));
            }
            let settings = &self.with_learnt_units(plan, settings)?;
            let shape = (
                (
                    &plan.id,
                    settings.min_count,
                    settings.max_words,
                    format!("{:?}", settings.units()),
                ),
                (
                    settings.init.as_ref().map(Arc::as_ptr),
                    settings.train.architecture.has_documents(),
                ),
            );
            // Without a vocabulary the job fails by itself.
            let footprint =
                footprints.entry(shape).or_insert_with(|| Footprint::new(&corpus, settings).ok());
            needs.push(match footprint {
                Some(footprint) => Need {
                    memory: FIXED + footprint.memory_bytes(settings),
                    disk: footprint.file_bytes(settings),
                    cost: Some((
                        footprint.cost(settings, corpus.repetition()?),
                        if job.is_repeatable() { settings.train.lanes } else { usize::MAX },
                    )),
                },
                None => Need { memory: FIXED, disk: 0, cost: None },
            });
        }
        Ok(needs)
    }
}

/// `1.2 GB` or `34 MB`.
pub fn size_text(bytes: u64) -> String {
    if bytes >= 1_000_000_000 {
        format!("{:.1} GB", bytes as f64 / 1e9)
    } else {
        format!("{} MB", bytes.div_ceil(1_000_000))
    }
}

/// `40 s`, `12 min` or `2.5 h`.
pub fn time_text(seconds: f64) -> String {
    if seconds < 100.0 {
        format!("{:.0} s", seconds.max(1.0))
    } else if seconds < 6000.0 {
        format!("{:.0} min", seconds / 60.0)
    } else {
        format!("{:.1} h", seconds / 3600.0)
    }
}

/// Bytes that can be had without swapping, within the limits of a container or a batch job.
pub fn available_memory() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(mut system) = System::new_with_specifics(ram) else { return u64::MAX };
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
