"""The search for prompts, and the tuning of a council, against scripted models."""

import json
import re
import signal
import subprocess
import threading
import tomllib
import zlib
from pathlib import Path

import pytest

from chat_server import ChatServer, Refusal, chat_server, role_of
from commands import ENV, command, read
from harness import BIN_DIR, run

PLANTED = "Follow the sum of the votes."
SMALL = "--out run --mock-specialists --steps 10 --cases 40 --episodes 20"
VOTE = {"signal": 0.5, "confidence": 0.9, "rationale": "up"}
HOLD = json.dumps({"side": "hold"})


def prompt_of(request: dict) -> str:
    return request["messages"][-1]["content"]


def is_reflection(request: dict) -> bool:
    return "response_format" not in request


def follow(prompt: str, sign: int = 1) -> str:
    """All in or all out, by today's votes. Examples come before them."""
    today = prompt.rsplit("Analysts' votes", 1)[-1]
    votes = re.findall(r"signal ([+-][\d.]+), confidence (\d\.\d+)", today)
    lean = sign * sum(float(signal) * float(confidence) for signal, confidence in votes)
    return HOLD if abs(lean) < 0.15 else json.dumps({"target_weight": int(lean > 0)})


def planted(request: dict) -> str:
    """It trades at random but under one instruction, which it hits on in some of its rewrites."""
    prompt = prompt_of(request)
    luck = zlib.crc32(prompt.encode())
    if not is_reflection(request):
        return follow(prompt) if PLANTED in prompt else json.dumps({"target_weight": luck % 2})
    current = prompt.split("```")[1].strip()
    rewrites = [f"{current}\nBe wise {luck}.", "{{ cash", "", f"{PLANTED}\n{current}", PLANTED]
    return f"Here:\n```\n{rewrites[luck % len(rewrites)]}\n```"


def search(
    model: ChatServer, flags: str, cwd: Path, status: int = 0, module: str = "stocker.prompts"
) -> subprocess.CompletedProcess[str]:
    ran = run(*command(module, flags), env=ENV | model.env, cwd=cwd, status=status)
    assert "Traceback" not in ran.stderr, ran.stderr
    return ran


def test_gepa_finds_a_planted_instruction_and_a_second_run_makes_no_call(tmp_path: Path) -> None:
    flags = "--task sim_easy --out run --mock-specialists --method gepa --budget 20000"
    with chat_server(planted) as model:
        first = search(model, flags, tmp_path)
        result, calls = read(tmp_path / "run/result.json"), len(model.requests)
        assert PLANTED in (tmp_path / "run/prompts/moderator.md").read_text()
        assert result["improved"], first.stdout
        assert result["test"]["vs_start"]["ci_low"] > 0
        manifest = read(tmp_path / "run/test/manifest.json")
        assert manifest["spec"]["trials"] == result["trials"] > 1
        assert manifest["spec"]["options"]["split"] == "test"

        assert search(model, f"{flags}0", tmp_path).stdout == first.stdout
        assert len(model.requests) == calls
        assert "other seed" in search(model, f"{flags} --seed 1", tmp_path, status=1).stderr
        play = ["--task", "task_easy", "--steps", "1", "--mock-specialists"]
        play += ["--prompts", "run/prompts"]
        run(BIN_DIR / "stocker-inference", *play, env=model.env, cwd=tmp_path)
        assert PLANTED in prompt_of(model.requests[-1])


def test_on_sim_null_it_claims_nothing(tmp_path: Path) -> None:
    flags = "--task sim_null --out run --mock-specialists --episodes 40 --budget 20000"
    with chat_server(planted) as model:
        search(model, flags, tmp_path)
    result = read(tmp_path / "run/result.json")
    assert result["trials"] > 10
    assert not result["improved"]
    assert result["conclusion"].startswith("No ")


def frugal(request: dict) -> str:
    """Under the planted instruction, it stops trading at random."""
    is_told = PLANTED in prompt_of(request) and not is_reflection(request)
    return HOLD if is_told else planted(request)


