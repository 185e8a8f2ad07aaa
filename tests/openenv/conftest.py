import uuid
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest

from harness import ROOT, run, serve


@pytest.fixture(scope="session")
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="session")
def url() -> Iterator[str]:
    """A server with the default settings."""
    with serve() as url:
        yield url


@pytest.fixture(scope="session")
def key() -> str:
    return "a-key-for-tests"


@pytest.fixture(scope="session")
def guarded_url(key: str) -> Iterator[str]:
    with serve(STOCKER_API_KEY=key) as url:
        yield url


@pytest.fixture
def http(url: str) -> Iterator[httpx.Client]:
    """A plain HTTP client with a session of its own."""
    with httpx.Client(base_url=url, headers={"X-Session-Id": uuid.uuid4().hex}) as client:
        yield client


@pytest.fixture(scope="session")
def schemas(url: str) -> dict:
    return httpx.get(f"{url}/schema").json()


@pytest.fixture(scope="session")
def export(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An export of HEAD, without uncommitted changes. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("export")
    run(ROOT / "scripts/export-space.sh", folder)
    return folder
