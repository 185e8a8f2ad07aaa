use stocker_market::sim::Level;
use stocker_schema::mandate::MandateLevel;
use stocker_schema::{DEFAULT_STEPS, ResetOptions};

use super::client::market_of;
use crate::task::{ListedTask, Task};

/// The name of the game, and the id of its task on the dataset.
pub const PORTFOLIO: &str = "portfolio";

/// The dataset's, then one for each of [`Level::ALL`], and then one for each level of client.
pub(super) const TASKS: [ListedTask; 9] = [
    ListedTask { id: PORTFOLIO, simulated: false, steps: DEFAULT_STEPS },
    simulated("portfolio_easy", DEFAULT_STEPS),
    simulated("portfolio_medium", DEFAULT_STEPS),
    simulated("portfolio_hard", DEFAULT_STEPS),
    simulated("portfolio_null", DEFAULT_STEPS),
    simulated("mandate_easy", 60),
    simulated("mandate_medium", 120),
    simulated("mandate_hard", 240),
    simulated("mandate_flagship", 360),
];

const fn simulated(id: &'static str, steps: u64) -> ListedTask {
    ListedTask { id, simulated: true, steps }
}

/// The one of `levels` that its id ends in, after `prefix`.
fn level_in<T: Copy>(
    task: Task,
    prefix: &str,
    levels: &[T],
    name: fn(T) -> &'static str,
) -> Option<T> {
    let Task::Listed { game: PORTFOLIO, task } = task else { return None };
    levels.iter().copied().find(|level| task.id.strip_prefix(prefix) == Some(name(*level)))
}

/// Its market's level. `None` unless the task is a simulated portfolio.
pub fn level_of(task: Task) -> Option<Level> {
    let name = |level: Level| level.task_id().trim_start_matches("sim_");
    level_in(task, "portfolio_", &Level::ALL, name).or_else(|| own_client_of(task).map(market_of))
}

/// `None` unless it is a mandate task, whose market is made for its client.
pub(super) fn own_client_of(task: Task) -> Option<MandateLevel> {
    level_in(task, "mandate_", &MandateLevel::ALL, MandateLevel::as_str)
}

/// `None` if the episode has no client.
pub fn client_of(task: Task, options: &ResetOptions) -> Option<MandateLevel> {
    let level = options.mandate.or_else(|| own_client_of(task))?;
    (task.game() == PORTFOLIO && level != MandateLevel::None).then_some(level)
}
