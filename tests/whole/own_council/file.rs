//! Seats, models, endpoints and keys, and the mistakes that a file can hold.

use std::collections::BTreeSet;

use serde_json::json;

use super::{EIGHTH, PLAY, answer, of_role, with_council};
use crate::support::assert_has;
use crate::support::stand_in::{Call, MODEL, Reply, StandIn};

#[tokio::test]
async fn the_council_that_init_writes_is_the_built_in_one() {
    let model = StandIn::start(answer).await;
    let sandbox = model.sandbox();
    sandbox.stocker("council init mine").await.ok();
    let mut runs = Vec::new();
    for flags in ["", "--council mine/council.toml", "--prompts mine/prompts"] {
        let ran =
            sandbox.inference(&format!("--task task_easy --steps 2 --no-cache {flags}")).await;
        let bodies = model.take_calls().into_iter().map(|call| call.body.to_string());
        runs.push((ran.all_answered(2).out, bodies.collect::<BTreeSet<_>>()));
    }
    assert_eq!(runs[0].1.len(), 16);
    assert!(runs[1] == runs[0] && runs[2] == runs[0]);

    sandbox.write("mine/prompts/news.md", "Mine");
    sandbox.stocker("council init mine").await.failed(1, "exists already");
    assert_eq!(sandbox.read("mine/prompts/news.md"), "Mine");
}

#[tokio::test]
async fn every_line_that_init_comments_out_can_be_switched_on() {
    let model = StandIn::start(answer).await;
    let sandbox = model.sandbox().with("MY_API_KEY", "a-long-key");
    sandbox.stocker("council init .").await.ok();
    let is_a_setting = |line: &&str| line.parse::<toml::Table>().is_ok();
    let file = sandbox.read("council.toml");
    let lines =
        file.lines().map(|line| line.strip_prefix("# ").filter(is_a_setting).unwrap_or(line));
    let all = lines.collect::<Vec<_>>().join("\n").replace("enabled = false", "");
    sandbox.write(
        "c.toml",
        all.replace("http://localhost:8000", &model.url).replace("my-lora", "tuned"),
    );
    let payload = sandbox.inference(PLAY).await.all_answered(2).councils().remove(0);
    assert_eq!(payload["votes"][7]["name"], "fundamentals");
    let calls = model.take_calls();
    assert_has(of_role(&calls, "fundamentals")[0].prompt(), "Net margin");
    // The adapter is the moderator's alone.
    assert!(
        calls.iter().all(|call| (call.body["model"] == "tuned") == (call.role() == "moderator"))
    );
}

#[tokio::test]
async fn each_role_has_its_own_model_endpoint_key_and_fields() {
    let (main, other) = (StandIn::start(answer).await, StandIn::start(answer).await);
    let council = format!(
        "request = {{ top_p = 0.9 }}\n{EIGHTH}base_url = '{0}'\nchart = true\n\
         [seats.news]\nenabled = false\n\
         [seats.another]\nprompt = 'valuation.md'\nrequest.seed = 1\n\
         [moderator]\nmodel = 'tuned'\nbase_url = '{0}'\nkey_variable = 'BIG_KEY'\n\
         request = {{ temperature = 0.7, max_tokens = 99, reasoning_effort = 'low', a = {{ b = [1] }} }}",
        other.url
    );
    let sandbox = with_council(&main, &council)
        .with("API_KEY", "the-runs-key")
        .with("BIG_KEY", "the-big-key");
    let flags = format!("{} --trace t.jsonl --output out.json", PLAY.replace("--text-only", ""));
    let ran = sandbox.inference(&flags).await.all_answered(2);
    assert_eq!(ran.lines("[START]"), ["[START] task=task_easy env=stocker model=tuned+base-model"]);
    let votes = ran.councils()[0]["votes"].as_array().unwrap().clone();
    let names: Vec<_> = votes.iter().map(|vote| vote["name"].as_str().unwrap()).collect();
    assert_eq!(
        names[3..],
        ["forum_sentiment", "peer_commodity", "geopolitics", "valuation", "another"]
    );

    let (at_main, at_other) = (main.take_calls(), other.take_calls());
    assert_eq!((at_main.len(), at_other.len()), (14, 4));
    assert!(
        at_main.iter().all(|call| call.authorization.as_deref() == Some("Bearer the-runs-key"))
    );
    assert!(at_main.iter().chain(&at_other).all(|call| call.body["top_p"] == 0.9));
    let [seat, moderator] = ["valuation", "moderator"].map(|role| of_role(&at_other, role)[0]);
    assert_eq!((&seat.authorization, &seat.body["model"]), (&None, &json!(MODEL)));
    assert!(seat.image().is_some() && of_role(&at_main, "another")[0].image().is_none());
    assert_eq!(moderator.authorization.as_deref(), Some("Bearer the-big-key"));
    let fields = ["model", "temperature", "max_tokens", "reasoning_effort", "a"];
    assert_eq!(
        json!(fields.map(|name| &moderator.body[name])),
        json!(["tuned", 0.7, 99, "low", {"b": [1]}])
    );
    assert!(!(sandbox.read("t.jsonl") + &sandbox.read("out.json") + &ran.err).contains("-key"));

    assert_eq!(sandbox.inference(&flags).await.ok().out, ran.out);
    assert_eq!(main.take_calls().len() + other.take_calls().len(), 0);
    sandbox.inference(&format!("{PLAY} --no-cache --max-calls 10")).await.failed(3, "10 calls");
    assert_eq!(main.take_calls().len() + other.take_calls().len(), 10, "the budget is the run's");
}

