//! The moderator's memory, the limits, and the risk officer.

use serde_json::json;

use super::{PLAY, PORTFOLIO, answer, of_role, with_council};
use crate::support::assert_has;
use crate::support::process::Ran;
use crate::support::stand_in::{Call, StandIn};

fn actions(ran: &Ran) -> Vec<&str> {
    let words = ran.lines("[STEP]").into_iter().filter_map(|line| line.split(' ').nth(2));
    words.filter_map(|word| word.strip_prefix("action=")).collect()
}

#[tokio::test]
async fn the_moderator_remembers_its_last_decisions_in_this_episode_alone() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, "moderator.memory = 2");
    let flags = "--task sim_easy --episodes 2 --steps 4 --concurrency 1 --council c.toml --mock-specialists";
    sandbox.inference(flags).await.all_answered(8);
    let days = |call: &Call| {
        call.prompt().lines().filter_map(|line| line.strip_prefix("- Day ")?.get(..1)).collect()
    };
    let remembered: Vec<String> = model.take_calls().iter().map(days).collect();
    assert_eq!(remembered, ["", "1", "12", "23", "", "1", "12", "23"]);
    assert_has(
        sandbox.inference(&format!("{flags} --dry-run")).await.ok().err,
        "would make 0 calls",
    );

    sandbox.inference(PORTFOLIO).await.all_answered(3);
    let calls = model.take_calls();
    assert_has(
        of_role(&calls, "moderator")[1].prompt(),
        "- Day 1: weights(AAPL:0.6,INTC:0.2). The account has since made -",
    );
    sandbox.stocker("serve --port 0 --council c.toml").await.failed(1, "cannot have a memory");
}

#[tokio::test]
async fn a_risk_officer_can_only_cut() {
    let cases = [
        (r#"{"keep": 0.5}"#, "buy(20)", false),
        (r#"{"keep": 0}"#, "hold(0)", false),
        (r#"{"keep": 1, "side": "sell", "quantity": 99}"#, "buy(40)", false),
        (r#"{"keep": 2}"#, "buy(40)", true),
        (r#"{"keep": -1}"#, "buy(40)", true),
    ];
    for (reply, action, abstains) in cases {
        let script = move |call: &Call| {
            if call.role() == "risk_officer" { call.say(reply) } else { answer(call) }
        };
        let model = StandIn::start(script).await;
        let ran = with_council(&model, "[risk_officer]").inference(PLAY).await;
        let payload = ran.councils().remove(0);
        assert_eq!(actions(&ran)[0], action, "{reply}");
        assert_eq!(payload["proposed"] == "buy(40)", action != "buy(40)", "{reply}");
        assert_eq!(payload["risk"]["abstained"] == true, abstains, "{reply}");
        assert_eq!(
            ran.err.contains("the risk officer abstained 2 times in 2"),
            abstains,
            "{}",
            ran.err
        );
        assert_has(
            of_role(&model.take_calls(), "risk_officer")[0].prompt(),
            "order is buy(40), which trades 18.7%",
        );
    }
}

#[tokio::test]
async fn a_hold_is_not_put_to_the_risk_officer() {
    let holds = |call: &Call| {
        if call.is_moderator() { call.say(r#"{"side": "hold"}"#) } else { answer(call) }
    };
    let model = StandIn::start(holds).await;
    with_council(&model, "[risk_officer]").inference(PLAY).await.all_answered(2);
    assert_eq!(model.take_calls().len(), 16);
}

#[tokio::test]
async fn confidence_and_orders_are_held_to_their_limits_in_both_games() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, "max_confidence = 0.3\nmax_order = 0.1");
    let ran = sandbox.inference(PLAY).await.all_answered(2);
    // A tenth of 10,000 buys 21 shares at 46.795.
    assert_eq!((actions(&ran)[0], &ran.councils()[0]["proposed"]), ("buy(21)", &json!("buy(40)")));
    assert_has(
        of_role(&model.take_calls(), "moderator")[0].prompt(),
        "signal +0.50, confidence 0.30",
    );

    sandbox.write("c.toml", "max_order = 0.4\n[risk_officer]");
    let ran = sandbox.inference(PORTFOLIO).await.all_answered(3);
    assert_eq!(actions(&ran)[0], "weights(AAPL:0.15,INTC:0.05)");
}

#[tokio::test]
async fn an_auction_says_what_it_has_no_use_for() {
    let model = StandIn::start(|call| call.say(r#"{"pass": true, "price": 1}"#)).await;
    let sandbox = with_council(&model, "rounds = 1\nmoderator.model = 'tuned'");
    let ran = sandbox.inference("--task auction_easy --council c.toml --max-calls 3").await;
    assert_has(ran.err, "the moderator quotes alone");
    assert_eq!(model.take_calls()[0].body["model"], "tuned");
}
