import re
from pathlib import Path

import httpx
import pytest

from harness import VENV_BIN, new_contest, run, serve

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
TASKS = {"stock": "sim_easy", "portfolio": "mandate_easy", "auction": "auction_easy"}


def fuzz(url: str, folder: Path, *, paths: str = ".", examples: int = 30, token: str = "") -> None:
    """Fails for a reply that the document does not allow, on the paths that match."""
    # Without an episode, most routes would answer only 409.
    httpx.post(f"{url}/reset", headers={"X-API-Key": token}).raise_for_status()
    document = httpx.get(f"{url}/openapi.json").json()
    ran = run(
        VENV_BIN / "schemathesis",
        "run",
        f"{url}/openapi.json",
        f"--checks={','.join(CHECKS)}",
        f"--include-path-regex={paths}",
        *([f"--header=X-API-Key: {token}"] if token else []),
        # The stateful phase follows links. The document has none, so it would only guess.
        "--phases=examples,coverage,fuzzing",
        "--seed=1",
        f"--max-examples={examples}",
        "--generation-database=none",
        "--no-color",
        cwd=folder,
    )
    matching = [methods for path, methods in document["paths"].items() if re.search(paths, path)]
    assert int(re.search(r"Tested: (\d+)", ran.stdout)[1]) == sum(map(len, matching))


def of_a_game(game: str) -> dict:
    """The stock game's run has every route, and the others' have those that reach an episode."""
    playing = "^/(reset|step|state|observation|history|council|ohlcv|mcp|contest|leaderboard)$"
    return {} if game == "stock" else {"paths": playing, "examples": 15}


@pytest.mark.parametrize("game", TASKS)
def test_schemathesis_finds_no_reply_outside_the_document(game: str, tmp_path: Path) -> None:
    with serve("--game", game) as url:
        fuzz(url, tmp_path, **of_a_game(game))


@pytest.mark.parametrize("game", TASKS)
def test_nor_does_it_with_an_entrants_token(game: str, tmp_path: Path) -> None:
    token = new_contest(tmp_path / "cup", TASKS[game], ["a"], "--episodes", "10000")["a"]
    with serve("--contest", str(tmp_path / "cup")) as url:
        fuzz(url, tmp_path, token=token, **of_a_game(game) | {"examples": 15})
