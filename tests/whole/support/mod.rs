pub mod archives;
pub mod process;
pub mod server;
pub mod stand_in;

use std::time::Duration;

/// Long enough for a busy machine. A test waits this long only when it is about to fail.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, polling)
        .await
        .unwrap_or_else(|_| panic!("never happened: {what}"));
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
