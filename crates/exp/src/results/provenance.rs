//! What made a results folder: the program, the machine and the data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use embed_core::kernel::InstructionSet;
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::build_info::{COMMIT, METHOD_VERSION};
use crate::{Error, Result};

pub const FILE: &str = "provenance.toml";

#[derive(Serialize, Deserialize)]
pub struct Provenance {
    version: String,
    pub commit: String,
    /// The commits of builds from other code whose trials were kept.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_from: BTreeSet<String>,
    pub method_version: u32,
    cpu: String,
    simd: String,
    threads: usize,
    pub repeatable: Option<bool>,
    /// The hash of each file, folder and named data set, as `resolved.toml` names it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub content_blake3: BTreeMap<String, String>,
    /// In its place, older folders have hashes of the bytes on disk, by base name.
    #[serde(default, skip_serializing)]
    pub data_blake3: BTreeMap<String, String>,
}

impl Provenance {
    /// This program and this machine.
    pub fn here() -> Result<Self> {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let cpu = system.as_ref().ok().and_then(|system| system.cpus().first());
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            commit: COMMIT.into(),
            kept_from: BTreeSet::new(),
            method_version: METHOD_VERSION,
            cpu: cpu.map_or("unknown", |cpu| cpu.brand().trim()).into(),
            simd: InstructionSet::from_env()?.name().into(),
            threads: rayon::current_num_threads(),
            repeatable: None,
            content_blake3: BTreeMap::new(),
            data_blake3: BTreeMap::new(),
        })
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        toml::from_str(&embed_core::files::read_text_file(&path)?)
            .map_err(|error| Error::from(error).within(path.display()))
    }

    pub fn output(&self) -> Result<super::folder::Output> {
        Ok((FILE.into(), toml::to_string(self)?.into()))
    }
}
