//! A chat in which a model calls tools. The council carries its messages, and knows no tool.

use serde_json::{Value, json};
use stocker_llm::{Prompt, ToolUse, Unreadable};

/// Enough for a portfolio's weights. A model that thinks first is given more.
const MAX_TOKENS: u32 = 1024;

/// Why a model that is to play with tools gave no move.
pub(crate) const NO_TOOL_CALL: Unreadable =
    Unreadable("the model ended its turn without a tool call");
pub(crate) const CHAT_TOO_LONG: Unreadable = Unreadable("the chat outgrew the model's context");

#[derive(Clone, Debug)]
pub struct ToolChat {
    opening: String,
    so_far: ToolUse,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    id: Value,
    pub name: String,
    /// `None` if they are no JSON object.
    pub arguments: Option<Value>,
}

impl ToolChat {
    /// `tools` are declared as OpenAI's API has them.
    pub fn new(opening: String, tools: Vec<Value>) -> Self {
        Self { opening, so_far: ToolUse { tools, messages: Vec::new() } }
    }

    pub fn answer(&mut self, call: &ToolCall, result: &str) {
        let message =
            json!({"role": "tool", "tool_call_id": call.id, "name": call.name, "content": result});
        self.so_far.messages.push(message);
    }

    pub(crate) fn prompt(&self) -> Prompt {
        Prompt {
            user: self.opening.clone(),
            max_tokens: MAX_TOKENS,
            temperature: Some(0.0),
            tool_use: Some(self.so_far.clone()),
            ..Prompt::default()
        }
    }

    /// Adds the model's message, and returns its calls. Each must then be answered.
    pub(crate) fn hear(&mut self, message: Value) -> Result<Vec<ToolCall>, Unreadable> {
        let calls = message["tool_calls"].as_array().ok_or(NO_TOOL_CALL)?;
        let calls = calls.iter().map(ToolCall::read).collect();
        self.so_far.messages.push(message);
        Ok(calls)
    }
}

impl ToolCall {
    fn read(call: &Value) -> Self {
        // The API has them as text. Some servers give an object, or nothing for a tool that takes none.
        let arguments = match &call["function"]["arguments"] {
            Value::Null => Some(json!({})),
            Value::String(text) if text.trim().is_empty() => Some(json!({})),
            Value::String(text) => text.parse().ok(),
            other => Some(other.clone()),
        };
        Self {
            id: call["id"].clone(),
            name: call["function"]["name"].as_str().unwrap_or_default().to_owned(),
            arguments: arguments.filter(Value::is_object),
        }
    }
}

pub(crate) fn read_message(reply: &str) -> Result<Value, Unreadable> {
    reply.parse().map_err(|_| Unreadable("the reply has no whole message"))
}
