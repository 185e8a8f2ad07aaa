//! Dated decisions that were made elsewhere, played as a policy.

use std::collections::{BTreeMap, BTreeSet};

use stocker_env::{Catalog, Scenario};
use stocker_market::Date;
use stocker_schema::text::some_of;
use stocker_schema::{Order, TradeAction};

use crate::evaluation::error::EvalError;
use crate::evaluation::manifest::{DecisionsRecord, Manifest};
use crate::evaluation::plan;

/// For each stock that is played, the dates of the decisions that are.
type UsedDates = BTreeMap<String, BTreeSet<Date>>;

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

    /// Enters each policy's decisions in the manifest. Fails if none of some policy's would be played.
    pub fn enter_all(
        all: &BTreeMap<String, Self>,
        manifest: &mut Manifest,
        catalog: &Catalog,
    ) -> Result<(), EvalError> {
        if all.is_empty() {
            return Ok(());
        }
        let mut used = vec![UsedDates::new(); all.len()];
        for planned in plan::checked(catalog, manifest)?.episodes {
            let episode = catalog.stock_episode(&planned.options)?.1;
            for (decisions, used) in all.values().zip(&mut used) {
                let dates =
                    decisions.at_each_step(episode.scenario()).flatten().map(|(date, _)| date);
                used.entry(ticker_of(episode.scenario())).or_default().extend(dates);
            }
        }
        for ((policy, decisions), used) in all.iter().zip(used) {
            manifest.decisions.insert(policy.clone(), decisions.record(policy, &used)?);
        }
        Ok(())
    }

    fn record(&self, policy: &str, used: &UsedDates) -> Result<DecisionsRecord, EvalError> {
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
        warnings.extend(self.notes.iter().map(|note| format!("In {policy}, {note}.")));
        let sha256 = stocker_llm::sha256(serde_json::json!(self.weights).to_string().as_bytes());
        Ok(DecisionsRecord { sha256, warnings })
    }
}

fn ticker_of(scenario: &Scenario) -> String {
    scenario.true_window().0.ticker.to_uppercase()
}
