//! `--policy tools`. `tests/python/test_tools.py` holds its transcript to training's.

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::stand_in::{Call, Reply, StandIn};

const RUN: &str = "eval --task sim_easy --steps 4 --episodes 2 --policy tools";
const BUY: &str = r#"{"side": "buy", "quantity": 1}"#;

fn calling(calls: &[(&str, &str)]) -> Reply {
    let call = |(name, arguments): &(&str, &str)| json!({"id": "7", "type": "function", "function": {"name": name, "arguments": arguments}, "signature": "s"});
    let calls: Vec<_> = calls.iter().map(call).collect();
    Reply::choice(json!({"content": null, "tool_calls": calls}), "tool_calls")
}

fn turn(call: &Call) -> usize {
    call.body["messages"].as_array().unwrap().len() / 2
}

fn figures(summary: &Value) -> &Value {
    &summary["policies"][2]
}

#[tokio::test]
async fn an_adapter_plays_whole_episodes_and_a_second_run_comes_from_the_cache() {
    let model = StandIn::start(|_| calling(&[("trade", BUY)])).await;
    let sandbox = model.sandbox();
    sandbox.stocker(&format!("{RUN}:tuned --out first")).await.ok();
    sandbox.stocker(&format!("{RUN}:tuned --out second")).await.ok();
    let calls = model.take_calls();
    assert_eq!(calls.len(), 8);
    assert!(calls.iter().all(|call| call.body["model"] == "tuned" && !call.has("response_format")));
    let later = &calls.iter().find(|call| turn(call) == 1).unwrap().body["messages"];
    assert_eq!([&later[1]["tool_calls"][0]["signature"], &later[2]["tool_call_id"]], ["s", "7"]);
    let (first, second) = (sandbox.json("first/summary.json"), sandbox.json("second/summary.json"));
    assert_eq!([&figures(&first)["hold_share"], &figures(&first)["abstention_share"]], [0.0, 0.0]);
    assert_eq!(figures(&first)["mean_return"], figures(&second)["mean_return"]);
    let identity = &sandbox.json("first/manifest.json")["models"]["tools:tuned"];
    assert_eq!(identity["adapter_revision"], "out/v1");
}

#[tokio::test]
async fn the_steps_that_a_model_leaves_are_named_as_abstentions() {
    let model = StandIn::start(|call| match turn(call) {
        0 => calling(&[("trade", BUY)]),
        _ => call.say("That will do."),
    })
    .await;
    let sandbox = model.sandbox();
    sandbox.stocker(&format!("{RUN} --out run")).await.ok();
    let summary = sandbox.json("run/summary.json");
    assert_eq!(figures(&summary)["moderator_abstention_share"], 0.75);
    assert_has(&summary["warnings"], "ended its turn without a tool call");
}

#[tokio::test]
async fn a_model_that_never_trades_is_not_asked_for_ever() {
    let model = StandIn::start(|_| calling(&[("get_market", ""), ("trade", "{not json")])).await;
    let ran = model.sandbox().stocker(&format!("{RUN} --out run")).await;
    ran.failed(1, "8 times in turn without a trade");
    let calls = model.take_calls();
    assert_eq!(calls.len(), 16);
    assert_has(calls[15].prompt(), "the arguments must be a JSON object");
}

#[tokio::test]
async fn a_chat_that_outgrows_the_context_ends_its_episode_and_not_the_run() {
    let model = StandIn::start(|call| match turn(call) {
        0..3 => calling(&[("trade", BUY)]),
        _ => Reply::error(400, "This model's maximum context length is 2048 tokens."),
    })
    .await;
    let sandbox = model.sandbox();
    sandbox.stocker(&format!("{RUN} --out run")).await.ok();
    let summary = sandbox.json("run/summary.json");
    assert_eq!(figures(&summary)["moderator_abstention_share"], 0.25);
    assert_has(&summary["warnings"], "outgrew the model's context");
}

#[tokio::test]
async fn an_argument_that_was_not_declared_is_refused_as_in_training() {
    let model =
        StandIn::start(|_| calling(&[("trade", r#"{"side": "hold", "metadata": {}}"#)])).await;
    model.sandbox().stocker(&format!("{RUN} --out run")).await.failed(1, "without a trade");
    assert_has(model.take_calls()[15].prompt(), "unexpected keyword argument 'metadata'");
}

#[tokio::test]
async fn calls_beyond_the_last_step_change_nothing() {
    let model = StandIn::start(|_| calling(&[("trade", BUY); 9])).await;
    let sandbox = model.sandbox();
    sandbox.stocker(&format!("{RUN} --out run")).await.ok();
    assert_eq!(model.take_calls().len(), 2);
    assert_has(sandbox.read("run/journal.jsonl"), r#""orders":[1,1,1,1]"#);
}

#[tokio::test]
async fn a_server_that_refuses_a_return_type_is_sent_none_and_the_user_is_told() {
    let model = StandIn::start(|call| match call.body["tools"][0]["function"].get("return") {
        Some(_) => Reply::error(400, "Invalid JSON payload received. Unknown name \"return\""),
        None => calling(&[("trade", BUY)]),
    })
    .await;
    let ran = model.sandbox().stocker(&format!("{RUN} --out run")).await.ok();
    assert_has(ran.err, "unlike in training");
}

#[tokio::test]
async fn an_outage_is_an_error_and_history_before_the_cutoff_is_refused() {
    let model = StandIn::start(|_| Reply::error(401, "no")).await;
    let sandbox = model.sandbox();
    sandbox.stocker(&format!("{RUN} --out run")).await.failed(1, "401");
    let early = "eval --task task_easy --policy tools --model-cutoff 2024-01-01 --out early";
    sandbox.stocker(early).await.failed(1, "before the model's cutoff");
}
