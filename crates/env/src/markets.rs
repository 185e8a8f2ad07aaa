//! A dataset, its splits, and the tasks that can be played on it. No game's rules are known here.

use std::sync::{Arc, OnceLock};

use stocker_market::sim::Level;
use stocker_market::{Dataset, Stock};
use stocker_schema::{MAX_STEPS, Split};
use stocker_seed::Seal;

use crate::calendar::{Calendar, trade_all_week};
use crate::error::EnvError;
use crate::kept_views::ViewCache;
use crate::splits::Splits;
use crate::task::{NAMED_TASKS, Task};
use crate::window::TaskWindow;

/// What the owner of an environment decides, rather than its agent.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub default_fee_rate: f64,
    pub max_steps: u64,
    /// How many bars' views are kept for all episodes to share, at a few kilobytes each.
    pub shared_views: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { default_fee_rate: 0.001, max_steps: MAX_STEPS, shared_views: 0 }
    }
}

#[derive(Debug)]
pub struct Markets {
    dataset: Arc<Dataset>,
    settings: Settings,
    /// The tasks of the games other than the stock game.
    listed: Vec<Task>,
    /// The task of a reset that chooses none, if that is not the stock game's.
    default_task: Option<Task>,
    splits: OnceLock<Splits>,
    /// For stocks that rest at weekends, and for those that do not.
    calendars: [OnceLock<Calendar>; 2],
    views: Option<Arc<ViewCache>>,
    seal: Option<Seal>,
}

impl Markets {
    pub(crate) fn new(
        dataset: Arc<Dataset>,
        settings: Settings,
        listed: Vec<Task>,
        default_task: Option<Task>,
    ) -> Self {
        let views =
            (settings.shared_views > 0).then(|| Arc::new(ViewCache::new(settings.shared_views)));
        let (splits, calendars) = (OnceLock::new(), Default::default());
        Self { dataset, settings, listed, default_task, splits, calendars, views, seal: None }
    }

    pub(crate) fn sealed(&self, seal: Seal) -> Self {
        let (dataset, listed) = (Arc::clone(&self.dataset), self.listed.clone());
        Self { seal: Some(seal), ..Self::new(dataset, self.settings, listed, self.default_task) }
    }

    pub(crate) fn seal(&self) -> Option<Seal> {
        self.seal
    }

    pub fn dataset(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub(crate) fn shared_views(&self) -> Option<&Arc<ViewCache>> {
        self.views.as_ref()
    }

    pub(crate) fn splits(&self) -> &Splits {
        self.splits.get_or_init(|| Splits::cut(&self.dataset))
    }

    pub(crate) fn default_task(&self) -> Option<Task> {
        self.default_task
    }

    /// The days on which the market of most of `stocks` is open.
    pub(crate) fn calendar_like(&self, stocks: &[Arc<Stock>]) -> &Calendar {
        self.calendar_of(trade_all_week(stocks.iter()))
    }

    /// Of what trades `all_week`, or of what does not.
    pub(crate) fn calendar_of(&self, all_week: bool) -> &Calendar {
        self.calendars[usize::from(all_week)].get_or_init(|| {
            Calendar::of_kind(all_week, &self.dataset).continued_by(&self.splits().calendar)
        })
    }

    /// In the order of their ids.
    pub(crate) fn windows(&self, split: Split) -> &[TaskWindow] {
        &self.splits().of(split).windows
    }

    /// The index of the split's task that `seed` draws; `None` if the split has none. Ids are
    /// shuffled already, so seeds that count up draw a fair sample without repeats.
    pub(crate) fn draw(&self, split: Split, seed: u64) -> Option<usize> {
        seed.checked_rem(self.splits().of(split).drawn as u64).map(|index| index as usize)
    }

    /// `None` unless the task is a fixed window, and the dataset covers it.
    pub(crate) fn window(&self, task: Task) -> Option<TaskWindow> {
        match task {
            Task::Named(task) => TaskWindow::of_named(task, &self.dataset),
            Task::InSplit(split, index) => self.windows(split).get(index).cloned(),
            Task::Custom | Task::Simulated(_) | Task::Listed { .. } => None,
        }
    }

    /// Fails, listing the tasks, unless `id` is one and the dataset covers it.
    pub(crate) fn task(&self, id: &str) -> Result<Task, EnvError> {
        let is_covered = |task: &Task| match *task {
            Task::Named(_) | Task::InSplit(..) => self.window(*task).is_some(),
            Task::Custom | Task::Simulated(_) | Task::Listed { .. } => true,
        };
        self.parse_task(id).filter(is_covered).ok_or_else(|| self.unknown_task(id))
    }

    pub(crate) fn parse_task(&self, id: &str) -> Option<Task> {
        Task::parse(id, &self.listed)
    }

    /// Those of the named tasks that the dataset covers.
    pub(crate) fn named_tasks(&self) -> impl Iterator<Item = (Task, TaskWindow)> {
        NAMED_TASKS.iter().map(Task::Named).filter_map(|task| Some((task, self.window(task)?)))
    }

    fn unknown_task(&self, id: &str) -> EnvError {
        let mut available: Vec<_> = self.named_tasks().map(|(task, _)| task.to_string()).collect();
        available.extend(Split::ALL.into_iter().filter_map(|split| {
            let last = self.windows(split).len().checked_sub(1)?;
            Some(format!("{} to {}", Task::InSplit(split, 0), Task::InSplit(split, last)))
        }));
        let others = Level::ALL.map(Task::Simulated).into_iter().chain(self.listed.iter().copied());
        available.extend(others.map(|task| task.to_string()));
        available.push("any window chosen by ticker and start".to_owned());
        EnvError::UnknownTask { task_id: id.to_owned(), available: available.join(", ") }
    }
}
