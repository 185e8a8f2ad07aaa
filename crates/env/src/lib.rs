//! The trading environment. It has no I/O, clock, async or unseeded randomness, so equal options
//! and actions give equal results.

mod catalog;
mod chart_token;
mod costs;
mod env;
mod episode;
mod error;
mod hash;
mod history;
mod kept_views;
mod ledger;
mod mask;
mod reward;
mod scenario;
mod score;
mod seeds;
mod splits;
mod view;
mod window;

pub use catalog::{CUSTOM_TASK, Catalog, Settings, parse_date};
pub use costs::Costs;
pub use env::StockerEnv;
pub use episode::{Episode, Rules, Transition};
pub use error::EnvError;
pub use reward::Reward;
pub use scenario::{ChartData, Scenario};
pub use score::{Bounds, MIN_SCORE};
pub use seeds::{SEEDS_IN_A_SPLIT, later_seed, seed_in};
pub use stocker_market::sim;
pub use window::{DEFAULT_TASK, NAMED_TASKS, NamedTask, TASK_STEPS, expand_task_ids};
