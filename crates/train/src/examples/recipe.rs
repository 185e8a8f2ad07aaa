//! Which examples to make, and the rule that keeps held-out markets out of training.

use serde::Deserialize;
use stocker_env::SEEDS_IN_A_SPLIT;
use stocker_env::sim::Level;
use stocker_schema::{ResetOptions, Split};

const MOST_EXAMPLES: usize = 1_000_000;
const MOST_FUTURES: usize = 4096;
const MOST_HOLDS: usize = 252;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// A simulated task, or a split of the dataset.
    pub source: String,
    /// For measuring a model. Without it, whatever is held out is refused, and with it all else.
    pub held_out: bool,
    pub count: usize,
    pub per_episode: usize,
    /// The episodes' seeds count up from this one.
    pub seed: u64,
    pub futures: usize,
    pub holds: usize,
    /// The terms of play, such as the fee and the mask.
    pub options: ResetOptions,
}

impl Recipe {
    /// The options of its episodes, but for the seed.
    pub(super) fn options(&self) -> Result<ResetOptions, String> {
        self.check()?;
        let Self { source, held_out, .. } = self;
        let named = Split::ALL.into_iter().find(|split| split.as_str() == source);
        let (task_id, split) = match (Level::of_task(source), named, held_out) {
            (Some(_), _, false) => (Some(source.clone()), Split::Train),
            (Some(_), _, true) => (Some(source.clone()), Split::Test),
            (_, Some(split), _) if (split != Split::Train) == *held_out => (None, split),
            (_, _, false) => {
                return Err(format!(
                    "{source:?} is held out or unknown; train on train, sim_easy, sim_medium, sim_hard or sim_null"
                ));
            }
            (_, _, true) => {
                return Err(format!(
                    "{source:?} is not held out; use validation, test or a simulated task"
                ));
            }
        };
        Ok(ResetOptions { task_id, split: Some(split), ..self.options.clone() })
    }

    fn check(&self) -> Result<(), String> {
        let ResetOptions { task_id, seed, split, ticker, start, ignored, .. } = &self.options;
        let chooses_a_market = [task_id, ticker, start].iter().any(|option| option.is_some())
            || seed.is_some()
            || split.is_some();
        let rules = [
            (self.count <= MOST_EXAMPLES, format!("count must be at most {MOST_EXAMPLES}")),
            (self.per_episode > 0, "per_episode must be at least 1".to_owned()),
            (
                (1..=MOST_FUTURES).contains(&self.futures),
                format!("futures must be from 1 to {MOST_FUTURES}"),
            ),
            (self.holds <= MOST_HOLDS, format!("holds must be at most {MOST_HOLDS}")),
            (
                self.seed.saturating_add(self.count as u64) <= SEEDS_IN_A_SPLIT,
                format!(
                    "seeds must stay below {SEEDS_IN_A_SPLIT}, since those from there on are held out"
                ),
            ),
            (
                !chooses_a_market,
                "options cannot choose a market, which might be held out; the source does"
                    .to_owned(),
            ),
            (ignored.is_empty(), format!("unknown options: {}", ignored.join(", "))),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(rule))
    }

    /// The flags that make a command play the same episodes.
    pub(super) fn flags(&self) -> String {
        let market = match Level::of_task(&self.source) {
            Some(_) => format!(
                "--task {} --split {}",
                self.source,
                if self.held_out { "test" } else { "train" }
            ),
            None => format!("--split {}", self.source),
        };
        let mask = if self.options.mask == Some(true) { " --mask" } else { "" };
        format!(
            "{market} --seed {} --episodes {}{mask}",
            self.seed,
            self.count.div_ceil(self.per_episode)
        )
    }
}
