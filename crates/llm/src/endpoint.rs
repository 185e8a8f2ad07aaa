//! Sends a request, within the budget and the rate limit, until its failure is no passing one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use stocker_net::{Backoff, SetupError};
use tokio::time::{sleep, timeout};

use crate::completion::{Completion, Ending};
use crate::diagnosis::{Diagnosis, diagnose};
use crate::error::CallError;
use crate::fault::Fault;
use crate::models::ModelList;
use crate::offer::Offer;
use crate::options::{ClientOptions, EndpointOptions};
use crate::request::Request;
use crate::throttle::Throttle;
use crate::trace::{Source, Trace};
use crate::transport::{CHAT_ROUTE, NoResponse, Response, Transport};
use crate::usage::{Meter, Usage};

/// A list that is only advice is not waited for any longer.
const LIST_TIMEOUT: Duration = Duration::from_secs(10);
/// An outage fails every call in flight, and one line will do for them all.
const WARNING_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(crate) struct Endpoint {
    transport: Transport,
    retries: usize,
    patience: Duration,
    throttle: Throttle,
    pub meter: Arc<Meter>,
    pub trace: Option<Arc<Trace>>,
    /// Until the server has sent something, a refused connection means a wrong address.
    was_reached: AtomicBool,
    /// When a call last got a message.
    last_answered: Mutex<Option<Instant>>,
    last_warning: Mutex<Option<Instant>>,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub diagnosis: Diagnosis,
    pub error: CallError,
    /// What the server asks for before the next attempt.
    wait: Duration,
}

impl Failure {
    fn new(diagnosis: Diagnosis, error: CallError) -> Self {
        Self { diagnosis, error, wait: Duration::ZERO }
    }

    fn of_response(response: &Response, diagnose: impl FnOnce(&Fault) -> Diagnosis) -> Self {
        let fault = Fault::read(response.status, response.retry_after, &response.body);
        Self { diagnosis: diagnose(&fault), wait: fault.wait, error: fault.into() }
    }
}

