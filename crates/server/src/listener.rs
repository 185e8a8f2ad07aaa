use std::io;
use std::path::Path;

use axum::serve::Listener as Accept;
use tokio::net::{TcpListener, TcpStream};
#[cfg(unix)]
use tokio::net::{UnixListener, UnixStream};
use tokio_util::either::Either;

#[cfg(unix)]
pub(crate) type Stream = Either<TcpStream, UnixStream>;
#[cfg(not(unix))]
pub(crate) type Stream = Either<TcpStream, TcpStream>;

/// Where connections come from.
#[derive(Debug)]
#[non_exhaustive]
pub enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(UnixListener),
}

impl Listener {
    /// Makes a socket at `path`, where there must be no file yet.
    pub fn unix(path: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        return UnixListener::bind(path).map(Self::Unix);
        #[cfg(not(unix))]
        Err(io::Error::other(format!("this system has no Unix sockets, such as {path:?}")))
    }

    /// It waits out errors, such as a lack of file descriptors.
    pub(crate) async fn accept(&mut self) -> Stream {
        match self {
            Self::Tcp(listener) => {
                let (stream, _) = Accept::accept(listener).await;
                // Replies are small and awaited one at a time, so batching them only adds delay.
                let _ = stream.set_nodelay(true);
                Either::Left(stream)
            }
            #[cfg(unix)]
            Self::Unix(listener) => Either::Right(Accept::accept(listener).await.0),
        }
    }
}
