//! The trials that meet on one benchmark, and the items on which they are compared. A difference
//! between two settings must come from the settings, never from the items that they were scored on.

use std::collections::{HashMap, HashSet};

use eval::{Benchmark, Half, Outcome, Score, section};
use indexmap::IndexMap;

use super::{Finished, Results};
use crate::config::Items;
use crate::tables::Basis;
use crate::{Error, Result};

/// The outcomes of one setting, for each of its seeds.
pub(super) type Runs = Vec<(u64, Vec<Outcome>)>;

pub(super) fn keep_test_half(outcomes: &mut [Outcome], halves: &[Option<Half>]) {
    for (outcome, half) in outcomes.iter_mut().zip(halves) {
        if *half != Some(Half::Test) {
            outcome.value = None;
        }
    }
}

/// What is left for comparisons when the dev half has chosen each setting's point.
struct TestHalf {
    halves: Vec<Option<Half>>,
    /// The test items of each section.
    totals: HashMap<String, usize>,
}

/// A trial, and the benchmark's place in its list.
#[derive(Clone, Copy)]
pub(super) struct Entrant<'a> {
    pub finished: &'a Finished<'a>,
    index: usize,
}

pub(super) struct Field<'a> {
    results: &'a Results<'a>,
    pub benchmark: &'a Benchmark,
    pub entrants: Vec<Entrant<'a>>,
    /// From 1, if other fields have the same name.
    version: Option<usize>,
    /// Whether some answer items that others do not.
    pub is_uneven: bool,
    /// For each item, whether all answer it. A trial that answers none has no say.
    is_shared: Vec<bool>,
    /// The one ranking that frequency bands follow: that of each item's rarest word.
    ranks: Vec<Option<usize>>,
    test_half: Option<TestHalf>,
}

impl<'a> Field<'a> {
    fn new(
        results: &'a Results<'a>,
        benchmark: &'a Benchmark,
        entrants: Vec<Entrant<'a>>,
    ) -> Result<Self> {
        let is_shared = vec![true; benchmark.n_items()];
        let mut field = Self {
            results,
            benchmark,
            entrants,
            version: None,
            is_uneven: false,
            is_shared,
            ranks: Vec::new(),
            test_half: None,
        };
        let mut coverages = HashSet::new();
        for entrant in field.entrants.clone() {
            if coverages.insert(entrant.finished.scored.answered.get(entrant.index)) {
                let outcomes = field.outcomes(entrant, None)?;
                if outcomes.iter().any(|outcome| outcome.value.is_some()) {
                    field
                        .is_shared
                        .iter_mut()
                        .zip(outcomes)
                        .for_each(|(is, outcome)| *is &= outcome.value.is_some());
                }
            }
        }
        field.is_uneven = coverages.len() > 1;

        // The most text gives the best counts. An outside model has none.
        let size =
            |entrant: &&Entrant| (entrant.finished.job.n_tokens, entrant.finished.job.n_words);
        let reference =
            field.entrants.iter().rev().max_by_key(size).expect("a field has an entrant");
        field.ranks =
            field.outcomes(*reference, None)?.into_iter().map(|outcome| outcome.rarest).collect();

        let study = &results.plan.keys.study;
        if !study.tune.is_empty() && (study.select.is_empty() || *study.select == benchmark.name) {
            field.test_half = Some(field.test_half());
        }
        Ok(field)
    }

    fn test_half(&self) -> TestHalf {
        let settings = self.settings(self.entrants[0]);
        let halves = self.benchmark.units().halves(settings.seed);
        let mut all = self.restricted(vec![Outcome::default(); self.ranks.len()], Items::All);
        keep_test_half(&mut all, &halves);
        let scores = eval::values(self.benchmark, &all, &settings);
        let totals = scores.into_iter().map(|score| (score.section, score.answered)).collect();
        TestHalf { halves, totals }
    }

    /// Whether its dev half chooses the values of `study.tune`.
    pub fn tunes(&self) -> bool {
        self.test_half.is_some()
    }

    pub fn by_setting(&self) -> Vec<&[Entrant<'a>]> {
        self.entrants.chunk_by(|a, b| a.finished.trial.point == b.finished.trial.point).collect()
    }

