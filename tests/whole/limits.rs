//! What keeps a public server safe: limits, the key, origins and shutdown.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use futures_util::SinkExt;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::process::{STOCKER, Sandbox, finish};
use crate::support::server::{Server, send};
use crate::support::stand_in::{Call, Reply, StandIn};
use crate::support::{PATIENCE, assert_has, eventually};

async fn sessions_fall_to(server: &Server, count: f64) {
    eventually("slots are freed", async || server.metric("stocker_sessions").await == count).await;
}

#[tokio::test]
async fn a_full_server_says_so_and_evicts_nobody() {
    let server = Server::start_in(Sandbox::new().with("STOCKER_MAX_SESSIONS", "2"), "").await;
    assert_eq!(server.session("refused").post("/reset", json!({"task": "nope"})).await.0, 400);
    let mut live = server.socket("/ws").await;
    live.ask("reset", json!({})).await;
    server.session("a").call("/reset", json!({})).await;

    let (status, reply) = server.session("b").post("/reset", json!({})).await;
    assert_eq!(status, 503);
    assert_has(reply, "at capacity");
    let mut late = server.socket("/ws").await;
    let error = late.ask("reset", json!({})).await;
    assert_eq!([&error["code"], &error["max_sessions"]], [&json!("CAPACITY_REACHED"), &json!(2)]);
    assert_eq!(late.close_code().await, 1000);

    assert_eq!(live.ask("step", json!({"side": "hold"})).await["done"], false);
    assert_eq!(
        send(server.session("a").request(Method::DELETE, "/session")).await.1["closed"],
        true
    );
    server.session("b").call("/reset", json!({})).await;
    assert_eq!(
        [server.metric("stocker_resets_total").await, server.metric("stocker_steps_total").await],
        [3.0, 1.0]
    );
}

#[tokio::test]
async fn the_slots_of_dead_and_idle_peers_are_reclaimed() {
    let server = Server::start("--idle-timeout 0.5").await;
    let (mut silent, dropped) = (server.socket("/ws").await, server.socket("/ws").await);
    drop(dropped);
    server.session("idle").call("/reset", json!({})).await;
    sessions_fall_to(&server, 0.0).await;
    assert_eq!(silent.close_code().await, 1001);
    assert_eq!(server.session("idle").post("/step", json!({"side": "hold"})).await.0, 409);
}

#[tokio::test]
async fn a_client_that_sends_no_pong_keeps_its_episode() {
    let server = Server::start("--ping-interval 0.02 --stall-timeout 0.3").await;
    let mut socket = server.socket("/ws").await;
    socket.ask("reset", json!({})).await;
    // A socket that is not being read sends no pong.
    tokio::time::sleep(Duration::from_secs(1)).await;
    socket.0.send(json!({"type": "state"}).to_string().into()).await.unwrap();
    let mut pings = 0;
    let state = loop {
        match socket.next().await {
            message if message.is_ping() => pings += 1,
            message => break message.to_text().unwrap().parse::<Value>().unwrap(),
        }
    };
    assert!(pings >= 3, "{pings}");
    assert_eq!(state["data"]["total_steps"], 42);
}

#[tokio::test]
async fn a_body_may_be_as_wide_as_the_longest_snapshot_and_no_wider() {
    let server = Server::start("").await;
    let http = server.http();
    http.call("/reset", json!({"task_id": "sim_null", "steps": 5000})).await;
    let mut state = http.state().await;
    state["action_history"] = vec![json!({"side": "hold", "quantity": 0}); 5000].into();
    (state["reward_history"], state["current_step"]) = (vec![0.0; 5000].into(), 5000.into());
    http.call("/state", state).await;
    let (status, refusal) = http.post("/step", vec![0; 100_000].into()).await;
    assert_eq!((status, &refusal["detail"][0]["type"]), (422, &json!("too_long")));
}

#[tokio::test]
async fn oversized_input_is_refused() {
    let server = Server::start("--max-body-bytes 200 --max-frame-bytes 300 --max-steps 10").await;
    let padded = |bytes: usize| json!({"steps": 10, "pad": "x".repeat(bytes)});
    server.http().call("/reset", padded(100)).await;
    assert_eq!(
        server.http().post("/reset", padded(200)).await,
        (413, json!({"detail": "the body must be at most 200 bytes"}))
    );
    assert_eq!(server.http().post("/reset", json!({"steps": 11})).await.0, 422);
    let chunk = format!("c9\r\n{}\r\n0\r\n\r\n", " ".repeat(0xc9));
    let chunked = format!(
        "POST /reset HTTP/1.1\r\nHost: x\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n{chunk}"
    );
    assert_has(raw(&server, &chunked).await, "413");
    let mut socket = server.socket("/ws").await;
    socket.0.send("x".repeat(301).into()).await.unwrap();
    assert_eq!(socket.close_code().await, 1009);
}

