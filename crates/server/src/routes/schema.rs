//! The schemas that the server publishes.

use std::collections::BTreeMap;
use std::convert::identity;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use schemars::{JsonSchema, SchemaGenerator, schema_for};
use serde_json::{Map, Value, json};
use stocker_env::{Auction, Game, Portfolio, Stock};
use stocker_schema::auction::{
    AuctionAction, AuctionHistory, AuctionInfo, AuctionObservation, AuctionProtocol,
};
use stocker_schema::portfolio::{
    PortfolioAction, PortfolioHistory, PortfolioInfo, PortfolioObservation, PortfolioProtocol,
};
use stocker_schema::routes::{Schemas, StepRequest};
use stocker_schema::{
    Envelope, EnvironmentState, EpisodeHistory, MarketObservation, Observed, Protocol, ResetInfo,
    ResetOptions, Snapshot, StepInfo, StockProtocol, TradeAction, TradeInfo, read,
};

use super::in_words::type_in_words;
use crate::app::App;
use crate::error::ApiError;
use crate::extract::Params;
use crate::openapi::Operation;

/// Those that have schemas.
pub(super) const GAMES: [&str; 3] = [Stock::NAME, Portfolio::NAME, Auction::NAME];

/// What only the stock game has.
pub(super) type StockBars = stocker_schema::OhlcvResult;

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
    [reset, step, state, restore, history]: [Operation; 5],
) -> [Operation; 5] {
    match game {
        Portfolio::NAME => [
            reset,
            step.takes::<StepBody<PortfolioAction>>(),
            state,
            restore.takes::<Snapshot<PortfolioProtocol>>(),
            history.returns::<PortfolioHistory>(),
        ],
        Auction::NAME => [
            reset,
            step.takes::<StepBody<AuctionAction>>(),
            state,
            restore.takes::<Snapshot<AuctionProtocol>>(),
            history.returns::<AuctionHistory>(),
        ],
        _ => [
            reset.returns::<Envelope<ResetInfo>>(),
            step.takes::<StepBody<StepRequest>>().returns::<Envelope<StepInfo>>(),
            state.returns::<EnvironmentState>(),
            restore.takes::<EnvironmentState>(),
            history.returns::<EpisodeHistory>(),
        ],
    }
}

/// Each game's main types, of which the routes describe only the default game's.
pub(super) fn types_of_games(generator: &mut SchemaGenerator) -> Value {
    fn types<A: JsonSchema, O: JsonSchema, I: JsonSchema>(
        generator: &mut SchemaGenerator,
    ) -> Value {
        json!({
            "action": generator.subschema_for::<A>(),
            "observation": generator.subschema_for::<O>(),
            "info": generator.subschema_for::<I>(),
        })
    }
    json!({
        Stock::NAME: types::<TradeAction, MarketObservation, TradeInfo>(generator),
        Portfolio::NAME: types::<PortfolioAction, PortfolioObservation, PortfolioInfo>(generator),
        Auction::NAME: types::<AuctionAction, AuctionObservation, AuctionInfo>(generator),
    })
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
