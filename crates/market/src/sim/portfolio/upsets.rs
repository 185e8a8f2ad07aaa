//! What can be done to a simulated market to disrupt it. Days count from the episode's first.

use std::ops::Range;

use crate::bar::Bar;
use crate::sim::WARM_UP;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Seasonal,
    News,
    Forum,
    Peers,
    Macro,
}

#[derive(Clone, Debug, Default)]
pub struct Upsets {
    /// Markets of one level and seed are unrelated if they differ in this.
    pub family: u8,
    /// A stock's place, and the days on which it has no bar. Its price moves on unseen.
    pub halts: Vec<(usize, Range<usize>)>,
    /// A stock's place, a day, and the return that the night before it adds.
    pub gaps: Vec<(usize, usize, f64)>,
    /// On these days the source sees the opposite of the truth, for all stocks.
    pub misleading: Option<(Source, Range<usize>)>,
}

impl Upsets {
    pub(super) fn misleads(&self, source: Source, bar: usize) -> bool {
        self.misleading.as_ref().is_some_and(|(which, days)| *which == source && has_bar(days, bar))
    }

    pub(super) fn add_gaps(&self, stock: usize, bars: &mut [Bar]) {
        for (_, day, change) in self.gaps.iter().filter(|(place, ..)| *place == stock) {
            bars.iter_mut().skip(WARM_UP + day).for_each(|bar| bar.scale_prices(1.0 + change));
        }
    }

    /// `rows` has one for each of the stock's bars.
    pub(super) fn without_halts<T>(
        &self,
        stock: usize,
        rows: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        let is_halted =
            |bar| self.halts.iter().any(|(place, days)| *place == stock && has_bar(days, bar));
        rows.into_iter()
            .enumerate()
            .filter(|(bar, _)| !is_halted(*bar))
            .map(|(_, row)| row)
            .collect()
    }
}

fn has_bar(days: &Range<usize>, bar: usize) -> bool {
    bar.checked_sub(WARM_UP).is_some_and(|day| days.contains(&day))
}
