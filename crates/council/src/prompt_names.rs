//! The built-in prompts. A role's prompt has the role's name, and the others are named here.

/// The system message that the specialists share.
pub(crate) const SHARED: &str = "specialist";
pub(crate) const PORTFOLIO_MODERATOR: &str = "portfolio_moderator";
pub(crate) const AUCTION_TRADER: &str = "auction_trader";
pub(crate) const DEBATE: &str = "debate";
pub(crate) const MEMORY: &str = "memory";
/// It has a prompt, and no seat until a council's file gives it one.
pub const EXAMPLE_SEAT: &str = "fundamentals";

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../prompts/", $name, ".md")))),*] };
}

pub(crate) const BUILT_IN: [(&str, &str); 16] = built_in!(
    "specialist",
    "chart_pattern",
    "seasonal_trend",
    "indicator",
    "news",
    "forum_sentiment",
    "peer_commodity",
    "geopolitics",
    "fundamentals",
    "debate",
    "moderator",
    "portfolio_moderator",
    "auction_trader",
    "memory",
    "risk_officer",
    "probe"
);

/// Whether a new seat of this name would be taken for something else, in a folder, a trace or a table.
pub(crate) fn is_reserved(name: &str) -> bool {
    let has_a_prompt = BUILT_IN.iter().any(|(built_in, _)| *built_in == name);
    has_a_prompt && name != EXAMPLE_SEAT || ["check", "reflection", "total"].contains(&name)
}
