//! Chooses an evaluation's episodes: held-out seeds, a split's tasks, or any span of any stocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use stocker_market::{Dataset, Date, Stock};
use stocker_schema::text::some_of;
use stocker_schema::{ResetOptions, Split};

use crate::calendar::Span;
use crate::catalog::Catalog;
use crate::dates::parse_date;
use crate::games::portfolio::{PORTFOLIO, fewest_steps};
use crate::markets::Markets;
use crate::planner::{PlanError, PlannedEpisode, Planner};
use crate::seeds::seed_in;
use crate::task::{STOCK_GAME, Task, expand_task_ids};
use crate::window::{TASK_STEPS, TaskWindow};

/// How many seeds of a simulated task an evaluation plays, unless it is told.
const EVALUATION_SEEDS: u32 = 200;

/// What an evaluation asks for, beside the planner's terms.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    pub task_ids: &'a [String],
    /// The most episodes of a span, or how many seeds of each task.
    pub count: Option<u32>,
    /// Empty for all stocks.
    pub tickers: &'a [String],
    pub from: Option<&'a str>,
    /// Each stock plays the span in one episode.
    pub whole_spans: bool,
    /// A split is only the tasks that a seed can draw, as in runs of format version 1.
    pub drawn_only: bool,
}

#[derive(Clone, Debug)]
pub struct EvaluationPlan {
    pub episodes: Vec<PlannedEpisode>,
    /// `None` for single tasks, and for the overlapping tasks of `train`.
    pub scope: Option<Scope>,
}

impl EvaluationPlan {
    /// The name of the game that all its episodes are of.
    pub fn game(&self) -> &'static str {
        self.episodes.first().and_then(|first| first.task).map_or(STOCK_GAME, Task::game)
    }

    pub fn is_portfolio(&self) -> bool {
        self.episodes.first().is_some_and(PlannedEpisode::is_portfolio)
    }

    pub fn is_auction(&self) -> bool {
        self.episodes.first().is_some_and(PlannedEpisode::is_auction)
    }
}

/// The bars that an evaluation stands for. Any that it does not play, it must name.
#[derive(Clone, Debug)]
pub struct Scope {
    pub stocks: Vec<Arc<Stock>>,
    pub span: Span,
    /// The days after the span that were asked for too, and that part its split from the next.
    pub gap: Option<Span>,
    /// How many of each stock's first bars are only history. It is 0 outside `train`.
    pub warm_up: usize,
}

impl Scope {
    /// Whether some stock has bars in the span that are only history.
    pub fn has_warm_up(&self) -> bool {
        let firsts = self.stocks.iter().filter_map(|stock| self.span.bars_of(stock).next());
        firsts.min().is_some_and(|first| first < self.warm_up)
    }

    fn why_empty(&self) -> PlanError {
        match self.has_warm_up() {
            true => PlanError::OnlyWarmUp(self.warm_up),
            false => Span::of(self.stocks.iter()).map_or(PlanError::EmptySplit, PlanError::NoBars),
        }
    }
}

