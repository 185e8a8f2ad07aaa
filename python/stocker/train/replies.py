"""Greedy replies from a model in this process, many at a time."""

import asyncio
import json
from collections.abc import Callable, Sequence
from pathlib import Path

from peft import PeftModel

from stocker._runs import Json
from stocker.train.model import greedy_replies, load_base, load_tokenizer
from stocker.train.settings import Settings

Chat = list[Json]

# Episodes that are played side by side ask within this many seconds of one another.
GATHERING_TIME = 0.02


class Replies:
    """A greedy reply depends on its prompt alone, so no prompt is put to the model twice."""

    def __init__(self, settings: Settings, adapter: Path | None) -> None:
        self._tokenizer = load_tokenizer(settings)
        model = load_base(settings)
        self._model = PeftModel.from_pretrained(model, adapter) if adapter else model
        self._batch = 4 * settings.micro_batch
        self._known: dict[str, str] = {}
        self._waiting: list[Chat] = []

    def to_each(self, chats: Sequence[Chat], max_tokens: int) -> list[str]:
        keys = [json.dumps(chat) for chat in chats]
        # Sorted, the prompts of a batch begin alike.
        new = sorted({key for key in keys if key not in self._known})
        asked = [json.loads(key) for key in new]
        replies = greedy_replies(self._model, self._tokenizer, asked, max_tokens, self._batch)
        self._known.update(zip(new, replies, strict=True))
        return [self._known[key] for key in keys]

    async def to(self, chat: Chat, max_tokens: int) -> str:
        """Waits until nobody else is asking, and then answers for all who have."""
        key, seen = json.dumps(chat), 0
        if key not in self._known:
            self._waiting.append(chat)
        while key not in self._known and seen != len(self._waiting):
            seen = len(self._waiting)
            await asyncio.sleep(GATHERING_TIME)
        if key not in self._known:
            chats, self._waiting = [chat, *self._waiting], []
            self.to_each(chats, max_tokens)
        return self._known[key]


def loader(settings: Settings, run: Path) -> Callable[[str], Replies]:
    """Gives the model of `base`, `sft` or `grpo`. A GPU may hold only the latest."""
    kept: dict[str, Replies] = {}

    def load(stage: str) -> Replies:
        if stage not in kept:
            kept.clear()
            kept[stage] = Replies(settings, None if stage == "base" else run / stage)
        return kept[stage]

    return load