#[tokio::test]
async fn no_answer_is_reused_under_other_fields_or_from_another_server() {
    let (main, other) = (StandIn::start(answer).await, StandIn::start(answer).await);
    let sandbox = with_council(&main, "");
    sandbox.inference(PLAY).await.ok();
    let cases = [
        (format!("model = '{MODEL}'"), 0),
        (format!("base_url = '{}'", main.url), 2),
        (format!("base_url = '{}/v1/'", main.url), 0),
        ("request.top_p = 0.5".to_owned(), 2),
        ("request.top_p = 0.6".to_owned(), 2),
        ("request.prompt_cache_key = 'mine'".to_owned(), 2),
        ("request.temperature = 1".to_owned(), 2),
        (format!("base_url = '{}'", other.url), 2),
    ];
    for (keys, expected) in cases {
        main.take_calls();
        sandbox.write("c.toml", format!("[seats.news]\n{keys}"));
        sandbox.inference(PLAY).await.ok();
        assert_eq!(main.take_calls().len() + other.take_calls().len(), expected, "{keys}");
    }
}

#[tokio::test]
async fn seats_with_one_prompt_each_have_their_own_answer_in_the_cache() {
    let model = StandIn::start(|call| answer(call).after(50)).await;
    let twin = "[seats.twin]\nprompt = 'valuation.md'";
    let sandbox = with_council(&model, &format!("{EIGHTH}{twin}"));
    assert_has(
        sandbox.inference(&format!("{PLAY} --dry-run")).await.ok().err,
        "would make 20 calls",
    );
    sandbox.inference(PLAY).await.ok();
    assert_eq!(model.take_calls().len(), 20);
    sandbox.write("c.toml", twin);
    sandbox.inference(PLAY).await.ok();
    assert_eq!(model.take_calls().iter().map(Call::role).collect::<Vec<_>>(), ["moderator"; 2]);
}

#[tokio::test]
async fn a_failure_at_a_roles_own_endpoint_names_the_role_and_not_the_runs_variables() {
    let main = StandIn::start(answer).await;
    let locked = StandIn::start(|_: &Call| Reply::error(401, "who are you")).await;
    let sandbox = with_council(&main, &format!("[seats.news]\nbase_url = '{}'", locked.url));
    let ran = sandbox.inference(PLAY).await.failed(1, "that the council's file gives news");
    assert!(!ran.err.contains("API_KEY"), "{}", ran.err);
}

