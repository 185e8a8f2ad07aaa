//! A sealed contest. Each entrant plays markets that only the contest's secret gives, once each, and
//! every order is on disk before it is answered. `docs/contests.md` has the rules.

mod contest;
mod entrant;
mod error;
mod folder;
mod leaderboard;
mod outcome;
mod store;
mod terms;
mod verify;

pub use contest::{Announcement, Contest, Tokens};
pub use entrant::{Entrant, Progress, TokenHash, hash_token};
pub use error::ContestError;
pub use leaderboard::{Leaderboard, Standing};
pub use terms::Terms;
pub use verify::Verification;
