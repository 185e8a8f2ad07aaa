//! One question to a model, apart from how it travels.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub system: Option<String>,
    pub user: String,
    pub png: Option<Arc<[u8]>>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    /// The JSON Schema of the reply, or null if it may be anything.
    pub schema: Value,
    /// With it, the reply is the model's whole message, as JSON.
    pub tool_use: Option<ToolUse>,
}

/// What a prompt has if the model may call tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ToolUse {
    /// As OpenAI's API declares them.
    pub tools: Vec<Value>,
    /// The calls and their results so far, which follow the user's message.
    pub messages: Vec<Value>,
}

impl Prompt {
    /// All that the model is to read, but for an image and the tools' declarations.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let later = self.tool_use.iter().flat_map(|used| &used.messages);
        let later = later.filter_map(|message| message["content"].as_str());
        self.system.as_deref().into_iter().chain([self.user.as_str()]).chain(later)
    }
}

/// Who a prompt is put to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub model: String,
    pub adapter: Option<String>,
    pub adapter_revision: Option<String>,
    pub reasoning_effort: Option<String>,
    /// Stands for a server that was named for it, since two may give different models one name.
    pub server: Option<String>,
    /// More fields of the body, such as `top_p`. They are never left out.
    pub extra_fields: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The asker's name for this kind of question. It is also the name of the reply's schema.
    pub role: String,
    /// What the question is about, for the trace.
    pub subject: String,
    pub prompt: Prompt,
    pub target: Target,
    /// Where the reply is kept, under a cache's folder.
    pub cache_file: PathBuf,
}

/// Something that a prompt had, and that an answer to it was made without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    Image,
    Schema,
    Temperature,
    /// The system message's text opened the user's message instead.
    SystemRole,
    /// It was sent, but the count of tokens suggests that the server dropped it.
    UnseenImage,
    /// The count of tokens suggests that the server cut the prompt.
    PartOfPrompt,
}

pub type Omissions = BTreeSet<Omission>;

impl Target {
    /// Servers choose an adapter by the request's `model`.
    pub fn served_name(&self) -> &str {
        self.adapter.as_deref().unwrap_or(&self.model)
    }
}

impl Request {
    /// Differs whenever anything differs that could change the answer.
    pub fn fingerprint(&self) -> String {
        self.fingerprint_without(&Omissions::new())
    }

    pub(crate) fn fingerprint_without(&self, left_out: &Omissions) -> String {
        let Prompt { system, user, png, max_tokens, temperature, schema, tool_use } = &self.prompt;
        let Target { model, adapter, adapter_revision, reasoning_effort, server, extra_fields } =
            &self.target;
        let image = png.as_deref().filter(|_| !left_out.contains(&Omission::Image)).map(sha256);
        let mut parts = vec![
            json!(model),
            json!(adapter),
            json!(adapter_revision),
            json!(system),
            json!(user),
            json!(image),
            json!(max_tokens),
            json!(temperature),
            json!(schema),
        ];
        // Stored caches are keyed by those nine, so a further part is there only if it is in use.
        parts.extend(reasoning_effort.iter().map(|effort| json!({"reasoning_effort": effort})));
        parts.extend(tool_use.iter().map(|used| json!({"tool_use": used})));
        parts.extend(server.iter().map(|server| json!({"server": server})));
        parts.extend((!extra_fields.is_empty()).then(|| json!({"extra_fields": extra_fields})));
        parts.extend((!left_out.is_empty()).then(|| json!({"left_out": left_out})));
        sha256(Value::from(parts).to_string().as_bytes())
    }
}

/// The chat that a server is sent, and that a model is trained on.
pub fn messages(system: Option<&str>, user: &str, png: Option<&[u8]>) -> Vec<Value> {
    let content = match png {
        Some(png) => {
            let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png));
            json!([{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": user}])
        }
        None => json!(user),
    };
    let system = system.map(|text| json!({"role": "system", "content": text}));
    system.into_iter().chain([json!({"role": "user", "content": content})]).collect()
}

/// In hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
