//! Cuts a dataset into training and held-out tasks, by date.
//!
//! Snapshots and logs hold these tasks' ids, so the same data must always give the same ids.

use std::collections::BTreeMap;

use stocker_market::{Dataset, Date, SplitDates};
use stocker_schema::Split;

use crate::task::NAMED_TASKS;
use crate::window::{TASK_STEPS, Window};

/// Trading days left unused at the end of a split, so that no move spans two of them.
const GAP: usize = 21;
/// Enough history for every trailing figure, whose absence would date a masked episode.
const WARM_UP: usize = 280;
/// Beyond this many, training windows start every few days instead of every day.
const MAX_TRAIN_TASKS: usize = 10_000;

/// Each split's windows, in the order of their ids.
#[derive(Debug, Default)]
pub(crate) struct Splits([Vec<Window>; 3]);

impl Splits {
    pub fn cut(dataset: &Dataset) -> Self {
        let days = trading_days(dataset);
        let index = |date| days.partition_point(|day| *day < date);
        let (validation, test, end) = match dataset.splits {
            Some(SplitDates { validation_from, test_from, test_until }) => {
                let end = days.partition_point(|day| test_until.is_none_or(|last| *day <= last));
                (index(validation_from), index(test_from), end)
            }
            None => (days.len() * 6 / 10, days.len() * 8 / 10, days.len()),
        };
        let warm_up = WARM_UP.min(days.len() / 4);
        let part = |from: usize, to: usize| days.get(from..to).unwrap_or_default();
        let mut splits = [
            train(dataset, part(0, validation.saturating_sub(GAP)), warm_up),
            windows(
                dataset,
                part(validation, test.saturating_sub(GAP)).chunks_exact(TASK_STEPS),
                warm_up,
            ),
            windows(dataset, part(test, end).chunks_exact(TASK_STEPS), warm_up),
        ];
        for windows in &mut splits {
            windows.sort_by_cached_key(Window::code);
        }
        Self(splits)
    }

    pub fn of(&self, split: Split) -> &[Window] {
        &self.0[split as usize]
    }
}

/// The days on which most of the stocks then listed traded, so that one stray row adds no day.
fn trading_days(dataset: &Dataset) -> Vec<Date> {
    let mut bars_on: BTreeMap<Date, usize> = BTreeMap::new();
    for bar in dataset.stocks.values().flat_map(|stock| stock.bars()) {
        *bars_on.entry(bar.date).or_default() += 1;
    }
    let spans: Vec<_> = dataset.stocks.values().map(|s| s.first_date()..=s.last_date()).collect();
    bars_on.retain(|day, bars| 2 * *bars > spans.iter().filter(|span| span.contains(day)).count());
    bars_on.into_keys().collect()
}

fn train(dataset: &Dataset, days: &[Date], warm_up: usize) -> Vec<Window> {
    let named: Vec<_> =
        NAMED_TASKS.iter().filter_map(|task| Window::of_named(task, dataset)).collect();
    let is_clear = |period: &&[Date]| {
        named.iter().all(|task| period[TASK_STEPS - 1] < task.start() || period[0] > task.end())
    };
    let periods = days.windows(TASK_STEPS).filter(is_clear);
    let stride = windows(dataset, periods.clone(), warm_up).len().div_ceil(MAX_TRAIN_TASKS);
    windows(dataset, periods.step_by(stride.max(1)), warm_up)
}

/// A window for each period and each stock that traded throughout it.
fn windows<'a>(
    dataset: &Dataset,
    periods: impl Iterator<Item = &'a [Date]>,
    warm_up: usize,
) -> Vec<Window> {
    let of_period = |period: &'a [Date]| {
        let windows =
            dataset.stocks.values().filter_map(|stock| Window::whole_from(stock, period[0]));
        windows
            .filter(move |window| window.first >= warm_up && window.end() == period[TASK_STEPS - 1])
    };
    periods.flat_map(of_period).collect()
}
