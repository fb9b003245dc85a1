//! `exp eval`.

use std::io::Write;
use std::path::PathBuf;

use crate::tables::{PairedRow, Sheet};
use crate::{Answers, Config, Lab, Reach, Result};

#[derive(clap::Args)]
pub struct Evaluate {
    model: PathBuf,
    /// Names that `exp data` lists, files, or folders: BATS, or a probe's train and test files
    #[arg(value_name = "BENCHMARK")]
    benchmarks: Vec<String>,
    /// Change a key of [eval], as in --set eval.method=3cosmul
    #[arg(long, value_name = "eval.KEY=VALUE")]
    set: Vec<String>,
    /// Print every section and metric as CSV
    #[arg(long)]
    csv: bool,
    /// Test the difference from another model, on the items that both answer
    #[arg(long, value_name = "MODEL")]
    against: Option<PathBuf>,
    /// Write what the model made of each item to a CSV file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
}

impl Evaluate {
    pub fn run(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let scorer =
            lab.scorer(&Config::default().with_arguments(&self.set)?, Reach::Benchmarks)?;
        let answers = scorer.answer(&crate::open(&self.model)?, &self.benchmarks)?;
        let other = match &self.against {
            Some(other) => Some(scorer.answer_again(&crate::open(other)?, &answers)?),
            None => None,
        };
        if let Some(file) = &self.predictions {
            answers.write_predictions(file, other.as_ref())?;
        }
        let (sheet, cautions) = match &other {
            Some(other) => {
                let tests = answers.against(other);
                let sheet = if self.csv { Sheet::of(&tests, &[]) } else { readable_tests(&tests) };
                (sheet, answers.cautions_against(other))
            }
            None => {
                let scores = answers.scores();
                let sheet =
                    if self.csv { Sheet::of(&scores, &[]) } else { Answers::readable(&scores) };
                (sheet, Answers::cautions(&scores))
            }
        };
        out.write_all(&if self.csv { sheet.to_csv()? } else { sheet.to_text().into() })?;
        out.flush()?;
        cautions.iter().for_each(|caution| say!("{caution}"));
        Ok(())
    }
}

fn readable_tests(tests: &[PairedRow]) -> Sheet {
    let rounded = |score: Option<f64>| score.map(|score| format!("{score:.4}")).unwrap_or_default();
    // A small p keeps its size.
    let p_text =
        |p: Option<f64>| p.filter(|&p| p < 1e-4).map_or(rounded(p), |p| format!("{p:.0e}"));
    let mut sheet = Sheet::of::<PairedRow>(&[], &[]);
    for test in tests {
        sheet.push(&[
            &[
                test.benchmark.clone(),
                test.metric.clone(),
                test.shared.to_string(),
                test.total.to_string(),
            ],
            &[test.value, test.other, test.difference, test.ci_low, test.ci_high].map(rounded),
            &[p_text(test.p)],
            &[test.value_all, test.other_all, test.difference_all].map(rounded),
            &[p_text(test.p_all)],
        ]);
    }
    sheet.without_empty_columns()
}
