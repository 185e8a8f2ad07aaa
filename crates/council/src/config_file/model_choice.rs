//! Reads the keys that choose a role's model, its server, its key and its extra fields.

use serde_json::{Number, Value};
use stocker_llm::{own_variable, secrets_in};
use stocker_net::{Secret, web_url};
use toml::Spanned;

use super::mistake::{Mistake, NO_KEYS, names_a_key};
use super::tables::{Key, ModelKeys};
use crate::config::ModelChoice;

/// Stocker's reading of a reply depends on these.
const OWN_FIELDS: [&str; 9] = [
    "model",
    "messages",
    "response_format",
    "stream",
    "stream_options",
    "n",
    "tools",
    "tool_choice",
    "lora_request",
];

pub(super) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// `keys` change `common`. Without `variables`, the role is not in use, and needs no key.
pub(super) fn choose(
    keys: ModelKeys<'_>,
    common: &ModelChoice,
    variables: Option<Variables<'_>>,
) -> Result<ModelChoice, Mistake> {
    let mut choice = common.clone();
    choice.model = name("model", keys.model)?.or(choice.model);
    if let Some(given) = keys.base_url {
        let wrong = "base_url must be an http or https URL, such as http://localhost:8000/v1";
        let url = web_url(given.get_ref()).ok_or_else(|| Mistake::at(given, wrong))?;
        let is_in_the_query = url.query_pairs().any(|(name, _)| names_a_key(&name));
        if is_in_the_query || secrets_in(&url).next().is_some() || !url.username().is_empty() {
            return Err(Mistake::at(given, NO_KEYS));
        }
        choice.base_url = Some(given.get_ref().clone());
        // A key goes only to the server that it was named for.
        if choice.server() != common.server() {
            choice.key = None;
        }
        let providers = own_variable(given.get_ref()).and_then(|name| variables?(name));
        choice.providers_key = providers.and_then(|key| Secret::new(&key));
    }
    if let Some((variable, variables)) = keys.key_variable.as_ref().zip(variables) {
        choice.key = Some(key_in(variable, variables)?);
    }
    for (field, value) in keys.request {
        let field = if field == "max_completion_tokens" { "max_tokens" } else { field };
        choice.request.insert(field.to_owned(), request_field(field, value)?);
    }
    Ok(choice)
}

pub(super) fn name(key: &str, value: &Key<String>) -> Result<Option<String>, Mistake> {
    match value {
        Some(blank) if blank.get_ref().trim().is_empty() => {
            Err(Mistake::at(blank, format!("{key} is empty")))
        }
        _ => Ok(value.as_ref().map(|name| name.get_ref().clone())),
    }
}

fn key_in(variable: &Spanned<String>, variables: Variables<'_>) -> Result<Secret, Mistake> {
    let name = variable.get_ref();
    // Anything else may be the key itself, and is not repeated.
    let is_plainly_a_name = name.len() <= 40
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    match variables(name).and_then(|key| Secret::new(&key)) {
        Some(key) if key.bearer().is_ok() => Ok(key),
        Some(_) => Err(format!("{name} holds characters that an HTTP header cannot carry")),
        None if is_plainly_a_name => Err(format!("the variable {name} is not set")),
        None => Err(format!("key_variable names no variable that is set; {NO_KEYS}")),
    }
    .map_err(|problem| Mistake::at(variable, problem))
}

fn request_field(field: &str, given: &Spanned<toml::Value>) -> Result<Value, Mistake> {
    let value = json_of(given.get_ref());
    let is_a_limit =
        |value: &Value| value.as_u64().is_some_and(|n| (1..=u32::MAX.into()).contains(&n));
    let problem = match (field, value) {
        _ if holds_a_key(field, given.get_ref()) => return Err(Mistake::at(given, NO_KEYS)),
        _ if OWN_FIELDS.contains(&field) => "is set by Stocker itself",
        ("extra_body", _) => "is a client library's name; put its fields in request itself",
        (_, None) => "holds a date, nan or inf, which JSON cannot",
        ("temperature", Some(value)) if !value.as_f64().is_some_and(|number| number >= 0.0) => {
            "must be a number, 0 or more"
        }
        ("max_tokens", Some(value)) if !is_a_limit(&value) => "must be a whole number, 1 or more",
        ("reasoning_effort", Some(value)) if !value.is_string() => "must be a word such as \"low\"",
        (_, Some(value)) => return Ok(value),
    };
    Err(Mistake::at(given, format!("request.{field} {problem}")))
}

fn holds_a_key(field: &str, value: &toml::Value) -> bool {
    names_a_key(field)
        || match value {
            toml::Value::Table(table) => {
                table.iter().any(|(field, value)| holds_a_key(field, value))
            }
            toml::Value::Array(items) => items.iter().any(|item| holds_a_key(field, item)),
            _ => false,
        }
}

fn json_of(value: &toml::Value) -> Option<Value> {
    Some(match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => (*number).into(),
        toml::Value::Float(number) => Number::from_f64(*number)?.into(),
        toml::Value::Boolean(truth) => (*truth).into(),
        toml::Value::Datetime(_) => return None,
        toml::Value::Array(items) => items.iter().map(json_of).collect::<Option<_>>()?,
        toml::Value::Table(table) => table
            .iter()
            .map(|(key, value)| Some((key.clone(), json_of(value)?)))
            .collect::<Option<_>>()?,
    })
}
