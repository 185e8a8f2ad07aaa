use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use stocker_auction::Strategy;
use stocker_policy::Baseline;
use stocker_policy::portfolio::Allocation;
use stocker_schema::Specialist;

/// Where the benchmarks stand among the entrants.
pub(super) const CASH: usize = 0;
pub(super) const BUY_AND_HOLD: usize = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Policy {
    Baseline(Baseline),
    /// These three play only portfolios.
    EqualWeight,
    InverseVolatility,
    Compliant,
    /// It plays only in an auction's seat.
    Robot(Strategy),
    Mock,
    Filter,
    Hindsight,
    /// With the moderator's adapter, if it has one.
    Council(Option<String>),
    /// The path of a council's file.
    CouncilFile(String),
    /// A model, or its adapter, that plays by calling the game's tools.
    Tools(Option<String>),
    /// A shell command.
    Exec(String),
    /// The path of a file of dated decisions.
    File(String),
    /// The name of an agent that the calling program answers for.
    Agent(String),
}

impl Policy {
    pub const CASH: Self = Self::Baseline(Baseline::Cash);
    pub const BUY_AND_HOLD: Self = Self::Baseline(Baseline::BuyAndHold);

    /// The baseline that it is in a portfolio.
    pub(super) fn allocation(&self) -> Option<Allocation> {
        Some(match *self {
            Self::CASH => Allocation::Cash,
            Self::BUY_AND_HOLD => Allocation::BuyAndHold,
            Self::EqualWeight => Allocation::EqualWeight,
            Self::InverseVolatility => Allocation::InverseVolatility,
            Self::Baseline(Baseline::Momentum) => Allocation::Momentum,
            _ => return None,
        })
    }

    pub(super) fn has_votes(&self) -> bool {
        matches!(self, Self::Mock | Self::Council(_) | Self::CouncilFile(_))
    }

    /// It calls the model endpoint.
    pub fn has_a_model(&self) -> bool {
        matches!(self, Self::Council(_) | Self::CouncilFile(_) | Self::Tools(_))
    }

    /// It is code that Stocker did not write, and that may have changed since an earlier run.
    pub fn is_users_code(&self) -> bool {
        matches!(self, Self::Exec(_) | Self::Agent(_))
    }

    /// It may know more than its observations hold.
    pub(super) fn could_look_ahead(&self) -> bool {
        self.is_users_code() || self.has_a_model() || matches!(self, Self::File(_))
    }

    pub(super) fn role(&self) -> Role {
        match *self {
            Self::CASH | Self::BUY_AND_HOLD | Self::Robot(_) => Role::Benchmark,
            Self::Hindsight => Role::Bound,
            _ => Role::Competitor,
        }
    }

    fn fixed() -> impl Iterator<Item = Self> {
        Baseline::ALL
            .map(Self::Baseline)
            .into_iter()
            .chain([
                Self::EqualWeight,
                Self::InverseVolatility,
                Self::Compliant,
                Self::Mock,
                Self::Filter,
                Self::Hindsight,
                Self::Council(None),
                Self::Tools(None),
            ])
            .chain(Strategy::ALL.iter().copied().map(Self::Robot))
    }
}

/// Its name in the results.
impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Baseline(baseline) => f.write_str(baseline.as_str()),
            Self::EqualWeight => f.write_str("equal-weight"),
            Self::InverseVolatility => f.write_str("inverse-volatility"),
            Self::Compliant => f.write_str("compliant"),
            Self::Robot(strategy) => strategy.fmt(f),
            Self::Mock => f.write_str("mock"),
            Self::Filter => f.write_str("filter"),
            Self::Hindsight => f.write_str("hindsight"),
            Self::Council(None) => f.write_str("council"),
            Self::Council(Some(adapter)) => write!(f, "council:{adapter}"),
            Self::CouncilFile(path) => write!(f, "council@{path}"),
            Self::Tools(None) => f.write_str("tools"),
            Self::Tools(Some(adapter)) => write!(f, "tools:{adapter}"),
            Self::Exec(command) => write!(f, "exec:{command}"),
            Self::File(path) => write!(f, "file:{path}"),
            Self::Agent(name) => f.write_str(name),
        }
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(path) = name.strip_prefix("council@").filter(|path| !path.trim().is_empty()) {
            return Ok(Self::CouncilFile(path.to_owned()));
        }
        match name.split_once(':').filter(|(_, rest)| !rest.trim().is_empty()) {
            Some(("council", adapter)) => Ok(Self::Council(Some(adapter.to_owned()))),
            Some(("tools", adapter)) => Ok(Self::Tools(Some(adapter.to_owned()))),
            Some(("exec", command)) => Ok(Self::Exec(command.to_owned())),
            Some(("file", path)) => Ok(Self::File(path.to_owned())),
            Some(("agent", name)) => Ok(Self::Agent(name.to_owned())),
            _ => Self::fixed().find(|policy| policy.to_string() == name).ok_or_else(|| {
                let names: Vec<_> = Self::fixed().map(String::from).collect();
                format!(
                    "must be one of {}, council:ADAPTER, council@FILE, tools:ADAPTER, exec:COMMAND or file:PATH",
                    names.join(", ")
                )
            }),
        }
    }
}

impl TryFrom<String> for Policy {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Policy> for String {
    fn from(policy: Policy) -> Self {
        match policy {
            Policy::Agent(name) => format!("agent:{name}"),
            other => other.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What an edge is measured against.
    Benchmark,
    Competitor,
    /// It sees the future, and so shows only how much there was to win.
    Bound,
}

/// A policy as it plays: whole, or without one of its specialists.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entrant {
    pub policy: Policy,
    pub without: Option<Specialist>,
    /// The whole council's, in vote order; empty for a policy without votes.
    pub seats: Vec<Specialist>,
}

impl fmt::Display for Entrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.policy.fmt(f)?;
        self.without.map_or(Ok(()), |name| write!(f, " without {}", name.as_str()))
    }
}
