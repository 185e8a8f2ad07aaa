//! A run of abstentions does not pass for a result.

use serde_json::json;

use crate::support::assert_has;
use crate::support::stand_in::{Call, Reply, StandIn};

#[tokio::test]
async fn a_useless_run_stops_early_with_the_cause_and_the_remedy() {
    let model = StandIn::start(|call| call.say("I think it will rise.")).await;
    let (sandbox, flags) = (model.sandbox(), "--task task_easy --text-only");
    let commands = ["precache", "eval --policy council --out run"];
    let [precache, eval] = commands.map(|command| format!("{command} {flags}"));
    for ran in [
        sandbox.inference(flags).await,
        sandbox.stocker(&precache).await,
        sandbox.stocker(&eval).await,
    ] {
        let cause =
            "the specialists abstained 21 times in 21, mostly because the reply has no whole JSON";
        assert_has(ran.failed(1, cause).err, "--trace FILE");
    }
    assert_eq!(model.take_calls().len(), 3 * 21 * 2);
    sandbox.inference(&format!("{flags} --steps 2")).await.failed(1, "abstained 14 times in 14");
    for _resumed_the_second_time in 0..2 {
        sandbox
            .stocker("eval --policy council --task all --steps 1 --out short")
            .await
            .failed(1, "21 times");
    }
    sandbox.stocker("probe --episodes 2 --text-only").await.failed(1, "no reply could be read");
    sandbox.inference(&format!("{flags} --steps 6 --allow-abstentions")).await.ok();
}

#[tokio::test]
async fn a_moderator_that_never_answers_stops_the_run_too() {
    let model = StandIn::start(|call| match call.is_moderator() {
        true => Reply::choice(json!({"content": null}), "content_filter"),
        false => call.answer(),
    })
    .await;
    let ran = model.sandbox().inference("--task task_easy --text-only").await;
    let ran =
        ran.failed(1, "the moderator abstained 5 times in 5, mostly because a content filter");
    assert_has(ran.out, "[END] success=false steps=4 ");
}

#[tokio::test]
async fn a_model_that_falls_silent_later_stops_the_run_too() {
    let model =
        StandIn::start(|call| if call.number < 20 { call.answer() } else { call.say("") }).await;
    let ran = model.sandbox().inference("--task task_easy --mock-specialists").await;
    assert_has(ran.failed(1, "the moderator abstained 10 times in 10").out, "steps=29 ");
}

#[tokio::test]
async fn a_moderator_with_no_votes_does_not_trade_and_a_bad_first_day_stops_nothing() {
    let model = StandIn::start(|call| {
        match call.prompt().contains("close of 2018-07-02")
            || call.prompt().contains("on 2018-07-02")
        {
            true => call.say("?"),
            false => call.answer(),
        }
    })
    .await;
    let ran =
        model.sandbox().inference("--task task_easy --steps 4 --episodes 9 --text-only").await.ok();
    assert_has(
        &ran.out,
        "step=1 action=hold(0) reward=0.0000 done=false error=moderator_abstained",
    );
    assert_eq!(ran.councils()[0]["rationale"], "abstained: no specialist voted");
    assert!(model.take_calls().iter().all(|call| !call.prompt().contains("Day 1 ")));
}

#[tokio::test]
async fn a_gate_counts_a_moderators_abstentions_against_its_own_answers() {
    let fails = |call: &Call| call.prompt().contains("Day 1 of");
    let model =
        StandIn::start(move |call| if fails(call) { call.say("?") } else { call.answer() }).await;
    let run =
        "eval --policy council --task all --steps 14 --text-only --baseline cash --margin 0.5";
    for (flag, members) in [("--mock-specialists", 1.0), ("", 8.0)] {
        let sandbox = model.sandbox();
        let ran =
            sandbox.stocker(&format!("{run} {flag} --out run")).await.failed(4, "the gate failed");
        assert_has(ran.out, "it abstained too often");
        let council = sandbox.json("run/summary.json")["policies"][2].take();
        assert_eq!(council["moderator_abstention_share"], 1.0 / 14.0);
        assert_eq!(council["abstention_share"], 1.0 / (14.0 * members));
    }
}
