use std::time::Duration;

use reqwest::StatusCode;
use stocker_market::{BarError, Date};

/// Why a source gave nothing for one item. A service's own words are short, inert and without the key.
#[derive(Debug, thiserror::Error)]
pub(super) enum FetchError {
    #[error("the source's URL must be http or https")]
    BadUrl,
    #[error("{host} cannot be reached: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("the service answered {status}: {reason}")]
    Refused { status: StatusCode, reason: String, retry_after: Duration },
    #[error("the reply is over {limit} bytes")]
    TooLong { limit: usize },
    #[error("the reply is not as documented, at line {line}, column {column}: {reason}")]
    Undocumented { line: usize, column: usize, reason: String },
    #[error("the service sent {sent} of its {count} values")]
    CutShort { sent: usize, count: usize },
    #[error("the columns of its filings differ in length")]
    RaggedFilings,
    #[error("on {date}, {value} is not a number")]
    NotANumber { date: Date, value: String },
    #[error("{0}; a later --start may leave it out")]
    BadBar(BarError),
    #[error("there are no bars from {from} to {to}")]
    NoBars { from: Date, to: Date },
    #[error("the SEC lists no company with this ticker")]
    UnknownCompany,
    #[error(
        "its filings have no revenue, net income or earnings per share in US dollars, under US GAAP"
    )]
    NoFacts,
}

impl FetchError {
    /// Tiingo may say so in plain text, with the status 200.
    pub fn is_allowance_spent(&self) -> bool {
        match self {
            Self::Refused { status: StatusCode::TOO_MANY_REQUESTS, .. } => true,
            Self::Refused { reason, .. } | Self::Undocumented { reason, .. } => {
                reason.contains("run over your")
            }
            _ => false,
        }
    }

    /// The least wait before asking again; `None` if that would not help.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Unreachable { .. } => Some(Duration::ZERO),
            Self::Refused { status, retry_after, .. } => (*status == StatusCode::TOO_MANY_REQUESTS
                || status.is_server_error())
            .then_some(*retry_after),
            _ => None,
        }
    }
}
