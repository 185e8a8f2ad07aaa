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
use stocker_schema::{ResetOptions, USUAL_REPLY_BYTES, read};

use super::schema::stock_game;
use crate::app::App;
use crate::error::ApiError;
use crate::extract::{Body, Params, SessionId};
use crate::openapi::Operation;
use crate::session::Closed;

pub(super) fn operations() -> Vec<Operation> {
    let full = "The session is new, and the server is at capacity";
    vec![
        Operation::post("/reset", reset, "Begin an episode")
            .may_take::<ResetOptions>()
            .in_session()
            .returns::<stock_game::ResetReply>()
            .status(503, full),
        Operation::post("/step", step, "Place one order, and move to the next bar")
            .takes::<stock_game::Step>()
            .in_session()
            .returns::<stock_game::StepReply>()
            .status(409, "No episode has begun in the session"),
        Operation::get("/state", state, "The episode so far, as a snapshot")
            .in_session()
            .returns::<stock_game::State>(),
        Operation::post("/state", restore, "Restore a snapshot, by replaying its actions")
            .takes::<stock_game::State>()
            .in_session()
            .returns::<Restored>()
            .status(503, full),
        Operation::get("/history", history, "Each step so far, beside buy-and-hold")
            .in_session()
            .returns::<stock_game::History>()
            .status(409, "No episode has begun in the session"),
        Operation::delete("/session", close_session, "End a named session, and free its slot")
            .in_session()
            .returns::<SessionClosed>(),
        Operation::get("/ohlcv", ohlcv, "The session's bars, up to the current one")
            .parameter(
                "query",
                "task_id",
                true,
                json!({"type": "string", "examples": ["task_easy"]}),
            )
            .in_session()
            .returns::<stock_game::Bars>()
            .status(404, "There is no such task")
            .status(409, "The session is not playing that task"),
        Operation::get(
            "/charts/{token}",
            chart,
            "The chart that an observation's chart_path names",
        )
        .parameter("path", "token", true, json!({"type": "string"}))
        .returns_media("image/png")
        .status(404, "There is no such chart"),
    ]
}

async fn reset(
    State(app): State<Arc<App>>,
    id: SessionId,
    body: Body,
) -> Result<Response, ApiError> {
    let options = body.json(ResetOptions::from_json)?;
    let result = app.sessions.begin::<_, ApiError>(id.get(), |session| session.reset(&options))?;
    envelope(&*result)
}

async fn step(
    State(app): State<Arc<App>>,
    id: SessionId,
    body: Body,
) -> Result<Response, ApiError> {
    let request = body.value()?;
    let result = app.sessions.find_or_blank(id.get()).step(Step::Request(&request))?;
    envelope(&*result)
}

fn envelope(reply: &dyn Reply) -> Result<Response, ApiError> {
    let mut body = String::with_capacity(USUAL_REPLY_BYTES);
    reply.write_envelope(&mut body).map_err(|error| ApiError::Internal(error.to_string()))?;
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

async fn state(State(app): State<Arc<App>>, id: SessionId) -> Json<Value> {
    Json(app.sessions.find_or_blank(id.get()).read(JsonEnv::state))
}

async fn restore(
    State(app): State<Arc<App>>,
    id: SessionId,
    body: Body,
) -> Result<Json<Restored>, ApiError> {
    let snapshot = body.value()?;
    // A full server would otherwise tell the sender of a broken snapshot to try again.
    app.config.catalog.games().check_snapshot(&snapshot).map_err(ApiError::in_body)?;
    app.sessions.begin::<_, ApiError>(id.get(), |session| session.restore(&snapshot))?;
    let task_id = snapshot["task_id"].as_str().unwrap_or_default().to_owned();
    Ok(Json(Restored { status: "restored", task_id }))
}

async fn history(State(app): State<Arc<App>>, id: SessionId) -> Result<Json<Value>, ApiError> {
    let history = app.sessions.find_or_blank(id.get()).read(JsonEnv::history)?;
    history.map(Json).ok_or_else(|| ApiError::not_in_this_game("history"))
}

async fn close_session(State(app): State<Arc<App>>, id: SessionId) -> Json<SessionClosed> {
    Json(SessionClosed {
        closed: id.get().is_some_and(|id| app.sessions.close(id) != Closed::Unknown),
    })
}

async fn ohlcv(
    State(app): State<Arc<App>>,
    id: SessionId,
    params: Params,
) -> Result<Json<Value>, ApiError> {
    let task_id = params.read(|fields| fields.required("task_id", read::name))?;
    let task =
        app.config.catalog.task(&task_id).map_err(|error| ApiError::NotFound(error.to_string()))?;
    let (status, bars) =
        app.sessions.find_or_blank(id.get()).read(|env| (env.status(), env.bars()));
    let playing = status?.task;
    if playing != task {
        let reason = format!("task_id: must be {playing}, the task that this session is playing");
        return Err(ApiError::Conflict(reason));
    }
    bars?.map(Json).ok_or_else(|| ApiError::not_in_this_game("bars"))
}

async fn chart(State(app): State<Arc<App>>, uri: Uri) -> Result<impl IntoResponse, ApiError> {
    let unknown =
        || ApiError::NotFound("there is no such chart; use an observation's chart_path".into());
    let data = app.config.catalog.chart(uri.path()).ok_or_else(unknown)?;
    Ok(([(CONTENT_TYPE, "image/png")], draw(&app, data).await?))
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
