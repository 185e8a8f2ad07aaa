//! A request as it is sent once: with some of its parts, and a limit.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::diagnosis::{Part, Parts};
use crate::grammar::{closed_object, lists_a_zero, with_range_for_zero};
use crate::request::{Omission, Omissions, Prompt, Request, messages};

#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub body: Value,
    pub sent: Parts,
    pub withheld: Parts,
    pub limit: u32,
}

impl Offer {
    pub fn new(request: &Request, withholds: impl Fn(Part) -> bool, limit: u32) -> Self {
        let withholds =
            |part: &Part| withholds(*part) || *part == Part::ZeroRange && withholds(Part::Schema);
        let (withheld, sent) = parts_of(request).partition(withholds);
        Self { body: body(request, &sent, limit), sent, withheld, limit }
    }

    pub fn left_out(&self) -> Omissions {
        self.withheld.iter().filter_map(|part| omission(*part)).collect()
    }

    /// A harmless question to the same model on the same terms, which no gateway has in its cache.
    pub fn check_of_the_server(&self, request: &Request) -> (Request, Self) {
        let prompt = Prompt {
            user: format!("It is {}. Answer with this JSON: {{\"ok\": true}}", Timestamp::now()),
            schema: closed_object(json!({"ok": {"type": "boolean"}})),
            ..Prompt::default()
        };
        let check = Request { role: "check".to_owned(), prompt, ..request.clone() };
        let offer = Self::new(&check, |part| self.withheld.contains(&part), self.limit);
        (check, offer)
    }
}

/// What an answer lacks without `part`. The other parts only say a thing in another way.
pub(crate) fn omission(part: Part) -> Option<Omission> {
    match part {
        Part::Image => Some(Omission::Image),
        Part::Schema => Some(Omission::Schema),
        Part::Temperature => Some(Omission::Temperature),
        Part::SystemRole => Some(Omission::SystemRole),
        Part::LoraRequest | Part::MaxTokens | Part::ZeroRange | Part::ReturnType => None,
    }
}

fn parts_of(Request { prompt, target, .. }: &Request) -> impl Iterator<Item = Part> {
    let parts = [
        (Part::LoraRequest, target.adapter.is_some()),
        (Part::MaxTokens, true),
        (Part::Schema, !prompt.schema.is_null()),
        (Part::ZeroRange, lists_a_zero(&prompt.schema)),
        (Part::Temperature, prompt.temperature.is_some()),
        (Part::Image, prompt.png.is_some()),
        (Part::SystemRole, prompt.system.is_some()),
        (Part::ReturnType, prompt.tool_use.is_some()),
    ];
    parts.into_iter().filter_map(|(part, is_there)| is_there.then_some(part))
}

fn body(request: &Request, sent: &Parts, limit: u32) -> Value {
    let Request { role, prompt, target, .. } = request;
    let png = prompt.png.as_deref().filter(|_| sent.contains(&Part::Image));
    let mut messages = match prompt.system.as_deref() {
        Some(system) if !sent.contains(&Part::SystemRole) => {
            messages(None, &format!("{system}\n\n{}", prompt.user), png)
        }
        system => messages(system, &prompt.user, png),
    };
    messages.extend(prompt.tool_use.iter().flat_map(|used| used.messages.iter().cloned()));
    let mut body = json!({"model": target.served_name(), "messages": messages});
    if let Some(used) = &prompt.tool_use {
        let declare = |tool: &Value| {
            let mut tool = tool.clone();
            let function = tool["function"].as_object_mut();
            if let Some(function) = function.filter(|_| !sent.contains(&Part::ReturnType)) {
                function.shift_remove("return");
            }
            tool
        };
        body["tools"] = used.tools.iter().map(declare).collect();
    }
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
        let schema = match sent.contains(&Part::ZeroRange) {
            true => with_range_for_zero(&prompt.schema),
            false => prompt.schema.clone(),
        };
        let format = json!({"name": role, "strict": true, "schema": schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    if sent.contains(&Part::LoraRequest) {
        body["lora_request"] = json!({"name": target.adapter});
    }
    for (name, value) in &target.extra_fields {
        body[name] = value.clone();
    }
    body
}