impl Planner<'_> {
    /// A simulated task gets held-out seeds unless the terms name a split, and no task of a split is
    /// played twice.
    pub fn for_evaluation(
        self,
        catalog: &Catalog,
        asked: Selection<'_>,
    ) -> Result<EvaluationPlan, PlanError> {
        let (markets, ResetOptions { split, ticker, until, steps, .. }) =
            (catalog.markets(), self.terms);
        // With one ticker and no --from, `until` ends that stock's one window.
        let names_a_span = !asked.tickers.is_empty()
            || asked.from.is_some()
            || until.is_some() && ticker.is_none();
        let outgrows_tasks = steps.is_some_and(|steps| steps > TASK_STEPS as u64);
        self.game_of(asked.task_ids)?;
        let mut plan = match (asked.task_ids, split) {
            ([id], _) if id == PORTFOLIO => self.of_portfolio(markets, asked)?,
            (ids, _) if ids.iter().any(|id| id == PORTFOLIO) => {
                return Err(PlanError::SpanWithTask);
            }
            _ if names_a_span => self.of_span(markets, asked)?,
            ([], None) if ticker.is_none() => return Err(PlanError::NothingChosen),
            ([], None) => {
                let from = self.terms.start.as_deref();
                // A bad window is refused when it is opened, in the words of its options.
                let scope = until
                    .as_ref()
                    .and_then(|_| self.scope(markets, Selection { from, ..asked }).ok());
                return Ok(EvaluationPlan { scope, ..self.of_tasks(markets, [None], asked.count) });
            }
            ([], Some(split)) if asked.whole_spans && asked.drawn_only => {
                self.drawn_spans(markets, *split)
            }
            ([], Some(_)) if asked.whole_spans || outgrows_tasks => self.of_span(markets, asked)?,
            ([], Some(split)) => self.of_split(markets, *split, asked.drawn_only),
            (ids, _) => {
                return Ok(self.of_tasks(
                    markets,
                    expand_task_ids(ids).into_iter().map(Some),
                    asked.count,
                ));
            }
        };
        plan.episodes.truncate(asked.count.map_or(usize::MAX, |count| count as usize));
        if plan.episodes.is_empty() { Err(PlanError::EmptySplit) } else { Ok(plan) }
    }

    fn of_tasks<'a>(
        self,
        markets: &Markets,
        task_ids: impl IntoIterator<Item = Option<&'a str>>,
        count: Option<u32>,
    ) -> EvaluationPlan {
        let of_task = |task_id| {
            let is_simulated = self.episode(task_id, 0).is_simulated();
            let count = count.unwrap_or(if is_simulated { EVALUATION_SEEDS } else { 1 });
            (0..count).map(move |number| {
                let mut episode = self.episode(task_id, number.into());
                if is_simulated {
                    let split = self.terms.split.unwrap_or(Split::Test);
                    episode.options.seed = Some(seed_in(split, episode.options.seed()));
                }
                PlannedEpisode {
                    period: episode.task.and_then(|task| period_of(markets, task)),
                    ..episode
                }
            })
        };
        EvaluationPlan { episodes: task_ids.into_iter().flat_map(of_task).collect(), scope: None }
    }

    /// From the task that the seed draws, and then those that no seed draws.
    fn of_split(self, markets: &Markets, split: Split, drawn_only: bool) -> EvaluationPlan {
        let tasks = markets.splits().of(split);
        let first = markets.draw(split, self.terms.seed()).unwrap_or(0);
        let undrawn = tasks.drawn..if drawn_only { tasks.drawn } else { tasks.windows.len() };
        let episodes = (first..tasks.drawn).chain(0..first).chain(undrawn).map(|index| {
            let task = Task::InSplit(split, index);
            let options = ResetOptions { task_id: Some(task.to_string()), ..self.terms.clone() };
            PlannedEpisode { task: Some(task), options, period: period_of(markets, task) }
        });
        EvaluationPlan { episodes: episodes.collect(), scope: held_out_scope(markets, split) }
    }

    /// Cuts the span into periods, and gives each stock an episode in each that it trades in.
    fn of_span(self, markets: &Markets, asked: Selection<'_>) -> Result<EvaluationPlan, PlanError> {
        if !asked.task_ids.is_empty() || self.terms.start.is_some() {
            return Err(PlanError::SpanWithTask);
        }
        let (length, scope) = (self.length(asked)?, self.scope(markets, asked)?);
        let calendar = markets.calendar_like(&scope.stocks);
        let mut windows = Vec::new();
        for period in calendar.periods(scope.span, length) {
            for stock in &scope.stocks {
                let bars = period.span.bars_of(stock);
                let bars = bars.start.max(scope.warm_up)..bars.end;
                // A bar alone has no return to play for, unless episodes of one step were asked for.
                windows.extend(
                    (bars.len() >= length.min(2)).then(|| TaskWindow::new(stock, bars, period)),
                );
            }
        }
        if asked.count.is_some() && !asked.whole_spans {
            // The first few in order would all lie in the first period.
            windows.sort_by_cached_key(|task| task.window.code());
        }
        if windows.is_empty() {
            return Err(scope.why_empty());
        }
        let episodes = windows.iter().map(|task| {
            // A stock that began late is told of the days that are left, and not of the whole period's.
            let left = calendar.period(Span { first: task.span().first, ..task.period.span });
            let mut episode = self.custom(task, left.planned_steps(&task.window.stock, task.bars));
            episode.options.until = Some(task.span().last.to_string());
            PlannedEpisode { period: Some(task.period.span), ..episode }
        });
        Ok(EvaluationPlan { episodes: episodes.collect(), scope: Some(scope) })
    }

    /// One episode from `start`, or else one for each period of the span, with the stocks that it begins with.
    fn of_portfolio(
        self,
        markets: &Markets,
        asked: Selection<'_>,
    ) -> Result<EvaluationPlan, PlanError> {
        let whole = self.episode(Some(PORTFOLIO), 0);
        let with_stocks = |tickers: Vec<String>, options| {
            let tickers = (!asked.tickers.is_empty()).then_some(tickers);
            PlannedEpisode { options: ResetOptions { tickers, ..options }, ..whole.clone() }
        };
        if self.terms.start.is_some() {
            let episode = with_stocks(asked.tickers.to_vec(), whole.options.clone());
            let plan = EvaluationPlan { episodes: vec![episode], scope: None };
            return asked.from.map_or(Ok(plan), |_| Err(PlanError::SpanWithTask));
        }
        let (length, scope) = (self.length(asked)?, self.scope(markets, asked)?);
        let calendar = markets.calendar_like(&scope.stocks);
        let warm = calendar
            .days()
            .get(scope.warm_up)
            .and_then(|first| scope.span.overlap(Span { first: *first, last: Date::MAX }));
        let periods = warm.map(|span| calendar.periods(span, length)).unwrap_or_default();
        // If no period is long enough for the client, opening the first one says so.
        let longest = periods.iter().map(|period| period.days).max().unwrap_or(0);
        let for_the_client = self.terms.mandate.map_or(0, fewest_steps).min(longest);
        let episodes = periods
            .into_iter()
            .filter(|period| period.days >= length.min(2).max(for_the_client))
            .filter_map(|period| {
                let first = *calendar.days_in(period.span).first()?;
                let listed = scope.stocks.iter().filter(|stock| stock.is_listed_on(first));
                let tickers: Vec<_> = listed.map(|stock| stock.ticker.clone()).collect();
                let (start, until) = (Some(first.to_string()), Some(period.span.last.to_string()));
                let options = ResetOptions {
                    split: None,
                    steps: None,
                    start,
                    until,
                    ..whole.options.clone()
                };
                (!tickers.is_empty()).then(|| PlannedEpisode {
                    period: Some(period.span),
                    ..with_stocks(tickers, options)
                })
            });
        let episodes: Vec<_> = episodes.collect();
        if episodes.is_empty() {
            return Err(scope.why_empty());
        }
        Ok(EvaluationPlan { episodes, scope: Some(scope) })
    }

    /// The days of each of a span's periods.
    fn length(self, asked: Selection<'_>) -> Result<usize, PlanError> {
        match (asked.whole_spans, self.terms.steps) {
            (true, Some(_)) => Err(PlanError::StepsOfSpan),
            (true, None) => Ok(usize::MAX),
            (false, _) => Ok(self.terms.steps() as usize),
        }
    }

    fn scope(self, markets: &Markets, asked: Selection<'_>) -> Result<Scope, PlanError> {
        let stocks = stocks(markets.dataset(), asked.tickers.iter().chain(&self.terms.ticker))?;
        let day = |text: Option<&str>, flag, default| {
            text.map_or(Some(default), parse_date).ok_or(PlanError::NotADate(flag))
        };
        let days = Span {
            first: day(asked.from, "--from", Date::MIN)?,
            last: day(self.terms.until.as_deref(), "--until", Date::MAX)?,
        };
        let (offered, gap) = match self.terms.split.map(|split| markets.splits().of(split)) {
            Some(tasks) => (tasks.span, tasks.gap),
            None => (Span::of(markets.dataset().stocks.values()), None),
        };
        let offered = offered.ok_or(PlanError::EmptySplit)?;
        let span = offered.overlap(days).ok_or(PlanError::NoBars(offered))?;
        let is_for_training = self.terms.split == Some(Split::Train);
        let warm_up = if is_for_training { markets.splits().warm_up } else { 0 };
        Ok(Scope { stocks, span, gap: gap.and_then(|gap| gap.overlap(days)), warm_up })
    }

    /// For each stock, one episode from the first day of its drawn tasks in the split to the last.
    fn drawn_spans(self, markets: &Markets, split: Split) -> EvaluationPlan {
        let tasks = markets.splits().of(split);
        let mut spans: BTreeMap<&str, [&TaskWindow; 2]> = BTreeMap::new();
        for task in &tasks.windows[..tasks.drawn] {
            let [earliest, latest] = spans.entry(&task.window.stock.ticker).or_insert([task; 2]);
            *earliest = std::cmp::min_by_key(*earliest, task, |task| task.window.first);
            *latest = std::cmp::max_by_key(*latest, task, |task| task.window.first);
        }
        let episodes = spans.into_values().map(|[earliest, latest]| {
            self.custom(earliest, latest.window.first + latest.bars - earliest.window.first)
        });
        EvaluationPlan { episodes: episodes.collect(), scope: held_out_scope(markets, split) }
    }

    fn custom(self, from: &TaskWindow, steps: usize) -> PlannedEpisode {
        let options = ResetOptions {
            split: None,
            ticker: Some(from.window.stock.ticker.clone()),
            start: Some(from.window.start().to_string()),
            steps: Some(steps as u64),
            ..self.terms.clone()
        };
        PlannedEpisode { task: Some(Task::Custom), options, period: None }
    }
}

