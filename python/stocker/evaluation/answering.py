"""Answers an evaluation's questions: on the calling thread, on others, or on an event loop."""

import asyncio
import functools
import inspect
import os
import threading
from collections.abc import Awaitable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager
from queue import SimpleQueue

from stocker._games import game_of
from stocker._native import Evaluation, Question
from stocker.evaluation.agents import Agent, Observation, as_action


@functools.cache
def _event_loop(_process: int) -> asyncio.AbstractEventLoop:
    """A notebook's own loop waits for the cell. This one lasts, for clients are bound to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="stocker-agents", daemon=True).start()
    return loop


async def _awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value


class Answering:
    def __init__(self, agents: Mapping[str, Agent], concurrency: int) -> None:
        self._agents = agents
        self._most_threads = concurrency if concurrency > 1 else 0
        self._threads = 0
        self._waiting: SimpleQueue[tuple[Question, Observation] | None] = SimpleQueue()
        self._under_way: set[Future[object]] = set()
        # The first error of each agent that had one.
        self.errors: dict[str, BaseException] = {}

    def take(self, question: Question) -> None:
        agent, observation = self._agents[question.agent], question.observation
        if observation is None:
            agent.end(question.episode)
        elif agent.is_async:
            self._start(self._answer_async(question, observation))
        elif self._most_threads:
            self._waiting.put((question, observation))
            if self._threads < self._most_threads and observation["step_number"] == 1:
                # The threads of a `ThreadPoolExecutor` would keep the process alive after Ctrl-C.
                threading.Thread(target=self._work, daemon=True).start()
                self._threads += 1
        else:
            self._answer(question, observation)

    def close(self) -> None:
        for future in self._under_way.copy():
            future.cancel()
        for _ in range(self._threads):
            self._waiting.put(None)

    def _work(self) -> None:
        while turn := self._waiting.get():
            self._answer(*turn)

    def _answer(self, question: Question, observation: Observation) -> None:
        agent, game = self._agents[question.agent], game_of(observation)
        with self._reporting(question):
            if observation["step_number"] == 1:
                self._settled(agent.begin(question.episode))
            question.answer(
                as_action(self._settled(agent.act(question.episode, observation)), game)
            )

    async def _answer_async(self, question: Question, observation: Observation) -> None:
        agent, game = self._agents[question.agent], game_of(observation)
        with self._reporting(question):
            if observation["step_number"] == 1:
                await _awaited(agent.begin(question.episode))
            reply = await _awaited(agent.act(question.episode, observation))
            question.answer(as_action(reply, game))

    def _settled(self, value: object) -> object:
        """A plain function may return a coroutine, as a lambda around an async one does."""
        return self._start(value).result() if inspect.isawaitable(value) else value

    def _start(self, work: Awaitable[object]) -> Future[object]:
        future = asyncio.run_coroutine_threadsafe(_awaited(work), _event_loop(os.getpid()))
        self._under_way.add(future)
        future.add_done_callback(self._under_way.discard)
        return future

    @contextmanager
    def _reporting(self, question: Question) -> Iterator[None]:
        """Whatever an agent raises, its question is answered, or the run would wait for ever."""
        try:
            yield
        except BaseException as error:
            is_for_the_caller = threading.current_thread() is threading.main_thread()
            if is_for_the_caller and not isinstance(error, Exception):
                raise
            self.errors.setdefault(question.agent, error)
            question.fail(f"raised {type(error).__name__}: {error}")


def answer_all(run: Evaluation, agents: Mapping[str, Agent], concurrency: int) -> int:
    """Returns how many episodes had been begun before. If every agent raises, so does this."""
    with closing(Answering(agents, concurrency)) as answering, closing(run):
        while question := run.next_question():
            answering.take(question)
        try:
            resumed = run.result()
        except ValueError as refusal:
            if not answering.errors:
                raise
            error = next(iter(answering.errors.values()))
            error.add_note(str(refusal))
        else:
            if len(answering.errors) < len(agents) or not agents:
                return resumed
            error = next(iter(answering.errors.values()))
    raise error
