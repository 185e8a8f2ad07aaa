//! What companies report and pay.

use jiff::civil::Date;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dividend {
    /// The first day on which the stock trades without it.
    pub date: Date,
    /// For one share.
    pub amount: f64,
}

impl Dividend {
    pub const AMOUNTS: std::ops::RangeInclusive<f64> = 1e-9..=1e12;
}

/// One number in a company's report.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub period_end: Date,
    pub name: String,
    pub value: f64,
}

impl Figure {
    // These three are a quarter's. With `ANNUAL` in front, they are a year's.
    pub const REVENUE: &str = "revenue";
    pub const NET_INCOME: &str = "net_income";
    pub const EPS: &str = "eps";
    pub const ANNUAL: &str = "annual_";

    /// What stands before the name of a figure whose period has so many days, if that is a quarter or a year.
    pub fn prefix_for(days: i64) -> Option<&'static str> {
        match days {
            75..=120 => Some(""),
            350..=380 => Some(Self::ANNUAL),
            _ => None,
        }
    }

    pub fn is_per_share(&self) -> bool {
        self.name == Self::EPS || self.name.ends_with("_eps")
    }
}
