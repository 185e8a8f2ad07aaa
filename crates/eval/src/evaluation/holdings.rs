//! What only a portfolio's figures have: where its return came from, and how it used its leverage.

use std::collections::BTreeMap;

use serde::Serialize;

use super::stats::{Interval, Moments, Regression};

/// One entrant's, over all the episodes.
#[derive(Default)]
pub(super) struct Holdings {
    /// Of its daily returns on buy-and-hold's, both beyond cash's.
    pub on_market: Regression,
    pub net_exposure: Moments,
    /// By stock, as shares of the starting cash, with each period weighing the same.
    pub contributions: BTreeMap<String, f64>,
    pub margin_calls: u64,
    pub ruined: u64,
    /// What ruined accounts were made up by, as shares of the starting cash.
    pub forgiven: f64,
    /// Whether it ever owed shares or money.
    pub has_borrowed: bool,
    /// In the first episode: step after step, each stock's weight.
    pub first_weights: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PortfolioFigures {
    /// The yearly return that its beta does not explain.
    pub alpha: Interval,
    /// Against buy-and-hold; undefined if that never moved.
    pub beta: Option<f64>,
    /// The mean of its longs less its shorts. `exposure` adds the two.
    pub net_exposure: f64,
    pub margin_calls: u64,
    /// How many of its episodes ended in ruin.
    pub ruined: u64,
    /// What each stock added to the mean return of a period, after its costs and with its dividends.
    /// Interest, loans and the floor of a ruined account are the rest.
    pub contributions: BTreeMap<String, f64>,
}

impl Holdings {
    pub fn figures(&self, days_in_a_year: f64) -> PortfolioFigures {
        PortfolioFigures {
            alpha: self.on_market.intercept(days_in_a_year),
            beta: self.on_market.slope(),
            net_exposure: self.net_exposure.mean().unwrap_or(0.0),
            margin_calls: self.margin_calls,
            ruined: self.ruined,
            contributions: self.contributions.clone(),
        }
    }
}

impl PortfolioFigures {
    /// Whether more of the market than buy-and-hold has could explain a lead over it.
    pub(super) fn may_be_leverage(&self) -> bool {
        self.beta.is_none_or(|beta| beta > 1.0 && self.alpha.ci_low.is_none_or(|low| low <= 0.0))
    }
}
