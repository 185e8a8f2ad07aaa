//! One account carried through a whole span. It is divided equally among the episodes' stocks at
//! the start, and a share whose stock is not trading waits in cash.

use std::collections::BTreeMap;

use serde::Serialize;
use stocker_env::TASK_STEPS;
use stocker_market::{Dataset, Date, SeriesKind};

use super::tally::Path;
use crate::stats::{DailyReturns, Moments, Performance, TRADING_DAYS, max_drawdown};

pub(super) const BASKET: &str = "equal-weight basket";

pub(super) struct Accounts {
    entrants: usize,
    /// A portfolio has the policy `equal-weight` instead, which knows of dividends and delistings.
    has_basket: bool,
    shares: f64,
    /// Of the stock that trades most often, since the account has a day whenever any does.
    days_in_a_year: f64,
    days: BTreeMap<Date, Day>,
}

#[derive(Default)]
struct Day {
    /// For each entrant, summed over the shares, each of which starts at 1.
    gains: Vec<f64>,
    stock_returns: Moments,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WalkForward {
    pub start: String,
    pub end: String,
    pub cash_yield: f64,
    /// The policies, and then what stands beside them.
    pub accounts: Vec<Account>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Account {
    pub name: String,
    pub total_return: f64,
    #[serde(flatten)]
    pub performance: Performance,
    pub max_drawdown: f64,
    pub objective: Option<f64>,
    /// The value at each close, from 1.
    #[serde(skip)]
    pub curve: Vec<f64>,
}

impl Accounts {
    pub fn new(entrants: usize, has_basket: bool) -> Self {
        Self {
            entrants,
            has_basket,
            shares: 0.0,
            days_in_a_year: TRADING_DAYS,
            days: BTreeMap::new(),
        }
    }

    /// `returns` are the market's, between the episode's `dates`. `paths` has one for each entrant.
    pub fn add(&mut self, dates: &[Date], returns: &[f64], days_in_a_year: f64, paths: &[Path]) {
        self.days_in_a_year = self.days_in_a_year.max(days_in_a_year);
        self.shares += 1.0;
        self.days.entry(dates[0]).or_default();
        for (step, date) in dates.iter().enumerate() {
            // A step's result is known at the next close, or at this one if it is the last.
            let day = self.days.entry(*dates.get(step + 1).unwrap_or(date)).or_default();
            day.gains.resize(self.entrants, 0.0);
            day.gains
                .iter_mut()
                .zip(paths)
                .for_each(|(gain, Path { curve, .. })| *gain += curve[step + 1] - curve[step]);
            returns.get(step).into_iter().for_each(|change| day.stock_returns.push(*change));
        }
    }

    /// Each entrant's return over each stretch of a task's length, and over the shorter one that is left.
    pub fn period_returns(&self) -> Vec<Vec<f64>> {
        let returns = |entrant| {
            let curve = self.curve(entrant);
            let later = curve[1..].chunks(TASK_STEPS).filter_map(<[_]>::last);
            let marks: Vec<_> = [&1.0].into_iter().chain(later).collect();
            marks.windows(2).map(|pair| pair[1] / pair[0] - 1.0).collect()
        };
        (0..self.entrants).map(returns).collect()
    }

    /// `names` are those of the first entrants. Indices that do not cover the span are left out.
    pub fn figures(&self, names: &[String], dataset: &Dataset, cash_yield: f64) -> WalkForward {
        let account =
            |name: String, curve| Account::new(name, curve, self.days_in_a_year, cash_yield);
        let mut accounts: Vec<_> = names
            .iter()
            .enumerate()
            .map(|(entrant, name)| account(name.clone(), self.curve(entrant)))
            .collect();
        let compounding = (0..self.days.len())
            .map(|day| (1.0 + cash_yield).powf(day as f64 / self.days_in_a_year));
        accounts.push(account(
            format!("cash at {:.2}% a year", 100.0 * cash_yield),
            compounding.collect(),
        ));
        let basket = self.days.values().scan(1.0, |value, day| {
            *value *= 1.0 + day.stock_returns.mean().unwrap_or(0.0);
            Some(*value)
        });
        accounts.extend(self.has_basket.then(|| account(BASKET.to_owned(), basket.collect())));
        for index in dataset.series.values().filter(|series| series.kind == SeriesKind::Index) {
            let level = |date: &Date| {
                index.as_of(*date).map(|view| view.level).filter(|level| *level > 0.0)
            };
            if let Some(levels) = self.days.keys().map(level).collect::<Option<Vec<_>>>() {
                accounts.push(account(
                    format!("index: {}", index.name),
                    levels.iter().map(|level| level / levels[0]).collect(),
                ));
            }
        }
        let [start, end] = [self.days.keys().next(), self.days.keys().next_back()]
            .map(|date| date.map(Date::to_string).unwrap_or_default());
        WalkForward { start, end, cash_yield, accounts }
    }

    fn curve(&self, entrant: usize) -> Vec<f64> {
        let add = |value: &mut f64, day: &Day| {
            *value += day.gains.get(entrant).unwrap_or(&0.0) / self.shares;
            Some(*value)
        };
        self.days.values().scan(1.0, add).collect()
    }
}

impl Account {
    fn new(name: String, curve: Vec<f64>, days_in_a_year: f64, cash_yield: f64) -> Self {
        let mut daily = DailyReturns::in_years_of(days_in_a_year, cash_yield);
        curve.windows(2).for_each(|pair| daily.push(pair[1] / pair[0] - 1.0));
        let (performance, max_drawdown) = (daily.performance(), max_drawdown(&curve));
        let sharpe_bonus = performance.sharpe.map_or(0.0, |sharpe| (sharpe - 1.0).max(0.0));
        let objective =
            |rate: f64| rate - 0.5 * max_drawdown + 0.5 * (rate - cash_yield) + 0.2 * sharpe_bonus;
        let total_return = curve.last().map_or(0.0, |last| last - 1.0);
        Self {
            name,
            total_return,
            performance,
            max_drawdown,
            objective: performance.annualised_return.map(objective),
            curve,
        }
    }
}
