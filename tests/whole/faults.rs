//! A failing endpoint ends in a clear error, never in a result.

use std::time::Duration;

use serde_json::json;
use tokio::net::TcpSocket;

use crate::support::process::{INFERENCE, Ran, Sandbox, finish, signal};
use crate::support::stand_in::{Call, Reply, StandIn};
use crate::support::{assert_has, eventually};

const ONE_CALL: &str = "--task task_easy --steps 1 --mock-specialists";

#[track_caller]
fn assert_all_aborted(ran: &Ran, episodes: usize) {
    assert_eq!(ran.lines("[START]").len(), episodes);
    assert_eq!(
        ran.lines("[END]"),
        vec!["[END] success=false steps=0 score=0.0010 rewards="; episodes]
    );
}

#[tokio::test]
async fn a_final_refusal_ends_the_run_at_once() {
    let cases = [
        (401, json!({"error": "Unauthorized"}), "401: Unauthorized (check API_KEY)"),
        (402, json!({"error": "No credit"}), "402: No credit"),
        (404, json!({"detail": "Not Found"}), "404: Not Found"),
        (
            400,
            json!({"error": {"message": "maximum context length is 9"}}),
            "maximum context length is 9",
        ),
        (
            429,
            json!({"error": {"message": "Spent", "code": "insufficient_quota"}}),
            "insufficient_quota",
        ),
    ];
    for (status, body, cause) in cases {
        // The others hang, so a run that waited for them would time the test out.
        let script = move |call: &Call| {
            if call.is_news() {
                Reply::with(status, body.clone())
            } else {
                call.answer().after(600_000)
            }
        };
        let model = StandIn::start(script).await;
        assert_all_aborted(&model.sandbox().inference("--text-only").await.failed(1, cause), 3);
        assert!(model.take_calls().iter().all(|call| call.attempt == 0));
    }
}

#[tokio::test]
async fn a_refused_connection_ends_the_run_at_once() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://user:password@{}", not_listening.local_addr().unwrap());
    let sandbox = Sandbox::new().with("API_BASE_URL", &url);
    for args in ["--text-only".to_owned(), format!("--mock --env-url {url}")] {
        let ran = sandbox.inference(&args).await.failed(1, "cannot be reached: Connection refused");
        assert_all_aborted(&ran, 3);
        assert!(!ran.err.contains("trying again") && !ran.err.contains("password"), "{}", ran.err);
    }
}

#[tokio::test]
async fn passing_faults_are_retried_and_retry_after_is_honoured() {
    let model = StandIn::start(|call| match call.attempt {
        0 => Reply::error(429, "slow down").retry_after("1.5"),
        1 => Reply::error(503, "loading"),
        2 => Reply::with(200, json!("<html>")),
        _ => call.answer(),
    })
    .await;
    assert_has(model.sandbox().inference(ONE_CALL).await.ok().out, "action=buy(1)");
    let calls = model.take_calls();
    assert_eq!(calls.len(), 4);
    assert!(calls[1].at - calls[0].at >= Duration::from_millis(1500));
    assert!(calls[3].at - calls[2].at >= Duration::from_secs(1), "the waits double");
}

#[tokio::test]
async fn a_fault_that_does_not_pass_is_an_error() {
    let cases: [(fn() -> Reply, _, _); 3] = [
        (|| Reply::error(500, "broken"), "500: broken", 2),
        (|| Reply::error(500, "").after(600_000), "timed out", 2),
        (
            || Reply::error(429, "later").retry_after("Fri, 01 Jan 2100 00:00:00 GMT"),
            "Retry-After",
            1,
        ),
    ];
    for (reply, cause, calls) in cases {
        let model = StandIn::start(move |_| reply()).await;
        let ran = model
            .sandbox()
            .inference(&format!("{ONE_CALL} --retries 1 --timeout 2"))
            .await
            .failed(1, cause);
        assert_all_aborted(&ran, 1);
        assert_eq!(model.take_calls().len(), calls);
    }
}

#[tokio::test]
async fn calls_in_flight_are_bounded() {
    let model = StandIn::start(|call| call.answer().after(100)).await;
    model.sandbox().inference("--steps 1 --text-only --max-in-flight 4").await.ok();
    assert_eq!((model.take_calls().len(), model.most_in_flight()), (24, 4));
}

