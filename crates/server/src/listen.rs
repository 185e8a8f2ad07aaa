//! Accepts connections until told to stop. `axum::serve` has no time-outs, so hyper is driven here.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::config::{Hosting, ServerConfig};
use crate::guard::Guard;
use crate::listener::{Listener, Stream};

/// Less than the ten seconds after which Docker kills a container.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);

/// Serves until `shutdown` is cancelled, and then lets the requests in progress finish.
pub fn serve(
    listener: TcpListener,
    config: ServerConfig,
    shutdown: CancellationToken,
) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    serve_with(Listener::Tcp(listener), config, Hosting::default(), shutdown)
}

/// The same, with more settings.
pub fn serve_with(
    listener: Listener,
    config: ServerConfig,
    hosting: Hosting,
    shutdown: CancellationToken,
) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    // Unboxed, it and all of hyper would be compiled in the caller's crate, which is hardly optimised.
    Box::pin(accept(listener, config, hosting, shutdown))
}

async fn accept(
    mut listener: Listener,
    config: ServerConfig,
    hosting: Hosting,
    shutdown: CancellationToken,
) {
    let app = Arc::new(App::new(config, hosting, shutdown));
    let guard = Arc::new(Guard::new(Arc::clone(&app)));
    app.tasks.spawn(sweep(Arc::clone(&app)));
    loop {
        tokio::select! {
            stream = listener.accept() => {
                app.tasks.spawn(connection(stream, Arc::clone(&guard)));
            }
            () = app.shutdown.cancelled() => break,
        }
    }
    drop(listener);
    app.tasks.close();
    if tokio::time::timeout(SHUTDOWN_GRACE, app.tasks.wait()).await.is_err() {
        tracing::warn!("stopping with {} connections still open", app.tasks.len());
    }
}

async fn sweep(app: Arc<App>) {
    let period = app.config.limits.idle_timeout / 4;
    let period = period.clamp(Duration::from_millis(10), Duration::from_secs(2));
    while app.shutdown.run_until_cancelled(tokio::time::sleep(period)).await.is_some() {
        if let Some(hall) = &app.hall
            && let Err(error) = hall.refresh(&app.sessions).await
        {
            tracing::warn!("{error}");
        }
        let app = Arc::clone(&app);
        let _ = tokio::task::spawn_blocking(move || app.sessions.sweep()).await;
    }
}

async fn connection(stream: Stream, guard: Arc<Guard>) {
    let app = &guard.app;
    let stall_timeout = app.config.limits.stall_timeout;
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(stall_timeout));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(stall_timeout)
        .max_buf_size(64 << 10)
        // Otherwise a reply may be copied into a buffer that no budget counts.
        .writev(true)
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
