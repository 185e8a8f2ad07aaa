use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::server::Server;

fn options() -> Value {
    json!({"task_id": "portfolio", "tickers": ["AAPL", "INTC"], "start": "2019-01-02", "steps": 3, "shorts": true, "episode_id": "e"})
}

fn actions() -> [Value; 3] {
    [
        json!({"target_weights": {"AAPL": 0.3, "INTC": -0.2}}),
        json!({"orders": [{"ticker": "INTC", "side": "buy", "quantity": 5}], "metadata": {}}),
        json!({"orders": []}),
    ]
}

fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

#[tokio::test]
async fn http_a_socket_and_the_tools_play_the_same_portfolio() {
    let server = Server::start("").await;
    let (http, mut socket, mut tools) =
        (server.http(), server.socket("/ws").await, server.socket("/ws").await);
    assert_eq!(http.call("/reset", options()).await, socket.ask("reset", options()).await);
    tools.ask("reset", options()).await;
    for action in actions() {
        let reply = http.call("/step", json!({"action": action})).await;
        assert_eq!(reply, socket.ask("step", action.clone()).await);
        let call = rpc("tools/call", json!({"name": "trade", "arguments": action}));
        let traded = tools.ask("mcp", call).await["result"]["data"].take();
        assert_eq!([&traded["reward"], &traded["info"]], [&reply["reward"], &reply["info"]]);
        assert_eq!(traded["portfolio"]["cash"], reply["observation"]["cash"]);
    }
    let state = http.state().await;
    assert_eq!(
        (&state["done"], &state["position"]),
        (&json!(true), &json!({"AAPL": 75.0, "INTC": -37.0}))
    );
}

#[tokio::test]
async fn a_portfolios_snapshot_restores_elsewhere_and_a_doctored_one_does_not() {
    let (first, second) = (Server::start("").await, Server::start("--fee-rate 0.05").await);
    let [open, change, hold] = actions();
    first.http().call("/reset", options()).await;
    first.http().call("/step", open).await;
    first.http().call("/step", change).await;
    let snapshot = first.http().state().await;
    let mut doctored = snapshot.clone();
    doctored["position"]["INTC"] = json!(-1);
    let (status, refusal) = second.http().post("/state", doctored).await;
    assert_eq!((status, &refusal["detail"][0]["loc"][1]), (422, &json!("position")));
    second.http().call("/state", snapshot).await;
    assert_eq!(
        second.http().call("/step", hold.clone()).await,
        first.http().call("/step", hold).await
    );
}

#[tokio::test]
async fn a_wide_snapshot_of_a_portfolio_restores_and_a_wide_body_of_zeros_is_refused() {
    let server = Server::start("--max-steps 1000").await;
    let http = server.http();
    let reset = http
        .call("/reset", json!({"task_id": "portfolio_null", "assets": 100, "steps": 250}))
        .await;
    let assets = reset["observation"]["assets"].as_array().unwrap().iter();
    let weights: Value = assets.map(|asset| (asset["ticker"].as_str().unwrap(), 0)).collect();
    let mut snapshot = http.state().await;
    (snapshot["action_history"], snapshot["current_step"]) =
        (json!(vec![json!({"target_weights": weights}); 240]), json!(240));
    http.call("/state", snapshot).await;
    for path in ["/state", "/step"] {
        assert_has(http.post(path, json!(vec![0; 100_000])).await.1, "must hold at most");
    }
}

#[tokio::test]
async fn a_refusal_over_http_names_the_stock_and_an_option_never_picks_the_game() {
    let server = Server::start("").await;
    let http = server.http();
    http.call("/reset", options()).await;
    let before = http.state().await;
    let (status, refusal) = http.post("/step", json!({"target_weights": {"MSFT": 0.5}})).await;
    assert_eq!(
        (status, &refusal["detail"][0]["loc"]),
        (422, &json!(["body", "target_weights", "MSFT"]))
    );
    assert_eq!(http.post("/step", json!({"side": "buy", "quantity": 1})).await.0, 422);
    assert_eq!(http.state().await, before);
    let reset = http.call("/reset", json!({"shorts": true})).await;
    assert_eq!(
        [&reset["info"]["task_id"], &reset["info"]["ignored"]],
        [&json!("task_easy"), &json!(["shorts"])]
    );
}

#[tokio::test]
async fn a_server_describes_each_game_and_can_default_to_the_portfolio() {
    let (usual, other) = (Server::start("").await, Server::start("--game portfolio").await);
    let schema =
        async |server: &Server, query: &str| server.http().get(&format!("/schema{query}")).await;
    assert!(
        schema(&usual, "?game=portfolio").await.1["action"]["properties"]["target_weights"]
            .is_object()
    );
    assert_eq!(schema(&usual, "?game=portfolio").await, schema(&other, "").await);
    assert_eq!(schema(&usual, "").await, schema(&other, "?game=stock").await);
    assert_eq!(schema(&usual, "?game=chess").await.0, 422);
    assert_eq!(usual.http().get("/meta").await.1["games"]["portfolio"][4], "portfolio_null");
    assert_has(other.http().call("/mcp", rpc("tools/list", json!({}))).await, "target_weights");
    assert_eq!(other.http().call("/reset", json!({})).await["info"]["task_id"], "portfolio");
    assert_eq!(
        other.http().call("/reset", json!({"task_id": "task_easy"})).await["observation"]["ticker"],
        "AAPL"
    );
}
