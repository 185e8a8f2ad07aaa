//! Joins the `filter` policy to the simulator, which the crate of policies must not know.

use stocker_env::sim::{self, Level};
use stocker_policy::{Beliefs, Filter};

/// A filter that knows how `level` works. On the null market it believes in the easy one's drift,
/// or it would never trade, and so never show that its trades are worth nothing there.
pub fn filter_for(level: Level) -> Filter {
    let model = if level == Level::Null { Level::Easy } else { level }.model();
    Filter::new(Beliefs {
        drift: model.drift,
        persistence: sim::PERSISTENCE,
        volatility: sim::VOLATILITY,
        next_variance: sim::next_variance,
        seasonal: model.seasonal,
        // A view of a later drift is a fainter view of today's.
        news: model.news * sim::PERSISTENCE.powi(sim::NEWS_LEAD as i32),
        forum: model.forum,
        peers: model.peers,
        macro_events: model.macro_events,
        seasonal_scale: sim::SEASONAL_SCALE,
        peer_scale: sim::PEER_SCALE,
        seasonal_error_persistence: sim::SEASONAL_ERROR_PERSISTENCE,
    })
}
