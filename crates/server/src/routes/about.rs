//! What the server says about itself.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use jiff::Timestamp;
use stocker_market::sim::Level;
use stocker_schema::routes::{Health, Meta, Metadata, Schemas};

use super::schema::{default_game, schemas, space};
use super::{DESCRIPTION, NAME};
use crate::app::App;
use crate::metrics;
use crate::openapi::Operation;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::get("/health", health, "Whether the server is up; it needs no key")
            .returns::<Health>(),
        Operation::get("/meta", meta, "The named tasks, and the spaces in words").returns::<Meta>(),
        Operation::get("/metadata", metadata, "OpenEnv's description of the environment")
            .returns::<Metadata>(),
        Operation::get("/schema", schemas, "JSON Schemas of the action, observation and state")
            .returns::<Schemas>(),
        Operation::get("/metrics", prometheus, "Prometheus metrics")
            .returns_media(metrics::CONTENT_TYPE),
    ]
}

async fn health() -> Json<Health> {
    let timestamp = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string();
    Json(Health { status: "healthy", timestamp, service: NAME })
}

async fn meta(State(app): State<Arc<App>>) -> Json<Meta> {
    Json(Meta {
        name: NAME,
        version: VERSION,
        description: DESCRIPTION,
        tasks: app.config.catalog.named_tasks().map(|task| task.task_id).collect(),
        simulated_tasks: Level::ALL.map(Level::task_id).into(),
        action_space: space::<default_game::Action>(),
        observation_space: space::<default_game::Observation>(),
        council: app.config.council.name(),
    })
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
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], app.metrics.render(app.sessions.active()))
}
