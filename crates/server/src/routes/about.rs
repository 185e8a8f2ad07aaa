//! What the server says about itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use jiff::Timestamp;
use serde_json::json;
use stocker_council::Council;
use stocker_market::sim::Level;
use stocker_schema::routes::{CouncilProcedure, Health, Meta, Metadata, Schemas};

use super::schema::{GAMES, schemas, spaces};
use super::{DESCRIPTION, NAME};
use crate::app::App;
use crate::audience::Audience::{Anyone, Owner, Visitors};
use crate::metrics;
use crate::openapi::Operation;
use crate::route::Route;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            Route::get(Anyone, "/health", health),
            "Whether the server is up; it needs no key",
        )
        .returns::<Health>(),
        Operation::new(
            Route::get(Visitors, "/meta", meta),
            "The named tasks, and the spaces in words",
        )
        .returns::<Meta>(),
        Operation::new(
            Route::get(Visitors, "/metadata", metadata),
            "OpenEnv's description of the environment",
        )
        .returns::<Metadata>(),
        Operation::new(
            Route::get(Visitors, "/schema", schemas),
            "JSON Schemas of the action, observation and state",
        )
        .parameter(
            "query",
            "game",
            false,
            json!({"type": "string", "enum": GAMES, "description": "By default the server's own."}),
        )
        .returns::<Schemas>(),
        Operation::new(Route::get(Owner, "/metrics", prometheus), "Prometheus metrics")
            .returns_media(metrics::CONTENT_TYPE),
    ]
}

async fn health() -> Json<Health> {
    let timestamp = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string();
    Json(Health { status: "healthy", timestamp, service: NAME })
}

async fn meta(State(app): State<Arc<App>>) -> Json<Meta> {
    let games = app.config.catalog.games();
    let tasks_of = |name| {
        let listed = games.listed_tasks().iter().filter(|task| task.game() == name);
        (name, listed.map(ToString::to_string).collect::<Vec<_>>())
    };
    let tasks: Vec<_> = app.config.catalog.named_tasks().map(|task| task.task_id).collect();
    let simulated_tasks = Level::ALL.map(Level::task_id);
    let mut by_game: BTreeMap<_, _> = games.names().map(tasks_of).collect();
    by_game
        .insert(GAMES[0], tasks.iter().cloned().chain(simulated_tasks.map(String::from)).collect());
    let [action_space, observation_space] = spaces(games.default_game());
    Json(Meta {
        name: NAME,
        version: VERSION,
        description: DESCRIPTION,
        tasks,
        simulated_tasks: simulated_tasks.into(),
        games: by_game,
        default_game: games.default_game(),
        action_space,
        observation_space,
        council: app.config.council.name(),
        procedure: procedure(&app.config.council),
        options: games.names().map(|name| (name, games.options_of(name))).collect(),
    })
}

fn procedure(council: &Council) -> CouncilProcedure {
    let procedure = council.procedure();
    let endpoint = council.model_options().map(|options| &options.endpoint);
    CouncilProcedure {
        seats: procedure.seats.iter().map(|seat| seat.as_str().to_owned()).collect(),
        rounds: procedure.rounds,
        risk_officer: procedure.has_risk_officer,
        timeout: endpoint.map(|endpoint| endpoint.timeout.as_secs_f64()),
        tries: endpoint.map(|endpoint| (endpoint.retries as u64).saturating_add(1)),
    }
}

async fn metadata() -> Json<Metadata> {
    Json(Metadata {
        name: NAME,
        description: DESCRIPTION,
        version: VERSION,
        readme_content: None,
        author: None,
        documentation_url: None,
    })
}

async fn prometheus(State(app): State<Arc<App>>) -> impl IntoResponse {
    (
        [(CONTENT_TYPE, metrics::CONTENT_TYPE)],
        app.metrics.render(app.sessions.active(), &app.sessions.memory),
    )
}
