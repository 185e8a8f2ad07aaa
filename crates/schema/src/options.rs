//! The reset options. Each is declared once, below. Its reader, its schema, its flag and its field on
//! the page all come from that declaration.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::VariantNames;

use crate::auction::SeatSide;
use crate::fields::{Fields, Invalid, read};
use crate::mandate::MandateLevel;
use crate::option_spec::{Allowed, OptionSpec};
use crate::task::Split;

/// The longest episode that any Stocker plays. A server may set a lower limit.
pub const MAX_STEPS: u64 = 50_000;
pub const DEFAULT_STEPS: u64 = 42;
/// Ten years of bars, which make a reply of about 300 kB.
const MAX_HISTORY: u64 = 2520;
const MAX_ASSETS: u64 = 1000;

/// When an order is executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::VariantArray, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Fill {
    /// At the close just observed.
    #[default]
    Close,
    /// At the next bar's open.
    NextOpen,
}

crate::list_variants!(Fill);

/// How much an observation of a portfolio shows of each stock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "ObservationDetail")]
#[derive(strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Detail {
    /// Its price, and its trailing returns and volatility.
    Brief,
    /// All that the stock game shows of a market too.
    Full,
}

/// Each entry is `name: type, allowed values`, and then perhaps a default and a label for the page.
/// A label that ends in `%` makes the page ask for a percentage. An option with a default gets a method of its name, which gives the value in force.
macro_rules! reset_options {
    ($(
        #[doc = $help:literal]
        $name:ident: $type:ty, $allowed:expr $(, default $default:expr)? $(, label $label:literal)?;
    )+) => {
        /// Which episode to play, and on what terms. Every option may be left out.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
        #[serde(default)]
        #[schemars(transform = describe_options)]
        pub struct ResetOptions {
            $(
                #[doc = $help]
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )+
            /// The keys that were sent and are not options.
            #[serde(skip)]
            pub ignored: Vec<String>,
        }

        impl ResetOptions {
            /// Every option, in the order of the schema.
            pub fn specs() -> Vec<OptionSpec> {
                vec![$(OptionSpec {
                    name: stringify!($name),
                    help: $help.trim(),
                    allowed: $allowed,
                    default: None $(.or(Some(json!($default))))?,
                    label: None $(.or(Some($label)))?,
                }),+]
            }

            /// Holds options that were built in code to the bounds that JSON is held to.
            pub fn check(&self) -> Result<(), Invalid> {
                $(if let Some(value) = self.$name.as_ref().filter(|_| $allowed.is_numeric()) {
                    $allowed.read::<$type>(&json!(value)).map_err(|e| e.under(stringify!($name)))?;
                })+
                Ok(())
            }

            /// Unsets the options that `is_used` denies, and returns the names of those that were set.
            pub fn drop_unused(&mut self, is_used: impl Fn(&str) -> bool) -> Vec<String> {
                let mut dropped = Vec::new();
                $(if self.$name.take_if(|_| !is_used(stringify!($name))).is_some() {
                    dropped.push(stringify!($name).to_owned());
                })+
                dropped
            }

            fn read(fields: &mut Fields<'_>) -> Self {
                Self {
                    $($name: fields.optional(stringify!($name), |value| $allowed.read(value)),)+
                    ignored: Vec::new(),
                }
            }

            $($(pub fn $name(&self) -> $type {
                self.$name.unwrap_or($default)
            })?)+
        }
    };
}

