//! Turns each point of a study into trials, and finds the work that they share.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use embed_core::Loss;
use subword::ModelSettings;

use super::points::Point;
use super::{Evaluation, Job, Method, Recipe, Trial, settings};
use crate::METHOD_VERSION;
use crate::config::Values;
use crate::config::keys::{Stage, has_documents};
use crate::data::texts::TextBenchmarks;
use crate::data::{CorpusPlan, Library, Text};
use crate::models::model_file;
use crate::scoring::Scored;

fn short_hash(prefix: char, parts: &[&str]) -> String {
    // The letter keeps spreadsheets from reading an id as a number.
    format!("{prefix}{}", &blake3::hash(parts.join("\0").as_bytes()).to_hex()[..15])
}

#[derive(Default)]
pub struct Builder {
    library: Library,
    methods: HashMap<String, Arc<Method>>,
    job_index: HashMap<String, usize>,
    pub trials: Vec<Trial>,
    pub jobs: Vec<Job>,
    pub data: BTreeMap<String, String>,
}

impl Builder {
    pub fn add(
        &mut self,
        index: usize,
        point: &Point,
        columns: &[&str],
        seeds: &[u64],
    ) -> Result<()> {
        let init_origin = &point.values.setting("train.init").origin;
        let init = point
            .values
            .path("train.init")
            .map(|path| self.library.model(&path))
            .transpose()
            .map_err(|error| init_origin.error(format!("{error:#}")))?;
        let values = &init
            .as_ref()
            .map_or(Ok(point.values.clone()), |init| settings::inherit(&point.values, init))?;
        let corpus = self.library.corpus(values)?;
        let method = self.method(values, &corpus)?;
        let described = columns.iter().zip(&point.labels).filter(|(_, label)| !label.is_empty());
        let title: String = described.map(|(column, label)| format!("{column}={label} ")).collect();
        let mut runs = Vec::new();
        if let Some(outside) = point.outside {
            for (run, file) in (1..).zip(&outside.files) {
                let source = model_file(&outside.origin.folder.join(file))
                    .and_then(|file| self.library.source(&file))
                    .map_err(|error| outside.origin.error(error))?;
                self.data.insert(format!("{} {run}", outside.name), source.hash.clone());
                runs.push((
                    seeds.get(run - 1).copied().unwrap_or(run as u64),
                    source.hash.clone(),
                    Recipe::Outside(source),
                ));
            }
        } else {
            if let Text::Files(sources) = &corpus.text {
                self.data.extend(sources.iter().map(|source| (source.name(), source.hash.clone())));
            }
            let settings = settings::model(values, &corpus.settings, init)?;
            settings.check_init().map_err(|error| init_origin.error(error))?;
            check_scorable(values, &settings, &method)?;
            let init_hash = settings.init.as_ref().map_or("", |init| init.hash());
            self.data.extend(
                settings
                    .init
                    .as_ref()
                    .map(|_| (format!("train.init {}", &init_hash[..8]), init_hash.to_owned())),
            );
            let keys =
                values.fingerprint(|key| key.stage() == Stage::Training && (key.applies)(values));
            let content = format!("{} {keys} {init_hash} {:?}", corpus.id, settings.locks.listed);
            for &seed in seeds {
                let mut settings = Box::new(settings.clone());
                settings.train.seed = seed;
                runs.push((
                    seed,
                    format!("{content} {seed}"),
                    Recipe::Train { corpus: corpus.clone(), settings },
                ));
            }
        }
        let idle_keys = values.fingerprint(|key| !(key.applies)(values));
        for (seed, content, recipe) in runs {
            let id = short_hash('m', &[&METHOD_VERSION.to_string(), &content]);
            let job = *self.job_index.entry(id.clone()).or_insert(self.jobs.len());
            if job == self.jobs.len() {
                self.jobs.push(Job {
                    id: id.clone(),
                    recipe,
                    evaluations: Vec::new(),
                    title: format!("{title}seed={seed}"),
                });
            }
            let id = short_hash('e', &[&id, &method.fingerprint]);
            let evaluations = &mut self.jobs[job].evaluations;
            let evaluation =
                evaluations.iter().position(|known| known.id == id).unwrap_or(evaluations.len());
            self.trials.push(Trial {
                id: short_hash('t', &[&id, &idle_keys]),
                point: index,
                seed,
                job,
                evaluation,
            });
            if evaluation == evaluations.len() {
                evaluations.push(Evaluation { id, method: method.clone() });
            }
        }
        Ok(())
    }

    fn method(&mut self, values: &Values, corpus: &CorpusPlan) -> Result<Arc<Method>> {
        let own =
            values.fingerprint(|key| key.stage() == Stage::Evaluation && (key.applies)(values));
        let texts =
            ["eval.rated_texts", "eval.labelled_texts"].map(|key| &values.setting(key).label);
        let texts = (texts, has_documents(values));
        let (named, candidates) =
            (values.setting("eval.benchmarks"), &values.setting("eval.candidates").label);
        let lookup =
            [own.as_str(), &named.label, candidates, &corpus.id, &format!("{texts:?}")].join("\0");
        if let Some(method) = self.methods.get(&lookup) {
            return Ok(method.clone());
        }
        let defaults = || corpus.default_benchmarks.iter().map(|&name| name.to_owned()).collect();
        let names: Vec<String> = values
            .get::<Vec<String>>("eval.benchmarks")
            .into_iter()
            .flat_map(|name| if name == "default" { defaults() } else { vec![name] })
            .collect();
        let benchmarks = self
            .library
            .benchmarks(&names, &named.origin.folder, values)
            .map_err(|error| named.origin.error(format!("{error:#}")))?;
        let texts = TextBenchmarks::read(values, &corpus.settings, &self.library)?;
        let mut content: Vec<_> = benchmarks
            .iter()
            .map(|loaded| (loaded.benchmark.name.clone(), loaded.hash.clone()))
            .collect();
        content.extend(texts.sources.iter().map(|source| (source.name(), source.hash.clone())));
        let splitting =
            if texts.sources.is_empty() { String::new() } else { format!("{:?}", texts.words) };
        let settings = settings::evaluation(values)?;
        let fingerprint = blake3::hash(
            format!("{own} {content:?} {:?} {}{splitting}", settings.candidates, settings.split)
                .as_bytes(),
        )
        .to_string();
        self.data.extend(content);
        let method = Method {
            settings,
            vectors: values.get("eval.vectors"),
            benchmarks,
            texts,
            every_epoch: values.get("eval.every_epoch"),
            fingerprint,
        };
        Ok(self.methods.entry(lookup).or_insert(Arc::new(method)).clone())
    }
}

fn check_scorable(values: &Values, settings: &ModelSettings, method: &Method) -> Result<()> {
    let (key, problem) = if method.vectors != Scored::Input && settings.train.loss == Loss::Hs {
        (
            "eval.vectors",
            "hierarchical softmax gives words no output vectors; score \"input\", or exclude this combination",
        )
    } else if method.settings.remove_directions >= settings.dim {
        ("eval.remove_directions", "eval.remove_directions must be below model.dim")
    } else {
        return Ok(());
    };
    Err(values.setting(key).origin.error(problem))
}
