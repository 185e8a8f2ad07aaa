use stocker_council::Abstention;
use stocker_env::{Auction, Catalog, EnvError, Game, PlannedEpisode};
use stocker_schema::auction::{AuctionAction, AuctionDecision, AuctionObservation};
use stocker_schema::{Invalid, ResetOptions};

use super::{Evaluated, Follower, Rule, RuleSetup};
use crate::evaluation::policy::Policy;
use crate::evaluation::shown::Shown;
use crate::journal::{Play, StoredMove};

impl Evaluated for Auction {
    fn objection(policy: &Policy, _: &PlannedEpisode) -> Option<&'static str> {
        let plays = policy.is_users_code()
            || policy.has_votes()
            || policy.has_a_model()
            || matches!(policy, Policy::Robot(_));
        (!plays).then_some("plays no auction; there the policies are the robots, mock, council, tools and agents of your own")
    }

    /// A robot hears of every quote, which no observation holds. So it plays the episode beforehand.
    fn rule(
        policy: &Policy,
        setup: RuleSetup<'_>,
    ) -> Result<Option<(Rule<Self>, ResetOptions)>, EnvError> {
        let (Policy::Robot(strategy), options) = (policy, &setup.planned.options) else {
            return Ok(None);
        };
        let quotes = setup.catalog.auction_episode(options)?.seat().quotes_of(*strategy);
        let mut quotes =
            quotes.map_err(|why| Invalid::field("policy", why.to_string(), ()))?.into_iter();
        Ok(Some((
            Box::new(move |_| AuctionAction { price: quotes.next().flatten() }),
            options.clone(),
        )))
    }

    fn follower(catalog: &Catalog, planned: &PlannedEpisode) -> Option<Follower> {
        let opening = catalog.auction_episode(&planned.options).ok()?;
        Some(Box::new(move |_, moves| {
            let mut game = opening.clone();
            for stored in moves {
                game.advance(stored.auction_action()?).ok()?;
            }
            Some((0, game.progress().done))
        }))
    }

    fn stored_action(stored: &StoredMove) -> Option<AuctionAction> {
        stored.auction_action()
    }

    fn shown(observation: &AuctionObservation) -> Shown {
        Shown::Auction(observation.clone())
    }

    fn record_council(
        play: &mut Play,
        _: usize,
        decision: &AuctionDecision,
        seen: &AuctionObservation,
    ) {
        play.abstained.extend(Abstention::all_in_auction(decision, seen));
    }
}
