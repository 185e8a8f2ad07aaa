//! What a model that plays with tools is told, in the very form that TRL gives it in training.

use serde_json::{Map, Value, json};
use stocker_env::{Game, Observation, Tool};

/// The user's message: the task, the episode's `description`, and the account as a trade shows it.
pub(super) fn opening<G: Game>(description: &str, seen: &Observation<G>) -> String {
    let toolbox = G::toolbox();
    let look = toolbox.views.first().map_or("a tool", |view| view.name);
    let (goal, step, account) = (toolbox.goal, toolbox.step, (toolbox.after_trade.1)(seen, false));
    format!(
        "{goal} Call {look} when you want to look, and trade once for each {step} until it answers \
         that the episode is done.\n\n{description}\n{account}"
    )
}

/// TRL makes this from a method's type hints, so it has no bounds, and every argument is optional.
pub(super) fn declaration(tool: &Tool) -> Value {
    let arguments: Map<_, _> =
        arguments_of(tool).map(|(name, field)| (name.clone(), argument(field))).collect();
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": {"type": "object", "properties": arguments},
            "return": {"type": "string"},
        },
    })
}

/// The methods that are trained on take no `metadata`.
pub(super) fn arguments_of(tool: &Tool) -> impl Iterator<Item = (&String, &Value)> {
    let fields = tool.input_schema["properties"].as_object().into_iter().flatten();
    fields.filter(|(name, _)| *name != "metadata")
}

fn argument(field: &Value) -> Value {
    let kind = field["type"].get(0).unwrap_or(&field["type"]);
    let mut argument = json!({"type": kind});
    for key in ["enum", "additionalProperties"] {
        if let Some(value) = field.get(key) {
            argument[key] = value.clone();
        }
    }
    if kind == "array" {
        let value = json!({"type": ["number", "string"]});
        argument["items"] = json!({"type": "object", "additionalProperties": value});
    }
    argument["nullable"] = true.into();
    argument["description"] = field["description"].clone();
    argument
}

/// TRL shows a tool's failure as Python prints a dict.
pub(super) fn failure(message: &str) -> String {
    let quote = if message.contains('\'') && !message.contains('"') { "\"" } else { "'" };
    let escaped = message.replace('\\', r"\\").replace(quote, &format!(r"\{quote}"));
    format!("{{'error': {quote}{}{quote}}}", escaped.replace('\n', r"\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_quoted_as_python_quotes_it() {
        assert_eq!(failure("no"), "{'error': 'no'}");
        assert_eq!(failure("it's"), r#"{'error': "it's"}"#);
        assert_eq!(failure("it's \"a\\\"\n"), r#"{'error': 'it\'s "a\\"\n'}"#);
    }
}
