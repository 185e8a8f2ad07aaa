//! `--env-url`, on servers that are full, away or not what they seem.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::http::request::Parts;
use parking_lot::Mutex;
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

/// What a proxy does with a request.
async fn pass_on(server: &Server, mut head: Parts, body: String) -> (StatusCode, String) {
    head.headers.remove("content-length");
    let (status, reply) =
        send(server.request(head.method, head.uri.path()).headers(head.headers).body(body)).await;
    (status.try_into().unwrap(), reply.to_string())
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

/// It passes on what `change` makes of each request's body, but answers `failure` to the first for each of `paths`.
pub async fn forgetful_proxy(
    server: Server,
    paths: &[&'static str],
    failure: u16,
    change: fn(String) -> String,
) -> String {
    let (server, left) = (Arc::new(server), Arc::new(Mutex::new(paths.to_vec())));
    let proxy = async move |head: Parts, body: String| {
        let fails = left.lock().extract_if(.., |path| head.uri == *path).count() > 0;
        let (status, reply) = pass_on(&server, head, change(body)).await;
        (if fails { failure.try_into().unwrap() } else { status }, reply)
    };
    serve(Router::new().fallback(proxy)).await
}

#[tokio::test]
async fn a_step_that_a_proxy_passed_on_before_its_503_is_taken_once() {
    let (sandbox, flags) = (Sandbox::new(), "--mock --task task_easy --steps 4");
    let url = forgetful_proxy(Server::start("").await, &["/step"], 503, |body| body).await;
    assert_eq!(
        sandbox.inference(&format!("{flags} --env-url {url}")).await.ok().out,
        sandbox.inference(flags).await.ok().out
    );

    let as_if_older = |body: String| body.replace("expected_step", "unknown");
    let url = forgetful_proxy(Server::start("").await, &["/step"], 503, as_if_older).await;
    let ran = sandbox.inference(&format!("{flags} --env-url {url}")).await;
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

#[tokio::test]
async fn behind_a_private_spaces_proxy_the_key_and_the_hubs_token_each_have_a_header() {
    let server =
        Arc::new(Server::start_in(Sandbox::new().with("STOCKER_API_KEY", "key"), "").await);
    let proxy = async move |head: Parts, body: String| {
        if head.headers["authorization"] != "Bearer hub" {
            return (StatusCode::NOT_FOUND, String::new());
        }
        pass_on(&server, head, body).await
    };
    let flags = format!(
        "--mock --task task_easy --steps 2 --env-url {}",
        serve(Router::new().fallback(proxy)).await
    );
    let sandbox = Sandbox::new().with("STOCKER_API_KEY", "key");
    sandbox.inference(&flags).await.failed(1, "404");
    sandbox.with("STOCKER_HUB_TOKEN", "hub").inference(&flags).await.all_answered(2);
}
