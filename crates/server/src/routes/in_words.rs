use serde_json::Value;

/// A JSON Schema in a few words, such as `list of Headline` or `number or null`.
pub(super) fn type_in_words(schema: &Value) -> String {
    let either = |options: &[Value], words: fn(&Value) -> String| {
        options.iter().map(words).collect::<Vec<_>>().join(" or ")
    };
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.rsplit('/').next().unwrap_or_default().to_owned();
    }
    if let Some(values) = schema["enum"].as_array() {
        return either(values, Value::to_string);
    }
    if let Some(value) = schema.get("const") {
        return value.to_string();
    }
    match (&schema["type"], schema["anyOf"].as_array().or(schema["oneOf"].as_array())) {
        (Value::String(kind), _) if kind == "array" => {
            format!("list of {}", type_in_words(&schema["items"]))
        }
        (Value::String(kind), _) if kind == "object" && schema["required"].is_array() => {
            let keys =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            format!("{{{}}}", keys.collect::<Vec<_>>().join(", "))
        }
        (Value::String(kind), _) => kind.clone(),
        (Value::Array(kinds), _) => {
            either(kinds, |kind| kind.as_str().unwrap_or_default().to_owned())
        }
        (_, Some(options)) => either(options, type_in_words),
        (_, None) => "any".to_owned(),
    }
}
