//! Turns each point of a study into trials, and finds the work that they share.

use std::collections::HashMap;
use std::sync::Arc;

use subword::ModelSettings;

use super::points::Point;
use super::{Evaluation, Job, Protocol, Recipe, Trial, method_1, settings, short_hash};
use crate::build_info::METHOD_VERSION;
use crate::config::{Keys, Outside, Stage};
use crate::data::{CorpusPlan, Library, Reference, Source};
use crate::scoring::Scored;
use crate::{Lab, Result, catalogue};

/// One model that a point needs.
struct Wanted {
    seed: u64,
    /// All that decides the model.
    content: String,
    recipe: Recipe,
    sources: Vec<Arc<Source>>,
    id_of_method_1: Option<String>,
}

pub struct Builder {
    pub library: Library,
    protocols: HashMap<String, Arc<Protocol>>,
    job_index: HashMap<String, usize>,
    pub trials: Vec<Trial>,
    pub jobs: Vec<Job>,
}

impl Builder {
    pub fn new(lab: &Lab) -> Self {
        Self {
            library: Library::new(lab),
            protocols: HashMap::new(),
            job_index: HashMap::new(),
            trials: Vec::new(),
            jobs: Vec::new(),
        }
    }

    pub fn add(&mut self, index: usize, point: &Point) -> Result<()> {
        let keys = Keys::new(point.values.clone());
        let corpus = self.library.corpus(&keys)?;
        let protocol = self.protocol(&keys, &corpus, point.outside.is_none())?;
        let models = match point.outside {
            Some(outside) => self.outside_models(outside, &keys)?,
            None => self.trained_models(&keys, &corpus, &protocol)?,
        };
        // Settings that differ in an idle key share their work, but each has its own rows.
        let idle_keys: String = keys
            .changed(|key| !(key.applies)(&keys))
            .map(|setting| format!("{}={};", setting.key().name, setting.label))
            .collect();
        for wanted in models {
            let seed = wanted.seed;
            let job = self.job(wanted, &point.title);
            let evaluation = self.evaluation(job, &protocol);
            let id = short_hash('t', &[&self.jobs[job].evaluations[evaluation].id, &idle_keys]);
            self.trials.push(Trial { id, point: index, seed, job, evaluation });
        }
        Ok(())
    }

    fn outside_models(&mut self, outside: &Outside, keys: &Keys) -> Result<Vec<Wanted>> {
        let mut models = Vec::new();
        for (run, file) in outside.files.iter().enumerate() {
            let reference = Reference::Model(file.clone(), outside.place.folder.clone());
            let source =
                self.library.source(&reference).map_err(|error| outside.place.locate(error))?;
            models.push(Wanted {
                seed: keys.top.seeds.get(run).copied().unwrap_or(run as u64 + 1),
                content: source.hash.clone(),
                recipe: Recipe::Outside(source.clone()),
                sources: vec![source],
                id_of_method_1: None,
            });
        }
        Ok(models)
    }

    fn trained_models(
        &mut self,
        keys: &Keys,
        corpus: &CorpusPlan,
        protocol: &Protocol,
    ) -> Result<Vec<Wanted>> {
        let start = &keys.train.init.setting;
        let sources = self.library.sources_of(start)?;
        let init = sources.first().map(|source| self.library.model(source)).transpose();
        let init = init.map_err(|error| start.place.locate(error))?;
        let keys =
            &init.as_ref().map_or_else(|| keys.clone(), |init| settings::inherit(keys, init));
        let content = format!("{} {}", corpus.id, self.library.fingerprint(keys, Stage::Training)?);
        let settings = settings::model(keys, init, &mut self.library)?;
        check_scorable(keys, &settings, protocol)?;
        let of_seed = |&seed: &u64| {
            let mut settings = Box::new(settings.clone());
            settings.train.seed = seed;
            Wanted {
                seed,
                content: format!("{content} {seed}"),
                id_of_method_1: keys
                    .output
                    .keep_old_results
                    .then(|| method_1::job_id(keys, corpus, &settings)),
                recipe: Recipe::Train { corpus: Box::new(corpus.clone()), settings },
                sources: sources.clone(),
            }
        };
        Ok(keys.top.seeds.iter().map(of_seed).collect())
    }

