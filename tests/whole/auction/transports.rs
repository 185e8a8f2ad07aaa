use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::server::{Http, Server};

/// Asks for `margin` at every turn, and returns the replies to the steps.
async fn play(http: &Http<'_>, options: Value, margin: Option<i64>) -> Vec<Value> {
    let mut replies = vec![http.call("/reset", options).await];
    while let Some(seen) =
        replies.last().filter(|last| last["done"] == false).map(|last| &last["observation"])
    {
        let sign = if seen["seat"] == "buyer" { -1 } else { 1 };
        let price = margin.map(|margin| (seen["limit"].as_i64().unwrap() + sign * margin).max(1));
        replies.push(http.call("/step", json!({"price": price})).await);
    }
    replies.split_off(1)
}

fn total_reward(replies: &[Value]) -> f64 {
    replies.iter().map(|reply| reply["reward"].as_f64().unwrap()).sum()
}

#[tokio::test]
async fn http_a_socket_and_the_tools_play_the_same_auction() {
    let server = Server::start("").await;
    let (mut socket, mut tools) = (server.socket("/ws").await, server.socket("/ws").await);
    let options = json!({"task_id": "auction", "traders": "zic:4,dtx:2", "seat": "seller", "episode_id": "e"});
    socket.ask("reset", options.clone()).await;
    tools.ask("reset", options.clone()).await;
    let replies = play(&server.http(), options, Some(15)).await;
    for reply in &replies {
        let Value::Object(info) = &reply["info"] else { panic!("{reply}") };
        assert_eq!(*reply, socket.ask("step", info["action"].clone()).await);
        let params = json!({"name": "trade", "arguments": info["action"]});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let traded = tools.ask("mcp", call).await["result"]["data"].take();
        assert_eq!(
            [&traded["info"], &traded["market"]["asks"]],
            [&reply["info"], &reply["observation"]["asks"]]
        );
        let surplus =
            info["trade_price"].as_f64().map(|price| price - info["limit"].as_f64().unwrap());
        assert_eq!(reply["reward"], surplus.unwrap_or(0.0));
        // It comes from the others' private limits.
        assert_eq!(info.contains_key("equilibrium_profit"), reply["done"] == true);
    }
    let (profit, state) = (total_reward(&replies), server.http().state().await);
    assert!(profit > 0.0 && replies.len() < 100 && state["cash"] == profit);
    let info = &replies[replies.len() - 1]["info"];
    assert_eq!(info["score"], profit / (profit + info["equilibrium_profit"].as_f64().unwrap()));
}

#[tokio::test]
async fn the_features_agree_with_the_book_and_the_tape_that_are_shown() {
    let server = Server::start("").await;
    let replies = play(&server.http(), json!({"task_id": "auction_easy", "steps": 4}), None).await;
    let seen = &replies[2]["observation"];
    let (features, tape) = (&seen["features"], seen["tape"].as_array().unwrap());
    let names: Vec<_> = features.as_object().unwrap().keys().collect();
    assert_eq!(names, stocker_auction::features::NAMES);
    assert_eq!(names, stocker_policy::auction::NAMES[..13]);
    let number = |value: &Value| value.as_f64().unwrap();
    let levels = ["bids", "asks"].iter().flat_map(|side| seen[side].as_array().unwrap());
    let expected = [
        ("time", 10.0 / 12.0),
        ("limit", number(&seen["limit"])),
        ("best_bid", number(&seen["bids"][0]["price"])),
        ("best_ask", number(&seen["asks"][0]["price"])),
        ("quotes", levels.map(|level| number(&level["quantity"])).sum()),
        ("time_since_trade", 10.0 - number(&tape[tape.len() - 1]["time"])),
    ];
    for (name, value) in expected {
        assert!((number(&features[name]) - value).abs() < 1e-9, "{name}");
    }
}

#[tokio::test]
async fn every_level_is_pinned_and_passing_earns_the_lowest_score() {
    let server = Server::start("").await;
    let mut profits = Vec::new();
    for task_id in ["auction_easy", "auction_medium", "auction_hard"] {
        let idle = play(&server.http(), json!({"task_id": task_id}), None).await;
        assert_eq!(
            (idle.len(), total_reward(&idle), &idle[99]["info"]["score"]),
            (100, 0.0, &json!(0.001))
        );
        profits
            .push(total_reward(&play(&server.http(), json!({"task_id": task_id}), Some(10)).await));
    }
    assert_eq!(profits, [70.0, 172.0, 118.0]);
}

