//! What is settled about customers' orders before a session. `customers` draws them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::dice::Dice;
use crate::error::{Refused, require};
use crate::units::{Micros, Price, SECOND};

const HIGHEST_PRICE: Price = 1_000_000;
const MOST_ROUNDS: u32 = 100_000;
/// A day, in seconds.
const LONGEST_INTERVAL: u32 = 86_400;
pub(crate) const LONGEST_SESSION: Micros =
    (MOST_ROUNDS as Micros + 1) * LONGEST_INTERVAL as Micros * SECOND;

/// The range of one side's limits, both ends included. Its text is `50..150`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub low: Price,
    pub high: Price,
}

impl Limits {
    /// A drawn range begins within the first, and ends within the second, as in DeepTraderX.
    const DRAWN_FROM: [Self; 2] = [Self { low: 1, high: 100 }, Self { low: 100, high: 200 }];

    pub fn drawn(dice: &mut Dice) -> Self {
        let [low, high] = Self::DRAWN_FROM.map(|ends| dice.whole(ends.low, ends.high));
        Self { low, high }
    }
}

/// How a side's limits lie in their range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Spacing {
    /// In even steps, and each trader keeps its own.
    Fixed,
    /// Within half a step of that.
    Jittered,
    Random,
}

/// When a round's orders reach the traders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Arrivals {
    /// All at the round's start.
    Periodic,
    /// In even steps through the round.
    DripFixed,
    /// Up to a step later than that.
    DripJitter,
    /// With exponential gaps.
    DripPoisson,
}

impl Spacing {
    pub const ALL: [Self; 3] = [Self::Fixed, Self::Jittered, Self::Random];
}

impl Arrivals {
    pub const ALL: [Self; 4] =
        [Self::Periodic, Self::DripFixed, Self::DripJitter, Self::DripPoisson];
}

/// New ranges from a round on. Its text is `11:100..200`, or `11:100..200/80..120` for two ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shift {
    /// Counted from 1.
    pub round: u32,
    pub demand: Limits,
    pub supply: Limits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Each trader gets one order a round.
    pub rounds: u32,
    /// The seconds in a round.
    pub interval: u32,
    pub max_price: Price,
    /// The buyers' limits, and the sellers'.
    pub demand: Limits,
    pub supply: Limits,
    /// Each session draws one range for both sides instead.
    pub draws_limits: bool,
    pub spacing: Spacing,
    pub arrivals: Arrivals,
    /// In the order of their rounds.
    pub shifts: Vec<Shift>,
    /// Stretched over the session, and added to each limit as it is issued. It may be empty.
    pub offset: Vec<Price>,
}

/// That of the Bristol Stock Exchange's usual experiment.
impl Default for Schedule {
    fn default() -> Self {
        let limits = Limits { low: 50, high: 150 };
        Self {
            rounds: 20,
            interval: 30,
            max_price: 500,
            demand: limits,
            supply: limits,
            draws_limits: false,
            spacing: Spacing::Fixed,
            arrivals: Arrivals::Periodic,
            shifts: Vec::new(),
            offset: Vec::new(),
        }
    }
}

impl Schedule {
    pub fn round_length(&self) -> Micros {
        Micros::from(self.interval) * SECOND
    }

    /// Orders that drip in may come at a round's very end, so the last round then lasts twice as long.
    pub fn length(&self) -> Micros {
        let overtime = Micros::from(self.arrivals != Arrivals::Periodic);
        (Micros::from(self.rounds) + overtime) * self.round_length()
    }

    /// The round that `time` lies in, counted from 0.
    pub fn round_at(&self, time: Micros) -> usize {
        (time / self.round_length()).min(Micros::from(self.rounds) - 1) as usize
    }

    pub(crate) fn check(&self) -> Result<(), Refused> {
        let bounded = [
            ("rounds", self.rounds, MOST_ROUNDS),
            ("interval", self.interval, LONGEST_INTERVAL),
            ("the highest price", self.max_price, HIGHEST_PRICE),
        ];
        for (name, value, most) in bounded {
            require((1..=most).contains(&value), || format!("{name} must be from 1 to {most}"))?;
        }
        let mut earlier = 1;
        for &Shift { round, .. } in &self.shifts {
            require((earlier + 1..=self.rounds).contains(&round), || {
                format!(
                    "the shift at round {round} must have a round of its own, from 2 to {}",
                    self.rounds
                )
            })?;
            earlier = round;
        }
        for limits in self.ranges() {
            require((1..=limits.high).contains(&limits.low), || {
                format!("the limits {limits} must begin at 1 or more, and not end below that")
            })?;
        }
        require(self.highest_limit() <= self.max_price, || {
            let with = if self.offset.is_empty() { "" } else { " with the offset" };
            format!(
                "limits reach {}{with}, and the highest price is {}",
                self.highest_limit(),
                self.max_price
            )
        })
    }

    /// With the offset, and before any jitter.
    pub fn highest_limit(&self) -> Price {
        let highest = self.ranges().map(|limits| limits.high).fold(0, Price::max);
        highest.saturating_add(self.offset.iter().copied().fold(0, Price::max))
    }

    fn ranges(&self) -> impl Iterator<Item = Limits> {
        let first = if self.draws_limits { Limits::DRAWN_FROM } else { [self.demand, self.supply] };
        first.into_iter().chain(self.shifts.iter().flat_map(|shift| [shift.demand, shift.supply]))
    }
}

/// A price series as an offset: its lowest price becomes 0, and its highest `height`.
pub fn scaled_offset(prices: &[f64], height: Price) -> Vec<Price> {
    let low = prices.iter().copied().fold(f64::INFINITY, f64::min);
    let reach = prices.iter().map(|price| price - low).fold(f64::MIN_POSITIVE, f64::max);
    prices
        .iter()
        .map(|price| (f64::from(height) * ((price - low) / reach)).round() as Price)
        .collect()
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.low, self.high)
    }
}

impl FromStr for Limits {
    type Err = Refused;

    fn from_str(text: &str) -> Result<Self, Refused> {
        let read = |(low, high): (&str, &str)| {
            Some(Self { low: low.trim().parse().ok()?, high: high.trim().parse().ok()? })
        };
        let malformed = || Refused("must be two whole prices, such as 50..150".into());
        text.split_once("..").and_then(read).ok_or_else(malformed)
    }
}

impl FromStr for Shift {
    type Err = Refused;

    fn from_str(text: &str) -> Result<Self, Refused> {
        let read = |(round, ranges): (&str, &str)| {
            let (demand, supply) = ranges.split_once('/').unwrap_or((ranges, ranges));
            let (demand, supply) = (demand.parse().ok()?, supply.parse().ok()?);
            Some(Self { round: round.trim().parse().ok()?, demand, supply })
        };
        let malformed = || Refused("must be a round and its limits, such as 11:100..200".into());
        text.split_once(':').and_then(read).ok_or_else(malformed)
    }
}
