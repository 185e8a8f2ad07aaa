//! What a `task_id` means. An id is parsed once, and is text only on the wire.

use std::collections::HashSet;
use std::fmt;

use jiff::civil::date;
use stocker_market::Date;
use stocker_market::sim::Level;
use stocker_schema::{DEFAULT_STEPS, Split};

use crate::seeds::SEEDS_IN_A_SPLIT;

/// The name of the single-stock game.
pub const STOCK_GAME: &str = "stock";
pub const DEFAULT_TASK: &str = "task_easy";
/// The id of a window that was chosen by `ticker` and `start`.
pub const CUSTOM_TASK: &str = "custom";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedTask {
    pub id: &'static str,
    pub ticker: &'static str,
    pub start: Date,
}

pub const NAMED_TASKS: [NamedTask; 3] = [
    NamedTask { id: DEFAULT_TASK, ticker: "AAPL", start: date(2018, 7, 2) },
    NamedTask { id: "task_medium", ticker: "INTC", start: date(2018, 10, 29) },
    NamedTask { id: "task_hard", ticker: "META", start: date(2018, 3, 14) },
];

/// A task as its game lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListedTask {
    pub id: &'static str,
    /// It has a market for each seed, and its splits are ranges of seeds.
    pub simulated: bool,
    /// Its length, unless the option `steps` says otherwise.
    pub steps: u64,
}

/// All but the last are tasks of the stock game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Named(&'static NamedTask),
    /// A window of a split, such as `train-7`.
    InSplit(Split, usize),
    /// The window that `ticker` and `start` choose.
    Custom,
    Simulated(Level),
    /// A task of another game.
    Listed {
        game: &'static str,
        task: &'static ListedTask,
    },
}

impl Task {
    /// The stock game's task with this id, or else the one among `listed`.
    pub(crate) fn parse(id: &str, listed: &[Self]) -> Option<Self> {
        let in_split = || {
            let (name, index) = id.split_once('-')?;
            let split = name.parse().ok()?;
            // A task has one spelling.
            let is_plain = index == "0" || !index.starts_with(['0', '+']);
            is_plain.then_some(Self::InSplit(split, index.parse().ok()?))
        };
        let is_listed = |known: &Self| matches!(known, Self::Listed { task, .. } if task.id == id);
        let named = NAMED_TASKS.iter().find(|task| task.id == id).map(Self::Named);
        named
            .or_else(|| (id == CUSTOM_TASK).then_some(Self::Custom))
            .or_else(|| Level::of_task(id).map(Self::Simulated))
            .or_else(in_split)
            .or_else(|| listed.iter().copied().find(is_listed))
    }

    /// The name of the game that plays it.
    pub fn game(self) -> &'static str {
        match self {
            Self::Listed { game, .. } => game,
            _ => STOCK_GAME,
        }
    }

    /// Whether it has a market for each seed.
    pub fn is_simulated(self) -> bool {
        match self {
            Self::Simulated(_) => true,
            Self::Listed { task, .. } => task.simulated,
            Self::Named(_) | Self::InSplit(..) | Self::Custom => false,
        }
    }

    /// Whether nothing may be trained on it with this seed. What is not known to be for training is held out.
    pub fn is_held_out(self, seed: u64) -> bool {
        if self.is_simulated() {
            seed >= SEEDS_IN_A_SPLIT
        } else {
            self.split() != Some(Split::Train)
        }
    }

    /// The split of the dataset that it is a window of.
    pub fn split(self) -> Option<Split> {
        match self {
            Self::InSplit(split, _) => Some(split),
            _ => None,
        }
    }

    /// Its level in the stock game's simulator.
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Simulated(level) => Some(level),
            _ => None,
        }
    }

    pub fn default_steps(self) -> u64 {
        match self {
            Self::Listed { task, .. } => task.steps,
            _ => DEFAULT_STEPS,
        }
    }

    /// Whether it and a seed say which market is played, so that `split`, `ticker` and `start` add nothing.
    pub(crate) fn names_its_market(self) -> bool {
        self.is_simulated() || matches!(self, Self::Named(_) | Self::InSplit(..))
    }
}

/// Its id.
impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(task) => f.write_str(task.id),
            Self::InSplit(split, index) => write!(f, "{}-{index}", split.as_str()),
            Self::Custom => f.write_str(CUSTOM_TASK),
            Self::Simulated(level) => f.write_str(level.task_id()),
            Self::Listed { task, .. } => f.write_str(task.id),
        }
    }
}

/// Each id once and in order, with `all` standing for the named tasks.
pub fn expand_task_ids(ids: &[String]) -> Vec<&str> {
    let named = || NAMED_TASKS.map(|task| task.id).to_vec();
    let mut seen = HashSet::new();
    let ids = ids.iter().flat_map(|id| if id == "all" { named() } else { vec![id.as_str()] });
    ids.filter(|id| seen.insert(*id)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_reads_back_and_says_what_is_held_out() {
        // Whether it is simulated, and whether it is held out with a small seed and with a large one.
        let cases = [
            ("task_hard", false, [true, true]),
            ("custom", false, [true, true]),
            ("train-0", false, [false, false]),
            ("validation-12", false, [true, true]),
            ("sim_null", true, [false, true]),
        ];
        for (id, simulated, held_out) in cases {
            let task = Task::parse(id, &[]).unwrap();
            assert_eq!((task.to_string().as_str(), task.is_simulated()), (id, simulated));
            assert_eq!(
                [SEEDS_IN_A_SPLIT - 1, SEEDS_IN_A_SPLIT].map(|seed| task.is_held_out(seed)),
                held_out,
                "{id}"
            );
        }
    }

    #[test]
    fn a_task_has_one_spelling() {
        for id in [
            "", "train", "train-", "train-07", "train-+7", "train--1", "Train-7", "sim_",
            "sim_Easy",
        ] {
            assert_eq!(Task::parse(id, &[]), None, "{id}");
        }
    }
}
