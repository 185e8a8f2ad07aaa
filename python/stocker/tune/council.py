"""What a model council's settings are worth."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from stocker._councils import read_council, write_council
from stocker._runs import Json
from stocker.tune.objective import Objective
from stocker.tune.parameters import Values

# Few values, so that trials find each other's answers in the cache. The first is "off".
SETTINGS: dict[str, tuple[float, ...]] = {
    "rounds": (0, 1, 2),
    "max_confidence": (1.0, 0.6, 0.3),
    "max_order": (1.0, 0.5, 0.2),
}


@dataclass(frozen=True, kw_only=True)
class CouncilObjective(Objective):
    # The table of the council's file, whose keys the values replace.
    council: Json
    can_debate: bool = False

    @classmethod
    def open(cls, objective: Objective, path: Path | None) -> tuple[Self, Json]:
        """With its models, prompts and terms, wherever the flags and variables took them from."""
        own = cls(**asdict(objective), council=read_council(path))
        manifest = own.play("train", {}, "manifest.json")
        identity = manifest["models"]["council"]
        has_one_seat = "procedure" in identity and len(identity["procedure"]["seats"]) == 1
        own = replace(own, can_debate=not (identity["mock_specialists"] or has_one_seat))
        return own, {"models": identity, "options": manifest["spec"]["options"]}

    def start(self) -> dict[str, float]:
        """The file's own values of the settings that are searched."""
        names = [name for name in SETTINGS if name != "rounds" or self.can_debate]
        return {name: self.council.get(name, SETTINGS[name][0]) for name in names}

    def write(self, values: Values, folder: Path) -> list[str]:
        write_council(folder / "council.toml", self.council | dict(values))
        return ["--council", str(folder / "council.toml")]
