//! One description of each route, from which both the router and the OpenAPI document are made.

use axum::http::StatusCode;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use stocker_schema::routes::ErrorBody;

use crate::audience::Audience;
use crate::route::Route;

/// OpenEnv's validator reads this as the version of its standard, not of Stocker.
const STANDARD_VERSION: &str = "1.0.0";

type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

pub(crate) struct Operation {
    pub route: Route,
    summary: &'static str,
    parameters: Vec<Value>,
    /// Its media type, its schema, and whether it is required.
    body: Option<(&'static str, SchemaOf, bool)>,
    reply: (&'static str, SchemaOf),
    statuses: Vec<(u16, &'static str)>,
}

impl Operation {
    pub fn new(route: Route, summary: &'static str) -> Self {
        let reply: (_, SchemaOf) = ("application/json", |_| json_schema!({"type": "object"}));
        Self { route, summary, parameters: Vec::new(), body: None, reply, statuses: Vec::new() }
    }

    pub fn returns<T: JsonSchema>(self) -> Self {
        Self { reply: ("application/json", SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub fn returns_media(self, media_type: &'static str) -> Self {
        Self { reply: (media_type, |_| json_schema!({})), ..self }
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        self.with_body("application/json", SchemaGenerator::subschema_for::<T>, true)
    }

    pub fn may_take<T: JsonSchema>(self) -> Self {
        self.with_body("application/json", SchemaGenerator::subschema_for::<T>, false)
    }

    pub fn takes_text(self) -> Self {
        self.with_body("text/plain", |_| json_schema!({"type": "string"}), true)
    }

    fn with_body(self, media_type: &'static str, schema: SchemaOf, required: bool) -> Self {
        Self { body: Some((media_type, schema, required)), ..self }
            .status(400, "The body broke off, or names something that does not exist")
            .status(408, "The body arrived too slowly")
            .status(413, "The body is too large")
            .status(422, "A field is missing or not allowed")
    }

    pub fn in_session(self) -> Self {
        let schema = json!({
            "type": "string", "minLength": 1, "maxLength": 255,
            "description": "Names the session. Requests without it share one.",
        });
        self.parameter("header", "X-Session-Id", false, schema)
    }

    pub fn parameter(mut self, place: &str, name: &str, required: bool, schema: Value) -> Self {
        self.parameters
            .push(json!({"name": name, "in": place, "required": required, "schema": schema}));
        self.status(422, "A field is missing or not allowed")
    }

    pub fn status(mut self, status: u16, meaning: &'static str) -> Self {
        self.statuses.push((status, meaning));
        self
    }

    fn method(&self) -> String {
        self.route.method.as_str().to_lowercase()
    }

    fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        let (media_type, reply) = self.reply;
        let mut responses = json!({"200": {"description": "OK", "content": {media_type: {"schema": reply(generator)}}}});
        let guards = [
            (401, "The server has a key or hosts a contest, and no key or token was sent"),
            (403, "The web origin is not allowed, or a contest has closed this route"),
            (429, "The entrant has all its share of the server in use"),
            (503, "The server is at capacity"),
        ];
        let guards = guards.iter().filter(|_| self.route.audience != Audience::Anyone);
        let mut statuses: Vec<_> = guards.chain(&self.statuses).collect();
        statuses.sort_by_key(|(status, _)| status);
        for (status, meaning) in statuses {
            let response = &mut responses[status.to_string()];
            *response = json!({"description": meaning});
            if *status >= StatusCode::BAD_REQUEST.as_u16() {
                response["content"] =
                    json!({"application/json": {"schema": generator.subschema_for::<ErrorBody>()}});
            }
        }
        let words =
            self.route.path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let method = self.method();
        let id: Vec<_> = [method.as_str()].into_iter().chain(words).collect();
        let mut operation = json!({
            "operationId": id.join("_"), "summary": self.summary, "x-audience": self.route.audience,
            "parameters": self.parameters, "responses": responses,
        });
        if let Some((media_type, body, required)) = self.body {
            let content = json!({media_type: {"schema": body(generator)}});
            operation["requestBody"] = json!({"required": required, "content": content});
        }
        operation
    }
}

pub(crate) fn document(
    operations: &[Operation],
    description: &str,
    games: fn(&mut SchemaGenerator) -> Value,
) -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.definitions_path = "/components/schemas".into();
    let mut generator = settings.into_generator();
    let mut paths = Value::Object(Map::new());
    for operation in operations {
        paths[operation.route.path][operation.method()] = operation.describe(&mut generator);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Stocker", "version": STANDARD_VERSION, "description": description},
        "paths": paths,
        "x-games": games(&mut generator),
        "security": [{}, {"key": []}],
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    })
}
