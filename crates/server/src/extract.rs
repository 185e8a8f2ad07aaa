//! Reads a request's session and query, and refuses them in the server's one error shape.

use axum::extract::{FromRequestParts, Query};
use axum::http::HeaderValue;
use axum::http::request::Parts;
use serde_json::Value;
use stocker_schema::routes::SESSION_HEADER;
use stocker_schema::{Fields, Invalid};

use crate::error::ApiError;
use crate::hall::Pass;
use crate::session::Name;

/// The session that a request names, if any, and the entrant who sent it.
pub(crate) struct SessionId {
    id: Option<HeaderValue>,
    sender: Sender,
}

impl SessionId {
    pub fn name(&self) -> Name<'_> {
        self.sender.naming(self.id.as_ref().and_then(|id| id.to_str().ok()))
    }
}

impl<S: Sync> FromRequestParts<S> for SessionId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let id = parts.headers.get(SESSION_HEADER).cloned();
        if id.as_ref().is_none_or(|id| id.to_str().is_ok_and(|id| (1..=255).contains(&id.len()))) {
            return Ok(Self { id, sender: Sender::from_request_parts(parts, state).await? });
        }
        let msg = "must be 1 to 255 printable ASCII characters";
        Err(ApiError::Invalid(Invalid::field("X-Session-Id", msg, Value::Null).under("header")))
    }
}

/// The entrant who sent a request, if one did.
pub(crate) struct Sender(pub Option<Pass>);

impl Sender {
    pub fn naming<'a>(&'a self, id: Option<&'a str>) -> Name<'a> {
        Name { entrant: self.0.as_ref().map(|pass| &pass.desk), id }
    }
}

impl<S: Sync> FromRequestParts<S> for Sender {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(Self(parts.extensions.get().cloned()))
    }
}

/// The query string, as an object of strings.
pub(crate) struct Params(Value);

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let Query(pairs): Query<Vec<(String, String)>> = Query::try_from_uri(&parts.uri)
            .map_err(|refusal| ApiError::BadRequest(refusal.body_text()))?;
        Ok(Self(pairs.into_iter().collect()))
    }
}

impl Params {
    pub fn read<T>(&self, read: impl FnOnce(&mut Fields<'_>) -> T) -> Result<T, ApiError> {
        let outcome = Fields::of(&self.0).and_then(|mut fields| {
            let value = read(&mut fields);
            fields.finish(value)
        });
        outcome.map_err(|invalid| ApiError::Invalid(invalid.under("query")))
    }
}
