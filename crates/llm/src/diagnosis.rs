//! What a failure calls for. The status, the code and the `param` decide first, and then whole words.

use std::collections::BTreeSet;

use crate::fault::Fault;

/// A part of a request that some servers refuse, and that a prompt can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    LoraRequest,
    /// The older name of the limit, whose place `max_completion_tokens` then takes.
    MaxTokens,
    Schema,
    /// The range beside a schema's list of numbers; see [`crate::grammar`].
    ZeroRange,
    Temperature,
    Image,
    SystemRole,
    /// A tool's `return`, which Hugging Face's chat templates show and OpenAI's API does not have.
    ReturnType,
}

pub(crate) type Parts = BTreeSet<Part>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Diagnosis {
    /// The same request may succeed later.
    Passing,
    /// The same, with fewer calls in flight.
    RateLimited,
    Filtered,
    /// The model's reply did not fit the schema this time.
    BadGeneration,
    /// Thinking used up the token limit.
    OutOfTokens,
    /// The server says that it does not take this part.
    Refuses(Part),
    /// The request is refused without a clear reason, though the message may name a part.
    Unclear(Option<Part>),
    /// The reason is clear to the server and unknown here, and is no part of the request.
    Unfamiliar,
    Final,
}

/// Codes that say no more than their status does.
const GENERIC_CODES: [&str; 8] = [
    "bad_request",
    "badrequest",
    "invalid_argument",
    "invalid_input",
    "invalid_parameter_error",
    "invalid_request",
    "invalid_request_error",
    "unknown_error",
];
const FILTERED: [&str; 6] = [
    "content filter",
    "content filtering",
    "content management policy",
    "content policy",
    "contentpolicyviolationerror",
    "content exists risk",
];
const OUT_OF_TOKENS: [&str; 3] =
    ["output limit was reached", "max completion tokens reached", "must be greater than thinking"];
const CONTEXT_IS_FULL: [&str; 6] = [
    "maximum context",
    "context length",
    "context size",
    "context window",
    "contextwindowexceedederror",
    "too long",
];
/// No other request would mend these, nor a full context.
const FINAL: [&str; 9] = [
    "too large",
    "api key",
    "billing",
    "budget",
    "credit",
    "quota",
    "invalid model",
    "unknown model",
    "valid model",
];
const UNSUPPORTED: [&str; 14] = [
    "unsupported",
    "not supported",
    "not support",
    "t support",
    "that support",
    "only supported",
    "not enabled",
    "deprecated",
    "instead",
    "unexpected fields",
    "unknown variant",
    "invalid json schema",
    "missing data required",
    "not a multimodal",
];

/// Whether a refusal with this status and message is of a prompt that the model has no room for.
pub fn context_is_full(status: u16, message: &str) -> bool {
    let message = message.to_lowercase();
    matches!(status, 400 | 413 | 422) && CONTEXT_IS_FULL.iter().any(|words| message.contains(words))
}

impl Part {
    /// The words by which a message points at this part.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::LoraRequest => &["lora_request"],
            Self::MaxTokens => &["max_completion_tokens", "max_tokens"],
            Self::Schema => &[
                "response_format",
                "response format",
                "json_schema",
                "schema",
                "structured",
                "grammar",
            ],
            Self::ZeroRange => &[],
            Self::Temperature => &["temperature"],
            Self::Image => &[
                "image",
                "images",
                "image_url",
                "multimodal",
                "multi modal",
                "vision",
                "content must be a string",
            ],
            Self::SystemRole => &["system role", "system message", "developer instruction"],
            // It is too common a word, so this part is only ever guessed at.
            Self::ReturnType => &[],
        }
    }
}

/// `sent` is what the failed request had, and `model` the name that it asked for.
pub(crate) fn diagnose(fault: &Fault, sent: &Parts, model: &str) -> Diagnosis {
    let words = Words::of(&fault.message, model);
    by_code(fault, &words)
        .or_else(|| by_status(fault.status))
        .or_else(|| by_param(fault, sent))
        .unwrap_or_else(|| by_words(fault, sent, &words))
}

