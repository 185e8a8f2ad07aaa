//! The trading environment. It has no I/O, clock, async or unseeded randomness, so equal options
//! and actions give equal results.
//!
//! A [`Game`] has the rules of one episode, and a [`Run`] adds its moves. [`Env`] plays one game with
//! its own types, and [`JsonEnv`] plays any game in a [`Catalog`].

mod any_game;
mod calendar;
mod catalog;
mod chart_token;
mod costs;
mod dates;
mod env;
mod episode;
mod episode_ids;
mod error;
mod evaluation_plan;
mod footprint;
mod game;
mod games;
mod hash;
mod json_env;
mod kept_views;
mod ledger;
mod market_key;
mod markets;
mod mask;
mod money;
mod planner;
mod reward;
mod run;
mod scenario;
mod score;
mod seeds;
mod setup;
mod splits;
mod task;
mod toolbox;
mod view;
mod window;

pub use any_game::{Reply, Status, Step};
pub use calendar::Span;
pub use catalog::Catalog;
pub use costs::Costs;
pub use dates::parse_date;
pub use env::{Env, StockerEnv};
pub use episode::{Episode, Rules, Transition};
pub use error::EnvError;
pub use evaluation_plan::{EvaluationPlan, Scope, Selection};
pub use footprint::Footprint;
pub use game::{Account, Action, Game, Info, Move, Observation, Position, Progress};
pub use games::{Auction, Games, Portfolio, Stock, portfolio};
pub use json_env::{JsonEnv, PackedEnv};
pub use markets::{Markets, Settings};
pub use mask::{Leaks, find_leaks, unnamed_text_warning};
pub use planner::{PlanError, PlannedEpisode, Planner};
pub use reward::Reward;
pub use run::Run;
pub use scenario::{ChartData, Scenario};
pub use score::{Bounds, MIN_SCORE};
pub use seeds::{SEEDS_IN_A_SPLIT, later_seed, seed_in};
pub use setup::Setup;
pub use stocker_market::sim;
pub use stocker_seed::{Seal, Seed};
pub use task::{
    CUSTOM_TASK, DEFAULT_TASK, ListedTask, NAMED_TASKS, NamedTask, Task, expand_task_ids,
};
pub use toolbox::{Show, TRADE_TOOL, Tool, ToolError, Toolbox, View};
pub use view::{MACRO_TEXT_DAYS, STOCK_TEXT_DAYS};
pub use window::{TASK_STEPS, regime_of};
