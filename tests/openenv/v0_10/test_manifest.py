"""openenv.yaml and its runtime plan, read by OpenEnv's own code and held against the server."""

import hashlib
import json
from pathlib import Path

import httpx
import pytest
from openenv.core import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient
from openenv.validation.graders import Subject, runtime
from openenv.validation.manifest import NormalizedManifestV2 as Manifest
from openenv.validation.parsers.openenv_yaml import OpenEnvYamlParser
from openenv.validation.runtime.collector import collect_runtime_evidence
from openenv.validation.runtime.contracts import RuntimeEvidence, load_runtime_plan
from openenv.validation.types import CheckStatus

from harness import ROOT


@pytest.fixture(scope="module")
def manifest() -> Manifest:
    return OpenEnvYamlParser().parse(ROOT)


@pytest.fixture(scope="module")
def evidence(url: str, manifest: Manifest) -> RuntimeEvidence:
    plan = load_runtime_plan(ROOT, manifest.execution)
    timeout = manifest.resources.episode_timeout_s
    return collect_runtime_evidence(url, plan, episode_timeout_s=timeout)


def test_names_the_server(manifest: Manifest, http: httpx.Client) -> None:
    served = http.get("/metadata").json()

    assert (manifest.name, manifest.version) == (served["name"], served["version"])


async def test_declares_the_tools(manifest: Manifest, url: str) -> None:
    async with MCPToolClient(url) as env:
        tools = [tool.name for tool in await env.list_tools()]

    assert manifest.capabilities.declared_tools == tools


def test_declares_a_task_api_whose_tasks_can_be_played(
    manifest: Manifest, http: httpx.Client
) -> None:
    assert manifest.capabilities.task_api
    assert http.get("/list_environments").json() == [manifest.name]
    splits = [split["name"] for split in http.get(f"/{manifest.name}/splits").json()]
    assert splits == ["train", "validation", "test"] == [*manifest.capabilities.declared_task_count]

    for split in splits:
        count = http.post(f"/{manifest.name}/num_tasks", json={"split": split}).json()["num_tasks"]
        assert count == manifest.capabilities.declared_task_count[split]
        last = {"split": split, "index": count - 1}
        task = http.post(f"/{manifest.name}/task", json=last).json()["task"]
        assert http.post("/reset", json=task).json()["info"]["task_id"] == task["task_id"]


def test_pins_the_bundled_dataset(manifest: Manifest) -> None:
    files = [ROOT / "data/manifest.toml", *sorted(ROOT.glob("data/*.parquet"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()

    assert manifest.task_distribution.dataset_version == f"sha256:{digest}"


async def test_rewards_are_clipped_where_it_says(manifest: Manifest, url: str) -> None:
    async with GenericEnvClient(url) as env:
        # No bundled day gains enough to meet the upper bound, so only the lower one is reached.
        await env.reset(fee_rate=0.1, drawdown_weight=10)
        result = await env.step({"target_weight": 1.0})

    assert result.observation["metadata"]["reward_breakdown"]["clipping"] > 0
    assert manifest.reward.range == (result.reward, -result.reward)


def test_the_plan_plays_to_the_end_of_an_episode(evidence: RuntimeEvidence) -> None:
    assert evidence.failure_reason is None
    assert json.loads(evidence.exchanges[-1].response_json)["data"]["done"]


@pytest.mark.parametrize(
    "grader",
    [runtime.RewardWellFormedGrader, runtime.ObservationSchemaGrader, runtime.StateContractGrader],
)
def test_the_plan_passes_the_runtime_graders(
    grader: type, manifest: Manifest, evidence: RuntimeEvidence, tmp_path: Path
) -> None:
    subject = Subject(
        ROOT, manifest, None, running=None, outputs_dir=tmp_path, runtime_evidence=evidence
    )

    result = grader().run(subject)

    assert result.status is CheckStatus.PASS, result.evidence
