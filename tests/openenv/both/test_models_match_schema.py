"""The models keep fields that they do not know, so only this notices when they fall behind."""

from collections.abc import Iterator

import httpx
import pytest
from pydantic import TypeAdapter

from stocker import (
    AuctionAction,
    AuctionObservation,
    AuctionState,
    PortfolioAction,
    PortfolioObservation,
    PortfolioState,
    ResetOptions,
    StockerAction,
    StockerObservation,
    StockerState,
)


@pytest.fixture
def games(http: httpx.Client) -> dict:
    return {
        game: http.get(f"/schema?game={game}").json() for game in http.get("/meta").json()["games"]
    }


def leaves(node: dict, root: dict, path: str = "") -> Iterator[tuple[str, str]]:
    """Each path that a schema describes, with each type or constant that may stand there."""
    if "$ref" in node:
        node = root["$defs"][node["$ref"].rpartition("/")[2]]
    for branch in node.get("anyOf", []) + node.get("oneOf", []):
        yield from leaves(branch, root, path)
    for name, field in node.get("properties", {}).items():
        yield from leaves(field, root, f"{path}.{name}")
    if "items" in node:
        yield from leaves(node["items"], root, f"{path}[]")

    if "enum" in node or "const" in node:
        yield from ((path, repr(value)) for value in node.get("enum") or [node["const"]])
    elif "type" in node:
        kinds = node["type"] if isinstance(node["type"], list) else [node["type"]]
        yield from ((path, kind) for kind in kinds)


def outline(schema: dict) -> set[tuple[str, str]]:
    return set(leaves(schema, schema))


def is_absent_option(name: str, path: str, kind: str) -> bool:
    """The schema lets a reset option be null. The server never sends one; a client omits it."""
    return kind == "null" and (name == "reset_options" or path.startswith(".options."))


@pytest.mark.parametrize(
    ("game", "name", "model"),
    [
        ("stock", "action", StockerAction),
        ("stock", "observation", StockerObservation),
        ("stock", "reset_options", ResetOptions),
        ("stock", "state", StockerState),
        ("portfolio", "action", PortfolioAction),
        ("portfolio", "observation", PortfolioObservation),
        ("portfolio", "reset_options", ResetOptions),
        ("portfolio", "state", PortfolioState),
        ("auction", "action", AuctionAction),
        ("auction", "observation", AuctionObservation),
        ("auction", "state", AuctionState),
    ],
)
def test_the_model_types_all_that_the_schema_has(
    games: dict, game: str, name: str, model: type
) -> None:
    served = {leaf for leaf in outline(games[game][name]) if not is_absent_option(name, *leaf)}

    assert len(served) > 3
    assert served - outline(TypeAdapter(model).json_schema()) == set()


@pytest.mark.parametrize(
    ("game", "name", "model", "from_the_envelope"),
    [
        ("stock", "action", StockerAction, set()),
        ("stock", "observation", StockerObservation, {".done", ".reward"}),
        ("portfolio", "action", PortfolioAction, set()),
        ("portfolio", "observation", PortfolioObservation, {".done", ".reward"}),
        ("auction", "action", AuctionAction, set()),
        ("auction", "observation", AuctionObservation, {".done", ".reward"}),
    ],
)
def test_the_model_has_no_stale_field(
    games: dict, game: str, name: str, model: type, from_the_envelope: set[str]
) -> None:
    typed = {path for path, _ in outline(TypeAdapter(model).json_schema())}

    assert typed - {path for path, _ in outline(games[game][name])} == from_the_envelope
