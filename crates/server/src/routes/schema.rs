//! The schemas that the server publishes, which are those of the default game.

use std::collections::BTreeMap;

use axum::Json;
use schemars::{JsonSchema, schema_for};
use serde_json::{Map, Value};
use stocker_schema::routes::Schemas;
use stocker_schema::{Observed, ResetOptions};

use super::docs::type_in_words;

/// For `/schema`, `/meta` and the OpenAPI document. No handler reads or writes these types.
pub(super) mod default_game {
    use stocker_schema::routes::StepRequest;
    use stocker_schema::{
        Envelope, EnvironmentState, EpisodeHistory, MarketObservation, OhlcvResult, ResetInfo,
        StepInfo, TradeAction,
    };

    pub type Action = TradeAction;
    pub type Observation = MarketObservation;
    pub type Step = StepRequest;
    pub type ResetReply = Envelope<ResetInfo>;
    pub type StepReply = Envelope<StepInfo>;
    pub type State = EnvironmentState;
    pub type History = EpisodeHistory;
    pub type Bars = OhlcvResult;
}

/// Each field's type, in words.
pub(super) fn space<T: JsonSchema>() -> BTreeMap<String, String> {
    let schema = schema_for!(T).to_value();
    let fields = schema["properties"].as_object().into_iter().flatten();
    fields.map(|(name, field)| (name.clone(), type_in_words(field))).collect()
}

pub(super) async fn schemas() -> Json<Schemas> {
    let mut observation = schema_for!(Observed<Map<String, Value>>).to_value();
    observation["title"] = "MarketObservation".into();
    Json(Schemas {
        action: schema_for!(default_game::Action).to_value(),
        reset_observation: observation.clone(),
        observation,
        reset_options: schema_for!(ResetOptions).to_value(),
        state: schema_for!(default_game::State).to_value(),
    })
}
