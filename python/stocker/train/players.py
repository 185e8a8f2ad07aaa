"""A run's model as an agent of `stocker.evaluate`. Its episodes share the model's batches."""

from pathlib import Path

from stocker import _native
from stocker._runs import Json
from stocker.text import TextView, chat
from stocker.train.mandates import max_tokens
from stocker.train.replies import Replies

# How the notes of a step begin if its reply could not be read. Nothing is traded then.
UNREADABLE = "unreadable: "


def moderator(run: Path, replies: Replies) -> object:
    """The offline rules vote."""
    prompts = run / "prompts"
    council = _native.Moderator(prompts if prompts.is_dir() else None)

    async def act(observation: Json) -> Json:
        question = council.question(observation)
        reply = await replies.to(question["messages"], question["max_tokens"])
        try:
            order = _native.read_order(reply, observation)
        except ValueError:
            return {"side": "hold", "quantity": 0, "notes": UNREADABLE + reply}
        return {"side": order["side"], "quantity": order["quantity"]}

    return act


def manager(replies: Replies) -> object:
    """Of a client's portfolio."""

    class Manager:
        def __init__(self) -> None:
            self._view = TextView("portfolio", stands_alone=True)

        async def act(self, observation: Json) -> Json:
            reply = await replies.to(chat(self._view, observation), max_tokens(observation))
            try:
                return self._view.read(reply, observation)
            except ValueError:
                return {"orders": [], "notes": UNREADABLE + reply}

    return Manager
