//! A cache of views, because making one costs several times the rest of a step.

use std::sync::{Arc, OnceLock};

use quick_cache::sync::Cache;
use stocker_schema::SharedView;

use crate::market_key::MarketKey;

/// Views with equal keys are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ViewKey {
    /// Without a mask, a real bar looks the same whatever day its episode began on.
    RealBar {
        ticker: u64,
        index: usize,
    },
    Step {
        market: MarketKey,
        masked: bool,
        step: usize,
    },
}

impl ViewKey {
    pub fn new(market: MarketKey, masked: bool, step: usize) -> Self {
        match market {
            MarketKey::Stock { ticker, first } if !masked => {
                Self::RealBar { ticker, index: first as usize + step }
            }
            _ => Self::Step { market, masked, step },
        }
    }
}

/// The views in most demand among all of a catalog's episodes.
pub(crate) type ViewCache = Cache<ViewKey, SharedView>;

#[derive(Debug, Default)]
pub(crate) enum KeptViews {
    #[default]
    None,
    /// One for each step, for the agents that play a scenario in turn.
    Own(Vec<OnceLock<SharedView>>),
    Shared(Arc<ViewCache>),
}

impl KeptViews {
    pub fn get(&self, step: usize, key: ViewKey, make: impl Fn() -> SharedView) -> SharedView {
        match self {
            Self::None => make(),
            Self::Own(views) => {
                views.get(step).map_or_else(&make, |view| view.get_or_init(&make).clone())
            }
            Self::Shared(cache) => cache.get(&key).unwrap_or_else(|| {
                let view = make();
                cache.insert(key, view.clone());
                view
            }),
        }
    }
}
