use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::error::{Refused, quoted};

/// A robot's rules, by the name that the literature gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Strategy {
    Gvwy,
    Zic,
    Shvr,
    Snpr,
    Zip,
    Aa,
    Gdx,
    Dtx,
}

impl Strategy {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// In either case, since papers write them in capitals.
impl FromStr for Strategy {
    type Err = Refused;

    fn from_str(name: &str) -> Result<Self, Refused> {
        let (mut all, name) = (Self::ALL.iter().copied(), name.trim());
        all.find(|strategy| strategy.as_str().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|strategy| strategy.as_str()).collect();
            Refused(format!(
                "there is no robot {}; the robots are {}",
                quoted(name),
                names.join(", ")
            ))
        })
    }
}
