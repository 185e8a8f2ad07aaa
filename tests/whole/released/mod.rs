//! Every release's programs keep working, and what it stored still opens.
//!
//! Each folder in `tests/released` was recorded from one release's binaries, and is never edited.

pub mod functions;
mod stored;
mod wire;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::functions::options as model_options;

/// Words for people, and what differs from one run or release to the next.
const MAY_CHANGE: [&str; 4] = ["description", "instructions", "timestamp", "version"];

/// Figures that were wrong, whose right values `eval` and `tasks` hold. N steps were taken for N
/// days, and the windows that a stock did not complete were not counted.
const CORRECTED: [&str; 5] = ["annualised_return", "volatility", "sharpe", "sortino", "n_episodes"];

fn releases() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/released");
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = entries.filter(|path| path.join("http.jsonl").exists()).collect();
    assert!(!releases.is_empty());
    releases
}

fn read_json(path: &Path) -> Value {
    std::fs::read_to_string(path).unwrap().parse().unwrap()
}

fn read_lines(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

/// The first thing in `released` that `now` has lost or changed. Keys and list items may be added.
fn first_loss(released: &Value, now: &Value) -> Option<String> {
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => released.iter().find_map(|(key, old)| {
            let loss = match now.get(key) {
                None => Some(" is gone".to_owned()),
                Some(new) if MAY_CHANGE.contains(&key.as_str()) && new.is_string() => None,
                Some(new)
                    if CORRECTED.contains(&key.as_str()) && old.is_number() && new.is_number() =>
                {
                    None
                }
                Some(new) => first_loss(old, new),
            };
            loss.map(|loss| format!(".{key}{loss}"))
        }),
        (Value::Array(released), Value::Array(now)) => {
            let mut rest = now.iter();
            let lost =
                released.iter().position(|old| !rest.any(|new| first_loss(old, new).is_none()))?;
            let loss = now.get(lost).and_then(|new| first_loss(&released[lost], new));
            Some(format!("[{lost}]{}", loss.as_deref().unwrap_or(" is gone")))
        }
        _ => (released != now).then(|| format!(" was {released}, and is {now}")),
    }
}

#[test]
fn only_additions_are_no_loss() {
    let loss = |now: &str| {
        first_loss(
            &r#"{"a": [1, {"b": 2}], "version": "1"}"#.parse().unwrap(),
            &now.parse().unwrap(),
        )
    };
    assert_eq!(loss(r#"{"a": [0, 1, {"b": 2, "c": 3}], "version": "2", "d": 4}"#), None);
    assert_eq!(loss(r#"{"a": [1, {"b": 3}], "version": "1"}"#).unwrap(), ".a[1].b was 2, and is 3");
    assert_eq!(loss(r#"{"a": [1], "version": "1"}"#).unwrap(), ".a[1] is gone");
    assert_eq!(loss(r#"{"a": [1, {"b": 2}]}"#).unwrap(), ".version is gone");
}