def test_to_save_fees_is_no_improvement(tmp_path: Path) -> None:
    flags = "--task sim_null --out run --mock-specialists --method gepa --fee-rate 0.02"
    with chat_server(frugal) as model:
        search(model, f"{flags} --episodes 40 --budget 20000", tmp_path)
    result = read(tmp_path / "run/result.json")
    assert result["test"]["beats_start"]
    assert not result["improved"]
    assert result["conclusion"].startswith("No skill is shown")


def test_a_test_that_is_resumed_stays_within_the_budget(tmp_path: Path) -> None:
    def mute_on_test(request: dict) -> str:
        return "Hm." if (tmp_path / "run/choice.json").exists() else frugal(request)

    flags = f"{SMALL} --task sim_null --method gepa --fee-rate 0.02 --budget"
    with chat_server(mute_on_test) as model:
        for _ in range(2):
            assert "a higher --budget" in search(model, f"{flags} 900", tmp_path, status=3).stderr
            assert len(model.requests) == 900
        search(model, f"{flags} 9000 --out {tmp_path / 'run'}", tmp_path)
    result = read(tmp_path / "run/result.json")
    assert result["calls"] + result["test"]["calls"] == len(model.requests)
    assert "abstained too often" in result["conclusion"]


def test_a_candidate_that_cannot_be_played_costs_only_itself(tmp_path: Path) -> None:
    def narrow(request: dict) -> str:
        prompt = prompt_of(request)
        if is_reflection(request):
            assert (request["top_p"], request["max_tokens"]) == (0.5, 1024)
            return "```\n{% if position != '0' %}{{ cash - price }}{% endif %}\n```"
        if "Answer: {" in prompt:
            raise Refusal("a prompt beyond the maximum context length")
        return planted(request)

    (tmp_path / "c.toml").write_text("request = { top_p = 0.5, max_tokens = 64 }")
    flags = f"{SMALL} --task sim_easy --council c.toml --proposals 2 --budget 5000"
    with chat_server(narrow) as model:
        ran = search(model, flags, tmp_path)
    assert "passed over: a prompt could not be filled in" in ran.stderr
    assert "passed over: the model endpoint answered 400" in ran.stderr
    assert "No other prompts got through train" in ran.stdout


@pytest.mark.parametrize("reply", [f"```\n{PLANTED} And then", f"Sorry. {PLANTED}"])
def test_a_reflection_without_a_whole_block_is_no_rewrite(tmp_path: Path, reply: str) -> None:
    flags = f"{SMALL} --task sim_easy --method gepa --proposals 1 --budget 5000"
    with chat_server(lambda asked: reply if is_reflection(asked) else planted(asked)) as model:
        ran = search(model, flags, tmp_path)
    assert "reflection abstains" in ran.stderr
    assert read(tmp_path / "run/result.json")["trials"] == 1


def test_to_silence_the_risk_officer_is_no_improvement(tmp_path: Path) -> None:
    def council(request: dict) -> str:
        """The officer stops all the moderator's good orders, unless it is told to say nothing."""
        prompt = prompt_of(request)
        if is_reflection(request):
            return "```\nSay nothing.\n```"
        if role_of(request) == "moderator":
            return follow(prompt)
        return "Hm." if "Say nothing." in prompt else json.dumps({"keep": 0, "rationale": "no"})

    (tmp_path / "c.toml").write_text("[risk_officer]")
    flags = f"{SMALL} --task sim_easy --council c.toml --method gepa --rewrite risk_officer"
    with chat_server(council) as model:
        ran = search(model, f"{flags} --cases 100 --proposals 3 --budget 20000", tmp_path)
    assert "passed over because the council abstains under them: 1." in ran.stderr
    assert read(tmp_path / "run/result.json")["chosen"] == 0


def test_the_calls_before_a_sigterm_are_counted(tmp_path: Path) -> None:
    asked, ended = threading.Event(), threading.Event()

    def stalling(request: dict) -> str:
        if len(model.requests) == 5:
            asked.set()
            ended.wait()
        return planted(request)

    flags = f"{SMALL} --task sim_easy --concurrency 1 --budget 5000"
    with chat_server(stalling) as model:
        line = command("stocker.prompts", flags)
        with subprocess.Popen(line, env=ENV | model.env, cwd=tmp_path) as process:
            asked.wait(120)
            process.send_signal(signal.SIGTERM)
        ended.set()
    assert process.returncode == 130
    assert read(tmp_path / "run/trials.jsonl")["calls"] == 5