impl Endpoint {
    pub fn new(
        endpoint: &EndpointOptions,
        options: &ClientOptions,
        meter: Arc<Meter>,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            transport: Transport::new(endpoint)?,
            retries: endpoint.retries,
            patience: options.patience,
            throttle: Throttle::new(endpoint.max_in_flight),
            meter,
            trace: options.trace.clone(),
            was_reached: AtomicBool::new(false),
            last_answered: Mutex::default(),
            last_warning: Mutex::default(),
        })
    }

    /// `None` if the server keeps no list. One that is only advice is asked for once, and briefly.
    pub async fn models(&self, is_needed: bool) -> Result<Option<ModelList>, CallError> {
        if !is_needed {
            let late = |_| CallError::Failing("the request timed out".to_owned());
            let list = timeout(LIST_TIMEOUT, self.models_once()).await.map_err(late)?;
            return list.map_err(|failure| failure.error);
        }
        let mut backoff = Backoff::new(self.retries);
        loop {
            match self.models_once().await {
                Ok(list) => return Ok(list),
                Err(failure) if self.wait_out(&failure, &mut backoff).await => {}
                Err(failure) => return Err(failure.error),
            }
        }
    }

    async fn models_once(&self) -> Result<Option<ModelList>, Failure> {
        let response = self.received(self.transport.send("/models", None).await)?;
        match response.status {
            200..300 => Ok(ModelList::read(&response.body)),
            404 | 405 | 501 => Ok(None),
            _ => Err(Failure::of_response(&response, |fault| diagnose(fault, &[].into(), ""))),
        }
    }

    /// The offer that was sent last, and what came of it. `offer` is asked anew for each attempt.
    pub async fn complete(
        &self,
        request: &Request,
        offer: impl Fn() -> Offer,
        usage: &Mutex<Usage>,
    ) -> (Offer, Result<Completion, Failure>) {
        let (mut backoff, mut since) = (Backoff::new(self.retries), Instant::now());
        let (mut without_message, mut server_is_up) = (0, false);
        loop {
            let (sent, outcome) = self.call(request, &offer, usage).await;
            let failure = match outcome {
                Ok(completion) if completion.ending == Ending::NoMessage && !server_is_up => {
                    without_message += 1;
                    server_is_up = without_message > self.retries
                        && self.answers_others(request, &sent, usage).await;
                    if server_is_up {
                        continue;
                    }
                    let cause = "its reply has no choice with a message".to_owned();
                    Failure::new(Diagnosis::Passing, CallError::Failing(cause))
                }
                Ok(completion) => return (sent, Ok(completion)),
                Err(failure) => failure,
            };
            server_is_up = false;
            // While other calls get through, or fewer at once still may, a rate limit is only a queue.
            let is_a_queue = self.last_answered() > Some(since) || self.throttle.allows_several();
            if failure.diagnosis == Diagnosis::RateLimited && is_a_queue {
                (backoff, since) = (Backoff::new(self.retries), Instant::now());
            }
            if !self.wait_out(&failure, &mut backoff).await {
                return (sent, Err(failure));
            }
        }
    }

    /// Tells a prompt that gets no message from an outage, by asking the same model something else.
    async fn answers_others(&self, request: &Request, offer: &Offer, usage: &Mutex<Usage>) -> bool {
        let (check, offer) = offer.check_of_the_server(request);
        let (_, outcome) = self.call(&check, || offer, usage).await;
        outcome.is_ok_and(|completion| completion.ending != Ending::NoMessage)
    }

    fn last_answered(&self) -> Option<Instant> {
        *self.last_answered.lock()
    }

    /// Returns whether to send the request again.
    async fn wait_out(&self, failure: &Failure, backoff: &mut Backoff) -> bool {
        let patience = match failure.diagnosis {
            Diagnosis::Passing if self.last_answered().is_none() => Duration::ZERO,
            Diagnosis::Passing | Diagnosis::RateLimited => self.patience,
            _ => return false,
        };
        let Some(wait) = backoff.next_wait(failure.wait, patience) else { return false };
        if failure.diagnosis == Diagnosis::RateLimited {
            self.throttle.pause(failure.wait);
        }
        if self.may_warn() {
            tracing::warn!("{}; trying again in {:.1} s", failure.error, wait.as_secs_f64());
        }
        sleep(wait).await;
        true
    }

    fn may_warn(&self) -> bool {
        let mut last = self.last_warning.lock();
        let is_due = last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }

    async fn call(
        &self,
        request: &Request,
        offer: impl FnOnce() -> Offer,
        usage: &Mutex<Usage>,
    ) -> (Offer, Result<Completion, Failure>) {
        let slot = self.throttle.slot().await;
        let (offer, started) = (offer(), Instant::now());
        let outcome = self.send(request, &offer, usage).await;
        match &outcome {
            Ok(completion) => {
                self.record(request, &offer, completion, usage);
                usage.lock().latency += started.elapsed();
                slot.succeeded();
            }
            Err(failure) if failure.diagnosis == Diagnosis::RateLimited => slot.rate_limited(),
            Err(_) => {}
        }
        (offer, outcome)
    }

    async fn send(
        &self,
        request: &Request,
        offer: &Offer,
        usage: &Mutex<Usage>,
    ) -> Result<Completion, Failure> {
        self.meter.admit_call().map_err(|spent| Failure::new(Diagnosis::Final, spent))?;
        usage.lock().calls += 1;
        let line =
            self.trace.as_ref().map(|trace| trace.line(Source::Server, request, &offer.body));
        let outcome = self.received(self.transport.send(CHAT_ROUTE, Some(&offer.body)).await);
        match (line, &outcome) {
            (Some(line), Ok(response)) => line.replied(Some(response.status), &response.body),
            (Some(line), Err(failure)) => line.failed(&failure.error),
            (None, _) => {}
        }
        let (response, model) = (outcome?, request.target.served_name());
        let completion =
            response.is_success().then(|| Completion::read(&response.body, offer.limit));
        completion.flatten().ok_or_else(|| {
            Failure::of_response(&response, |fault| diagnose(fault, &offer.sent, model))
        })
    }

    fn received(&self, outcome: Result<Response, NoResponse>) -> Result<Response, Failure> {
        let was_reached = self.was_reached.fetch_or(outcome.is_ok(), Ordering::Relaxed);
        outcome.map_err(|lost| {
            let diagnosis = match lost {
                NoResponse::NoConnection(_) if was_reached => Diagnosis::Passing,
                NoResponse::OnTheWay(_) => Diagnosis::Passing,
                NoResponse::NoConnection(_) | NoResponse::TooLong => Diagnosis::Final,
            };
            Failure::new(diagnosis, (&lost).into())
        })
    }

    fn record(&self, request: &Request, offer: &Offer, reply: &Completion, usage: &Mutex<Usage>) {
        let mut usage = usage.lock();
        usage.prompt_tokens += reply.prompt_tokens;
        usage.completion_tokens += reply.completion_tokens;
        usage.completions += 1;
        if reply.ending != Ending::NoMessage {
            *self.last_answered.lock() = Some(Instant::now());
        }
        self.meter.spend_tokens(reply.tokens_or_guess(&request.prompt, offer.limit));
    }
}
