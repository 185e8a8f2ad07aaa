//! A stand-in for a model server, whose replies a test scripts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::process::Sandbox;

pub const MODEL: &str = "base-model";
pub const VOTE: &str = r#"{"signal": 0.5, "confidence": 0.8, "rationale": "up"}"#;
pub const ORDER: &str = r#"{"side": "buy", "quantity": 1, "rationale": "why not"}"#;

#[derive(Clone, Debug)]
pub struct Call {
    pub body: Value,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub authorization: Option<String>,
    pub at: Instant,
    /// How many calls with the same messages came before.
    pub attempt: usize,
    /// How many calls of any kind came before, and how many of them are still in flight.
    pub number: usize,
    pub in_flight: usize,
}

pub struct Reply {
    status: u16,
    body: Value,
    /// A change to the body's text, for what is not JSON.
    edit: (&'static str, &'static str),
    retry_after: Option<String>,
    delay: Duration,
}

#[derive(Default)]
struct Seen {
    calls: Vec<Call>,
    in_flight: usize,
    most_in_flight: usize,
}

struct Shared {
    script: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
    models: Mutex<Result<Value, u16>>,
    seen: Mutex<Seen>,
}

pub struct StandIn {
    shared: Arc<Shared>,
    pub url: String,
    stop: CancellationToken,
    serving: JoinHandle<std::io::Result<()>>,
}

impl Call {
    pub fn prompt(&self) -> &str {
        let content = &self.body["messages"].as_array().unwrap().last().unwrap()["content"];
        content.as_str().or(content[1]["text"].as_str()).unwrap()
    }

    pub fn image(&self) -> Option<&str> {
        self.body["messages"][1]["content"][0]["image_url"]["url"].as_str()
    }

    /// The name of its schema.
    pub fn role(&self) -> &str {
        self.body["response_format"]["json_schema"]["name"].as_str().unwrap()
    }

    pub fn is_moderator(&self) -> bool {
        self.prompt().starts_with("You trade one stock")
    }

    pub fn is_news(&self) -> bool {
        self.prompt().starts_with("You read company news")
    }

    pub fn has(&self, field: &str) -> bool {
        self.body.get(field).is_some()
    }

    pub fn limit(&self) -> u64 {
        self.body["max_tokens"].as_u64().or(self.body["max_completion_tokens"].as_u64()).unwrap()
    }

    /// A vote or an order, whichever was asked for.
    pub fn right_answer(&self) -> &'static str {
        if self.is_moderator() { ORDER } else { VOTE }
    }

    pub fn answer(&self) -> Reply {
        self.say(self.right_answer())
    }

    pub fn say(&self, content: impl Into<Value>) -> Reply {
        let system = self.body["messages"][0]["content"].as_str().filter(|_| !self.is_moderator());
        let tokens = (self.prompt().len() + system.unwrap_or_default().len()) / 3
            + 280 * self.image().iter().count();
        let message = json!({"role": "assistant", "content": content.into()});
        let body = json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": {"completion_tokens": 20}});
        Reply::with(200, body).prompt_tokens(tokens)
    }
}

impl Reply {
    pub fn with(status: u16, body: Value) -> Self {
        Self { status, body, edit: ("", ""), retry_after: None, delay: Duration::ZERO }
    }

    pub fn choice(message: Value, finish_reason: &str) -> Self {
        Self::with(200, json!({"choices": [{"message": message, "finish_reason": finish_reason}]}))
    }

    pub fn replacing(self, text: &'static str, by: &'static str) -> Self {
        Self { edit: (text, by), ..self }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::with(status, json!({"error": {"message": message}}))
    }

    pub fn prompt_tokens(mut self, tokens: usize) -> Self {
        self.body["usage"]["prompt_tokens"] = tokens.into();
        self
    }

    pub fn retry_after(self, value: &str) -> Self {
        Self { retry_after: Some(value.into()), ..self }
    }

    pub fn after(self, millis: u64) -> Self {
        Self { delay: Duration::from_millis(millis), ..self }
    }
}

impl StandIn {
    pub async fn start(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let models = Mutex::new(Ok(json!([{"id": MODEL}, {"id": "tuned", "root": "out/v1"}])));
        let shared = Arc::new(Shared { script: Box::new(script), models, seen: Mutex::default() });
        Self::listen(shared, TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    fn listen(shared: Arc<Shared>, listener: TcpListener) -> Self {
        let router = Router::new()
            .route("/v1/models", get(list_models))
            .route("/v1/chat/completions", post(complete))
            .route("/openai/deployments/{name}/chat/completions", post(complete))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&shared));
        let (url, stop) =
            (format!("http://{}", listener.local_addr().unwrap()), CancellationToken::new());
        let server =
            axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        Self { shared, url, stop, serving: tokio::spawn(server.into_future()) }
    }

    /// Refuses connections until `until` is ready, and then serves again on the same port.
    pub async fn go_away(self, until: impl Future<Output = ()>) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        self.stop.cancel();
        self.serving.await.unwrap().unwrap();
        socket.bind(self.url.trim_start_matches("http://").parse().unwrap()).unwrap();
        until.await;
        Self::listen(self.shared, socket.listen(128).unwrap())
    }

    /// `None` takes the route away.
    pub fn serve_models(&self, models: Option<Value>) {
        *self.shared.models.lock() = models.ok_or(404);
    }

    pub fn refuse_models(&self, status: u16) {
        *self.shared.models.lock() = Err(status);
    }

    /// A folder whose programs call this server.
    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new().with("API_BASE_URL", &format!("{}/v1", self.url)).with("MODEL_NAME", MODEL)
    }

    /// The calls since the last time that they were taken.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.shared.seen.lock().calls)
    }

    pub fn in_flight(&self) -> usize {
        self.shared.seen.lock().in_flight
    }

    pub fn most_in_flight(&self) -> usize {
        self.shared.seen.lock().most_in_flight
    }
}

async fn list_models(State(shared): State<Arc<Shared>>) -> Result<Json<Value>, StatusCode> {
    shared
        .models
        .lock()
        .as_ref()
        .map(|models| Json(json!({"data": models})))
        .map_err(|status| StatusCode::from_u16(*status).unwrap())
}

async fn complete(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let reply = {
        let mut seen = shared.seen.lock();
        let authorization =
            headers.get("authorization").map(|value| value.to_str().unwrap().to_owned());
        let (at, number, in_flight) = (Instant::now(), seen.calls.len(), seen.in_flight);
        let mut call =
            Call { body, uri, headers, authorization, at, attempt: 0, number, in_flight };
        call.attempt =
            seen.calls.iter().filter(|earlier| earlier.prompt() == call.prompt()).count();
        let reply = (shared.script)(&call);
        seen.calls.push(call);
        seen.in_flight += 1;
        seen.most_in_flight = seen.most_in_flight.max(seen.in_flight);
        reply
    };
    tokio::time::sleep(reply.delay).await;
    shared.seen.lock().in_flight -= 1;
    let retry_after = reply.retry_after.map(|value| [("retry-after", value)]);
    let body = reply.body.to_string().replace(reply.edit.0, reply.edit.1);
    (StatusCode::from_u16(reply.status).unwrap(), retry_after, body).into_response()
}
