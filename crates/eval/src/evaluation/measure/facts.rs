use std::ops::Range;
use std::sync::Arc;

use stocker_env::{Scenario, Span, Task};
use stocker_market::{Date, Stock};
use stocker_schema::Regime;
use stocker_schema::portfolio::Terms;

/// What is true of an episode whoever plays it. Nothing here is masked.
pub(crate) struct EpisodeFacts {
    /// Its index in the plan.
    pub episode: usize,
    pub task: Task,
    pub seed: u64,
    pub period: usize,
    /// Its stock, or how many a portfolio has.
    pub ticker: String,
    /// Empty for a simulated market.
    pub real: Vec<RealStock>,
    pub steps: usize,
    /// The fewest bars that any of its stocks has before it.
    pub earlier_bars: usize,
    pub span: Span,
    pub regime: Regime,
    /// The stock game has those of a long portfolio in whole shares, without dividends.
    pub terms: Terms,
    /// The share of the starting cash that equal weights can take up, at the first close.
    pub investable: f64,
    /// The benchmark of `summary.csv`. For one stock it is Stocker 0.1's: whole shares, bought at the
    /// first close without a fee.
    pub held_value: f64,
    /// The logarithm of the growth that foresight could reach.
    pub best_growth: f64,
}

pub(crate) struct RealStock {
    pub stock: Arc<Stock>,
    /// The indices of the episode's bars among the stock's.
    pub bars: Range<usize>,
}

impl RealStock {
    pub fn of(scenario: &Scenario) -> Self {
        let (stock, first) = scenario.true_window();
        Self { stock: Arc::clone(stock), bars: first..first + scenario.steps() }
    }
}

/// An episode's market from day to day, which is needed only while it is measured.
pub(crate) struct Market {
    pub dates: Vec<Date>,
    /// From each close to the next, its stock's return. Empty for a portfolio.
    pub returns: Vec<f64>,
    /// The length that its agents were told.
    pub planned_steps: usize,
}
