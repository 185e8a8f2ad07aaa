//! The body of a reply whose status is a success. It may report a failure all the same.

use serde_json::{Value, json};

use crate::answer::has_a_thought;
use crate::json::mend;
use crate::request::Prompt;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Completion {
    /// Where the answer should be. It is empty if the model only thought.
    pub text: String,
    pub ending: Ending,
    /// As the server gave them, since some want their own additions back.
    pub tool_calls: Vec<Value>,
    /// Some servers want it back with the calls.
    pub reasoning_content: Option<String>,
    /// 0 where the server reports no usage.
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Whole,
    /// The text itself ran into the token limit.
    CutOff,
    /// Thinking used up the limit, so a higher one may help.
    CutOffByThinking,
    /// A content filter, or the model itself, declined.
    Filtered,
    /// There is no message, and no reason why. That may be the prompt's doing, or an outage.
    NoMessage,
}

impl Completion {
    pub fn without_text(ending: Ending) -> Self {
        Self { ending, ..Self::default() }
    }

    /// Its text becomes the whole message, as JSON. A message that was cut off is none.
    pub fn with_message_as_text(self) -> Self {
        let mut message = json!({"role": "assistant", "content": self.text});
        if let Some(reasoning) = &self.reasoning_content {
            message["reasoning_content"] = json!(reasoning);
        }
        if !self.tool_calls.is_empty() {
            message["tool_calls"] = json!(self.tool_calls);
        }
        let text = if self.ending == Ending::Whole { message.to_string() } else { String::new() };
        Self { text, ..self }
    }

    pub fn has_usage(&self) -> bool {
        self.prompt_tokens + self.completion_tokens > 0
    }

    /// A budget of tokens must hold on a server that counts none.
    pub fn tokens_or_guess(&self, prompt: &Prompt, limit: u32) -> u64 {
        if self.has_usage() {
            return self.prompt_tokens + self.completion_tokens;
        }
        let texts = prompt.texts().chain([self.text.as_str()]);
        let unseen = if self.ending == Ending::CutOffByThinking { limit } else { 0 };
        texts.map(str::len).sum::<usize>() as u64 / 3 + u64::from(unseen)
    }

    /// `None` if the body is no JSON object, or reports an error. `limit` is the request's.
    pub fn read(body: &str, limit: u32) -> Option<Self> {
        let reply: Value = serde_json::from_str(&mend(body)).ok().filter(Value::is_object)?;
        let choice = &reply["choices"][0];
        let (message, usage) = (&choice["message"], &reply["usage"]);
        let finish = choice["finish_reason"].as_str().unwrap_or_default().to_lowercase();
        if !reply["error"].is_null()
            || !choice["error"].is_null()
            || matches!(finish.as_str(), "error" | "abort" | "insufficient_system_resource")
        {
            return None;
        }
        let (content, reasoning) = content_and_reasoning(message);
        // Some servers show no thought. The limit then went on less than a character a token.
        let thought = !reasoning.is_empty()
            || has_a_thought(&content)
            || usage["completion_tokens_details"]["reasoning_tokens"].as_u64() > Some(0)
            || content.len() < limit as usize;
        let tool_calls = message["tool_calls"].as_array().cloned().unwrap_or_default();
        let is_blank = content.is_empty() && reasoning.is_empty() && tool_calls.is_empty();
        let ending = match finish.as_str() {
            "length" | "max_tokens" if thought => Ending::CutOffByThinking,
            "length" | "max_tokens" => Ending::CutOff,
            "refusal" | "safety" => Ending::Filtered,
            other if other.starts_with("content_filter") => Ending::Filtered,
            _ if message["refusal"].as_str().is_some_and(|why| !why.is_empty()) => Ending::Filtered,
            _ if !message.is_object() => Ending::NoMessage,
            // A model that says nothing still ends its turn, with a token.
            _ if is_blank && (finish.is_empty() || usage["completion_tokens"] == 0) => {
                Ending::NoMessage
            }
            _ => Ending::Whole,
        };
        // A reasoning parser may take the answer for a thought. A draft is followed by more thought.
        let ends_in_an_answer = reasoning.trim_end_matches(['`', ' ', '\n', '\r']).ends_with('}');
        let is_misplaced = content.trim().is_empty()
            && tool_calls.is_empty()
            && ending == Ending::Whole
            && ends_in_an_answer;
        let tokens = |kind: &str| usage[kind].as_u64().unwrap_or(0).min(u32::MAX.into());
        let prompt_tokens = tokens("prompt_tokens");
        Some(Self {
            text: if is_misplaced { reasoning } else { content },
            ending,
            tool_calls,
            reasoning_content: message["reasoning_content"].as_str().map(str::to_owned),
            prompt_tokens,
            // Gemini counts thinking in the total alone.
            completion_tokens: tokens("completion_tokens")
                .max(tokens("total_tokens").saturating_sub(prompt_tokens)),
        })
    }
}

fn content_and_reasoning(message: &Value) -> (String, String) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let is_text = |part: &&Value| part["type"] == "text" || part["type"].is_null();
    let content = match &message["content"] {
        Value::Array(parts) => {
            parts.iter().filter(is_text).map(|part| text(&part["text"])).collect()
        }
        other => text(other),
    };
    let fields = ["reasoning_content", "reasoning"].map(|name| text(&message[name]));
    (content, fields.into_iter().find(|text| !text.trim().is_empty()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Ending::*;
    use super::*;

    #[test]
    fn a_choice_gives_its_text_and_how_it_ended() {
        let babble = "and so on ".repeat(9);
        let thinking = format!("<think>{babble}");
        let parts = json!([{"type": "thinking", "text": "{1}"}, {"type": "text", "text": "{}"}]);
        let cases = [
            (json!({"content": parts}), "stop", "{}", Whole),
            (json!({"content": "{}", "reasoning": "{1}"}), "stop", "{}", Whole),
            (json!({"content": "\n", "reasoning_content": "{}"}), "stop", "{}", Whole),
            (json!({"reasoning": "{} but no"}), "stop", "", Whole),
            (json!({"reasoning": "a draft: {}"}), "length", "", CutOffByThinking),
            (json!({"content": "{\"a"}), "length", "{\"a", CutOffByThinking),
            (json!({"content": thinking}), "length", &thinking, CutOffByThinking),
            (json!({"content": babble}), "length", &babble, CutOff),
            (json!({"refusal": "I cannot"}), "stop", "", Filtered),
            (Value::Null, "content_filter: OTHER", "", Filtered),
            (Value::Null, "length", "", CutOffByThinking),
            (Value::Null, "stop", "", NoMessage),
            (json!({"content": null}), "", "", NoMessage),
            (json!({"content": null}), "stop", "", Whole),
        ];
        for (message, finish, text, ending) in cases {
            let body = json!({"choices": [{"message": message, "finish_reason": finish}]});
            let completion = Completion::read(&body.to_string(), 20).unwrap();
            assert_eq!((completion.text.as_str(), completion.ending), (text, ending), "{body}");
        }
    }

    #[test]
    fn thinking_is_counted_where_only_the_total_has_it() {
        let body =
            r#"{"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 90}}"#;
        assert_eq!(Completion::read(body, 256).unwrap().completion_tokens, 80);
    }
}
