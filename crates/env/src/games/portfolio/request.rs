//! Holds an action to an episode's stocks and terms. A refusal names the stock at fault.

use std::collections::BTreeMap;

use serde_json::json;
use stocker_schema::portfolio::{PortfolioAction, StockOrder, Trades};
use stocker_schema::text::some_of;
use stocker_schema::{Invalid, MAX_QUANTITY};

use super::broker::Request;
use super::episode::Episode;
use crate::scenario::Scenario;

/// Weights that were rounded, or that come in single precision, overshoot by this much.
const ROUNDING: f64 = 1e-6;
const NO_SHORTS: &str = "would be a short, which needs the reset option shorts";

/// An action that its episode allows, with its stocks by their places.
#[derive(Clone, Debug)]
pub enum Checked {
    Weights(Vec<f64>),
    Orders(Vec<(usize, f64)>),
}

impl Checked {
    pub fn request(&self) -> Request<'_> {
        match self {
            Self::Weights(weights) => Request::Weights(weights),
            Self::Orders(orders) => Request::Orders(orders),
        }
    }
}

impl Episode {
    /// Checks the action and takes its step. Returns false if the episode was done.
    pub fn play(&mut self, action: &PortfolioAction) -> Result<bool, Invalid> {
        let checked = self.check(action)?;
        Ok(self.advance_in(action.mode, checked.request()))
    }

    pub fn check(&self, action: &PortfolioAction) -> Result<Checked, Invalid> {
        let mut is_named = vec![false; self.positions().len()];
        match &action.trades {
            Trades::Weights { target_weights } => {
                let weights = self.check_weights(target_weights, &mut is_named);
                weights.map(Checked::Weights).map_err(|invalid| invalid.under("target_weights"))
            }
            Trades::Orders { orders } => {
                let check = |(at, order): (usize, &StockOrder)| {
                    let checked = self.check_order(order, &mut is_named);
                    checked.map_err(|invalid| invalid.under(&at.to_string()).under("orders"))
                };
                orders.iter().enumerate().map(check).collect::<Result<_, _>>().map(Checked::Orders)
            }
        }
    }

    fn check_weights(
        &self,
        asked: &BTreeMap<String, f64>,
        is_named: &mut [bool],
    ) -> Result<Vec<f64>, Invalid> {
        let (terms, mut weights) = (self.terms(), vec![0.0; is_named.len()]);
        for (ticker, &weight) in asked {
            let refusal = |msg: &str| Invalid::field(ticker, msg, weight);
            let stock = self.place_of(ticker, is_named).map_err(|msg| refusal(&msg))?;
            weights[stock] = match weight {
                _ if !weight.is_finite() => return Err(refusal("must be a number")),
                0.0.. => weight,
                _ if terms.shorts => weight,
                // An optimiser's zero may be a hair below it.
                _ if weight > -ROUNDING => 0.0,
                _ => return Err(refusal(NO_SHORTS)),
            };
        }
        let (gross, most) =
            (weights.iter().map(|weight| weight.abs()).sum::<f64>(), terms.max_leverage);
        if gross > most * (1.0 + ROUNDING) {
            let msg = format!(
                "add up to {gross}, longs and shorts together, which is beyond the max_leverage of {most}"
            );
            return Err(Invalid::value("less_than_equal", msg, json!(asked)));
        }
        Ok(weights)
    }

    fn check_order(
        &self,
        order: &StockOrder,
        is_named: &mut [bool],
    ) -> Result<(usize, f64), Invalid> {
        let (StockOrder { ticker, quantity, .. }, terms) = (order, self.terms());
        let stock = self.place_of(ticker, is_named).map_err(|msg| {
            Invalid::field("ticker", format!("{ticker:?} {msg}"), ticker.as_str())
        })?;
        let (position, shares) = (self.positions()[stock], order.shares());
        let refuse = |msg: String| Err(Invalid::field("quantity", msg, *quantity));
        if !(0.0..=MAX_QUANTITY as f64).contains(quantity) {
            return refuse(format!("must be a number from 0 to {MAX_QUANTITY}"));
        }
        if !terms.fractional && quantity.fract() != 0.0 {
            return refuse(format!(
                "must be whole shares of {ticker:?}, without the reset option fractional"
            ));
        }
        if !terms.shorts && position + shares < 0.0 {
            return refuse(format!(
                "is more than the {position} shares of {ticker:?} that are held, and {NO_SHORTS}"
            ));
        }
        Ok((stock, shares))
    }

    fn place_of(&self, ticker: &str, is_named: &mut [bool]) -> Result<usize, String> {
        let stock = self.panel().find(ticker).ok_or_else(|| {
            let known = some_of(self.panel().stocks().iter().map(Scenario::ticker), 20);
            format!("is not a stock of this episode; its stocks are {known}")
        })?;
        match std::mem::replace(&mut is_named[stock], true) {
            true => Err("is named twice; give each stock once".to_owned()),
            false => Ok(stock),
        }
    }
}
