//! `exp compare`, `exp subwords` and `exp info`.

use std::io::Write;
use std::path::PathBuf;

use crate::tables::Sheet;
use crate::{Config, Lab, LoadedModel, Reach, Result, UnitMatches, open};
use subword::Segmenter;

#[derive(clap::Args)]
pub struct Compare {
    #[arg(value_name = "MODEL")]
    first: PathBuf,
    #[arg(value_name = "MODEL")]
    second: PathBuf,
    /// Show these, rather than the words that moved most
    #[arg(value_name = "WORD")]
    chosen: Vec<String>,
    /// Print only the table of words, as CSV
    #[arg(long)]
    csv: bool,
    /// Compare on this many of the most frequent words that both know
    #[arg(long, default_value = "10000")]
    words: usize,
    /// Neighbours of each word to compare
    #[arg(long, default_value = "10")]
    neighbours: std::num::NonZero<usize>,
    /// How many of the words that moved most to print
    #[arg(short = 'k', long, default_value = "20")]
    top: usize,
    /// Change a key of [eval], as in --set eval.center=true
    #[arg(long, value_name = "eval.KEY=VALUE")]
    set: Vec<String>,
}

impl Compare {
    pub fn run(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let scorer = lab.scorer(&Config::default().with_arguments(&self.set)?, Reach::Vectors)?;
        let sizes = [self.words, self.neighbours.get(), self.top];
        let (comparison, rows) =
            scorer.compare([&open(&self.first)?, &open(&self.second)?], &self.chosen, sizes)?;
        if self.csv {
            return Ok(out.write_all(&Sheet::of(&rows, &[]).to_csv()?)?);
        }
        let moved = &comparison.moved;
        writeln!(out, "words compared\t{}", moved.len())?;
        writeln!(
            out,
            "overlap of {} nearest neighbours\t{:.4}",
            self.neighbours, comparison.overlap
        )?;
        writeln!(
            out,
            "mean cosine distance after alignment\t{:.4}",
            moved.iter().map(|word| f64::from(word.score)).sum::<f64>() / moved.len() as f64
        )?;
        if !self.chosen.is_empty() {
            let known = |value: Option<String>| value.unwrap_or("-".into());
            for row in rows {
                let distance = known(row.distance.map(|distance| format!("{:.4}", distance.0)));
                writeln!(
                    out,
                    "\n{}\tcosine distance {distance}\t{} shared neighbours",
                    row.word, row.shared_neighbours
                )?;
                for (side, count, neighbours) in [
                    ("first", row.first_count, row.first_neighbours),
                    ("second", row.second_count, row.second_neighbours),
                ] {
                    writeln!(
                        out,
                        "{side}\tcount {}\t{neighbours}",
                        known(count.map(|count| count.to_string()))
                    )?;
                }
            }
            return Ok(());
        }
        writeln!(out, "\nmoved most\tcosine distance")?;
        Ok(moved
            .iter()
            .take(self.top)
            .try_for_each(|word| writeln!(out, "{}\t{:.4}", word.word, word.score))?)
    }
}

#[derive(clap::Args)]
pub struct Subwords {
    model: PathBuf,
    /// It need not be in the vocabulary
    word: String,
    /// Match the units of the two words against each other instead
    other: Option<String>,
    /// Draw the matches into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long)]
    csv: bool,
}

impl Subwords {
    pub fn run(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        const MOST_MATCHES: usize = 20;
        ensure!(self.out.is_none() || self.other.is_some(), "a figure needs two words");
        let model = open(&self.model)?;
        let Some(other) = &self.other else {
            return self.print(Sheet::of(&crate::unit_table(&model, &self.word)?, &[]), out);
        };
        let matches = UnitMatches::new(&model, [&self.word, other])?;
        if let Some(folder) = &self.out {
            let name = matches.write(folder, lab)?;
            say!("Wrote {}.pdf, .svg, .png, .tex and .csv", folder.join(name).display());
        }
        let mut sheet = matches.sheet();
        if !self.csv {
            sheet.rows.truncate(MOST_MATCHES);
        }
        self.print(sheet, out)
    }

    fn print(&self, sheet: Sheet, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(&if self.csv {
            sheet.to_csv()?
        } else {
            sheet.without_empty_columns().to_text().into()
        })?)
    }
}

pub fn info(model: &LoadedModel, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "words\t{}\ndim\t{}", model.words().len(), model.dim())?;
    match model.segmenter() {
        Some(Segmenter::Ngrams(ngrams)) => writeln!(
            out,
            "minn\t{}\nmaxn\t{}\nbuckets\t{}",
            ngrams.lengths().start(),
            ngrams.lengths().end(),
            ngrams.n_buckets()
        )?,
        Some(other) => writeln!(out, "subwords\t{other:?}")?,
        None => writeln!(out, "subwords\tnone")?,
    }
    let size = model.size();
    writeln!(out, "word_row\t{}\ncompressed\t{}", model.has_word_rows(), model.is_compressed())?;
    writeln!(
        out,
        "rows\t{}\nunits_per_word\t{:.2}\nmegabytes\t{:.3}",
        size.rows,
        size.units_per_word,
        size.file_bytes as f64 / 1e6
    )?;
    if let Some(origin) = model.origin() {
        let mut fields = toml::Table::try_from(origin)?;
        if let Some(loss) = fields.remove("foreign_loss") {
            fields.insert("loss".into(), loss);
        }
        for (key, value) in fields {
            writeln!(out, "{key}\t{}", value.as_str().map_or(value.to_string(), str::to_owned))?;
        }
    }
    if let Some(rules) = model.text_rules() {
        let tokenizer = toml::Value::try_from(rules.tokenizer)?;
        let n_phrases: usize = rules.phrases().map(|pairs| pairs.len()).sum();
        let tokenizer = tokenizer.as_str().unwrap_or_default();
        writeln!(
            out,
            "tokenizer\t{tokenizer}\nlowercase\t{}\nphrases\t{n_phrases}",
            rules.lowercase
        )?;
    }
    Ok(writeln!(out, "hash\t{}", model.hash())?)
}
