//! The features of real bars, which are the same in every episode that reaches them.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::{Arc, OnceLock};

use stocker_env::Scenario;
use stocker_policy::features::{self, Features};

/// By ticker.
#[derive(Debug, Default)]
pub struct Tables(HashMap<String, Arc<[OnceLock<Features>]>>);

/// The market's features at each bar of one stock, worked out when an episode first reaches it.
#[derive(Debug)]
pub(super) struct Table {
    bars: Arc<[OnceLock<Features>]>,
    /// The index of the episode's first bar.
    first: usize,
}

impl Tables {
    /// `None` if the scenario's views are its own.
    pub(super) fn of(&mut self, scenario: &Scenario) -> Option<Table> {
        let (stock, first) = scenario.shared_history()?;
        let bars = self.0.get(&stock.ticker).cloned().unwrap_or_else(|| {
            let empty = stock.bars().iter().map(|_| OnceLock::new()).collect();
            Arc::clone(self.0.entry(stock.ticker.clone()).or_insert(empty))
        });
        Some(Table { bars, first })
    }
}

impl Table {
    /// Brings the features of `step` into the processor's cache, if they are known.
    #[inline]
    pub fn fetch(&self, step: usize) {
        let known = self.bars.get(self.first + step).and_then(OnceLock::get);
        black_box(known.map(|features| (features[0], features[features.len() - 1])));
    }
}

/// Hands `take` the features of the scenario's market at `step`.
#[inline]
pub(super) fn with_features(
    table: Option<&Table>,
    scenario: &Scenario,
    step: usize,
    take: impl FnOnce(&Features),
) {
    let work_out = || features::of_market(&scenario.view(step));
    match table {
        Some(table) => take(table.bars[table.first + step].get_or_init(work_out)),
        None => take(&work_out()),
    }
}
