//! Accepts connections until told to stop. `axum::serve` has no time-outs, so hyper is driven here.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::config::ServerConfig;
use crate::guard::Guard;

/// Less than the ten seconds after which Docker kills a container.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);

/// Serves until `shutdown` is cancelled, and then lets the requests in progress finish.
pub fn serve(
    listener: TcpListener,
    config: ServerConfig,
    shutdown: CancellationToken,
) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    // Unboxed, it and all of hyper would be compiled in the caller's crate, which is hardly optimised.
    Box::pin(accept(listener, config, shutdown))
}

async fn accept(mut listener: TcpListener, config: ServerConfig, shutdown: CancellationToken) {
    let app = Arc::new(App::new(config, shutdown));
    let guard = Arc::new(Guard::new(Arc::clone(&app)));
    let mut sweeps = tokio::time::interval(sweep_period(app.config.limits.idle_timeout));
    loop {
        tokio::select! {
            // This form of `accept` waits out errors, such as a lack of file descriptors.
            (stream, _) = Listener::accept(&mut listener) => {
                app.tasks.spawn(connection(stream, Arc::clone(&guard)));
            }
            _ = sweeps.tick() => app.sessions.drop_idle(),
            () = app.shutdown.cancelled() => break,
        }
    }
    drop(listener);
    app.tasks.close();
    if tokio::time::timeout(SHUTDOWN_GRACE, app.tasks.wait()).await.is_err() {
        tracing::warn!("stopping with {} connections still open", app.tasks.len());
    }
}

fn sweep_period(idle_timeout: Duration) -> Duration {
    (idle_timeout / 4).clamp(Duration::from_millis(10), Duration::from_secs(10))
}

async fn connection(stream: TcpStream, guard: Arc<Guard>) {
    let app = &guard.app;
    let stall_timeout = app.config.limits.stall_timeout;
    // Replies are small and awaited one at a time, so batching them only adds delay.
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(stall_timeout));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(stall_timeout)
        .max_buf_size(64 << 10)
        .serve_connection(
            TokioIo::new(Box::pin(stream)),
            service_fn(|request| guard.answer(request.map(Body::new))),
        )
        .with_upgrades();
    let mut connection = pin!(connection);
    let ended = tokio::select! {
        ended = connection.as_mut() => ended,
        // Each poll of a token takes its lock, so every connection has its own.
        () = app.shutdown.child_token().cancelled_owned() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!("a connection ended early: {error}");
    }
}
