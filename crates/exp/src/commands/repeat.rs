//! `exp verify` and `exp rebuild`: training again from the record in a results folder.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use embed_core::Error;

use crate::METHOD_VERSION;
use crate::config::{Config, Outside};
use crate::data::Source;
use crate::folders::cache_folder;
use crate::models::model_file;
use crate::plan::{Plan, Trial};
use crate::results::{CONFIG, Results, provenance};
use crate::runner::Runner;
use crate::runner::store::Store;
use crate::sheet::Sheet;

/// The recorded plan, once its data and the method are known to be unchanged.
fn recorded_plan(dir: &Path, set: &[String]) -> Result<Plan> {
    let record = dir.join(provenance::FILE);
    let recorded: toml::Table = embed_core::files::read_text_file(&record)?
        .parse()
        .with_context(|| record.display().to_string())?;
    if recorded.get("method_version").and_then(toml::Value::as_integer)
        != Some(METHOD_VERSION.into())
    {
        bail!(
            "another version of the method made these results; use the commit that {} names",
            record.display()
        );
    }
    let hashes = recorded.get("data_blake3").and_then(toml::Value::as_table);
    let is_recorded = |hash: &str| {
        hashes.is_some_and(|hashes| hashes.values().any(|known| known.as_str() == Some(hash)))
    };
    let mut config = Config::load(Some(&dir.join(CONFIG)), set)?;
    // Other tools do not repeat, so only their authors have the very files.
    for Outside { files, origin, .. } in &mut config.outside {
        let source = |file: &String| Source::new(&model_file(&origin.folder.join(file))?);
        if !files.iter().all(|file| source(file).is_ok_and(|source| is_recorded(&source.hash))) {
            files.clear();
        }
    }
    let plan = Plan::new(config)?;
    if let Some((name, _)) = plan.data.iter().find(|(_, hash)| !is_recorded(hash)) {
        bail!(
            "no match: `{name}` is not the data that made these results; {} has the hash that it had",
            record.display()
        );
    }
    Ok(plan)
}

fn trial<'a>(plan: &'a Plan, id: &str) -> Result<&'a Trial> {
    plan.trials.iter().find(|trial| trial.id == id).with_context(|| {
        format!("{CONFIG} describes no trial `{id}`; the first column of runs.csv lists them")
    })
}

/// The cells from `column` on. The swept keys before it may be paths, which the record respells.
fn cells_from<'a>(sheet: &'a Sheet, column: &str) -> impl Iterator<Item = &'a [String]> + use<'a> {
    let start = sheet.columns.iter().position(|name| name == column).unwrap_or(0);
    sheet.rows.iter().map(move |row| &row[start..])
}

fn by_trial(sheet: &Sheet) -> HashMap<&str, Vec<&[String]>> {
    let mut rows: HashMap<_, Vec<_>> = HashMap::new();
    for (row, cells) in sheet.iter().zip(cells_from(sheet, "seed")) {
        rows.entry(row.text("trial")).or_default().push(cells);
    }
    rows
}

