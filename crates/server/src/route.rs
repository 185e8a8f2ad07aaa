use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{self, MethodRouter};

use crate::app::App;
use crate::audience::Audience;

/// One method of one path, and who may call it.
pub(crate) struct Route {
    pub audience: Audience,
    pub method: Method,
    pub path: &'static str,
    pub handler: MethodRouter<Arc<App>>,
}

macro_rules! constructors {
    ($($name:ident: $method:ident),*) => {$(
        pub fn $name<T: 'static>(audience: Audience, path: &'static str, handler: impl Handler<T, Arc<App>>) -> Self {
            Self { audience, method: Method::$method, path, handler: routing::$name(handler) }
        }
    )*};
}

impl Route {
    constructors!(get: GET, post: POST, delete: DELETE);
}
