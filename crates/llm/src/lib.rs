//! A client for OpenAI-style chat servers. It gets one JSON answer or one round of tool calls to one
//! prompt, or says why not.
//!
//! [`Client`] reads the cache and judges replies. Under it, `negotiation` finds a request that the
//! model accepts, `endpoint` repeats one that failed in passing, and `transport` sends it.
//! `diagnosis` says which of them a failure belongs to.

mod answer;
mod audit;
mod cache;
mod client;
mod completion;
mod diagnosis;
mod endpoint;
mod error;
mod fault;
mod grammar;
mod json;
mod keys;
mod models;
mod negotiation;
mod offer;
mod options;
mod request;
mod throttle;
mod trace;
mod transport;
mod usage;

pub use answer::{Object, Unreadable, field, find_answer, number};
pub use audit::Audit;
pub use cache::{Cache, safe_name};
pub use client::{Answer, Client, Reader};
pub use diagnosis::context_is_full;
pub use error::CallError;
pub use grammar::closed_object;
pub use keys::{choose_key, key_variables, own_variable};
pub use options::{ClientOptions, EndpointOptions};
pub use request::{Omission, Omissions, Prompt, Request, Target, ToolUse, messages, sha256};
pub use trace::Trace;
pub use transport::{api_root, secrets_in};
pub use usage::{Budget, Usage};
