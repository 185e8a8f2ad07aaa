//! Groups of flags that several commands share.

mod data;
mod episode;
mod model;
mod terms;
pub(crate) mod variables;

use std::ops::RangeInclusive;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

pub(crate) use self::data::DataArgs;
pub(crate) use self::episode::EpisodeArgs;
pub(crate) use self::model::ModelArgs;
pub use self::model::read_council;
pub(crate) use self::terms::TermsArgs;

/// What a flag's value must be. clap puts the flag and the value before it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ValueError {
    #[error("must be a number from {} to {}", .0.start(), .0.end())]
    OutOfRange(RangeInclusive<f64>),
    #[error("must be {0}")]
    Expected(&'static str),
}

/// A parser for an enum that knows its own spellings.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [T; N],
    spelling: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(spelling)).try_map(move |word| {
        choices.into_iter().find(|choice| spelling(*choice) == word).ok_or("not one of the choices")
    })
}

pub(crate) fn number_within(
    range: RangeInclusive<f64>,
) -> impl Fn(&str) -> Result<f64, ValueError> + Clone {
    move |text| {
        let refusal = || ValueError::OutOfRange(range.clone());
        text.parse().ok().filter(|number| range.contains(number)).ok_or_else(refusal)
    }
}

pub(crate) fn seconds(text: &str) -> Result<Duration, ValueError> {
    number_within(0.001..=1e8)(text).map(Duration::from_secs_f64)
}
