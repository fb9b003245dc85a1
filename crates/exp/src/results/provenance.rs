//! What made a results folder: the program, the machine and the data.

use anyhow::Result;
use embed_core::kernel::InstructionSet;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::METHOD_VERSION;
use crate::plan::Plan;

pub const FILE: &str = "provenance.toml";

/// The program and the machine.
pub fn environment() -> Result<toml::Table> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let cpu = system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim());
    let (version, commit, simd) =
        (env!("CARGO_PKG_VERSION"), env!("EXP_COMMIT"), InstructionSet::from_env()?.name());
    let n_threads = rayon::current_num_threads() as i64;
    Ok(toml::toml! {
        version = version
        commit = commit
        method_version = METHOD_VERSION
        cpu = cpu
        simd = simd
        threads = n_threads
    })
}

pub fn of_run(plan: &Plan) -> Result<String> {
    let mut table = environment()?;
    table.insert("repeatable".into(), plan.jobs.iter().all(|job| job.is_repeatable()).into());
    table.insert("data_blake3".into(), toml::Value::try_from(&plan.data)?);
    Ok(table.to_string())
}
