"""The environment in the real verifiers, with a real model. Nothing depends on what it samples."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from servers import ROOT, Server, run, serve_local

VENV = ROOT / ".cache/verifiers"
# What the same replies come to without verifiers.
REPLAY = """
import json, sys
from stocker.text import TextEnv
env, (reset, replies) = TextEnv(), json.loads(sys.argv[1])
shown, steps = env.reset(**reset), [env.step(reply) for reply in replies]
shown += [message for step in steps for message in step.messages]
unreadable = sum(step.fault is not None for step in steps)
steps += [] if steps[-1].done else [env.stop()]
print(json.dumps([shown, sum(step.reward for step in steps), unreadable, steps[-1].info]))
"""


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    with serve_local() as server:
        yield server


def evaluate(server: Server, folder: Path, *flags: str) -> dict:
    """By default verifiers calls Prime Intellect's services, and may download uv and a Python."""
    local = {
        "PRIME_RUNS_MODE": "disabled",
        "UV_PYTHON_DOWNLOADS": "never",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LOCAL_KEY": "none",
    }
    command = [
        *(VENV / "bin/vf-eval", "stocker-verifiers", "--no-push", "--no-rich", "-n", "1"),
        *("--model", server.variables["MODEL_NAME"], "--sampling.max-tokens", "16"),
        *(
            "--client.base-url",
            server.variables["API_BASE_URL"],
            "--client.api-key-var",
            "LOCAL_KEY",
        ),
    ]
    ran = run(*command, *flags, cwd=folder, env=os.environ | local)
    assert ran.returncode == 0, ran.stderr
    (traces,) = folder.glob("outputs/*/traces.jsonl")
    (trace,) = json.loads(traces.read_text())["traces"]
    return trace


@pytest.mark.parametrize(
    ("task", "options", "turns", "stops_early"),
    [("sim_easy", {"steps": 3}, 3, False), ("mandate_easy", {"assets": 2}, 2, True)],
)
def test_verifiers_plays_the_chat_and_gets_its_reward(
    server: Server, tmp_path: Path, task: str, options: dict, turns: int, stops_early: bool
) -> None:
    flags = ["--env.taskset.task-id", task, "--env.taskset.options", json.dumps(options)]
    flags += ["--env.player.max-turns", str(turns)] if stops_early else []
    trace = evaluate(server, tmp_path, *flags)

    messages = [node["message"] for node in trace["nodes"]]
    replies = [one.get("content") or "" for one in messages if one["role"] == "assistant"]
    asked = json.dumps([options | {"task_id": task, "seed": 0}, replies])
    shown, reward, unreadable, info = json.loads(
        run(VENV / "bin/python", "-c", REPLAY, asked, cwd=tmp_path).stdout
    )
    assert len(replies) == turns
    sent = [one["content"] for one in messages if one["role"] != "assistant"]
    assert sent[: turns + 1] == [one["content"] for one in shown[: turns + 1]]
    assert trace["rewards"]["money"]["score"] == pytest.approx(reward)
    rubric = {f"rubric_{part}": value for part, value in info.get("rubric", {}).items()}
    metrics = {"unreadable": unreadable, "stopped_early": stops_early, "score": info["score"]}
    assert trace["metrics"] == metrics | rubric