/// What the server sends before it hangs up.
async fn raw(server: &Server, request: &str) -> String {
    let (mut stream, mut reply) =
        (TcpStream::connect(&server.address).await.unwrap(), String::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    timeout(PATIENCE, stream.read_to_string(&mut reply)).await.unwrap().unwrap();
    reply
}

#[tokio::test]
async fn stalled_connections_are_dropped() {
    let server = Server::start("--stall-timeout 0.3").await;
    assert_eq!(raw(&server, "").await, "");
    assert!(!raw(&server, "GET /health HTTP/1.1\r\nHo").await.contains("healthy"));
    assert_has(
        raw(&server, "POST /reset HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{").await,
        "408",
    );

    let mut never_reads = server.socket("/ws").await;
    never_reads.ask("reset", json!({})).await;
    // An error repeats its input, so these fill the buffers quickly.
    let request = json!({"type": "step", "data": {"side": "x".repeat(60_000)}}).to_string();
    for _ in 0..2000 {
        if timeout(PATIENCE, never_reads.0.send(request.as_str().into())).await.unwrap().is_err() {
            break;
        }
    }
    sessions_fall_to(&server, 0.0).await;
}

#[tokio::test]
async fn the_key_guards_all_but_health_and_is_never_repeated() {
    let key = "server-key-0123456789";
    let sandbox = Sandbox::new().with("STOCKER_API_KEY", key).with("STOCKER_LOG", "trace");
    let server = Server::start_in(sandbox, "").await;
    let get = |path| server.request(Method::GET, path);
    assert_eq!(send(get("/health")).await.0, 200);
    for path in [
        "/history",
        "/state",
        "/metrics",
        "/docs",
        "/openapi.json",
        "/mcp",
        "/ws",
        "/charts/x.png",
        "/nope",
    ] {
        assert_eq!(send(get(path)).await.0, 401, "{path}");
        assert_eq!(send(get(path).bearer_auth(&key[1..])).await.0, 401, "{path}");
    }
    for request in [
        get("/state").bearer_auth(key),
        get("/state").basic_auth("", Some(key)),
        get("/state").header("X-API-Key", key),
    ] {
        assert_eq!(send(request).await.0, 200);
    }
    let remote = format!("--mock --steps 2 --env-url {}", server.url());
    Sandbox::new().inference(&remote).await.failed(1, "set STOCKER_API_KEY");
    Sandbox::new().with("STOCKER_API_KEY", key).inference(&remote).await.ok();
    server.terminate().await;
    let log = server.exited().await;
    assert!(log.contains("status=401") && !log.contains(&key[1..]), "{log}");
}

#[tokio::test]
async fn only_allowed_web_origins_get_in() {
    let server = Server::start_in(
        Sandbox::new().with("STOCKER_ALLOW_ORIGINS", r#"["https://a.example"]"#),
        "",
    )
    .await;
    let preflight = server.request(Method::OPTIONS, "/step").header("Origin", "https://a.example");
    let preflight = preflight
        .header("Access-Control-Request-Method", "POST")
        .header("Access-Control-Request-Headers", "x-session-id");
    let headers = preflight.send().await.unwrap().headers().clone();
    assert_eq!(
        [&headers["access-control-allow-origin"], &headers["access-control-allow-headers"]],
        ["https://a.example", "x-session-id"]
    );
    for (origin, status) in
        [("https://a.example", 200), (&server.url(), 200), ("https://b.example", 403)]
    {
        assert_eq!(
            send(server.request(Method::POST, "/reset").header("Origin", origin)).await.0,
            status
        );
    }
}

#[tokio::test]
async fn the_council_has_a_rate_limit() {
    let model = StandIn::start(Call::answer).await;
    let server = Server::start_in(model.sandbox(), "--council-per-minute 1").await;
    server.http().call("/reset", json!({})).await;
    assert_eq!(
        server.http().get("/council").await.1["action"],
        json!({"side": "buy", "quantity": 1})
    );
    let refused = server.request(Method::GET, "/council").send().await.unwrap();
    assert_eq!(
        (refused.status().as_u16(), refused.headers().contains_key("retry-after")),
        (429, true)
    );
}

#[tokio::test]
async fn no_model_is_called_for_too_many_stocks_or_in_place_of_another_council() {
    let model = StandIn::start(Call::answer).await;
    let server = Server::start_in(model.sandbox(), "--council-per-minute 3").await;
    let http = server.http();
    http.call("/reset", json!({"task_id": "portfolio_easy", "assets": 4})).await;
    let (status, refusal) = http.get("/council").await;
    assert_eq!(status, 409);
    assert_has(refusal, "each of these 4 stocks counts as one");
    http.call("/reset", json!({"task_id": "portfolio_easy", "assets": 2})).await;
    assert_eq!(http.get("/council?expected_council=mock").await.0, 422);
    assert!(model.take_calls().is_empty());
    assert_eq!([http.get("/council").await.0, http.get("/council").await.0], [200, 429]);
}

#[tokio::test]
async fn a_slow_council_turns_others_away_and_is_waited_for_at_shutdown() {
    let model =
        StandIn::start(|call| call.answer().after(if call.is_moderator() { 2000 } else { 0 }))
            .await;
    let server =
        Server::start_in(model.sandbox(), "--council-concurrency 1 --mock-specialists").await;
    server.http().call("/reset", json!({})).await;
    let mut socket = server.socket("/ws").await;
    let slow = tokio::spawn(send(server.request(Method::GET, "/council")));
    eventually("the moderator is asked", async || model.in_flight() == 1).await;
    assert_has(server.http().get("/council").await.1, "1 requests at once");
    server.terminate().await;
    assert_eq!((socket.close_code().await, slow.await.unwrap().0), (1001, 200));
    assert_has(server.exited().await, "stopped");
}

#[tokio::test]
async fn a_failed_endpoint_is_an_error_that_shows_no_key() {
    let model =
        StandIn::start(|call| Reply::error(401, &format!("bad {:?}", call.authorization))).await;
    let server =
        Server::start_in(model.sandbox().with("API_KEY", "model-key-0123456789"), "").await;
    server.http().call("/reset", json!({})).await;
    let (status, reply) = server.http().get("/council").await;
    assert_eq!(status, 502);
    assert_has(&reply, "Bearer [redacted]");
    server.terminate().await;
    assert!(!server.exited().await.contains("model-key"));
}

#[tokio::test]
async fn a_key_that_no_header_can_carry_is_refused_at_the_start() {
    let cause = "STOCKER_API_KEY must hold only printable ASCII";
    for key in ["cl\u{e9}-secret", "two\nlines-secret"] {
        let ran = Sandbox::new().with("STOCKER_API_KEY", key).stocker("serve --port 0").await;
        assert!(!ran.failed(1, cause).err.contains("secret"));
    }
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(STOCKER, "serve --port 0");
    command.env("stocker_api_key", OsStr::from_bytes(b"cl\xe9"));
    finish(command.spawn().unwrap()).await.failed(1, cause);
}

#[tokio::test]
async fn finished_sessions_give_way_oldest_first_unless_they_have_a_socket() {
    let server = Server::start("--max-sessions 3").await;
    for name in ["attached", "older", "newer"] {
        server.session(name).call("/reset", json!({"steps": 1})).await;
        server.session(name).call("/step", json!({"side": "hold"})).await;
    }
    let mut socket = server.socket("/ws?session_id=attached").await;
    socket.ask("state", Value::Null).await;
    let steps_of = async |name| server.session(name).state().await["current_step"].take();

    assert_eq!(server.session("wrong").post("/reset", json!({"task": "nope"})).await.0, 400);
    server.session("a").call("/reset", json!({})).await;
    assert_eq!([steps_of("older").await, steps_of("newer").await], [0, 1]);
    server.session("b").call("/reset", json!({})).await;
    assert_eq!(server.session("c").post("/reset", json!({})).await.0, 503);
    assert_eq!(steps_of("attached").await, 1);
}

#[tokio::test]
async fn the_server_takes_back_its_longest_snapshots_however_high_max_steps_is() {
    let server = Server::start("--max-steps 50000").await;
    let http = server.http();
    let idle = [
        (json!({"task_id": "sim_null", "steps": 40_000}), json!({"side": "hold", "quantity": 0})),
        (json!({"task_id": "portfolio_null", "assets": 1, "steps": 40_000}), json!({"orders": []})),
    ];
    for (options, action) in idle {
        http.call("/reset", options).await;
        let mut state = http.state().await;
        state["action_history"] = vec![action; 39_000].into();
        (state["reward_history"], state["current_step"]) =
            (vec![0.0; 39_000].into(), 39_000.into());
        http.call("/state", state).await;
        assert_eq!(http.get("/observation").await.1["observation"]["step_number"], 39_001);
    }
    assert_eq!(http.post("/reset", json!({"pad": "x".repeat(1 << 20)})).await.0, 413);
}
