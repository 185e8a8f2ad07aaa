//! An environment on a Stocker server, over HTTP.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stocker_net::{
    Backoff, Secret, SetupError, describe_failure, http_client, read_bounded, retry_after, web_url,
};
use stocker_schema::routes::{Detail, EXPECTED_STEP, ErrorBody, KEY_HEADER, SESSION_HEADER};
use stocker_schema::text::{clip, one_line};
use stocker_schema::{Protocol, ResetInfo, ResetOptions, ResetResult, StepResult, StockProtocol};

use crate::environment::Environment;
use crate::error::RolloutError;

const TIMEOUT: Duration = Duration::from_secs(60);
/// Far above any observation or chart.
const MAX_REPLY_BYTES: usize = 8 << 20;

#[derive(Clone, Debug)]
pub struct RemoteServer {
    client: Client,
    base: Url,
    credentials: HeaderMap,
    patience: Duration,
    /// Its episodes outlive a restart, and so are worth waiting for.
    hosts_a_contest: bool,
    /// How many requests of all its sessions have succeeded.
    successes: Arc<AtomicU64>,
}

/// A session of its own on a server.
#[derive(Debug)]
pub struct Remote<P = StockProtocol> {
    server: RemoteServer,
    session_id: String,
    steps_taken: u64,
    has_ended: bool,
    /// Its first reset takes up the episode that is under way.
    goes_on: bool,
    protocol: PhantomData<P>,
}

impl RemoteServer {
    pub fn new(url: &str, key: Option<&Secret>) -> Result<Self, RolloutError> {
        let base =
            web_url(url).ok_or_else(|| failure("needs a URL such as http://127.0.0.1:7860"))?;
        let mut credentials = HeaderMap::new();
        if let Some(key) = key {
            credentials.insert(AUTHORIZATION, key.bearer().map_err(unusable)?);
            credentials.insert(KEY_HEADER, key.header().map_err(unusable)?);
        }
        Ok(Self {
            client: http_client(&base, TIMEOUT).map_err(unusable)?,
            credentials,
            hosts_a_contest: false,
            base,
            patience: Duration::ZERO,
            successes: Arc::default(),
        })
    }

    /// How long to wait while the server answers 503, as it does when it is full or starting.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// For a proxy that wants a token of its own, as that of a private Space does.
    pub fn with_proxy_token(mut self, token: &Secret) -> Result<Self, RolloutError> {
        self.credentials.insert(AUTHORIZATION, token.bearer().map_err(unusable)?);
        Ok(self)
    }

    /// The reply to `GET /contest`; `None` if it hosts none, or does not say.
    pub async fn find_contest<T: DeserializeOwned>(&mut self) -> Option<T> {
        let contest = self.session().get("/contest").await.ok();
        self.hosts_a_contest = contest.is_some();
        contest
    }

    /// A session for the stock game.
    pub fn session(&self) -> Remote {
        self.session_for()
    }

    pub fn session_for<P: Protocol>(&self) -> Remote<P> {
        let session_id = format!("{:032x}", rand::random::<u128>());
        Remote {
            server: self.clone(),
            session_id,
            steps_taken: 0,
            has_ended: false,
            goes_on: false,
            protocol: PhantomData,
        }
    }
}

impl<P: Protocol> Remote<P> {
    /// For an entrant whose episode is under way. A reset would finish that one idle.
    #[must_use]
    pub fn going_on(self) -> Self {
        Self { goes_on: true, ..self }
    }

    /// Frees the session's slot. If this fails, the server drops the session once it is idle.
    pub async fn close(self) {
        let _ =
            self.request(Method::DELETE, "/session").timeout(Duration::from_secs(2)).send().await;
    }

    /// Only the path is ever taken from the server, so no reply can send a request elsewhere.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let RemoteServer { client, base, credentials, .. } = &self.server;
        let mut url = base.clone();
        url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
        client
            .request(method, url)
            .header(SESSION_HEADER, &self.session_id)
            .headers(credentials.clone())
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, RolloutError> {
        parse(&self.send(|| self.request(Method::GET, path)).await?)
    }

