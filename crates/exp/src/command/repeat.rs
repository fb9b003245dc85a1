//! `exp verify` and `exp rebuild`.

use std::io::Write;
use std::path::PathBuf;

use crate::tables::Sheet;
use crate::{Checked, Lab, Moved, Result};

#[derive(clap::Args)]
struct Whereabouts {
    /// A folder in which data that has moved is found by its content, or the file itself; may be given several times
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// Or say where it is, as in --set corpus.source=new/place.txt
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl From<Whereabouts> for Moved {
    fn from(Whereabouts { data, set }: Whereabouts) -> Self {
        Self { data, arguments: set }
    }
}

#[derive(clap::Args)]
pub struct Verify {
    dir: PathBuf,
    /// Check only this trial; may be given several times
    #[arg(long, value_name = "ID")]
    trial: Vec<String>,
    #[command(flatten)]
    moved: Whereabouts,
}

fn verdicts(checked: &Checked, is_same_method: bool) -> [&'static str; 3] {
    let other = if is_same_method { "DIFFERS" } else { "other" };
    let mut verdicts = [checked.same_model, checked.same_scores, checked.same_loss]
        .map(|same| if same { "match" } else { other });
    if !is_same_method {
        verdicts[1] = match (&checked.largest_change, checked.is_within_noise) {
            (_, false) => "DIFFERS",
            (None, true) => "match",
            (Some(_), true) => "close",
        };
    }
    verdicts
}

fn sheet(trials: &[Checked], is_same_method: bool) -> Sheet {
    let has_changes = trials.iter().any(|checked| checked.largest_change.is_some());
    let change_column: &[&str] = if has_changes { &["largest change"] } else { &[] };
    let mut sheet = Sheet::new(&[&["trial", "model hash", "scores", "loss"], change_column]);
    for checked in trials {
        let change = checked.largest_change.as_ref().map(|(measure, [old, new])| {
            format!("{} {}: {old:.4} to {new:.4}", measure.title(), measure.metric)
        });
        sheet.push(&[
            std::slice::from_ref(&checked.trial),
            &verdicts(checked, is_same_method).map(str::to_owned),
            &[change.unwrap_or_default()][..change_column.len()],
        ]);
    }
    sheet
}

impl Verify {
    pub fn run(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let found = lab.verify(&self.dir, &self.trial, &self.moved.into())?;
        write!(out, "{}", sheet(&found.trials, found.other_method.is_none()).to_text())?;
        if found.n_racing > 0 {
            writeln!(
                out,
                "{} hogwild trials do not repeat, and were not checked.",
                found.n_racing
            )?;
        }
        if found.n_absent > 0 {
            writeln!(
                out,
                "{} outside models are missing or changed, and were not checked.",
                found.n_absent
            )?;
        }
        let n_trials = found.trials.len();
        let n_differing = found.trials.iter().filter(|checked| !checked.matches()).count();
        if let Some((method, commit)) = &found.other_method {
            writeln!(
                out,
                "Method {method} made these results, at commit {commit}; that commit repeats them to the bit."
            )?;
            let n_far = found.trials.iter().filter(|checked| !checked.is_within_noise).count();
            ensure!(
                n_far == 0,
                "under today's method, {n_far} of {n_trials} trials score outside their recorded intervals"
            );
            if found.trials.iter().any(|checked| verdicts(checked, false) != ["match"; 3]) {
                return Ok(writeln!(
                    out,
                    "Under today's method, all {n_trials} trials score within their recorded intervals."
                )?);
            }
            return Ok(writeln!(out, "All {n_trials} trials match.")?);
        }
        ensure!(n_differing == 0, "{n_differing} of {n_trials} trials differ from their record");
        ensure!(found.same_summary != Some(false), "summary.csv differs from what the scores give");
        Ok(writeln!(out, "All {n_trials} trials match.")?)
    }
}

#[derive(clap::Args)]
pub struct Rebuild {
    dir: PathBuf,
    /// An id from the first column of runs.csv
    trial: String,
    #[command(flatten)]
    moved: Whereabouts,
}

impl Rebuild {
    pub fn run(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let file = lab.rebuild(&self.dir, &self.trial, &self.moved.into())?;
        Ok(writeln!(out, "{}", file.display())?)
    }
}
