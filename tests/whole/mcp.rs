//! MCP on the wire. `tests/openenv` drives it with the real clients.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::server::{Server, send};
use crate::support::{assert_has, eventually};

pub fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

#[tokio::test]
async fn errors_are_json_rpc_errors_with_status_200() {
    let server = Server::start("--max-sessions 1").await;
    let http = server.http();
    http.call("/mcp", rpc("openenv/session/create", json!({}))).await;
    let cases = [
        (json!({}), -32600),
        (rpc("nope", json!({})), -32601),
        (rpc("tools/call", json!({})), -32602),
        (rpc("tools/list", json!({"session_id": "nope"})), -32602),
        (rpc("tools/call", json!({"name": "trade", "arguments": {"side": "short"}})), -32602),
        (rpc("tools/call", json!({"name": "nope"})), -32603),
        (rpc("tools/call", json!({"name": "get_market"})), -32603),
        (rpc("openenv/session/create", json!({})), -32000),
    ];
    for (request, code) in cases {
        assert_eq!(http.call("/mcp", request.clone()).await["error"]["code"], code, "{request}");
    }
    assert_eq!(send(http.request(Method::POST, "/mcp").body("{")).await.1["error"]["code"], -32700);
    assert_eq!(server.socket("/mcp").await.reply().await["error"]["code"], -32000);
}

#[tokio::test]
async fn a_trainers_agent_can_trade_but_not_start_over() {
    let server = Server::start("").await;
    let http = server.http();
    let id =
        http.call("/mcp", rpc("openenv/session/create", json!({}))).await["result"]["session_id"]
            .take();
    let mut socket = server.socket(&format!("/ws?session_id={}", id.as_str().unwrap())).await;
    socket.ask("reset", json!({})).await;
    let call = |name: &str| {
        rpc(
            "tools/call",
            json!({"session_id": id, "name": name, "arguments": {"target_weight": 1}}),
        )
    };
    assert_eq!(
        http.call("/mcp", call("trade")).await["result"]["data"]["portfolio"]["position"],
        213
    );
    let portfolio = socket.ask("mcp", rpc("tools/call", json!({"name": "get_portfolio"}))).await;
    assert_eq!(portfolio["result"]["data"]["step_number"], 2);
    assert_has(http.call("/mcp", call("start_episode")).await, "tool not found");
    let failure = socket
        .ask("step", json!({"type": "call_tool", "tool_name": "start_episode", "arguments": {}}))
        .await;
    assert_eq!(failure["observation"]["error"]["error_type"], "tool_not_found");

    socket.ask("mcp", rpc("initialize", json!({}))).await;
    let tools = socket.ask("mcp", rpc("tools/list", json!({}))).await;
    assert_eq!(tools["result"]["tools"][0]["name"], "get_market");

    let closed = http.call("/mcp", rpc("openenv/session/close", json!({"session_id": id}))).await;
    assert_eq!([&closed["result"]["closed"], &closed["result"]["closing"]], [false, true]);
    drop(socket);
    eventually("the slot is free", async || server.metric("stocker_sessions").await == 0.0).await;
}

#[tokio::test]
async fn a_standard_client_gets_a_session_and_must_finish_what_it_starts() {
    let server = Server::start("").await;
    let hello = rpc("initialize", json!({"protocolVersion": "2025-03-26"}));
    let response = server.request(Method::POST, "/mcp").json(&hello).send().await.unwrap();
    let id = response.headers()["mcp-session-id"].clone();
    assert_eq!(response.json::<Value>().await.unwrap()["result"]["protocolVersion"], "2025-03-26");
    let request = |method| server.request(method, "/mcp").header("Mcp-Session-Id", &id);
    let post = async |body: Value| send(request(Method::POST).json(&body)).await;
    assert_eq!(post(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await.0, 202);
    for is_error in [false, true] {
        assert_eq!(
            post(rpc("tools/call", json!({"name": "start_episode"}))).await.1["result"]["isError"],
            is_error
        );
    }
    assert_eq!(
        [send(request(Method::GET)).await.0, send(request(Method::DELETE)).await.0],
        [405, 200]
    );
    assert_eq!(post(rpc("ping", json!({}))).await.0, 404);
}