    /// At the end, or after an epoch.
    pub fn outcomes(
        &self,
        Entrant { finished, index }: Entrant,
        epoch: Option<usize>,
    ) -> Result<Vec<Outcome>> {
        let outcomes =
            self.results.store.outcomes(self.results.plan.evaluation(finished.trial), epoch, index);
        outcomes.ok_or_else(|| Error::invalid("a record vanished during the run; run again"))
    }

    /// Those of one setting's entrants, on both halves.
    pub fn runs(&self, entrants: &[Entrant], items: Items) -> Result<Runs> {
        let run = |&entrant: &Entrant| {
            Ok((entrant.finished.trial.seed, self.restricted(self.outcomes(entrant, None)?, items)))
        };
        entrants.iter().map(run).collect()
    }

    /// The outcomes as the study compares them.
    pub fn compared(
        &self,
        entrant: Entrant,
        epoch: Option<usize>,
        items: Items,
    ) -> Result<Vec<Outcome>> {
        let mut outcomes = self.restricted(self.outcomes(entrant, epoch)?, items);
        if let Some(TestHalf { halves, .. }) = &self.test_half {
            keep_test_half(&mut outcomes, halves);
        }
        Ok(outcomes)
    }

    fn restricted(&self, mut outcomes: Vec<Outcome>, items: Items) -> Vec<Outcome> {
        for ((outcome, &is_shared), &rank) in
            outcomes.iter_mut().zip(&self.is_shared).zip(&self.ranks)
        {
            outcome.rarest = rank;
            if items == Items::Shared && !is_shared {
                outcome.value = None;
            }
        }
        if items == Items::All {
            self.benchmark.count_misses(&mut outcomes);
        }
        outcomes
    }

    pub fn own_settings(&self, entrant: Entrant) -> &'a eval::Settings {
        &self.results.plan.evaluation(entrant.finished.trial).protocol.scoring.settings
    }

    /// The entrant's own, but with the halves that the whole field uses.
    pub fn settings(&self, entrant: Entrant) -> eval::Settings {
        let seed = self.own_settings(self.entrants[0]).seed;
        eval::Settings { seed, candidates: None, ..*self.own_settings(entrant) }
    }

    pub fn scores(
        &self,
        entrant: Entrant,
        epoch: Option<usize>,
        items: Items,
    ) -> Result<Vec<Score>> {
        let outcomes = self.compared(entrant, epoch, items)?;
        let mut scores = eval::values(self.benchmark, &outcomes, &self.settings(entrant));
        if let Some(TestHalf { totals, .. }) = &self.test_half {
            scores.retain(|score| ![section::DEV, section::TEST].contains(&&*score.section));
            for score in &mut scores {
                score.total = totals.get(&score.section).copied().unwrap_or(score.answered);
            }
        }
        Ok(scores)
    }

    pub fn compared_on(&self, items: Items) -> &'static str {
        match items {
            Items::All => Basis::ALL,
            Items::Own if self.is_uneven => Basis::OWN,
            Items::Own | Items::Shared => Basis::SHARED,
        }
    }

    pub fn basis(&self, score: &Score, items: Items) -> Basis {
        Basis {
            items: Some(score.answered),
            total: Some(score.total),
            compared_on: Some(self.compared_on(items).into()),
            version: self.version,
            half: self.tunes().then(|| section::TEST.into()),
        }
    }
}

impl Results<'_> {
    pub(super) fn fields(&self) -> Result<Vec<Field<'_>>> {
        let mut by_name: IndexMap<&str, IndexMap<&str, (&Benchmark, Vec<Entrant>)>> =
            IndexMap::new();
        for finished in self.trials.iter().filter(|finished| finished.failure().is_none()) {
            for (index, loaded) in
                self.plan.evaluation(finished.trial).protocol.benchmarks.iter().enumerate()
            {
                let versions = by_name.entry(&loaded.benchmark.name).or_default();
                let (_, entrants) =
                    versions.entry(&loaded.hash).or_insert((&loaded.benchmark, Vec::new()));
                entrants.push(Entrant { finished, index });
            }
        }
        let mut fields = Vec::new();
        for versions in by_name.into_values() {
            let has_several = versions.len() > 1;
            for (version, (benchmark, entrants)) in (1..).zip(versions.into_values()) {
                fields.push(Field {
                    version: has_several.then_some(version),
                    ..Field::new(self, benchmark, entrants)?
                });
            }
        }
        Ok(fields)
    }
}
