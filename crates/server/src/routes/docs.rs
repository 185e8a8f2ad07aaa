//! The OpenAPI document, and a reference page made from it that loads nothing else.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse, Redirect, Response};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::Value;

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
    app.document.get_or_init(|| openapi::document(&operations(game), DESCRIPTION))
}

async fn page(State(app): State<Arc<App>>) -> Result<Response, ApiError> {
    let html = app.reference.get_or_init(|| {
        let mut templates = Environment::new();
        templates.add_filter("in_words", |schema: minijinja::Value| {
            type_in_words(&serde_json::to_value(schema).unwrap_or_default())
        });
        // The name's ending turns on escaping.
        templates.render_named_str("docs.html", include_str!("docs.html"), Serde(document(&app)))
    });
    let html = html.as_ref().map_err(|error| ApiError::Internal(error.to_string()))?.clone();
    let policy = [(CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'")];
    Ok((policy, Html(html)).into_response())
}

/// A JSON Schema in a few words, such as `list of Headline` or `number or null`.
pub(super) fn type_in_words(schema: &Value) -> String {
    let either = |options: &[Value], words: fn(&Value) -> String| {
        options.iter().map(words).collect::<Vec<_>>().join(" or ")
    };
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.rsplit('/').next().unwrap_or_default().to_owned();
    }
    if let Some(values) = schema["enum"].as_array() {
        return either(values, Value::to_string);
    }
    if let Some(value) = schema.get("const") {
        return value.to_string();
    }
    match (&schema["type"], schema["anyOf"].as_array().or(schema["oneOf"].as_array())) {
        (Value::String(kind), _) if kind == "array" => {
            format!("list of {}", type_in_words(&schema["items"]))
        }
        (Value::String(kind), _) if kind == "object" && schema["required"].is_array() => {
            let keys =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            format!("{{{}}}", keys.collect::<Vec<_>>().join(", "))
        }
        (Value::String(kind), _) => kind.clone(),
        (Value::Array(kinds), _) => {
            either(kinds, |kind| kind.as_str().unwrap_or_default().to_owned())
        }
        (_, Some(options)) => either(options, type_in_words),
        (_, None) => "any".to_owned(),
    }
}
