//! `exp slurm`: a job array of shards on a shared folder, and a job that then writes the report.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use embed_core::files::write_atomically;

use super::{quoted, run};
use crate::config::Values;
use crate::runner::store::Store;

#[derive(clap::Args)]
pub struct Slurm {
    config: PathBuf,
    /// Override a key of the config, as in --set slurm.tasks=64
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The results folder, which every node must reach [default: results/CONFIG]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the script and the sbatch commands, without submitting
    #[arg(long)]
    dry_run: bool,
}

impl Slurm {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        // Planning here also downloads the data, which compute nodes often cannot.
        let (plan, folder) = run::prepare(&self.config, &self.set, self.out.as_deref())?;
        let folder = std::path::absolute(folder)?;
        let (values, work) = (&plan.config.base, folder.join(".trials").join("slurm"));
        let n_tasks = plan.jobs.len().min(values.get("slurm.tasks"));
        if !self.dry_run {
            Store::new(&folder).prepare()?;
            std::fs::create_dir_all(&work)?;
        }
        // The jobs run a copy of the config, so that edits made while they queue change nothing.
        let record = plan.config.record(&work);
        let copy = work.join(format!("{}.toml", &blake3::hash(record.as_bytes()).to_hex()[..16]));
        let script_file = copy.with_extension("sh");
        let script = format!(
            "#!/bin/sh\nexec {} {} --out {} --threads {} ${{SLURM_ARRAY_TASK_ID:+--shard \"$SLURM_ARRAY_TASK_ID/$1\"}}\n",
            quoted(std::env::current_exe()?),
            quoted(&copy),
            quoted(&folder),
            values.get::<usize>("slurm.cpus"),
        );
        let sbatch = |role: &str| sbatch_arguments(values, &work, role, &script_file, n_tasks);
        let array = sbatch(&format!("--array=1-{n_tasks}"));
        if self.dry_run {
            let line =
                |arguments: Vec<String>| arguments.iter().map(quoted).collect::<Vec<_>>().join(" ");
            return Ok(write!(
                out,
                "{script}\n# sbatch {}\n# sbatch {}\n",
                line(array),
                line(sbatch("--dependency=afterany:ARRAY"))
            )?);
        }
        for (file, text) in [(&copy, &record), (&script_file, &script)] {
            write_atomically(file, |file| file.write_all(text.as_bytes()))?;
        }
        let array = submit(&array)?;
        writeln!(out, "Job array {array} trains {} models in {n_tasks} tasks.", plan.jobs.len())?;
        let report = submit(&sbatch(&format!("--dependency=afterany:{array}")))?;
        Ok(writeln!(
            out,
            "Job {report} then finishes what is left and writes the report. Logs are in {}.",
            work.display()
        )?)
    }
}

fn sbatch_arguments(
    values: &Values,
    work: &Path,
    role: &str,
    script: &Path,
    n_tasks: usize,
) -> Vec<String> {
    let fixed = ["--parsable", "--job-name=exp", "--output=%j.log", role].map(str::to_owned);
    let resources =
        [("cpus-per-task", "slurm.cpus"), ("mem", "slurm.memory"), ("time", "slurm.time")]
            .map(|(option, key)| format!("--{option}={}", values.setting(key).label));
    let place = [format!("--chdir={}", work.display())];
    [
        &fixed[..],
        &resources,
        &place,
        &values.get::<Vec<String>>("slurm.options"),
        &[script.display().to_string(), n_tasks.to_string()],
    ]
    .concat()
}

/// Returns the job's id.
fn submit(arguments: &[String]) -> Result<String> {
    let mut sbatch = Command::new("sbatch");
    // The jobs start in another folder.
    for (name, folder) in
        [("EXP_DATA", crate::folders::data_folder()), ("EXP_CACHE", crate::folders::cache_folder())]
    {
        sbatch.env(name, std::path::absolute(folder)?);
    }
    let output = sbatch.args(arguments).env_remove("SLURM_ARRAY_TASK_ID").output();
    let output = output.context("cannot run sbatch; run this on a login node of the cluster, or see the script with --dry-run")?;
    ensure!(
        output.status.success(),
        "sbatch refused the job; check [slurm] in the config: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout)
        .trim()
        .split(';')
        .next()
        .unwrap_or_default()
        .to_owned())
}
