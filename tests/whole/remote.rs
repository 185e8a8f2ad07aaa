//! `--env-url`, on servers that are full, away or not what they seem.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use reqwest::Method;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::eventually;
use crate::support::process::{INFERENCE, Sandbox, finish};
use crate::support::server::{Server, send};

async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

#[tokio::test]
async fn a_full_server_is_waited_for_as_long_as_the_patience_lasts() {
    let (server, sandbox) = (Server::start("--max-sessions 1").await, Sandbox::new());
    server.session("other").call("/reset", json!({})).await;
    let flags = format!("--mock --task task_easy --steps 2 --env-url {}", server.url());
    sandbox
        .inference(&format!("{flags} --patience 0"))
        .await
        .failed(1, "503: the server is at capacity");

    let log = std::fs::File::create(sandbox.path().join("log")).unwrap();
    let child = sandbox.command(INFERENCE, &flags).stderr(log).spawn().unwrap();
    eventually("a wait", async || sandbox.read("log").contains("waiting for it")).await;
    send(server.session("other").request(Method::DELETE, "/session")).await;
    finish(child).await.all_answered(2);
}

#[tokio::test]
async fn a_step_that_a_proxy_passed_on_before_its_503_is_not_counted_once() {
    let (server, failed) = (Arc::new(Server::start("").await), Arc::new(AtomicBool::new(false)));
    let proxy = async move |request: Request| {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let passed = server.request(head.method, head.uri.path()).headers(head.headers).body(body);
        let (_, reply) = send(passed).await;
        let fails = head.uri == "/step" && !failed.swap(true, Ordering::Relaxed);
        (if fails { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }, reply.to_string())
    };
    let url = serve(Router::new().fallback(proxy)).await;
    let ran = Sandbox::new().inference(&format!("--mock --task task_easy --env-url {url}")).await;
    assert!(ran.failed(1, "took a step twice").lines("[STEP]").is_empty());
}

#[tokio::test]
async fn a_huge_reply_is_refused() {
    for status in [StatusCode::OK, StatusCode::BAD_GATEWAY] {
        let url = serve(Router::new().fallback(async move || (status, " ".repeat(9 << 20)))).await;
        let ran =
            Sandbox::new().inference(&format!("--mock --task task_easy --env-url {url}")).await;
        ran.failed(1, "a reply of over 8 MiB");
    }
}
