//! What a server says of a failure, in any of the shapes that servers give it.

use std::time::Duration;

use serde_json::Value;
use stocker_text::{clip, one_line};

use crate::error::CallError;
use crate::json::mend;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fault {
    pub status: u16,
    /// The error's `code` if that is a name, in lower case.
    pub code: Option<String>,
    /// Its `type`, or for Google its `status`, in lower case.
    pub kind: Option<String>,
    /// The field of the request that it blames.
    pub param: Option<String>,
    pub message: String,
    /// The wait that the server asks for.
    pub wait: Duration,
}

impl Fault {
    /// `wait` is that of the `Retry-After` header.
    pub fn read(status: u16, wait: Duration, body: &str) -> Self {
        let reply = parse(body);
        let error = error_in(&reply);
        // OpenRouter quotes the provider's own error, which alone has the cause.
        let raw = &error["metadata"]["raw"];
        let quoted = raw.as_str().map_or_else(|| raw.clone(), parse);
        let cause = error_in(&quoted);
        // LiteLLM moves the provider's own code aside.
        let places = [cause, error, &error["provider_specific_fields"]];
        let name = |key: &str| places.into_iter().find_map(|place| name(&place[key]));
        let is_in_a_success = (200..300).contains(&status);
        let unexplained = if is_in_a_success { "a broken completion: " } else { "" };
        let mut message = message_of(error).unwrap_or_else(|| format!("{unexplained}{body}"));
        // Groq says in a field of its own why a generation failed.
        let details = [message_of(cause).or_else(|| message_of(raw)), limit_reached(error)];
        details.into_iter().flatten().for_each(|detail| message += &format!(": {detail}"));
        let stated_status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let is_moderated = error["metadata"]["reasons"].is_array();
        Self {
            status: match is_in_a_success {
                true => stated_status.filter(|code| (400..600).contains(code)).unwrap_or(status),
                false => status,
            },
            code: name("code").or_else(|| is_moderated.then(|| "content_filter".to_owned())),
            kind: name("type").or_else(|| name("status")),
            param: name("param"),
            message: clip(message.trim(), 600),
            wait: wait.max(retry_delay(error).max(retry_delay(cause)).unwrap_or_default()),
        }
    }
}

impl From<Fault> for CallError {
    fn from(Fault { status, code, mut message, wait, .. }: Fault) -> Self {
        if message.is_empty() {
            message.push_str("(no message)");
        }
        message.extend(code.map(|code| format!(" [{code}]")));
        message.extend((!wait.is_zero()).then(|| format!(" (Retry-After: {} s)", wait.as_secs())));
        Self::Refused { status, message: one_line(&message) }
    }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(&mend(text)).unwrap_or_default()
}

/// Gemini wraps its reply in a list, and OpenRouter puts a late error in the choice.
fn error_in(reply: &Value) -> &Value {
    let reply = reply.get(0).unwrap_or(reply);
    let places = [&reply["error"], &reply["choices"][0]["error"], &reply["detail"]];
    places.into_iter().find(|place| !place.is_null()).unwrap_or(reply)
}

fn message_of(error: &Value) -> Option<String> {
    // FastAPI lists the fields at fault. Each item also repeats the input, which is no clue.
    let of_field = |item: &Value| Some(format!("{}: {}", item.get("loc")?, item["msg"].as_str()?));
    let fields = error.as_array().and_then(|items| items.iter().map(of_field).collect());
    let stated = error.as_str().or(error["message"].as_str()).map(str::to_owned);
    stated.or(fields.map(|fields: Vec<_>| fields.join("; ")))
}

fn limit_reached(error: &Value) -> Option<String> {
    let generation = error["failed_generation"].as_str()?;
    generation.starts_with("max completion tokens").then(|| generation.to_owned())
}

/// LiteLLM writes a status as a string, and an absent value as `None`. Neither names anything.
fn name(value: &Value) -> Option<String> {
    let name = clip(value.as_str()?, 60).to_lowercase();
    (name.contains(char::is_alphabetic) && name != "none").then_some(name)
}

/// Google's `RetryInfo`, such as `37s`.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|item| item["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_of_error_gives_its_message() {
        let cases = [
            (400, r#"{"error": {"message": "no", "code": 400}}"#, "400: no"),
            (400, r#"{"error": {"message": "no", "code": "400", "param": "None"}}"#, "400: no"),
            (429, r#"{"error": {"message": "no", "code": "spent"}}"#, "429: no [spent]"),
            (401, r#"{"error": "no"}"#, "401: no"),
            (404, r#"{"detail": "no"}"#, "404: no"),
            (400, r#"{"object": "error", "message": "no"}"#, "400: no"),
            (422, r#"{"detail": [{"loc": ["a"], "msg": "no", "input": 1}]}"#, r#"422: ["a"]: no"#),
            (
                429,
                r#"[{"error": {"message": "no", "details": [{}, {"retryDelay": "37s"}]}}]"#,
                "429: no (Retry-After: 37 s)",
            ),
            (
                400,
                r#"{"error": {"message": "no", "metadata": {"raw": "{\"error\": \"why\"}"}}}"#,
                "400: no: why",
            ),
            (400, r#"{"error": {"message": "no", "metadata": {"raw": "why"}}}"#, "400: no: why"),
            (200, r#"{"choices": [{"error": {"message": "no", "code": 502}}]}"#, "502: no"),
            (200, "<html>", "200: a broken completion: <html>"),
            (502, "<h1>Bad\nGateway</h1>", "502: <h1>Bad\\u000aGateway</h1>"),
            (500, "", "500: (no message)"),
        ];
        for (status, body, expected) in cases {
            let error = CallError::from(Fault::read(status, Duration::ZERO, body));
            assert_eq!(error.to_string(), format!("the model endpoint answered {expected}"));
        }
    }
}
