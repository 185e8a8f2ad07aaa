#![allow(clippy::unwrap_used, clippy::panic)]

mod episodes;
mod portfolio;
mod properties;

use std::sync::Arc;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday, date};
use serde_json::Value;
use stocker_env::{Catalog, Settings, StockerEnv};
use stocker_market::{Bar, Dataset, Stock};
use stocker_schema::{ResetOptions, StepInfo, StepResult, TradeInfo};

/// Weekdays from Monday 2021-01-04.
fn weekdays() -> impl Iterator<Item = Date> {
    let days = date(2021, 1, 4).series(1.day());
    days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
}

/// From each day's open and close. A day whose close is NaN has no bar.
fn stock_of(ticker: &str, days: &[(f64, f64)]) -> Stock {
    let bar = |(date, &(open, close)): (Date, &(f64, f64))| Bar {
        date,
        open,
        high: open.max(close),
        low: open.min(close),
        close,
        volume: 2000.0,
    };
    let bars = weekdays().zip(days).map(bar).filter(|bar| !bar.close.is_nan());
    Stock::new(ticker.into(), bars.collect()).unwrap()
}

/// An environment over the one stock X, from each day's open and close.
fn env_over(days: &[(f64, f64)]) -> StockerEnv {
    let mut dataset = Dataset::default();
    dataset.insert(stock_of("X", days));
    StockerEnv::new(Arc::new(Catalog::new(dataset, Settings::default())))
}

fn options(json: Value) -> ResetOptions {
    ResetOptions::from_json(&json).unwrap()
}

fn info(result: &StepResult) -> &TradeInfo {
    match &result.info {
        StepInfo::Trade(info) => info,
        finished => panic!("{finished:?}"),
    }
}
