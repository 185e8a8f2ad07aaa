"""What a model council's settings are worth."""

from dataclasses import dataclass
from pathlib import Path

from stocker._councils import write_council
from stocker._runs import Json
from stocker.tune.objective import Objective
from stocker.tune.parameters import Values


@dataclass(frozen=True, kw_only=True)
class CouncilObjective(Objective):
    # The table of the council's file, whose keys the values replace.
    council: Json

    def write(self, values: Values, folder: Path) -> list[str]:
        write_council(folder / "council.toml", self.council | dict(values))
        return ["--council", str(folder / "council.toml")]

    def identity(self) -> Json:
        """Its models, prompts and terms, wherever the flags and the variables took them from."""
        manifest = self.play("train", {}, "manifest.json")
        return {"models": manifest["models"], "options": manifest["spec"]["options"]}
