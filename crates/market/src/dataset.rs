use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::Date;
use serde::Deserialize;

use crate::reading::TextSettings;
use crate::series::Series;
use crate::stock::Stock;
use crate::text::{MacroItem, Timeline};

/// Stocks, and the world around them. Both maps are keyed by ticker.
#[derive(Debug, Default)]
pub struct Dataset {
    pub stocks: BTreeMap<String, Arc<Stock>>,
    pub series: BTreeMap<String, Series>,
    pub macro_events: Timeline<MacroItem>,
    /// `None` leaves the choice to whoever cuts the splits.
    pub splits: Option<SplitDates>,
    /// The first day of the training split; the start of the data by default.
    pub train_from: Option<Date>,
    pub task_cut: TaskCut,
    pub text: TextSettings,
}

/// How a dataset's splits are cut into tasks. A dataset keeps its cut, so that its ids keep their meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskCut {
    /// The windows that a stock completes get the first ids, and a seed draws only from those.
    #[default]
    WholeFirst,
    /// All windows are shuffled together, and each stock's training windows begin on days of its own.
    Shuffled,
}

/// Where training data ends and held-out data begins.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SplitDates {
    pub validation_from: Date,
    pub test_from: Date,
    /// The last day of the test split; the end of the data by default.
    pub test_until: Option<Date>,
}

impl Dataset {
    /// Adds `stock`, in place of any other with its ticker.
    pub fn insert(&mut self, stock: Stock) {
        self.stocks.insert(stock.ticker.clone(), Arc::new(stock));
    }

    /// The stock that a person means by `ticker`, whatever the case of its letters.
    pub fn find(&self, ticker: &str) -> Option<&Arc<Stock>> {
        let any_case =
            || self.stocks.values().find(|stock| stock.ticker.eq_ignore_ascii_case(ticker));
        self.stocks.get(ticker).or_else(any_case)
    }
}
