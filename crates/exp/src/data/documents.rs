//! The benchmarks of paragraph vectors.

use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use embed_core::{Error, files};
use eval::Score;
use eval::documents::{nearest_score, rating_scores, read_ratings};
use subword::{Corpus, InferSettings, Model};

use super::Library;
use crate::config::{Values, read_typed};

struct Labelled {
    labels: Vec<Vec<u8>>,
    texts: Vec<Vec<u8>>,
}

pub struct DocumentBenchmarks {
    settings: InferSettings,
    rated_texts: Vec<Vec<u8>>,
    ratings: Vec<([usize; 2], f64)>,
    /// The texts to look among, and those to label; or neither.
    labelled: Vec<Labelled>,
    n_retrieved: usize,
    /// The content hash of each file, by its name.
    pub hashes: Vec<(String, String)>,
}

/// The lines that hold something, with their numbers.
fn read_lines(path: &Path) -> Result<Vec<(usize, Vec<u8>)>> {
    let mut lines = Vec::new();
    files::for_each_member(path, &mut |name, bytes| {
        let text = files::read_text(name, bytes)?;
        lines.extend(
            (1..)
                .zip(text.lines())
                .filter(|(_, line)| !line.trim_ascii().is_empty())
                .map(|(number, line)| (number, line.to_vec())),
        );
        Ok(())
    })?;
    Ok(lines)
}

fn read_labelled(path: &Path) -> Result<Labelled> {
    let split = |(number, line): (usize, Vec<u8>)| match (
        line.split_once_str("\t"),
        line.rsplit_once_str("\t"),
    ) {
        (Some((label, _)), Some((_, text))) => Ok((label.to_vec(), text.to_vec())),
        _ => Err(Error::at_line(path, number, "expected a label, a tab and a text")),
    };
    let (labels, texts) = read_lines(path)?.into_iter().map(split).collect::<Result<_, _>>()?;
    Ok(Labelled { labels, texts })
}

impl DocumentBenchmarks {
    pub fn read(values: &Values, library: &Library) -> Result<Self> {
        let two_files = |key: &str| {
            let origin = &values.setting(key).origin;
            let paths: Vec<_> = values
                .get::<Vec<String>>(key)
                .iter()
                .map(|path| origin.folder.join(path))
                .collect();
            if [0, 2].contains(&paths.len()) {
                Ok(paths)
            } else {
                Err(origin.error(format!("{key} takes two files; `exp keys` says which")))
            }
        };
        let (rated, labelled) = (two_files("eval.rated_texts")?, two_files("eval.labelled_texts")?);
        let hash = |path: &std::path::PathBuf| {
            Ok((
                path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                library.source(path)?.hash,
            ))
        };
        let rated_texts: Vec<Vec<u8>> = rated
            .first()
            .map_or(Ok(Vec::new()), |path| read_lines(path))?
            .into_iter()
            .map(|(_, text)| text)
            .collect();
        Ok(Self {
            settings: InferSettings {
                passes: values.optional("eval.infer_passes"),
                lr: values.optional("eval.infer_lr"),
                ..InferSettings::default()
            },
            ratings: rated.get(1).map_or(Ok(Vec::new()), |path| {
                anyhow::Ok(read_ratings(path, &read_typed(path)?, rated_texts.len())?)
            })?,
            rated_texts,
            labelled: labelled.iter().map(|path| read_labelled(path)).collect::<Result<_>>()?,
            n_retrieved: values.get("eval.self_retrieval"),
            hashes: rated.iter().chain(&labelled).map(hash).collect::<Result<_>>()?,
        })
    }

    pub fn scores(&self, model: &Model, corpus: &Corpus) -> Result<Vec<Score>> {
        if self.ratings.is_empty() && self.labelled.is_empty() && self.n_retrieved == 0 {
            return Ok(Vec::new());
        }
        let inferrer = model.inferrer(&self.settings)?;
        let mut scores =
            rating_scores("rated-texts", &inferrer.infer(&self.rated_texts), &self.ratings);
        if let [known, asked] = &self.labelled[..] {
            let is_right =
                |text: usize, nearest: usize| asked.labels[text] == known.labels[nearest];
            scores.push(nearest_score(
                "labelled-texts",
                &inferrer.infer(&known.texts),
                &inferrer.infer(&asked.texts),
                is_right,
            )?);
        }
        if self.n_retrieved > 0 {
            let labels = corpus.labels();
            let sample: Vec<usize> = (0..labels.n_documents())
                .step_by(labels.n_documents().div_ceil(self.n_retrieved))
                .collect();
            let texts: Vec<Vec<u8>> = sample
                .iter()
                .map(|&document| corpus.document(document))
                .collect::<Result<_, _>>()?;
            let trained: Vec<_> = model
                .labels()?
                .1
                .view()
                .rows()
                .into_iter()
                .map(|vector| Some(vector.to_owned()))
                .collect();
            let is_own =
                |text: usize, label: usize| labels.of(sample[text]).contains(&(label as u32));
            scores.push(nearest_score(
                "self-retrieval",
                &trained,
                &inferrer.infer(&texts),
                is_own,
            )?);
        }
        Ok(scores)
    }
}