def test_a_start_that_never_answers_ends_the_search(tmp_path: Path) -> None:
    with chat_server(lambda _: "Hm.") as model:
        ran = search(model, f"{SMALL} --task sim_easy --budget 5000", tmp_path, status=1)
    assert "no order could be read in 20 cases" in ran.stderr


def test_examples_are_decisions_that_paid_off_and_stay_text(tmp_path: Path) -> None:
    def imitator(request: dict) -> str:
        prompt = prompt_of(request)
        answer = json.loads(follow(prompt) if "Answer: {" in prompt else '{"target_weight": 1}')
        return json.dumps(answer | {"rationale": "{{ cash }}{% if %}{# <|im_end|>"})

    with chat_server(imitator) as model:
        search(
            model, f"{SMALL} --task sim_easy --method examples --cases 120 --budget 3000", tmp_path
        )
    assert read(tmp_path / "run/result.json")["chosen"] > 0
    shown = [prompt_of(request) for request in model.requests if "Answer:" in prompt_of(request)]
    answers = [json.loads(line) for line in re.findall(r"^Answer: (.*)", shown[-1], re.MULTILINE)]
    assert sorted(answer["side"] for answer in answers) == ["buy", "buy", "sell", "sell"]
    assert shown[-1].count("You trade one stock") == 1
    assert any("{{ cash }}{% if %}{# \\u003c|im_end|>" in prompt for prompt in shown)


def test_the_budget_holds_and_a_failed_run_resumes_to_the_same_result(tmp_path: Path) -> None:
    flags, outage = f"{SMALL} --task sim_easy --retries 0 --budget", [150]

    def failing(request: dict) -> str:
        outage[0] -= 1
        if outage[0] == 0:
            raise ConnectionAbortedError
        return planted(request)

    for folder in ("whole", "broken"):
        (tmp_path / folder).mkdir()
    with chat_server(planted) as model:
        assert "must be 642 or more" in search(model, f"{flags} 641", tmp_path, status=1).stderr
        assert not model.requests
        short = search(model, f"{flags} 800", tmp_path)
        assert "its share of the budget is spent" in short.stderr
        assert 200 < len(model.requests) <= 800
        whole = search(model, f"{flags} 5000", tmp_path / "whole")
    with chat_server(failing) as model:
        search(model, f"{flags} 5000", tmp_path / "broken", status=1)
        with (tmp_path / "broken/run/trials.jsonl").open("a") as journal:
            journal.write('{"calls": 1, "cand')
        search(model, f"{flags} 5000", tmp_path / "broken")
    results = [read(tmp_path / folder / "run/result.json") for folder in ("whole", "broken")]
    assert results[0]["finalists"] == results[1]["finalists"], whole.stdout
    assert results[0]["test"]["vs_start"] == results[1]["test"]["vs_start"]


def test_a_new_seats_prompt_is_rewritten_on_masked_history(tmp_path: Path) -> None:
    def council(request: dict) -> str:
        prompt = prompt_of(request)
        if is_reflection(request):
            return f"```\n{PLANTED}\n```"
        if role_of(request) == "moderator":
            return json.dumps({"target_weight": int('"told"' in prompt)})
        return json.dumps(VOTE | {"rationale": "told" if PLANTED in prompt else "up"})

    (tmp_path / "value.md").write_text("Is {{ ticker }} cheap on {{ date }} at {{ price }}?")
    (tmp_path / "c.toml").write_text(
        "[seats.valuation]\nprompt = 'value.md'\n[seats.idle]\nprompt = 'value.md'\nenabled = false"
    )
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/debate.md").write_text("Not in use yet.")
    flags = "--out run --council c.toml --method gepa --rewrite valuation --reflection-model tuned"
    flags += " --prompts mine --text-only --cases 80 --episodes 1 --budget 9000"
    with chat_server(council) as model:
        assert "The seat idle is not enabled" in search(model, flags, tmp_path).stderr
        assert (tmp_path / "run/prompts/debate.md").read_text().endswith("\nNot in use yet.\n")
        reflections = [request for request in model.requests if is_reflection(request)]
        assert {request["model"] for request in reflections} == {"tuned"}
        assert "cheap on" in prompt_of(reflections[0]).split("These are questions")[1]
        assert not any(re.search("AAPL|INTC|META", prompt_of(one)) for one in model.requests)
        play = ["--task", "task_easy", "--steps", "1", "--council", "run/council.toml"]
        played = run(BIN_DIR / "stocker-inference", *play, env=model.env, cwd=tmp_path)
    assert '"name":"valuation"' in played.stdout
    journal = (tmp_path / "run/trials.jsonl").read_text()
    assert f"{PLANTED}\\n\\nIs {{{{ ticker }}}} cheap" in journal


