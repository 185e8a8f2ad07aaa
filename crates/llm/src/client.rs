//! Gets a readable answer to a request: from the cache, from an equal call in flight, or anew.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use stocker_net::{Secret, SetupError};
use tokio::sync::OnceCell;

use crate::answer::Unreadable;
use crate::audit::Audit;
use crate::cache::{Cache, Entry};
use crate::completion::{Completion, Ending};
use crate::diagnosis::{Diagnosis, Part};
use crate::endpoint::Endpoint;
use crate::error::CallError;
use crate::models::ModelList;
use crate::negotiation::{ModelQuirks, Negotiation, NextAttempt};
use crate::offer::Offer;
use crate::options::{ClientOptions, EndpointOptions};
use crate::request::{Omission, Omissions, Request, Target};
use crate::trace::Source;
use crate::transport::api_root;
use crate::usage::{Meter, Usage};

/// A reply that cannot be read is asked for once more.
const ATTEMPTS: usize = 2;
/// Before a refused request is sent again unchanged.
const PAUSE: Duration = Duration::from_secs(1);

/// Reads an answer out of a reply.
pub type Reader<'a, T> = &'a (dyn Fn(&str) -> Result<T, Unreadable> + Sync);
/// Single-flight: equal requests that overlap share one call.
type InFlightCall = OnceCell<Answer<String>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer<T> {
    /// An error is the model's failure, and not the endpoint's: an abstention.
    pub value: Result<T, Unreadable>,
    pub left_out: Omissions,
    /// Of the prompt and the reply that gave it, whenever that call was made.
    pub tokens: u64,
}

/// All who share one share its budget, its calls in flight, and what it has learnt of each model.
#[derive(Debug)]
pub struct Client {
    endpoint: Endpoint,
    address: EndpointOptions,
    options: ClientOptions,
    cache: Option<Arc<Cache>>,
    /// The clients of other servers or keys that have been asked of it.
    others: Mutex<Vec<Arc<Self>>>,
    in_flight: Mutex<HashMap<(String, PathBuf), Weak<InFlightCall>>>,
    /// By the name that is sent.
    models: Mutex<HashMap<String, Arc<Model>>>,
    warnings: Mutex<BTreeSet<String>>,
}

#[derive(Debug, Default)]
struct Model {
    quirks: Mutex<ModelQuirks>,
    audit: Audit,
    /// The server's list, for as long as the model is not on it and has not answered.
    missing_from: Mutex<Option<ModelList>>,
}

impl Client {
    /// Makes no call yet.
    pub fn new(
        endpoint: &EndpointOptions,
        options: ClientOptions,
        cache: Option<Cache>,
    ) -> Result<Self, SetupError> {
        let meter = Arc::new(Meter::new(endpoint.budget));
        Self::sharing(endpoint.clone(), options, cache.map(Arc::new), meter)
    }

    /// The one client for that server and key. It shares this one's budget, cache and trace.
    pub fn at(
        self: &Arc<Self>,
        base_url: &str,
        key: Option<Secret>,
    ) -> Result<Arc<Self>, SetupError> {
        let mut others = self.others.lock();
        let fits = |client: &&Arc<Self>| client.calls(base_url) && client.address.api_key == key;
        if let Some(known) = [self].into_iter().chain(others.iter()).find(fits) {
            return Ok(Arc::clone(known));
        }
        let address =
            EndpointOptions { base_url: base_url.to_owned(), api_key: key, ..self.address.clone() };
        let meter = Arc::clone(&self.endpoint.meter);
        let client =
            Arc::new(Self::sharing(address, self.options.clone(), self.cache.clone(), meter)?);
        others.push(Arc::clone(&client));
        Ok(client)
    }

    /// The same, for its own server.
    pub fn with_key(self: &Arc<Self>, key: Secret) -> Result<Arc<Self>, SetupError> {
        self.at(&self.address.base_url, Some(key))
    }

    /// Whether `base_url` is its server, however it is spelt.
    pub fn calls(&self, base_url: &str) -> bool {
        api_root(base_url) == api_root(&self.address.base_url)
    }

    fn sharing(
        address: EndpointOptions,
        options: ClientOptions,
        cache: Option<Arc<Cache>>,
        meter: Arc<Meter>,
    ) -> Result<Self, SetupError> {
        Ok(Self {
            endpoint: Endpoint::new(&address, &options, meter)?,
            address,
            options,
            cache,
            others: Mutex::default(),
            in_flight: Mutex::default(),
            models: Mutex::default(),
            warnings: Mutex::default(),
        })
    }

    pub fn options(&self) -> &ClientOptions {
        &self.options
    }

