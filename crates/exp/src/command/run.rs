//! `exp CONFIG` and `exp slurm CONFIG`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Invocation;

use crate::tables::Sheet;
use crate::{Config, Lab, Preview, Report, Result, Shard, Study, quoted};

/// Longer tables are cut on the terminal.
const MOST_ROWS: usize = 100;

#[derive(clap::Args)]
#[group(skip)]
pub struct Run {
    /// A TOML file that describes one model or a study
    #[arg(required = true)]
    config: Option<PathBuf>,
    /// Override a key of the config; paths are relative to the working folder
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The results folder [default: results/CONFIG]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Check every trial and print the plan, without training
    #[arg(long)]
    dry_run: bool,
    /// Run only part I of N, counted from 0 or from 1; the last part to finish writes the tables
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let read = |(index, count): (&str, &str)| {
        Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
    };
    let shard = text.split_once('/').and_then(read);
    shard
        .filter(|shard| shard.index <= shard.count.get())
        .ok_or("expected I/N with I at most N, as in 3/8")
}

pub fn results_folder(file: &Path, out: Option<PathBuf>) -> PathBuf {
    out.unwrap_or_else(|| Path::new("results").join(file.file_stem().unwrap_or_default()))
}

fn plan(lab: &Lab, config: &Path, set: &[String]) -> Result<Study> {
    ensure!(
        config.exists(),
        "{} is neither a file nor a command; `exp init` writes example configs, and `exp --help` lists the commands",
        config.display()
    );
    lab.plan(Config::load(config)?.with_arguments(set)?)
}

impl Run {
    pub fn is_given(&self) -> bool {
        self.config.is_some()
            || !self.set.is_empty()
            || self.out.is_some()
            || self.dry_run
            || self.shard.is_some()
    }

    pub(super) fn run(self, exp: &Invocation, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let config = self.config.unwrap_or_default();
        let (study, folder) = (plan(lab, &config, &self.set)?, results_folder(&config, self.out));
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        if self.dry_run {
            return describe(study.preview(&folder, shard)?, out);
        }
        let outcome = study.run_shard(&folder, shard)?;
        let (n_trials, n_finished) = (outcome.n_trials, outcome.n_finished);
        if n_finished < n_trials {
            writeln!(
                out,
                "{n_finished} of {n_trials} trials are finished. The last shard to finish writes the tables."
            )?;
        }
        if let Some(report) = outcome.report {
            conclude(exp, report, &folder, out)?;
        }
        match outcome.failures.first() {
            None => Ok(()),
            Some((_, error)) if n_trials == 1 => bail!("{error}"),
            Some((title, error)) => bail!(
                "{} of {n_trials} trials failed; the first, {title}: {error}",
                outcome.failures.len()
            ),
        }
    }
}

fn print_cut(mut sheet: Sheet, n_labels: usize, out: &mut dyn Write) -> Result<()> {
    let n_more = sheet.rows.len().saturating_sub(MOST_ROWS);
    sheet.rows.truncate(MOST_ROWS);
    if !sheet.rows.is_empty() {
        writeln!(
            out,
            "{}{}",
            sheet.to_narrow_text(n_labels),
            if n_more > 0 { format!("... and {n_more} more\n") } else { String::new() }
        )?;
    }
    Ok(())
}

fn describe(preview: Preview, out: &mut dyn Write) -> Result<()> {
    let Preview {
        trials,
        n_settings,
        n_excluded,
        n_models,
        n_to_make,
        n_at_once,
        peak_memory_bytes,
        time,
    } = preview;
    let (n_trials, peak) = (trials.rows.len(), peak_memory_bytes / 1_000_000);
    print_cut(trials, 0, out)?;
    writeln!(
        out,
        "{n_trials} trials of {n_settings} settings ({n_excluded} excluded) need {n_models} models."
    )?;
    Ok(writeln!(
        out,
        "{n_to_make} are still to make, {n_at_once} at a time, in about {peak} MB of memory and roughly {time} of training."
    )?)
}

fn conclude(exp: &Invocation, report: Report, folder: &Path, out: &mut dyn Write) -> Result<()> {
    report
        .headlines
        .into_iter()
        .try_for_each(|sheet| print_cut(sheet, report.tables.columns.len(), out))?;
    report.notes.iter().try_for_each(|note| writeln!(out, "{note}\n"))?;
    writeln!(out, "Tables, figures and report.html are in {}. Next:", folder.display())?;
    let (exp, dir) = (exp.name(), quoted(folder));
    if let Some(word) = crate::model_file(folder).ok().and_then(|file| sample_word(&file)) {
        writeln!(out, "  {exp} nn {dir} {}", quoted(word))?;
        writeln!(out, "  {exp} export {dir} {}", quoted(folder.join("vectors.vec")))?;
    }
    Ok(writeln!(out, "  {exp} verify {dir}")?)
}

/// A common word of the model that is not just a function word.
fn sample_word(file: &Path) -> Option<String> {
    let words: Vec<Vec<u8>> = match subword::Peek::open(file).ok()? {
        Some(peek) => (0..1000).map_while(|rank| Some(peek.word(rank)?.to_vec())).collect(),
        None => subword::Model::open(file)
            .ok()?
            .words()
            .iter()
            .take(1000)
            .map(|word| word.to_vec())
            .collect(),
    };
    let texts = words[words.len() / 5..].iter().filter_map(|word| str::from_utf8(word).ok());
    texts.map(str::to_owned).find(|word| word.chars().all(char::is_alphanumeric))
}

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
    pub(super) fn run(self, exp: &Invocation, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        // Planning here also downloads the data, which compute nodes often cannot.
        let study = plan(lab, &self.config, &self.set)?;
        let jobs = study.for_slurm(&results_folder(&self.config, self.out), exp.program)?;
        if self.dry_run {
            let line =
                |arguments: Vec<String>| arguments.iter().map(quoted).collect::<Vec<_>>().join(" ");
            let [array, report] =
                [jobs.array_arguments(), jobs.report_arguments("ARRAY")].map(line);
            return Ok(writeln!(out, "{}\n# sbatch {array}\n# sbatch {report}", jobs.script)?);
        }
        let [array, report] = jobs.submit()?;
        writeln!(
            out,
            "Job array {array} trains {} models in {} tasks.",
            jobs.n_models, jobs.n_tasks
        )?;
        let logs = jobs.work_folder.display();
        Ok(writeln!(
            out,
            "Job {report} then finishes what is left and writes the report. Logs are in {logs}."
        )?)
    }
}