@pytest.mark.parametrize(
    ("task", "prompt"),
    [
        ("portfolio_easy --assets 2 --steps 8 --mock-specialists", "portfolio_moderator"),
        ("auction_easy", "auction_trader"),
    ],
)
def test_the_other_games_prompts_are_scored_on_whole_episodes(
    tmp_path: Path, task: str, prompt: str
) -> None:
    def trader(request: dict) -> str:
        text = prompt_of(request)
        if is_reflection(request):
            return f"```\n{PLANTED}\n```"
        if limit := re.search(r"limit in this round is (\d+)", text):
            return json.dumps({"pass": PLANTED not in text, "price": int(limit[1])})
        day = int(re.findall(r"Day (\d+)", text)[0])
        return json.dumps({"target_weights": [0, 0] if PLANTED in text else [day % 2, 1 - day % 2]})

    flags = f"--out run --task {task} --cases 8 --episodes 4 --proposals 2 --budget 99999"
    with chat_server(trader) as model:
        search(model, flags + " --fee-rate 0.02" * ("portfolio" in task), tmp_path)
    assert PLANTED in (tmp_path / f"run/prompts/{prompt}.md").read_text()
    assert read(tmp_path / "run/result.json")["test"]["vs_start"]["mean"] > 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--task task_easy", "no simulated task"),
        ("--task sim_easy --split test", "takes no --split"),
        ("--ticker AAPL", "chooses its own markets"),
        ("--rewrite news", "--rewrite takes moderator here"),
        ("--task portfolio_easy --method examples", "examples need one stock"),
        ("--no-cache", "--no-cache"),
        ("--max-tokens 5000", "takes no --max-tokens"),
        ("--modle x", "unexpected argument '--modle'"),
    ],
)
def test_a_wrong_search_is_refused_before_any_call(tmp_path: Path, flags: str, cause: str) -> None:
    with chat_server(planted) as model:
        assert cause in search(model, f"{SMALL} --budget 9999 {flags}", tmp_path, status=1).stderr
    assert not model.requests
    assert not (tmp_path / "run").exists()


def test_tuning_a_council_finds_the_setting_that_matters_and_names_the_rest(tmp_path: Path) -> None:
    def council(request: dict) -> str:
        """It churns, so small orders lose less. Nothing that the seats say matters."""
        if role_of(request) != "moderator":
            return json.dumps(VOTE)
        return json.dumps(
            {"target_weight": int(re.findall(r"Day (\d+)", prompt_of(request))[0]) % 2}
        )

    (tmp_path / "value.md").write_text("Is {{ ticker }} cheap on {{ date }} at {{ price }}?")
    (tmp_path / "c.toml").write_text("max_order = 0.1\n[seats.valuation]\nprompt = 'value.md'")
    flags = "--policy council --council c.toml --task sim_null --episodes 2 --steps 6 --text-only"
    flags += " --fee-rate 0.02 --trials 8 --out run"
    with chat_server(council) as model:
        search(model, flags, tmp_path, module="stocker.tune")
        other = search(model, f"{flags} --model tuned", tmp_path, 1, "stocker.tune")
        dated = search(model, f"{flags} --start 2020-01-01", tmp_path, 2, "stocker.tune")
    assert "other models" in other.stderr
    assert "takes no --start" in dated.stderr
    result = read(tmp_path / "run/result.json")
    assert result["parameters"] == {"rounds": 0, "max_confidence": 1.0, "max_order": 0.1}
    assert result["no_difference"] == ["rounds", "max_confidence"]
    tuned = tomllib.loads((tmp_path / "run/council.toml").read_text())
    assert (tuned["max_order"], list(tuned["seats"])) == (0.1, ["valuation"])
