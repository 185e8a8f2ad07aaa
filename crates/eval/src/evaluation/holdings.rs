//! What only a portfolio's figures have: where its return came from, and how it used its leverage.

use std::collections::BTreeMap;

use serde::Serialize;
use stocker_market::Date;

use crate::stats::{ENOUGH_EVIDENCE, Evidence, Interval, Moments, Outcome, Regression};

/// One entrant's, over all the episodes.
#[derive(Default)]
pub(super) struct Holdings {
    /// Of its daily returns on buy-and-hold's, both beyond cash's.
    pub on_market: Regression,
    /// The same days in their order, which a portfolio's episodes never share.
    pub days: Vec<Exposed>,
    pub net_exposure: Moments,
    /// By stock, as shares of the starting cash, with each period weighing the same.
    pub contributions: BTreeMap<String, f64>,
    pub margin_calls: u64,
    pub ruined: u64,
    /// What ruined accounts were made up by, as shares of the starting cash.
    pub forgiven: f64,
    /// Whether it ever owed shares or money.
    pub has_borrowed: bool,
    /// How many of its orders were refused for a halt.
    pub refused_by_halts: usize,
    pub stranded: Vec<Stranded>,
    /// In the first episode: step after step, each stock's weight.
    pub first_weights: Vec<f64>,
}

/// A position that an episode ended with, at a price that it could not keep.
pub(super) struct Stranded {
    pub ticker: String,
    pub date: Date,
    pub weight: f64,
    /// To the price at which the stock reopened, or was settled.
    pub change: f64,
}

/// One day's returns beyond cash's, and how far the weights were from buy-and-hold's.
#[derive(Clone, Copy)]
pub(super) struct Exposed {
    pub own: f32,
    pub market: f32,
    pub gap: f32,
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
        let beta = self.on_market.slope();
        let evidence = beta.map(|beta| self.evidence_of_alpha(beta));
        PortfolioFigures {
            alpha: Interval { evidence, ..self.on_market.intercept(days_in_a_year) },
            beta,
            net_exposure: self.net_exposure.mean().unwrap_or(0.0),
            margin_calls: self.margin_calls,
            ruined: self.ruined,
            contributions: self.contributions.clone(),
        }
    }

    /// An interval alone would take a steady gain of dust, on top of leverage, for skill.
    fn evidence_of_alpha(&self, beta: f64) -> f64 {
        let mut evidence = Evidence::default();
        for &Exposed { own, market, gap } in &self.days {
            let difference = f64::from(own) - beta * f64::from(market);
            evidence.push(Outcome { difference, gap: f64::from(gap) + (beta - 1.0).abs() });
        }
        evidence.value()
    }
}

impl PortfolioFigures {
    /// Whether it has more of the market than a rival whose beta is `usual`, and nothing else to show.
    pub(super) fn may_be_leverage(&self, usual: f64) -> bool {
        let has_alpha =
            self.alpha.ci_low > Some(0.0) && self.alpha.evidence >= Some(ENOUGH_EVIDENCE);
        self.beta.is_none_or(|beta| beta > usual && !has_alpha)
    }
}
