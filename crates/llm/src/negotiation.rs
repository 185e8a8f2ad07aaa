//! Finds a request that a model accepts, and remembers what that took.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::diagnosis::{Part, Parts};
use crate::grammar;
use crate::request::{Omission, Omissions, Request, messages};

/// A limit that thinking has used up is raised by this factor, as far as the bound.
const RAISE_BY: u32 = 4;
const MOST_REPLY_TOKENS: u32 = 16_384;
/// What a server that gives no reason may mind, from the least loss to the greatest.
const USUAL_SUSPECTS: [Part; 4] = [Part::LoraRequest, Part::Schema, Part::Temperature, Part::Image];

/// What the calls so far have shown of one model.
#[derive(Debug, Default)]
pub(crate) struct Lessons {
    /// Parts without which a refused call then succeeded.
    refused: Parts,
    /// Parts that a call has succeeded with. No refusal outweighs that.
    accepted: Parts,
    /// The highest limit that thinking has needed.
    raised_limit: u32,
    /// Its grammar ignores the bounds of a range; see [`grammar`].
    pub ignores_bounds: bool,
}

/// A request as it is sent once.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub body: Arc<Value>,
    pub sent: Parts,
    pub withheld: Parts,
    pub limit: u32,
}

/// The course of one request. What it tries stays its own until a success has borne it out.
#[derive(Debug)]
pub(crate) struct Negotiation<'a> {
    request: &'a Request,
    lessons: &'a Mutex<Lessons>,
    /// The user's limit for every reply, which is never raised.
    fixed_limit: Option<u32>,
    raised_limit: u32,
    /// The server has refused a higher limit than this.
    ceiling: u32,
    withheld: Parts,
    /// The part that is withheld on trial, and those that have had their turn.
    on_trial: Option<Part>,
    tried: Parts,
    was_repeated: bool,
}

impl Offer {
    pub fn left_out(&self) -> Omissions {
        self.withheld.iter().filter_map(|part| omission(*part)).collect()
    }
}

/// What an answer lacks without `part`. The adapter's second name and the limit's name change none.
fn omission(part: Part) -> Option<Omission> {
    match part {
        Part::Image => Some(Omission::Image),
        Part::Schema => Some(Omission::Schema),
        Part::Temperature => Some(Omission::Temperature),
        Part::SystemRole => Some(Omission::SystemRole),
        Part::LoraRequest | Part::MaxTokens => None,
    }
}

impl<'a> Negotiation<'a> {
    pub fn new(
        request: &'a Request,
        lessons: &'a Mutex<Lessons>,
        fixed_limit: Option<u32>,
    ) -> Self {
        Self {
            request,
            lessons,
            fixed_limit,
            raised_limit: 0,
            ceiling: MOST_REPLY_TOKENS,
            withheld: Parts::new(),
            on_trial: None,
            tried: Parts::new(),
            was_repeated: false,
        }
    }

    /// What to send now, in the light of what other calls have learnt meanwhile.
    pub fn offer(&self) -> Offer {
        let (withheld, sent) = parts_of(self.request).partition(|part| self.withholds(*part));
        let lessons = self.lessons.lock();
        let (raised, ignores_bounds) = (lessons.raised_limit, lessons.ignores_bounds);
        drop(lessons);
        let raised = raised.max(self.raised_limit).min(self.ceiling);
        let limit = self.fixed_limit.unwrap_or(self.request.prompt.max_tokens.max(raised));
        let body = Arc::new(body(self.request, &sent, limit, ignores_bounds));
        Offer { body, sent, withheld, limit }
    }

    /// The request that a stored reply answered, as far as its entry tells.
    pub fn body_without(&self, left_out: &Omissions) -> Value {
        let was_sent = |part: &Part| omission(*part).is_none_or(|lack| !left_out.contains(&lack));
        let sent = parts_of(self.request).filter(was_sent).collect();
        body(
            self.request,
            &sent,
            self.request.prompt.max_tokens,
            self.lessons.lock().ignores_bounds,
        )
    }

    pub fn withholds(&self, part: Part) -> bool {
        self.withheld.contains(&part)
            || self.on_trial == Some(part)
            || self.lessons.lock().refused.contains(&part)
    }

    /// The server says that it does not take `part`. Returns whether to send another offer.
    pub fn refused(&mut self, part: Part) -> bool {
        if self.lessons.lock().accepted.contains(&part) {
            return self.refused_unclearly(Some(part), &Parts::from([part]));
        }
        self.withheld.insert(part)
    }

