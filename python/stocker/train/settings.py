"""All that decides a training run, and its presets."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from stocker._cli import UserError

TEACHERS = ("balanced", "mock", "filter")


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
    prompts: str = _setting('a folder of prompts, or "short", or "" for the built-in ones')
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
    holds: int = _setting("holds after the order that count in its outcome", least=0, default=5)
    patience: int = _setting(
        "stop after this many steps in which no group's rewards vary", least=1, default=30
    )
    test_source: str = _setting("where the held-out decisions come from", default="sim_easy")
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
        if self.teacher not in TEACHERS:
            raise UserError(f"--teacher must be one of {', '.join(TEACHERS)}")
        if self.sft_steps == self.grpo_steps == 0:
            raise UserError("--sft-steps and --grpo-steps are both 0, so there is nothing to train")
        self.stages()

    def stages(self) -> list[tuple[str, float]]:
        """The curriculum's sources, with shares that add up to 1."""
        try:
            parts = [part.partition(":") for part in self.curriculum.split(",")]
            stages = [(source.strip(), float(share or 1)) for source, _, share in parts]
        except ValueError:
            stages = []
        if not stages or not all(0 < share < math.inf for _, share in stages):
            raise UserError("--curriculum must be like sim_easy:3,sim_hard:2,train:1")
        total = sum(share for _, share in stages)
        return [(source, share / total) for source, share in stages]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


PRESETS = {
    "gemma": Settings(
        model="google/gemma-4-E4B-it",
        cpu=False,
        bf16=True,
        four_bit=True,
        # Its vision and audio towers have layers of these names too, which PEFT cannot adapt.
        target_modules=r".*language_model\..*\.(q_proj|k_proj|v_proj|o_proj)",
        rank=16,
        prompts="",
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
        prompts="short",
        teacher="balanced",
        reasons=False,
        curriculum="sim_easy:16,sim_medium:2,sim_hard:1,train:1",
        choice=4,
        sft_steps=48,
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
