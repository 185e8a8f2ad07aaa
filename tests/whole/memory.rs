//! `--max-memory`: what sessions, replies and uploads may hold.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpSocket, TcpStream};

use crate::support::server::{Server, send};
use crate::support::{assert_has, eventually};

async fn counted(server: &Server, part: &str) -> f64 {
    server.metric(&format!("stocker_memory_bytes{{part=\"{part}\"}}")).await
}

/// It takes in hardly anything.
pub async fn peer(server: &Server, request: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(1024).unwrap();
    let mut stream = socket.connect(server.address.parse().unwrap()).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

/// An action that trades, given the latest reply.
fn some_trade(reply: &Value, step: usize) -> Value {
    let weight = [0.3, 0.9, 0.1][step % 3];
    match reply["observation"]["assets"][step % 2]["ticker"].as_str() {
        Some(ticker) => json!({"target_weights": {ticker: weight}}),
        None => json!({"target_weight": weight}),
    }
}

#[tokio::test]
async fn a_session_whose_market_is_dropped_at_every_step_plays_the_same_game() {
    let (roomy, tight) = (Server::start("").await, Server::start("--max-memory 2").await);
    let kinds = [
        json!({"task_id": "sim_easy", "steps": 1100, "mask": true, "fill": "next_open", "drawdown_weight": 1}),
        json!({"task_id": "portfolio_easy", "steps": 8, "assets": 9, "detail": "full", "history": 2}),
        json!({"task_id": "mandate_easy", "assets": 6}),
        json!({"task_id": "portfolio", "split": "train", "seed": 3, "mask": true, "steps": 8}),
    ];
    let mut replies = vec![Value::Null; kinds.len()];
    for step in 0..10 {
        for (at, (options, reply)) in kinds.iter().zip(&mut replies).enumerate() {
            let (name, mut options) = (at.to_string(), options.clone());
            options["episode_id"] = "same".into();
            let (path, body) =
                if step == 0 { ("/reset", options) } else { ("/step", some_trade(reply, step)) };
            *reply = roomy.session(&name).call(path, body.clone()).await;
            assert_eq!(tight.session(&name).call(path, body).await, *reply);
        }
    }
    assert_eq!(tight.session("0").state().await, roomy.session("0").state().await);
    assert!(
        counted(&tight, "markets").await <= 750_000.0
            && counted(&roomy, "markets").await > 1_500_000.0
    );
}

#[tokio::test]
async fn memory_that_is_spent_refuses_new_episodes_but_no_step_and_comes_back() {
    let server = Server::start("--max-memory 2").await;
    let (long, idle) =
        (json!({"ticker": "AAPL", "steps": 1000}), counted(&server, "sessions").await);
    server.session("finished").call("/reset", json!({"steps": 1})).await;
    server.session("finished").call("/step", json!({"side": "hold"})).await;
    let mut names = Vec::new();
    let refusal = loop {
        let name = names.len().to_string();
        match server.session(&name).post("/reset", long.clone()).await {
            (200, _) if names.len() < 20 => names.push(name),
            refusal => break refusal,
        }
    };
    assert_eq!((refusal.0, names.len()), (503, 6));
    assert_has(refusal.1, "--max-memory");
    assert_eq!(server.session("finished").state().await["current_step"], 1);
    let mut socket = server.socket("/ws").await;
    assert_eq!(socket.ask("reset", long).await["code"], "CAPACITY_REACHED");
    assert_eq!(socket.ask("reset", json!({})).await["done"], false);
    drop(socket);

    let (status, reply) =
        server.http().post("/reset", json!({"task_id": "sim_easy", "steps": 5000})).await;
    assert_eq!(status, 422);
    assert_has(reply, "needs a --max-memory of 8");
    while server.session("finished").state().await["current_step"] == 1 {
        names.push(names.len().to_string());
        server.session(names.last().unwrap()).call("/reset", json!({"steps": 1})).await;
    }
    for name in &names {
        server.session(name).call("/step", json!({"side": "hold"})).await;
        send(server.session(name).request(Method::DELETE, "/session")).await;
    }
    eventually("all is given back", async || counted(&server, "sessions").await == idle).await;
}

#[tokio::test]
async fn slow_readers_get_large_replies_refused_before_a_step_and_small_ones_go_on() {
    let server = Server::start("--max-memory 1").await;
    let large = server.session("large");
    large.call("/reset", json!({"ticker": "AAPL", "start": "2018-01-02", "history": 2520})).await;
    let readers = peer(
        &server,
        &"GET /corpus/prices?ticker=AAPL&limit=10000 HTTP/1.1\r\nHost: x\r\n\r\n".repeat(100),
    )
    .await;
    // Once the system's buffers are full, a reply stays, and the rest of its requests wait.
    let is_refused =
        async || server.http().get("/corpus/prices?ticker=AAPL&limit=10000").await.0 == 503;
    eventually("a reply is stuck", async || {
        let before = server.metric("stocker_memory_bytes{part=\"replies\"}").await;
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        before > 0.0 && is_refused().await && is_refused().await
    })
    .await;
    assert_has(
        large.post("/step", json!({"side": "hold"})).await.1,
        "large replies are still being read",
    );
    server.http().call("/reset", json!({})).await;
    drop(readers);
    eventually("the reply is dropped", async || counted(&server, "replies").await == 0.0).await;
    assert_eq!(large.call("/step", json!({"side": "hold"})).await["observation"]["step_number"], 2);
}

#[tokio::test]
async fn stalled_uploads_hold_only_what_they_sent_and_block_no_small_request() {
    let server = Server::start("--max-memory 1").await;
    let head = "POST /state HTTP/1.1\r\nHost: x\r\nContent-Length: 900000\r\n\r\n";
    let padded = json!({"pad": "x".repeat(20_000)});
    let mut stalled = Vec::new();
    for _ in 0..100 {
        stalled.push(peer(&server, head).await);
    }
    server.http().call("/reset", padded.clone()).await;

    stalled[0].write_all(&[b' '; 200_000]).await.unwrap();
    eventually("the upload is counted", async || counted(&server, "uploads").await >= 200_000.0)
        .await;
    assert_has(
        server.http().post("/reset", padded.clone()).await.1,
        "large requests are still being sent",
    );
    let chunks = futures_util::stream::iter([std::io::Result::Ok("{}")]);
    assert_eq!(
        send(server.request(Method::POST, "/reset").body(reqwest::Body::wrap_stream(chunks)))
            .await
            .0,
        200
    );
    drop(stalled);
    eventually("it is given back", async || counted(&server, "uploads").await == 0.0).await;
    server.http().call("/reset", padded).await;
}

#[tokio::test]
async fn sockets_whose_messages_are_large_cannot_pass_the_memory() {
    let server = Server::start("--max-memory 2").await;
    let ping = json!({"jsonrpc": "2.0", "id": "x".repeat(60_000), "method": "ping"});
    let mut sockets = Vec::new();
    loop {
        let mut socket = server.socket("/ws").await;
        if socket.ask("mcp", ping.clone()).await["code"] == "CAPACITY_REACHED" {
            assert_eq!((sockets.len(), socket.close_code().await), (4, 1013));
            break;
        }
        sockets.push(socket);
        assert!(counted(&server, "sessions").await < 750_000.0);
    }
    let mut modest = server.socket("/ws").await;
    assert_eq!(modest.ask("reset", json!({"history": 2000})).await["code"], "CAPACITY_REACHED");
    assert_eq!(modest.ask("reset", json!({})).await["done"], false);
}
