"""The forms that an agent may take, behind one way of asking it."""

import functools
import inspect
import json
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from stocker._games import Game

Observation = dict[str, Any]


def name_of(agent: object) -> str:
    if isinstance(agent, functools.partial):
        return name_of(agent.func)
    name = getattr(agent, "name", None) or getattr(agent, "__name__", None)
    if not isinstance(name, str):
        return type(agent).__name__
    return "agent" if name == "<lambda>" else name


def _act_of(agent: object) -> object:
    """What is called at each step, or None. Of a class, it is its objects' method."""
    if callable(act := getattr(agent, "act", None)):
        return act
    if inspect.isroutine(agent) or isinstance(agent, functools.partial):
        return agent
    kind = agent if isinstance(agent, type) else type(agent)
    return kind.__call__ if "__call__" in dir(kind) else None


def _owner_of(agent: object) -> object:
    """What holds the agent's state: itself, or the object behind a method or a partial."""
    if isinstance(agent, functools.partial):
        return _owner_of(agent.func)
    return agent.__self__ if inspect.ismethod(agent) else agent


def _reset_of(agent: object) -> Callable[[], object] | None:
    owner = _owner_of(agent)
    reset = getattr(owner, "reset", None)
    return reset if callable(reset) and not isinstance(owner, type) else None


class Agent:
    """A function, an object that is reset before each episode, or a class that is made anew."""

    def __init__(self, given: object) -> None:
        act = _act_of(given)
        if act is None:
            raise TypeError(
                f"an agent is a function, or has a method `act`; {given!r} is neither. "
                "Name a built-in policy with policies=[...]"
            )
        self._given = given
        self._playing: dict[int, object] = {}
        self.is_async = inspect.iscoroutinefunction(act)
        # One object plays all the episodes, and may keep something from one to the next.
        self.is_reused = not (isinstance(given, type) or inspect.isfunction(_owner_of(given)))
        self.needs_reset = _reset_of(given) is not None

    def begin(self, episode: int) -> object:
        """Returns what `reset` did, which may have to be awaited."""
        player = self._given() if isinstance(self._given, type) else self._given
        self._playing[episode] = player
        return reset() if (reset := _reset_of(player)) else None

    def act(self, episode: int, observation: Observation) -> object:
        """Returns its reply, which may have to be awaited."""
        player: Any = self._playing[episode]
        return (
            act(observation)
            if callable(act := getattr(player, "act", None))
            else player(observation)
        )

    def end(self, episode: int) -> None:
        self._playing.pop(episode, None)


def as_action(reply: object, game: Game) -> object:
    """A number is a target weight, and true and false are all in and all out.

    In an auction a number is a price, and None passes.
    """
    if callable(item := getattr(reply, "item", None)) and getattr(reply, "size", 1) == 1:
        reply = item()
    if isinstance(reply, Mapping) and not isinstance(reply.get("notes"), str | None):
        # Notes are only kept, so a NaN or a date in them need not end the run.
        return {**reply, "notes": json.dumps(reply["notes"], default=str)}
    if game == "auction":
        return {"price": reply} if isinstance(reply, Real | None) else reply
    return {"target_weight": float(reply)} if isinstance(reply, Real) else reply
