//! An OpenAI-style chat server: calls, retries, and fallbacks for what it refuses.

mod http;
mod wire;

use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use self::http::{Failure, Transport};
pub(crate) use self::wire::{Completion, ServedModel};
use crate::client::Secret;
use crate::error::{CouncilError, SetupError};
use crate::fallback::{self, Omitted, Part};
use crate::question::{Question, Target};
use crate::usage::{Budget, Meter};

/// A server that asks for a longer wait has a spent quota, not a passing rush.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub struct EndpointOptions {
    /// With or without `/v1`.
    pub base_url: String,
    pub api_key: Option<Secret>,
    /// For each call.
    pub timeout: Duration,
    /// How often a call that failed in passing is sent again.
    pub retries: usize,
    pub max_in_flight: usize,
    pub budget: Budget,
}

#[derive(Debug)]
pub(crate) struct Endpoint {
    transport: Transport,
    retries: usize,
    in_flight: Semaphore,
    omitted: Mutex<Omitted>,
    pub meter: Meter,
}

impl Endpoint {
    pub fn new(options: &EndpointOptions) -> Result<Self, SetupError> {
        Ok(Self {
            transport: Transport::new(&options.base_url, options.api_key.clone(), options.timeout)?,
            retries: options.retries,
            in_flight: Semaphore::new(options.max_in_flight.clamp(1, Semaphore::MAX_PERMITS)),
            omitted: Mutex::default(),
            meter: Meter::new(options.budget),
        })
    }

    /// `None` if the server keeps no list, as some gateways do not.
    pub async fn models(&self) -> Result<Option<Vec<ServedModel>>, CouncilError> {
        match self.retrying(|| self.transport.send("models", None), |_| true).await {
            Ok(body) => Ok(wire::models(&body)),
            Err(Failure::Status { status: 404 | 405 | 501, .. }) => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    /// The completion, and whether the question's image went with it.
    pub async fn complete(
        &self,
        question: &Question,
        target: &Target,
    ) -> Result<(Completion, bool), CouncilError> {
        let mut omitted = self.omitted.lock().clone();
        loop {
            let body = fallback::body(question, target, &omitted);
            let suspect = |failure: &Failure| match failure {
                Failure::Status { status, message, .. } => {
                    fallback::suspect(*status, message, question, target, &omitted)
                }
                _ => None,
            };
            let call = || self.call(question, &body);
            match self.retrying(call, |failure| suspect(failure).is_none()).await {
                Ok(completion) => {
                    // Only a success shows that the omissions were the cure.
                    self.remember(&omitted);
                    return Ok((
                        completion,
                        question.png.is_some() && !omitted.contains(&Part::Image),
                    ));
                }
                Err(failure) => {
                    let part = suspect(&failure).ok_or(failure)?;
                    omitted.insert(part);
                }
            }
        }
    }

    fn remember(&self, omitted: &Omitted) {
        let mut known = self.omitted.lock();
        for part in omitted {
            if known.insert(*part) {
                tracing::warn!("{}", part.warning());
            }
        }
    }

    async fn call(&self, question: &Question, body: &Value) -> Result<Completion, Failure> {
        let _permit = self.in_flight.acquire().await;
        self.meter.admit_call(question.role).map_err(Failure::Final)?;
        let started = Instant::now();
        let reply = self.transport.send("chat/completions", Some(body)).await?;
        let completion = wire::completion(&reply).map_err(Failure::Passing)?;
        self.meter.record(question.role, |usage| {
            usage.prompt_tokens += completion.prompt_tokens;
            usage.completion_tokens += completion.completion_tokens;
            usage.completions += 1;
            usage.latency += started.elapsed();
        });
        Ok(completion)
    }

    async fn retrying<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        attempt: impl FnMut() -> F,
        may_retry: impl Fn(&Failure) -> bool,
    ) -> Result<T, Failure> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(30))
            .with_max_times(self.retries)
            .with_jitter();
        attempt
            .retry(backoff)
            .sleep(tokio::time::sleep)
            .when(|failure| failure.may_pass() && may_retry(failure))
            .adjust(|failure, planned| {
                Some(planned?.max(failure.retry_after())).filter(|wait| *wait <= LONGEST_WAIT)
            })
            .notify(|failure, wait| {
                let cause = CouncilError::from(failure.clone());
                tracing::warn!("{cause}; trying again in {:.1} s", wait.as_secs_f64());
            })
            .await
    }
}
