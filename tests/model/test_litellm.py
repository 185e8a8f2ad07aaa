"""The council through a real LiteLLM proxy, in front of a real Ollama."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from servers import MODEL, PATIENCE_SECONDS, ROOT, Server, free_port, is_listening, serve_local

LITELLM = ROOT / ".cache/litellm/bin/litellm"
KEY = "sk-loopback-only-0123456789abcdef"
# By default it downloads each of these lists, and reads settings from any .env that it finds.
LISTS = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)
OFFLINE = {f"LITELLM_LOCAL_{name}": "True" for name in LISTS} | {
    "LITELLM_TELEMETRY_DISABLED": "True",
    "LITELLM_MODE": "PRODUCTION",
    "HF_HUB_OFFLINE": "1",
}


@pytest.fixture(scope="module")
def ollama() -> Iterator[Server]:
    with serve_local() as server:
        yield server


@contextmanager
def proxy(ollama: Server, folder: Path, name: str, model: str) -> Iterator[Server]:
    """`ollama`, with the variables that reach it through one route of a proxy."""
    port, upstream = free_port(), f"http://127.0.0.1:{ollama.port}"
    config = {
        "model_list": [{"model_name": name, "litellm_params": {"model": model}}],
        "litellm_settings": {"disable_hf_tokenizer_download": True},
        "general_settings": {"master_key": KEY},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [LITELLM, "--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
    env = OFFLINE | {"OLLAMA_API_BASE": upstream, "HOME": str(folder)}
    log = folder / "litellm.log"
    with (
        log.open("w") as lines,
        subprocess.Popen(command, cwd=folder, env=env, stdout=lines, stderr=lines) as process,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not is_listening(port):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield replace(ollama, variables={"API_BASE_URL": f"http://127.0.0.1:{port}"})
        finally:
            process.terminate()


@pytest.mark.parametrize(
    ("route", "model", "name"),
    [
        ("small", f"ollama_chat/{MODEL}", "small"),
        ("local/*", "ollama_chat/*", f"local/{MODEL}"),
    ],
)
def test_the_council_plays_through_a_route(
    ollama: Server, tmp_path: Path, route: str, model: str, name: str
) -> None:
    with proxy(ollama, tmp_path, route, model) as server:
        options = ("--steps", "1", "--trace", "trace.jsonl")
        played = server.play(tmp_path, *options, MODEL_NAME=name, API_KEY=KEY)
        wrong = server.play(tmp_path, "--steps", "1", MODEL_NAME="absent", API_KEY=KEY)
    assert played.returncode == 0, played.stderr
    assert "refuses" not in played.stderr
    (council,) = (line for line in played.stdout.splitlines() if line.startswith("[COUNCIL]"))
    votes = json.loads(council.split("payload=", 1)[1])["votes"]
    # A few may abstain: a reply can be cut off, or stray where llama.cpp leaves a range open.
    assert sum(not vote.get("abstained") for vote in votes) >= 4
    assert KEY not in (tmp_path / "trace.jsonl").read_text()
    assert wrong.returncode == 1
    assert 'does not serve "absent"; it serves: ' in wrong.stderr
