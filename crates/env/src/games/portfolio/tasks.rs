use stocker_market::sim::Level;
use stocker_schema::DEFAULT_STEPS;

use crate::task::{ListedTask, Task};

/// The name of the game, and the id of its task on the dataset.
pub const PORTFOLIO: &str = "portfolio";

/// The dataset's, and then one for each of [`Level::ALL`].
pub(super) const TASKS: [ListedTask; 5] = [
    ListedTask { id: PORTFOLIO, simulated: false, steps: DEFAULT_STEPS },
    simulated("portfolio_easy"),
    simulated("portfolio_medium"),
    simulated("portfolio_hard"),
    simulated("portfolio_null"),
];

const fn simulated(id: &'static str) -> ListedTask {
    ListedTask { id, simulated: true, steps: DEFAULT_STEPS }
}

/// `None` unless the task is a simulated portfolio.
pub fn level_of(task: Task) -> Option<Level> {
    let Task::Listed { task, .. } = task else { return None };
    TASKS[1..].iter().position(|known| known == task).map(|index| Level::ALL[index])
}