fn by_code(fault: &Fault, words: &Words) -> Option<Diagnosis> {
    [&fault.code, &fault.kind].into_iter().flatten().find_map(|code| match code.as_str() {
        "content_filter"
        | "content_policy_violation"
        | "invalid_prompt"
        | "data_inspection_failed" => Some(Diagnosis::Filtered),
        "json_validate_failed" | "output_parse_failed" | "tool_use_failed"
            if words.has_any(&OUT_OF_TOKENS) =>
        {
            Some(Diagnosis::OutOfTokens)
        }
        "json_validate_failed" | "output_parse_failed" | "tool_use_failed" => {
            Some(Diagnosis::BadGeneration)
        }
        // OpenAI answers 429 for a spent quota as well as for a rush.
        "insufficient_quota"
        | "budget_exceeded"
        | "context_length_exceeded"
        | "model_not_found" => Some(Diagnosis::Final),
        _ => None,
    })
}

/// `None` for the statuses under which servers refuse a part, or filter a prompt.
fn by_status(status: u16) -> Option<Diagnosis> {
    match status {
        400 | 403 | 404 | 415 | 422 | 500 | 501 => None,
        429 => Some(Diagnosis::RateLimited),
        200..300 | 408 | 409 | 425 | 498 | 502.. => Some(Diagnosis::Passing),
        _ => Some(Diagnosis::Final),
    }
}

fn by_param(fault: &Fault, sent: &Parts) -> Option<Diagnosis> {
    let param = fault.param.as_deref().filter(|_| matches!(fault.status, 400 | 415 | 422))?;
    let code = fault.code.as_deref();
    let part = match param.split(['.', '[']).next()? {
        "lora_request" => Part::LoraRequest,
        "response_format" | "structured_outputs" => Part::Schema,
        "temperature" => Part::Temperature,
        "max_tokens" if code == Some("unsupported_parameter") => Part::MaxTokens,
        "messages" if param.ends_with("role") => Part::SystemRole,
        "image" | "image_url" => Part::Image,
        // It is the user's own wish, and so is never left out.
        "reasoning_effort" => return Some(Diagnosis::Final),
        // Any other may be at fault in several ways.
        _ => return None,
    };
    Some(if sent.contains(&part) { Diagnosis::Refuses(part) } else { Diagnosis::Final })
}

fn by_words(fault: &Fault, sent: &Parts, words: &Words) -> Diagnosis {
    // A message names what is at fault before it offers advice about anything else.
    let mentions = sent.iter().filter_map(|part| Some((words.first_of(part.names())?, *part)));
    let (first, effort) = (mentions.min(), words.first_of(&["reasoning_effort"]));
    let blames_effort = effort.is_some_and(|effort| first.is_none_or(|(at, _)| effort < at));
    let named = first.filter(|_| !blames_effort).map(|(_, part)| part);
    let refused = named.filter(|_| words.has_any(&UNSUPPORTED));
    let is_generic = fault.code.as_deref().is_none_or(|code| GENERIC_CODES.contains(&code));
    match (fault.status, refused) {
        (500, Some(part)) if !words.has_any(&["temporarily", "try again"]) => {
            Diagnosis::Refuses(part)
        }
        (500, _) => Diagnosis::Passing,
        (404 | 501, Some(part)) => Diagnosis::Refuses(part),
        (404 | 501, None) => Diagnosis::Final,
        _ if words.has_any(&FILTERED) => Diagnosis::Filtered,
        (403, _) => Diagnosis::Final,
        _ if words.has_any(&OUT_OF_TOKENS) => Diagnosis::OutOfTokens,
        _ if blames_effort || words.has_any(&FINAL) || words.has_any(&CONTEXT_IS_FULL) => {
            Diagnosis::Final
        }
        (_, Some(part)) => Diagnosis::Refuses(part),
        _ if named.is_some() || is_generic && fault.param.is_none() => Diagnosis::Unclear(named),
        _ => Diagnosis::Unfamiliar,
    }
}

/// A message in lower case, with one space before and after each word.
struct Words(String);

impl Words {
    /// The model's name is taken out, since it may hold a word such as `vision`.
    fn of(message: &str, model: &str) -> Self {
        let spaced = |text: &str| {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            let words = words.filter(|word| !word.is_empty()).map(str::to_lowercase);
            words.fold(" ".to_owned(), |text, word| text + &word + " ")
        };
        // A name of one word may be an ordinary one.
        let name = Some(spaced(model)).filter(|name| name.trim().contains(' '));
        Self(name.iter().fold(spaced(message), |text, name| text.replace(name, " ")))
    }

    fn first_of(&self, phrases: &[&str]) -> Option<usize> {
        phrases.iter().filter_map(|phrase| self.0.find(&format!(" {phrase} "))).min()
    }

