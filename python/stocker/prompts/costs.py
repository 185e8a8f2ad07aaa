"""The most calls that a try can take, if none is repeated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from stocker._runs import Json

# These are asked after the votes, so a change to them leaves the votes in the cache.
AFTER_THE_VOTES = {"moderator", "portfolio_moderator", "auction_trader", "memory", "risk_officer"}


@dataclass(frozen=True)
class Costs:
    # On a case that no prompts have been tried on.
    first: int
    # With other prompts on the same case.
    again: int

    @classmethod
    def of(cls, about: Json, size: tuple[int, int], changed: Sequence[str]) -> Self:
        """`size` is a case's steps and stocks, and `changed` the prompts that are searched."""
        procedure, (steps, stocks) = about["procedure"], size
        seats = set() if about["council"]["mock_specialists"] else set(procedure["seats"])
        voters = len(seats)
        revoters = voters if "specialist" in changed else len(seats & set(changed))
        debate = voters * procedure["rounds"]
        votes_again = 0 if AFTER_THE_VOTES.issuperset(changed) else revoters + debate
        officers = 1 + (procedure["has_risk_officer"] and stocks > 0)
        return cls(
            first=steps * (stocks * (voters + debate) + officers),
            again=steps * (stocks * votes_again + officers),
        )

    def of_all(self, cases: int, candidates: int) -> int:
        return cases * (self.first + (candidates - 1) * self.again)
