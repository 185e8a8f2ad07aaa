//! Specialists vote on a day, and a moderator turns their votes into an order, or into
//! the weights of a portfolio. In an auction nobody votes, and the moderator quotes alone.
//!
//! The council is handed an observation and a chart's bytes, and has no way to reach market data.

mod abstention;
mod account;
mod allocation;
mod answer_form;
mod cached_votes;
mod config;
mod config_file;
mod council;
mod debate;
mod deliberation;
mod error;
mod evidence;
mod identity;
mod listener;
mod mandates;
mod member;
mod memory;
mod models;
mod plan;
mod probe;
mod prompt_file;
mod prompt_names;
mod prompts;
mod question;
mod quoting;
mod reply;
mod risk;
mod templates;
mod tool_chat;
mod uncalled;

pub use abstention::{Abstention, AbstentionWatch, UselessRun};
pub use allocation::{as_market as portfolio_day, read_allocation, write_allocation};
pub use answer_form::AnswerForm;
pub use cached_votes::CachedVotes;
pub use config::{CouncilConfig, Procedure};
pub use config_file::ConfigError;
pub use council::{Council, SeatingError};
pub use debate::Rounds;
pub use error::CouncilError;
pub use evidence::{name as plain_name, quoted};
pub use identity::Identity;
pub use listener::{Exchange, listening};
pub use member::MemberIdentity;
pub use memory::DecisionMemory;
pub use models::{CACHE_FOLDER, ModelOptions, Usage, explain_omission};
pub use plan::Plan;
pub use probe::{Candidates, Guess};
pub use prompt_names::EXAMPLE_SEAT;
pub use prompts::Prompts;
pub use question::{Question, Role};
pub use quoting::{as_market as auction_day, read_quote};
pub use reply::{read_action, read_order, read_vote};
pub use templates::PromptText;
pub use tool_chat::{ToolCall, ToolChat};
// Released programs import these from here.
pub use stocker_llm::{Budget, EndpointOptions, Unreadable, Usage as RoleUsage};
pub use stocker_net::{
    Secret, SetupError, describe_failure, http_client, read_bounded, retry_after,
};
