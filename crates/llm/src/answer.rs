//! Finds a model's JSON answer in whatever surrounds it.

use serde_json::{Deserializer, Map, Value};

use crate::json::mend;

const THOUGHT_MARKERS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<|channel>", "<channel|>"),
];

pub type Object = Map<String, Value>;

/// Why a reply holds no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub &'static str);

impl Unreadable {
    pub const CUT_OFF: Self = Self("the reply ran into its token limit");
    pub const FILTERED: Self = Self("a content filter blocked the prompt or its reply");
    pub const EMPTY: Self = Self("the server answers other prompts, and gives this one no message");
}

/// The one answer that `read` finds among the reply's objects, with the object that gave it.
pub fn find_answer<T: PartialEq>(
    reply: &str,
    read: impl Fn(&Object) -> Result<T, Unreadable>,
) -> Result<(T, Object), Unreadable> {
    let mut found = Err(Unreadable("the reply has no whole JSON object"));
    for object in objects(reply) {
        match (&found, read(&object)) {
            (Err(_), next) => found = next.map(|answer| (answer, object)),
            (Ok((first, _)), Ok(next)) if *first != next => {
                return Err(Unreadable("the reply has two different answers"));
            }
            (Ok(_), _) => {}
        }
    }
    found
}

/// The outermost JSON objects that stand outside thought blocks.
pub(crate) fn objects(reply: &str) -> Vec<Object> {
    let (mended, mut objects) = (mend(reply), Vec::new());
    let mut text = mended.as_str();
    while let Some(start) = text.find(['{', '<']) {
        text = &text[start..];
        let length = if text.starts_with('{') {
            let mut stream = Deserializer::from_str(text).into_iter();
            match stream.next() {
                Some(Ok(object)) => {
                    objects.push(object);
                    stream.byte_offset()
                }
                // What lies inside a broken or cut-off object is not the answer. Mended text is
                // one line, so the column is the offset.
                Some(Err(error)) if !error.is_eof() => error.column().saturating_sub(1).max(1),
                _ => text.len(),
            }
        } else if let Some((_, end)) =
            THOUGHT_MARKERS.iter().find(|(open, _)| text.starts_with(open))
        {
            text.find(end).map_or(text.len(), |at| at + end.len())
        } else {
            // Some chat templates open the thought themselves, so that only its end is in the reply.
            if THOUGHT_MARKERS.iter().any(|(_, end)| text.starts_with(end)) {
                objects.clear();
            }
            1
        };
        text = &text[text.ceil_char_boundary(length)..];
    }
    objects
}

pub(crate) fn has_a_thought(reply: &str) -> bool {
    THOUGHT_MARKERS.iter().any(|(open, end)| reply.contains(open) || reply.contains(end))
}

/// The value of a key in any case.
pub fn field<'a>(object: &'a Object, name: &str) -> Option<&'a Value> {
    object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// A finite number, which may stand in quotes.
pub fn number(object: &Object, name: &str) -> Option<f64> {
    let value = field(object, name)?;
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|n| n.is_finite())
}