#[tokio::test]
async fn one_seed_is_an_unrelated_market_in_another_task() {
    let (server, mut limits) = (Server::start("").await, Vec::new());
    for task_id in ["auction_medium", "auction_hard"] {
        let replies = play(&server.http(), json!({"task_id": task_id, "steps": 30}), None).await;
        limits.push([0, 10, 20].map(|step| replies[step]["info"]["limit"].clone()));
    }
    assert!(limits[0].iter().zip(&limits[1]).all(|(first, second)| first != second));
}

#[tokio::test]
async fn a_bad_quote_is_refused_by_name_and_changes_nothing() {
    let server = Server::start("").await;
    let http = server.http();
    for (seat, beyond, cause) in
        [("buyer", 1, "may not bid above its limit"), ("seller", -1, "may not ask below its limit")]
    {
        let reset = http.call("/reset", json!({"task_id": "auction_easy", "seat": seat})).await;
        let (limit, before) = (reset["observation"]["limit"].as_i64().unwrap(), http.state().await);
        let cases = [
            (json!({"price": limit + beyond}), "price", cause),
            (json!({"price": 501}), "price", "from 1 to 500"),
            (json!({"price": u64::MAX}), "price", "from 1 to 500"),
            (json!({"price": 0}), "price", "whole number"),
            (json!({"price": 99.5}), "price", "whole number"),
            (json!({"price": true}), "price", "whole number"),
            (json!({}), "price", "null to pass"),
            (json!({"price": null, "quantity": 5}), "quantity", "not a known field"),
        ];
        for (action, field, cause) in cases {
            let (status, refusal) = http.post("/step", action).await;
            assert_eq!((status, &refusal["detail"][0]["loc"][1]), (422, &json!(field)));
            assert_has(&refusal["detail"][0]["msg"], cause);
        }
        assert_eq!(http.state().await, before);
    }
}

#[tokio::test]
async fn options_are_refused_by_name_and_bound_the_work() {
    let server = Server::start("--max-steps 1000").await;
    let cases = [
        (json!({"traders": "zic:5,zap:5"}), "traders", "no robot"),
        (json!({"traders": "zic:101"}), "traders", "at most 100"),
        (json!({"traders": "zic:100", "steps": 201}), "steps", "at most 200"),
        (json!({"task_id": "auction_hard", "traders": "gvwy:5"}), "traders", "has its own"),
        (json!({"seat": "broker"}), "seat", "buyer, seller"),
    ];
    for (mut options, field, cause) in cases {
        options.as_object_mut().unwrap().entry("task_id").or_insert("auction".into());
        let (status, refusal) = server.http().post("/reset", options).await;
        assert_eq!((status, &refusal["detail"][0]["loc"][1]), (422, &json!(field)));
        assert_has(&refusal["detail"][0]["msg"], cause);
    }
    let alone =
        play(&server.http(), json!({"task_id": "auction", "traders": "gvwy:1"}), Some(0)).await;
    assert!(total_reward(&alone) > 0.0);
}

#[tokio::test]
async fn a_snapshot_restores_elsewhere_and_a_doctored_one_does_not() {
    let (first, second) = (Server::start("").await, Server::start("--game auction").await);
    let whole = play(&first.http(), json!({"task_id": "auction_hard", "seed": 3}), Some(5)).await;
    first.http().call("/reset", json!({"task_id": "auction_hard", "seed": 3})).await;
    for reply in &whole[..20] {
        first.http().call("/step", reply["info"]["action"].clone()).await;
    }
    let snapshot = first.http().state().await;
    let mut doctored = snapshot.clone();
    doctored["cash"] = json!(9999);
    assert_has(second.http().post("/state", doctored).await.1, "where action_history leads");
    second.http().call("/state", snapshot).await;
    for reply in &whole[20..] {
        assert_eq!(second.http().call("/step", reply["info"]["action"].clone()).await, *reply);
    }
    assert_eq!(first.http().get("/schema?game=auction").await, second.http().get("/schema").await);
}
