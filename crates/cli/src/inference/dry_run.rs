//! Counts the calls that a run would make, by walking its episodes against the cache.

use std::collections::{BTreeMap, HashSet};

use stocker_council::{Council, Role};
use stocker_rollout::{Agent, RolloutError, Turn};
use stocker_schema::{MarketObservation, Order, ResetOptions};
use tokio_util::sync::CancellationToken;

use super::env_source::EnvSource;
use crate::report::table;

struct CallCounter<'a> {
    council: &'a Council,
    calls: BTreeMap<Role, u64>,
    /// The requests counted already, which the cache would answer the second time.
    counted: HashSet<String>,
    /// False once an order is unknown: from there on, so is the portfolio.
    on_track: bool,
}

impl Agent for CallCounter<'_> {
    fn wants_chart(&self) -> bool {
        self.council.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        let plan = self.council.plan(observation, chart).await?;
        let caches = self.council.model_options().is_some_and(|options| options.cache.is_some());
        for (role, fingerprint) in plan.uncached_votes {
            *self.calls.entry(role).or_default() +=
                u64::from(!caches || self.counted.insert(fingerprint));
        }
        self.on_track = (self.on_track || observation.step_number == 1) && plan.order.is_some();
        *self.calls.entry(Role::Moderator).or_default() += u64::from(!self.on_track);
        Ok(Turn::plain(plan.order.unwrap_or(Order::HOLD)))
    }
}

pub(super) async fn count(
    env_source: &EnvSource,
    council: &Council,
    episodes: &[ResetOptions],
) -> Result<String, RolloutError> {
    let mut counter =
        CallCounter { council, calls: BTreeMap::new(), counted: HashSet::new(), on_track: true };
    for options in episodes {
        env_source.play(&mut counter, options, &mut (), &CancellationToken::new()).await?;
    }
    let total: u64 = counter.calls.values().sum();
    let rows = counter.calls.iter().map(|(role, calls)| [role.to_string(), calls.to_string()]);
    let rows = table(["role", "calls"], 1, rows);
    Ok(format!(
        "{rows}\nThe endpoint answers. The run would make {total} calls, and more if any is retried."
    ))
}
