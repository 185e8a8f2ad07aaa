//! A session's episode: reset, step, state, bars and charts.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use stocker_env::{ChartData, JsonEnv, Reply, Step};
use stocker_schema::routes::{Restored, SessionClosed};
use stocker_schema::{HistoryQuery, MAX_STEPS, ResetOptions, USUAL_REPLY_BYTES, read};

use super::schema::{StockBars, in_terms_of};
use crate::app::App;
use crate::audience::Audience::{OutsideContests, Players};
use crate::body::Body;
use crate::error::ApiError;
use crate::extract::{Params, Sender, SessionId};
use crate::lanes::{MEDIUM, discard};
use crate::openapi::Operation;
use crate::route::Route;
use crate::session::{Closed, Name, SessionError, Turn, Work};

const SNAPSHOT_BYTES_A_MICRO: u64 = 20;

pub(super) fn operations(game: &str) -> Vec<Operation> {
    let reset = Operation::new(Route::post(Players, "/reset", reset), "Begin an episode")
        .may_take::<ResetOptions>()
        .in_session()
        .status(409, "The contest is closed, or the entrant has no episode left");
    let step = Operation::new(
        Route::post(Players, "/step", step),
        "Place one order, and move to the next bar",
    )
    .in_session()
    .status(
        409,
        "No episode has begun in the session, it is not at expected_step, or the contest is closed",
    );
    let state =
        Operation::new(Route::get(Players, "/state", state), "The episode so far, as a snapshot")
            .in_session();
    let restore = Operation::new(
        Route::post(OutsideContests, "/state", restore),
        "Restore a snapshot, by replaying its actions",
    )
    .in_session()
    .returns::<Restored>();
    let after = json!({
        "type": "integer", "minimum": 0, "default": 0,
        "description": "Leaves out this many of the first steps.",
    });
    let unmask = json!({
        "type": "boolean", "default": false,
        "description": "Says what a mask hid, once the episode is done.",
    });
    let history = Operation::new(
        Route::get(Players, "/history", history),
        "Each step so far, beside the game's benchmark",
    )
    .in_session()
    .parameter("query", "after", false, after)
    .parameter("query", "unmask", false, unmask)
    .status(409, "No episode has begun in the session");
    let task = json!({
        "type": "string", "examples": ["task_easy"],
        "description": "The task that the session is playing.",
    });
    let others = [
        Operation::new(
            Route::get(Players, "/observation", observation),
            "The reply to the latest reset or step again, for a client that has lost it",
        )
        .in_session()
        .status(409, "No episode has begun in the session"),
        Operation::new(
            Route::delete(Players, "/session", close_session),
            "End a named session, and free its slot",
        )
        .in_session()
        .returns::<SessionClosed>(),
        Operation::new(
            Route::get(Players, "/ohlcv", ohlcv),
            "The session's bars, up to the current one",
        )
        .parameter("query", "task_id", true, task)
        .in_session()
        .returns::<StockBars>()
        .status(404, "There is no such task")
        .status(409, "The session is not playing that task"),
        Operation::new(
            Route::get(Players, "/charts/{token}", chart),
            "The chart that an observation's chart_path names",
        )
        .parameter(
            "path",
            "token",
            true,
            json!({"type": "string", "description": "The last part of a `chart_path`."}),
        )
        .returns_media("image/png")
        .status(404, "There is no such chart"),
    ];
    in_terms_of(game, [reset, step, state, restore, history]).into_iter().chain(others).collect()
}

async fn reset(
    State(app): State<Arc<App>>,
    id: SessionId,
    body: Body,
) -> Result<Response, ApiError> {
    let options = body.json(ResetOptions::from_json)?;
    let reset = |turn: &mut Turn<'_>| envelope(&*turn.reset(&options)?);
    Ok(app.sessions.begin(id.name(), Work::Reset(&options), reset).await?)
}

async fn step(
    State(app): State<Arc<App>>,
    id: SessionId,
    body: Body,
) -> Result<Response, ApiError> {
    let request = body.value()?;
    let step = |turn: &mut Turn<'_>| envelope(&*turn.step(request, |body| Step::Request(body))?);
    Ok(app.sessions.run_named(id.name(), Work::Step, step).await?)
}

