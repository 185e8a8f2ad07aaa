//! Cuts a dataset into training and held-out tasks, by date.
//!
//! Snapshots and logs hold these tasks' ids, so the same data must always give the same ids.

use std::ops::Range;
use std::sync::Arc;

use stocker_market::{Dataset, Date, SplitDates, Stock, TaskCut};
use stocker_schema::Split;

use crate::calendar::{Calendar, Period, Span, trade_all_week};
use crate::hash::{fingerprint, scramble};
use crate::task::NAMED_TASKS;
use crate::window::{TASK_STEPS, TaskWindow};

/// Trading days left unused at the end of a split, so that no move spans two of them.
const GAP: usize = 21;
/// Enough history for every trailing figure, whose absence would date a masked episode.
const WARM_UP: usize = 280;
/// Beyond this many, training windows start every few days instead of every day.
const MAX_TRAIN_TASKS: usize = 10_000;

#[derive(Debug)]
pub(crate) struct Splits {
    pub calendar: Calendar,
    /// The bars that a stock must have before a training task.
    pub warm_up: usize,
    parts: [SplitTasks; 3],
}

#[derive(Debug, Default)]
pub(crate) struct SplitTasks {
    /// The days that may be played.
    pub span: Option<Span>,
    /// The days after those, which part it from the next split.
    pub gap: Option<Span>,
    /// In the order of their ids.
    pub windows: Vec<TaskWindow>,
    /// How many of the first ids a seed draws from.
    pub drawn: usize,
}

impl Splits {
    pub fn cut(dataset: &Dataset) -> Self {
        let majority = Calendar::of_majority(dataset);
        let calendar = match dataset.task_cut {
            TaskCut::WholeFirst => majority,
            TaskCut::Shuffled => {
                Calendar::of_kind(trade_all_week(dataset.stocks.values()), dataset)
                    .continued_by(&majority)
            }
        };
        let warm_up = WARM_UP.min(calendar.days().len() / 4);
        let cutter = Cutter { dataset, calendar: &calendar, warm_up };
        let mut parts = spans(dataset, &calendar).unwrap_or_default();
        for (split, part) in Split::ALL.into_iter().zip(&mut parts) {
            let Some(span) = part.span else { continue };
            let [mut first, mut rest] =
                if split == Split::Train { cutter.train(span) } else { cutter.held_out(span) };
            for windows in [&mut first, &mut rest] {
                windows.sort_by_cached_key(|task| task.window.code());
            }
            part.drawn = if first.is_empty() { rest.len() } else { first.len() };
            part.windows = [first, rest].concat();
        }
        Self { calendar, warm_up, parts }
    }

    pub fn of(&self, split: Split) -> &SplitTasks {
        &self.parts[split as usize]
    }
}

/// Each split's dates, without its tasks; `None` if there are no trading days.
fn spans(dataset: &Dataset, calendar: &Calendar) -> Option<[SplitTasks; 3]> {
    let (days, all) = (calendar.days(), Span::of(dataset.stocks.values())?);
    let SplitDates { validation_from, test_from, test_until } = dataset.splits.or_else(|| {
        let [validation_from, test_from] = [6, 8].map(|tenths| days.get(days.len() * tenths / 10));
        Some(SplitDates {
            validation_from: *validation_from?,
            test_from: *test_from?,
            test_until: None,
        })
    })?;
    let within_data = |span: Option<Span>| span?.overlap(all);
    let before_a_gap = |first: Date, next: Date| {
        let gap = days.partition_point(|day| *day < next).saturating_sub(GAP);
        let gap = days.get(gap).map_or(first, |day| first.max(next.min(*day)));
        SplitTasks {
            span: within_data(Span::before(first, gap)),
            gap: within_data(Span::before(gap, next)),
            ..SplitTasks::default()
        }
    };
    let test = within_data(Span::new(test_from, test_until.unwrap_or(all.last)));
    Some([
        before_a_gap(dataset.train_from.unwrap_or(all.first), validation_from),
        before_a_gap(validation_from, test_from),
        SplitTasks { span: test, ..SplitTasks::default() },
    ])
}

