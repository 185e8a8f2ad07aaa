"""What an evaluation found."""

import html
import io
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Result:
    """It holds its files' contents, and so outlives their folder."""

    summary: dict[str, Any]
    """As in `summary.json`."""
    report: str
    """The page `report.html`."""
    _tables: dict[str, bytes] = field(compare=False)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The results of a finished run, whether this package or the command made it."""
        tables = {name: (folder / f"{name}.parquet").read_bytes() for name in ("episodes", "steps")}
        if (positions := folder / "positions.parquet").exists():
            tables["positions"] = positions.read_bytes()
        summary = json.loads((folder / "summary.json").read_bytes())
        return cls(summary, (folder / "report.html").read_text(encoding="utf-8"), tables)

    @cached_property
    def episodes(self) -> "pd.DataFrame":
        """A row for each policy and episode."""
        return self._frame("episodes")

    @cached_property
    def steps(self) -> "pd.DataFrame":
        """A row for each policy, episode and step."""
        return self._frame("steps")

    @cached_property
    def positions(self) -> "pd.DataFrame":
        """In a portfolio, a row for each stock that a step held, traded or voted on."""
        if "positions" not in self._tables:
            raise ValueError("only a portfolio has positions; one stock's are in `steps`")
        return self._frame("positions")

    def _frame(self, name: str) -> "pd.DataFrame":
        try:
            import pandas as pd

            return pd.read_parquet(io.BytesIO(self._tables[name]))
        except ImportError as error:
            raise ImportError(
                f"`{name}` needs pandas and pyarrow; install openenv-stocker[eval]"
            ) from error

    def __repr__(self) -> str:
        warnings = [f"warning: {warning}" for warning in self.summary["warnings"]]
        return "\n".join([self.summary["evaluated"], *warnings, self.summary["conclusion"]])

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's stay apart."""
        style = "width: 100%; height: 48rem; border: 0; resize: vertical; background: Canvas"
        page = html.escape(self.report)
        return (
            f'<iframe sandbox title="Stocker evaluation" style="{style}" srcdoc="{page}"></iframe>'
        )
