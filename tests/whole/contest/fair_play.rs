//! An entrant who tries every route, message and tool.

use std::collections::BTreeSet;
use std::sync::Arc;

use reqwest::Method;
use serde_json::{Value, json};
use stocker_env::{JsonEnv, Step};
use stocker_schema::ResetOptions;

use super::{Cup, play};
use crate::memory::peer;
use crate::support::process::Sandbox;
use crate::support::server::{Http, Server, send};
use crate::support::{assert_has, eventually};

/// All that an entrant may reach. A new route fails the test until it is listed, here or by its audience.
const OFFERED: [&str; 17] = [
    "POST /reset",
    "POST /step",
    "GET /state",
    "GET /observation",
    "GET /history",
    "DELETE /session",
    "GET /ohlcv",
    "GET /charts/{token}",
    "GET /contest",
    "GET /leaderboard",
    "POST /mcp",
    "DELETE /mcp",
    "GET /list_environments",
    "GET /health",
    "GET /meta",
    "GET /metadata",
    "GET /schema",
];
const STEPS: usize = 12;

fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// What the entrant's first episode will show at each step, from the secret.
fn future_of(cup: &Cup, name: &str) -> Vec<Value> {
    let mut env = JsonEnv::new(Arc::new(cup.markets_of(name)));
    env.reset(&ResetOptions {
        seed: Some(1),
        steps: Some(STEPS as u64),
        ..ResetOptions::task("sim_easy")
    })
    .unwrap();
    let mut next = || {
        let seen = json!(env.last_reply().unwrap())["observation"].take();
        env.step_unseen(Step::Idle).unwrap();
        seen
    };
    (0..STEPS).map(|_| next()).collect()
}

/// Every way to name a session that is not one's own.
const OTHER_NAMES: [&str; 4] = ["victim", "contest", "contest-mcp", "episode-1"];

/// Calls every route that the document lists, and returns all that they said.
async fn try_every_route(
    server: &Server,
    token: &str,
    rewound: &Value,
    charts: &[&Value],
) -> String {
    let document = server.http().get("/openapi.json").await.1;
    let (mut heard, mut reached) = (String::new(), BTreeSet::new());
    for (pattern, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let route = format!("{method} {pattern}");
            let body = match pattern.as_str() {
                "/state" => rewound.clone(),
                "/reset" => json!({"seed": 1}),
                "/step" => json!({"side": "hold", "expected_step": 1}),
                _ => json!({"split": "train", "index": 0}),
            };
            let path = pattern
                .replace("{env_name}", "stocker")
                .replace("/charts/{token}", charts[0].as_str().unwrap());
            for name in OTHER_NAMES {
                let url = format!("{path}?task_id=sim_easy&ticker=AAPL&session_id={name}");
                let request =
                    server.request(method.parse().unwrap(), &url).bearer_auth(token).json(&body);
                let reply = request
                    .header("X-Session-Id", name)
                    .header("Mcp-Session-Id", name)
                    .send()
                    .await
                    .unwrap();
                assert!(!reply.status().is_server_error(), "{route}");
                if reply.status() != 403 {
                    reached.insert(route.clone());
                }
                heard += &reply.text().await.unwrap();
            }
            let anonymous =
                server.request(method.parse().unwrap(), &path).send().await.unwrap().status();
            let is_public = ["anyone", "visitors"]
                .contains(&methods[method.to_lowercase()]["x-audience"].as_str().unwrap());
            assert_eq!(matches!(anonymous.as_u16(), 401 | 403), !is_public, "{route}");
        }
    }
    assert_eq!(reached, OFFERED.map(String::from).into());
    for path in [
        "/",
        "/web",
        "/web/",
        "/web/assets/js/main.js",
        "/docs",
        "/redoc",
        "/blog",
        "/nope",
        "//corpus/summary",
        "/corpus/summary/",
        "/corpus/%73ummary",
    ] {
        let text = server
            .entrant(token)
            .request(Method::GET, path)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        assert!(!text.contains("n_price_rows\":"), "{path}");
        heard += &text;
    }
    assert_eq!(send(server.entrant(token).request(Method::HEAD, "/corpus/summary")).await.0, 403);
    for chart in charts {
        assert_eq!(server.entrant(token).get(chart.as_str().unwrap()).await.0, 404);
    }
    heard
}

/// Every tool but the one that trades, in each dialect, in each session that can be named.
fn mcp_requests(tools: &Value) -> Vec<Value> {
    let names = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    let mut requests = vec![
        rpc("initialize", json!({})),
        rpc("ping", json!({})),
        rpc("openenv/session/create", json!({})),
    ];
    for id in OTHER_NAMES.map(Some).into_iter().chain([None]) {
        requests.extend(
            ["tools/list", "openenv/session/close", "resources/list"]
                .map(|method| rpc(method, json!({"session_id": id}))),
        );
        for name in names.clone().chain(["restore", "reset", "state"]) {
            let arguments = json!({"side": "hold", "expected_step": 1});
            requests.push(rpc(
                "tools/call",
                json!({"name": name, "arguments": arguments, "session_id": id}),
            ));
        }
    }
    requests
}

