use std::sync::Arc;

use stocker_market::{Bar, Dataset, Date, Stock};
use stocker_schema::{DEFAULT_STEPS, Regime, TaskInfo};

use crate::hash::{fingerprint, scramble};
use crate::task::{NamedTask, Task};

/// The length of every task, unless `steps` says otherwise.
pub const TASK_STEPS: usize = DEFAULT_STEPS as usize;

/// A daily volatility of about 50% a year.
const TURBULENT_VOLATILITY: f64 = 0.0315;
const TRENDING_RETURN: f64 = 0.05;

/// A stock from one of its bars on.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub stock: Arc<Stock>,
    pub first: usize,
}

impl Window {
    /// `None` unless the dataset covers the whole task.
    pub fn of_named(task: &NamedTask, dataset: &Dataset) -> Option<Self> {
        Self::whole_from(dataset.stocks.get(task.ticker)?, task.start)
    }

    /// `None` unless the stock has a bar on `start`, and a whole task's worth from there.
    pub fn whole_from(stock: &Arc<Stock>, start: Date) -> Option<Self> {
        let window = Self { stock: Arc::clone(stock), first: stock.index_from(start) };
        (window.bars_left() >= TASK_STEPS && window.start() == start).then_some(window)
    }

    pub fn bars_left(&self) -> usize {
        self.stock.bars().len() - self.first
    }

    pub fn start(&self) -> Date {
        self.stock.bars()[self.first].date
    }

    /// The last day of a task that begins here.
    pub fn end(&self) -> Date {
        self.stock.at(self.first + TASK_STEPS - 1).bar().date
    }

    /// Names the window without showing its stock or its date.
    pub fn code(&self) -> u64 {
        scramble(fingerprint(&format!("{} {}", self.stock.ticker, self.start())))
    }

    pub fn describe(&self, task: Task) -> TaskInfo {
        let bars = &self.stock.at(self.first + TASK_STEPS - 1).bars()[self.first..];
        TaskInfo {
            task_id: task.to_string(),
            split: task.split(),
            ticker: self.stock.ticker.clone(),
            start: self.start().to_string(),
            end: self.end().to_string(),
            steps: bars.len() as u64,
            regime: regime(bars),
        }
    }
}

/// `bars` must not be empty.
pub(crate) fn regime(bars: &[Bar]) -> Regime {
    let squares = bars.windows(2).map(|pair| (pair[1].close / pair[0].close - 1.0).powi(2));
    let volatility = (squares.sum::<f64>() / (bars.len() - 1).max(1) as f64).sqrt();
    match bars[bars.len() - 1].close / bars[0].close - 1.0 {
        _ if volatility >= TURBULENT_VOLATILITY => Regime::Turbulent,
        change if change >= TRENDING_RETURN => Regime::Rising,
        change if change <= -TRENDING_RETURN => Regime::Falling,
        _ => Regime::Sideways,
    }
}
