//! The web page, whose files are in `web/`. A debug build reads them from there at each request.

use std::sync::Arc;

use axum::extract::State;
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

use crate::app::App;
use crate::audience::Audience::Anyone;
use crate::error::ApiError;
use crate::route::Route;

/// They need no key: they hold no data, and the page is where a person types it.
const ROUTES: [&str; 4] = ["/", "/web", "/web/", "/web/assets/{*path}"];

/// It has no `frame-ancestors`, because a Space shows the page in a frame.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    require-trusted-types-for 'script'";

#[derive(Embed)]
#[folder = "web"]
struct Assets;

pub(crate) fn routes() -> [Route; 4] {
    ROUTES.map(|path| Route::get(Anyone, path, asset))
}

async fn asset(State(app): State<Arc<App>>, uri: Uri) -> Result<Response, ApiError> {
    // The trading page resets as it pleases, which would use up an entrant's episodes.
    let page = if app.hall.is_some() { "contest.html" } else { "index.html" };
    let file = uri.path().strip_prefix("/web/assets/");
    let name = file.filter(|name| !["index.html", "contest.html"].contains(name)).unwrap_or(page);
    let found = media_type(name).zip(Assets::get(name));
    let (media_type, file) =
        found.ok_or_else(|| ApiError::NotFound("the page has no such file".to_owned()))?;
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        // The files are small, and must never mix with those of another release.
        (CACHE_CONTROL, "no-cache"),
        (REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, file.data).into_response())
}

fn media_type(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}
