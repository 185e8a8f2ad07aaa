//! The council on a portfolio, through `stocker-inference`.

use serde_json::json;

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;
use crate::support::stand_in::{Call, Reply, StandIn};

const TERMS: &str = "--tickers AAPL,INTC --start 2018-07-02 --steps 2 --shorts";

fn allocates(call: &Call) -> bool {
    call.prompt().starts_with("You manage a portfolio")
}

fn answer(call: &Call) -> Reply {
    let weights = json!([{"ticker": "AAPL", "weight": 0.5}, {"ticker": "INTC", "weight": -0.25}]);
    match allocates(call) {
        true => call.say(
            json!({"rebalance": true, "target_weights": weights, "rationale": "a pair"})
                .to_string(),
        ),
        false => call.answer(),
    }
}

#[tokio::test]
async fn specialists_share_the_stock_games_cache_and_one_moderator_gives_the_weights() {
    let model = StandIn::start(answer).await;
    let sandbox = model.sandbox();
    sandbox.inference("--task task_easy --steps 2").await.ok();
    model.take_calls();
    let portfolio = format!("--task portfolio {TERMS}");
    assert_has(
        sandbox.inference(&format!("{portfolio} --dry-run")).await.ok().err,
        "would make 16 calls",
    );
    let ran = sandbox.inference(&format!("{portfolio} --output out.json")).await.ok();
    let (moderated, voted): (Vec<_>, Vec<_>) = model.take_calls().into_iter().partition(allocates);
    assert_eq!(
        (moderated.len(), voted.len()),
        (2, 14),
        "AAPL's votes, its chart's too, were cached"
    );
    assert_eq!(voted.iter().filter(|call| call.image().is_some()).count(), 2);
    assert_has(
        moderated[1].prompt(),
        "- AAPL (tech): weight 0.49; daily volatility 0.8%; chart_pattern +0.40,",
    );

    assert_has(ran.lines("[STEP]")[0], "step=1 action=weights(AAPL:0.5,INTC:-0.25) reward=");
    let votes = ran.councils()[0]["votes"].take();
    assert_eq!(
        (votes.as_array().unwrap().len(), &votes[7]["ticker"], &votes[7]["name"]),
        (14, &json!("INTC"), &json!("chart_pattern"))
    );
    assert_eq!(
        sandbox.json("out.json")["tasks"][0]["step_details"][0]["target_weights"]["INTC"],
        -0.25
    );
}

#[tokio::test]
async fn precache_fills_a_portfolios_votes_and_an_evaluation_names_its_own_prompt() {
    let model = StandIn::start(answer).await;
    let sandbox = model.sandbox();
    sandbox.stocker(&format!("precache --task portfolio {TERMS} --text-only")).await.ok();
    assert_eq!(model.take_calls().len(), 28);
    sandbox
        .stocker(&format!("eval --policy council --task portfolio {TERMS} --text-only --out run"))
        .await
        .ok();
    assert!(model.take_calls().iter().all(allocates));
    let prompts = sandbox.json("run/manifest.json")["models"]["council"]["prompt_sha256"].take();
    assert!(prompts["portfolio_moderator"].is_string() && prompts["moderator"].is_null());
}

#[tokio::test]
async fn a_moderator_that_names_another_stock_abstains_and_nothing_is_traded() {
    let model = StandIn::start(|call| {
        if allocates(call) { call.say(r#"{"target_weights": {"MSFT": 1}}"#) } else { call.answer() }
    })
    .await;
    let ran = model
        .sandbox()
        .inference(&format!("--task portfolio {TERMS} --text-only --allow-abstentions"))
        .await
        .ok();
    assert_has(
        ran.lines("[STEP]")[0],
        "action=hold() reward=0.0000 done=false error=moderator_abstained",
    );
    assert_has(ran.lines("[END]")[0], "success=false");
}

#[tokio::test]
async fn a_portfolios_log_is_the_same_from_a_server_and_replays_unless_it_was_edited() {
    let (sandbox, server) = (Sandbox::new(), Server::start("").await);
    let (tasks, terms) = (
        "--mock --task portfolio_easy --episodes 2",
        "--steps 6 --assets 4 --shorts --max-leverage 2",
    );
    let log = sandbox.inference(&format!("{tasks} {terms}")).await.ok().out;
    assert_eq!(
        sandbox.inference(&format!("{tasks} {terms} --env-url {}", server.url())).await.ok().out,
        log
    );
    sandbox.write("log", &log);
    assert_eq!(
        sandbox
            .stocker(&format!("replay log {terms}"))
            .await
            .ok()
            .out
            .matches("verified, 6 steps")
            .count(),
        2
    );
    sandbox
        .stocker(&format!("replay log {terms} --seed 5"))
        .await
        .failed(1, "it verifies with seed 0");
    sandbox.write("edited", log.replacen(":0.", ":-0.", 1));
    sandbox
        .stocker(&format!("replay edited {terms}"))
        .await
        .failed(1, "line 2: the log has reward=");
}

#[tokio::test]
async fn a_command_refuses_another_games_option_and_two_games_at_once() {
    let sandbox = Sandbox::new();
    sandbox
        .inference("--mock --task sim_easy --shorts")
        .await
        .failed(1, "shorts: is not an option of the stock game");
    sandbox
        .inference("--mock --task portfolio --drawdown-weight 1")
        .await
        .failed(1, "drawdown_weight: is not an option of the portfolio game");
    sandbox
        .inference("--mock --task sim_easy,portfolio_easy")
        .await
        .failed(1, "tasks of different games");
}
