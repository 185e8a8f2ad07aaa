//! An environment on a Stocker server, over HTTP.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use stocker_net::{
    Backoff, Secret, describe_failure, http_client, read_bounded, retry_after, web_url,
};
use stocker_schema::routes::{Detail, ErrorBody, SESSION_HEADER};
use stocker_schema::text::{clip, one_line};
use stocker_schema::{Protocol, ResetOptions, ResetResult, StepResult, StockProtocol};

use crate::environment::Environment;
use crate::error::RolloutError;

const TIMEOUT: Duration = Duration::from_secs(60);
/// Far above any observation or chart.
const MAX_REPLY_BYTES: usize = 8 << 20;

#[derive(Clone, Debug)]
pub struct RemoteServer {
    client: Client,
    base: Url,
    authorization: Option<HeaderValue>,
    patience: Duration,
    /// How many requests of all its sessions have succeeded.
    successes: Arc<AtomicU64>,
}

/// A session of its own on a server.
#[derive(Debug)]
pub struct Remote<P = StockProtocol> {
    server: RemoteServer,
    session_id: String,
    steps_taken: u64,
    protocol: PhantomData<P>,
}

impl RemoteServer {
    pub fn new(url: &str, key: Option<&Secret>) -> Result<Self, RolloutError> {
        let base =
            web_url(url).ok_or_else(|| failure("needs a URL such as http://127.0.0.1:7860"))?;
        let unusable = |error| RolloutError::Other(format!("{error}"));
        Ok(Self {
            client: http_client(&base, TIMEOUT).map_err(unusable)?,
            authorization: key.map(Secret::bearer).transpose().map_err(unusable)?,
            base,
            patience: Duration::ZERO,
            successes: Arc::default(),
        })
    }

    /// How long to wait while the server answers 503, as it does when it is full or starting.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// A session for the stock game.
    pub fn session(&self) -> Remote {
        self.session_for()
    }

    pub fn session_for<P: Protocol>(&self) -> Remote<P> {
        let session_id = format!("{:032x}", rand::random::<u128>());
        Remote { server: self.clone(), session_id, steps_taken: 0, protocol: PhantomData }
    }
}

impl<P: Protocol> Remote<P> {
    /// Frees the session's slot. If this fails, the server drops the session once it is idle.
    pub async fn close(self) {
        let _ =
            self.request(Method::DELETE, "/session").timeout(Duration::from_secs(2)).send().await;
    }

    /// Only the path is ever taken from the server, so no reply can send a request elsewhere.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let RemoteServer { client, base, authorization, .. } = &self.server;
        let mut url = base.clone();
        url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
        let request = client.request(method, url).header(SESSION_HEADER, &self.session_id);
        authorization.iter().fold(request, |request, value| request.header(AUTHORIZATION, value))
    }

    async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, RolloutError> {
        let reply = self.send(|| self.request(Method::POST, path).json(body)).await?;
        serde_json::from_slice(&reply)
            .map_err(|error| failure(&format!("gave no Stocker reply: {error}")))
    }

    /// The body of a successful reply.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Vec<u8>, RolloutError> {
        let RemoteServer { patience, successes, .. } = &self.server;
        let (mut backoff, mut successes_seen) = (Backoff::new(0), None);
        loop {
            let response = request().send().await.map_err(unreachable)?;
            let (status, asked) = (response.status(), retry_after(&response).unwrap_or_default());
            let body = read_bounded(response, MAX_REPLY_BYTES).await.map_err(unreachable)?;
            let too_long =
                || failure(&format!("gave a reply of over {} MiB", MAX_REPLY_BYTES >> 20));
            let body = body.ok_or_else(too_long)?;
            if status.is_success() {
                successes.fetch_add(1, Ordering::Relaxed);
                return Ok(body);
            }
            // While this run's other episodes get on, a full server is only a queue.
            let so_far = successes.load(Ordering::Relaxed);
            let before = successes_seen.replace(so_far);
            if before != Some(so_far) {
                backoff = Backoff::new(0);
            }
            let (error, is_busy) =
                (refusal(status, &body), status == StatusCode::SERVICE_UNAVAILABLE);
            let Some(wait) = backoff.next_wait(asked, *patience).filter(|_| is_busy) else {
                return Err(error);
            };
            if before.is_none() {
                tracing::warn!("{error}; waiting for it");
            }
            tokio::time::sleep(wait).await;
        }
    }
}

impl<P: Protocol> Environment<P> for Remote<P> {
    async fn reset(
        &mut self,
        options: &ResetOptions,
    ) -> Result<ResetResult<P::Observation>, RolloutError> {
        let reset = self.post("/reset", options).await?;
        self.steps_taken = 0;
        Ok(reset)
    }

    async fn step(
        &mut self,
        action: P::Action,
    ) -> Result<StepResult<P::Observation, P::Info>, RolloutError> {
        let result: StepResult<P::Observation, P::Info> = self.post("/step", &action).await?;
        self.steps_taken += 1;
        // A proxy may answer 503 for a step that it has passed on, which is then taken twice.
        let step_number = P::step_number(&result.observation);
        let taken = if result.done { step_number } else { step_number.saturating_sub(1) };
        if taken > self.steps_taken {
            return Err(failure("took a step twice"));
        }
        Ok(result)
    }

    async fn chart(&self, observation: &P::Observation) -> Result<Vec<u8>, RolloutError> {
        let path = P::chart_path(observation).ok_or_else(RolloutError::no_chart)?;
        self.send(|| self.request(Method::GET, path)).await
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> RolloutError {
    let reason = match serde_json::from_slice(body) {
        _ if status == 401 => "set STOCKER_API_KEY to its key".to_owned(),
        Ok(ErrorBody { detail: Detail::Message(message) }) => message,
        Ok(ErrorBody { detail: Detail::Fields(invalid) }) => invalid.to_string(),
        Err(_) if status == 503 => "it is starting, or away".to_owned(),
        Err(_) => "it does not seem to be a Stocker server".to_owned(),
    };
    failure(&format!("answered {}: {reason}", status.as_u16()))
}

fn unreachable(error: reqwest::Error) -> RolloutError {
    failure(&format!("cannot be reached: {}", describe_failure(error)))
}

fn failure(what: &str) -> RolloutError {
    RolloutError::Other(format!("the environment server {}", one_line(&clip(what, 600))))
}
