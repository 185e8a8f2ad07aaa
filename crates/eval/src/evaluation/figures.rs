//! One policy's figures, as `summary.json` holds them.

use std::collections::BTreeMap;

use serde::Serialize;
use stocker_council::explain_omission;
use stocker_llm::Omissions;
use stocker_schema::{Regime, Specialist};

use super::holdings::PortfolioFigures;
use super::manifest::Manifest;
use super::measure::Measured;
use super::policy::{BUY_AND_HOLD, Policy, Role};
use super::service::ClientFigures;
use super::specialists::SpecialistFigures;
use super::tally::{Outcome, Tally};
use crate::stats::{Interval, Moments, Performance, mean};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PolicyFigures {
    pub name: String,
    pub role: Role,
    pub episodes: usize,
    /// Each episode weighs the same.
    pub mean_return: f64,
    /// Each period weighs the same, as in the comparisons.
    pub period_return: f64,
    pub vs_buy_and_hold: Interval,
    pub vs_cash: Interval,
    /// It beats both, by the intervals and by the evidence, after a correction for the competitors.
    pub edge: bool,
    pub edge_p_value: Option<f64>,
    /// Of all the days' returns together.
    #[serde(flatten)]
    pub performance: Performance,
    pub deflated_sharpe: Option<f64>,
    /// The mean over the episodes, and the worst of them.
    pub max_drawdown: f64,
    pub worst_drawdown: f64,
    /// The value traded and the costs paid in an episode, as shares of the starting cash.
    pub turnover: f64,
    pub costs: f64,
    /// The mean share of the portfolio that is in stocks, long or short.
    pub exposure: f64,
    pub hold_share: f64,
    pub score: f64,
    pub rejected_orders: u64,
    pub abstentions: u64,
    /// Of the answers that a council's models were asked for, and of the moderator's alone.
    pub abstention_share: f64,
    pub moderator_abstention_share: f64,
    /// What some of its answers were made without.
    #[serde(skip_serializing_if = "Omissions::is_empty")]
    pub left_out: Omissions,
    /// Spent in this run.
    pub tokens: u64,
    /// Of all the answers that it used, those from the cache too. It is what playing it costs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_used: Option<u64>,
    pub regimes: BTreeMap<Regime, RegimeFigures>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub specialists: Vec<SpecialistFigures>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ablation: Vec<Ablation>,
    #[serde(flatten)]
    pub portfolio: Option<PortfolioFigures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<ClientFigures>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RegimeFigures {
    pub episodes: usize,
    pub mean_return: f64,
    pub vs_buy_and_hold: f64,
}

/// The policy without one specialist, less the whole policy. A loss means that it was of use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Ablation {
    pub without: Specialist,
    #[serde(flatten)]
    pub change: Interval,
    /// After Holm's correction across the seats.
    pub corrected_p_value: Option<f64>,
}

impl PolicyFigures {
    /// The figures that need no test.
    pub(super) fn alone(
        policy: &Policy,
        tally: &Tally,
        manifest: &Manifest,
        measured: &Measured,
    ) -> Self {
        let (name, steps) = (policy.to_string(), tally.holds.count.max(1.0));
        // Rules cannot abstain, and must not dilute the share of the one member who can.
        let procedure = manifest.procedure_of(policy);
        let (votes, of_moderator) = match manifest.models.get(&name) {
            Some(council) if council.mock_specialists && procedure.has_risk_officer => {
                (0.0, tally.moderator_abstentions)
            }
            Some(council) if council.mock_specialists => (0.0, tally.abstentions),
            _ => (
                procedure.answers_on_a_stock() as f64 * tally.ballots as f64,
                tally.moderator_abstentions,
            ),
        };
        let average = |moments: Moments| moments.mean().unwrap_or(0.0);
        let per_episode =
            |of: fn(&Outcome) -> f64| average(tally.outcomes.iter().map(of).collect());
        let of_regime = |regime| {
            let episodes = || {
                (0..measured.episodes.len())
                    .filter(move |at| measured.episodes[*at].regime == regime)
            };
            let mean_of = |tally: &Tally| mean(episodes().map(|at| tally.outcomes[at].gain));
            let (mean_return, held) = (mean_of(tally)?, mean_of(&measured.tallies[BUY_AND_HOLD])?);
            Some((
                regime,
                RegimeFigures {
                    episodes: episodes().count(),
                    mean_return,
                    vs_buy_and_hold: mean_return - held,
                },
            ))
        };
        Self {
            left_out: manifest.left_out.get(&name).cloned().unwrap_or_default(),
            name,
            role: policy.role(),
            episodes: tally.outcomes.len(),
            mean_return: per_episode(|outcome| outcome.gain),
            period_return: 0.0,
            vs_buy_and_hold: Interval::default(),
            vs_cash: Interval::default(),
            edge: false,
            edge_p_value: None,
            performance: tally.daily.performance(),
            deflated_sharpe: None,
            max_drawdown: per_episode(|outcome| outcome.drawdown),
            worst_drawdown: tally
                .outcomes
                .iter()
                .map(|outcome| outcome.drawdown)
                .fold(0.0, f64::max),
            turnover: per_episode(|outcome| outcome.turnover),
            costs: per_episode(|outcome| outcome.costs),
            exposure: average(tally.exposure),
            hold_share: average(tally.holds),
            score: per_episode(|outcome| outcome.score),
            rejected_orders: tally.rejected,
            abstentions: tally.abstentions,
            abstention_share: tally.abstentions as f64 / (votes + steps + tally.reviews as f64),
            moderator_abstention_share: of_moderator as f64 / steps,
            tokens: tally.tokens,
            tokens_used: Some(tally.tokens_used).filter(|used| *used > 0),
            regimes: Regime::ALL.into_iter().filter_map(of_regime).collect(),
            specialists: tally.vote_outcomes.figures(),
            ablation: Vec::new(),
            client: ClientFigures::of(&tally.services),
            portfolio: tally
                .holdings
                .as_ref()
                .map(|holdings| holdings.figures(measured.days_in_a_year)),
        }
    }

    /// The smaller of its evidence against the two benchmarks.
    pub(super) fn edge_evidence(&self) -> f64 {
        let [cash, held] =
            [self.vs_cash, self.vs_buy_and_hold].map(|versus| versus.evidence.unwrap_or(0.0));
        cash.min(held)
    }

    pub(super) fn warnings(&self, tally: &Tally) -> Vec<String> {
        let (Self { name, abstentions, .. }, mut warnings) = (self, Vec::new());
        if self.role == Role::Competitor && self.hold_share == 1.0 {
            let fines = if self.client.is_some() { ", less the client's fines" } else { "" };
            warnings
                .push(format!("{name} only ever holds, so its figures are those of cash{fines}."));
        }
        if *abstentions > 0 {
            warnings.push(format!("{name} gave no readable answer {abstentions} times."));
        }
        if !tally.abstained.is_empty() {
            let named: Vec<_> = tally.abstained.iter().map(ToString::to_string).collect();
            let more =
                if *abstentions > named.len() as u64 { "; see journal.jsonl for more" } else { "" };
            warnings.push(format!("In {name}, these abstained: {}{more}.", named.join("; ")));
        }
        let left_out = self.left_out.iter().map(|omission| explain_omission(*omission));
        warnings.extend(left_out.map(|what| format!("For some or all answers of {name}, {what}.")));
        warnings
    }
}