    async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, RolloutError> {
        parse(&self.send(|| self.request(Method::POST, path).json(body)).await?)
    }

    /// The episode under way, as if it had just been reset.
    async fn take_up(&mut self) -> Result<ResetResult<P::Observation>, RolloutError> {
        let seen = self.get::<Value>("/observation").await?["observation"].take();
        let observation = P::Observation::deserialize(&seen).map_err(no_stocker_reply)?;
        self.steps_taken = P::step_number(&observation).saturating_sub(1);
        let info = ResetInfo {
            task_id: seen["task_id"].as_str().unwrap_or_default().to_owned(),
            total_steps: seen["total_steps"].as_u64().unwrap_or_default(),
            episode_id: String::new(),
            description: String::new(),
            starting_cash: 0.0,
            ignored: Vec::new(),
        };
        Ok(ResetResult { observation, info })
    }

    /// The body of a successful reply.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Vec<u8>, RolloutError> {
        let RemoteServer { patience, successes, hosts_a_contest, .. } = &self.server;
        let (mut backoff, mut successes_seen) = (Backoff::new(0), None);
        loop {
            let (error, asked) = match request().send().await {
                Err(error) if *hosts_a_contest && error.is_connect() => {
                    (unreachable(error), Duration::ZERO)
                }
                sent => {
                    let response = sent.map_err(unreachable)?;
                    let (status, asked) = (response.status(), retry_after(&response));
                    let body = read_body(response).await?;
                    if status.is_success() {
                        successes.fetch_add(1, Ordering::Relaxed);
                        return Ok(body);
                    }
                    if !matches!(
                        status,
                        StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS
                    ) {
                        return Err(refusal(status, &body));
                    }
                    (refusal(status, &body), asked.unwrap_or_default())
                }
            };
            // While this run's other episodes get on, a full server is only a queue.
            let so_far = successes.load(Ordering::Relaxed);
            let before = successes_seen.replace(so_far);
            if before != Some(so_far) {
                backoff = Backoff::new(0);
            }
            let Some(wait) = backoff.next_wait(asked, *patience) else {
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
        if std::mem::take(&mut self.goes_on) {
            return self.take_up().await;
        }
        let reset = self.post("/reset", options).await?;
        (self.steps_taken, self.has_ended) = (0, false);
        Ok(reset)
    }

    async fn step(
        &mut self,
        action: P::Action,
    ) -> Result<StepResult<P::Observation, P::Info>, RolloutError> {
        let expected = (!self.has_ended).then_some(self.steps_taken + 1);
        let body = json!({"action": action, EXPECTED_STEP: expected});
        let result: StepResult<P::Observation, P::Info> = self.post("/step", &body).await?;
        (self.steps_taken, self.has_ended) = (self.steps_taken + 1, result.done);
        // A proxy may answer 503 for a step that it has passed on, which a server
        // that does not know `expected_step` then takes twice.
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

async fn read_body(response: Response) -> Result<Vec<u8>, RolloutError> {
    let body = read_bounded(response, MAX_REPLY_BYTES).await.map_err(unreachable)?;
    body.ok_or_else(|| failure(&format!("gave a reply of over {} MiB", MAX_REPLY_BYTES >> 20)))
}

fn parse<T: DeserializeOwned>(reply: &[u8]) -> Result<T, RolloutError> {
    serde_json::from_slice(reply).map_err(no_stocker_reply)
}

fn no_stocker_reply(error: serde_json::Error) -> RolloutError {
    failure(&format!("gave no Stocker reply: {error}"))
}

fn unusable(error: SetupError) -> RolloutError {
    RolloutError::Other(error.to_string())
}

fn refusal(status: StatusCode, body: &[u8]) -> RolloutError {
    let reason = match serde_json::from_slice(body) {
        _ if status == 401 => {
            "set STOCKER_API_KEY to its key, or in a contest to your token".to_owned()
        }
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