/// Its methods give the windows that get the first ids, and then the rest.
struct Cutter<'a> {
    dataset: &'a Dataset,
    calendar: &'a Calendar,
    warm_up: usize,
}

impl Cutter<'_> {
    /// Every bar of every stock in the span is in one of these, unless it would be alone there.
    fn held_out(&self, span: Span) -> [Vec<TaskWindow>; 2] {
        let (mut whole, mut rest) = (Vec::new(), Vec::new());
        for period in self.calendar.periods(span, TASK_STEPS) {
            let days = self.calendar.days_in(period.span);
            for stock in self.dataset.stocks.values() {
                let bars = period.span.bars_of(stock);
                // A bar alone has no return to play for.
                let cover = |bars: Range<usize>| {
                    (bars.len() > 1).then(|| TaskWindow::new(stock, bars, period))
                };
                match self.whole(stock, days) {
                    Some(task) => {
                        let first = task.window.first;
                        rest.extend(cover(bars.start..first));
                        rest.extend(cover(first + task.bars..bars.end));
                        whole.push(TaskWindow { period, ..task });
                    }
                    None => rest.extend(cover(bars)),
                }
            }
        }
        [whole, rest]
    }

    fn train(&self, span: Span) -> [Vec<TaskWindow>; 2] {
        let named = NAMED_TASKS.iter().filter_map(|task| TaskWindow::of_named(task, self.dataset));
        let named: Vec<_> = named.map(|task| task.span()).collect();
        let is_clear = |days: &&[Date]| {
            named.iter().all(|task| days[TASK_STEPS - 1] < task.first || days[0] > task.last)
        };
        let periods: Vec<_> =
            self.calendar.days_in(span).windows(TASK_STEPS).filter(is_clear).collect();
        let is_shuffled = self.dataset.task_cut == TaskCut::Shuffled;
        let is_counted = |stock, days| {
            if is_shuffled { self.begun(stock, days) } else { self.whole(stock, days) }.is_some()
        };
        let stocks = self.dataset.stocks.values();
        let count_of = |stock| periods.iter().filter(|days| is_counted(stock, days)).count();
        let stride = stocks.clone().map(count_of).sum::<usize>().div_ceil(MAX_TRAIN_TASKS).max(1);
        let (mut whole, mut rest) = (Vec::new(), Vec::new());
        for stock in stocks {
            let offset =
                if is_shuffled { scramble(fingerprint(&stock.ticker)) % stride as u64 } else { 0 };
            for days in periods.iter().skip(offset as usize).step_by(stride) {
                match self.whole(stock, days) {
                    Some(task) => whole.push(task),
                    None => rest.extend(self.begun(stock, days)),
                }
            }
        }
        [whole, rest]
    }

    /// If whole windows come first: the stock's, if it has exactly a task's bars from the first
    /// of `days` to the last.
    fn whole(&self, stock: &Arc<Stock>, days: &[Date]) -> Option<TaskWindow> {
        let last =
            days.get(TASK_STEPS - 1).filter(|_| self.dataset.task_cut == TaskCut::WholeFirst)?;
        TaskWindow::whole_from(stock, days[0])
            .filter(|task| task.window.first >= self.warm_up && task.span().last == *last)
    }

    /// The stock's bars from the first of `days` to the last, if it trades on the first and again.
    fn begun(&self, stock: &Arc<Stock>, days: &[Date]) -> Option<TaskWindow> {
        let span = Span::new(*days.first()?, *days.last()?)?;
        let bars = span.bars_of(stock);
        let begins = bars.len() > 1
            && bars.start >= self.warm_up
            && stock.bars()[bars.start].date == span.first;
        begins.then(|| TaskWindow::new(stock, bars, Period { span, days: days.len() }))
    }
}
