"""All that decides a training run, and its presets."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from stocker._cli import UserError, parse_options
from stocker._runs import MANIFEST, read_json
from stocker.train.curriculum import shares

TEACHERS = ("balanced", "mock", "filter")
MANDATE = "mandate_"
PROMPTS = ("weight", "in-or-out", "short")
HELD_OUT_SPLITS = ("validation", "test")
PLAYED_BY_EVAL = (
    "a moderator that was trained on a model's votes needs that model for whole episodes; serve "
    "both, and run stocker eval --policy council:ADAPTER"
)
# Of a run's manifest. Version 1 lacks these settings, and its runs had these values.
FORMAT_VERSION = 2
SINCE_VERSION_2: dict[str, Any] = {"test_split": "test", "test_episodes": 0, "vllm": False}
# What only a moderator has a choice of.
ON_MANDATES: dict[str, Any] = {
    "prompts": "",
    "teacher": "compliant",
    "reasons": False,
    "choice": 1,
    "futures": 1,
    "holds": 5,
    "test_decisions": 400,
    "votes_of": "",
}


def _setting(help_text: str, *, least: float | None = None, **default: Any) -> Any:  # noqa: ANN401
    return field(metadata={"help": help_text, "least": least}, **default)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is also a flag. The defaults are those that the presets share."""

    model: str = _setting("the base model, as a Hugging Face id or a folder")
    cpu: bool = _setting("train on the CPU")
    bf16: bool = _setting("compute in bfloat16, which is slow on a CPU that lacks it")
    four_bit: bool = _setting("hold the base model in 4 bits")
    target_modules: str = _setting("a pattern for the layers that LoRA adapts")
    rank: int = _setting("LoRA's rank", least=1)
    prompts: str = _setting(
        f'a folder of prompts, one of {", ".join(PROMPTS)}, or "" for the built-in ones'
    )
    teacher: str = _setting(
        "what the warm-up imitates: mock, filter, or balanced, which teaches only the format"
    )
    reasons: bool = _setting("teach a rationale in the warm-up, and not an empty one")
    curriculum: str = _setting("the sources of GRPO's prompts in order, each with its share")
    choice: int = _setting("draw so many times the prompts, and keep the clearest votes", least=1)
    sft_steps: int = _setting("steps of warm-up", least=0)
    sft_batch: int = _setting("examples in a step of warm-up, on each device", least=1)
    sft_learning_rate: float = _setting("the warm-up's peak", least=0)
    grpo_steps: int = _setting("steps of GRPO", least=0)
    grpo_prompts: int = _setting("prompts in a step of GRPO, on each device", least=1)
    generations: int = _setting("replies to each prompt", least=2)
    grpo_learning_rate: float = _setting("GRPO's peak", least=0)
    kl_weight: float = _setting("the pull back toward the warmed-up model", least=0)
    micro_batch: int = _setting("sequences that go through the model at once", least=1)
    futures: int = _setting("futures of a simulated market that an outcome is the mean of", least=1)
    vllm: bool = _setting("let vLLM write GRPO's replies, on the same GPU", default=False)
    holds: int = _setting("holds after the order that count in its outcome", least=0, default=5)
    patience: int = _setting(
        "stop after this many steps in which no group's rewards vary", least=1, default=30
    )
    test_source: str = _setting("where the held-out decisions come from", default="sim_easy")
    test_split: str = _setting(
        "a simulated source's held-out seeds: validation, or test once the settings are chosen",
        default="validation",
    )
    test_episodes: int = _setting("whole held-out episodes to judge on", least=0, default=500)
    test_decisions: int = _setting("held-out decisions to compare on", least=2, default=400)
    seed: int = _setting("of the examples and of the training", least=0, default=0)
    data: str = _setting("a dataset folder to use instead of the bundled data", default="")
    options: str = _setting(
        "reset options, as JSON, such as the fee; real tasks are masked unless it says otherwise",
        default="{}",
    )
    votes_of: str = _setting("use this model's cached votes instead of the rules'", default="")
    cache_dir: str = _setting("the --cache-dir that those votes are under", default=".")
    text_only: bool = _setting("those votes were made with --text-only", default=False)
    reasoning_effort: str = _setting("the --reasoning-effort of those votes", default="")

    def __post_init__(self) -> None:
        for setting in fields(self):
            least, value = setting.metadata["least"], getattr(self, setting.name)
            if least is not None and not least <= value < math.inf:
                raise UserError(f"{flag(setting.name)} must be {least} or more")
        if self.trains_on_mandates():
            self._check_mandates()
        elif self.teacher not in TEACHERS:
            raise UserError(f"--teacher must be one of {', '.join(TEACHERS)}")
        elif self.test_source.startswith(MANDATE):
            raise UserError(f"a moderator trades one stock, and cannot play {self.test_source}")
        self._check_test()
        if self.vllm and self.cpu:
            raise UserError("--vllm needs a GPU, so it cannot go with --cpu")
        if self.sft_steps == self.grpo_steps == 0:
            raise UserError("--sft-steps and --grpo-steps are both 0, so there is nothing to train")

    def _check_test(self) -> None:
        if self.test_split not in HELD_OUT_SPLITS:
            raise UserError(f"--test-split must be one of {', '.join(HELD_OUT_SPLITS)}")
        if not self.is_tested_in_simulation() and self.test_source not in HELD_OUT_SPLITS:
            raise UserError(
                f"{self.test_source} is not held out; test on a task such as sim_easy, or on "
                "validation or test"
            )
        if self.test_episodes == 1:
            raise UserError("--test-episodes must be 0, or 2 or more")

    def _check_mandates(self) -> None:
        sources = [self.test_source, *(source for source, _ in self.stages())]
        if other := next((one for one in sources if not one.startswith(MANDATE)), None):
            raise UserError(f"a run on mandates cannot play {other}; see --preset mandate")
        if parse_options(self.options).keys() & {"task_id", "split", "seed"}:
            raise UserError("--options cannot choose a market, which might be held out")
        for name, value in ON_MANDATES.items():
            if getattr(self, name) != value:
                raise UserError(f"{flag(name)} does not apply to mandates; see --preset mandate")

    def trains_on_mandates(self) -> bool:
        return any(source.startswith(MANDATE) for source, _ in self.stages())

    def last_stage(self) -> str:
        """The folder of the run's adapter."""
        return "grpo" if self.grpo_steps else "sft"

    def is_tested_in_simulation(self) -> bool:
        return self.test_source.startswith(("sim_", MANDATE))

    def stages(self) -> list[tuple[str, float]]:
        """The curriculum's sources, with shares that add up to 1."""
        try:
            return shares(self.curriculum)
        except ValueError as error:
            raise UserError(f"--{error}") from error


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def stored_settings(run: Path) -> Settings | None:
    """Those of the run in that folder, if it holds one."""
    if not (run / MANIFEST).is_file():
        return None
    stored = SINCE_VERSION_2 | read_json(run / MANIFEST, FORMAT_VERSION).get("run", {})
    known = {setting.name: stored.get(setting.name) for setting in fields(Settings)}
    try:
        return Settings(**{name: value for name, value in known.items() if value is not None})
    except TypeError as error:
        raise UserError(f"{run} holds no run of python -m stocker.train") from error