#[derive(clap::Args)]
pub struct Verify {
    dir: PathBuf,
    /// Check only this trial; may be given several times
    #[arg(long, value_name = "ID")]
    trial: Vec<String>,
    /// Say where data has moved to, as in --set corpus.source=new/place.txt
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Verify {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let plan = recorded_plan(&self.dir, &self.set)?;
        let [runs, scores, loss, summary] = ["runs", "scores", "loss", "summary"]
            .map(|name| Sheet::read(&self.dir.join(format!("{name}.csv"))));
        let (runs, scores, loss, summary) = (runs?, scores?, loss?, summary?);
        let is_chosen =
            |id: &str| self.trial.is_empty() || self.trial.iter().any(|chosen| chosen == id);
        let trained = runs.iter().filter(|run| !run.text("repeatable").is_empty());
        for id in self.trial.iter().map(String::as_str).chain(trained.map(|run| run.text("trial")))
        {
            trial(&plan, id)?;
        }
        let (trials, racing): (Vec<&Trial>, Vec<&Trial>) = plan
            .trials
            .iter()
            .filter(|trial| is_chosen(&trial.id))
            .partition(|trial| plan.jobs[trial.job].is_repeatable());
        ensure!(
            !trials.is_empty(),
            "these trials ran with train.parallel = \"hogwild\", which does not repeat"
        );

        let cache = cache_folder();
        let scratch = std::fs::create_dir_all(&cache)
            .and_then(|()| tempfile::tempdir_in(&cache))
            .map_err(Error::io(&cache))?;
        let store = Store::new(scratch.path());
        let jobs: std::collections::BTreeSet<usize> =
            trials.iter().map(|trial| trial.job).collect();
        Runner { exports: &[], ..Runner::new(&store, &plan) }
            .run(&jobs.iter().map(|&job| (&plan.jobs[job], false)).collect::<Vec<_>>())?;
        let results = Results::collect(&plan, &store, &trials);

        let hashes: HashMap<&str, &str> =
            runs.iter().map(|run| (run.text("trial"), run.text("model_hash"))).collect();
        let (new_scores, new_loss) = (results.scores(), results.loss());
        let tables = [(&scores, &new_scores), (&loss, &new_loss)]
            .map(|(old, new)| (by_trial(old), by_trial(new)));
        let (mut sheet, mut n_differing) =
            (Sheet::new(&[&["trial", "model hash", "scores", "loss"]]), 0);
        for finished in &results.trials {
            let id = finished.trial.id.as_str();
            let [same_scores, same_loss] =
                tables.each_ref().map(|(old, new)| old.get(id) == new.get(id));
            let same = [
                hashes.get(id) == Some(&finished.job.model_hash.as_deref().unwrap_or_default()),
                same_scores,
                same_loss,
            ];
            n_differing += usize::from(same.contains(&false));
            sheet.push(&[
                &[id.to_owned()],
                &same.map(|same| if same { "match" } else { "DIFFERS" }.to_owned()),
            ]);
        }
        write!(out, "{}", sheet.to_text())?;
        if !racing.is_empty() {
            writeln!(out, "{} hogwild trials do not repeat, and were not checked.", racing.len())?;
        }
        let n_absent = runs.rows.len().saturating_sub(plan.trials.len());
        if n_absent > 0 && self.trial.is_empty() {
            writeln!(
                out,
                "{n_absent} outside models are missing or changed, and were not checked."
            )?;
        }
        ensure!(
            n_differing == 0,
            "{n_differing} of {} trials differ from their record",
            trials.len()
        );
        ensure!(
            trials.len() < runs.rows.len()
                || cells_from(&results.summary(), "benchmark")
                    .eq(cells_from(&summary, "benchmark")),
            "summary.csv differs from what the scores give"
        );
        Ok(writeln!(out, "All {} trials match.", trials.len())?)
    }
}

#[derive(clap::Args)]
pub struct Rebuild {
    dir: PathBuf,
    /// An id from the first column of runs.csv
    trial: String,
    /// Say where data has moved to, as in --set corpus.source=new/place.txt
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Rebuild {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let plan = recorded_plan(&self.dir, &self.set)?;
        let job = &plan.jobs[trial(&plan, &self.trial)?.job];
        ensure!(
            job.is_repeatable(),
            "this trial ran with train.parallel = \"hogwild\", so its model cannot be made again"
        );
        let store = Store::new(&self.dir);
        Runner::new(&store, &plan).run(&[(job, true)])?;
        let path = store.model_path(job, "model");
        ensure!(
            path.exists(),
            "{}",
            store
                .job(job)
                .and_then(|record| record.error)
                .unwrap_or("this trial scores an outside model".into())
        );
        Ok(writeln!(out, "{}", path.display())?)
    }
}
