//! The council's advice. It spends the owner's model budget, so it has limits of its own.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use governor::clock::Clock;
use stocker_council::CouncilError;
use stocker_env::{Game, Stock};
use stocker_schema::CouncilDecision;
use tokio::sync::SemaphorePermit;

use super::episode::draw;
use crate::app::App;
use crate::audience::Audience::OutsideContests;
use crate::error::ApiError;
use crate::extract::SessionId;
use crate::openapi::Operation;
use crate::route::Route;
use crate::session::{SessionError, Work};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            Route::get(OutsideContests, "/council", council),
            "The council's votes and order at the current bar; no step is taken",
        )
        .in_session()
        .returns::<CouncilDecision>()
        .status(409, "The session has no live episode, or one from before the model's cutoff")
        .status(429, "The council is at its limit")
        .status(502, "The model endpoint failed"),
    ]
}

async fn council(
    State(app): State<Arc<App>>,
    id: SessionId,
) -> Result<Json<CouncilDecision>, ApiError> {
    let council = &app.config.council;
    let (done, observation, chart) = app
        .sessions
        .run_named(id.name(), Work::Step, |turn| {
            let game = turn
                .env()?
                .run_of::<Stock>()?
                .ok_or_else(|| SessionError::not_in_this_game("council"))?
                .game();
            let chart = council.wants_chart().then(|| game.chart_data());
            Ok((game.progress().done, game.observe(), chart))
        })
        .await?;
    if done {
        return Err(ApiError::Conflict("the episode has ended; call reset first".to_owned()));
    }
    // The offline rules cost nothing.
    let _slot = council.model_options().map(|_| admit(&app)).transpose()?;
    let png = match chart {
        Some(chart) => Some(draw(&app, chart).await?),
        None => None,
    };
    council.decide(&observation, png.as_deref()).await.map(Json).map_err(|error| match error {
        CouncilError::Lookahead { .. } => ApiError::Conflict(error.to_string()),
        failure => ApiError::Council(failure),
    })
}

fn admit(app: &App) -> Result<SemaphorePermit<'_>, ApiError> {
    let limits = app.config.limits;
    let slot = app.council_slots.try_acquire().map_err(|_| ApiError::Busy {
        limit: format!("{} requests at once", limits.council_concurrency),
        wait: Duration::ZERO,
    })?;
    app.council_rate.check().map_err(|not_until| ApiError::Busy {
        limit: format!("{} requests a minute", limits.council_per_minute),
        wait: not_until.wait_time_from(app.council_rate.clock().now()),
    })?;
    Ok(slot)
}