PRESETS = {
    "gemma": Settings(
        model="google/gemma-4-E4B-it",
        cpu=False,
        bf16=True,
        four_bit=True,
        # Its vision and audio towers have layers of these names too, which PEFT cannot adapt.
        target_modules=r".*language_model\..*\.(q_proj|k_proj|v_proj|o_proj)",
        rank=16,
        prompts="weight",
        teacher="filter",
        reasons=True,
        curriculum="sim_easy:4,sim_medium:3,sim_hard:2,train:1",
        choice=1,
        sft_steps=100,
        sft_batch=8,
        sft_learning_rate=2e-4,
        grpo_steps=1000,
        grpo_prompts=4,
        generations=8,
        grpo_learning_rate=2e-5,
        kl_weight=0.005,
        micro_batch=2,
        futures=8,
    ),
    "cpu": Settings(
        model="HuggingFaceTB/SmolLM2-135M-Instruct",
        cpu=True,
        bf16=False,
        four_bit=False,
        target_modules=r".*\.(q_proj|k_proj|v_proj|o_proj)",
        rank=8,
        prompts="in-or-out",
        teacher="balanced",
        reasons=False,
        curriculum="sim_easy",
        choice=4,
        sft_steps=24,
        sft_batch=6,
        sft_learning_rate=3e-3,
        grpo_steps=170,
        grpo_prompts=4,
        generations=4,
        grpo_learning_rate=7e-4,
        kl_weight=0.012,
        micro_batch=16,
        futures=64,
    ),
}
# With these, the command of a run of version 1 still resumes it.
PRESETS_OF_VERSION_1 = {
    "gemma": replace(PRESETS["gemma"], **SINCE_VERSION_2, prompts=""),
    "cpu": replace(
        PRESETS["cpu"],
        **SINCE_VERSION_2,
        prompts="short",
        curriculum="sim_easy:16,sim_medium:2,sim_hard:1,train:1",
        sft_steps=48,
    ),
}
PRESETS["mandate"] = replace(
    PRESETS["cpu"],
    **ON_MANDATES,
    curriculum="mandate_easy",
    options='{"assets": 2, "steps": 42}',
    sft_steps=70,
    sft_batch=8,
    grpo_steps=50,
    grpo_prompts=2,
    generations=6,
    grpo_learning_rate=3e-4,
    test_source="mandate_easy",
    test_episodes=20,
)
