//! Stocker over HTTP, WebSocket and MCP. Every transport goes through one session layer.

mod access;
mod app;
mod audience;
mod body;
mod budget;
mod config;
mod error;
mod extract;
mod fresh;
mod guard;
mod hall;
mod lanes;
mod listen;
mod listener;
mod mcp;
mod memory;
mod metrics;
mod openapi;
mod route;
mod routes;
mod session;
mod socket;
mod web;

pub use config::{Hosting, Limits, ServerConfig};
pub use listen::{serve, serve_with};
pub use listener::Listener;
pub use socket::answer_all;
