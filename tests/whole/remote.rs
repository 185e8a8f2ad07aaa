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
async fn a_step_that_a_proxy_passed_on_before_its_503_is_not_taken_again() {
    let (server, failed) = (Arc::new(Server::start("").await), Arc::new(AtomicBool::new(false)));
    let proxy = async move |request: Request| {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let passed = server.request(head.method, head.uri.path()).headers(head.headers).body(body);
        let (status, reply) = send(passed).await;
        let fails = head.uri == "/step" && !failed.swap(true, Ordering::Relaxed);
        (
            if fails { StatusCode::SERVICE_UNAVAILABLE } else { status.try_into().unwrap() },
            reply.to_string(),
        )
    };
    let url = serve(Router::new().fallback(proxy)).await;
    let ran = Sandbox::new().inference(&format!("--mock --task task_easy --env-url {url}")).await;
    assert!(
        ran.failed(1, "expected_step: is 1, but the episode is at step 2")
            .lines("[STEP]")
            .is_empty()
    );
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

#[tokio::test]
async fn behind_a_private_spaces_proxy_the_key_and_the_hubs_token_each_have_a_header() {
    let server =
        Arc::new(Server::start_in(Sandbox::new().with("STOCKER_API_KEY", "key"), "").await);
    let proxy = async move |request: Request| {
        let (head, body) = request.into_parts();
        if head.headers["authorization"] != "Bearer hub" {
            return (StatusCode::NOT_FOUND, String::new());
        }
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let (status, reply) =
            send(server.request(head.method, head.uri.path()).headers(head.headers).body(body))
                .await;
        (status.try_into().unwrap(), reply.to_string())
    };
    let flags = format!(
        "--mock --task task_easy --steps 2 --env-url {}",
        serve(Router::new().fallback(proxy)).await
    );
    let sandbox = Sandbox::new().with("STOCKER_API_KEY", "key");
    sandbox.inference(&flags).await.failed(1, "404");
    sandbox.with("STOCKER_HUB_TOKEN", "hub").inference(&flags).await.all_answered(2);
}
