//! The tables of a council's file, as they are written. Each value knows its place, for the errors.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Spanned, Value};

pub(super) type Key<T> = Option<Spanned<T>>;

/// The keys that choose a model, which every table has.
#[derive(Clone, Copy)]
pub(super) struct ModelKeys<'a> {
    pub model: &'a Key<String>,
    pub base_url: &'a Key<String>,
    pub key_variable: &'a Key<String>,
    pub request: &'a BTreeMap<String, Spanned<Value>>,
}

// Serde's `flatten` would lose both the places and the check for unknown keys.
macro_rules! with_model_keys {
    ($(struct $table:ident { $($key:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        pub(super) struct $table {
            $(pub $key: $type,)*
            model: Key<String>,
            base_url: Key<String>,
            key_variable: Key<String>,
            request: BTreeMap<String, Spanned<Value>>,
        }

        impl $table {
            pub fn model_keys(&self) -> ModelKeys<'_> {
                let Self { model, base_url, key_variable, request, .. } = self;
                ModelKeys { model, base_url, key_variable, request }
            }
        }
    )*};
}

with_model_keys! {
    struct CouncilTable {
        format_version: Key<i64>,
        prompts: Key<String>,
        rounds: Key<i64>,
        max_confidence: Key<f64>,
        max_order: Key<f64>,
        seats: BTreeMap<Spanned<String>, SeatTable>,
        moderator: ModeratorTable,
        risk_officer: Option<OfficerTable>,
    }
    struct SeatTable { enabled: Key<bool>, prompt: Key<String>, chart: Option<bool> }
    struct ModeratorTable { prompt: Key<String>, adapter: Key<String>, memory: Key<i64> }
    struct OfficerTable { enabled: Option<bool>, prompt: Key<String> }
}
