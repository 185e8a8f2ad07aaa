//! `expected_step`, on every transport and in every game.

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::server::Server;

fn with(mut action: Value, key: &str, value: Value) -> Value {
    action[key] = value;
    action
}

#[tokio::test]
async fn a_step_that_is_sent_again_changes_nothing_wherever_it_names_its_step() {
    let server = Server::start("").await;
    let games = [
        ("sim_easy", json!({"target_weight": 0.5})),
        ("portfolio_easy", json!({"orders": []})),
        ("auction_easy", json!({"price": null})),
    ];
    for (task, action) in games {
        let http = server.session(task);
        let opening = http.call("/reset", json!({"task_id": task, "steps": 7})).await;
        assert_eq!(http.get("/observation").await.1, opening);
        let mut socket = server.socket(&format!("/ws?session_id={task}")).await;
        let at = |step: u64| with(action.clone(), "expected_step", step.into());
        let bodies =
            [at(1), json!({"action": action, "expected_step": 2}), json!({"action": at(3)})];
        for body in bodies {
            let first = http.call("/step", body.clone()).await;
            assert_eq!(http.get("/observation").await.1, first);
            let (status, reply) = http.post("/step", body).await;
            assert_eq!(status, 409, "{task}");
            assert_has(reply, "expected_step: is");
        }
        for step in [at(4), with(action.clone(), "metadata", json!({"expected_step": 5}))] {
            assert_eq!(socket.ask("step", step.clone()).await["done"], false, "{task}");
            assert_eq!(socket.ask("step", step).await["code"], "EXECUTION_ERROR");
        }
        let trade = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "trade", "arguments": at(6)}});
        assert_eq!(http.call("/mcp", trade.clone()).await["result"]["data"]["done"], false);
        assert_has(http.call("/mcp", trade).await, "is 6, but the episode is at step 7");

        let seen = http.get("/observation").await.1;
        assert_eq!(
            [&seen["observation"]["step_number"], &seen["done"]],
            [&json!(7), &json!(false)]
        );
        assert_eq!(http.post("/step", at(8)).await.0, 409);
        assert_eq!(http.call("/step", at(7)).await["done"], true);
        assert_has(http.post("/step", at(7)).await.1, "ended with step 7");
        assert_eq!(http.state().await["current_step"], 7);
    }
}

#[tokio::test]
async fn an_expected_step_that_is_no_number_or_is_two_is_refused() {
    let server = Server::start("").await;
    let (http, hold) = (server.http(), json!({"side": "hold"}));
    http.call("/reset", json!({})).await;
    let twice =
        json!({"action": with(hold.clone(), "expected_step", 1.into()), "expected_step": 2});
    for body in [json!("soon"), json!(-1), json!(1.5)]
        .map(|bad| with(hold.clone(), "expected_step", bad))
        .into_iter()
        .chain([twice])
    {
        let (status, reply) = http.post("/step", body).await;
        assert_eq!((status, &reply["detail"][0]["loc"]), (422, &json!(["body", "expected_step"])));
    }
    assert_eq!(
        http.call("/step", with(hold, "expected_step", Value::Null)).await["observation"]["step_number"],
        2
    );
}
