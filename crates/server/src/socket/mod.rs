//! The life of a WebSocket: one session, one reply to each request, and nothing unasked.

mod failure;
mod messages;
mod request;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use stocker_schema::read;
use tokio::time::{Instant, sleep_until, timeout};

use self::failure::Failure;
use self::messages::Answer;
pub use self::messages::answer_all;
use crate::app::App;
use crate::budget::Hold;
use crate::error::ApiError;
use crate::extract::{Params, Sender};
use crate::memory::SMALL_REPLY_BYTES;
use crate::session::{Name, Session};

/// Requests are small, and there may be many thousands of sockets.
const READ_BUFFER_BYTES: usize = 1024;

/// What a socket takes before its first message.
const SOCKET_BYTES: u64 = 4096;

type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    OpenEnv,
    /// Bare JSON-RPC.
    Mcp,
}

pub(crate) async fn openenv(
    State(app): State<Arc<App>>,
    sender: Sender,
    params: Params,
    upgrade: Upgrade,
) -> Result<Response, ApiError> {
    let upgrade =
        upgrade.map_err(|_| ApiError::BadRequest("this route takes only a WebSocket".into()))?;
    accept(app, sender, &params, upgrade, Dialect::OpenEnv)
}

pub(crate) async fn mcp(
    State(app): State<Arc<App>>,
    sender: Sender,
    params: Params,
    upgrade: Upgrade,
) -> Result<Response, ApiError> {
    // MCP clients ask for an event stream here, and take 405 to mean that there is none.
    accept(app, sender, &params, upgrade.map_err(|_| ApiError::MethodNotAllowed)?, Dialect::Mcp)
}

fn accept(
    app: Arc<App>,
    sender: Sender,
    params: &Params,
    upgrade: WebSocketUpgrade,
    dialect: Dialect,
) -> Result<Response, ApiError> {
    let session_id = params.read(|fields| fields.optional("session_id", read::name))?;
    let (limit, tasks) = (app.config.limits.max_frame_bytes, app.tasks.clone());
    let upgrade =
        upgrade.max_message_size(limit).max_frame_size(limit).read_buffer_size(READ_BUFFER_BYTES);
    Ok(upgrade.protocols(["mcp"]).on_upgrade(move |socket| {
        tasks.track_future(async move {
            let buffers = app.sessions.memory.sessions.hold(SOCKET_BYTES);
            Connection { socket, app: &app, dialect, buffers }
                .run(sender.naming(session_id.as_deref()))
                .await
        })
    }))
}

struct Connection<'a> {
    socket: WebSocket,
    app: &'a App,
    dialect: Dialect,
    /// They grow to fit the longest message, and never shrink.
    buffers: Hold,
}

