//! A release's requests get the same replies.

use reqwest::Method;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{first_loss, read_json, read_lines, releases};
use crate::support::server::Server;

async fn repeat_over_http(transcript: &str) {
    for release in releases() {
        let (server, mut mcp_session) = (Server::start("").await, None);
        for exchange in read_lines(&release.join(transcript)) {
            let (path, body) = (exchange["path"].as_str().unwrap(), &exchange["body"]);
            let mut request = match body.is_null() {
                true => server.request(Method::GET, path),
                false => server.request(Method::POST, path).json(body),
            };
            if let Some(id) = &mcp_session {
                request = request.header("Mcp-Session-Id", id);
            }
            let response = request.send().await.unwrap();
            mcp_session = response.headers().get("Mcp-Session-Id").cloned().or(mcp_session);
            assert_eq!(response.status().as_u16(), exchange["status"], "{path} {body}");
            let bytes = response.bytes().await.unwrap();
            let reply = serde_json::from_slice(&bytes).unwrap_or_else(|_| {
                let hex = Sha256::digest(&bytes).into_iter().map(|byte| format!("{byte:02x}"));
                json!({"sha256": hex.collect::<String>()})
            });
            assert_eq!(first_loss(&exchange["reply"], &reply), None, "{path} {body}");
            // The Python models refuse a key that they do not know.
            if exchange["grows"] == false {
                assert_eq!(reply, exchange["reply"], "{path} {body}");
            }
        }
    }
}

#[tokio::test]
async fn http_answers_as_it_did() {
    repeat_over_http("http.jsonl").await;
}

#[tokio::test]
async fn mcp_answers_as_it_did() {
    repeat_over_http("mcp.jsonl").await;
}

#[tokio::test]
async fn a_socket_answers_as_it_did() {
    let server = Server::start("").await;
    for release in releases() {
        let mut socket = server.socket("/ws").await;
        for exchange in read_lines(&release.join("socket.jsonl")) {
            let message = exchange["message"].to_string();
            assert_eq!(socket.exchange(message.as_str()).await, exchange["reply"], "{message}");
        }
    }
}

#[tokio::test]
async fn a_snapshot_restores_whole() {
    let server = Server::start("").await;
    for release in releases() {
        let snapshot = read_json(&release.join("snapshot.json"));
        server.http().call("/state", snapshot.clone()).await;
        assert_eq!(server.http().state().await, snapshot);
    }
}
