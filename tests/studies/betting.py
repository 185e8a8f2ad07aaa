"""The rules of the betting test that is behind `evidence`."""

import numpy as np

LAMBDAS = np.array([1, 2, 4, 8, 16, 32])
MOST_LEVERAGE = 4
ENOUGH = 20


def stakes(gaps: np.ndarray) -> np.ndarray:
    """A row for each gap, and a column for each λ."""
    return LAMBDAS / np.maximum(1, np.outer(gaps, LAMBDAS) / MOST_LEVERAGE)
