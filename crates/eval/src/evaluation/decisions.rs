//! Dated decisions that were made elsewhere, played as a policy.

use std::collections::{BTreeMap, BTreeSet};

use stocker_env::Scenario;
use stocker_env::portfolio::{Episode, Panel};
use stocker_market::Date;
use stocker_schema::portfolio::PortfolioAction;
use stocker_schema::text::some_of;
use stocker_schema::{Order, Origin, TradeAction};

use super::manifest::DecisionsRecord;
use crate::error::EvalError;

/// What a run plays of a file.
#[derive(Clone, Debug, Default)]
pub(super) struct Used {
    /// For each stock that is played, the dates of the decisions that are.
    dates: BTreeMap<String, BTreeSet<Date>>,
    /// A portfolio's stocks that one date holds, and the next does not name.
    closed_by_omission: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// For each ticker in upper case, the weight that it is given at the first close on or after each date.
    pub weights: BTreeMap<String, BTreeMap<Date, f64>>,
    /// What the file's reader left out or assumed.
    pub notes: Vec<String>,
}

impl Decisions {
    /// The action at each step. A weight is left to drift until the next.
    pub(crate) fn actions(&self, scenario: &Scenario) -> Vec<TradeAction> {
        let action = |decision: Option<(Date, f64)>| {
            decision.map_or(Order::HOLD.into(), |(_, target_weight)| TradeAction::Weight {
                target_weight,
            })
        };
        self.at_each_step(scenario).map(action).collect()
    }

    /// The latest decision since the close before, or at the first step since ever.
    fn at_each_step(&self, scenario: &Scenario) -> impl Iterator<Item = Option<(Date, f64)>> {
        let weights = self.weights.get(&ticker_of(scenario));
        scenario.true_bars().iter().scan(None, move |before, bar| {
            let latest = weights.and_then(|weights| weights.range(..=bar.date).next_back());
            let new = latest.filter(|(date, _)| Some(**date) > *before);
            *before = Some(bar.date);
            Some(new.map(|(date, weight)| (*date, *weight)))
        })
    }

    /// The action at each step. A date's rows are the whole portfolio, which drifts until the next date.
    pub(crate) fn portfolio_actions(&self, panel: &Panel) -> Vec<PortfolioAction> {
        let action = |date: Option<Date>| {
            date.map_or(PortfolioAction::HOLD, |date| self.weights_on(panel, date))
        };
        self.dates_of_steps(panel).into_iter().map(action).collect()
    }

    fn weights_on(&self, panel: &Panel, date: Date) -> PortfolioAction {
        let stocks = panel.stocks().iter();
        PortfolioAction::weights(
            stocks.filter_map(|stock| Some((stock.ticker(), self.weight(stock, date)?))),
        )
    }

    fn weight(&self, stock: &Scenario, date: Date) -> Option<f64> {
        self.weights.get(&ticker_of(stock))?.get(&date).copied()
    }

    /// For each step, the latest date of a decision since the close before.
    fn dates_of_steps(&self, panel: &Panel) -> Vec<Option<Date>> {
        let own = panel.stocks().iter().filter_map(|stock| self.weights.get(&ticker_of(stock)));
        // Simulated markets have the same dates, and nothing to do with one another.
        let dates: BTreeSet<_> = match panel.origin() {
            Origin::Simulated => own.flat_map(BTreeMap::keys).collect(),
            _ => self.weights.values().flat_map(BTreeMap::keys).collect(),
        };
        let of_day = |before: &mut Option<Date>, day: &Date| {
            let latest = dates.range::<&Date, _>(..=day).next_back().map(|date| **date);
            let before = before.replace(*day);
            Some(latest.filter(|date| Some(*date) > before))
        };
        panel.days().iter().scan(None, of_day).collect()
    }