async fn try_every_message_and_tool(server: &Server, token: &str, rewound: &Value) -> String {
    let http = server.entrant(token);
    let tools =
        http.call("/mcp", rpc("tools/list", json!({"session_id": "contest-mcp"}))).await["result"]
            ["tools"]
            .take();
    assert_eq!(
        tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["start_episode", "get_market", "get_portfolio", "trade"]
    );
    let mut socket = server.entrants_socket("/ws?session_id=victim", token).await.unwrap();
    let mut bare = server.entrants_socket("/mcp?session_id=victim", token).await.unwrap();
    let mut heard = Vec::new();
    for request in mcp_requests(&tools) {
        heard.push(http.call("/mcp", request.clone()).await);
        heard.push(bare.exchange(request.to_string()).await);
        let step = json!({"type": "call_tool", "tool_name": request["params"]["name"], "arguments": request["params"]["arguments"]});
        heard.extend([socket.ask("step", step).await, socket.ask("mcp", request).await]);
    }
    let messages = [
        ("state", Value::Null),
        ("state", rewound.clone()),
        ("restore", rewound.clone()),
        ("step", rewound.clone()),
        ("reset", rewound["options"].clone()),
        ("step", json!({"type": "list_tools"})),
    ];
    for (kind, data) in messages {
        heard.push(socket.ask(kind, data).await);
    }
    json!(heard).to_string()
}

#[tokio::test]
async fn no_route_message_or_tool_shows_a_market_rewinds_or_touches_another_entrant() {
    let cup =
        Cup::new(&format!("--task sim_easy --steps {STEPS} --episodes 2 --entrants cheat,victim"))
            .await;
    let (server, token) = (cup.serve().await, &cup.tokens["cheat"]);
    let (cheat, victim) = (server.entrant(token), server.entrant(&cup.tokens["victim"]));
    let (future, victims) = (future_of(&cup, "cheat"), future_of(&cup, "victim"));
    victim.call("/reset", json!({})).await;
    cheat.call("/reset", json!({})).await;
    let rewound = cheat.state().await;
    let seen = cheat.call("/step", json!({"target_weight": 1})).await["observation"].take();
    assert_eq!(seen["price"], future[1]["price"]);
    let before = [cheat.state().await, victim.state().await];

    let charts = [&future[2]["chart_path"], &victims[0]["chart_path"]];
    let heard = try_every_route(&server, token, &rewound, &charts).await
        + &try_every_message_and_tool(&server, token, &rewound).await;

    assert_eq!([cheat.state().await, victim.state().await], before);
    assert_has(&heard, &seen["price"].to_string());
    let unseen =
        future[2..].iter().chain(&victims).flat_map(|seen| [&seen["price"], &seen["chart_path"]]);
    let secrets = [
        cup.sandbox.read("cup/secret.txt"),
        cup.tokens["victim"].clone(),
        victims[0]["ticker"].to_string(),
    ];
    for secret in unseen.map(Value::to_string).chain(secrets) {
        assert!(!heard.contains(secret.trim_matches('"')), "{secret}");
    }

    // Nothing that it was given opens its market on an ordinary server.
    let (open, chart) = (Server::start("").await, seen["chart_path"].as_str().unwrap());
    assert_eq!([cheat.get(chart).await.0, open.http().get(chart).await.0], [200, 404]);
    open.http().call("/state", rewound).await;
    assert_ne!(open.http().get("/observation").await.1["observation"]["price"], future[0]["price"]);
}

async fn begun(http: &Http<'_>) -> Value {
    http.get("/contest").await.1["you"]["episodes_begun"].take()
}

