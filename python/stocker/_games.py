"""Tells the games apart."""

from collections.abc import Mapping
from typing import Literal

Game = Literal["stock", "portfolio", "auction"]


def game_of(observation: Mapping[str, object]) -> Game:
    if "assets" in observation:
        return "portfolio"
    return "auction" if "seat" in observation else "stock"


def game_of_task(task_id: str) -> Game:
    """Of a task that PPO can play. A client's `mandate` tasks are not among those."""
    others: tuple[Game, ...] = ("portfolio", "auction")
    return next((game for game in others if task_id.startswith(game)), "stock")
