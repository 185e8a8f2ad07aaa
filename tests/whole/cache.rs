//! The cache, and the flags that count and limit what a run costs.

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::stand_in::{Call, MODEL, Reply, StandIn};

const RUN: &str = "--task task_easy --steps 2";
const NEWS: &str = ".cache/council/news/base/AAPL__2018-07-02.json";

#[tokio::test]
async fn a_repeated_run_makes_no_call_and_prints_the_same_lines() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    let first = sandbox.inference(RUN).await.ok();
    assert_eq!(model.take_calls().len(), 16);
    let second = sandbox.inference(RUN).await.ok();
    assert_eq!(
        (model.take_calls().len(), &second.out, &second.row("total")[..2]),
        (0, &first.out, &["0", "16"][..])
    );
    let calls_of = async |args: &str| {
        sandbox.inference(args).await.ok();
        model.take_calls().len()
    };
    assert_eq!(calls_of(&format!("{RUN} --no-cache")).await, 16);
    assert_eq!(
        calls_of(&format!("{RUN} --starting-cash 500")).await,
        2,
        "only the moderator sees the portfolio"
    );
    assert_eq!(
        calls_of("--ticker AAPL --start 2018-07-03 --steps 1").await,
        1,
        "a vote is good wherever its day recurs"
    );
    sandbox.write(NEWS, "{\"format_version\": 1, \"entr");
    assert_eq!((calls_of(RUN).await, calls_of(RUN).await), (1, 0), "a damaged file is a miss");
}

#[tokio::test]
async fn models_and_adapter_revisions_never_share_or_displace_entries() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    let calls_of = async |args: &str| {
        sandbox.inference(&format!("{RUN} {args}")).await.ok();
        model.take_calls().len()
    };
    assert_eq!(
        [calls_of("").await, calls_of("--model tuned").await, calls_of("").await],
        [16, 16, 0]
    );
    assert_eq!(
        sandbox.read(NEWS).parse::<Value>().unwrap()["entries"].as_object().unwrap().len(),
        2
    );
    let adapter = "--moderator-lora tuned";
    assert_eq!([calls_of(adapter).await, calls_of(adapter).await], [2, 0]);
    model.serve_models(Some(json!([{"id": MODEL}, {"id": "tuned", "root": "out/v2"}])));
    assert_eq!(
        [calls_of(adapter).await, calls_of(&format!("{adapter} --adapter-revision 3")).await],
        [2, 2]
    );
    let files = sandbox.path().join(".cache/council/moderator/tuned").read_dir().unwrap();
    assert_eq!(
        files
            .filter(|file| file
                .as_ref()
                .unwrap()
                .file_name()
                .to_str()
                .unwrap()
                .starts_with("AAPL__2018-07-02__"))
            .count(),
        3
    );
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_one_warning() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    sandbox.write("file", "");
    let ran = sandbox.inference(&format!("{RUN} --cache-dir file")).await.ok();
    assert_eq!(ran.err.matches("cannot be written").count(), 1);
}

#[tokio::test]
async fn processes_share_a_cache_without_losing_entries() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    let runs = ["--steps 5 --text-only", "--steps 5 --text-only --model tuned"];
    for calls in [240, 0] {
        let (first, second) = tokio::join!(sandbox.inference(runs[0]), sandbox.inference(runs[1]));
        assert_eq!((first.code, second.code, model.take_calls().len()), (Some(0), Some(0), calls));
    }
}

#[tokio::test]
async fn equal_requests_in_flight_are_sent_once() {
    let model = StandIn::start(|call| call.answer().after(1000)).await;
    let ran = model
        .sandbox()
        .inference("--task task_easy --steps 1 --episodes 3 --text-only --no-cache")
        .await
        .ok();
    assert_eq!((ran.councils().len(), model.take_calls().len()), (3, 8));
}

#[tokio::test]
async fn a_budget_stops_cleanly_and_the_dry_run_counts_what_is_left() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    let dry_run = async || {
        let ran = sandbox.inference(&format!("{RUN} --dry-run")).await.ok();
        assert_eq!((ran.out.as_str(), model.take_calls().len()), ("", 0));
        ran.err
    };
    assert_has(dry_run().await, "would make 16 calls");
    let stopped = sandbox
        .inference(&format!("{RUN} --max-calls 11"))
        .await
        .failed(3, "the budget of 11 calls is spent");
    assert_has(stopped.out, "[END] success=false steps=1 score=0.0010");
    assert_eq!(model.take_calls().len(), 11);
    assert_has(dry_run().await, "would make 5 calls");
    let resumed = sandbox.inference(RUN).await.ok();
    assert_eq!(model.take_calls().len(), 5);
    assert_has(dry_run().await, "would make 0 calls");
    assert_eq!(resumed.out, model.sandbox().inference(RUN).await.ok().out);
}

#[tokio::test]
async fn a_token_budget_starts_no_call_once_it_is_spent() {
    let model = StandIn::start(|call| call.answer().prompt_tokens(280)).await;
    model
        .sandbox()
        .inference("--task task_easy --mock-specialists --max-tokens 700")
        .await
        .failed(3, "700 tokens");
    assert_eq!(model.take_calls().len(), 3);
}

#[tokio::test]
async fn precache_leaves_only_the_moderator_to_ask() {
    let model = StandIn::start(Call::answer).await;
    let sandbox = model.sandbox();
    sandbox.stocker("precache --steps 2 --max-calls 20").await.failed(3, "resume from the cache");
    assert_has(sandbox.stocker("precache --steps 2").await.ok().err, "voted on 6 of 6 days");
    assert_eq!(model.take_calls().len(), 42);
    sandbox.inference("--steps 2").await.ok();
    assert_eq!(model.take_calls().iter().map(Call::is_moderator).collect::<Vec<_>>(), [true; 6]);
}

#[tokio::test]
async fn the_councils_of_an_evaluation_share_one_budget() {
    let model = StandIn::start(Call::answer).await;
    let run = "eval --policy council council:tuned --task task_easy --steps 2 --no-cache --out run";
    model.sandbox().stocker(&format!("{run} --max-calls 16")).await.failed(3, "16 calls");
    assert_eq!(model.take_calls().len(), 16);
}

#[tokio::test]
async fn a_token_budget_holds_on_a_server_that_counts_none() {
    let model =
        StandIn::start(|call| Reply::choice(json!({"content": call.right_answer()}), "stop")).await;
    let run = "--task task_easy --mock-specialists --max-tokens 1000";
    assert_has(
        model.sandbox().inference(run).await.failed(3, "1000 tokens").err,
        "counts no tokens",
    );
    assert!((2..5).contains(&model.take_calls().len()));
}

#[tokio::test]
async fn precache_and_eval_say_when_their_simulated_seeds_differ() {
    let model = StandIn::start(Call::answer).await;
    let (sandbox, flags) = (model.sandbox(), "--task sim_easy --episodes 2 --steps 1 --text-only");
    let warned = sandbox.stocker(&format!("precache {flags}")).await.ok().err;
    assert_has(&warned, "simulated seeds 0 to 1");
    assert_has(&warned, "add --split test");
    let ran = sandbox.stocker(&format!("precache {flags} --split test")).await.ok();
    assert!(!ran.err.contains("warning"), "{}", ran.err);
    assert_eq!(model.take_calls().len(), 28);
    let ran = sandbox.stocker(&format!("eval --policy council {flags} --out run")).await.ok();
    assert_has(ran.err, "precache stores with --split test");
    assert_eq!(model.take_calls().iter().map(Call::is_moderator).collect::<Vec<_>>(), [true; 2]);
}
