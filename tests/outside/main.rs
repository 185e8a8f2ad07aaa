//! Checks against files that were recorded from other programs, and are not in the repository.
//! `STOCKER_OUTSIDE` names their folder.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, dead_code)]

mod imports;
mod old_stocker;
mod published;
mod recipes;
mod replies;
#[path = "../whole/support/mod.rs"]
mod support;

use std::path::PathBuf;

fn outside(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("STOCKER_OUTSIDE").expect("STOCKER_OUTSIDE is not set"))
        .join(name)
}

fn read_json(name: &str) -> serde_json::Value {
    std::fs::read_to_string(outside(name)).unwrap().parse().unwrap()
}
