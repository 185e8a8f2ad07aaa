//! Seven specialists vote on a day, and a moderator turns their votes into an order.
//!
//! The council is handed an observation and a chart's bytes, and has no way to reach market data.

mod asker;
mod audit;
mod cache;
mod cached_votes;
mod client;
mod council;
mod endpoint;
mod error;
mod evidence;
mod fallback;
mod probe;
mod prompts;
mod question;
mod reply;
mod usage;

pub use cache::CACHE_FOLDER;
pub use cached_votes::CachedVotes;
pub use client::{Secret, describe_failure, http_client, read_bounded, retry_after};
pub use council::{Council, Identity, ModelOptions, Plan};
pub use endpoint::EndpointOptions;
pub use error::{CouncilError, SetupError};
pub use probe::{Candidates, Guess};
pub use prompts::Prompts;
pub use question::{Question, Role};
pub use reply::{Unreadable, read_order, read_vote};
pub use usage::{Budget, RoleUsage, Usage};
