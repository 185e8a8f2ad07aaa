use stocker_council::Abstention;
use stocker_env::{Catalog, EnvError, PlannedEpisode, Stock, Task};
use stocker_policy::BaselinePlayer;
use stocker_rollout::filter_for;
use stocker_schema::{CouncilDecision, MarketObservation, ResetOptions, TradeAction};

use super::{Evaluated, Follower, Rule, RuleSetup};
use crate::evaluation::inputs::Inputs;
use crate::evaluation::policy::Policy;
use crate::evaluation::shown::Shown;
use crate::journal::{Play, StoredMove};

impl Evaluated for Stock {
    fn objection(policy: &Policy, planned: &PlannedEpisode) -> Option<&'static str> {
        match policy {
            Policy::Filter if planned.task.and_then(Task::level).is_none() => {
                Some("plays only simulated tasks, such as --task sim_easy")
            }
            Policy::EqualWeight | Policy::InverseVolatility | Policy::Compliant => {
                Some("plays only portfolios, such as --task portfolio")
            }
            _ => None,
        }
    }

    fn rule(
        policy: &Policy,
        setup: RuleSetup<'_>,
    ) -> Result<Option<(Rule<Self>, ResetOptions)>, EnvError> {
        let options = &setup.planned.options;
        let opening = || setup.catalog.stock_episode(options).map(|(_, opening)| opening);
        let step = |seen: &MarketObservation| seen.step_number as usize - 1;
        let rule: Rule<Self> =
            match (policy, setup.planned.task.and_then(Task::level), setup.decisions) {
                (Policy::Baseline(baseline), ..) => {
                    let mut player = BaselinePlayer::new(*baseline, setup.parameters, setup.seed());
                    Box::new(move |seen| player.act(seen).into())
                }
                (Policy::Filter, Some(level), _) => {
                    let mut filter = filter_for(level);
                    Box::new(move |seen| filter.act(seen).into())
                }
                (Policy::Hindsight, ..) => {
                    let is_in = opening()?.hindsight_plan();
                    Box::new(move |seen| seen.order_in_or_out(is_in[step(seen)]).into())
                }
                (Policy::File(_), _, Some(decisions)) => {
                    let actions = decisions.actions(opening()?.scenario());
                    Box::new(move |seen| actions[step(seen)])
                }
                _ => return Ok(None),
            };
        Ok(Some((rule, options.clone())))
    }

    fn follower(catalog: &Catalog, planned: &PlannedEpisode) -> Option<Follower> {
        let steps = planned.true_steps(catalog).ok()?;
        Some(Box::new(move |_, moves| {
            let are_orders = moves.iter().all(|stored| stored.order().is_some());
            (are_orders && moves.len() <= steps).then_some((1, moves.len() == steps))
        }))
    }

    fn stored_action(stored: &StoredMove) -> Option<TradeAction> {
        stored.order().map(TradeAction::from)
    }

    fn shown(observation: &MarketObservation) -> Shown {
        Shown::Stock(observation.clone())
    }

    fn record_council(
        play: &mut Play,
        seats: usize,
        decision: &CouncilDecision,
        seen: &MarketObservation,
    ) {
        play.push_votes(seats, &decision.votes);
        play.abstained.extend(Abstention::all_in(decision, &seen.market));
    }

    fn watch(inputs: &mut Inputs, seen: &MarketObservation) {
        inputs.push(&seen.market);
    }
}
