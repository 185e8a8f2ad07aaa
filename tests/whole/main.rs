//! Tests of the whole product, most of them against the built binaries on loopback.

#![allow(clippy::unwrap_used, clippy::panic)]

mod abstentions;
mod architecture;
mod cache;
mod eval;
mod faults;
mod fetch;
mod http;
mod import_forms;
mod import_safety;
mod import_text;
mod inference;
mod limits;
mod lookahead;
mod masking;
mod mcp;
mod model;
mod negotiation;
mod options;
mod output;
mod providers;
mod released;
mod remote;
mod replay;
mod socket;
mod support;
mod tasks;
mod toy;
mod trace;
mod web;
