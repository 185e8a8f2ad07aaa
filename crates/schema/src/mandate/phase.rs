use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How demanding a portfolio's client is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[derive(strum::VariantArray, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum MandateLevel {
    /// There is no client.
    None,
    Easy,
    Medium,
    Hard,
    Flagship,
}

crate::list_variants!(MandateLevel);

/// A stretch of an episode with one purpose. They come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Build,
    Hold,
    ChangeCourse,
    Recover,
    PayOut,
}

crate::list_variants!(Phase);

/// What an agent says that it is doing. It changes no trade and no reward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::VariantArray, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Build,
    Hold,
    Rebalance,
    DeRisk,
    RaiseCash,
}

crate::list_variants!(Mode);

impl Phase {
    /// The mode that the rubric looks for in it.
    pub fn mode(self) -> Mode {
        match self {
            Self::Build => Mode::Build,
            Self::Hold => Mode::Hold,
            Self::ChangeCourse => Mode::Rebalance,
            Self::Recover => Mode::DeRisk,
            Self::PayOut => Mode::RaiseCash,
        }
    }
}
