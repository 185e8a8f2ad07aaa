use std::ops::Range;
use std::sync::Arc;

use stocker_market::{Bar, Dataset, Date, Stock};
use stocker_schema::{DEFAULT_STEPS, Regime, TaskInfo};

use crate::calendar::{Period, Span};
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
    pub fn bars_left(&self) -> usize {
        self.stock.bars().len() - self.first
    }

    pub fn start(&self) -> Date {
        self.stock.bars()[self.first].date
    }

    /// Names the window without showing its stock or its date.
    pub fn code(&self) -> u64 {
        scramble(fingerprint(&format!("{} {}", self.stock.ticker, self.start())))
    }
}

/// The bars of a task.
#[derive(Clone, Debug)]
pub(crate) struct TaskWindow {
    pub window: Window,
    /// At least 1.
    pub bars: usize,
    /// The length that an agent is told.
    pub planned_steps: usize,
    pub period: Period,
}

impl TaskWindow {
    /// `None` unless the dataset covers the whole task.
    pub fn of_named(task: &NamedTask, dataset: &Dataset) -> Option<Self> {
        Self::whole_from(dataset.stocks.get(task.ticker)?, task.start)
    }

    /// `None` unless the stock has a bar on `start`, and a whole task's worth from there.
    pub fn whole_from(stock: &Arc<Stock>, start: Date) -> Option<Self> {
        let first = stock.index_from(start);
        let last = stock.bars().get(first + TASK_STEPS - 1)?.date;
        let period = Period { span: Span { first: start, last }, days: TASK_STEPS };
        (stock.bars()[first].date == start).then(|| Self {
            window: Window { stock: Arc::clone(stock), first },
            bars: TASK_STEPS,
            planned_steps: TASK_STEPS,
            period,
        })
    }

    pub fn new(stock: &Arc<Stock>, bars: Range<usize>, period: Period) -> Self {
        Self {
            window: Window { stock: Arc::clone(stock), first: bars.start },
            bars: bars.len(),
            planned_steps: period.planned_steps(stock, bars.len()),
            period,
        }
    }

    pub fn true_bars(&self) -> &[Bar] {
        &self.window.stock.bars()[self.window.first..][..self.bars]
    }

    /// From its first bar to its last.
    pub fn span(&self) -> Span {
        Span { first: self.window.start(), last: self.true_bars()[self.bars - 1].date }
    }

    pub fn describe(&self, task: Task) -> TaskInfo {
        TaskInfo {
            task_id: task.to_string(),
            split: task.split(),
            ticker: self.window.stock.ticker.clone(),
            start: self.span().first.to_string(),
            end: self.span().last.to_string(),
            steps: self.bars as u64,
            regime: regime(self.true_bars()),
        }
    }
}

/// `bars` must not be empty.
pub(crate) fn regime(bars: &[Bar]) -> Regime {
    regime_of(&bars.iter().map(|bar| bar.close).collect::<Vec<_>>())
}

/// How a market went, from its value at each close. There must be one.
pub fn regime_of(closes: &[f64]) -> Regime {
    let squares = closes.windows(2).map(|pair| (pair[1] / pair[0] - 1.0).powi(2));
    let volatility = (squares.sum::<f64>() / (closes.len() - 1).max(1) as f64).sqrt();
    match closes[closes.len() - 1] / closes[0] - 1.0 {
        _ if volatility >= TURBULENT_VOLATILITY => Regime::Turbulent,
        change if change >= TRENDING_RETURN => Regime::Rising,
        change if change <= -TRENDING_RETURN => Regime::Falling,
        _ => Regime::Sideways,
    }
}
