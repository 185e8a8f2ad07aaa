"""The council against a real Ollama. No test depends on what the model happens to sample."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from servers import BIN_DIR, MODEL, Finished, Server, run, serve_local

STEPS = ("--steps", "2")
SPECIALISTS = 7
TENTHS = {n / 10 for n in range(-10, 11)}
DROPPED_IMAGE = "seems to drop the chart image"
CUT_PROMPT = "seems to have cut a prompt"
QUOTE = re.compile(r'^\s*\{\s*"pass"\s*:\s*(true|false)\s*,\s*"price"\s*:\s*(\d+)\s*,')
STEP_LINE = re.compile(r"^\[STEP\] .* action=(\S+) .* error=(\S+)$", re.MULTILINE)
ABSTENTION = ("pass()", "moderator_abstained")
# The server's own variables make its adapter moderate, and that adapter babbles.
NO_ADAPTER = {"STOCKER_MODERATOR_LORA": "", "STOCKER_ADAPTER_REVISION": ""}


@dataclass(frozen=True)
class Episode:
    folder: Path
    first: Finished
    first_completions: int
    # The first run without an abstention, after which every reply is in the cache.
    settled: Finished


def write_adapter(folder: Path, scale: float = 0.2) -> None:
    """A random LoRA for SmolLM2-135M in PEFT's format, by default enough to change any reply."""
    rank, hidden, values, layers = 4, 576, 192, 30
    random = np.random.default_rng(0)
    tensors = {
        f"base_model.model.model.layers.{layer}.self_attn.v_proj.lora_{half}.weight": (
            random.normal(scale=scale, size=shape).astype(np.float32)
        )
        for layer in range(layers)
        for half, shape in [("A", (rank, hidden)), ("B", (values, rank))]
    }
    save_file(tensors, folder / "adapter_model.safetensors")
    config = {"peft_type": "LORA", "r": rank, "lora_alpha": rank, "target_modules": ["v_proj"]}
    (folder / "adapter_config.json").write_text(json.dumps(config))


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    adapter = tmp_path_factory.mktemp("an adapter")
    write_adapter(adapter)
    with serve_local("--adapter", adapter, "--adapter-name", "tuned") as server:
        yield server


def play_base_model(server: Server, folder: Path) -> Finished:
    played = server.play(folder, *STEPS, "--allow-abstentions", **NO_ADAPTER)
    assert played.returncode == 0, played.stderr
    return played


@pytest.fixture(scope="module")
def episode(server: Server, tmp_path_factory: pytest.TempPathFactory) -> Episode:
    folder = tmp_path_factory.mktemp("episode")
    before = server.completions()
    first = latest = play_base_model(server, folder)
    first_completions = server.completions() - before
    # An abstention is never cached, so each further run asks again for just those replies.
    for _ in range(10):
        if '"abstained":true' not in latest.stdout:
            return Episode(folder, first, first_completions, latest)
        latest = play_base_model(server, folder)
    pytest.fail(f"the model's replies stay unreadable:\n{latest.stdout}")


def cached_entries(folder: Path, role: str) -> list[dict[str, str]]:
    files = (folder / ".cache/council" / role).rglob("*.json")
    return [entry for file in files for entry in json.loads(file.read_text())["entries"].values()]


def test_the_log_has_its_lines(episode: Episode) -> None:
    lines = episode.first.stdout.splitlines()
    kinds = [line.split()[0] for line in lines]
    assert kinds == ["[START]", "[STEP]", "[COUNCIL]", "[STEP]", "[COUNCIL]", "[END]"]
    assert lines[0] == f"[START] task=task_easy env=stocker model={MODEL}"
    assert " steps=2 " in lines[-1]


