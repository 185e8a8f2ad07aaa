//! Rounds of debate.

use serde_json::json;

use super::{EIGHTH, PLAY, PORTFOLIO, answer, is_debate, of_role, with_council};
use crate::support::assert_has;
use crate::support::server::Server;
use crate::support::stand_in::{Call, StandIn};

#[tokio::test]
async fn seats_read_each_other_and_the_opening_votes_are_the_built_in_councils() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, "");
    let plain = sandbox.inference(PLAY).await.ok().councils();
    assert_eq!(plain[0].as_object().unwrap().keys().collect::<Vec<_>>(), ["votes", "rationale"]);
    model.take_calls();

    sandbox.write("c.toml", format!("rounds = 2\n{EIGHTH}"));
    let calls_of_a_step = 1 + 2 * 8 + 1;
    let counted = sandbox.inference(&format!("{PLAY} --dry-run")).await.ok().err;
    assert_has(counted, &format!("would make {} calls", 2 * calls_of_a_step));
    let ran = sandbox.inference(&format!("{PLAY} --output out.json")).await.all_answered(2);
    let (calls, payload) = (model.take_calls(), ran.councils().remove(0));
    assert_eq!(calls.len(), 2 * calls_of_a_step);
    assert_eq!(
        payload["rounds"][0].as_array().unwrap()[..7],
        plain[0]["votes"].as_array().unwrap()[..]
    );
    assert_eq!((&payload["rounds"][2], &payload["rounds"][3]), (&payload["votes"], &json!(null)));
    assert_eq!(
        sandbox.json("out.json")["tasks"][0]["step_details"][0]["rounds"],
        payload["rounds"]
    );
    let news = of_role(&calls, "news");
    assert_has(news[0].prompt(), "Your vote so far:\n- news: signal +0.50");
    assert_has(news[0].prompt(), "- valuation: signal +0.50, confidence 0.80, \"says valuation\"");
    assert_has(news[1].prompt(), "- valuation: signal -0.30");
    assert_has(of_role(&calls, "moderator")[0].prompt(), "- news: signal -0.30");

    assert_eq!(sandbox.inference(PLAY).await.ok().out, ran.out);
    assert_eq!(model.take_calls().len(), 0);
    // Another account and an adapter change nothing that a seat is asked, nor does a shorter debate.
    sandbox.write("c.toml", format!("rounds = 1\n{EIGHTH}"));
    sandbox.inference(&format!("{PLAY} --starting-cash 777777 --moderator-lora tuned")).await.ok();
    assert_eq!(model.take_calls().iter().map(Call::role).collect::<Vec<_>>(), ["moderator"; 2]);
}

#[tokio::test]
async fn a_seat_that_fails_in_a_round_keeps_its_vote_and_is_named() {
    let fails = |call: &Call| is_debate(call) && call.is_news();
    let model =
        StandIn::start(move |call| if fails(call) { call.say("Hm.") } else { answer(call) }).await;
    let sandbox = with_council(&model, "rounds = 1");
    let ran = sandbox.inference(PLAY).await.ok();
    let payload = ran.councils().remove(0);
    assert_eq!(
        (&payload["votes"][3], &payload["rounds"][1][3]["abstained"]),
        (&payload["rounds"][0][3], &json!(true))
    );
    assert_has(&ran.err, "news abstains on AAPL 2018-07-02, round 1");
    assert_has(&ran.out, "[END] success=false");
    sandbox.write("log", &ran.out);
    sandbox.stocker("replay log --steps 2").await.ok();
    sandbox.write("log", ran.out.replace("success=false", "success=true"));
    sandbox.stocker("replay log --steps 2").await.failed(1, "success");
}

#[tokio::test]
async fn precache_fills_in_the_debate_and_a_portfolio_debates_each_stock() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, &format!("rounds = 1\n{EIGHTH}"));
    sandbox.stocker(&format!("precache {PORTFOLIO}")).await.ok();
    assert_eq!(model.take_calls().len(), 3 * 2 * 8 * 2);
    let payload = sandbox.inference(PORTFOLIO).await.all_answered(3).councils().remove(0);
    assert_eq!(
        (&payload["rounds"][0][15]["signal"], &payload["votes"][15]["signal"]),
        (&json!(0.5), &json!(-0.3))
    );
    assert_eq!(
        (&payload["votes"][15]["ticker"], &payload["votes"][15]["name"]),
        (&json!("INTC"), &json!("valuation"))
    );
    sandbox.inference(PLAY).await.ok();
    assert_eq!(model.take_calls().iter().map(Call::role).collect::<Vec<_>>(), ["moderator"; 5]);
}

#[tokio::test]
async fn a_server_gives_the_rounds_and_the_review_with_its_advice() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, &format!("rounds = 1\n{EIGHTH}[risk_officer]"));
    let server = Server::start_in(sandbox, "--council c.toml").await;
    server.http().call("/reset", json!({})).await;
    let (status, advice) = server.http().get("/council").await;
    assert_eq!((status, &advice["rounds"][1][7]["name"]), (200, &json!("valuation")));
    assert_eq!(
        json!([advice["proposed"]["quantity"], advice["action"]["quantity"]]),
        json!([40, 20])
    );
}