    /// Looks `target` up in the server's list, and returns the `root` that the list gives it.
    ///
    /// For a model the list is advice, and the first call decides. An adapter must be on it, since
    /// some servers answer to any name with the base model.
    pub async fn look_up(&self, target: &Target) -> Result<Option<String>, CallError> {
        let (name, is_adapter) = (target.served_name(), target.adapter.is_some());
        let unchecked = "the endpoint has no list of models, so their names cannot be checked";
        let list = match self.endpoint.models(is_adapter).await {
            Ok(Some(list)) if is_adapter || !list.is_empty() => list,
            Ok(_) => {
                self.warn_once(unchecked);
                return Ok(None);
            }
            Err(error @ CallError::Unreachable(_)) => return Err(error),
            Err(error) if is_adapter => {
                return Err(
                    error.with_remark("no adapter can be checked without the list of models")
                );
            }
            Err(error) => {
                self.warn_once(&format!("{unchecked}: {error}"));
                return Ok(None);
            }
        };
        let model = self.model(target);
        match list.find(name) {
            Some(listed) => {
                if listed.runs_on_llama_cpp() {
                    model.quirks.lock().ignores_bounds();
                }
                Ok(listed.root.clone())
            }
            None if is_adapter => Err(list.lacks(name, None)),
            None => {
                let names = list.names().join(", ");
                self.warn_once(&format!(
                    "{name:?} is tried, though the endpoint lists only {names}"
                ));
                *model.missing_from.lock() = Some(list);
                Ok(None)
            }
        }
    }

    /// Whatever this costs is added to `usage`.
    pub async fn ask<T>(
        &self,
        request: &Request,
        read: Reader<'_, T>,
        usage: &Mutex<Usage>,
    ) -> Result<Answer<T>, CallError> {
        let (flight, mut called) = (self.join_call(request), false);
        let fetch = self.fetch(request, read, usage, &mut called);
        let Answer { value, left_out, tokens } = flight.get_or_try_init(|| fetch).await?.clone();
        let mut usage = usage.lock();
        usage.cache_hits += u64::from(value.is_ok() && !called);
        usage.abstentions += u64::from(value.is_err());
        Ok(Answer { value: value.and_then(|reply| read(&reply)), left_out, tokens })
    }

    /// The answer, if it is known without a call.
    pub async fn cached<T>(&self, request: &Request, read: Reader<'_, T>) -> Option<T> {
        let model = self.model(&request.target);
        let negotiation = Negotiation::new(request, &model.quirks, self.options.reply_tokens);
        let entry = self.stored(request, read, &negotiation).await;
        if let Some(trace) = self.endpoint.trace.as_ref().filter(|_| entry.is_none()) {
            drop(trace.line(Source::Unsent, request, &negotiation.offer().body));
        }
        read(&entry?.reply).ok()
    }

    async fn fetch<T>(
        &self,
        request: &Request,
        read: Reader<'_, T>,
        usage: &Mutex<Usage>,
        called: &mut bool,
    ) -> Result<Answer<String>, CallError> {
        let model = self.model(&request.target);
        let mut negotiation = Negotiation::new(request, &model.quirks, self.options.reply_tokens);
        let mut unreadable = 0;
        loop {
            // A refusal of the image makes a reply that was stored without it good enough.
            if let Some(entry) = self.stored(request, read, &negotiation).await {
                return Ok(model.answer(request, entry));
            }
            let Some((offer, reply)) =
                self.propose(request, &model, &mut negotiation, usage).await?
            else {
                continue;
            };
            *called = true;
            let why = match (reply.ending, read(&reply.text).err()) {
                (Ending::Filtered, _) => Unreadable::FILTERED,
                (Ending::NoMessage, _) => Unreadable::EMPTY,
                (_, None) => return Ok(self.keep(request, &model, &offer, reply).await),
                (Ending::CutOffByThinking, _) if negotiation.raise_limit(&offer) => continue,
                (Ending::CutOff | Ending::CutOffByThinking, _) => Unreadable::CUT_OFF,
                (Ending::Whole, Some(why)) => why,
            };
            unreadable += 1;
            if unreadable == ATTEMPTS
                || matches!(reply.ending, Ending::Filtered | Ending::NoMessage)
            {
                let mut left_out = offer.left_out();
                if let Some(cache) = &self.cache {
                    cache.put_abstention(request, &left_out, why).await;
                }
                let sent_image = offer.sent.contains(&Part::Image);
                left_out.extend(model.audit.suspect(
                    &request.prompt,
                    sent_image,
                    reply.prompt_tokens,
                ));
                let tokens = reply.prompt_tokens.saturating_add(reply.completion_tokens);
                return Ok(Answer { value: Err(why), left_out, tokens });
            }
        }
    }