def test_each_vote_is_a_reply_that_kept_to_the_schema(episode: Episode) -> None:
    assert episode.first_completions >= 2 * (SPECIALISTS + 1)
    assert "refuses json_schema" not in episode.first.stderr
    lines = [line for line in episode.settled.stdout.splitlines() if line.startswith("[COUNCIL]")]
    votes = [vote for line in lines for vote in json.loads(line.split("payload=", 1)[1])["votes"]]
    assert len(votes) == 2 * SPECIALISTS
    for vote in votes:
        # Left to itself, this model hardly ever writes a bare object with just these keys.
        entries = cached_entries(episode.folder, vote["name"])
        replies = [json.loads(entry["reply"], strict=False) for entry in entries]
        assert all(list(reply) == ["signal", "confidence", "rationale"] for reply in replies)
        numbers = (vote["signal"], vote["confidence"])
        assert numbers in [(reply["signal"], reply["confidence"]) for reply in replies]
        assert set(numbers) <= TENTHS


def test_the_dropped_image_is_reported_once_and_no_prompt_is_cut(episode: Episode) -> None:
    assert episode.first.stderr.count(DROPPED_IMAGE) == 1
    assert CUT_PROMPT not in episode.first.stderr


def test_replay_verifies_the_log(episode: Episode, tmp_path: Path) -> None:
    (tmp_path / "log").write_text(episode.first.stdout)
    replay = run(BIN_DIR / "stocker", "replay", "log", *STEPS, cwd=tmp_path, env={})
    assert replay.returncode == 0, replay.stdout + replay.stderr
    assert "task_easy" in replay.stdout


def test_a_repeated_run_makes_no_completion_call(server: Server, episode: Episode) -> None:
    before = server.completions()
    assert play_base_model(server, episode.folder).stdout == episode.settled.stdout
    assert server.completions() == before


@pytest.mark.parametrize("variable", ["MODEL_NAME", "STOCKER_MODERATOR_LORA"])
def test_a_wrong_name_stops_with_the_served_names(
    server: Server, tmp_path: Path, variable: str
) -> None:
    played = server.play(tmp_path, *STEPS, **{variable: "absent"})
    assert played.returncode != 0
    assert "[END] success=false" in played.stdout
    complaint, served = played.stderr.split("it serves: ", 1)
    assert 'does not serve "absent"' in complaint
    assert set(served.splitlines()[0].split(", ")) == {f"{MODEL}:latest", "tuned:latest"}


def test_the_schema_that_ollama_is_sent_allows_a_neutral_vote(
    server: Server, tmp_path: Path
) -> None:
    options = ("--steps", "1", "--text-only", "--dry-run", "--trace", "trace.jsonl")
    assert server.play(tmp_path, *options).returncode == 0
    request = json.loads((tmp_path / "trace.jsonl").read_text().splitlines()[0])["request"]
    neutral = '{"signal": 0.0, "confidence": 0.0, "rationale": "flat"}'
    # Even this model repeats what it has said three times, if the grammar lets it.
    turn = [{"role": "user", "content": "Vote."}, {"role": "assistant", "content": neutral}]
    request |= {"messages": [*turn * 3, turn[0]], "temperature": 0}
    reply = server.request("chat/completions", request)["choices"][0]["message"]["content"]
    assert json.loads(reply) == json.loads(neutral)


def test_the_adapter_changes_the_reply_under_its_name_alone(server: Server) -> None:
    def greedy_reply(model: str) -> str:
        messages = [{"role": "user", "content": "What is the capital of France?"}]
        body = {"model": model, "messages": messages, "temperature": 0, "max_tokens": 12}
        return str(server.request("chat/completions", body)["choices"][0]["message"]["content"])

    assert "Paris" in greedy_reply(MODEL)
    assert "Paris" not in greedy_reply("tuned")


