use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::options::{Fill, ResetOptions};

/// What the account may do, and what it pays. Each is the reset option of its name, as it is in force.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// The account's cash before the first step.
    pub starting_cash: f64,
    /// Whether it may sell short.
    pub shorts: bool,
    /// The most that longs and shorts may add up to, as a multiple of the portfolio's value.
    pub max_leverage: f64,
    /// Whether it may hold fractions of a share.
    pub fractional: bool,
    /// Whether an order is executed at this close or at the next open.
    pub fill: Fill,
    /// The fee as a share of each trade's value.
    pub fee_rate: f64,
    /// A further fee for each share traded, in cash.
    pub fee_per_share: f64,
    /// The least fee that an order pays, in cash.
    pub min_fee: f64,
    /// Half the spread, as a share of the price; large orders pay more.
    pub slippage: f64,
    /// What borrowed shares and money cost in a year, as a fraction. Money pays `cash_yield` too.
    pub borrow_rate: f64,
    /// What free cash earns in a year, as a fraction.
    pub cash_yield: f64,
    /// Whether dividends are paid to longs and charged to shorts.
    pub dividends: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self::of(&ResetOptions::default(), 0.0)
    }
}

impl Terms {
    /// A fee by the share takes the place of `usual_fee_rate`, but not of one that was asked for.
    pub fn of(options: &ResetOptions, usual_fee_rate: f64) -> Self {
        let usual_fee_rate = if options.fee_per_share() > 0.0 { 0.0 } else { usual_fee_rate };
        Self {
            starting_cash: options.starting_cash(),
            shorts: options.shorts(),
            max_leverage: options.max_leverage(),
            fractional: options.fractional(),
            fill: options.fill(),
            fee_rate: options.fee_rate.unwrap_or(usual_fee_rate),
            fee_per_share: options.fee_per_share(),
            min_fee: options.min_fee(),
            slippage: options.slippage(),
            borrow_rate: options.borrow_rate(),
            cash_yield: options.cash_yield(),
            dividends: options.dividends(),
        }
    }

    /// Spells every term out, so that `options` mean the same on any server.
    pub fn write_into(self, options: &mut ResetOptions) {
        options.starting_cash = Some(self.starting_cash);
        options.shorts = Some(self.shorts);
        options.max_leverage = Some(self.max_leverage);
        options.fractional = Some(self.fractional);
        options.fill = Some(self.fill);
        options.fee_rate = Some(self.fee_rate);
        options.fee_per_share = Some(self.fee_per_share);
        options.min_fee = Some(self.min_fee);
        options.slippage = Some(self.slippage);
        options.borrow_rate = Some(self.borrow_rate);
        options.cash_yield = Some(self.cash_yield);
        options.dividends = Some(self.dividends);
    }

    /// Brings finite `weights` within these terms: a forbidden short becomes 0, and all are scaled down to the leverage.
    #[inline]
    pub fn limit(&self, weights: &mut [f64]) {
        let (most, mut gross) = (self.max_leverage, 0.0);
        let least = if self.shorts { -most } else { 0.0 };
        for weight in &mut *weights {
            *weight = weight.max(least).min(most);
            gross += weight.abs();
        }
        if gross > most {
            weights.iter_mut().for_each(|weight| *weight *= most / gross);
        }
    }
}
