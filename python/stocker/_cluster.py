"""Runs calls as Ray tasks, or here. Either way the results come in the order of the calls."""

import os
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from stocker._cli import UserError

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


def _check_listening(address: str) -> None:
    """Ray itself would try a wrong address for minutes. One without a port is left to Ray."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.port:
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UserError(f"Ray at {address} cannot be reached: {error}") from error


@contextmanager
def workers(ray_address: str | None, threads: int | None = None) -> Iterator[Map]:
    """Gives a `map`. Its function should wait for a process, since here it runs in threads."""
    if ray_address is None:
        with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
            yield lambda function, items: list(pool.map(function, items))
        return
    # For these Ray would start a cluster of its own, open to the network.
    if ray_address in ("", "local"):
        raise UserError("--ray takes a running cluster's address; without it, this machine is used")
    _check_listening(ray_address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ModuleNotFoundError as error:
        raise UserError("--ray needs Ray; install openenv-stocker[ray]") from error

    def on_ray(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        task = ray.remote(lambda item: function(item))  # noqa: PLW0108 - Ray takes no partial.
        try:
            return list(ray.get([task.remote(item) for item in items]))
        except ray.exceptions.RayTaskError as error:
            raise UserError(error.cause) from error

    try:
        ray.init(ray_address, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise UserError(f"Ray at {ray_address} cannot be reached: {error}") from error
    try:
        yield on_ray
    finally:
        ray.shutdown()
