//! A Rust program written against the council of 28c1af2. It names every field that it had to.

use std::time::Duration;

use stocker_council::{
    Budget, CACHE_FOLDER, CachedVotes, Council, EndpointOptions, ModelOptions, Prompts, Role,
    RoleUsage, Secret, SetupError, Unreadable, read_order,
};
use stocker_schema::{MarketObservation, Order};

use crate::support::stand_in::{Call, MODEL, StandIn};

#[tokio::test]
async fn a_program_on_the_councils_crate_still_builds_and_runs() {
    let (model, folder) = (StandIn::start(Call::answer).await, tempfile::tempdir().unwrap());
    let cache = folder.path().join(CACHE_FOLDER);
    let options = |base_url: &str| ModelOptions {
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
        cache: Some(cache.clone()),
    };
    assert!(matches!(Council::with_models(options("nowhere")), Err(SetupError::BaseUrl)));
    let council = Council::with_models(options(&model.url)).unwrap();
    let seen = MarketObservation { max_buy: 5, ..MarketObservation::default() };
    let decision = council.decide(&seen, None).await.unwrap();
    assert_eq!(decision.action, Order::buy(1));
    assert_eq!(council.usage().into_values().sum::<RoleUsage>().calls, 8);
    assert_eq!(council.usage()[&Role::Moderator].calls, 1);

    let (prompts, cached) = (Prompts::load(None).unwrap(), CachedVotes::new(cache, MODEL.into()));
    assert_eq!(cached.of(&prompts, &seen.market, None).await.unwrap(), Some(decision.votes));
    assert_eq!(read_order(""), Err(Unreadable("the reply has no whole JSON object")));
    let header = Secret::new("a\u{7f}b").unwrap().bearer().map_err(SetupError::from);
    assert!(matches!(header, Err(SetupError::Key)));
}
