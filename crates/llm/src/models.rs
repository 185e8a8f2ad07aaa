//! The server's list of models. Many list less than they serve, or spell the names differently.

use serde_json::Value;
use stocker_text::{clip, one_line};

use crate::error::CallError;

const MOST_NAMES_SHOWN: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ModelList(Vec<ListedModel>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ListedModel {
    id: String,
    owner: Option<String>,
    /// vLLM gives the folder that an adapter was loaded from.
    pub root: Option<String>,
}

impl ModelList {
    pub fn read(body: &str) -> Option<Self> {
        let reply: Value = serde_json::from_str(body).ok()?;
        let model = |entry: &Value| {
            let text = |key: &str| entry[key].as_str().map(str::to_owned);
            Some(ListedModel { id: text("id")?, owner: text("owned_by"), root: text("root") })
        };
        Some(Self(
            reply["data"].as_array().or(reply.as_array())?.iter().filter_map(model).collect(),
        ))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn find(&self, name: &str) -> Option<&ListedModel> {
        self.0.iter().find(|model| model.answers_to(name))
    }

    pub fn names(&self) -> Vec<String> {
        let shown =
            self.0.iter().take(MOST_NAMES_SHOWN).map(|model| one_line(&clip(&model.id, 200)));
        let more = self.0.len().saturating_sub(MOST_NAMES_SHOWN);
        shown.chain((more > 0).then(|| format!("and {more} more"))).collect()
    }

    /// The error for a `name` that it lacks.
    pub fn lacks(&self, name: &str, refusal: Option<CallError>) -> CallError {
        let (name, refusal) = (name.to_owned(), refusal.map(Box::new));
        CallError::NotListed { name, listed: self.names(), refusal }
    }
}

impl ListedModel {
    /// Ollama lists `name:latest` for `name`, Gemini `models/name`, and Hugging Face's router `name`
    /// for `name:provider`.
    fn answers_to(&self, name: &str) -> bool {
        self.id == name
            || self.id.strip_suffix(":latest") == Some(name)
            || self.id.strip_prefix("models/") == Some(name)
            || name.rsplit_once(':').is_some_and(|(model, _)| model == self.id)
    }

    /// Ollama runs on it too, and gives `library` as the owner of a name without one.
    pub fn runs_on_llama_cpp(&self) -> bool {
        matches!(self.owner.as_deref(), Some("llamacpp" | "library"))
            || self.id.ends_with(":latest")
    }
}