    /// Sends one offer. `None` if it was refused, and there is another to send.
    async fn propose(
        &self,
        request: &Request,
        model: &Model,
        negotiation: &mut Negotiation<'_>,
        usage: &Mutex<Usage>,
    ) -> Result<Option<(Offer, Completion)>, CallError> {
        let (offer, outcome) = self.endpoint.complete(request, || negotiation.offer(), usage).await;
        let failure = match outcome {
            Ok(reply) => {
                model.missing_from.lock().take();
                negotiation.succeeded(&offer, &reply).iter().for_each(|news| self.warn_once(news));
                if self.endpoint.meter.budget.max_tokens.is_some() && !reply.has_usage() {
                    self.warn_once(
                        "the server counts no tokens, so the budget takes 3 bytes for one",
                    );
                }
                let uses_tools = request.prompt.tool_use.is_some();
                let reply = if uses_tools { reply.with_message_as_text() } else { reply };
                return Ok(Some((offer, reply)));
            }
            Err(failure) => failure,
        };
        let status = if let CallError::Refused { status, .. } = failure.error { status } else { 0 };
        let as_reply = |ending| Ok(Some((offer.clone(), Completion::without_text(ending))));
        let next = match failure.diagnosis {
            Diagnosis::Filtered => return as_reply(Ending::Filtered),
            Diagnosis::BadGeneration => return as_reply(Ending::Whole),
            Diagnosis::OutOfTokens => return as_reply(Ending::CutOffByThinking),
            Diagnosis::Refuses(part) => negotiation.refused(part, &offer, false),
            Diagnosis::Unclear(Some(part)) => negotiation.refused(part, &offer, true),
            Diagnosis::Unclear(None) => negotiation.refused_without_reason(&offer),
            Diagnosis::Unfamiliar => negotiation.repeat(),
            Diagnosis::Passing | Diagnosis::RateLimited | Diagnosis::Final => NextAttempt::GiveUp,
        };
        match next {
            NextAttempt::Repeat => tokio::time::sleep(PAUSE).await,
            NextAttempt::SendAnother => {}
            NextAttempt::GiveUp
                if matches!(status, 400 | 413 | 422) && negotiation.lower_limit(&offer) => {}
            NextAttempt::GiveUp => return Err(self.explain(request, model, status, failure.error)),
        }
        Ok(None)
    }

    /// Adds the list to a refusal that may be of the model's name.
    fn explain(
        &self,
        request: &Request,
        model: &Model,
        status: u16,
        error: CallError,
    ) -> CallError {
        let name = request.target.served_name();
        match (&*model.missing_from.lock(), status) {
            (None, _) | (_, ..=399 | 401 | 402 | 429) => error,
            (Some(list), 404) => {
                // Its words may differ each time, by the request's id.
                self.warn_once_about(&format!("404 for {name}"), &error.to_string());
                list.lacks(name, None)
            }
            (Some(list), _) => list.lacks(name, Some(error)),
        }
    }

    /// A stored reply that lacks the image is taken only once this run has seen the image refused,
    /// since the server may have gained its sight since.
    async fn stored<T>(
        &self,
        request: &Request,
        read: Reader<'_, T>,
        negotiation: &Negotiation<'_>,
    ) -> Option<Entry> {
        let entry = self.cache.as_ref()?.get(request, negotiation.withholds(Part::Image)).await?;
        read(&entry.reply).ok()?;
        if entry.left_out.contains(&Omission::Image) {
            negotiation.found_stored_without_image();
        }
        if let Some(trace) = &self.endpoint.trace {
            let body = negotiation.offer_without(&entry.left_out).body;
            trace.line(Source::Cache, request, &body).replied(None, &entry.reply);
        }
        Some(entry)
    }

    async fn keep(
        &self,
        request: &Request,
        model: &Model,
        offer: &Offer,
        reply: Completion,
    ) -> Answer<String> {
        let mut entry = Entry {
            model: request.target.served_name().to_owned(),
            reply: reply.text,
            left_out: offer.left_out(),
            prompt_was_cut: false,
            prompt_tokens: reply.prompt_tokens,
            completion_tokens: reply.completion_tokens,
        };
        let answer = model.answer(request, entry.clone());
        entry.prompt_was_cut = answer.left_out.contains(&Omission::PartOfPrompt);
        if let Some(cache) = &self.cache {
            cache.put(request, entry).await;
        }
        answer
    }

    /// A call stores its reply in one file, so a request for another file would be left uncached.
    fn join_call(&self, request: &Request) -> Arc<InFlightCall> {
        let key = (request.fingerprint(), request.cache_file.clone());
        let mut in_flight = self.in_flight.lock();
        in_flight.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            in_flight.retain(|_, flight| flight.strong_count() > 0);
            let flight = Arc::default();
            in_flight.insert(key, Arc::downgrade(&flight));
            flight
        })
    }

    fn model(&self, target: &Target) -> Arc<Model> {
        Arc::clone(self.models.lock().entry(target.served_name().to_owned()).or_default())
    }

    /// Logs a warning, unless one who shares this client has given the same.
    pub fn warn_once(&self, warning: &str) {
        self.warn_once_about(warning, warning);
    }

    fn warn_once_about(&self, topic: &str, warning: &str) {
        if self.warnings.lock().insert(topic.to_owned()) {
            tracing::warn!("{warning}");
        }
    }
}

impl Model {
    fn answer(&self, request: &Request, entry: Entry) -> Answer<String> {
        Answer {
            left_out: entry.omissions(&request.prompt, &self.audit),
            tokens: entry.prompt_tokens.saturating_add(entry.completion_tokens),
            value: Ok(entry.reply),
        }
    }
}
