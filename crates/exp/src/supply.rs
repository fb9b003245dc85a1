//! The data of a config, without a run: its tokens, and its downloads.

use std::path::PathBuf;

use embed_core::Corpus;
use indexmap::{IndexMap, IndexSet};

use crate::catalogue::{self, DataSet, Role, Supply};
use crate::data::{Library, Reference, summary};
use crate::plan::keys_of_points;
use crate::{Config, Lab, Result};

/// The named sets that any setting of the config reads.
fn named_sets(config: &Config) -> Result<IndexSet<&'static str>> {
    let mut names = IndexSet::new();
    for keys in keys_of_points(config)? {
        let references = keys.values.iter().flat_map(|setting| Reference::of_setting(setting));
        let named = references.filter_map(|reference| match reference {
            Reference::Named(name) => catalogue::find(&name),
            Reference::Path(..) | Reference::Model(..) => None,
        });
        names.extend(named.map(|set| set.name));
        if keys.eval.benchmarks.iter().any(|name| name.0 == catalogue::DEFAULT_BENCHMARKS) {
            for corpus in keys.corpus.source.iter().filter_map(|name| catalogue::find(&name.0)) {
                if let Role::Corpus { benchmarks, .. } = corpus.role {
                    names.extend(benchmarks);
                }
            }
        }
    }
    Ok(names)
}

impl Lab {
    /// Reads the config's text, and says what it read as a run does.
    pub fn corpus(&self, config: &Config) -> Result<Corpus> {
        let (mut library, mut plans) = (Library::new(self), IndexMap::new());
        for keys in keys_of_points(config)? {
            let plan = library.corpus(&keys)?;
            plans.entry(plan.id.clone()).or_insert((plan, keys));
        }
        ensure!(
            plans.len() == 1,
            "this study reads its text in {} ways; choose one with --set",
            plans.len()
        );
        let (plan, keys) = &plans[0];
        let corpus = plan.read(self)?;
        let kept = corpus.vocabulary(*keys.vocab.min_count, keys.vocab.max_size.given());
        // Whoever looks at the tokens wants to see even those that a run would refuse.
        let notices = summary::describe(&corpus, kept.ok().as_ref())
            .unwrap_or_else(|error| vec![format!("Caution: {error}")]);
        notices.into_iter().for_each(|notice| self.notice(notice));
        Ok(corpus)
    }

    /// Downloads the named data that the config needs, and says where each set is.
    pub fn fetch(&self, config: &Config) -> Result<Vec<(&'static str, PathBuf)>> {
        let sets = named_sets(config)?.into_iter().filter_map(catalogue::find);
        let is_on_disk =
            |set: &&DataSet| !matches!(set.supply, Supply::Generated | Supply::BuiltIn(_));
        sets.filter(is_on_disk).map(|set| Ok((set.name, set.obtain(self)?))).collect()
    }

    /// The same for one name of the catalogue.
    pub fn fetch_named(&self, name: &str) -> Result<Vec<(&'static str, PathBuf)>> {
        ensure!(
            catalogue::find(name).is_some(),
            "`{name}` is neither a config nor a name that `exp data` lists{}",
            catalogue::suggestion(name)
        );
        let mut config = Config::default();
        config.set("eval.benchmarks", name)?;
        self.fetch(&config)
    }
}
