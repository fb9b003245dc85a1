//! The benchmarks of whole texts that keys name.

use std::sync::Arc;

use embed_core::{Layout, files};
use eval::Benchmark;
use eval::tasks::{Classifier, LabelledTexts, Labelling, RatedTexts, Retrieval};

use super::{CorpusPlan, Library, LoadedBenchmark, Source};
use crate::Result;
use crate::config::{DataName, Keyed, Keys};

const RATED: &str = "rated-texts";
const LABELLED: &str = "labelled-texts";
const SELF_RETRIEVAL: &str = "self-retrieval";

fn read_rated(texts: &Source, matrix: &Source) -> Result<Benchmark> {
    let mut lines = Vec::new();
    // The Lee corpus has a stray byte of Latin-1.
    let layout = Layout { format: embed_core::Format::Text, ..Layout::default() };
    texts.for_each_file(|name, bytes| {
        lines.extend(layout.read(name, bytes)?.into_iter().map(|record| record.text));
        Ok(())
    })?;
    let ratings = files::read_text_file(&matrix.path)?;
    Ok(Benchmark::new(RATED, RatedTexts::new(lines, &matrix.path, &ratings)?))
}

fn read_labelled(source: &Source, columns: Option<&[usize]>) -> Result<LabelledTexts> {
    let mut all = LabelledTexts::default();
    source.for_each_file(|name, bytes| Ok(all.read(name, bytes, columns)?))?;
    Ok(all)
}

impl Library {
    fn two_files(&mut self, key: &Keyed<Vec<DataName>>) -> Result<Option<[Arc<Source>; 2]>> {
        if ![0, 2].contains(&key.len()) {
            return Err(key.error(format!("{} takes two files; `exp keys` says which", key.name())));
        }
        Ok(self.sources_of(&key.setting)?.try_into().ok())
    }

    pub(super) fn text_benchmarks(&mut self, keys: &Keys) -> Result<Vec<Arc<LoadedBenchmark>>> {
        let mut benchmarks = Vec::new();
        if let Some([texts, matrix]) = self.two_files(&keys.eval.rated_texts)? {
            let hash = format!("{} {}", texts.hash, matrix.hash);
            benchmarks.push(self.remembered(format!("{RATED} {hash}"), || {
                Ok(LoadedBenchmark { benchmark: read_rated(&texts, &matrix)?, hash })
            })?);
        }
        if let Some([known, asked]) = self.two_files(&keys.eval.labelled_texts)? {
            let columns = keys.eval.columns.given();
            let hash = format!("{} {} {columns:?}", known.hash, asked.hash);
            benchmarks.push(self.remembered(format!("{LABELLED} {hash}"), || {
                let read = |source| read_labelled(source, columns.as_deref());
                let task = Labelling::new(read(&known)?, read(&asked)?, Classifier::Nearest)?;
                Ok(LoadedBenchmark { benchmark: Benchmark::new(LABELLED, task), hash })
            })?);
        }
        Ok(benchmarks)
    }

    /// At most `count` texts, spread evenly over the corpus.
    pub fn self_retrieval(
        &mut self,
        plan: &CorpusPlan,
        count: usize,
    ) -> Result<Arc<LoadedBenchmark>> {
        let lab = self.lab.clone();
        self.remembered(format!("{SELF_RETRIEVAL} {} {count}", plan.id), || {
            let corpus = plan.read(&lab)?;
            let (labels, mut task) =
                (corpus.labels(), Retrieval { texts: Vec::new(), labels: Vec::new() });
            for document in
                (0..labels.n_documents()).step_by(labels.n_documents().div_ceil(count).max(1))
            {
                task.texts.push(corpus.document(document)?);
                task.labels.push(
                    labels
                        .of(document)
                        .iter()
                        .map(|&id| labels.names().get(id as usize).into())
                        .collect(),
                );
            }
            // The items are the same documents, however their words are split.
            let items = format!("{} {} {:?}", plan.content(), labels.n_documents(), task.labels);
            let hash = blake3::hash(items.as_bytes()).to_string();
            Ok(LoadedBenchmark { benchmark: Benchmark::new(SELF_RETRIEVAL, task), hash })
        })
    }
}
