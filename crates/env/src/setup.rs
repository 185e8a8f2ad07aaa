//! Settles what every game's reset has in common: the task, the seed and the length.

use stocker_schema::{DEFAULT_STEPS, Invalid, ResetOptions};
use stocker_seed::Seed;

use crate::error::EnvError;
use crate::markets::Markets;
use crate::seeds::seed_in;
use crate::task::{DEFAULT_TASK, Task};

const CANNOT_BE_SEALED: &str = "is real history, which cannot be sealed: anyone can look up what \
    came next, even under a mask. Choose a simulated task, such as sim_medium";

/// What a game is given to begin an episode. The options are within their bounds.
#[derive(Debug)]
pub struct Setup<'a> {
    pub markets: &'a Markets,
    pub task: Task,
    /// All of a market's chance must come from it. It is sealed in a sealed catalog, and otherwise
    /// a number, which for a simulated task is within the range of the split that was asked for.
    pub seed: Seed,
    /// At least 1, and within the server's limit.
    pub steps: usize,
    /// These go into snapshots. A game writes in the defaults that it used, so that a snapshot
    /// means the same on any server.
    pub options: ResetOptions,
    /// Several agents will play this episode in turn, so what it shows is worth keeping.
    pub will_repeat: bool,
    /// Otherwise `steps` is the task's usual length, which a window with a length of its own replaces.
    pub(crate) steps_were_asked: bool,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(markets: &'a Markets, asked: &ResetOptions) -> Result<Self, EnvError> {
        asked.check()?;
        let task = choose_task(markets, asked);
        // A real task is refused as that, even if the dataset lacks it.
        let named = || markets.parse_task(asked.task_id.as_deref()?);
        if markets.seal().is_some()
            && let Some(real) = task.clone().ok().or_else(named).filter(|task| !task.is_simulated())
        {
            return Err(Invalid::field("task_id", CANNOT_BE_SEALED, real.to_string()).into());
        }
        let usual_steps = task.as_ref().map_or(DEFAULT_STEPS, |task| task.default_steps());
        let steps = asked.steps.unwrap_or(usual_steps);
        check_steps(markets, steps)?;
        let task = task?;
        if task.is_simulated() && asked.has_window() {
            let msg = "is simulated, and takes no ticker or start, and no until";
            return Err(Invalid::field("task_id", msg, task.to_string()).into());
        }
        let range = asked.split.filter(|_| task.is_simulated());
        let seed = range.map_or(asked.seed(), |split| seed_in(split, asked.seed()));
        let options = ResetOptions {
            task_id: None,
            episode_id: None,
            ignored: Vec::new(),
            seed: Some(seed),
            steps: Some(steps),
            ..asked.clone()
        };
        let seed = match markets.seal() {
            None => Seed::Public(seed),
            Some(seal) => Seed::Sealed(seal.part(&format!("{task} {seed}"))),
        };
        let (steps, steps_were_asked) = (steps as usize, asked.steps.is_some());
        Ok(Self { markets, task, seed, steps, options, will_repeat: false, steps_were_asked })
    }

    pub(crate) fn set_steps(&mut self, steps: usize) -> Result<(), Invalid> {
        check_steps(self.markets, steps as u64)?;
        (self.steps, self.options.steps) = (steps, Some(steps as u64));
        Ok(())
    }

    /// Fails unless the task is one of that game's.
    pub(crate) fn check_game(&self, game: &str) -> Result<(), Invalid> {
        let own = self.task.game();
        let refusal = || {
            let msg =
                format!("is a task of the {own} game, and only the {game} game is played here");
            Invalid::field("task_id", msg, self.task.to_string())
        };
        (own == game).then_some(()).ok_or_else(refusal)
    }
}

fn check_steps(markets: &Markets, steps: u64) -> Result<(), Invalid> {
    let most = markets.settings().max_steps;
    let refusal =
        || Invalid::field("steps", format!("must be at most {most} on this server"), steps);
    (steps <= most).then_some(()).ok_or_else(refusal)
}

fn choose_task(markets: &Markets, asked: &ResetOptions) -> Result<Task, EnvError> {
    if let Some(task) = markets.default_task().filter(|_| asked.task_id.is_none()) {
        return Ok(task);
    }
    match (&asked.task_id, asked.split) {
        (Some(task_id), _) => markets.task(task_id),
        (None, Some(split)) if asked.has_window() => {
            let msg = "draws its own ticker and start; leave those out, and until too";
            Err(Invalid::field("split", msg, split.as_str()).into())
        }
        (None, Some(split)) => {
            let index = markets.draw(split, asked.seed());
            let msg = "has no tasks: the dataset is too short for it";
            let index = index.ok_or_else(|| Invalid::field("split", msg, split.as_str()))?;
            Ok(Task::InSplit(split, index))
        }
        (None, None) if asked.has_window() => Ok(Task::Custom),
        (None, None) => markets.task(DEFAULT_TASK),
    }
}
