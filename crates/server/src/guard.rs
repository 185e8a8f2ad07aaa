//! What every request passes through: the key, the web origin, the log and the metrics.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, RETRY_AFTER, VARY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use stocker_net::Secret;
use subtle::ConstantTimeEq;
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, Any, CorsLayer};

use crate::app::App;
use crate::error::ApiError;
use crate::{mcp, routes, web};

/// It stands around the router, and not in its layers, each of which is boxed and cloned for every request.
pub(crate) struct Guard {
    pub app: Arc<App>,
    router: Router,
    /// A route's pattern is logged, never its path or query, which are the client's text.
    patterns: matchit::Router<&'static str>,
    cors: CorsLayer,
}

impl Guard {
    pub fn new(app: Arc<App>) -> Self {
        let (mut router, mut patterns) = (Router::new(), matchit::Router::new());
        for (pattern, handler) in routes::all() {
            router = router.route(pattern, handler);
            // This fails only for a path's second method.
            let _ = patterns.insert(pattern, pattern);
        }
        let router = router
            .fallback(async || ApiError::NotFound("there is no such route; see /docs".to_owned()))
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
        let route = self.patterns.at(request.uri().path()).map_or("unknown", |found| *found.value);
        let mut response = match self.refusal(route, request.headers()) {
            Some(refusal) => refusal.into_response(),
            None => self.router.clone().oneshot(request).await?,
        };
        response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        let (status, took) = (response.status().as_u16(), started.elapsed());
        tracing::debug!(route, status, ?took, "answered");
        self.app.metrics.record_request(route, status, took);
        Ok(response)
    }

    fn refusal(&self, route: &str, headers: &HeaderMap) -> Option<ApiError> {
        let config = &self.app.config;
        if route == "/health" || web::ROUTES.contains(&route) {
            None
        } else if !origin_is_allowed(&config.allowed_origins, headers) {
            Some(ApiError::ForeignOrigin)
        } else {
            config
                .api_key
                .as_ref()
                .filter(|key| !carries(key, headers))
                .map(|_| ApiError::Unauthorized)
        }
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

fn allows_all(allowed: &[String]) -> bool {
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
fn carries(key: &Secret, headers: &HeaderMap) -> bool {
    let authorization = headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, credentials) = value.to_str().ok()?.split_once(' ')?;
        if scheme.eq_ignore_ascii_case("basic") {
            let pair = String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?).ok()?;
            return Some(pair.split_once(':')?.1.to_owned());
        }
        scheme.eq_ignore_ascii_case("bearer").then(|| credentials.trim().to_owned())
    });
    let offered = [
        authorization.as_deref().map(str::as_bytes),
        headers.get("x-api-key").map(HeaderValue::as_bytes),
    ];
    offered.into_iter().flatten().any(|offered| offered.ct_eq(key.expose().as_bytes()).into())
}
