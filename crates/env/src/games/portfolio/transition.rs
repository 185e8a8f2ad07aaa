//! What one step did to an account.

use stocker_schema::mandate::Breach;
use stocker_schema::portfolio::Gains;

use super::trade::Trade;

const REWARD_SCALE: f64 = 2.0;

/// Its lists are reused, so that a step allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// The portfolio's value. `after` still holds the withdrawal.
    pub before: f64,
    pub after: f64,
    pub gains: Gains,
    pub trades: Vec<Trade>,
    /// The leverage that called margin, if any did, and the trades that were forced.
    pub margin_call: Option<f64>,
    pub forced: Vec<Trade>,
    /// The shorts that a recall covered.
    pub bought_in: Vec<Trade>,
    pub receipts: Vec<Receipt>,
    pub breaches: Vec<Breach>,
    pub withdrawal: f64,
}

/// A dividend, or with a price the settlement of a delisting.
#[derive(Clone, Copy, Debug)]
pub struct Receipt {
    pub stock: usize,
    pub amount: f64,
    pub settled_at: Option<f64>,
}

impl Transition {
    /// It is never clipped, since under leverage a clip is a free option.
    #[inline]
    pub fn reward(&self) -> f64 {
        REWARD_SCALE * libm::log(self.after / self.before)
    }

    /// The reward, shared among the gains in proportion to them.
    pub fn reward_breakdown(&self) -> Gains {
        let change = self.after - self.before;
        let is_flat = change.abs() < 1e-9 * self.before;
        let rate = if is_flat { REWARD_SCALE / self.before } else { self.reward() / change };
        self.gains.map(|gain| gain * rate + 0.0)
    }

    /// Those that were ordered, and those that were forced.
    pub fn all_trades(&self) -> impl Iterator<Item = &Trade> {
        self.trades.iter().chain(&self.bought_in).chain(&self.forced)
    }
}
