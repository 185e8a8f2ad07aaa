//! Joins the `filter` policies to the simulators, which the crate of policies must not know.
//!
//! On a null market each believes in the easy one's drift, or it would never trade, and so never
//! show that its trades are worth nothing there.

use stocker_env::sim::{self, Level};
use stocker_policy::{Beliefs, Filter, portfolio};

fn believed(level: Level) -> Level {
    if level == Level::Null { Level::Easy } else { level }
}

/// A filter that knows how `level` works.
pub fn filter_for(level: Level) -> Filter {
    Filter::new(beliefs(believed(level).model()))
}

fn beliefs(model: sim::Model) -> Beliefs {
    Beliefs {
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
    }
}

/// The same, for the simulated portfolios of `level`.
pub fn portfolio_filter_for(level: Level) -> portfolio::Filter {
    use sim::portfolio::{
        FAILURE_CHANCE, MARKET_VOLATILITY, Model, OWN_VOLATILITY, RECOVERY_CHANCE,
        SECTOR_VOLATILITY,
    };
    let Model { premium, market_drift, stock } = Model::of(believed(level));
    let stock = Beliefs {
        volatility: OWN_VOLATILITY.start.midpoint(OWN_VOLATILITY.end),
        // Here it sees today's drift.
        news: stock.news,
        ..beliefs(stock)
    };
    portfolio::Filter::new(portfolio::Beliefs {
        stock,
        premium,
        market_drift,
        market_volatility: MARKET_VOLATILITY,
        sector_volatility: SECTOR_VOLATILITY,
        failure_chance: FAILURE_CHANCE,
        recovery_chance: RECOVERY_CHANCE,
    })
}
