"""What the three typed clients share: every call gets its own reply, however late that comes."""

import asyncio
import json
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from stocker._openenv import Action, EnvClient

Act = TypeVar("Act", bound=Action)
Seen = TypeVar("Seen")
Kept = TypeVar("Kept")
Message = dict[str, Any]


class _Late(NamedTuple):
    """A step or reset that succeeded after its caller had stopped waiting."""

    request: Message
    reply: Message


class Session(EnvClient[Act, Seen, Kept]):
    """Replies carry no id, so no request is sent while the reply to another is owed.

    After a time-out OpenEnv 0.2 gives the late reply to the next call, and 0.10 closes the socket,
    which ends the episode. This keeps the socket, and the reply for a repeat of the same call.
    """

    # There is no __init__, because OpenEnv reads the constructor's signature to copy a client.
    _socket: ClientConnection | None = None
    _owed: Message | None = None
    _late: _Late | None = None
    _expected_step: int | None = None
    _out_of_step = False

    @cached_property
    def _turn(self) -> asyncio.Lock:
        return asyncio.Lock()

    def _step_payload(self, action: Act) -> Message:
        return action.model_dump(exclude_defaults=True)

    async def _send_and_receive(self, message: Message) -> Message:
        # A copy, which the caller cannot change, and which is known to be JSON.
        request: Message = json.loads(json.dumps(message))
        async with self._turn:
            await self._catch_up(request)
            reply = self._claim(request) or await self._exchange(request)
            if reply["type"] == "error":
                raise self._refusal(reply["data"])
            self._note(request, reply["data"])
            return reply

    async def _open(self) -> ClientConnection:
        await self._ensure_connected()
        assert self._ws is not None
        if self._ws is not self._socket:
            self._socket, self._owed, self._late = self._ws, None, None
        return self._ws

    async def _catch_up(self, waiting: Message) -> None:
        socket = await self._open()
        if (request := self._owed) is None:
            return
        try:
            reply = await self._read(socket)
        except (TimeoutError, ConnectionClosed):
            # In a contest, a reset that was sent twice would use up an episode.
            if waiting["type"] != "reset" or _gist(waiting) == _gist(request):
                raise
            # Another reset needs nothing of the old session, so it is the way out of a dead socket.
            socket.transport.abort()
            self._ws = None
            await self._open()
            return
        # A refusal or a state changed nothing, and may be asked for again.
        if request["type"] != "state" and reply["type"] != "error":
            self._late = _Late(request, reply)

    def _claim(self, request: Message) -> Message | None:
        if self._late is None:
            return None
        if _gist(request) == _gist(self._late.request):
            return self._late.reply
        if request["type"] == "step":
            kind, data = _gist(self._late.request)
            raise RuntimeError(
                f"this step was not sent, because the {kind} that timed out was applied: "
                f"repeat that {kind}, {json.dumps(data)}, to get its result, or start a new episode"
            )
        return None

    async def _exchange(self, request: Message) -> Message:
        socket = await self._open()
        sent = request
        if request["type"] == "step" and self._expected_step is not None:
            own = request["data"].get("metadata") or {}
            metadata = {"expected_step": self._expected_step} | own
            sent = request | {"data": request["data"] | {"metadata": metadata}}
        self._owed = request
        # A server that has hung up may have said why, as a full one does.
        with suppress(ConnectionClosed):
            await socket.send(json.dumps(sent))
        return await self._read(socket)

    async def _read(self, socket: ClientConnection) -> Message:
        try:
            async with asyncio.timeout(self._message_timeout):
                text = await socket.recv()
        except TimeoutError:
            raise TimeoutError(
                f"no reply in {self._message_timeout} s; repeat the call to wait for it again"
            ) from None
        except ConnectionClosed:
            # The next call connects anew, as 0.10 would have it do anyway.
            self._ws = None
            raise
        self._owed = None
        reply: Message = json.loads(text)
        return reply

    def _refusal(self, error: Message) -> RuntimeError:
        text = f"Server error: {error['message']} (code: {error['code']})"
        if error["message"].startswith("expected_step:"):
            self._out_of_step = True
            text += (
                ". This step was not applied, but an earlier try may have been: "
                "call state() to go on from where the episode is, or reset"
            )
        return RuntimeError(text)

    def _note(self, request: Message, data: Message) -> None:
        """Records which step the caller, who is about to be given `data`, will answer next."""
        if request["type"] != "state":
            step = data["observation"]["step_number"]
            self._late = None
        elif self._out_of_step:
            step = data["step_count"] + 1
        else:
            return
        # A step after the end is answered with the last result again, unless it names a step.
        self._expected_step = None if data["done"] else step
        self._out_of_step = False


def _gist(request: Message) -> tuple[str, Message]:
    """What makes two calls the same. Metadata, such as a model's reasoning, moves no money."""
    data = request.get("data", {})
    return request["type"], {name: value for name, value in data.items() if name != "metadata"}