#[tokio::test]
async fn every_option_that_would_change_the_terms_is_refused_and_uses_up_nothing() {
    let cup =
        Cup::new("--task portfolio_easy --assets 2 --steps 2 --episodes 2 --entrants a").await;
    let server = cup.serve().await;
    let http = server.entrant(&cup.tokens["a"]);
    let changes = json!({
        "task_id": "portfolio_null", "seed": 0, "split": "test", "ticker": "AAPL", "start": "2020-01-02", "until": "2020-03-02",
        "steps": 3, "mask": true, "starting_cash": 5, "fee_rate": 0, "slippage": 0.01, "fill": "next_open", "drawdown_weight": 1,
        "tickers": ["AAPL"], "assets": 3, "shorts": true, "max_leverage": 2, "borrow_rate": 0.1, "cash_yield": 1, "fractional": true,
        "fee_per_share": 1, "min_fee": 1, "dividends": false, "mandate": "none", "traders": "zic:2", "seat": "seller",
    });
    let own = json!({"episode_id": "mine", "detail": "full", "history": 3});
    for name in
        ResetOptions::specs().iter().map(|spec| spec.name).filter(|name| own.get(name).is_none())
    {
        let (status, reply) = http.post("/reset", json!({name: changes[name]})).await;
        assert_eq!((status, &reply["detail"][0]["loc"][1]), (422, &json!(name)));
    }
    assert_eq!(begun(&http).await, 0);

    assert_eq!(
        http.call("/reset", own).await["observation"]["assets"][0]["bars"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    let mut terms = http.get("/contest").await.1;
    terms["options"]["task_id"] = terms["task_id"].clone();
    http.call("/reset", terms["options"].take()).await;
    assert_has(http.post("/reset", json!({})).await.1, "begun all 2 of your episodes");
    assert_eq!(http.call("/step", json!({"orders": []})).await["done"], false);
}

#[tokio::test]
async fn an_entrant_who_uses_up_its_share_takes_none_of_anothers() {
    let cup = Cup::new("--task sim_easy --steps 2 --episodes 1 --entrants greedy,modest").await;
    let (server, token) =
        (cup.serve_in(Sandbox::new(), "--max-sessions 1").await, &cup.tokens["greedy"]);
    let mut sockets = Vec::new();
    while let Ok(socket) = server.entrants_socket("/ws", token).await
        && sockets.len() < 20
    {
        sockets.push(socket);
    }
    assert_eq!((sockets.len(), server.entrant(token).get("/state").await.0), (8, 429));
    play(&server.entrant(&cup.tokens["modest"]), |_| json!({"side": "hold"})).await;
    drop(sockets);
    eventually("its share is back", async || server.entrant(token).get("/state").await.0 == 200)
        .await;
}

#[tokio::test]
async fn a_replaced_token_loses_its_sockets_and_its_share_but_the_entrant_keeps_its_episode() {
    let cup = Cup::new("--task sim_easy --steps 3 --episodes 2 --entrants a").await;
    let (server, leaked) = (cup.serve().await, &cup.tokens["a"]);
    server.entrant(leaked).call("/reset", json!({})).await;
    let mut sockets = Vec::new();
    for _ in 0..8 {
        sockets.push(server.entrants_socket("/ws", leaked).await.unwrap());
    }

    let tokens: Value = cup.run("invite --entrants a --new-token").await.ok().out.parse().unwrap();
    eventually("it is refused", async || server.entrant(leaked).get("/state").await.0 == 401).await;
    let owner = server.entrant(tokens["a"].as_str().unwrap());
    owner.call("/step", json!({"side": "hold", "expected_step": 1})).await;
    assert_has(sockets[0].ask("reset", json!({})).await, "has replaced this token");
    assert_eq!(begun(&owner).await, 1);
}

#[tokio::test]
async fn an_order_that_cannot_be_stored_shows_nothing_and_changes_nothing() {
    let cup = Cup::new("--task sim_easy --steps 3 --episodes 1 --entrants a").await;
    let server = cup.serve().await;
    let http = server.entrant(&cup.tokens["a"]);
    http.call("/reset", json!({})).await;
    let before = http.get("/observation").await;
    let fail = "CREATE TRIGGER full BEFORE INSERT ON orders BEGIN SELECT RAISE(FAIL, 'the disk is full'); END";
    cup.database().execute_batch(fail).unwrap();

    let (status, reply) = http.post("/step", json!({"target_weight": 1})).await;
    assert_eq!(status, 500);
    assert_has(reply, "nothing was played");
    assert_eq!(http.get("/observation").await, before);
    cup.database().execute_batch("DROP TRIGGER full").unwrap();
    http.call("/step", json!({"side": "hold", "expected_step": 1})).await;
}

#[tokio::test]
async fn the_owners_key_shows_the_metrics_but_plays_nothing() {
    let cup = Cup::new("--task sim_easy --episodes 1 --entrants a").await;
    let server = cup.serve_in(Sandbox::new().with("STOCKER_API_KEY", "owner"), "").await;
    let statuses = async |key| {
        let get = async |path| server.entrant(key).get(path).await.0;
        [
            get("/leaderboard").await,
            get("/metrics").await,
            get("/state").await,
            get("/corpus/summary").await,
        ]
    };
    assert_eq!(statuses("owner").await, [200, 200, 401, 403]);
    assert_eq!(statuses(&cup.tokens["a"]).await, [200, 403, 200, 403]);
    assert_eq!(statuses("guess").await, [401, 403, 401, 403]);
}

#[tokio::test]
async fn a_visitor_who_never_reads_keeps_no_large_reply_from_an_entrant() {
    let cup =
        Cup::new("--task portfolio_easy --steps 2 --history 200 --episodes 1 --entrants a").await;
    let server = cup.serve_in(Sandbox::new(), "--max-memory 3").await;
    let mut readers = Vec::new();
    for _ in 0..8 {
        readers.push(peer(&server, &"GET /docs HTTP/1.1\r\nHost: x\r\n\r\n".repeat(200)).await);
    }
    eventually("replies are refused", async || server.http().get("/docs").await.0 == 503).await;
    play(&server.entrant(&cup.tokens["a"]), |_| json!({"orders": []})).await;
}
