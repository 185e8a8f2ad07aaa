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
use crate::hall::Pass;
use crate::memory::{Full, SMALL_MESSAGE_BYTES, socket_bytes};
use crate::session::{Desk, Session};

/// Requests are small, and there may be many thousands of sockets.
const READ_BUFFER_BYTES: usize = 1024;

const NO_ROOM: &str = "the server has no memory left for messages of this size";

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
            let buffers = app.sessions.memory.sessions.hold(socket_bytes(0));
            let pass = sender.0.as_ref();
            Connection { socket, app: &app, dialect, pass, buffers }
                .run(session_id.as_deref())
                .await
        })
    }))
}

struct Connection<'a> {
    socket: WebSocket,
    app: &'a App,
    dialect: Dialect,
    pass: Option<&'a Pass>,
    buffers: Hold,
}

impl<'a> Connection<'a> {
    fn entrant(&self) -> Option<&'a Arc<Desk>> {
        self.pass.map(|pass| &pass.desk)
    }

    async fn run(&mut self, id: Option<&str>) {
        let (sessions, entrant) = (&self.app.sessions, self.entrant());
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
            if let Ok(Message::Text(text)) = &received
                && let Err(full) = self.count(session, text.len() as u64)
            {
                self.send(self.frame_of(&Failure::Full(full))).await?;
                return closing(close_code::AGAIN, NO_ROOM.into());
            }
            let answer = match (received, self.dialect) {
                (Ok(Message::Text(_)), _) if self.pass.is_some_and(Pass::is_revoked) => {
                    Answer::Fail(Failure::Session("the organiser has replaced this token"))
                }
                (Ok(Message::Text(text)), Dialect::OpenEnv) => {
                    // Boxed, so that each of many thousand waiting sockets stays small.
                    Box::pin(messages::answer(self.app, session, &text)).await
                }
                (Ok(Message::Text(text)), Dialect::Mcp) => {
                    messages::answer_mcp(self.app, session, &text).await
                }
                (Ok(Message::Binary(_)), _) => {
                    Answer::Fail(Failure::Session("frames must be JSON text"))
                }
                (Ok(Message::Ping(_) | Message::Pong(_)), _) => Answer::Nothing,
                (Ok(Message::Close(_)), _) => return None,
                (Err(error), _) => return Some(close_frame_after(&error, limits.max_frame_bytes)),
            };
            let (text, last_word) = match answer {
                Answer::Nothing => continue,
                Answer::Close => return closing(close_code::NORMAL, String::new()),
                Answer::Reply(text) => (text, None),
                Answer::Fail(failure) => {
                    let is_fatal = matches!(failure, Failure::Session(_));
                    (self.frame_of(&failure), is_fatal.then(|| failure.to_string()))
                }
            };
            let room = self.count(session, text.len() as u64);
            self.send(text).await?;
            match (last_word, room) {
                (Some(reason), _) => return closing(close_code::NORMAL, reason),
                (None, Err(_)) => return closing(close_code::AGAIN, NO_ROOM.into()),
                (None, Ok(())) => {}
            }
        }
    }

    /// Stays open until the first request, or OpenEnv 0.2 would show a bare close and not the reason.
    async fn turn_away(&mut self, failure: Failure) -> Option<CloseFrame> {
        self.send(self.frame_of(&failure)).await?;
        let first_request = async {
            while let Some(Ok(Message::Ping(_) | Message::Pong(_))) = self.socket.recv().await {}
        };
        let patience = timeout(self.app.config.limits.stall_timeout, first_request);
        self.app.shutdown.run_until_cancelled(patience).await;
        closing(close_code::NORMAL, failure.to_string())
    }

    fn frame_of(&self, failure: &Failure) -> String {
        let frame = match self.dialect {
            Dialect::OpenEnv => failure.frame(),
            Dialect::Mcp => failure.mcp_frame(),
        };
        frame.to_string()
    }

    async fn send(&mut self, text: String) -> Option<()> {
        let _unsent = self.app.sessions.count_reply(self.entrant(), text.len() as u64);
        self.socket.send(Message::text(text)).await.ok()
    }

    /// Fails if the buffers have grown beyond the memory. Only closing the socket gives that back.
    fn count(&mut self, session: &Session, message_bytes: u64) -> Result<(), Full> {
        let growth = socket_bytes(message_bytes).saturating_sub(self.buffers.bytes());
        if growth > 0 {
            let needs_room = message_bytes > SMALL_MESSAGE_BYTES && self.pass.is_none();
            let _room = needs_room.then(|| self.app.sessions.reserve(growth)).transpose()?;
            self.buffers.resize(socket_bytes(message_bytes));
            session.note_message(message_bytes);
        }
        Ok(())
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
