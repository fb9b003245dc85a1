//! How many threads each part of the pipeline gets. This decides only the speed.

use super::{Cost, Setup};

/// A narrower panel is not worth finding a row for.
const PANEL_BLOCKS: usize = 2;
/// Finding the rows of a turn takes about as long as training it does on this many lanes.
const LANES_PER_FINDER: usize = 3;

/// Numbers of threads. Work that changes threads loses its cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Roles {
    pub training: usize,
    /// These have a panel of the input table each.
    pub serving: usize,
    /// These join turns and find their rows, which would hold up all lanes if a lane's thread did it.
    pub preparing: usize,
}

impl Roles {
    /// For rows of `dim` numbers.
    pub fn new(setup: &Setup, dim: usize) -> Self {
        let cost = Cost::new(
            &setup.settings,
            dim,
            setup.n_words as usize,
            setup.load.mean_rows(),
            setup.schedule.shares_negatives,
        );
        let most_panels = dim.div_ceil(crate::kernel::LANES * PANEL_BLOCKS);
        Self::share(super::n_threads(), cost, setup.schedule.lanes, most_panels)
    }

    fn share(n_threads: usize, cost: Cost, n_lanes: usize, most_panels: usize) -> Self {
        // Finding what lanes share costs as much again as planning them.
        let cost = Cost { planning: cost.planning * n_lanes.min(2) as f64, ..cost };
        let threads_for = |work: f64| n_threads as f64 * work / cost.total();
        let n_left = n_threads - threads_for(cost.planning) as usize;
        let by_work = threads_for(cost.input).round() as usize;
        let serving = by_work.max(n_left.saturating_sub(n_lanes)).min(n_left - 1).min(most_panels);
        // A turn waits for the thread with most lanes, so all may as well have that many.
        let lanes_each = n_lanes.div_ceil(n_left - serving);
        let training = n_lanes.div_ceil(lanes_each);
        let preparing = (n_threads - serving - training).min(n_finders(n_lanes) + 1);
        Self { training, serving, preparing }
    }

    pub fn n_threads(self) -> usize {
        self.training + self.serving + self.preparing
    }
}

/// How many turns have their rows found at once, where `n_lanes` run side by side.
pub(super) fn n_finders(n_lanes: usize) -> usize {
    n_lanes.div_ceil(LANES_PER_FINDER)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUBWORDS: Cost = Cost { input: 310.0, output: 480.0, planning: 90.0 };
    const WORDS: Cost = Cost { input: 18.0, ..SUBWORDS };

    #[test]
    fn roles_fit_the_threads_and_no_trainer_is_spare() {
        for cost in [SUBWORDS, WORDS, Cost { input: 9000.0, ..SUBWORDS }] {
            for (n_threads, n_lanes) in (1..=64).flat_map(|n| (1..=32).map(move |m| (n, m))) {
                let roles = Roles::share(n_threads, cost, n_lanes, 4);
                assert!(roles.n_threads() <= n_threads && roles.serving <= 4, "{roles:?}");
                let lanes_each = n_lanes.div_ceil(roles.training);
                assert!((roles.training - 1) * lanes_each < n_lanes, "{roles:?}");
            }
        }
    }

    #[test]
    fn two_threads_split_the_stages_or_the_lanes() {
        let roles = |training, serving| Roles { training, serving, preparing: 0 };
        assert_eq!(Roles::share(2, SUBWORDS, 1, 4), roles(1, 1));
        assert_eq!(Roles::share(2, WORDS, 1, 4), roles(1, 1));
        assert_eq!(Roles::share(2, WORDS, 2, 4), roles(2, 0));
    }
}
