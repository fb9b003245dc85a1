//! `exp eval`.

use std::io::Write;
use std::path::PathBuf;

use exp::tables::{PairedRow, Sheet};
use exp::{Answers, Config, Lab, Reach, Result};

#[derive(clap::Args)]
pub struct Evaluate {
    model: PathBuf,
    /// Names that `exp data` lists, files, or folders such as BATS
    #[arg(required = true, value_name = "BENCHMARK")]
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
        let answers = scorer.answer(&exp::open(&self.model)?, &self.benchmarks)?;
        let other = match &self.against {
            Some(other) => Some(scorer.answer_again(&exp::open(other)?, &answers)?),
            None => None,
        };
        if let Some(file) = &self.predictions {
            answers.write_predictions(file, other.as_ref())?;
        }
        let (sheet, cautions) = match &other {
            Some(other) if self.csv => (Sheet::of(&answers.against(other), &[]), Vec::new()),
            Some(other) => (readable_tests(&answers.against(other)), Vec::new()),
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
    let mut sheet = Sheet::of::<PairedRow>(&[], &[]);
    for test in tests {
        let scores = [test.value, test.other, test.difference, test.ci_low, test.ci_high];
        // A small p keeps its size.
        let p = test.p.map(|p| if p < 1e-4 { format!("{p:.0e}") } else { format!("{p:.4}") });
        sheet.push(&[
            &[
                test.benchmark.clone(),
                test.metric.clone(),
                test.shared.to_string(),
                test.total.to_string(),
            ],
            &scores.map(|score| score.map(|score| format!("{score:.4}")).unwrap_or_default()),
            &[p.unwrap_or_default()],
        ]);
    }
    sheet
}
