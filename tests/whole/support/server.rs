//! A running `stocker serve`, and clients for it.

use std::num::NonZeroU32;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use stocker_council::Council;
use stocker_env::Catalog;
use stocker_server::{Limits, ServerConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Child;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use super::process::{STOCKER, Sandbox, finish, signal};
use super::{PATIENCE, eventually};

pub struct Server {
    /// `None` for a server that runs within the test.
    process: Option<(Child, Sandbox)>,
    client: Client,
    pub address: String,
}

/// HTTP requests in one session.
pub struct Http<'a>(&'a Server, Option<(&'static str, &'a str)>);

pub struct Socket(pub WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Server {
    pub async fn start(args: &str) -> Self {
        Self::start_in(Sandbox::new(), args).await
    }

    pub async fn start_in(sandbox: Sandbox, args: &str) -> Self {
        let log = std::fs::File::create(sandbox.path().join("server.log")).unwrap();
        let port = if sandbox.has("STOCKER_PORT") { "" } else { "--port 0" };
        let child =
            sandbox.command(STOCKER, &format!("serve {port} {args}")).stderr(log).spawn().unwrap();
        eventually("the server's first line", async || sandbox.read("server.log").ends_with('\n'))
            .await;
        let log = sandbox.read("server.log");
        let (_, rest) = log.split_once("listening on http://").unwrap_or_else(|| panic!("{log}"));
        let address = rest.split_whitespace().next().unwrap().to_owned();
        Self::at(address, Some((child, sandbox)))
    }

    /// For a catalog that the binary cannot be given. It ends with the test's runtime.
    pub async fn in_process(catalog: Arc<Catalog>) -> Self {
        let limits = Limits {
            max_sessions: 8,
            idle_timeout: PATIENCE,
            ping_interval: PATIENCE,
            max_body_bytes: 1 << 20,
            max_frame_bytes: 1 << 16,
            stall_timeout: PATIENCE,
            council_concurrency: 1,
            council_per_minute: NonZeroU32::MAX,
        };
        let config = ServerConfig {
            catalog,
            council: Council::mock(Default::default()),
            limits,
            runs_folder: Default::default(),
            api_key: None,
            allowed_origins: Vec::new(),
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        tokio::spawn(stocker_server::serve(listener, config, Default::default()));
        Self::at(address, None)
    }

    fn at(address: String, process: Option<(Child, Sandbox)>) -> Self {
        let url = format!("http://{address}").parse().unwrap();
        Self { process, client: stocker_council::http_client(&url, PATIENCE).unwrap(), address }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url()))
    }

    pub fn http(&self) -> Http<'_> {
        Http(self, None)
    }

    pub fn session<'a>(&'a self, id: &'a str) -> Http<'a> {
        Http(self, Some(("X-Session-Id", id)))
    }

    pub fn entrant<'a>(&'a self, token: &'a str) -> Http<'a> {
        Http(self, Some(("X-API-Key", token)))
    }

    pub async fn entrants_socket(&self, path: &str, token: &str) -> Result<Socket, Error> {
        let mut request = format!("ws://{}{path}", self.address).into_client_request()?;
        request.headers_mut().insert("Authorization", format!("Bearer {token}").parse().unwrap());
        Ok(Socket(tokio_tungstenite::connect_async(request).await?.0))
    }

    pub async fn kill(&self) {
        signal(&self.process.as_ref().unwrap().0, "KILL").await;
    }

    /// Until it has ended, however it does.
    pub async fn wait(self) {
        finish(self.process.unwrap().0).await;
    }

    pub async fn socket(&self, path: &str) -> Socket {
        Socket(
            tokio_tungstenite::connect_async(format!("ws://{}{path}", self.address))
                .await
                .unwrap()
                .0,
        )
    }

    pub async fn metric(&self, name: &str) -> f64 {
        let text =
            self.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("{text}")).parse().unwrap()
    }

    pub async fn terminate(&self) {
        signal(&self.process.as_ref().unwrap().0, "TERM").await;
    }

    /// Waits for a clean exit, and returns the log.
    pub async fn exited(self) -> String {
        let (child, sandbox) = self.process.unwrap();
        finish(child).await.ok();
        sandbox.read("server.log")
    }
}

/// The status, and the body as JSON; null if it is anything else.
pub async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

impl Http<'_> {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.1.iter().fold(self.0.request(method, path), |request, (name, value)| {
            request.header(*name, *value)
        })
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        send(self.request(Method::POST, path).json(&body)).await
    }

    /// The body of a POST that must succeed.
    pub async fn call(&self, path: &str, body: Value) -> Value {
        let (status, reply) = self.post(path, body).await;
        assert_eq!(status, 200, "{reply}");
        reply
    }

    pub async fn state(&self) -> Value {
        self.get("/state").await.1
    }
}

impl Socket {
    pub async fn next(&mut self) -> Message {
        timeout(PATIENCE, self.0.next()).await.unwrap().unwrap().unwrap()
    }

    pub async fn reply(&mut self) -> Value {
        self.next().await.to_text().unwrap().parse().unwrap()
    }

    pub async fn exchange(&mut self, message: impl Into<Message>) -> Value {
        self.0.send(message.into()).await.unwrap();
        self.reply().await
    }

    /// The `data` of the reply.
    pub async fn ask(&mut self, kind: &str, data: Value) -> Value {
        let message = if data.is_null() {
            json!({"type": kind})
        } else {
            json!({"type": kind, "data": data})
        };
        self.exchange(message.to_string()).await["data"].take()
    }

    pub async fn close_code(&mut self) -> u16 {
        match self.next().await {
            Message::Close(Some(frame)) => frame.code.into(),
            other => panic!("{other:?}"),
        }
    }
}
