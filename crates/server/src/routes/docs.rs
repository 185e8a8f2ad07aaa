//! The OpenAPI document, and a reference page made from it that loads nothing else.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse, Redirect, Response};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde_json::Value;

use super::in_words::type_in_words;
use super::schema::types_of_games;
use super::{DESCRIPTION, operations};
use crate::app::App;
use crate::audience::Audience::Visitors;
use crate::error::ApiError;
use crate::openapi;
use crate::route::Route;

pub(super) fn routes() -> [Route; 4] {
    [
        Route::get(Visitors, "/openapi.json", async |State(app): State<Arc<App>>| {
            Json(document(&app)).into_response()
        }),
        Route::get(Visitors, "/docs", page),
        Route::get(Visitors, "/redoc", page),
        Route::get(Visitors, "/blog", async || Redirect::temporary("/docs")),
    ]
}

fn document(app: &App) -> &Value {
    let game = app.config.catalog.games().default_game();
    app.document.get_or_init(|| openapi::document(&operations(game), DESCRIPTION, types_of_games))
}

async fn page(State(app): State<Arc<App>>) -> Result<Response, ApiError> {
    let html = app.reference.get_or_init(|| {
        let mut templates = Environment::new();
        templates.add_filter("in_words", |schema: minijinja::Value| {
            type_in_words(&serde_json::to_value(schema).unwrap_or_default())
        });
        // The name's ending turns on escaping.
        let api = context! { api => minijinja::Value::from(Serde(document(&app))) };
        templates.render_named_str("docs.html", include_str!("docs.html"), api)
    });
    let html = html.as_ref().map_err(|error| ApiError::Internal(error.to_string()))?.clone();
    let policy =
        [(CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; img-src data:")];
    Ok((policy, Html(html)).into_response())
}