#[tokio::test]
async fn episodes_run_side_by_side_and_print_in_order() {
    let model = StandIn::start(|call| {
        call.answer().after(if call.prompt().contains("AAPL") { 300 } else { 0 })
    })
    .await;
    let together = model.sandbox().inference("--steps 2 --text-only").await.ok();
    assert_has(model.take_calls().iter().rfind(|call| call.is_news()).unwrap().prompt(), "AAPL");
    assert_eq!(
        together.out,
        model.sandbox().inference("--steps 2 --text-only --concurrency 1").await.ok().out
    );
}

#[tokio::test]
async fn ctrl_c_ends_the_block_and_keeps_the_results() {
    let model = StandIn::start(|call| {
        call.answer().after(if call.prompt().contains("Day 2") { 600_000 } else { 0 })
    })
    .await;
    let sandbox = model.sandbox();
    let child = sandbox
        .command(INFERENCE, "--task task_easy --mock-specialists --output out.json")
        .spawn()
        .unwrap();
    eventually("day 2", async || {
        model.take_calls().iter().any(|call| call.prompt().contains("Day 2"))
    })
    .await;
    signal(&child, "INT").await;
    let ran = finish(child).await.failed(130, "interrupted");
    assert_has(ran.out.lines().last().unwrap(), "[END] success=false steps=1 score=0.0010");
    assert_has(sandbox.read("out.json"), "\"finished\": false");
    sandbox.write("log", ran.out);
    assert_has(sandbox.stocker("replay log").await.ok().out, "aborted");
}

#[tokio::test]
async fn a_rate_limit_lowers_the_calls_in_flight_and_uses_up_no_retry_while_others_get_through() {
    let model = StandIn::start(|call| match call.in_flight {
        // The first outlast a retry, and no answer yet shows that calls get through.
        0..3 => call.answer().after(if call.number < 3 { 2000 } else { 30 }),
        // The first refusals come back together, so that one halving is not enough.
        _ => Reply::error(429, "too many at once").after(if call.number < 21 { 300 } else { 0 }),
    })
    .await;
    model.sandbox().inference("--steps 5 --text-only --retries 1").await.all_answered(15);
    let refused = model.take_calls().iter().filter(|call| call.in_flight >= 3).count();
    assert!((1..60).contains(&refused), "{refused} of the calls for 120 answers were refused");
}

#[tokio::test]
async fn patience_is_for_a_rate_limit_or_a_server_that_has_answered() {
    let flags = "--task task_easy --steps 2 --mock-specialists --retries 0 --patience 50";
    for (status, failing, survives) in [(503, 1..4, true), (429, 0..3, true), (503, 0..3, false)] {
        let model = StandIn::start(move |call| match failing.contains(&call.number) {
            true => Reply::error(status, "not now"),
            false => call.answer(),
        })
        .await;
        let ran = model.sandbox().inference(flags).await;
        let _ = if survives { ran.all_answered(2) } else { ran.failed(1, "503: not now") };
    }
}

#[tokio::test]
async fn an_outage_that_outlasts_the_patience_is_an_error_and_never_an_abstention() {
    let outages = [
        (503, json!({"error": "down"})),
        (200, json!({"choices": []})),
        (200, json!({"choices": [{"message": {"content": null}, "finish_reason": null}]})),
        (200, json!({"choices": [{"message": {"content": ""}, "finish_reason": "error"}]})),
        (200, json!({"error": {"message": "down", "code": 502}})),
    ];
    for (status, body) in outages {
        let model = StandIn::start(move |call| match call.number {
            0..8 => call.answer(),
            _ => Reply::with(status, body.clone()),
        })
        .await;
        let flags = "--task task_easy --text-only --retries 0 --patience 0.5";
        let ran = model.sandbox().inference(flags).await.failed(1, "error: the model endpoint");
        assert_eq!((ran.councils().len(), ran.row("total")[2]), (1, "0"));
    }
}

#[tokio::test]
async fn an_outage_of_the_adapter_alone_is_an_error_too() {
    let model = StandIn::start(|call| match call.body["model"] == "tuned" {
        true => Reply::with(200, json!({"choices": []})),
        false => call.answer(),
    })
    .await;
    let flags = "--task task_easy --text-only --moderator-lora tuned --retries 0";
    assert_all_aborted(
        &model.sandbox().inference(flags).await.failed(1, "no choice with a message"),
        1,
    );
}

#[tokio::test]
async fn a_rate_limit_that_lets_nothing_through_ends_the_run() {
    let model = StandIn::start(|_| Reply::error(429, "never")).await;
    let flags = "--text-only --retries 1 --patience 0.5";
    assert_all_aborted(&model.sandbox().inference(flags).await.failed(1, "429: never"), 3);
}
