//! Publishers' text, as it is stored.

use html_escape::decode_html_entities;

/// For a source or a label that is not given. Nothing is made up in its place.
pub(crate) const UNKNOWN: &str = "unknown";

/// With HTML's entities decoded, and one kind of line end.
pub(crate) fn cleaned(text: &str) -> String {
    // Feeds that pass text on often escape it once more.
    decode_html_entities(&decode_html_entities(text))
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .trim()
        .to_owned()
}

/// What NewsAPI and Reddit leave in the place of a text that was taken down.
pub(crate) fn is_withdrawn(text: &str) -> bool {
    ["[removed]", "[deleted]", "[deleted by user]", "[ removed by reddit ]"]
        .iter()
        .any(|mark| mark.eq_ignore_ascii_case(text))
}

/// Empty if it only repeats the headline.
pub(crate) fn summary_beside(headline: &str, summary: &str) -> String {
    Some(cleaned(summary)).filter(|summary| summary != headline).unwrap_or_default()
}
