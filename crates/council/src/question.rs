//! What one member of the council is asked.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};
use stocker_llm::{Prompt, Request, Target, closed_object, safe_name};
use stocker_schema::text::{clip, one_line};
use stocker_schema::{MarketView, Specialist};

/// Short enough that a reply ends well within its token limit.
pub(crate) const RATIONALE_CHARS: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Specialist(Specialist),
    Moderator,
    Probe,
    RiskOfficer,
    /// It writes better prompts, in a search for them.
    Reflection,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Specialist(name) => name.as_str(),
            Self::Moderator => "moderator",
            Self::Probe => "probe",
            Self::RiskOfficer => "risk_officer",
            Self::Reflection => "reflection",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub role: Role,
    pub system: Option<String>,
    pub user: String,
    pub png: Option<Arc<[u8]>>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    /// The JSON Schema of the reply.
    pub schema: Value,
}

impl Question {
    /// The chat that a server is sent, and that a model is trained on.
    pub fn messages(&self, png: Option<&[u8]>) -> Vec<Value> {
        stocker_llm::messages(self.system.as_deref(), &self.user, png)
    }

    pub(crate) fn put_to(self, target: &Target, market: &MarketView) -> Request {
        self.put_in_round(0, target, market)
    }

    /// Round 0 is that of the opening votes.
    pub(crate) fn put_in_round(
        self,
        round: usize,
        target: &Target,
        market: &MarketView,
    ) -> Request {
        let Self { role, system, user, png, max_tokens, temperature, schema } = self;
        let prompt = Prompt { system, user, png, max_tokens, temperature, schema, tool_use: None };
        request(role, round, prompt, target, market)
    }
}

/// A cache file holds one role's day. A question that follows from other answers has many forms on
/// a day, and a file for each.
pub(crate) fn request(
    role: Role,
    round: usize,
    mut prompt: Prompt,
    target: &Target,
    market: &MarketView,
) -> Request {
    // These two are the prompt's, so that a server's refusal of them is met as usual.
    let mut target = target.clone();
    if let Some(temperature) = target.extra_fields.remove("temperature") {
        prompt.temperature = temperature.as_f64();
    }
    if let Some(limit) = target.extra_fields.remove("max_tokens").as_ref().and_then(Value::as_u64) {
        prompt.max_tokens = limit as u32;
    }
    let variant = target.adapter.as_deref().map_or_else(|| "base".to_owned(), safe_name);
    let subject = in_round(day_of(market), round);
    let mut request =
        Request { role: role.to_string(), subject, prompt, target, cache_file: Default::default() };
    let mut name = format!("{}__{}", safe_name(&market.ticker), safe_name(&market.date));
    if round > 0 || !matches!(role, Role::Specialist(_) | Role::Probe) {
        name = format!("{name}__{:.10}", request.fingerprint());
    }
    request.cache_file = [role.as_str(), &variant, &format!("{name}.json")].iter().collect();
    request
}

pub(crate) fn in_round(day: String, round: usize) -> String {
    if round == 0 { day } else { format!("{day}, round {round}") }
}

/// The stock and the date, as messages name them.
pub(crate) fn day_of(market: &MarketView) -> String {
    one_line(&format!("{} {}", clip(&market.ticker, 40), clip(&market.date, 40)))
}

/// Numbers are enumerated, because Ollama and llama.cpp ignore bounds on a `number`.
pub(crate) fn tenths(from: i32) -> Vec<f64> {
    (from..=10).map(|n| f64::from(n) / 10.0).collect()
}

pub(crate) fn vote_schema() -> Value {
    closed_object(json!({
        "signal": {"type": "number", "enum": tenths(-10)},
        "confidence": {"type": "number", "enum": tenths(0)},
        "rationale": {"type": "string", "maxLength": RATIONALE_CHARS},
    }))
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use stocker_schema::MarketObservation;

    use super::*;
    use crate::Prompts;

    #[test]
    fn no_name_leaves_the_caches_folder() {
        let prompts = Prompts::load(None).unwrap();
        let question = prompts.for_moderator(&[], &MarketObservation::default()).unwrap();
        for name in ["..", ".", "", "../../x", "/etc/x", "a\\..\\b", "C:", "a\0b", &"x".repeat(999)]
        {
            let target = Target { adapter: Some(name.into()), ..Target::default() };
            let market =
                MarketView { ticker: name.into(), date: name.into(), ..Default::default() };
            let file = question.clone().put_to(&target, &market).cache_file;
            let plain = |part| matches!(part, Component::Normal(part) if part.len() < 200);
            assert_eq!(file.components().map(plain).collect::<Vec<_>>(), [true; 3], "{file:?}");
        }
    }
}