    /// The index of the job that makes this model, which is added if it is new.
    fn job(&mut self, wanted: Wanted, title: &str) -> usize {
        let Wanted { seed, content, recipe, sources, id_of_method_1 } = wanted;
        let id = short_hash('m', &[&METHOD_VERSION.to_string(), &content]);
        *self.job_index.entry(id.clone()).or_insert_with(|| {
            let title = format!("{title}seed={seed}");
            self.jobs.push(Job {
                id,
                id_of_method_1,
                recipe,
                sources,
                evaluations: Vec::new(),
                title,
            });
            self.jobs.len() - 1
        })
    }

    /// The same among a job's evaluations.
    fn evaluation(&mut self, job: usize, protocol: &Arc<Protocol>) -> usize {
        let Job { id, evaluations, .. } = &mut self.jobs[job];
        let id = short_hash('e', &[id, &protocol.fingerprint]);
        evaluations.iter().position(|known| known.id == id).unwrap_or_else(|| {
            evaluations.push(Evaluation { id, protocol: protocol.clone() });
            evaluations.len() - 1
        })
    }

    fn protocol(
        &mut self,
        keys: &Keys,
        corpus: &CorpusPlan,
        is_trained: bool,
    ) -> Result<Arc<Protocol>> {
        let listed = &keys.eval.benchmarks;
        let mut names = Vec::new();
        for name in listed.iter() {
            match name.0.as_str() {
                catalogue::DEFAULT_BENCHMARKS => names.extend(corpus.default_benchmarks),
                name => names.push(name),
            }
        }
        let place = &listed.setting.place;
        let mut benchmarks = self
            .library
            .benchmarks(names, &place.folder, keys)
            .map_err(|error| place.locate(error))?;

        let mut fingerprint = self.library.fingerprint(keys, Stage::Evaluation)?;
        for loaded in &benchmarks {
            fingerprint += &format!("{} {};", loaded.benchmark.name, loaded.hash);
        }
        fingerprint += &keys.study.select.is_empty().to_string();
        fingerprint.extend(self.library.lab.scorers.names());
        if is_trained && keys.has_documents() && *keys.eval.self_retrieval > 0 {
            benchmarks.push(self.library.self_retrieval(corpus, *keys.eval.self_retrieval)?);
            fingerprint += &corpus.id;
        }
        if let Some(known) = self.protocols.get(&fingerprint) {
            return Ok(known.clone());
        }
        let protocol = Arc::new(Protocol {
            scoring: settings::scoring(keys, &self.library.lab)?,
            benchmarks,
            every_epoch: *keys.eval.every_epoch,
            own_scorers: self.library.lab.scorers.clone(),
            most_bytes: keys.compress.megabytes.given().map(crate::compress::to_bytes),
            fingerprint: fingerprint.clone(),
        });
        self.protocols.insert(fingerprint, protocol.clone());
        Ok(protocol)
    }
}

fn check_scorable(keys: &Keys, settings: &ModelSettings, protocol: &Protocol) -> Result<()> {
    if protocol.scoring.vectors == Scored::Sum && !settings.train.loss.has_negatives() {
        return Err(keys.eval.vectors.error(
            "hierarchical softmax gives words no output vectors; score \"input\", or exclude this combination",
        ));
    }
    if protocol.most_bytes.is_some()
        && (protocol.scoring.vectors == Scored::Sum || keys.has_documents())
    {
        return Err(keys.compress.megabytes.error("a compressed model has neither output vectors nor paragraph vectors to score; exclude this combination"));
    }
    if protocol.scoring.settings.remove_directions >= settings.dim {
        return Err(keys
            .eval
            .remove_directions
            .error("eval.remove_directions must be below model.dim"));
    }
    Ok(())
}
