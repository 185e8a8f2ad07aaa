//! `--trace` shows what was sent and what came back.

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::stand_in::{Call, Reply, StandIn, VOTE};

const RUN: &str = "--task task_easy --steps 1 --trace logs/trace.jsonl";

fn lines(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("logs/trace.jsonl").lines().map(|line| line.parse().unwrap()).collect()
}

#[tokio::test]
async fn every_request_and_raw_reply_is_there_and_no_key() {
    let model = StandIn::start(|call| match call.attempt {
        0 if call.is_news() => Reply::error(503, &format!("busy\u{2028}{:?}", call.authorization)),
        1 if call.is_news() => call.say("No idea"),
        _ => call.answer(),
    })
    .await;
    let sandbox = model.sandbox().with("API_KEY", "secret-0123456789");
    sandbox.inference(RUN).await.ok();
    let (calls, lines) = (model.take_calls(), lines(&sandbox));
    assert_eq!((calls.len(), lines.len()), (10, 10));
    assert!(calls.iter().all(|call| lines.iter().any(|line| line["request"] == call.body)));
    let news: Vec<_> = lines.iter().filter(|line| line["role"] == "news").collect();
    assert_eq!(news.iter().map(|line| &line["status"]).collect::<Vec<_>>(), [503, 200, 200]);
    assert_eq!(
        [&news[0]["subject"], &news[0]["format_version"]],
        [&json!("AAPL 2018-07-02"), &json!(1)]
    );
    assert_has(&news[0]["reply"], "Bearer [redacted]");
    assert_has(&news[1]["reply"], "No idea");
    assert!(!sandbox.read("logs/trace.jsonl").contains("secret"));
}

#[tokio::test]
async fn a_dry_run_and_a_cached_one_show_their_prompts_too() {
    let sandbox = StandIn::start(Call::answer).await.sandbox();
    for flag in ["--dry-run", "", ""] {
        sandbox.inference(&format!("{RUN} {flag}")).await.ok();
    }
    let lines = lines(&sandbox);
    let sources: Vec<_> = lines.iter().map(|line| &line["source"]).collect();
    assert_eq!(sources, [&["unsent"; 7][..], &["server"; 8], &["cache"; 8]].concat());
    let news: Vec<_> = lines.iter().filter(|line| line["role"] == "news").collect();
    assert!(news.iter().all(|line| line["request"] == news[1]["request"]));
    assert_eq!(news[2]["reply"], VOTE);
}

#[tokio::test]
async fn a_trace_that_cannot_be_had_is_refused_before_any_call() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    sandbox.write("logs", "a file");
    sandbox.inference(RUN).await.failed(1, "--trace: cannot write logs/trace.jsonl");
    sandbox.inference("--mock --trace t").await.failed(1, "--mock cannot go with");
    assert!(model.take_calls().is_empty());
}