#[tokio::test]
async fn a_mistake_is_named_at_the_start_with_its_line_and_without_a_key() {
    let cases = [
        ("round = 1", "unknown field `round`"),
        ("rounds = 'two'", "invalid type"),
        ("rounds = -1", "rounds must be from 0 to 10"),
        ("max_order = 25", "max_order must be from 0.01 to 1"),
        ("max_confidence = nan", "max_confidence must be from"),
        ("format_version = 2", "this Stocker reads format_version 1"),
        ("moderator.memory = 51", "memory must be from 0 to 50"),
        ("moderator.model = ' '", "model is empty"),
        ("seats.news.adapter = 'tuned'", "unknown field `adapter`"),
        ("seats.news.top_p = 0.9", "unknown field `top_p`"),
        ("[seats.new]\nenabled = false", "the new seat new needs prompt"),
        ("[seats.'../x']", "a seat's name must be"),
        ("[seats.moderator]", "moderator is the name of another role"),
        ("seats.news.prompt = 'lost.md'", "there is no file lost.md"),
        ("prompts = 'lost'", "there is no folder lost"),
        ("base_url = 'localhost:1'", "base_url must be an http"),
        ("key_variable = 'UNSET_KEY'", "the variable UNSET_KEY is not set"),
        ("request.stream = true", "request.stream is set by Stocker"),
        ("request.top_p = inf", "request.top_p holds a date, nan or inf"),
        ("request.max_tokens = 0", "request.max_tokens must be a whole number"),
        ("api_key = 'hush_1'", "a key never goes in this file"),
        ("moderator.key_variable = 'hush_1'", "key_variable names no variable"),
        ("request.extra = { Authorization = 'hush_1' }", "a key never goes in this file"),
        ("base_url = 'http://me:hush_1@127.0.0.1:1'", "a key never goes in this file"),
        ("base_url = 'http://127.0.0.1:1/?key=hush_1'", "a key never goes in this file"),
        ("request.x = [{ auth_token = 'hush_1' }]", "a key never goes in this file"),
        ("base_url = 'http://127.0.0.1:1/?token=hush_1'", "a key never goes in this file"),
        ("request.openai_key = 'hush_1'", "a key never goes in this file"),
        ("request.userToken = 'hush_1'", "a key never goes in this file"),
        ("base_url = 'http://127.0.0.1:1/?subscription-key=hush'", "a key never goes in this file"),
        ("request = 'hush_1'", "invalid type: string, expected"),
        ("key = hush_1", "string values must be quoted"),
    ];
    let model = StandIn::start(answer).await;
    for (line, cause) in cases {
        let ran = with_council(&model, &format!("# Mine\r\n\r\n{line}")).inference(PLAY).await;
        let ran = ran.failed(1, &format!("c.toml, line 3: {cause}"));
        assert!(ran.out.is_empty() && !ran.err.contains("hush"), "{}", ran.err);
    }
    let seats = stocker_schema::Specialist::ALL
        .map(|seat| format!("seats.{}.enabled = false\n", seat.as_str()));
    let cases = [
        (seats.concat(), "", "line 7: no seat is left"),
        (seats[1..].concat() + "rounds = 1", "", "line 7: a debate needs two seats"),
        (EIGHTH.to_owned(), "--mock-specialists", "cannot go with the seat valuation"),
        ("rounds = 1".to_owned(), "--mock-specialists", "cannot go with a debate"),
        (String::new(), "--mock", "nor with --council"),
    ];
    for (council, flag, cause) in cases {
        with_council(&model, &council).inference(&format!("{PLAY} {flag}")).await.failed(1, cause);
    }
    let sandbox = with_council(&model, EIGHTH);
    sandbox.write("valuation.md", "Well?\nYou hold {{ position }}.");
    assert_has(
        sandbox.inference(PLAY).await.failed(1, "valuation.md: unknown placeholder position").err,
        "(line 2)",
    );
    assert_eq!(model.take_calls().len(), 0);
}

#[tokio::test]
async fn a_model_that_was_not_asked_is_named() {
    let model =
        StandIn::start(|call| call.say(r#"{"ticker": "AAPL", "year": 2020, "side": "hold"}"#))
            .await;
    let sandbox = with_council(&model, "seats.news.model = 'tuned'");
    let probed = sandbox.stocker("probe --episodes 1 --council c.toml").await.ok();
    assert_has(probed.out, "How often base-model named");
    assert_has(probed.err, "\"tuned\" was not probed");
    let ran = sandbox.inference(&format!("{PLAY} --mock-specialists")).await.ok();
    assert_has(ran.err, "the rules vote, so the model and prompt of the seat news are not used");
}

#[tokio::test]
async fn the_files_prompts_outrank_the_flags_and_that_is_said() {
    let model = StandIn::start(answer).await;
    let sandbox = with_council(&model, "seats.news.prompt = 'valuation.md'");
    sandbox.write("p/news.md", "Outranked");
    sandbox.write("p/indicator.md", "Kept");
    assert_has(
        sandbox.inference(&format!("{PLAY} --prompts p")).await.ok().err,
        "news.md of --prompts is not used",
    );
    let calls = model.take_calls();
    assert_has(of_role(&calls, "news")[0].prompt(), "cheap");
    assert_eq!(of_role(&calls, "indicator")[0].prompt(), "Kept");
}
