//! The command, driven as users drive it.

mod comparisons;
mod configs;
mod data;
mod faults;
mod install;
mod kept;
mod library;
mod limits;
mod models;
mod probes;
mod reports;
mod slurm;
mod stored;
mod studies;
mod text;
mod units;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Output};

/// Small enough to train in a tenth of a second.
const SMALL: &str = "
synthetic = { tokens = 30_000, concepts = 50, affixes = 3 }
model.dim = 16
train.epochs = 2
train.subsample = 1e-2
eval.resamples = 20
";

struct Lab(tempfile::TempDir);

type Row = HashMap<String, String>;

impl Lab {
    /// A folder in which `c.toml` extends the small config with `config`.
    fn new(config: &str) -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        lab.write("small.toml", SMALL);
        lab.configure(config);
        lab
    }

    fn configure(&self, config: &str) {
        self.write("c.toml", format!("extends = 'small.toml'\n{config}"));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exp"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        // No test may reach beyond this machine.
        command
            .env("EXP_CACHE", self.path("cache"))
            .env("EXP_DATA", self.path("data"))
            .env("EXP_MIRROR", "http://127.0.0.1:1")
            .env("NO_PROXY", "127.0.0.1");
        command
    }

    /// The command under a shell's `ulimit`, or whatever else `setup` does.
    #[cfg(unix)]
    fn after(&self, setup: &str, line: &str) -> Output {
        let (exp, mut shell) = (self.command(line), Command::new("sh"));
        shell.arg("-c").arg(format!("{setup}; exec \"$0\" \"$@\"")).arg(exp.get_program());
        shell.args(exp.get_args()).current_dir(self.0.path());
        shell
            .envs(exp.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .output()
            .unwrap()
    }

    /// The names in a folder that start with `prefix`.
    fn list(&self, folder: &str, prefix: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with(prefix)).collect()
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        succeeded(&mut self.command(line))
    }

    /// What the command says beside its results.
    #[track_caller]
    fn notices(&self, line: &str) -> String {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stderr).unwrap()
    }

    /// The model hash of each trial.
    fn hashes(&self, folder: &str) -> Vec<String> {
        self.column(&format!("{folder}/runs.csv"), "model_hash")
    }

    /// What the command says as it fails.
    #[track_caller]
    fn fails(&self, line: &str) -> String {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        assert_eq!(status.code(), Some(1), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stderr).unwrap()
    }

    #[track_caller]
    fn piped(&self, line: &str, input: &str) -> String {
        self.write("input", input);
        succeeded(self.command(line).stdin(std::fs::File::open(self.path("input")).unwrap()))
    }

    /// The value of one section and metric, from `exp eval ARGUMENTS`.
    #[track_caller]
    fn score(&self, arguments: &str, section: &str, metric: &str) -> f64 {
        self.write("score.csv", self.ok(&format!("eval {arguments} --csv")));
        let rows = self.rows("score.csv");
        let row = rows.iter().find(|row| row["section"] == section && row["metric"] == metric);
        row.unwrap()["value"].parse().unwrap()
    }

    fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn column(&self, name: &str, column: &str) -> Vec<String> {
        self.rows(name).into_iter().map(|row| row[column].clone()).collect()
    }

    /// The tables that hold no times.
    fn tables(&self, folder: &str) -> [String; 3] {
        ["scores", "loss", "summary"].map(|name| self.read(&format!("{folder}/{name}.csv")))
    }
}

#[track_caller]
fn succeeded(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}

fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}
