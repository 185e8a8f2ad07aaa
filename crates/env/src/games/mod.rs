//! The games, and the one list of them.

mod auction;
pub mod portfolio;
mod stock;

use serde_json::{Value, json};
use stocker_schema::{Invalid, ResetOptions};

pub use self::auction::Auction;
pub use self::portfolio::Portfolio;
pub use self::stock::Stock;
pub(crate) use self::stock::open_episode;
use crate::any_game::{AnyGame, GameSlot};
use crate::game::Game;
use crate::markets::Markets;
use crate::task::Task;

type EmptySlot = fn() -> Box<dyn AnyGame>;

/// The games that can be played. The stock game is always one, and is the default unless another is made so.
#[derive(Clone, Debug)]
pub struct Games {
    /// The others, by name.
    others: Vec<(&'static str, EmptySlot)>,
    /// The others' tasks.
    listed: Vec<Task>,
    /// The first task of the default game, if that is one of the others.
    default_task: Option<Task>,
}

impl Games {
    /// The games that Stocker ships. A new one is registered here, with [`with`](Self::with).
    pub fn built_in() -> Self {
        let stock_alone = Self { others: Vec::new(), listed: Vec::new(), default_task: None };
        stock_alone.with::<Portfolio>().with::<Auction>()
    }

    /// # Panics
    ///
    /// If the game's name, or the id of one of its tasks, is taken.
    #[must_use]
    pub fn with<G: Game>(mut self) -> Self {
        let is_taken =
            G::NAME == Stock::NAME || self.others.iter().any(|(name, _)| *name == G::NAME);
        assert!(!is_taken, "there is a game named {} already", G::NAME);
        self.others.push((G::NAME, GameSlot::<G>::empty));
        for task in G::TASKS {
            assert!(self.task(task.id).is_none(), "there is a task named {} already", task.id);
            self.listed.push(Task::Listed { game: G::NAME, task });
        }
        self
    }

    /// A reset that names no task then plays the first of `game`. `None` if there is no such game.
    pub fn defaulting_to(self, game: &str) -> Option<Self> {
        let default_task = self.listed.iter().copied().find(|task| task.game() == game);
        (default_task.is_some() || game == Stock::NAME).then_some(Self { default_task, ..self })
    }

    pub fn default_game(&self) -> &'static str {
        self.default_task.map_or(Stock::NAME, Task::game)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [Stock::NAME].into_iter().chain(self.others.iter().map(|(name, _)| *name))
    }

    /// Fails if `options` hold one that their task's game does not read. A reset would only list it.
    pub fn check_options(&self, options: &ResetOptions) -> Result<(), Invalid> {
        let task = options.task_id.as_deref().map_or(self.default_task, |id| self.task(id));
        let (slot, game) = (self.slot_of(task), task.map_or(Stock::NAME, Task::game));
        let is_read = |name: &str| name.ends_with("_id") || slot.reads_option(name);
        // The commands spell out `mask: false`, which asks nothing of any game.
        let mut asked = ResetOptions { mask: options.mask.filter(|mask| *mask), ..options.clone() };
        match asked.drop_unused(is_read).first() {
            // A task that is unknown is refused for that, when it is opened.
            Some(name) if task.is_some() || options.task_id.is_none() => {
                let msg = format!(
                    "is not an option of the {game} game, and it is the task that chooses the game"
                );
                Err(Invalid::field(name, msg, json!(options)[name].take()))
            }
            _ => Ok(()),
        }
    }

    /// The reset options that the game of this name reads, besides the ids.
    pub fn options_of(&self, game: &str) -> Vec<&'static str> {
        let slot = self.slot_of(self.listed.iter().copied().find(|task| task.game() == game));
        let names = ResetOptions::specs().into_iter().map(|spec| spec.name);
        names.filter(|name| slot.reads_option(name)).collect()
    }

    /// The task with this id. A dataset may still be too short for it.
    pub fn task(&self, id: &str) -> Option<Task> {
        Task::parse(id, &self.listed)
    }

    /// Fails unless `snapshot` has the form of one. Only restoring it shows whether it is true.
    pub fn check_snapshot(&self, snapshot: &Value) -> Result<(), Invalid> {
        self.slot_for_snapshot(snapshot).check_snapshot(snapshot)
    }

    pub(crate) fn default_task(&self) -> Option<Task> {
        self.default_task
    }

    /// The tasks of the games other than the stock game.
    pub fn listed_tasks(&self) -> &[Task] {
        &self.listed
    }

    /// Of the game whose snapshots are the widest.
    pub(crate) fn snapshot_width(&self, markets: &Markets) -> u64 {
        let widths = self.others.iter().map(|(_, empty)| empty().snapshot_width(markets));
        widths.fold(Stock::snapshot_width(markets), u64::max)
    }

    /// The task's game, or the default one, with no episode yet.
    pub(crate) fn slot_for(&self, task: Option<Task>) -> Box<dyn AnyGame> {
        self.slot_of(task.or(self.default_task))
    }

    fn slot_of(&self, task: Option<Task>) -> Box<dyn AnyGame> {
        let other = self.others.iter().find(|(name, _)| Some(*name) == task.map(Task::game));
        other.map_or_else(GameSlot::<Stock>::empty, |(_, empty)| empty())
    }

    pub(crate) fn slot_for_snapshot(&self, snapshot: &Value) -> Box<dyn AnyGame> {
        self.slot_for(snapshot["task_id"].as_str().and_then(|id| self.task(id)))
    }
}