    fn has_any(&self, phrases: &[&str]) -> bool {
        self.first_of(phrases).is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::{Value, json};

    use super::Diagnosis::*;
    use super::Part::*;
    use super::*;

    fn diagnosis(status: u16, error: Value) -> Diagnosis {
        let fault = Fault::read(status, Duration::ZERO, &json!({"error": error}).to_string());
        let sent = Parts::from([LoraRequest, MaxTokens, Schema, Temperature, Image, SystemRole]);
        diagnose(&fault, &sent, "llama-vision")
    }

    #[test]
    fn the_status_the_code_and_the_param_outrank_the_words() {
        let misleading = "image input is not supported";
        let cases = [
            (503, None, None, Passing),
            (429, None, None, RateLimited),
            (401, None, None, Final),
            (403, None, None, Final),
            (429, Some("insufficient_quota"), None, Final),
            (422, Some("budget_exceeded"), None, Final),
            (400, Some("content_filter"), Some("prompt"), Filtered),
            (400, Some("json_validate_failed"), Some("response_format"), BadGeneration),
            (400, Some("context_length_exceeded"), Some("messages"), Final),
            (400, None, Some("temperature"), Refuses(Temperature)),
            (400, None, Some("response_format.type"), Refuses(Schema)),
            (400, None, Some("messages[0].role"), Refuses(SystemRole)),
            (400, Some("unsupported_parameter"), Some("max_tokens"), Refuses(MaxTokens)),
            (400, None, Some("reasoning_effort"), Final),
            (400, None, Some("messages.[1].content.[0].type"), Refuses(Image)),
        ];
        for (status, code, param, expected) in cases {
            let error = json!({"message": misleading, "code": code, "param": param});
            assert_eq!(diagnosis(status, error.clone()), expected, "{status} {error}");
        }
        assert_eq!(diagnosis(400, json!({"message": "no", "code": "region_blocked"})), Unfamiliar);
        assert_eq!(
            diagnosis(400, json!({"message": "At most 0", "param": "image"})),
            Refuses(Image)
        );
        let proxied = json!({"code": "400", "param": "prompt", "provider_specific_fields": {"code": "content_filter"}});
        assert_eq!(diagnosis(400, proxied), Filtered);
        assert_eq!(diagnosis(422, json!({"type": "budget_exceeded", "code": "422"})), Final);
        assert_eq!(diagnosis(403, json!({"metadata": {"reasons": ["violence"]}})), Filtered);
    }

    #[test]
    fn only_whole_words_count() {
        let cases = [
            (500, "provisioned capacity is not supported in this division", Passing),
            (500, "the vision encoder ran out of memory", Passing),
            (500, "image input is temporarily not supported", Passing),
            (500, "llama-vision: unsupported kernel", Passing),
            (500, "image input is not supported", Refuses(Image)),
            (404, "No endpoints found that support image input", Refuses(Image)),
            (404, "there is no image for this revision", Final),
            (400, "`temperature` is deprecated for this model", Refuses(Temperature)),
            (
                400,
                "these models don't support temperature=0.2; set max_tokens",
                Refuses(Temperature),
            ),
            (400, "messages[1]: unknown variant `image_url`, expected `text`", Refuses(Image)),
            (400, "Developer instruction is not enabled for this model", Refuses(SystemRole)),
            (400, "max_tokens or model output limit was reached", OutOfTokens),
            (400, "max_tokens is too large; use 4096 instead", Final),
            (400, "the maximum context length is 9, with the image", Final),
            (400, "Invalid model name passed in", Final),
            (400, "litellm.ContentPolicyViolationError: blocked", Filtered),
            (400, "could not process the image", Unclear(Some(Image))),
            (500, "this model is missing data required for image input", Refuses(Image)),
            (400, "Output blocked by content filtering policy", Filtered),
            (400, "`max_tokens` must be greater than `thinking.budget_tokens`", OutOfTokens),
            (
                400,
                "Invalid schema: in context=(), maxLength is not permitted",
                Unclear(Some(Schema)),
            ),
            (
                400,
                "temperature=0.2 is not supported unless reasoning_effort is none",
                Refuses(Temperature),
            ),
            (400, "reasoning_effort is not supported with a temperature", Final),
            (400, "a bad revision", Unclear(None)),
        ];
        for (status, message, expected) in cases {
            assert_eq!(diagnosis(status, json!({"message": message})), expected, "{message}");
        }
    }
}
