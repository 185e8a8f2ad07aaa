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
use stocker_schema::routes::{Schemas, StepRequest};
use stocker_schema::{
    Envelope, EnvironmentState, MarketObservation, Observed, Protocol, ResetInfo, ResetOptions,
    Snapshot, StepInfo, StockProtocol, TradeAction, read,
};

use super::docs::type_in_words;
use crate::app::App;
use crate::error::ApiError;
use crate::extract::Params;
use crate::openapi::Operation;

/// Those that have schemas.
pub(super) const GAMES: [&str; 3] = [Stock::NAME, Portfolio::NAME, Auction::NAME];

/// What only the stock game has.
pub(super) mod stock_game {
    pub type History = stocker_schema::EpisodeHistory;
    pub type Bars = stocker_schema::OhlcvResult;
}

/// An action, and the step that it is meant for.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it describes the body for OpenAPI")]
struct StepBody<A> {
    #[serde(flatten)]
    action: A,
    /// The `step_number` that it answers. If the episode is elsewhere, nothing changes.
    expected_step: Option<u64>,
}

/// Gives these routes the bodies and the replies of `game`.
pub(super) fn in_terms_of(
    game: &str,
    [reset, step, state, restore]: [Operation; 4],
) -> [Operation; 4] {
    match game {
        Portfolio::NAME => [
            reset,
            step.takes::<StepBody<PortfolioAction>>(),
            state,
            restore.takes::<Snapshot<PortfolioProtocol>>(),
        ],
        Auction::NAME => [
            reset,
            step.takes::<StepBody<AuctionAction>>(),
            state,
            restore.takes::<Snapshot<AuctionProtocol>>(),
        ],
        _ => [
            reset.returns::<Envelope<ResetInfo>>(),
            step.takes::<StepBody<StepRequest>>().returns::<Envelope<StepInfo>>(),
            state.returns::<EnvironmentState>(),
            restore.takes::<EnvironmentState>(),
        ],
    }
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
