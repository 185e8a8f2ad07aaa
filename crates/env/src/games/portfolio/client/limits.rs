//! How far some weights are from the rules that weights alone decide.

use std::collections::BTreeMap;

use stocker_schema::mandate::Rule;

/// A floor asks for at most this share of the room that there is, and of no more than this share of
/// the account, since trading into all of it costs money.
const USABLE_ROOM: f64 = 0.9;
const USABLE_VALUE: f64 = 0.98;
/// Beyond a limit on drawdown, this much more than the floor may be held, so that the two leave a band.
const ABOVE_THE_FLOOR: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub(super) struct Holding<'a> {
    pub ticker: &'a str,
    pub sector: Option<&'a str>,
    pub weight: f64,
    pub is_tradable: bool,
}

/// The weight on the wrong side of a rule.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Excess {
    pub whole: f64,
    /// The part that could have been traded away.
    pub curable: f64,
}

/// An account's weights under the rules that bind it.
pub(super) struct Standing<'a> {
    pub holdings: Vec<Holding<'a>>,
    pub rules: &'a [Rule],
    /// The share of the value that withdrawals will take.
    pub owed: f64,
}

impl Standing<'_> {
    /// Nothing for a withdrawal, a drawdown or turnover.
    pub fn excess(&self, rule: &Rule) -> Excess {
        let of_stocks = |excess: &dyn Fn(&Holding<'_>) -> f64| Excess {
            whole: self.sum(|held| excess(held).max(0.0)),
            curable: self.sum(|held| if held.is_tradable { excess(held).max(0.0) } else { 0.0 }),
        };
        match rule {
            Rule::StockCap { .. } | Rule::PositionCap { .. } | Rule::Exclusion { .. } => {
                of_stocks(&|held| {
                    rule.cap_on(held.ticker).map_or(0.0, |cap| held.weight.abs() - cap)
                })
            }
            Rule::NoShorts => of_stocks(&|held| -held.weight),
            Rule::SectorCap { sector, max_weight } => {
                let held = of_stocks(&|held| {
                    if held.sector == Some(sector) { held.weight.abs() } else { 0.0 }
                });
                let whole = (held.whole - max_weight).max(0.0);
                Excess { whole, curable: whole.min(held.curable) }
            }
            Rule::Floor { min_weight } => {
                let net = self.sum(|held| held.weight);
                let [whole, curable] = [*min_weight, min_weight.min(self.highest_floor())]
                    .map(|floor| (floor - net).max(0.0));
                Excess { whole, curable }
            }
            Rule::Withdrawal { .. } | Rule::Drawdown { .. } | Rule::Turnover { .. } => {
                Excess::default()
            }
        }
    }

    /// The highest that the other rules, the halts and the withdrawals leave room for, without leverage.
    pub fn highest_floor(&self) -> f64 {
        // For each sector: the weight that cannot be traded, and the sum of the other stocks' caps.
        let mut sectors: BTreeMap<_, (f64, f64)> = BTreeMap::new();
        for held in &self.holdings {
            let (frozen, room) = sectors.entry(held.sector).or_default();
            match held.is_tradable {
                true => {
                    *room += self
                        .rules
                        .iter()
                        .filter_map(|rule| rule.cap_on(held.ticker))
                        .fold(1.0, f64::min)
                }
                false => *frozen += held.weight.abs(),
            }
        }
        for rule in self.rules {
            if let Rule::SectorCap { sector, max_weight } = rule
                && let Some((frozen, room)) = sectors.get_mut(&Some(sector.as_str()))
            {
                *room = room.min(max_weight - *frozen).max(0.0);
            }
        }
        let (frozen, room) =
            sectors.values().fold((0.0, 0.0), |sums, own| (sums.0 + own.0, sums.1 + own.1));
        self.frozen_net() + USABLE_ROOM * room.min(USABLE_VALUE - frozen - self.owed).max(0.0)
    }

    /// The share of the value that is free cash, and the most that trading could have made so.
    pub fn free_cash(&self) -> [f64; 2] {
        let frozen = self.sum(|held| if held.is_tradable { 0.0 } else { held.weight.max(0.0) });
        [self.sum(|held| held.weight.max(0.0)), frozen].map(|long| 1.0 - long)
    }

    /// The weight that a breach of the rule is fined on. For a drawdown that is all that could have been
    /// sold without breaking the floor.
    pub fn exposure(&self, rule: &Rule) -> f64 {
        if !matches!(rule, Rule::Drawdown { .. }) {
            return self.excess(rule).curable;
        }
        let for_the_floor = self.rules.iter().find_map(|rule| match rule {
            Rule::Floor { min_weight } => {
                Some((min_weight + ABOVE_THE_FLOOR - self.frozen_net()).max(0.0))
            }
            _ => None,
        });
        let tradable = self.sum(|held| if held.is_tradable { held.weight.abs() } else { 0.0 });
        (tradable - for_the_floor.unwrap_or(0.0)).max(0.0)
    }

    fn frozen_net(&self) -> f64 {
        self.sum(|held| if held.is_tradable { 0.0 } else { held.weight })
    }

    fn sum(&self, of: impl Fn(&Holding<'_>) -> f64) -> f64 {
        self.holdings.iter().map(of).sum()
    }
}