def test_the_printed_variables_make_the_adapter_moderate(server: Server, tmp_path: Path) -> None:
    # The random adapter babbles, so its reply is kept short.
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/moderator.md").write_text("---\nmax_tokens: 8\n---\nBuy or sell?\n")
    options = ["--steps", "1", "--mock-specialists", "--prompts", "prompts"]
    before = server.completions()
    # Ollama refuses the absent base model, so a call that succeeds went to the adapter.
    played = server.play(tmp_path, *options, MODEL_NAME="absent")
    assert played.returncode == 0, played.stderr
    assert server.completions() > before
    assert "no revision for the adapter" not in played.stderr


def test_a_short_context_is_reported(tmp_path: Path) -> None:
    # Ollama counts no tokens for a reply that it stops for repeating itself, so one may not do.
    options = ("--steps", "3", "--mock-specialists", "--allow-abstentions")
    with serve_local("--context", "256") as server:
        played = server.play(tmp_path, *options)
    assert played.returncode == 0, played.stderr
    assert played.stderr.count(CUT_PROMPT) == 1


@pytest.mark.usefixtures("server")
def test_another_start_does_not_serve_this_adapter() -> None:
    with serve_local() as other:
        assert other.names() == {MODEL}
        assert set(other.variables) == {"API_BASE_URL", "MODEL_NAME"}


def test_a_council_of_eight_debates_on_two_models_and_replays_without_a_call(
    server: Server, tmp_path: Path
) -> None:
    write_adapter(tmp_path, scale=0.001)
    options = ("--steps", "1", "--text-only", "--allow-abstentions", "--council", "council.toml")
    with serve_local("--adapter", tmp_path, "--adapter-name", "second") as other:
        elsewhere = f"model = 'second'\nbase_url = '{other.variables['API_BASE_URL']}'\n"
        (tmp_path / "council.toml").write_text(
            f"rounds = 1\nrequest.top_p = 0.9\n[seats.fundamentals]\n{elsewhere}"
            f"[moderator]\n{elsewhere}"
        )
        # As above, an abstention is asked for again.
        for _ in range(10):
            played = server.play(tmp_path, *options, **NO_ADAPTER)
            assert played.returncode == 0, played.stderr
            if '"abstained":true' not in played.stdout:
                break
        calls = (server.completions(), other.completions())
        assert server.play(tmp_path, *options, **NO_ADAPTER).stdout == played.stdout
        assert (server.completions(), other.completions()) == calls
    assert calls[1] >= 3
    assert f"model=second+{MODEL}" in played.stdout
    payload = json.loads(played.stdout.split("payload=")[1].splitlines()[0])
    assert [len(votes) for votes in payload["rounds"]] == [SPECIALISTS + 1] * 2


def is_json(reply: str) -> bool:
    try:
        json.loads(reply, strict=False)
    except ValueError:
        return False
    return True


def test_a_model_quotes_within_its_limit_in_an_auctions_seat(
    server: Server, tmp_path: Path
) -> None:
    options = ("--seat", "seller", "--steps", "3", "--allow-abstentions", "--trace", "trace.jsonl")
    played = server.play(tmp_path, *options, task="auction_easy", **NO_ADAPTER)
    assert played.returncode == 0, played.stderr

    calls = map(json.loads, (tmp_path / "trace.jsonl").read_text().splitlines())
    # A turn whose reply is cut off is asked again, and its last reply counts.
    expected = {}
    for call in (call for call in calls if call["status"] == 200):
        assert call["request"]["model"] == MODEL
        prompt = call["request"]["messages"][-1]["content"]
        ((lowest, highest),) = re.findall(r"quote from (\d+) to (\d+)", prompt)
        reply = json.loads(call["reply"])["choices"][0]["message"]["content"]
        # These two come before the rationale, so even a reply that is cut off has them.
        ((passes, price),) = QUOTE.findall(reply)
        assert int(lowest) <= int(price) <= int(highest)
        action = "pass()" if passes == "true" else f"quote({price})"
        expected[call["subject"]] = (action, "null") if is_json(reply) else ABSTENTION
    assert expected
    assert STEP_LINE.findall(played.stdout) == [*expected.values()]