    /// Returns whether to send another offer: first the same, and then one without a suspect.
    pub fn refused_unclearly(&mut self, named: Option<Part>, sent: &Parts) -> bool {
        if !std::mem::replace(&mut self.was_repeated, true) {
            return true;
        }
        let lessons = self.lessons.lock();
        let unproven = |part: &Part| sent.contains(part) && !lessons.accepted.contains(part);
        let mut suspects = named.into_iter().chain(USUAL_SUSPECTS.into_iter().filter(unproven));
        let Some(suspect) = suspects.find(|part| self.tried.insert(*part)) else { return false };
        // A guess that did not help is taken back, unless it costs nothing.
        if named.is_some() || suspect == Part::LoraRequest {
            self.withheld.insert(suspect);
        } else {
            self.on_trial = Some(suspect);
        }
        true
    }

    /// Returns whether there is a higher limit to try than `used_up`.
    pub fn raise_limit(&mut self, used_up: u32) -> bool {
        self.raised_limit = used_up.saturating_mul(RAISE_BY).min(self.ceiling);
        self.fixed_limit.is_none() && self.raised_limit > used_up
    }

    /// Returns whether `refused` was a raised limit, which the model's context may have no room for.
    pub fn lower_limit(&mut self, refused: u32) -> bool {
        let was_raised = self.fixed_limit.is_none() && refused > self.request.prompt.max_tokens;
        if was_raised {
            self.ceiling = refused / 2;
        }
        was_raised
    }

    /// Learns from an offer that got `reply`. Returns what is news to the user.
    pub fn succeeded(&self, offer: &Offer, reply: &str) -> BTreeSet<&'static str> {
        let strays = offer.sent.contains(&Part::Schema)
            && grammar::strays_from_a_list(&self.request.prompt.schema, reply);
        let mut lessons = self.lessons.lock();
        let Lessons { refused, accepted, raised_limit, ignores_bounds } = &mut *lessons;
        accepted.extend(&offer.sent);
        *refused = &(&*refused | &offer.withheld) - accepted;
        *ignores_bounds |= strays;
        let was_raised = self.fixed_limit.is_none() && offer.limit > self.request.prompt.max_tokens;
        if was_raised {
            *raised_limit = offer.limit.max(*raised_limit);
        }
        let news = [
            (
                refused.contains(&Part::LoraRequest),
                "the server refuses lora_request; the adapter is named by model alone",
            ),
            (
                refused.contains(&Part::MaxTokens),
                "the server refuses max_tokens; sending max_completion_tokens",
            ),
            (was_raised, "the model's thinking uses up the reply's token limit; raising it"),
        ];
        news.into_iter().filter_map(|(holds, line)| holds.then_some(line)).collect()
    }

    /// A reply from the cache was made without the image, and so bears out its refusal.
    pub fn image_is_refused(&self) {
        let mut lessons = self.lessons.lock();
        if !lessons.accepted.contains(&Part::Image) {
            lessons.refused.insert(Part::Image);
        }
    }
}

fn parts_of(Request { prompt, target, .. }: &Request) -> impl Iterator<Item = Part> {
    let parts = [
        (Part::LoraRequest, target.adapter.is_some()),
        (Part::MaxTokens, true),
        (Part::Schema, true),
        (Part::Temperature, prompt.temperature.is_some()),
        (Part::Image, prompt.png.is_some()),
        (Part::SystemRole, prompt.system.is_some()),
    ];
    parts.into_iter().filter_map(|(part, is_there)| is_there.then_some(part))
}

fn body(request: &Request, sent: &Parts, limit: u32, ignores_bounds: bool) -> Value {
    let Request { role, prompt, target, .. } = request;
    let png = prompt.png.as_deref().filter(|_| sent.contains(&Part::Image));
    let messages = match prompt.system.as_deref() {
        Some(system) if !sent.contains(&Part::SystemRole) => {
            messages(None, &format!("{system}\n\n{}", prompt.user), png)
        }
        system => messages(system, &prompt.user, png),
    };
    let mut body = json!({"model": target.served_name(), "messages": messages});
    // Ollama ignores the newer name, so the older one is tried first.
    let older_name = sent.contains(&Part::MaxTokens);
    body[if older_name { "max_tokens" } else { "max_completion_tokens" }] = limit.into();
    if sent.contains(&Part::Temperature) {
        body["temperature"] = json!(prompt.temperature);
    }
    if let Some(effort) = &target.reasoning_effort {
        body["reasoning_effort"] = json!(effort);
    }
    if sent.contains(&Part::Schema) {
        let schema = match ignores_bounds {
            true => prompt.schema.clone(),
            false => grammar::with_range_for_zero(&prompt.schema),
        };
        let format = json!({"name": role, "strict": true, "schema": schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    if sent.contains(&Part::LoraRequest) {
        body["lora_request"] = json!({"name": target.adapter});
    }
    body
}
