"""The council's requests, before OpenAI's own types and vLLM's own grammar compiler."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pytest
import xgrammar
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter, ValidationError

from chat_server import Refusal, chat_server, role_of
from harness import BIN_DIR, run
from stocker.train.examples import prompts_folder
from stocker.train.settings import PRESETS

REQUEST = TypeAdapter(CompletionCreateParamsNonStreaming)
ANSWER = {"signal": 0, "confidence": 0, "side": "hold", "ticker": "AAPL", "year": 2020}
# One token for each ASCII character, and one to stop.
COMPILER = xgrammar.GrammarCompiler(
    xgrammar.TokenizerInfo([*map(chr, range(128)), "<stop>"], stop_token_ids=[128])
)


def allows(schema: dict, reply: str) -> bool:
    matcher = xgrammar.GrammarMatcher(COMPILER.compile_json_schema(schema))
    return matcher.accept_string(reply) and matcher.accept_token(128)


def reasoning_model(request: dict) -> str:
    for field in ("max_tokens", "temperature"):
        if field in request:
            raise Refusal(field)
    return json.dumps(ANSWER)


@pytest.fixture(scope="module")
def requests(tmp_path_factory: pytest.TempPathFactory) -> list[dict]:
    """Those of every role, as they are first sent and as they are after each refusal."""
    with chat_server(reasoning_model) as model:
        where = {"env": model.env, "cwd": tmp_path_factory.mktemp("run")}
        play = [BIN_DIR / "stocker-inference", "--task", "task_easy", "--steps", "1"]
        run(*play, **where)
        run(*play, "--reasoning-effort", "low", "--reply-tokens", "999", **where)
        run(BIN_DIR / "stocker", "probe", "--episodes", "1", **where)
    return model.requests


def plain(value: object) -> object:
    """Pydantic checks the items of an `Iterable` only as they are read."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [plain(item) for item in value]
    return value


def test_openais_types_accept_each_request_and_drop_nothing_of_it(requests: list[dict]) -> None:
    assert len({role_of(request) for request in requests}) == 9
    assert {"max_completion_tokens", "reasoning_effort"} <= {key for one in requests for key in one}
    for request in requests:
        assert plain(REQUEST.validate_python(request)) == request
    with pytest.raises(ValidationError):
        plain(REQUEST.validate_python(requests[0] | {"messages": [{"role": "analyst"}]}))


@pytest.mark.parametrize(
    ("signal", "confidence", "is_allowed"),
    [
        ("0.0", "0.0", True),
        ("0", "0", True),
        ("-0.3", "0.7", True),
        ("-1", "1", True),
        ("0.05", "0.5", False),
        ("1.5", "0.5", False),
        ("0.5", "-0.5", False),
    ],
)
def test_xgrammar_allows_a_neutral_vote_and_no_unlisted_number(
    requests: list[dict], signal: str, confidence: str, is_allowed: bool
) -> None:
    request = next(request for request in requests if role_of(request) == "news")
    vote = f'{{"signal": {signal}, "confidence": {confidence}, "rationale": "flat"}}'
    assert allows(request["response_format"]["json_schema"]["schema"], vote) == is_allowed


@pytest.mark.parametrize(
    ("prompts", "allowed", "refused"),
    [
        ("in-or-out", '{"target_weight":1}', '{"target_weight":0.5}'),
        ("weight", '{"target_weight":1,"rationale":""}', '{"target_weight":1.5,"rationale":""}'),
        ("weight", '{"target_weight":0.0,"rationale":""}', '{"side":"hold","rationale":""}'),
    ],
)
def test_xgrammar_allows_the_weights_that_the_warm_up_teaches(
    tmp_path: Path, prompts: str, allowed: str, refused: str
) -> None:
    folder = prompts_folder(replace(PRESETS["cpu"], prompts=prompts))
    with chat_server(lambda _: allowed) as model:
        play = ["--task", "sim_easy", "--steps", "1", "--mock-specialists", "--prompts", folder]
        run(BIN_DIR / "stocker-inference", *play, env=model.env, cwd=tmp_path)
    schema = model.requests[0]["response_format"]["json_schema"]["schema"]
    assert [allows(schema, reply) for reply in (allowed, refused)] == [True, False]


def test_xgrammar_allows_the_replies_that_a_mandates_traces_teach(tmp_path: Path) -> None:
    episode = ["--task", "mandate_easy", "--steps", "42"]
    run(BIN_DIR / "stocker", "traces", *episode, "--out", "traces.jsonl", cwd=tmp_path)
    with chat_server(lambda _: '{"rebalance": false}') as model:
        play = [BIN_DIR / "stocker-inference", *episode, "--mock-specialists"]
        run(*play, env=model.env, cwd=tmp_path)
    request = model.requests[0]
    assert plain(REQUEST.validate_python(request)) == request
    schema = request["response_format"]["json_schema"]["schema"]
    lines = (tmp_path / "traces.jsonl").read_text().splitlines()
    replies = [json.loads(line)["completion"][0]["content"] for line in lines]
    assert [reply for reply in replies if not allows(schema, reply)] == []
    assert not allows(schema, replies[0].replace('"weight":0.', '"weight":5.'))