impl Connection<'_> {
    async fn run(mut self, Name { entrant, id }: Name<'_>) {
        let sessions = &self.app.sessions;
        // The session is let go before the close is sent, so that its slot is free by then.
        let close_frame = match id {
            Some(id) => match sessions.attach(entrant, id) {
                Ok((session, _attachment)) => self.converse(&session).await,
                Err(error) => self.turn_away(Failure::Attach(error)).await,
            },
            None => match sessions.open(entrant) {
                Ok(session) => self.converse(&session).await,
                Err(full) => {
                    self.app.metrics.sockets_refused.inc();
                    self.turn_away(Failure::Full(full)).await
                }
            },
        };
        if let Some(close_frame) = close_frame {
            let _ = self.socket.send(Message::Close(Some(close_frame))).await;
        }
        // This answers a peer's close, and keeps a reset from overtaking ours.
        let drain = async { while let Some(Ok(_)) = self.socket.recv().await {} };
        let _ = timeout(Duration::from_secs(1), drain).await;
    }

    /// Returns how to close the socket; `None` if the peer has closed it or is gone.
    async fn converse(&mut self, session: &Arc<Session>) -> Option<CloseFrame> {
        let limits = self.app.config.limits;
        let (mut heard, mut next_ping) = (Instant::now(), Instant::now() + limits.ping_interval);
        // One timer serves both, and no message moves it, since that takes a lock that all sockets share.
        let mut alarm = pin!(sleep_until(next_ping.min(heard + limits.idle_timeout)));
        // For the same reason the socket waits on a token of its own.
        let mut shutdown = pin!(self.app.shutdown.child_token().cancelled_owned());
        loop {
            let received = tokio::select! {
                received = self.socket.recv() => received?,
                () = &mut alarm => {
                    let now = Instant::now();
                    if now >= heard + limits.idle_timeout {
                        return closing(close_code::AWAY, "the session was idle for too long".into());
                    }
                    if now >= next_ping {
                        next_ping = now + limits.ping_interval;
                        self.socket.send(Message::Ping(Default::default())).await.ok()?;
                    }
                    alarm.as_mut().reset(next_ping.min(heard + limits.idle_timeout));
                    continue;
                }
                () = &mut shutdown => return closing(close_code::AWAY, "the server is shutting down".into()),
            };
            heard = Instant::now();
            let answer = match (received, self.dialect) {
                (Ok(Message::Text(text)), Dialect::OpenEnv) => {
                    self.count(text.len());
                    // Boxed, so that each of many thousand waiting sockets stays small.
                    Box::pin(messages::answer(self.app, session, &text)).await
                }
                (Ok(Message::Text(text)), Dialect::Mcp) => {
                    self.count(text.len());
                    messages::answer_mcp(self.app, session, &text).await
                }
                (Ok(Message::Binary(_)), _) => {
                    Answer::Fail(Failure::Session("frames must be JSON text"))
                }
                (Ok(Message::Ping(_) | Message::Pong(_)), _) => Answer::Nothing,
                (Ok(Message::Close(_)), _) => return None,
                (Err(error), _) => return Some(close_frame_after(&error, limits.max_frame_bytes)),
            };
            match answer {
                Answer::Nothing => {}
                Answer::Reply(text) => self.send(text).await?,
                Answer::Close => return closing(close_code::NORMAL, String::new()),
                Answer::Fail(failure) => {
                    self.report(&failure).await?;
                    if matches!(failure, Failure::Session(_)) {
                        return closing(close_code::NORMAL, failure.to_string());
                    }
                }
            }
        }
    }

    /// Stays open until the first request, or OpenEnv 0.2 would show a bare close and not the reason.
    async fn turn_away(&mut self, failure: Failure) -> Option<CloseFrame> {
        self.report(&failure).await?;
        let first_request = async {
            while let Some(Ok(Message::Ping(_) | Message::Pong(_))) = self.socket.recv().await {}
        };
        let patience = timeout(self.app.config.limits.stall_timeout, first_request);
        self.app.shutdown.run_until_cancelled(patience).await;
        closing(close_code::NORMAL, failure.to_string())
    }

    async fn report(&mut self, failure: &Failure) -> Option<()> {
        let frame = match self.dialect {
            Dialect::OpenEnv => failure.frame(),
            Dialect::Mcp => failure.mcp_frame(),
        };
        self.send(frame.to_string()).await
    }

    async fn send(&mut self, text: String) -> Option<()> {
        let (bytes, replies) = (text.len() as u64, &self.app.sessions.memory.replies);
        self.count(text.len());
        let _unsent = (bytes > SMALL_REPLY_BYTES).then(|| replies.hold(bytes));
        self.socket.send(Message::text(text)).await.ok()
    }

    fn count(&mut self, message_bytes: usize) {
        let bytes = SOCKET_BYTES + 2 * message_bytes as u64;
        if bytes > self.buffers.bytes() {
            self.buffers.resize(bytes);
        }
    }
}

fn closing(code: u16, reason: String) -> Option<CloseFrame> {
    Some(CloseFrame { code, reason: reason.into() })
}

fn close_frame_after(error: &axum::Error, limit: usize) -> CloseFrame {
    // axum hides the error's type, and leaves only its text.
    let (code, reason) = if error.to_string().contains("too long") {
        (close_code::SIZE, format!("a message must be at most {limit} bytes"))
    } else {
        (close_code::PROTOCOL, "the frame could not be read".to_owned())
    };
    CloseFrame { code, reason: reason.into() }
}
