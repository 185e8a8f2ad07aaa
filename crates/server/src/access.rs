//! Holds a request to its route's audience: its web origin, and its key or token.

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderValue};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use stocker_schema::routes::KEY_HEADER;
use subtle::ConstantTimeEq;

use crate::app::App;
use crate::audience::Audience;
use crate::error::ApiError;
use crate::hall::{Hall, Pass};

/// The pass is an entrant's.
pub(crate) async fn admit(
    app: &App,
    audience: Audience,
    headers: &HeaderMap,
) -> Result<Option<Pass>, ApiError> {
    if audience == Audience::Anyone {
        return Ok(None);
    }
    if !origin_is_allowed(&app.config.allowed_origins, headers) {
        return Err(ApiError::ForeignOrigin);
    }
    let offered = credentials(headers);
    let has_key = app
        .config
        .api_key
        .as_ref()
        .map(|key| offered.iter().any(|offered| offered.ct_eq(key.expose().as_bytes()).into()));
    match &app.hall {
        // Only a contest comes this way, so its state is kept out of every other request's.
        Some(hall) => Box::pin(admit_to_contest(app, hall, audience, &offered, has_key)).await,
        None if has_key == Some(false) => Err(ApiError::Unauthorized),
        None => Ok(None),
    }
}

/// `has_key` is `None` on a server without one.
async fn admit_to_contest(
    app: &App,
    hall: &Hall,
    audience: Audience,
    offered: &[Vec<u8>],
    has_key: Option<bool>,
) -> Result<Option<Pass>, ApiError> {
    match audience {
        Audience::Anyone => Ok(None),
        Audience::Owner if has_key == Some(true) => Ok(None),
        Audience::Owner | Audience::OutsideContests => Err(ApiError::NotInAContest),
        Audience::Visitors | Audience::Players => match hall.place(&app.sessions, offered).await? {
            Some(place) => place.pass().map(Some).ok_or(ApiError::BeyondShare),
            None if audience == Audience::Visitors && has_key != Some(false) => Ok(None),
            None => Err(ApiError::NoToken),
        },
    }
}

pub(crate) fn allows_all(allowed: &[String]) -> bool {
    allowed.iter().any(|origin| origin == "*")
}

/// CORS hides only replies. Sockets and plain posts need the origin checked here.
fn origin_is_allowed(allowed: &[String], headers: &HeaderMap) -> bool {
    let text =
        |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    let Some(origin) = text(ORIGIN).filter(|_| !allows_all(allowed)) else { return true };
    let is_own_page = origin.split_once("://").is_some_and(|(_, host)| Some(host) == text(HOST));
    is_own_page || allowed.iter().any(|allowed| allowed == origin)
}

/// Basic is taken too, because a client that cannot set a header can put a password in its URL.
fn credentials(headers: &HeaderMap) -> Vec<Vec<u8>> {
    let authorization = headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, credentials) = value.to_str().ok()?.split_once(' ')?;
        if scheme.eq_ignore_ascii_case("basic") {
            let pair = String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?).ok()?;
            return Some(pair.split_once(':')?.1.into());
        }
        scheme.eq_ignore_ascii_case("bearer").then(|| credentials.trim().into())
    });
    let own_header = headers.get(KEY_HEADER).map(|value| value.as_bytes().to_vec());
    authorization.into_iter().chain(own_header).collect()
}
