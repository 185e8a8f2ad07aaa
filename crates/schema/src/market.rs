//! The market's half of an observation. Returns are simple, as fractions, and null without history.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What is known at one close. It holds nothing about the portfolio or the episode, so what a
/// specialist makes of it is valid wherever the day recurs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarketView {
    pub ticker: String,
    /// YYYY-MM-DD, or `[EPISODE COMPLETE]` after the last step.
    pub date: String,
    /// The close.
    pub price: f64,
    pub origin: Origin,
    pub candle: Candle,
    pub fundamentals: Fundamentals,
    /// Oldest first. By default up to 10 of the last 7 days.
    pub headlines: Vec<Headline>,
    /// Oldest first. By default up to 10 of the last 7 days.
    pub forum_excerpts: Vec<ForumExcerpt>,
    /// Empty after the last step.
    #[serde(serialize_with = "none_as_empty", deserialize_with = "empty_as_none")]
    #[schemars(with = "OrEmpty<IndicatorValues>")]
    pub indicators: Option<IndicatorValues>,
    /// Empty after the last step.
    #[serde(serialize_with = "none_as_empty", deserialize_with = "empty_as_none")]
    #[schemars(with = "OrEmpty<Peers>")]
    pub peers: Option<Peers>,
    /// Oldest first. By default up to 10 of the last 14 days.
    #[serde(rename = "macro")]
    pub macro_events: Vec<MacroEvent>,
    pub trailing: Trailing,
    pub attention: Attention,
    /// Indices, yields and volatility; a series that has ended is left out.
    pub markets: Vec<MarketSeries>,
}

/// Whether a market really happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Historical,
    /// Real returns, under a made-up name, calendar and price level.
    Masked,
    /// Everything is made up, the text included.
    Simulated,
}

/// The rest of the day's bar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candle {
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub volume: f64,
}

/// Holds only what is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fundamentals {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sector: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub company: Option<String>,
    /// The end of the latest period whose report has been filed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period_end: Option<String>,
    /// That period's revenue against the same period's a year before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revenue_growth: Option<f64>,
    /// Its net income over its revenue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub net_margin: Option<f64>,
    /// The earnings of a share in the year to its end, over the close.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earnings_yield: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Headline {
    pub date: String,
    pub headline: String,
    /// The publisher; `derived` for a fact that Stocker read off the bars; or `simulated`.
    pub source: String,
    pub sentiment_label: String,
    /// The publisher's own, if the dataset has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whether it came out after the close before. Only a dataset that ranks its text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ForumExcerpt {
    pub date: String,
    pub subreddit: String,
    pub score: i64,
    pub post_text: String,
    /// Whether it came out after the close before. Only a dataset that ranks its text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MacroEvent {
    pub date: String,
    pub country: String,
    pub headline: String,
    pub policy_signal: String,
    /// The publisher; `derived` for a sentence that Stocker made from real figures; or `simulated`.
    pub source: String,
    /// Whether it came out after the close before. Only a dataset that ranks its text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IndicatorValues {
    pub rsi14: Option<f64>,
    pub macd: f64,
    pub macd_signal: f64,
    pub sma20: Option<f64>,
    pub sma50: Option<f64>,
    pub sma200: Option<f64>,
    pub bb_lower: Option<f64>,
    pub bb_upper: Option<f64>,
    pub atr14: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Peers {
    pub peers: Vec<Peer>,
    pub commodity: Option<String>,
    pub commodity_price: Option<f64>,
    pub commodity_return_20d: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Peer {
    pub peer_ticker: String,
    pub peer_close: f64,
    pub return_1d: Option<f64>,
    pub return_5d: Option<f64>,
    pub return_20d: Option<f64>,
}

/// The stock's own past, counted in bars back from this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trailing {
    pub return_1d: Option<f64>,
    pub return_5d: Option<f64>,
    pub return_20d: Option<f64>,
    pub return_60d: Option<f64>,
    pub return_252d: Option<f64>,
    /// The standard deviation of the last 20 daily returns.
    pub volatility_20d: Option<f64>,
    /// The close within the last 60 bars' range: 0 at the low, 1 at the high.
    pub range_position_60d: Option<f64>,
    /// The mean return of this calendar month in up to five earlier years.
    pub same_month_return: Option<f64>,
    /// How many years that mean covers.
    pub same_month_years: Option<u32>,
}

/// How much notice the stock is getting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attention {
    /// The day's volume over the mean of the 20 days before.
    pub abnormal_volume: Option<f64>,
    /// The day's range over the mean of the 20 days before.
    pub abnormal_range: Option<f64>,
    /// The return from the previous close to the open.
    pub overnight_gap: Option<f64>,
    /// All posts of the last 7 days, shown or not.
    pub post_count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SeriesKind {
    Index,
    Volatility,
    Yield,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarketSeries {
    pub name: String,
    pub kind: SeriesKind,
    pub level: Option<f64>,
    /// A return, or for a yield a difference in percentage points.
    pub change_5d: Option<f64>,
    pub change_20d: Option<f64>,
}

/// Stocker 0.1 sends `{}`, not null, for a part that is absent.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum OrEmpty<T> {
    Present(T),
    Empty {},
}

fn none_as_empty<T: Serialize, S: Serializer>(part: &Option<T>, out: S) -> Result<S::Ok, S::Error> {
    part.as_ref().map_or(OrEmpty::Empty {}, OrEmpty::Present).serialize(out)
}

fn empty_as_none<'de, T, D>(input: D) -> Result<Option<T>, D::Error>
where
    T: Deserialize<'de>,
    D: Deserializer<'de>,
{
    Ok(match OrEmpty::deserialize(input)? {
        OrEmpty::Present(part) => Some(part),
        OrEmpty::Empty {} => None,
    })
}
