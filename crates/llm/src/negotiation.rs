//! Finds a request that a model accepts, and remembers what that took.
//!
//! A part that the server names is believed to be refused once a call has succeeded without it. One
//! that is only guessed at, or that the model has accepted before, must be the cure twice in turn.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::completion::{Completion, Ending};
use crate::diagnosis::{Part, Parts};
use crate::grammar::strays_from_a_list;
use crate::offer::{Offer, omission};
use crate::request::{Omissions, Request};

/// A limit that thinking has used up is raised by this factor, as far as the bound.
const RAISE_BY: u32 = 4;
const MOST_REPLY_TOKENS: u32 = 16_384;
/// What a server that gives no reason may mind, from the least loss to the greatest.
const USUAL_SUSPECTS: [Part; 5] =
    [Part::ReturnType, Part::ZeroRange, Part::Schema, Part::Temperature, Part::Image];
const CURES_TO_BELIEVE_A_GUESS: u32 = 2;
/// So many replies with an unlisted number show a grammar that ignores bounds.
const STRAYS_TO_BELIEVE: u32 = 3;

/// What the calls so far have shown of one model.
#[derive(Debug, Default)]
pub(crate) struct ModelQuirks {
    refused: Parts,
    accepted: Parts,
    roles: BTreeMap<String, RoleQuirks>,
    /// The highest limit that an answer has needed.
    raised_limit: u32,
    strays: u32,
}

/// A server may mind one role's schema or image, and no other's.
#[derive(Clone, Debug, Default)]
struct RoleQuirks {
    accepted: Parts,
    /// How often in turn a call has succeeded once this part was withheld on a guess.
    cures: BTreeMap<Part, u32>,
}

/// What to do after a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NextAttempt {
    /// Send the same after a pause, since the refusal may be a passing fault.
    Repeat,
    SendAnother,
    GiveUp,
}

/// The course of one request. What it tries stays its own until a success has borne it out.
#[derive(Debug)]
pub(crate) struct Negotiation<'a> {
    request: &'a Request,
    quirks: &'a Mutex<ModelQuirks>,
    /// As they were at its start, so that calls which met one fault together count as one cure.
    role: RoleQuirks,
    /// The user's limit for every reply, which is never raised.
    fixed_limit: Option<u32>,
    raised_limit: u32,
    /// The server has refused a higher limit than this.
    ceiling: u32,
    believed: Parts,
    guessed: Parts,
    earlier_guesses: Vec<Parts>,
    was_repeated: bool,
    strayed: bool,
}

impl ModelQuirks {
    /// Its grammar is known to ignore the bounds of a range; see [`crate::grammar`].
    pub fn ignores_bounds(&mut self) {
        self.strays = STRAYS_TO_BELIEVE;
    }
}

impl NextAttempt {
    fn another_if(there_is_one: bool) -> Self {
        if there_is_one { Self::SendAnother } else { Self::GiveUp }
    }
}

impl<'a> Negotiation<'a> {
    pub fn new(
        request: &'a Request,
        quirks: &'a Mutex<ModelQuirks>,
        fixed_limit: Option<u32>,
    ) -> Self {
        let role = quirks.lock().roles.get(&request.role).cloned().unwrap_or_default();
        Self {
            request,
            quirks,
            role,
            fixed_limit,
            raised_limit: 0,
            ceiling: MOST_REPLY_TOKENS,
            believed: Parts::new(),
            guessed: Parts::new(),
            earlier_guesses: Vec::new(),
            was_repeated: false,
            strayed: false,
        }
    }

    /// What to send now, in the light of what other calls have learnt meanwhile.
    pub fn offer(&self) -> Offer {
        let raised = self.quirks.lock().raised_limit.max(self.raised_limit).min(self.ceiling);
        let limit = self.fixed_limit.unwrap_or(self.request.prompt.max_tokens.max(raised));
        Offer::new(self.request, |part| self.withholds(part), limit)
    }

    /// The offer that a stored reply answered, as far as its entry tells.
    pub fn offer_without(&self, left_out: &Omissions) -> Offer {
        let was_withheld =
            |part| omission(part).map_or(self.withholds(part), |lack| left_out.contains(&lack));
        Offer::new(self.request, was_withheld, self.request.prompt.max_tokens)
    }

    pub fn withholds(&self, part: Part) -> bool {
        let quirks = self.quirks.lock();
        [&self.believed, &self.guessed, &quirks.refused].iter().any(|parts| parts.contains(&part))
            || self.role.cures.get(&part) >= Some(&CURES_TO_BELIEVE_A_GUESS)
            || part == Part::ZeroRange && (self.strayed || quirks.strays >= STRAYS_TO_BELIEVE)
    }

