//! Reply schemas, as servers compile them into grammars.
//!
//! No one schema of listed numbers suits both of the common compilers. xgrammar, in vLLM and SGLang,
//! spells a listed zero only as `0`, so a model that writes `0.` must go on to 0.1 or more. A range
//! from 0 to 0 beside the list mends that. But llama.cpp, in Ollama too, ignores the bounds of a
//! range and then allows any number, while it spells the listed zero `0.0`.

use serde_json::{Value, json};

use crate::answer::{number, objects};

/// Strict mode wants every property required, and no others allowed.
pub fn closed_object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub(crate) fn lists_a_zero(schema: &Value) -> bool {
    lists_with_zero(schema).next().is_some()
}

/// `schema` with a range from 0 to 0 beside each list of numbers that holds a zero.
pub(crate) fn with_range_for_zero(schema: &Value) -> Value {
    let mut widened = schema.clone();
    for (name, _) in lists_with_zero(schema) {
        let property = &mut widened["properties"][name];
        let zero = json!({"type": "number", "minimum": 0, "maximum": 0});
        *property = json!({"anyOf": [property.take(), zero]});
    }
    widened
}

/// Whether `reply` has a number that is not on such a list, and so shows that bounds are ignored.
pub(crate) fn strays_from_a_list(schema: &Value, reply: &str) -> bool {
    objects(reply).iter().any(|object| {
        lists_with_zero(schema)
            .any(|(name, list)| number(object, name).is_some_and(|given| !list.contains(&given)))
    })
}

fn lists_with_zero(schema: &Value) -> impl Iterator<Item = (&str, Vec<f64>)> {
    schema["properties"].as_object().into_iter().flatten().filter_map(|(name, property)| {
        let list: Vec<_> = property["enum"].as_array()?.iter().filter_map(Value::as_f64).collect();
        (property["type"] == "number" && list.contains(&0.0)).then_some((name.as_str(), list))
    })
}
