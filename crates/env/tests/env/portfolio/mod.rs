mod account;
mod properties;
mod universe;

use std::sync::Arc;

use serde_json::{Value, json};
use stocker_env::{Catalog, Env, Portfolio, Settings};
use stocker_market::{Dataset, Date, Dividend, Stock};
use stocker_schema::StepInfo;
use stocker_schema::portfolio::{PortfolioAction, PortfolioInfo, PortfolioObservation};

use crate::{options, stock_of, weekdays};

fn day(index: usize) -> Date {
    weekdays().nth(index).unwrap()
}

/// Each day opens at its close.
fn stock(ticker: &str, closes: &[f64]) -> Stock {
    stock_of(ticker, &closes.iter().map(|close| (*close, *close)).collect::<Vec<_>>())
}

fn paying(mut stock: Stock, ex_day: usize, amount: f64) -> Stock {
    stock.dividends.push(Dividend { date: day(ex_day), amount });
    stock
}

fn catalog(stocks: impl IntoIterator<Item = Stock>) -> Arc<Catalog> {
    let mut dataset = Dataset::default();
    stocks.into_iter().for_each(|stock| dataset.insert(stock));
    Arc::new(Catalog::new(dataset, Settings::default()))
}

struct Desk(Env<Portfolio>);

impl Desk {
    /// There is no fee unless `terms` have one.
    fn new(stocks: impl IntoIterator<Item = Stock>, terms: Value) -> Self {
        Self::on(&catalog(stocks), terms).unwrap()
    }

    fn on(catalog: &Arc<Catalog>, terms: Value) -> Result<Self, String> {
        let mut all = json!({"task_id": "portfolio", "fee_rate": 0});
        all.as_object_mut().unwrap().extend(terms.as_object().unwrap().clone());
        let mut env = Env::new(Arc::clone(catalog));
        env.reset(&options(all)).map_err(|error| error.to_string())?;
        Ok(Self(env))
    }

    fn try_step(&mut self, action: PortfolioAction) -> Result<(f64, PortfolioInfo), String> {
        let result = self.0.step(action).map_err(|error| error.to_string())?;
        let StepInfo::Trade(info) = result.info else { panic!("the episode has ended") };
        Ok((result.reward, info))
    }

    /// `action` is in the form of a log line.
    fn step(&mut self, action: &str) -> PortfolioInfo {
        self.try_step(action.parse().unwrap()).unwrap().1
    }

    fn seen(&self) -> PortfolioObservation {
        self.0.observation().unwrap()
    }

    fn positions(&self) -> Vec<f64> {
        self.seen().assets.iter().map(|asset| asset.position).collect()
    }
}