    /// The server names `part`, and says that it does not take it or only `hints` so.
    pub fn refused(&mut self, part: Part, offer: &Offer, hints: bool) -> NextAttempt {
        // The plainer schema is tried before none at all.
        let has_a_range = part == Part::Schema && offer.sent.contains(&Part::ZeroRange);
        let part = if has_a_range { Part::ZeroRange } else { part };
        let was_accepted = self.quirks.lock().accepted.contains(&part);
        if (hints || was_accepted) && self.repeat() == NextAttempt::Repeat {
            return NextAttempt::Repeat;
        }
        NextAttempt::another_if(
            if was_accepted { &mut self.guessed } else { &mut self.believed }.insert(part),
        )
    }

    /// The server gives no reason. Each suspect is withheld in turn, and then all of them.
    pub fn refused_without_reason(&mut self, offer: &Offer) -> NextAttempt {
        if self.repeat() == NextAttempt::Repeat {
            return NextAttempt::Repeat;
        }
        let accepted = self.quirks.lock().accepted.clone();
        // Nothing is lost without it.
        if offer.sent.contains(&Part::LoraRequest) && !accepted.contains(&Part::LoraRequest) {
            return NextAttempt::another_if(self.believed.insert(Part::LoraRequest));
        }
        let present = &offer.sent | &self.guessed;
        let suspects = || {
            USUAL_SUSPECTS
                .into_iter()
                .filter(|part| present.contains(part) && !self.role.accepted.contains(part))
        };
        let all = suspects().filter(|part| !accepted.contains(part)).collect();
        let mut guesses = suspects().map(|part| Parts::from([part])).chain([all]);
        let next = guesses.find(|guess| !guess.is_empty() && !self.earlier_guesses.contains(guess));
        self.earlier_guesses.extend(next.clone());
        self.guessed = next.unwrap_or_default();
        NextAttempt::another_if(!self.guessed.is_empty())
    }

    /// A request is repeated unchanged only once.
    pub fn repeat(&mut self) -> NextAttempt {
        if std::mem::replace(&mut self.was_repeated, true) {
            NextAttempt::GiveUp
        } else {
            NextAttempt::Repeat
        }
    }

    /// Returns whether there is a higher limit to try than the one that `offer` used up.
    pub fn raise_limit(&mut self, offer: &Offer) -> bool {
        self.raised_limit = offer.limit.saturating_mul(RAISE_BY).min(self.ceiling);
        self.fixed_limit.is_none() && self.raised_limit > offer.limit
    }

    /// Returns whether the `refused` offer had a raised limit, which the context may have no room for.
    pub fn lower_limit(&mut self, refused: &Offer) -> bool {
        let was_raised = self.was_raised(refused);
        if was_raised {
            self.ceiling = refused.limit / 2;
        }
        was_raised
    }

    fn was_raised(&self, offer: &Offer) -> bool {
        self.fixed_limit.is_none() && offer.limit > self.request.prompt.max_tokens
    }

    /// Learns from an offer that got a reply. Returns what the user should be told.
    pub fn succeeded(&mut self, offer: &Offer, reply: &Completion) -> Vec<&'static str> {
        let strays = offer.sent.contains(&Part::ZeroRange)
            && strays_from_a_list(&self.request.prompt.schema, &reply.text);
        self.strayed |= strays;
        let quirks = &mut *self.quirks.lock();
        quirks.strays = quirks.strays.saturating_add(strays.into());
        quirks.accepted.extend(&offer.sent);
        quirks.refused = &(&quirks.refused | &self.believed) - &quirks.accepted;
        let role = quirks.roles.entry(self.request.role.clone()).or_default();
        role.accepted.extend(&offer.sent);
        role.cures.retain(|part, _| !offer.sent.contains(part));
        for part in &self.guessed {
            role.cures.insert(*part, self.role.cures.get(part).map_or(1, |cures| cures + 1));
        }
        let was_raised = self.was_raised(offer);
        if was_raised && reply.ending == Ending::Whole {
            quirks.raised_limit = quirks.raised_limit.max(offer.limit);
        }
        let news = [
            (
                quirks.refused.contains(&Part::LoraRequest),
                "the server refuses lora_request; the adapter is named by model alone",
            ),
            (
                quirks.refused.contains(&Part::MaxTokens),
                "the server refuses max_tokens; sending max_completion_tokens",
            ),
            (
                offer.withheld.contains(&Part::ReturnType),
                "the server refuses a tool's return type, so the tools are declared without it, unlike in training",
            ),
            (was_raised, "the model's thinking uses up the reply's token limit; raising it"),
        ];
        news.into_iter().filter_map(|(holds, line)| holds.then_some(line)).collect()
    }

    /// A reply from the cache was made without the image, and so bears out a refusal of it.
    pub fn found_stored_without_image(&self) {
        let mut quirks = self.quirks.lock();
        if self.believed.contains(&Part::Image) && !quirks.accepted.contains(&Part::Image) {
            quirks.refused.insert(Part::Image);
        }
    }
}
