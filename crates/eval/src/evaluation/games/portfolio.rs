use stocker_council::Abstention;
use stocker_env::portfolio::level_of;
use stocker_env::{Catalog, EnvError, PlannedEpisode, Portfolio};
use stocker_policy::Baseline;
use stocker_policy::portfolio::{Compliant, RandomWeights, Tuning};
use stocker_rollout::portfolio_filter_for;
use stocker_schema::mandate::MandateLevel;
use stocker_schema::portfolio::{PortfolioAction, PortfolioDecision, PortfolioObservation};
use stocker_schema::{Detail, ResetOptions};

use super::{Evaluated, Follower, Rule, RuleSetup};
use crate::evaluation::policy::{Policy, Role};
use crate::evaluation::shown::Shown;
use crate::journal::{Play, StoredMove};

impl Evaluated for Portfolio {
    fn objection(policy: &Policy, planned: &PlannedEpisode) -> Option<&'static str> {
        match policy {
            Policy::Filter if !planned.is_simulated() => {
                Some("plays only simulated tasks, such as --task portfolio_easy")
            }
            Policy::Compliant if !planned.has_a_client() => {
                Some("needs a client: choose a task such as mandate_easy, or add --mandate")
            }
            Policy::Baseline(Baseline::Random) => None,
            Policy::Baseline(_) | Policy::Hindsight if policy.allocation().is_none() => Some(
                "plays only one stock; a portfolio's baselines are cash, buy-and-hold, equal-weight, inverse-volatility, momentum and random",
            ),
            _ => None,
        }
    }

    fn rule(
        policy: &Policy,
        setup: RuleSetup<'_>,
    ) -> Result<Option<(Rule<Self>, ResetOptions)>, EnvError> {
        let mut options =
            ResetOptions { detail: None, history: None, ..setup.planned.options.clone() };
        let rule: Rule<Self> =
            match (policy.allocation(), setup.planned.task.and_then(level_of), setup.decisions) {
                (Some(allocation), ..) => {
                    // As in `Episode::restarted_as_benchmark`, on which its moves are replayed.
                    if policy.role() == Role::Benchmark {
                        (options.fractional, options.mandate) =
                            (Some(true), Some(MandateLevel::None));
                    }
                    Box::new(move |seen| allocation.act(seen, &setup.parameters))
                }
                _ if *policy == Policy::Baseline(Baseline::Random) => {
                    let mut random = RandomWeights::new(&setup.parameters, setup.seed());
                    Box::new(move |seen| random.act(seen))
                }
                (_, level, _) if *policy == Policy::Compliant => {
                    options.detail = level.map(|_| Detail::Full);
                    let mut compliant =
                        Compliant::new(level.map(portfolio_filter_for), Tuning::default());
                    Box::new(move |seen| compliant.act(seen))
                }
                (_, Some(level), _) if *policy == Policy::Filter => {
                    options.detail = Some(Detail::Full);
                    let mut filter = portfolio_filter_for(level);
                    Box::new(move |seen| filter.act(seen))
                }
                (.., Some(decisions)) => {
                    let opening = setup.catalog.portfolio_episode(&options)?.1;
                    let mut actions = decisions.portfolio_actions(opening.panel()).into_iter();
                    Box::new(move |_| actions.next().unwrap_or(PortfolioAction::HOLD))
                }
                _ => return Ok(None),
            };
        Ok(Some((rule, options)))
    }

    fn follower(catalog: &Catalog, planned: &PlannedEpisode) -> Option<Follower> {
        let opening = catalog.portfolio_episode(&planned.options).ok()?.1;
        Some(Box::new(move |policy, moves| {
            let mut episode = match policy.role() {
                Role::Benchmark => opening.restarted_as_benchmark(),
                _ => opening.clone(),
            };
            for stored in moves {
                episode.play(stored.portfolio_action()?).ok()?.then_some(())?;
            }
            Some((episode.positions().len(), episode.done()))
        }))
    }

    fn stored_action(stored: &StoredMove) -> Option<PortfolioAction> {
        stored.portfolio_action().cloned()
    }

    fn shown(observation: &PortfolioObservation) -> Shown {
        Shown::Portfolio(observation.clone())
    }

    fn record_council(
        play: &mut Play,
        seats: usize,
        decision: &PortfolioDecision,
        seen: &PortfolioObservation,
    ) {
        let mut of_stocks =
            decision.votes.chunk_by(|first, second| first.ticker == second.ticker).peekable();
        for asset in &seen.assets {
            play.push_votes(
                seats,
                of_stocks.next_if(|votes| votes[0].ticker == asset.ticker()).unwrap_or_default(),
            );
        }
        play.abstained.extend(Abstention::all_in_portfolio(decision, seen));
    }
}
