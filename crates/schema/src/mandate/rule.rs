use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A limit on turnover is on any run of this many steps.
pub const TURNOVER_DAYS: usize = 20;

/// What the client's words leave unsaid, for an agent that is shown no rule.
pub const DEFINITIONS: &str = "A cap counts shorts as it does longs. Cash for a withdrawal does not include the \
    proceeds of shorts. A drawdown is measured from the highest close since its deadline.";

/// What a mandate asks, as data. A cap counts shorts as it does longs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rule {
    StockCap {
        /// The stock that is capped.
        ticker: String,
        /// The most that it may be of the portfolio's value, as a fraction.
        max_weight: f64,
    },
    /// On each stock.
    PositionCap {
        /// The most that any one stock may be of the portfolio's value, as a fraction.
        max_weight: f64,
    },
    SectorCap {
        /// As in each asset's `sector`.
        sector: String,
        /// The most that its stocks together may be of the portfolio's value, as a fraction.
        max_weight: f64,
    },
    /// On longs less shorts.
    Floor {
        /// The least that they may be of the portfolio's value, as a fraction.
        min_weight: f64,
    },
    Exclusion {
        /// The stock that may be held neither long nor short.
        ticker: String,
    },
    NoShorts,
    /// The cash that is still to be paid. A short's proceeds cannot pay it.
    Withdrawal {
        /// In cash. It falls as the client is paid.
        amount: f64,
    },
    /// On the fall of `adjusted_value` from its highest close since the deadline.
    Drawdown {
        /// The deepest fall allowed, as a fraction of that highest close.
        max_drawdown: f64,
    },
    /// On the weight that is bought or sold short in any 20 steps. Closing a position is free.
    Turnover {
        /// The most that those weights may add up to, where 1 is the portfolio's value.
        max_turnover: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum RuleKind {
    StockCap,
    PositionCap,
    SectorCap,
    Floor,
    Exclusion,
    NoShorts,
    Withdrawal,
    Drawdown,
    Turnover,
}

crate::list_variants!(RuleKind);

impl Rule {
    /// The inverse of `parts`.
    pub(super) fn of(kind: RuleKind, name: &str, number: f64) -> Self {
        let name = name.to_owned();
        match kind {
            RuleKind::StockCap => Self::StockCap { ticker: name, max_weight: number },
            RuleKind::PositionCap => Self::PositionCap { max_weight: number },
            RuleKind::SectorCap => Self::SectorCap { sector: name, max_weight: number },
            RuleKind::Floor => Self::Floor { min_weight: number },
            RuleKind::Exclusion => Self::Exclusion { ticker: name },
            RuleKind::NoShorts => Self::NoShorts,
            RuleKind::Withdrawal => Self::Withdrawal { amount: number },
            RuleKind::Drawdown => Self::Drawdown { max_drawdown: number },
            RuleKind::Turnover => Self::Turnover { max_turnover: number },
        }
    }

    /// Its kind, the stock or sector that it names, and its number. What it lacks is empty or 0.
    fn parts(&self) -> (RuleKind, &str, f64) {
        match *self {
            Self::StockCap { ref ticker, max_weight } => (RuleKind::StockCap, ticker, max_weight),
            Self::PositionCap { max_weight } => (RuleKind::PositionCap, "", max_weight),
            Self::SectorCap { ref sector, max_weight } => (RuleKind::SectorCap, sector, max_weight),
            Self::Floor { min_weight } => (RuleKind::Floor, "", min_weight),
            Self::Exclusion { ref ticker } => (RuleKind::Exclusion, ticker, 0.0),
            Self::NoShorts => (RuleKind::NoShorts, "", 0.0),
            Self::Withdrawal { amount } => (RuleKind::Withdrawal, "", amount),
            Self::Drawdown { max_drawdown } => (RuleKind::Drawdown, "", max_drawdown),
            Self::Turnover { max_turnover } => (RuleKind::Turnover, "", max_turnover),
        }
    }

    pub fn kind(&self) -> RuleKind {
        self.parts().0
    }

    /// The stock or the sector, or else nothing.
    pub fn name(&self) -> &str {
        self.parts().1
    }

    /// Its limit or its amount, or else 0.
    pub fn number(&self) -> f64 {
        self.parts().2
    }

    /// Whether a later one of the two takes the other's place. Withdrawals add up instead.
    pub fn has_subject_of(&self, other: &Self) -> bool {
        let ((kind, name, _), (other_kind, other_name, _)) = (self.parts(), other.parts());
        (kind, name) == (other_kind, other_name) && kind != RuleKind::Withdrawal
    }

    /// The most weight that it allows in that one stock; `None` if it sets no such limit.
    pub fn cap_on(&self, stock: &str) -> Option<f64> {
        match self {
            Self::StockCap { ticker, max_weight } if ticker == stock => Some(*max_weight),
            Self::PositionCap { max_weight } => Some(*max_weight),
            Self::Exclusion { ticker } if ticker == stock => Some(0.0),
            _ => None,
        }
    }
}

/// What a move from one weight to another adds to turnover.
pub fn opened(from: f64, to: f64) -> f64 {
    if from * to > 0.0 { (to.abs() - from.abs()).max(0.0) } else { to.abs() }
}
