//! `exp CONFIG`: plan, train what is missing, write the tables and the report.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{own_name, quoted};
use crate::config::Config;
use crate::plan::Plan;
use crate::report::study::Study;
use crate::results::Results;
use crate::runner::store::Store;
use crate::runner::{Runner, Wanted};
use crate::sheet::Sheet;
use crate::{report, results};

/// Longer tables are cut on the terminal.
const MOST_ROWS: usize = 100;

#[derive(clap::Args)]
#[group(skip)]
pub struct Run {
    /// A TOML file that describes one model or a study
    #[arg(required = true)]
    pub config: Option<PathBuf>,
    /// Override a key of the config; paths are relative to the working folder
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The results folder [default: results/CONFIG]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Check every trial and print the plan, without training
    #[arg(long)]
    pub dry_run: bool,
    /// Run only part I of N, counted from 0 or from 1; the last part to finish writes the tables
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    parts
        .filter(|&(index, count)| count > 0 && index <= count)
        .ok_or("expected I/N with I at most N, as in 3/8")
}

/// The checked plan of a config, and its results folder.
pub fn prepare(config: &Path, set: &[String], out: Option<&Path>) -> Result<(Plan, PathBuf)> {
    ensure!(
        config.exists(),
        "{} is neither a file nor a command; `exp init` writes example configs, and `exp --help` lists the commands",
        config.display()
    );
    let plan = Plan::new(Config::load(Some(config), set)?)?;
    let folder = out.map_or_else(
        || Path::new("results").join(config.file_stem().unwrap_or_default()),
        Path::to_owned,
    );
    plan.check_apart_from(&folder)?;
    results::check_folder(&folder)?;
    Ok((plan, folder))
}

impl Run {
    pub fn is_given(&self) -> bool {
        self.config.is_some()
            || !self.set.is_empty()
            || self.out.is_some()
            || self.dry_run
            || self.shard.is_some()
    }

    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let (plan, folder) =
            prepare(&self.config.unwrap_or_default(), &self.set, self.out.as_deref())?;
        let store = Store::new(&folder);
        let runner = Runner::new(&store, &plan);
        let draws_map = plan.config.base.optional::<Vec<String>>("plot.words").is_some();
        let (index, count) = self.shard.unwrap_or((0, 1));
        let in_shard = plan.jobs.iter().enumerate().filter(|(job, _)| job % count == index % count);
        let wanted: Vec<Wanted> = in_shard
            .map(|(index, job)| (job, plan.keep_models || (draws_map && index == 0)))
            .collect();
        if self.dry_run {
            return describe(&plan, &runner, &wanted, out);
        }
        runner.run(&wanted)?;

        store.prepare()?;
        let _held = store.lock("tables", true)?;
        let collect = || Results::collect(&plan, &store, &plan.trials.iter().collect::<Vec<_>>());
        let results = collect();
        let failed: Vec<_> =
            results.trials.iter().filter(|finished| finished.job.error.is_some()).collect();
        if results.trials.len() < plan.trials.len() {
            writeln!(
                out,
                "{} of {} trials are finished. The last shard to finish writes the tables.",
                results.trials.len(),
                plan.trials.len()
            )?;
        } else if failed.len() < plan.trials.len()
            || failed.iter().any(|finished| !finished.job.retry)
        {
            // Otherwise nothing could be trained at all, and earlier tables are worth more than these.
            let selection = results.select()?;
            if let Some(selection) = &selection {
                // Making the best model may rewrite its records.
                runner.run(&[(&plan.jobs[selection.job], true)])?;
                collect().write(&folder, Some(selection))?;
            } else {
                results.write(&folder, None)?;
            }
            conclude(&report::write(&folder)?, &folder, out)?;
        }
        match failed
            .iter()
            .find(|finished| finished.trial.job % count == index % count)
            .map(|first| (first, first.job.error.as_deref().unwrap_or_default()))
        {
            None => Ok(()),
            Some((_, error)) if plan.trials.len() == 1 => bail!("{error}"),
            Some((first, error)) => bail!(
                "{} of {} trials failed; the first, {}: {error}",
                failed.len(),
                plan.trials.len(),
                plan.jobs[first.trial.job].title
            ),
        }
    }
}

fn print_cut(mut sheet: Sheet, out: &mut dyn Write) -> Result<()> {
    let n_more = sheet.rows.len().saturating_sub(MOST_ROWS);
    sheet.rows.truncate(MOST_ROWS);
    if !sheet.rows.is_empty() {
        writeln!(
            out,
            "{}{}",
            sheet.to_text(),
            if n_more > 0 { format!("... and {n_more} more\n") } else { String::new() }
        )?;
    }
    Ok(())
}

fn describe(plan: &Plan, runner: &Runner, wanted: &[Wanted], out: &mut dyn Write) -> Result<()> {
    let pending = runner.unfinished(wanted);
    let jobs: Vec<_> = pending.iter().map(|&(job, _)| job).collect();
    let needs: std::collections::HashMap<&str, u64> =
        jobs.iter().map(|job| job.id.as_str()).zip(runner.corpora.memory(&jobs)?).collect();
    let mut sheet = Sheet::new(&[&["trial"], &plan.columns, &["seed", "estimated memory"]]);
    for trial in &plan.trials {
        let need = needs
            .get(plan.jobs[trial.job].id.as_str())
            .map_or("nothing to do".into(), |bytes| format!("{} MB", bytes / 1_000_000));
        sheet.push(&[
            std::slice::from_ref(&trial.id),
            &plan.points[trial.point],
            &[trial.seed.to_string(), need],
        ]);
    }
    print_cut(sheet, out)?;
    writeln!(
        out,
        "{} trials of {} settings ({} excluded) need {} models.",
        plan.trials.len(),
        plan.points.len(),
        plan.n_excluded,
        plan.jobs.len()
    )?;
    let n_at_once = runner.side_by_side(&pending)?;
    let peak = needs.values().max().unwrap_or(&0) * n_at_once as u64 / 1_000_000;
    Ok(writeln!(
        out,
        "{} are still to make, {n_at_once} at a time, in about {peak} MB of memory.",
        pending.len()
    )?)
}

fn conclude(study: &Study, folder: &Path, out: &mut dyn Write) -> Result<()> {
    print_cut(report::main_table(study), out)?;
    print_cut(report::selection_table(study), out)?;
    for note in report::notes(study) {
        writeln!(out, "{note}\n")?;
    }
    writeln!(out, "Tables, figures and report.html are in {}. Next:", folder.display())?;
    let (exp, dir) = (own_name(), quoted(folder));
    if let Some(word) = crate::models::model_file(folder).ok().and_then(|file| sample_word(&file)) {
        writeln!(out, "  {exp} nn {dir} {}", quoted(word))?;
        writeln!(out, "  {exp} export {dir} {}", quoted(folder.join("vectors.vec")))?;
    }
    Ok(writeln!(out, "  {exp} verify {dir}")?)
}

/// A common word of the model that is not just a function word.
fn sample_word(file: &Path) -> Option<String> {
    let model = subword::Peek::open(file).ok()??;
    let words: Vec<&[u8]> = (0..1000).map_while(|rank| model.word(rank)).collect();
    let texts = words[words.len() / 5..].iter().filter_map(|word| str::from_utf8(word).ok());
    texts.map(str::to_owned).find(|word| word.chars().all(char::is_alphanumeric))
}
