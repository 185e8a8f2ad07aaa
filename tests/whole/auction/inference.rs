//! A model in the seat.

use serde_json::json;

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;
use crate::support::stand_in::{Call, Reply, StandIn};

const TERMS: &str = "--task auction_easy --steps 30 --seat seller";

/// It reads its limit in the prompt.
fn ask_for(margin: i64) -> impl Fn(&Call) -> Reply {
    move |call| {
        let (_, rest) = call.prompt().split_once("Your limit in this round is ").unwrap();
        let limit: i64 = rest.split_once(':').unwrap().0.parse().unwrap();
        call.say(
            json!({"pass": false, "price": limit + margin, "rationale": "a margin"}).to_string(),
        )
    }
}

#[tokio::test]
async fn a_model_takes_the_seat_with_one_call_a_turn_and_its_log_replays() {
    let model = StandIn::start(ask_for(10)).await;
    let sandbox = model.sandbox();
    assert_has(
        sandbox.inference(&format!("{TERMS} --dry-run")).await.ok().err,
        "would make 30 calls",
    );
    let ran = sandbox.inference(&format!("{TERMS} --output out.json")).await.ok();
    let (calls, steps) = (model.take_calls(), ran.lines("[STEP]"));
    assert_eq!(calls.len(), steps.len());
    assert_has(calls[0].prompt(), "You are a seller");
    assert_has(steps[0], "step=1 action=quote(");
    assert_eq!(ran.councils()[0], json!({"votes": [], "rationale": "a margin"}));
    assert!(sandbox.json("out.json")["tasks"][0]["total_reward"].as_f64() >= Some(10.0));
    assert_eq!(ran.row("auction_easy")[3], "n/a");

    let server = Server::start("").await;
    let remote = sandbox.inference(&format!("{TERMS} --env-url {}", server.url())).await.ok();
    assert_eq!((&remote.out, model.take_calls().len()), (&ran.out, 0));
    sandbox.write("log", &ran.out);
    assert_has(sandbox.stocker("replay log --steps 30 --seat seller").await.ok().out, "verified");
    sandbox.write("log", ran.out.replacen("reward=0.0000", "reward=9.0000", 1));
    sandbox.stocker("replay log --steps 30 --seat seller").await.failed(1, "reward");

    sandbox
        .stocker(&format!("eval --policy council {TERMS} --episodes 2 --split train --out run"))
        .await
        .ok();
    let prompts = sandbox.json("run/manifest.json")["models"]["council"]["prompt_sha256"].take();
    assert_eq!(prompts.as_object().unwrap().keys().collect::<Vec<_>>(), ["auction_trader"]);
}

#[tokio::test]
async fn a_price_beyond_the_limit_is_an_abstention_and_never_a_quote() {
    let model = StandIn::start(ask_for(-1)).await;
    let ran =
        model.sandbox().inference(TERMS).await.failed(1, "a price that the seat may not quote");
    assert_has(
        ran.lines("[STEP]")[0],
        "action=pass() reward=0.0000 done=false error=moderator_abstained",
    );
    assert_has(ran.lines("[END]")[0], "success=false");
}

#[tokio::test]
async fn the_offline_rule_trades_and_nothing_asks_for_specialists() {
    let sandbox = Sandbox::new();
    let ran = sandbox.inference("--mock --task auction_easy").await.ok();
    assert!(ran.row("auction_easy")[1].parse::<u32>().unwrap() > 2);
    sandbox.inference("--task auction_easy --mock-specialists").await.failed(1, "no specialists");
    sandbox.stocker("precache --task auction_easy").await.failed(1, "no specialist votes");
}
