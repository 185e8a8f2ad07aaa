//! The market's half of an observation. Returns are simple, as fractions, and null without history.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What is known at one close. It holds nothing about the portfolio or the episode, so what a
/// specialist makes of it is valid wherever the day recurs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarketView {
    /// The stock's symbol, or under a mask its alias.
    pub ticker: String,
    /// YYYY-MM-DD, or `[EPISODE COMPLETE]` after the last step.
    pub date: String,
    /// The close.
    pub price: f64,
    /// Whether the market is real, real but masked, or made up.
    pub origin: Origin,
    /// The day's open, high, low and volume.
    pub candle: Candle,
    /// What is known of the company's name, sector and filed reports.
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
    /// The stock's returns and volatility up to this close.
    pub trailing: Trailing,
    /// How unusual the day's trading was, and how much is posted about the stock.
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
    /// The day's first price.
    pub open: f64,
    /// The day's highest price.
    pub high: f64,
    /// The day's lowest price.
    pub low: f64,
    /// Shares traded, or 0 if unknown. Under a mask, a multiple of their mean over the 20 days to the first bar.
    pub volume: f64,
}

/// Holds only what is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fundamentals {
    /// The company's line of business. Absent if it is unknown or masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sector: Option<String>,
    /// The company's name. Absent if it is unknown or masked.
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
    /// The day of publication at the exchange, as YYYY-MM-DD.
    pub date: String,
    /// Its text, by default cut to 280 characters.
    pub headline: String,
    /// The publisher; `derived` for a fact that Stocker read off the bars; or `simulated`.
    pub source: String,
    /// The dataset's word for its tone, such as `positive`; `unknown` or empty if it has none.
    pub sentiment_label: String,
    /// HH:MM at the exchange, if it is known and there is no mask.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// The publisher's own, if the dataset has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whether it came out after the close before. Only a dataset that ranks its text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ForumExcerpt {
    /// The day on which it was posted, at the exchange, as YYYY-MM-DD.
    pub date: String,
    /// The forum's name; `unknown` if the dataset has none; or `simulated`.
    pub subreddit: String,
    /// The post's votes, which may have been cast after this close; 0 if the dataset has none.
    pub score: i64,
    /// Its text, by default cut to 280 characters.
    pub post_text: String,
    /// Whether it came out after the close before. Only a dataset that ranks its text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MacroEvent {
    /// The day of publication at the exchange, as YYYY-MM-DD.
    pub date: String,
    /// The country that it is about, as the dataset names it; `Nowhere` in a simulated market.
    pub country: String,
    /// Its text, by default cut to 280 characters.
    pub headline: String,
    /// The dataset's word for its stance or tone; `unknown` or empty if it has none.
    pub policy_signal: String,
    /// The publisher; `derived` for a sentence that Stocker made from real figures; or `simulated`.
    pub source: String,
    /// Whether it came out after the close before. Only a dataset that ranks its text says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

/// Technical indicators at this close. All but `rsi14` are in the units of the price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IndicatorValues {
    /// The 14-bar relative strength index, from 0 to 100. Null before 15 bars, or if the price has never fallen.
    pub rsi14: Option<f64>,
    /// The closes' 12-bar exponential average less their 26-bar one.
    pub macd: f64,
    /// The 9-bar exponential average of `macd`.
    pub macd_signal: f64,
    /// The mean of the last 20 closes; null with fewer.
    pub sma20: Option<f64>,
    /// The mean of the last 50 closes; null with fewer.
    pub sma50: Option<f64>,
    /// The mean of the last 200 closes; null with fewer.
    pub sma200: Option<f64>,
    /// The lower Bollinger band: `sma20` less two standard deviations of its closes. Null when that is.
    pub bb_lower: Option<f64>,
    /// The upper Bollinger band: `sma20` plus two standard deviations of its closes. Null when that is.
    pub bb_upper: Option<f64>,
    /// The average true range, in which each new bar weighs 1/14. Null before 14 bars.
    pub atr14: Option<f64>,
}

/// What the stock is compared with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Peers {
    /// Up to 10 related stocks.
    pub peers: Vec<Peer>,
    /// The name of a related commodity; null if there is none, or under a mask.
    pub commodity: Option<String>,
    /// Its latest known price; null whenever `commodity` is.
    pub commodity_price: Option<f64>,
    /// Its return over its last 20 values, as a fraction; null whenever `commodity` is, or without the history.
    pub commodity_return_20d: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Peer {
    /// Its symbol, or under a mask its alias.
    pub peer_ticker: String,
    /// Its latest close. A mask rebases it to begin at 100.
    pub peer_close: f64,
    /// Its return over the last bar, as a fraction; null without the history.
    pub return_1d: Option<f64>,
    /// Its return over the last 5 bars, as a fraction; null without the history.
    pub return_5d: Option<f64>,
    /// Its return over the last 20 bars, as a fraction; null without the history.
    pub return_20d: Option<f64>,
}

/// The stock's own past, counted in bars back from this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trailing {
    /// The return since the close before, as a fraction; null without the history.
    pub return_1d: Option<f64>,
    /// The return over the last 5 bars, as a fraction; null without the history.
    pub return_5d: Option<f64>,
    /// The return over the last 20 bars, as a fraction; null without the history.
    pub return_20d: Option<f64>,
    /// The return over the last 60 bars, as a fraction; null without the history.
    pub return_60d: Option<f64>,
    /// The return over the last 252 bars, as a fraction; null without the history.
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

/// A daily figure that cannot be traded here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarketSeries {
    /// What the dataset calls it.
    pub name: String,
    /// What it measures, which decides the unit of its changes.
    pub kind: SeriesKind,
    /// Its latest known value; null under a mask.
    pub level: Option<f64>,
    /// Over its last 5 values: a return, or for a yield a difference in percentage points. Null without them.
    pub change_5d: Option<f64>,
    /// Over its last 20 values: a return, or for a yield a difference in percentage points. Null without them.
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