/// Training windows overlap, and so have no periods.
fn period_of(markets: &Markets, task: Task) -> Option<Span> {
    task.split().filter(|split| *split != Split::Train)?;
    Some(markets.window(task)?.period.span)
}

fn held_out_scope(markets: &Markets, split: Split) -> Option<Scope> {
    let (tasks, stocks) = (markets.splits().of(split), markets.dataset().stocks.values());
    let span = tasks.span.filter(|_| split != Split::Train)?;
    Some(Scope { stocks: stocks.cloned().collect(), span, gap: tasks.gap, warm_up: 0 })
}

/// Each once, in the dataset's order, and all of them if none is named.
fn stocks<'a>(
    dataset: &Dataset,
    tickers: impl Iterator<Item = &'a String>,
) -> Result<Vec<Arc<Stock>>, PlanError> {
    let mut chosen = BTreeMap::new();
    for ticker in tickers {
        let unknown = || PlanError::UnknownTicker {
            ticker: ticker.clone(),
            known: some_of(dataset.stocks.keys(), 20),
        };
        let stock = dataset.find(ticker.trim()).ok_or_else(unknown)?;
        chosen.insert(stock.ticker.clone(), Arc::clone(stock));
    }
    Ok(if chosen.is_empty() { &dataset.stocks } else { &chosen }.values().cloned().collect())
}
