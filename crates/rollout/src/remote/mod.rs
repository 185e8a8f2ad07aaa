//! An environment on a Stocker server, over HTTP. No step is ever taken twice.

mod reply;

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Method, RequestBuilder, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stocker_net::{Backoff, Secret, SetupError, http_client, web_url};
use stocker_schema::routes::{EXPECTED_STEP, KEY_HEADER, SESSION_HEADER};
use stocker_schema::{Protocol, ResetInfo, ResetOptions, ResetResult, StepResult, StockProtocol};

use self::reply::{Attempt, Miss, attempt, failure, parse};
use crate::environment::Environment;
use crate::error::RolloutError;

const TIMEOUT: Duration = Duration::from_secs(60);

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
        let session = self.session();
        // A lost reply does not mean that there is none, and asking again is safe.
        let ask = |_| async {
            match attempt(session.request(Method::GET, "/contest")).await {
                Err((Miss::Lost, error)) => Err((Miss::Busy(Duration::ZERO), error)),
                outcome => outcome,
            }
        };
        let contest = session.patiently(ask).await.and_then(|reply| parse(&reply)).ok();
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

    async fn get(&self, path: &str) -> Result<Vec<u8>, RolloutError> {
        self.patiently(|_| attempt(self.request(Method::GET, path))).await
    }

    /// In a contest, a second reset would use up the episode that the first began.
    async fn attempt_reset(&self, options: &ResetOptions, is_again: bool) -> Attempt {
        if is_again && self.server.hosts_a_contest {
            let contest = attempt(self.request(Method::GET, "/contest")).await?;
            if parse::<Value>(&contest).is_ok_and(|contest| contest["you"]["under_way"] == true) {
                return self.attempt_last_reply().await;
            }
        }
        attempt(self.request(Method::POST, "/reset").json(options)).await
    }

    /// If it is refused the second time for its `expected_step`, the first has arrived.
    async fn attempt_step(&self, body: &Value, is_again: bool) -> Attempt {
        match attempt(self.request(Method::POST, "/step").json(body)).await {
            Err((Miss::Conflict, _)) if is_again => self.attempt_last_reply().await,
            outcome => outcome,
        }
    }

    async fn attempt_last_reply(&self) -> Attempt {
        attempt(self.request(Method::GET, "/observation")).await
    }

    /// The episode under way, as if it had just been reset.
    async fn take_up(&mut self) -> Result<ResetResult<P::Observation>, RolloutError> {
        #[derive(Deserialize)]
        struct Seen<O> {
            observation: O,
        }
        #[derive(Deserialize)]
        struct Length {
            task_id: String,
            total_steps: u64,
        }
        let reply = self.get("/observation").await?;
        let Seen { observation: Length { task_id, total_steps } } = parse(&reply)?;
        let Seen { observation } = parse(&reply)?;
        self.steps_taken = P::step_number(&observation).saturating_sub(1);
        let (episode_id, description, starting_cash, ignored) = Default::default();
        let info =
            ResetInfo { task_id, total_steps, episode_id, description, starting_cash, ignored };
        Ok(ResetResult { observation, info })
    }

    /// `try_once` is told whether it has been tried before.
    async fn patiently<F: Future<Output = Attempt>>(
        &self,
        try_once: impl Fn(bool) -> F,
    ) -> Result<Vec<u8>, RolloutError> {
        let RemoteServer { patience, successes, hosts_a_contest, .. } = &self.server;
        let (mut backoff, mut successes_seen) = (Backoff::new(0), None);
        loop {
            let (asked, error) = match try_once(successes_seen.is_some()).await {
                Ok(body) => {
                    successes.fetch_add(1, Ordering::Relaxed);
                    return Ok(body);
                }
                Err((Miss::Busy(asked), error)) => (asked, error),
                Err((Miss::Absent | Miss::Lost, error)) if *hosts_a_contest => {
                    (Duration::ZERO, error)
                }
                Err((_, error)) => return Err(error),
            };
            // While this run's other episodes get on, a full server is only a queue.
            let so_far = successes.load(Ordering::Relaxed);
            let before = successes_seen.replace(so_far);
            if before != Some(so_far) {
                backoff = Backoff::new(0);
            }
            let Some(wait) = backoff.next_wait(asked, *patience) else { return Err(error) };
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
        let reset =
            parse(&self.patiently(|is_again| self.attempt_reset(options, is_again)).await?)?;
        (self.steps_taken, self.has_ended) = (0, false);
        Ok(reset)
    }

    async fn step(
        &mut self,
        action: P::Action,
    ) -> Result<StepResult<P::Observation, P::Info>, RolloutError> {
        let expected = (!self.has_ended).then_some(self.steps_taken + 1);
        let body = json!({"action": action, EXPECTED_STEP: expected});
        let result: StepResult<P::Observation, P::Info> =
            parse(&self.patiently(|is_again| self.attempt_step(&body, is_again)).await?)?;
        (self.steps_taken, self.has_ended) = (self.steps_taken + 1, result.done);
        // An older server knows no `expected_step`, and a contest may have been closed in between.
        let step_number = P::step_number(&result.observation);
        let taken = if result.done { step_number } else { step_number.saturating_sub(1) };
        match expected {
            Some(expected) if taken > expected => {
                Err(failure("took a step twice, or went on by itself"))
            }
            Some(expected) if taken < expected => Err(failure("did not take the step")),
            _ => Ok(result),
        }
    }

    async fn chart(&self, observation: &P::Observation) -> Result<Vec<u8>, RolloutError> {
        self.get(P::chart_path(observation).ok_or_else(RolloutError::no_chart)?).await
    }
}

fn unusable(error: SetupError) -> RolloutError {
    RolloutError::Other(error.to_string())
}
