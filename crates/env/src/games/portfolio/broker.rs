//! Fills a set of orders together, within the account's buying power.

use stocker_schema::Fill;
use stocker_schema::portfolio::{Listing, Terms};

use super::ledger::{Exposure, Ledger};
use super::panel::Cell;
use super::trade::{Obstacle, Trade};

/// Of the portfolio's value. Less than this is rounding error, and is not worth a least fee.
const DUST: f64 = 1e-11;

/// An action that is known to be allowed.
#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    /// One for each stock.
    Weights(&'a [f64]),
    /// Stocks by their places, each once, with shares that are negative for a sale.
    Orders(&'a [(usize, f64)]),
}

pub(super) struct Broker<'a> {
    pub terms: &'a Terms,
    pub ledger: &'a mut Ledger,
    /// The stocks on the day of the fill, and which of their prices it is at.
    pub cells: &'a [Cell],
    pub fill: Fill,
    /// At those prices, before the trades.
    pub exposure: Exposure,
    /// It must be empty, and is left with the answers.
    pub trades: &'a mut Vec<Trade>,
}

impl Broker<'_> {
    /// `ordered_on` has the stocks on the day of the order. If `is_void`, nothing is filled.
    pub fn execute(mut self, request: Request<'_>, ordered_on: &[Cell], is_void: bool) {
        let value = self.ledger.value(self.exposure).max(0.0);
        self.list(request, value);
        for trade in &mut *self.trades {
            match [ordered_on, self.cells].map(|cells| cells[trade.stock].listing) {
                [_, Listing::Delisted] => trade.refuse(Obstacle::Delisted),
                [Listing::Halted, _] | [_, Listing::Halted] => trade.refuse(Obstacle::Halted),
                _ if is_void => trade.refuse(Obstacle::NoNextOpen),
                _ if self.cells[trade.stock].is_recalled && trade.opening < 0.0 => {
                    (trade.opening, trade.obstacle) = (0.0, Some(Obstacle::Recalled));
                }
                _ => {}
            }
        }
        // Whole shares are held to the cash exactly, as in the stock game.
        let power = self.power() + if self.terms.fractional { DUST * value * 1e-3 } else { 0.0 };
        if let (Request::Orders(_), Fill::Close) = (request, self.fill) {
            self.drop_what_does_not_fit(power);
            self.fill_at(1.0, power);
        } else if self.fill_at(1.0, power) < 0.0 {
            self.fill_at(self.largest_scale(power, DUST * value), power);
        }
        self.book();
    }

    /// Closes the same share of every position that can be traded: the least that, after its costs,
    /// brings the leverage back to its limit.
    pub fn call_margin(mut self) {
        let (power, mut enough, mut too_much) = (self.power(), 0.0_f64, 1.0);
        for _ in 0..40 {
            let kept = enough.midpoint(too_much);
            if self.cut_to(kept, power) >= 0.0 { enough = kept } else { too_much = kept }
        }
        self.cut_to(enough, power);
        self.book();
    }

    /// Lists the trades that keep a share of each position, and returns what they leave of `power`.
    fn cut_to(&mut self, kept: f64, power: f64) -> f64 {
        let held = self.ledger.positions().iter().zip(self.cells).enumerate();
        let held = held.filter(|(_, (position, cell))| **position != 0.0 && cell.is_trading());
        self.trades.clear();
        self.trades.extend(held.map(|(stock, (&position, cell))| {
            Trade::toward(stock, position, kept * position, cell.quote(self.fill), self.terms)
        }));
        self.fill_at(0.0, power)
    }

    /// The leverage's multiple of the value, less all the positions.
    fn power(&self) -> f64 {
        let (Exposure { long, short }, most) = (self.exposure, self.terms.max_leverage);
        most * self.ledger.cash() + (most - 1.0) * long - (most + 1.0) * short
    }

    fn list(&mut self, request: Request<'_>, value: f64) {
        let (positions, terms) = (self.ledger.positions(), self.terms);
        let quote = |stock: usize| self.cells[stock].quote(self.fill);
        match request {
            Request::Orders(orders) => {
                let trade = |&(stock, shares): &(usize, f64)| {
                    Trade::of(stock, positions[stock], shares, quote(stock))
                };
                self.trades.extend(orders.iter().filter(|(_, shares)| *shares != 0.0).map(trade));
            }
            Request::Weights(weights) => {
                // Without the nudge, rounding error could make a fully invested account sell one share.
                let nudge = if terms.fractional { 1.0 } else { 1.0 + 1e-14 };
                for (stock, (&weight, &position)) in weights.iter().zip(positions).enumerate() {
                    let quote = quote(stock);
                    let target = weight * value / quote.price * nudge;
                    let trade = Trade::toward(stock, position, target, quote, terms);
                    let is_dust = weight != 0.0 && trade.asked.abs() * quote.price < DUST * value;
                    if trade.asked != 0.0 && !is_dust {
                        self.trades.push(trade);
                    }
                }
            }
        }
    }

    /// What is left of `power` if every trade opens only `scale` of what it would, and the shares traded.
    fn after(&self, power: f64, scale: f64, terms: &Terms) -> (f64, f64) {
        self.trades.iter().fold((power, 0.0), |(power, volume), trade| {
            let shares = trade.shares_at(scale, terms);
            (power + trade.change_in_power(scale, terms), volume + shares.abs())
        })
    }

    /// At the close an agent knows the prices, so an order that does not fit is refused and not cut.
    /// Earlier orders come first.
    fn drop_what_does_not_fit(&mut self, power: f64) {
        let (terms, mut left) = (self.terms, self.after(power, 0.0, self.terms).0);
        for trade in &mut *self.trades {
            let [closing, whole] = [0.0, 1.0].map(|scale| trade.change_in_power(scale, terms));
            if left + (whole - closing) >= 0.0 {
                left += whole - closing;
            } else {
                trade.opening = 0.0;
            }
        }
    }

    /// The most of their opening parts that all the trades can have, to within a share or to within `dust`.
    fn largest_scale(&self, power: f64, dust: f64) -> f64 {
        let terms = self.terms;
        let (left_by_all, mut most_shares) = self.after(power, 1.0, terms);
        let (mut left, mut shares) = self.after(power, 0.0, terms);
        // Were shares not rounded and costs in proportion to them, the first guess would be right.
        let lacking = match terms.fractional {
            true => left_by_all,
            false => self.after(power, 1.0, &Terms { fractional: true, ..*terms }).0,
        };
        // `low` always fits, and leaves `left`. `high` never does.
        let (mut low, mut high, mut guess) = (0.0, 1.0, (1.0 - 1e-14) * left / (left - lacking));
        let has_room = |left: f64, shares_between: f64| match terms.fractional {
            true => left > dust,
            false => left >= 0.0 && shares_between > 1.0,
        };
        while high - low > 1e-15 && has_room(left, most_shares - shares) {
            match self.after(power, guess, terms) {
                after @ (0.0.., _) => (low, (left, shares)) = (guess, after),
                (_, too_many) => (high, most_shares) = (guess, too_many),
            }
            guess = low.midpoint(high);
        }
        low
    }

    /// Writes into each trade what it comes to at `scale`, and returns what is left of `power`.
    fn fill_at(&mut self, scale: f64, power: f64) -> f64 {
        let terms = self.terms;
        self.trades.iter_mut().fold(power, |power, trade| power + trade.fill_at(scale, terms))
    }

    fn book(&mut self) {
        for trade in &mut *self.trades {
            self.ledger.book(trade.stock, trade.filled, trade.cash);
            // Less than this is rounding error.
            if trade.filled.abs() < trade.asked.abs() * (1.0 - 1e-12) {
                trade.obstacle.get_or_insert(Obstacle::BuyingPower);
            }
        }
    }
}
