//! Benchmarks of whole texts. Paragraph vectors are inferred, and other models take the mean of a
//! text's words.

use std::path::Path;
use std::sync::Arc;

use embed_core::{files, for_each_labelled};
use eval::Score;
use eval::documents::{nearest_score, rating_scores, read_ratings};
use subword::{Corpus, InferSettings, Inferrer, Model, TextSettings};

use super::{Library, Source};
use crate::Result;
use crate::config::{DataName, Keyed, Keys};

/// The names of the scores.
pub const BENCHMARKS: [&str; 3] = ["rated-texts", "labelled-texts", "self-retrieval"];

#[derive(Default)]
struct Labelled {
    labels: Vec<Vec<u8>>,
    texts: Vec<Vec<u8>>,
}

pub struct TextBenchmarks {
    inference: InferSettings,
    /// How a model without paragraph vectors splits the texts.
    pub words: TextSettings,
    rated_texts: Vec<Vec<u8>>,
    ratings: Vec<([usize; 2], f64)>,
    /// The texts to look among, and those to label; or neither.
    labelled: Vec<Labelled>,
    pub n_retrieved: usize,
    pub sources: Vec<Arc<Source>>,
}

fn read_lines(path: &Path) -> Result<Vec<Vec<u8>>> {
    let mut lines = Vec::new();
    files::for_each_member(path, &mut |name, bytes| {
        files::for_each_line(name, bytes, |_, line| {
            lines.push(line.to_vec());
            Ok(())
        })
    })?;
    Ok(lines)
}

fn read_labelled(source: &Arc<Source>) -> Result<Labelled> {
    let mut all = Labelled::default();
    files::for_each_member(&source.path, &mut |name, bytes| {
        for_each_labelled(name, bytes, &[1], |labels, text| {
            all.labels.push(labels.join(&b','));
            all.texts.push(text.to_vec());
            Ok(())
        })
    })?;
    Ok(all)
}

impl TextBenchmarks {
    pub fn read(keys: &Keys, words: &TextSettings, library: &mut Library) -> Result<Self> {
        let mut two_files = |key: &Keyed<Vec<DataName>>| {
            if ![0, 2].contains(&key.len()) {
                return Err(
                    key.error(format!("{} takes two files; `exp keys` says which", key.name()))
                );
            }
            library.sources_of(&key.setting)
        };
        let (rated, labelled) =
            (two_files(&keys.eval.rated_texts)?, two_files(&keys.eval.labelled_texts)?);
        let (mut rated_texts, mut ratings) = (Vec::new(), Vec::new());
        if let [texts, matrix] = &rated[..] {
            let path = &matrix.path;
            rated_texts = read_lines(&texts.path)?;
            ratings = read_ratings(path, &files::read_text_file(path)?, rated_texts.len())?;
        }
        Ok(Self {
            inference: InferSettings {
                passes: keys.eval.infer_passes.given(),
                lr: keys.eval.infer_lr.given(),
                ..InferSettings::default()
            },
            words: words.clone(),
            rated_texts,
            ratings,
            labelled: labelled.iter().map(read_labelled).collect::<Result<_>>()?,
            n_retrieved: if keys.has_documents() { *keys.eval.self_retrieval } else { 0 },
            sources: [rated, labelled].concat(),
        })
    }

    /// The scores on the files, and on retrieving the texts of the model's `own` corpus.
    pub fn scores(&self, model: &Model, own: Option<&Corpus>) -> Result<Vec<Score>> {
        if self.sources.is_empty() && own.is_none() {
            return Ok(Vec::new());
        }
        let inferrer =
            model.has_paragraph_vectors().then(|| model.inferrer(&self.inference)).transpose()?;
        let vectors = |texts: &[Vec<u8>]| match &inferrer {
            Some(inferrer) => Ok(inferrer.infer(texts)),
            None => model.sentence_vectors(texts, &self.words),
        };
        let mut scores = rating_scores(BENCHMARKS[0], &vectors(&self.rated_texts)?, &self.ratings);
        if let [known, asked] = &self.labelled[..] {
            let is_right =
                |text: usize, nearest: usize| asked.labels[text] == known.labels[nearest];
            scores.push(nearest_score(
                BENCHMARKS[1],
                &vectors(&known.texts)?,
                &vectors(&asked.texts)?,
                is_right,
            )?);
        }
        if let (Some(inferrer), Some(corpus)) = (&inferrer, own) {
            scores.push(self.self_retrieval(model, inferrer, corpus)?);
        }
        Ok(scores)
    }

    /// How often a text of the model's own corpus, inferred again, is nearest to its own label.
    fn self_retrieval(&self, model: &Model, inferrer: &Inferrer, corpus: &Corpus) -> Result<Score> {
        let labels = corpus.labels();
        let sample: Vec<usize> = (0..labels.n_documents())
            .step_by(labels.n_documents().div_ceil(self.n_retrieved))
            .collect();
        let texts: Vec<Vec<u8>> =
            sample.iter().map(|&document| corpus.document(document)).collect::<Result<_, _>>()?;
        let (_, trained) = model.labels()?;
        let trained: Vec<_> =
            trained.view().rows().into_iter().map(|row| Some(row.to_owned())).collect();
        let inferred = inferrer.infer(&texts);
        let is_own = |text: usize, label: usize| labels.of(sample[text]).contains(&(label as u32));
        Ok(nearest_score(BENCHMARKS[2], &trained, &inferred, is_own)?)
    }
}
