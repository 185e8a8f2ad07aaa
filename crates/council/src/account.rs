//! What the risk officer and the memory need to know of an account, in a game that has one.

use std::borrow::Cow;
use std::fmt::Display;

use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation, StockVote, Trades};
use stocker_schema::{MarketObservation, MarketView, Order, SpecialistVote, round_to};

use crate::allocation;
use crate::evidence::{self, percent};

/// An account at one close.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Balance {
    pub step: u64,
    pub total_steps: u64,
    /// Had nothing been withdrawn.
    pub value: f64,
    /// Only with one stock, where nothing but a trade moves the cash.
    pub holding: Option<Holding>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Holding {
    pub cash: f64,
    pub shares: f64,
    pub price: f64,
}

pub(crate) trait Account {
    type Order: Clone + Display + PartialEq;
    type Vote;

    fn day(&self) -> Cow<'_, MarketView>;

    fn balance(&self) -> Balance;

    /// The share of the account that `order` trades, at this close.
    fn size_of(&self, order: &Self::Order) -> f64;

    /// The order that goes `share` of the way, which is from 0 to 1.
    fn part_of(&self, order: &Self::Order, share: f64) -> Self::Order;

    /// The account and the votes, in words.
    fn describe(&self, votes: &[Self::Vote]) -> [String; 2];
}

impl Account for MarketObservation {
    type Order = Order;
    type Vote = SpecialistVote;

    fn day(&self) -> Cow<'_, MarketView> {
        Cow::Borrowed(&self.market)
    }

    fn balance(&self) -> Balance {
        let holding =
            Holding { cash: self.cash, shares: self.position as f64, price: self.market.price };
        Balance {
            step: self.step_number,
            total_steps: self.total_steps,
            value: self.portfolio_value,
            holding: Some(holding),
        }
    }

    fn size_of(&self, order: &Order) -> f64 {
        let traded = order.quantity as f64 * self.market.price;
        if traded > 0.0 { traded / self.portfolio_value } else { 0.0 }
    }

    fn part_of(&self, order: &Order, share: f64) -> Order {
        // Without the nudge, 0.7 of 90 shares would be 62.
        self.cap(Order {
            quantity: (order.quantity as f64 * share * (1.0 + 1e-14)) as u64,
            ..*order
        })
    }

    fn describe(&self, votes: &[SpecialistVote]) -> [String; 2] {
        let (told, trailing) = (evidence::for_moderator(votes, self), self.market.trailing);
        let account = format!(
            "The account holds {} shares of one stock at {}, and {} in cash ({} invested). The \
             stock's daily volatility is {}, and its change over 20 days {}.",
            told["position"],
            told["price"],
            told["cash"],
            told["invested"],
            percent(trailing.volatility_20d).trim_start_matches('+'),
            percent(trailing.return_20d),
        );
        [account, told["signals"].clone()]
    }
}

impl Account for PortfolioObservation {
    type Order = PortfolioAction;
    type Vote = StockVote;

    fn day(&self) -> Cow<'_, MarketView> {
        Cow::Owned(allocation::as_market(self))
    }

    fn balance(&self) -> Balance {
        let value =
            self.client.as_ref().map_or(self.portfolio_value, |client| client.adjusted_value);
        Balance { step: self.step_number, total_steps: self.total_steps, value, holding: None }
    }

    fn size_of(&self, order: &PortfolioAction) -> f64 {
        self.assets.iter().map(|asset| change_of(asset, order).abs()).sum()
    }

    fn part_of(&self, order: &PortfolioAction, share: f64) -> PortfolioAction {
        let part = |asset: &Asset| round_to(asset.weight + share * change_of(asset, order), 6);
        let action = match share > 0.0 {
            true => self.action_toward(self.assets.iter().map(part).collect()),
            false => PortfolioAction::HOLD,
        };
        action.declaring(order.mode)
    }

    fn describe(&self, votes: &[StockVote]) -> [String; 2] {
        let told = allocation::placeholders(votes, self);
        let mut account = format!(
            "The portfolio is worth {}, of which {} is cash.",
            told["portfolio_value"], told["cash"]
        );
        if self.client.is_some() {
            account += &format!(" Its client fines it for breaking these:\n{}", told["mandates"]);
        }
        [account, told["stocks"].clone()]
    }
}

/// In the stock's weight. A moderator gives weights, or no orders at all.
fn change_of(asset: &Asset, order: &PortfolioAction) -> f64 {
    match &order.trades {
        Trades::Weights { target_weights } if asset.tradable => {
            target_weights.get(asset.ticker()).copied().unwrap_or(0.0) - asset.weight
        }
        _ => 0.0,
    }
}
