//! The schemas that the server publishes.

use std::collections::BTreeMap;
use std::convert::identity;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use schemars::{JsonSchema, schema_for};
use serde_json::{Map, Value};
use stocker_env::{Auction, Game, Portfolio, Stock};
use stocker_schema::auction::{AuctionAction, AuctionObservation, AuctionProtocol};
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation, PortfolioProtocol};
use stocker_schema::routes::Schemas;
use stocker_schema::{
    MarketObservation, Observed, Protocol, ResetOptions, Snapshot, StockProtocol, TradeAction, read,
};

use super::docs::type_in_words;
use crate::app::App;
use crate::error::ApiError;
use crate::extract::Params;

/// Those that have schemas.
pub(super) const GAMES: [&str; 3] = [Stock::NAME, Portfolio::NAME, Auction::NAME];

/// The OpenAPI document describes the stock game. No handler reads or writes these types.
pub(super) mod stock_game {
    use stocker_schema::routes::StepRequest;
    use stocker_schema::{
        Envelope, EnvironmentState, EpisodeHistory, OhlcvResult, ResetInfo, StepInfo,
    };

    pub type Step = StepRequest;
    pub type ResetReply = Envelope<ResetInfo>;
    pub type StepReply = Envelope<StepInfo>;
    pub type State = EnvironmentState;
    pub type History = EpisodeHistory;
    pub type Bars = OhlcvResult;
}

/// The action and the observation of `game`, with each field's type in words.
pub(super) fn spaces(game: &str) -> [BTreeMap<String, String>; 2] {
    match game {
        Portfolio::NAME => [space::<PortfolioAction>(), space::<PortfolioObservation>()],
        Auction::NAME => [space::<AuctionAction>(), space::<AuctionObservation>()],
        _ => [space::<TradeAction>(), space::<MarketObservation>()],
    }
}

fn space<T: JsonSchema>() -> BTreeMap<String, String> {
    let schema = schema_for!(T).to_value();
    let fields = schema["properties"].as_object().into_iter().flatten();
    fields.map(|(name, field)| (name.clone(), type_in_words(field))).collect()
}

pub(super) async fn schemas(
    State(app): State<Arc<App>>,
    params: Params,
) -> Result<Json<Schemas>, ApiError> {
    let asked = params.read(|fields| fields.optional("game", read::one_of(&GAMES, identity)))?;
    Ok(Json(match asked.unwrap_or(app.config.catalog.games().default_game()) {
        Portfolio::NAME => schemas_of::<PortfolioProtocol>("PortfolioObservation"),
        Auction::NAME => schemas_of::<AuctionProtocol>("AuctionObservation"),
        _ => schemas_of::<StockProtocol>("MarketObservation"),
    }))
}

fn schemas_of<P: Protocol<Observation: JsonSchema, Move: JsonSchema, Position: JsonSchema>>(
    title: &str,
) -> Schemas {
    let mut observation = schema_for!(Observed<Map<String, Value>, P::Observation>).to_value();
    observation["title"] = title.into();
    Schemas {
        action: schema_for!(P::Action).to_value(),
        reset_observation: observation.clone(),
        observation,
        reset_options: schema_for!(ResetOptions).to_value(),
        state: schema_for!(Snapshot<P>).to_value(),
    }
}