reset_options! {
    /// The task to play; `task_easy` by default. Also spelled `task`.
    task_id: String, Allowed::Text;
    /// Picks the market wherever there is a choice.
    seed: u64, Allowed::Integer(0..=u64::MAX), default 0;
    /// Echoed in the state.
    episode_id: String, Allowed::Text;
    /// Draws a task from this split, by seed. With a simulated task, it picks the range of seeds.
    split: Split, Allowed::OneOf(Split::VARIANTS);
    /// Plays a window of this stock instead of a task.
    ticker: String, Allowed::Text;
    /// The window's first day, as YYYY-MM-DD, or else the stock's. A day without trading moves forward.
    start: String, Allowed::Text;
    /// The last day that may be played, as YYYY-MM-DD. An episode then ends early if its stock's bars do.
    until: String, Allowed::Text;
    /// The episode's length in bars.
    steps: u64, Allowed::Integer(1..=MAX_STEPS), default DEFAULT_STEPS, label "Steps";
    /// Hides the company, the year and the price level.
    mask: bool, Allowed::Flag, default false, label "Mask the company, the dates and the price level";
    /// The account's cash before the first step.
    starting_cash: f64, Allowed::Number(1.0..=1e12), default 10_000.0, label "Starting cash";
    /// The fee as a share of each trade's value; 0.001 by default, which a server may change.
    fee_rate: f64, Allowed::Number(0.0..=0.1), label "Fee, %";
    /// Half the spread, as a share of the price; large orders pay more.
    slippage: f64, Allowed::Number(0.0..=0.05), default 0.0, label "Slippage, %";
    /// When an order is executed.
    fill: Fill, Allowed::OneOf(Fill::VARIANTS), default Fill::Close, label "Orders fill";
    /// How much each new low of the portfolio costs in reward.
    drawdown_weight: f64, Allowed::Number(0.0..=10.0), default 0.0, label "Drawdown weight";
    /// Adds this many of the latest bars to each observation, as `bars`.
    history: u64, Allowed::Integer(0..=MAX_HISTORY), default 0;
    /// The stocks of the task `portfolio`; by default all that trade at its first close.
    tickers: Vec<String>, Allowed::Names;
    /// How many stocks a simulated portfolio has.
    assets: u64, Allowed::Integer(1..=MAX_ASSETS), default 10, label "Number of stocks";
    /// Lets a portfolio sell short.
    shorts: bool, Allowed::Flag, default false, label "Allow short sales";
    /// The most that a portfolio's longs and shorts may add up to, as a multiple of its value.
    max_leverage: f64, Allowed::Number(1.0..=10.0), default 1.0, label "Most leverage";
    /// What a portfolio pays in a year for borrowed shares and money, such as 0.03.
    borrow_rate: f64, Allowed::Number(0.0..=1.0), default 0.0, label "Borrowing a year, %";
    /// What a portfolio's free cash earns in a year, such as 0.04.
    cash_yield: f64, Allowed::Number(-0.5..=1.0), default 0.0, label "Interest a year, %";
    /// Lets a portfolio hold fractions of a share.
    fractional: bool, Allowed::Flag, default false, label "Allow fractions of a share";
    /// A portfolio's fee for each share. With it, `fee_rate` is 0 unless that is given too.
    fee_per_share: f64, Allowed::Number(0.0..=100.0), default 0.0, label "Fee for each share";
    /// The least fee that one of a portfolio's orders pays.
    min_fee: f64, Allowed::Number(0.0..=1e4), default 0.0, label "Least fee";
    /// Pays a portfolio its dividends, and charges them to its shorts.
    dividends: bool, Allowed::Flag, default true;
    /// `full` adds each stock's text, indicators and peers to a portfolio's observation.
    detail: Detail, Allowed::OneOf(Detail::VARIANTS), default Detail::Brief;
    /// Gives a portfolio a client of this level, whose mandates it must follow. `none` takes a mandate task's away.
    mandate: MandateLevel, Allowed::OneOf(MandateLevel::VARIANTS);
    /// The robots on each side of the task `auction`; `zic:10,zip:10` by default. The agent replaces one.
    traders: String, Allowed::Text;
    /// The agent's side in an auction.
    seat: SeatSide, Allowed::OneOf(SeatSide::VARIANTS), default SeatSide::Buyer;
}

fn describe_options(schema: &mut Schema) {
    let Some(properties) = schema.get_mut("properties") else { return };
    for spec in ResetOptions::specs() {
        spec.describe(&mut properties[spec.name]);
    }
}

impl<'de> Deserialize<'de> for ResetOptions {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

impl ResetOptions {
    pub fn task(task_id: &str) -> Self {
        Self { task_id: Some(task_id.to_owned()), ..Self::default() }
    }

    pub fn from_json(value: &Value) -> Result<Self, Invalid> {
        let mut fields = Fields::of(value)?;
        let task = fields.optional("task", read::name);
        if task.as_deref().zip(value["task_id"].as_str()).is_some_and(|(task, id)| task != id) {
            let msg = "is another spelling of task_id, and the two differ; give one";
            fields.refuse(Invalid::field("task", msg, task.clone()));
        }
        let mut options = Self::read(&mut fields);
        options.task_id = options.task_id.or(task);
        options.ignored = fields.unknown().cloned().collect();
        fields.finish(options)
    }

    /// Whether `ticker`, `start` or `until` chooses a window of the dataset.
    pub fn has_window(&self) -> bool {
        self.ticker.is_some() || self.start.is_some() || self.until.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_unknown_keys_and_takes_either_spelling_of_the_task() {
        let options = ResetOptions::from_json(&json!({"task": "task_hard", "fee": 1})).unwrap();
        assert_eq!(options.task_id.as_deref(), Some("task_hard"));
        assert_eq!(options.ignored, ["fee"]);
    }

    #[test]
    fn one_refusal_names_every_bad_option() {
        let input = json!({"seed": -1, "steps": 0, "fill": "noon"});
        assert_eq!(
            ResetOptions::from_json(&input).unwrap_err().to_string(),
            "seed: must be a whole number from 0 to 18446744073709551615; \
             steps: must be a whole number from 1 to 50000; fill: must be one of close, next_open"
        );
    }

    #[test]
    fn the_schema_gives_each_option_the_bounds_and_the_default_that_the_reader_has() {
        let schema = schemars::schema_for!(ResetOptions).to_value();
        let reads =
            |name: &str, value: Value| ResetOptions::from_json(&json!({name: value})).is_ok();
        let mut bounded = 0;
        for (name, property) in schema["properties"].as_object().unwrap() {
            assert!(reads(name, property["default"].clone()), "{name}");
            if let (Some(least), Some(most)) =
                (property["minimum"].as_f64(), property["maximum"].as_f64())
            {
                let verdicts =
                    [least - 1.0, least, most, most + 1.0].map(|value| reads(name, value.into()));
                assert_eq!(verdicts, [false, true, true, false], "{name}");
                bounded += 1;
            }
        }
        assert!(bounded >= 5);
        assert_eq!(
            schema["properties"]["starting_cash"]["default"],
            ResetOptions::default().starting_cash()
        );
    }

    #[test]
    fn options_built_in_code_are_checked_too() {
        let options = ResetOptions { fee_rate: Some(f64::NAN), ..ResetOptions::default() };
        assert!(options.check().unwrap_err().to_string().starts_with("fee_rate: must be"));
    }
}
