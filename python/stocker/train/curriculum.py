"""A curriculum: sources in order, each with its share, such as `sim_easy:3,sim_hard:1`."""

import math
from itertools import accumulate, pairwise


def shares(curriculum: str) -> list[tuple[str, float]]:
    """They add up to 1."""
    try:
        parts = [part.partition(":") for part in curriculum.split(",")]
        stages = [(source.strip(), float(share or 1)) for source, _, share in parts]
    except ValueError:
        stages = []
    if not stages or not all(0 < share < math.inf for _, share in stages):
        raise ValueError("curriculum must be like sim_easy:3,sim_hard:2,train:1")
    total = sum(share for _, share in stages)
    return [(source, share / total) for source, share in stages]


def counts(curriculum: str, count: int) -> list[tuple[str, int]]:
    """They add up to `count`."""
    sources, parts = zip(*shares(curriculum), strict=True)
    ends = [round(count * share) for share in accumulate(parts, initial=0)]
    return list(zip(sources, (end - start for start, end in pairwise(ends)), strict=True))