fn envelope(reply: &dyn Reply) -> Result<Response, SessionError> {
    let mut body = String::with_capacity(USUAL_REPLY_BYTES);
    reply.write_envelope(&mut body)?;
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

/// Answers with what `look` finds in the session's episode.
async fn show(
    app: &App,
    id: &SessionId,
    work: Work<'_>,
    look: impl FnOnce(&JsonEnv) -> Result<Value, SessionError>,
) -> Result<Response, ApiError> {
    let show = |turn: &mut Turn<'_>| Ok(Json(look(turn.env()?)?).into_response());
    Ok(app.sessions.run_named(id.name(), work, show).await?)
}

async fn observation(State(app): State<Arc<App>>, id: SessionId) -> Result<Response, ApiError> {
    let again = |turn: &mut Turn<'_>| envelope(&*turn.env()?.last_reply()?);
    Ok(app.sessions.run_named(id.name(), Work::Replay, again).await?)
}

async fn state(State(app): State<Arc<App>>, id: SessionId) -> Result<Response, ApiError> {
    show(&app, &id, Work::Report, |env| Ok(env.state())).await
}

async fn restore(
    State(app): State<Arc<App>>,
    id: SessionId,
    body: Body,
) -> Result<Json<Restored>, ApiError> {
    let read = || {
        let snapshot = body.value()?;
        // A full server would otherwise tell the sender of a broken snapshot to try again.
        app.config.catalog.games().check_snapshot(&snapshot).map_err(ApiError::in_body)?;
        Ok::<_, ApiError>(snapshot)
    };
    let bytes = body.bytes.len() as u64;
    let snapshot = app.sessions.lanes.run(bytes / SNAPSHOT_BYTES_A_MICRO, read).await?;
    let restored = app
        .sessions
        .begin(id.name(), Work::Restore(&snapshot), |turn| turn.restore(&snapshot))
        .await;
    let task_id = snapshot["task_id"].as_str().unwrap_or_default().to_owned();
    discard(snapshot, bytes);
    Ok(restored.map(|()| Json(Restored { status: "restored", task_id }))?)
}

async fn history(
    State(app): State<Arc<App>>,
    id: SessionId,
    params: Params,
) -> Result<Response, ApiError> {
    let flag = read::one_of(&[false, true], |flag| if flag { "true" } else { "false" });
    let query = params.read(|fields| HistoryQuery {
        after: fields.optional("after", read::integer(0..=MAX_STEPS)).unwrap_or(0) as usize,
        unmask: fields.optional("unmask", flag).unwrap_or(false),
    })?;
    let look = |env: &JsonEnv| {
        env.history(query)?.ok_or_else(|| SessionError::not_in_this_game("history"))
    };
    show(&app, &id, Work::History, look).await
}

async fn close_session(State(app): State<Arc<App>>, id: SessionId) -> Json<SessionClosed> {
    Json(SessionClosed { closed: app.sessions.close(id.name()) != Closed::Unknown })
}

async fn ohlcv(
    State(app): State<Arc<App>>,
    id: SessionId,
    params: Params,
) -> Result<Response, ApiError> {
    let task_id = params.read(|fields| fields.required("task_id", read::name))?;
    let task =
        app.config.catalog.task(&task_id).map_err(|error| ApiError::NotFound(error.to_string()))?;
    let look = |env: &JsonEnv| {
        let playing = env.status()?.task;
        if playing != task {
            let reason =
                format!("task_id: must be {playing}, the task that this session is playing");
            return Err(SessionError::Conflict(reason));
        }
        env.bars()?.ok_or_else(|| SessionError::not_in_this_game("bars"))
    };
    show(&app, &id, Work::Report, look).await
}

/// An entrant gets only the chart of its own latest observation.
async fn chart(
    State(app): State<Arc<App>>,
    sender: Sender,
    uri: Uri,
) -> Result<impl IntoResponse, ApiError> {
    let (sessions, path) = (&app.sessions, uri.path());
    let data = match sender.naming(None) {
        name @ Name { entrant: Some(_), .. } => {
            sessions.run_named(name, Work::Step, |turn| Ok(turn.env()?.chart(path))).await?
        }
        // A simulated market is made anew, up to the chart's bar.
        _ => sessions.lanes.run(MEDIUM, || app.config.catalog.chart(path)).await,
    };
    let unknown =
        || ApiError::NotFound("there is no such chart; use an observation's chart_path".into());
    Ok(([(CONTENT_TYPE, "image/png")], draw(&app, data.ok_or_else(unknown)?).await?))
}

/// Draws off the async threads, so that no other request waits for it.
pub(super) async fn draw(app: &App, data: ChartData) -> Result<Vec<u8>, ApiError> {
    let slot = Arc::clone(&app.chart_slots).acquire_owned().await;
    let drawn = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        stocker_chart::render(&data.ticker, &data.bars).map_err(|error| error.to_string())
    });
    drawn.await.unwrap_or_else(|error| Err(error.to_string())).map_err(ApiError::Internal)
}
