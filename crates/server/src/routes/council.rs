//! The council's advice. It spends the owner's model budget, so it has limits of its own.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use governor::clock::Clock;
use serde_json::json;
use stocker_council::CouncilError;
use stocker_env::{Auction, Game, Portfolio, Stock};
use stocker_rollout::{Agent, CouncilGame, RolloutError, Seated};
use stocker_schema::auction::AuctionDecision;
use stocker_schema::portfolio::PortfolioDecision;
use stocker_schema::{CouncilDecision, Invalid};
use tokio::sync::SemaphorePermit;

use super::episode::draw;
use crate::app::App;
use crate::audience::Audience::OutsideContests;
use crate::error::ApiError;
use crate::extract::{Params, SessionId};
use crate::openapi::Operation;
use crate::route::Route;
use crate::session::{SessionError, Turn, Work};

const EXPECTED_COUNCIL: &str = "expected_council";

pub(super) fn operations(game: &str) -> Vec<Operation> {
    let expected = json!({
        "type": "string",
        "description": "The `council` of /meta. If another would answer, nobody is asked.",
    });
    let operation = Operation::new(
        Route::get(OutsideContests, "/council", council),
        "The council's votes and order at the current step; no step is taken",
    )
    .in_session()
    .parameter("query", EXPECTED_COUNCIL, false, expected)
    .status(
        409,
        "There is no live episode, it is from before the model's cutoff, or it has too many stocks",
    )
    .status(429, "The council is at its limit")
    .status(502, "The model endpoint failed");
    vec![match game {
        Portfolio::NAME => operation.returns::<PortfolioDecision>(),
        Auction::NAME => operation.returns::<AuctionDecision>(),
        _ => operation.returns::<CouncilDecision>(),
    }]
}

async fn council(
    State(app): State<Arc<App>>,
    id: SessionId,
    params: Params,
) -> Result<Response, ApiError> {
    let name = app.config.council.name();
    let is_ours = |expected: &_| match *expected == name {
        true => Ok(()),
        false => {
            let msg = format!("must be {name:?}, which is this server's council");
            Err(Invalid::value("value_error", msg, serde_json::Value::clone(expected)))
        }
    };
    params.read(|fields| fields.optional(EXPECTED_COUNCIL, is_ours))?;
    let game = |turn: &mut Turn<'_>| Ok(turn.env()?.status()?.task.game());
    match app.sessions.run_named(id.name(), Work::Step, game).await? {
        Portfolio::NAME => advise::<Portfolio>(&app, &id, Work::History).await,
        Auction::NAME => advise::<Auction>(&app, &id, Work::Step).await,
        _ => advise::<Stock>(&app, &id, Work::Step).await,
    }
}

/// `work` is what it takes the council to catch up with the episode.
async fn advise<G: CouncilGame>(
    app: &App,
    id: &SessionId,
    work: Work<'_>,
) -> Result<Response, ApiError> {
    let council = &app.config.council;
    let join = |turn: &mut Turn<'_>| {
        let run = turn.env()?.run_of::<G>()?;
        let run = run.ok_or_else(|| SessionError::not_in_this_game("council"))?;
        if run.game().progress().done {
            return Err(SessionError::Conflict(
                "the episode has ended; call reset first".to_owned(),
            ));
        }
        let (seated, seen) = Seated::joining(council, run);
        let chart = seated.wants_chart().then(|| run.game().chart()).flatten();
        Ok((seated, seen, chart))
    };
    let (mut seated, seen, chart) = app.sessions.run_named(id.name(), work, join).await?;
    // The offline rules cost nothing.
    let _slot = council.model_options().map(|_| admit(app, G::subjects(&seen))).transpose()?;
    let png = match chart {
        Some(chart) => Some(draw(app, chart).await?),
        None => None,
    };
    let turn = seated.act(&seen, png.as_deref()).await.map_err(|error| match error {
        RolloutError::Council(error @ CouncilError::Lookahead { .. }) => {
            ApiError::Conflict(error.to_string())
        }
        RolloutError::Council(failure) => ApiError::Council(failure),
        other => ApiError::Internal(other.to_string()),
    })?;
    Ok(Json(turn.council).into_response())
}

/// Each stock is put to every specialist, and so counts as a request.
fn admit(app: &App, stocks: usize) -> Result<SemaphorePermit<'_>, ApiError> {
    let limits = app.config.limits;
    let slot = app.council_slots.try_acquire().map_err(|_| ApiError::Busy {
        limit: format!("{} requests at once", limits.council_concurrency),
        wait: Duration::ZERO,
    })?;
    let limit = format!("{} requests a minute", limits.council_per_minute);
    let requests = NonZeroU32::new(stocks as u32).unwrap_or(NonZeroU32::MIN);
    match app.council_rate.check_n(requests) {
        Ok(Ok(())) => Ok(slot),
        Ok(Err(not_until)) => {
            let wait = not_until.wait_time_from(app.council_rate.clock().now());
            Err(ApiError::Busy { limit, wait })
        }
        Err(_) => Err(ApiError::Conflict(format!(
            "the council is limited to {limit}, and each of these {stocks} stocks counts as one; play fewer"
        ))),
    }
}
