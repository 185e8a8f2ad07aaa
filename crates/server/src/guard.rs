//! What every request passes through: its route's audience, the bound on replies, the log and the metrics.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::{Bytes, HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::header::{ORIGIN, RETRY_AFTER, VARY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue, Method};
use axum::response::{IntoResponse, Response};
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, Any, CorsLayer};

use crate::access::{self, allows_all};
use crate::app::App;
use crate::audience::Audience;
use crate::budget::Hold;
use crate::error::ApiError;
use crate::hall::Pass;
use crate::memory::SMALL_REPLY_BYTES;
use crate::route::Route;
use crate::{mcp, routes};

/// It stands around the router, and not in its layers, each of which is boxed and cloned for every request.
pub(crate) struct Guard {
    pub app: Arc<App>,
    router: Router,
    patterns: matchit::Router<Pattern>,
    cors: CorsLayer,
}

struct Pattern {
    /// This is logged, never a path or a query, which are the client's text.
    text: &'static str,
    audiences: Vec<(Method, Audience)>,
}

impl Pattern {
    /// A method that the route lacks reaches no handler.
    fn audience(&self, method: &Method) -> Audience {
        let method = if method == Method::HEAD { &Method::GET } else { method };
        let own = self.audiences.iter().find(|(known, _)| known == method);
        own.or(self.audiences.first()).map_or(Audience::Owner, |(_, audience)| *audience)
    }
}

impl Guard {
    pub fn new(app: Arc<App>) -> Self {
        let (mut router, mut audiences) = (Router::new(), BTreeMap::<_, Vec<_>>::new());
        for Route { audience, method, path, handler } in routes::all() {
            router = router.route(path, handler);
            audiences.entry(path).or_default().push((method, audience));
        }
        let mut patterns = matchit::Router::new();
        for (text, audiences) in audiences {
            // The router has taken the same patterns. One that was missing here could not be reached.
            let _ = patterns.insert(text, Pattern { text, audiences });
        }
        let router = router
            .method_not_allowed_fallback(async || ApiError::MethodNotAllowed)
            .with_state(Arc::clone(&app));
        Self { router, patterns, cors: cors(&app.config.allowed_origins), app }
    }

    pub async fn answer(&self, request: Request) -> Result<Response, Infallible> {
        if request.headers().contains_key(ORIGIN) {
            // Only browsers come this way, so its state is kept out of every other request's.
            return Box::pin(
                self.cors.layer(service_fn(|request| self.admit(request))).oneshot(request),
            )
            .await;
        }
        let mut response = self.admit(request).await?;
        response.headers_mut().insert(VARY, HeaderValue::from_static("origin"));
        Ok(response)
    }

    async fn admit(&self, request: Request) -> Result<Response, Infallible> {
        let started = Instant::now();
        let pattern = self.patterns.at(request.uri().path()).ok().map(|found| found.value);
        let mut response = self.respond(pattern, request).await.into_response();
        response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        let route = pattern.map_or("unknown", |pattern| pattern.text);
        let (status, took) = (response.status().as_u16(), started.elapsed());
        tracing::debug!(route, status, ?took, "answered");
        self.app.metrics.record_request(route, status, took);
        Ok(response)
    }

    async fn respond(
        &self,
        pattern: Option<&Pattern>,
        mut request: Request,
    ) -> Result<Response, ApiError> {
        let audience =
            pattern.map_or(Audience::Visitors, |pattern| pattern.audience(request.method()));
        let pass = access::admit(&self.app, audience, request.headers()).await?;
        if pattern.is_none() {
            return Err(ApiError::NotFound("there is no such route; see /docs".to_owned()));
        }
        if let Some(pass) = &pass {
            request.extensions_mut().insert(pass.clone());
        }
        let may_have_played = audience == Audience::Players && request.method() == Method::POST;
        let Ok(response) = self.router.clone().oneshot(request).await;
        let bytes = response.body().size_hint().lower();
        if bytes <= SMALL_REPLY_BYTES {
            return Ok(response);
        }
        let (sessions, desk) = (&self.app.sessions, pass.as_ref().map(|pass| &pass.desk));
        // A session has asked for room before it played.
        if !may_have_played {
            sessions.check_reply(desk, bytes)?;
        }
        let (head, body) = response.into_parts();
        let body =
            to_bytes(body, usize::MAX).await.map_err(|why| ApiError::Internal(why.to_string()))?;
        let counted = Counted { body, _holds: sessions.count_reply(desk, bytes), _pass: pass };
        Ok(Response::from_parts(head, Bytes::from_owner(counted).into()))
    }
}

/// It is dropped when its last byte has been sent.
struct Counted {
    body: Bytes,
    _holds: [Option<Hold>; 2],
    _pass: Option<Pass>,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

fn cors(allowed: &[String]) -> CorsLayer {
    let origins = if allows_all(allowed) {
        AllowOrigin::any()
    } else {
        AllowOrigin::list(allowed.iter().filter_map(|origin| origin.parse().ok()))
    };
    CorsLayer::new()
        .allow_origin(origins)
        .allow_methods(Any)
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([RETRY_AFTER, HeaderName::from_static(mcp::SESSION_HEADER)])
}