    /// Notes in `used` what an episode plays.
    pub(super) fn try_on_stock(&self, scenario: &Scenario, used: &mut Used) {
        let dates = self.at_each_step(scenario).flatten().map(|(date, _)| date);
        used.dates.entry(ticker_of(scenario)).or_default().extend(dates);
    }

    /// The same, but it fails if the episode's terms forbid the weights of a date.
    pub(super) fn try_on_portfolio(
        &self,
        opening: &Episode,
        used: &mut Used,
    ) -> Result<(), String> {
        let panel = opening.panel();
        let dates: Vec<_> = self.dates_of_steps(panel).into_iter().flatten().collect();
        for date in &dates {
            let checked = opening.check(&self.weights_on(panel, *date));
            checked.map_err(|invalid| format!("on {date}, {invalid}"))?;
        }
        for stock in panel.stocks() {
            let rows: Vec<_> =
                dates.iter().map(|date| (*date, self.weight(stock, *date))).collect();
            let is_dropped = |[(_, before), (_, now)]: &[(Date, Option<f64>); 2]| {
                before.is_some_and(|weight| weight != 0.0) && now.is_none()
            };
            if rows.array_windows().any(is_dropped) {
                used.closed_by_omission.insert(ticker_of(stock));
            }
            let given = rows.into_iter().filter_map(|(date, weight)| weight.and(Some(date)));
            used.dates.entry(ticker_of(stock)).or_default().extend(given);
        }
        Ok(())
    }

    /// Fails if none of them would be played.
    pub(super) fn record(&self, policy: &str, used: &Used) -> Result<DecisionsRecord, EvalError> {
        let Used { dates: used, closed_by_omission } = used;
        let dates = self.weights.values().flat_map(BTreeMap::keys);
        let (all, played) =
            (dates.clone().count(), used.values().map(BTreeSet::len).sum::<usize>());
        if let (0, Some(first), Some(last)) = (played, dates.clone().min(), dates.max()) {
            return Err(EvalError::Refused(format!(
                "{policy} has no decision for the stocks and days that are played. Its own are for {}, from {first} to {last}; \
                 choose those with --tickers, --from and --until",
                some_of(self.weights.keys(), 5)
            )));
        }
        let mut warnings = vec![format!(
            "The timing of {policy} cannot be verified. Each decision is taken at the close of its date, and the \
             verdict holds only if it used nothing later, and if its stocks and days were not chosen in hindsight."
        )];
        let unplayed = self.weights.iter().filter_map(|(ticker, weights)| {
            let is_used = |date: &&Date| used.get(ticker).is_some_and(|dates| dates.contains(date));
            let mut unused = weights.keys().filter(|date| !is_used(date));
            let first = unused.next()?;
            Some(format!("{ticker} from {first} to {}", unused.next_back().unwrap_or(first)))
        });
        if played < all {
            warnings.push(format!(
                "{} of the {all} decisions of {policy} were not played, for being on other stocks or days, or replaced before the next close: {}.",
                all - played,
                some_of(unplayed, 5)
            ));
        }
        let idle = some_of(
            used.iter().filter(|(_, dates)| dates.is_empty()).map(|(ticker, _)| ticker),
            10,
        );
        if !idle.is_empty() {
            warnings.push(format!("{policy} has no decision for {idle}, and stays in cash there; --tickers chooses the stocks."));
        }
        if !closed_by_omission.is_empty() {
            let closed = some_of(closed_by_omission, 10);
            warnings.push(format!("In {policy}, each date's rows are the whole portfolio, so a stock that a date leaves out is closed. That happened to {closed}. To keep one, give its weight again."));
        }
        warnings.extend(self.notes.iter().map(|note| format!("In {policy}, {note}.")));
        let sha256 = stocker_llm::sha256(serde_json::json!(self.weights).to_string().as_bytes());
        Ok(DecisionsRecord { sha256, warnings })
    }
}

fn ticker_of(scenario: &Scenario) -> String {
    scenario.true_window().0.ticker.to_uppercase()
}
