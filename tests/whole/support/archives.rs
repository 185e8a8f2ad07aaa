//! Serves an archive on loopback, behind a redirect as GitHub does.

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;

/// The URL of the archive.
pub async fn serve(archive: Vec<u8>) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/archive.tar.gz", listener.local_addr().unwrap());
    let router = Router::new()
        .route("/archive.tar.gz", get(Redirect::temporary("/packed")))
        .route("/packed", get(archive));
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}
