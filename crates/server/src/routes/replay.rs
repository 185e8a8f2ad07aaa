//! Checks a log of `stocker-inference`, with the code of `stocker replay`.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use stocker_env::{Auction, EnvError, Game, Planner, Portfolio, Stock};
use stocker_rollout::{Replay, ReplayError, logged_tasks};
use stocker_schema::replay::{EpisodeCheck, LogCheck, ShownEpisode};
use stocker_schema::{Invalid, ResetOptions, read};

use crate::app::App;
use crate::audience::Audience::OutsideContests;
use crate::body::LogBody;
use crate::error::ApiError;
use crate::extract::Params;
use crate::openapi::Operation;
use crate::route::Route;
use crate::session::micros_to_replay;

const LOG_BYTES_A_MICRO: u64 = 50;
/// The estimated work of one log, so that a few lines cannot keep the server making markets.
const MOST_MICROS: u64 = 20_000_000;
const MOST_EPISODES: usize = 2000;
/// For trying other seeds on the first episode that differs.
const SEED_SEARCH_MICROS: u64 = 200_000;
const MOST_SEEDS: u64 = 100;

pub(super) fn operations() -> Vec<Operation> {
    let options = json!({
        "type": "string",
        "description": "The run's reset options as a JSON object, with its first seed.",
    });
    let episode = json!({
        "type": "integer", "minimum": 1,
        "description": "The episode whose actions and votes to give too, counted from 1.",
    });
    vec![
        Operation::new(
            Route::post(OutsideContests, "/replay", replay),
            "Check a log of stocker-inference, by playing its orders again",
        )
        .takes_text()
        .parameter("query", "options", false, options)
        .parameter("query", "episode", false, episode)
        .returns::<LogCheck>(),
    ]
}

async fn replay(
    State(app): State<Arc<App>>,
    params: Params,
    body: LogBody,
) -> Result<Response, ApiError> {
    let (terms, shown) = params.read(|fields| {
        let shown = fields.optional("episode", read::integer(1..=MOST_EPISODES as u64));
        (fields.optional("options", read_options).unwrap_or_default(), shown)
    })?;
    let (log, planner) = (&body.text, Planner { games: app.config.catalog.games(), terms: &terms });
    let game = app.sessions.lanes.run(micros_to_read(log), || planner.game_of(&logged_tasks(log)));
    match game.await.map_err(unreadable)? {
        Portfolio::NAME => check::<Portfolio>(&app, log, planner, shown).await,
        Auction::NAME => check::<Auction>(&app, log, planner, shown).await,
        _ => check::<Stock>(&app, log, planner, shown).await,
    }
}

async fn check<G: Game>(
    app: &App,
    log: &str,
    planner: Planner<'_>,
    shown: Option<u64>,
) -> Result<Response, ApiError> {
    let (catalog, lanes) = (&app.config.catalog, &app.sessions.lanes);
    let replays = lanes.run(micros_to_read(log), || Replay::<G>::all_in(log, planner)).await?;
    let costs = micros_of_each(app, &replays)?;
    let (mut episodes, mut verified) = (Vec::new(), true);
    for (replay, micros) in replays.iter().zip(costs) {
        let seeds = if verified { (SEED_SEARCH_MICROS / micros).min(MOST_SEEDS) } else { 0 };
        let verdict = lanes.run(micros * (1 + seeds), || replay.check(catalog, seeds)).await;
        verified &= verdict.is_ok();
        let logged = &replay.logged;
        episodes.push(EpisodeCheck {
            task_id: logged.task_id.clone(),
            model: logged.model.clone(),
            steps: logged.steps(),
            finished: logged.is_finished(),
            verified: verdict.is_ok(),
            verdict: verdict.unwrap_or_else(|reason| reason),
        });
    }
    let show = |number: u64| {
        let Some(Replay { logged, planned }) = replays.get(number as usize - 1) else {
            let msg =
                format!("must be at most {}, the number of the log's episodes", replays.len());
            return Err(ApiError::Invalid(Invalid::field("episode", msg, number).under("query")));
        };
        Ok(ShownEpisode { options: planned.options.clone(), turns: logged.turns(log)? })
    };
    let write = || {
        let shown = shown.map(show).transpose()?;
        Ok(Json(LogCheck { verified, episodes, shown }).into_response())
    };
    lanes.run(micros_to_read(log), write).await
}

/// Fails unless the server has the time and the memory for all of them.
fn micros_of_each<G: Game>(app: &App, replays: &[Replay<G>]) -> Result<Vec<u64>, ApiError> {
    let too_much = || unreadable("the log is more work than a server takes on; use stocker replay");
    if replays.len() > MOST_EPISODES {
        return Err(too_much());
    }
    let micros = |replay: &Replay<G>| {
        // One that cannot begin costs nothing, and its verdict says why.
        let footprint = app.config.catalog.footprint(&replay.planned.options).unwrap_or_default();
        app.sessions.memory.check_episode(footprint).map_err(|_| too_much())?;
        // Unlike a restored snapshot's, each of its steps makes an observation.
        Ok(1 + micros_to_replay(footprint) + footprint.steps * footprint.reply / 400)
    };
    let costs: Vec<u64> = replays.iter().map(micros).collect::<Result<_, ApiError>>()?;
    (costs.iter().sum::<u64>() <= MOST_MICROS).then_some(costs).ok_or_else(too_much)
}

fn micros_to_read(log: &str) -> u64 {
    log.len() as u64 / LOG_BYTES_A_MICRO
}

fn read_options(text: &Value) -> Result<ResetOptions, Invalid> {
    let options = serde_json::from_str(text.as_str().unwrap_or_default()).map_err(|error| {
        Invalid::value("json_invalid", format!("must be JSON: {error}"), text.clone())
    })?;
    ResetOptions::from_json(&options)
}

fn unreadable(reason: impl ToString) -> ApiError {
    ApiError::BadRequest(reason.to_string())
}

impl From<ReplayError> for ApiError {
    fn from(error: ReplayError) -> Self {
        match error {
            ReplayError::Env(EnvError::Invalid(option)) => {
                Self::Invalid(option.under("options").under("query"))
            }
            other => unreadable(other),
        }
    }
}
