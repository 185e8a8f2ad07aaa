"""Starts servers and loads on loopback, and reads their CPU time and memory."""

import contextlib
import ctypes
import http.client
import json
import os
import resource
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("STOCKER_BIN_DIR", HERE.parents[1] / "target/release")).resolve()
STOCKER = BIN / "stocker"
CORES = sorted(os.sched_getaffinity(0))

resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def request(port, path, body=None, session=None):
    """The status and the body. With a body it is a POST."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    with contextlib.closing(connection):
        headers = {"X-Session-Id": session} if session else {}
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


class Server(contextlib.AbstractContextManager):
    """`command` takes the port. A pinned server has the first core, and its load the last."""

    def __init__(self, command, *, pinned=False, memory_cap=None, port=None):
        def confine():
            if pinned:
                os.sched_setaffinity(0, CORES[:1])
            if memory_cap:
                resource.setrlimit(resource.RLIMIT_DATA, (memory_cap, memory_cap))

        self.port, self.pinned = port or free_port(), pinned
        kept = {name: value for name, value in os.environ.items() if name in {"PATH", "HOME"}}
        started = time.perf_counter()
        self.process = psutil.Popen(
            [str(part) for part in command(self.port)],
            env=kept | {"STOCKER_LOG": "warn"},
            preexec_fn=confine,
        )
        while not self._answers():
            if self.process.poll() is not None:
                raise RuntimeError("the server ended at its start")
            time.sleep(0.001)
        self.start_seconds = time.perf_counter() - started

    def _answers(self):
        with contextlib.suppress(ConnectionError):
            return request(self.port, "/health")
        return None

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()

    def cpu_seconds(self):
        """From the process's own clock, since /proc counts only hundredths of a second."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)):
            raise RuntimeError("the server has ended")
        return time.clock_gettime(clock.value)

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def sessions(self):
        lines = request(self.port, "/metrics")[1].decode().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("stocker_sessions "))


def stocker(*flags, **options):
    return Server(lambda port: [STOCKER, "serve", "--port", port, *flags], **options)


def bare(size, **options):
    return Server(lambda port: [BIN / "examples/bare", port, size], **options)


def official(**options):
    return Server(lambda port: [sys.executable, HERE / "official.py", port], **options)


class Load:
    """It has begun when this is made. The keywords are the flags of `load.rs`."""

    def __init__(self, server, *switches, reset=None, **flags):
        flags["reset"] = json.dumps(reset or {})
        command = [BIN / "examples/load", str(server.port), *switches]
        command += [f"--{name}={value}" for name, value in flags.items()]
        self.server = server
        self.process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if server.pinned:
            self.process.cpu_affinity(CORES[-1:])
        if self.process.stdout.readline() != b"ready\n":
            raise RuntimeError("the load could not begin")
        self.cpu_before, self.began = server.cpu_seconds(), time.perf_counter()

    def result(self):
        with self.process:
            figures = json.loads(self.process.stdout.readline())
            if self.server.process.poll() is None:
                spent = self.server.cpu_seconds() - self.cpu_before
                figures["per_cpu_second"] = figures["steps"] / spent
                figures["busy"] = spent / (time.perf_counter() - self.began)
                figures["megabytes"] = self.server.megabytes()
        return figures


def measured(command):
    """The seconds and the peak megabytes that the command took."""
    # A child's peak begins at its parent's size, so its parent is a fresh, small Python.
    launcher = (
        "import resource, subprocess, sys, time\n"
        "started = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
        "usage = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(time.perf_counter() - started, usage.ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", launcher, *command], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    seconds, kibibytes = map(float, done.stdout.split())
    return seconds, kibibytes * 1024 / 1e6


def write_prices(path, stocks, days):
    """Random walks, in the layout of one big download."""
    import numpy as np
    import pandas as pd

    dates, random = pd.bdate_range("2004-01-05", periods=days), np.random.default_rng(0)
    with path.open("w") as file:
        for number in range(stocks):
            close = 50 * np.exp(np.cumsum(random.normal(0, 0.015, days)))
            bars = {"Open": close * 1.001, "High": close * 1.01, "Low": close * 0.99}
            bars |= {"Close": close, "Volume": random.integers(1e5, 1e8, days)}
            table = pd.DataFrame({"Date": dates, "Symbol": f"S{number}"} | bars)
            table.to_csv(file, index=False, float_format="%.6f", header=number == 0)


def unharmed(load):
    figures = load.result()
    assert not figures["errors"], figures
    return (
        f"{figures['steps']:,} steps of other sessions had no error, p99 {figures['p99_ms']:.0f} ms"
    )


def until(holds, seconds=30):
    started = time.perf_counter()
    while not holds():
        assert time.perf_counter() - started < seconds
        time.sleep(0.1)


def opened(port, first_bytes):
    peer = socket.socket()
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    peer.connect(("127.0.0.1", port))
    peer.sendall(first_bytes)
    return peer
