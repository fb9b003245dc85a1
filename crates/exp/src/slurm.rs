//! A study on Slurm: a job array of shards on a shared folder, and a job that then writes the report.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use embed_core::files::write_atomically;

use crate::runner::store::Store;
use crate::{Error, Result, Study};

/// A word that a POSIX shell reads as this text.
pub fn quoted(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref().to_string_lossy().replace('\0', "");
    shlex::try_quote(&text).map_or(text.clone(), Into::into)
}

/// A study made ready for `sbatch`.
pub struct Submission {
    /// What every job runs.
    pub script: String,
    pub n_models: usize,
    pub n_tasks: usize,
    /// Where the script, its config and the logs are.
    pub work_folder: PathBuf,
    store: Store,
    /// The jobs run a copy of the config, so that edits made while they queue change nothing.
    config: (PathBuf, String),
    /// For both jobs, and for the array alone.
    options: [Vec<String>; 2],
}

/// The user's options that suit both jobs, and those that say when and how often the array runs.
fn split_options(options: &[String]) -> [Vec<String>; 2] {
    let [mut both, mut array] = [Vec::new(), Vec::new()];
    let mut options = options.iter();
    while let Some(option) = options.next() {
        let name = option.split('=').next().unwrap_or_default();
        // sbatch takes any unambiguous start of a long name.
        let is_long =
            name.len() > 4 && ["--array", "--dependency"].iter().any(|long| long.starts_with(name));
        let is_short = option.starts_with("-a") || option.starts_with("-d");
        if !is_long && !is_short {
            both.push(option.clone());
            continue;
        }
        array.push(option.clone());
        if (is_long && name == option) || option.len() == 2 {
            array.extend(options.next().cloned());
        }
    }
    [both, array]
}

/// Slurm refuses `--mem` beside any other request for memory.
fn asks_for_memory(options: &[String]) -> bool {
    let is_request = |option: &String| {
        option == "--mem" || option.starts_with("--mem=") || option.starts_with("--mem-per")
    };
    options.iter().any(is_request)
        || ["SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
}

impl Study {
    /// `program` is the `exp` command as the nodes reach it.
    pub fn for_slurm(&self, folder: &Path, program: &Path) -> Result<Submission> {
        ensure!(
            !self.plan.sources.values().any(|source| source.is_stream()),
            "the nodes cannot read a pipe or standard input; save the text to a file first"
        );
        let folder = std::path::absolute(folder)?;
        let (store, slurm) = (self.store(&folder)?, &self.plan.keys.slurm);
        let work_folder = store.work_folder().join("slurm");
        let config = self.plan.config.record(&work_folder);
        let config_file =
            work_folder.join(format!("{}.toml", &blake3::hash(config.as_bytes()).to_hex()[..16]));

        // Some sites pass no environment on to jobs, so the script holds what it needs.
        let mut script = "#!/bin/sh\n".to_owned();
        for (name, place) in
            [("EXP_DATA", self.lab.data_folder()), ("EXP_CACHE", self.lab.cache_folder().into())]
        {
            script += &format!("export {name}={}\n", quoted(std::path::absolute(place)?));
        }
        for name in ["EXP_MIRROR", "EXP_SIMD"] {
            if let Some(value) = std::env::var_os(name) {
                script += &format!("export {name}={}\n", quoted(value));
            }
        }
        script += "n=$SLURM_ARRAY_TASK_COUNT\n";
        script +=
            "[ \"$1\" = shard ] && shard=\"--shard $((SLURM_ARRAY_TASK_ID % n))/$n\" || shard=\n";
        let [program, config_path, out] = [program, &config_file, &folder].map(quoted);
        script +=
            &format!("exec {program} {config_path} --out {out} --threads {} $shard\n", *slurm.cpus);

        let n_tasks = self.plan.jobs.len().min(*slurm.tasks);
        let [own_both, own_array] = split_options(&slurm.options);
        let mut both = vec![
            "--parsable".to_owned(),
            "--job-name=exp".into(),
            "--output=%j.log".into(),
            format!("--cpus-per-task={}", *slurm.cpus),
            format!("--time={}", *slurm.time),
            format!("--chdir={}", work_folder.display()),
        ];
        if !slurm.memory.is_empty() && !asks_for_memory(&own_both) {
            both.push(format!("--mem={}", *slurm.memory));
        }
        // Of two options of one name the later holds.
        both.extend(own_both);
        let array = [vec![format!("--array=1-{n_tasks}")], own_array].concat();
        let n_models = self.plan.jobs.len();
        Ok(Submission {
            script,
            n_models,
            n_tasks,
            work_folder,
            store,
            config: (config_file, config),
            options: [both, array],
        })
    }
}

impl Submission {
    fn script_file(&self) -> PathBuf {
        let name = &blake3::hash(self.script.as_bytes()).to_hex()[..16];
        self.work_folder.join(name).with_extension("sh")
    }

    /// What `sbatch` is given for the array.
    pub fn array_arguments(&self) -> Vec<String> {
        let script = vec![self.script_file().display().to_string(), "shard".into()];
        [self.options.concat(), script].concat()
    }

    /// What it is given for the job that follows the array with this id.
    pub fn report_arguments(&self, array: &str) -> Vec<String> {
        let own =
            [format!("--dependency=afterany:{array}"), self.script_file().display().to_string()];
        [&self.options[0][..], &own].concat()
    }

    /// Returns the ids of the array and of the report job.
    pub fn submit(&self) -> Result<[String; 2]> {
        self.store.prepare()?;
        for (file, text) in [(&self.config.0, &self.config.1), (&self.script_file(), &self.script)]
        {
            write_atomically(file, |file| file.write_all(text.as_bytes()))?;
        }
        let array = sbatch(&self.array_arguments())?;
        let report = sbatch(&self.report_arguments(&array))?;
        Ok([array, report])
    }
}

/// Returns the job's id.
fn sbatch(arguments: &[String]) -> Result<String> {
    let output = Command::new("sbatch").args(arguments).env_remove("SBATCH_ARRAY_INX").output().map_err(|error| {
        Error::from(error).within("cannot run sbatch; run this on a login node of the cluster, or see the script with --dry-run")
    })?;
    ensure!(
        output.status.success(),
        "sbatch refused the job; check [slurm] in the config: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    let said = String::from_utf8_lossy(&output.stdout);
    Ok(said.trim().split(';').next().unwrap_or_default().to_owned())
}
