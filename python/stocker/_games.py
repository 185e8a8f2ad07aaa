"""Tells the games apart."""

from collections.abc import Mapping
from typing import Literal

Game = Literal["stock", "portfolio", "auction"]


def game_of(observation: Mapping[str, object]) -> Game:
    if "assets" in observation:
        return "portfolio"
    return "auction" if "seat" in observation else "stock"


def game_named(text: str) -> Game:
    """Of a task's id or a class's name. The stock game's begin with no game's name."""
    others: tuple[Game, ...] = ("portfolio", "auction")
    return next((game for game in others if text.lower().startswith(game)), "stock")
