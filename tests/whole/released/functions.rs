//! A Rust program written against the council of 28c1af2. It names every field that it had to.

use std::time::Duration;

use stocker_council::{
    Budget, CACHE_FOLDER, CachedVotes, Council, CouncilError, EndpointOptions, ModelOptions,
    Prompts, Role, RoleUsage, Secret, SetupError, Unreadable, http_client, read_order,
};
use stocker_schema::{MarketObservation, Order};

use crate::support::stand_in::{Call, MODEL, Reply, StandIn};

pub fn options(base_url: &str) -> ModelOptions {
    ModelOptions {
        endpoint: EndpointOptions {
            base_url: base_url.to_owned(),
            api_key: Secret::new("a-long-key"),
            timeout: Duration::from_secs(60),
            retries: 0,
            max_in_flight: 8,
            budget: Budget { max_calls: None, max_tokens: None },
        },
        model: MODEL.to_owned(),
        adapter: None,
        adapter_revision: None,
        mock_specialists: false,
        text_only: true,
        cutoff: None,
        prompts: None,
        cache: None,
    }
}

#[tokio::test]
async fn a_program_on_the_councils_crate_still_builds_and_runs() {
    let (model, folder) = (StandIn::start(Call::answer).await, tempfile::tempdir().unwrap());
    let cache = folder.path().join(CACHE_FOLDER);
    let options = ModelOptions { cache: Some(cache.clone()), ..options(&model.url) };
    let council = Council::with_models(options).unwrap();
    let seen = MarketObservation { max_buy: 5, ..MarketObservation::default() };
    let decision = council.decide(&seen, None).await.unwrap();
    assert_eq!(decision.action, Order::buy(1));
    assert_eq!(council.usage().into_values().sum::<RoleUsage>().calls, 8);
    assert_eq!(council.usage()[&Role::Moderator].calls, 1);

    let (prompts, cached) = (Prompts::load(None).unwrap(), CachedVotes::new(cache, MODEL.into()));
    assert_eq!(cached.of(&prompts, &seen.market, None).await.unwrap(), Some(decision.votes));
    assert_eq!(read_order(""), Err(Unreadable("the reply has no whole JSON object")));
}

// The matches below have no catch-all arm, so they stop building if an error gains a variant.

#[test]
fn its_match_on_a_setup_error_still_holds() {
    let cause = |error| match error {
        SetupError::Prompt { file: _, problem: _ } => "prompt",
        SetupError::BaseUrl => "URL",
        SetupError::Key => "key",
        SetupError::Client(_) => "client",
    };
    assert_eq!(cause(Council::with_models(options("nowhere")).unwrap_err()), "URL");
    assert_eq!(cause(Secret::new("a\u{7f}b").unwrap().bearer().unwrap_err()), "key");
    let url = "http://127.0.0.1".parse().unwrap();
    assert_eq!(http_client(&url, Duration::from_secs(1)).map_err(cause).err(), None);
}

#[tokio::test]
async fn its_match_on_a_councils_error_still_finds_a_mistyped_model() {
    let model = StandIn::start(|_| Reply::error(404, "no such model")).await;
    let options = ModelOptions { model: "mistyped".to_owned(), ..options(&model.url) };
    let council = Council::with_models(options).unwrap();
    match council.decide(&MarketObservation::default(), None).await.unwrap_err() {
        CouncilError::NotServed { name, served } => {
            assert_eq!(name, "mistyped");
            assert!(served.contains(&MODEL.to_owned()));
        }
        other @ (CouncilError::Unreachable(_)
        | CouncilError::Refused { status: _, message: _ }
        | CouncilError::Failing(_)
        | CouncilError::BudgetSpent(_)
        | CouncilError::Lookahead { date: _, cutoff: _ }
        | CouncilError::Prompt(_)) => panic!("{other}"),
    }
}
