//! All that decides a session, besides its traders and its seed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Refused, require};
use crate::mix::Mix;
use crate::network::Network;
use crate::schedule::Schedule;
use crate::strategy::Strategy;
use crate::units::Micros;

/// These keep one session to a minute or two, and its tape to some tens of megabytes. In a market
/// with more than the usual traders a look costs more, so it may have fewer in proportion.
const MOST_LOOKS: f64 = 2e8;
const USUAL_A_SIDE: f64 = 20.0;
const MOST_CUSTOMER_ORDERS: u64 = 500_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub schedule: Schedule,
    /// A trader's mean wait before it looks at the book again, in milliseconds.
    pub poll: f64,
    /// From a trader's look to its quote's arrival, in milliseconds. It is 0 if it is left out.
    pub latency: BTreeMap<Strategy, f64>,
    /// What `dtx` plays, in the place of the shipped weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<Arc<Network>>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            schedule: Schedule::default(),
            poll: 1000.0,
            latency: BTreeMap::new(),
            network: None,
        }
    }
}

impl Terms {
    pub const POLL: RangeInclusive<f64> = 1.0..=3.6e6;
    pub const LATENCY: RangeInclusive<f64> = 0.0..=3.6e6;

    /// Fails unless `mix` can play a session on these terms.
    pub fn check(&self, mix: &Mix) -> Result<(), Refused> {
        self.schedule.check()?;
        self.network.as_deref().map_or(Ok(()), Network::check)?;
        let delays = self.latency.values().map(|delay| ("a latency", *delay, Self::LATENCY));
        for (name, delay, range) in delays.chain([("poll", self.poll, Self::POLL)]) {
            require(range.contains(&delay), || {
                format!("{name} must be from {} to {} milliseconds", range.start(), range.end())
            })?;
        }
        let traders = 2 * mix.a_side() as u64;
        let orders = traders * u64::from(self.schedule.rounds);
        require(orders <= MOST_CUSTOMER_ORDERS, || {
            format!(
                "a session would have {orders} customers' orders, and may have {MOST_CUSTOMER_ORDERS}; choose fewer rounds or traders"
            )
        })?;
        let looks =
            (traders as f64 * self.schedule.length() as f64 / self.poll_micros() as f64).round();
        let most = (MOST_LOOKS / (mix.a_side() as f64 / USUAL_A_SIDE).max(1.0)).floor();
        require(looks <= most, || {
            format!(
                "a session would have {looks} looks at the book, and may have {most}; choose a shorter one, fewer traders or a longer poll"
            )
        })
    }

    pub(crate) fn poll_micros(&self) -> Micros {
        micros(self.poll)
    }

    pub(crate) fn latency_of(&self, strategy: Strategy) -> Micros {
        self.latency.get(&strategy).copied().map_or(0, micros)
    }
}

fn micros(milliseconds: f64) -> Micros {
    (1000.0 * milliseconds).round() as Micros
}
