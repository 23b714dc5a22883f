"""Writes made-up tables with the faults of real ones, as NPZ files in a folder.

    python bench/tables.py FOLDER [SEED]
"""

import sys
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.datasets import make_classification

from common import Data

ROWS = 40_000


def skewed(random: Generator, seed: int) -> Data:
    """Classes from 80% to 0.1%; heavy tails; units over eight decades; 22 useless columns and a constant one."""
    x, y = make_classification(
        ROWS, 30, n_informative=6, n_classes=5, weights=[0.8, 0.15, 0.04, 0.009, 0.001], flip_y=0, class_sep=1.5, random_state=seed
    )
    return np.c_[np.sinh(x * random.uniform(0.2, 1.5, 30)) * 10 ** random.uniform(-3, 5, 30), np.ones(ROWS)], y


def rules(random: Generator, _: int) -> Data:
    """Classes set by thresholds on a few of 12 heavy-tailed columns, with no gaps between them."""
    x = random.standard_t(2, (ROWS, 12))
    y = np.select([x[:, 0] > 12, x[:, 1] < -6, (x[:, 2] > 1.5) & (x[:, 3] > 0), x[:, 4] + x[:, 5] > 2.5], [4, 3, 2, 1], 0)
    return x * 10 ** random.uniform(-2, 4, 12), y


def needles(_: Generator, seed: int) -> Data:
    """8 useful columns among 300."""
    return make_classification(
        ROWS, 300, n_informative=8, n_redundant=0, n_classes=4, n_clusters_per_class=1, flip_y=0, class_sep=1.5, random_state=seed
    )


def sensors(random: Generator, _: int) -> Data:
    """Nine integer readings in tight operating modes, with rare spikes; one class holds 80%, the least 0.1%."""
    y = random.choice(6, ROWS, p=[0.8, 0.14, 0.05, 0.006, 0.003, 0.001])
    modes = random.normal(size=(12, 9)) * [10, 1, 10, 1, 20, 1, 10, 20, 20]
    x = modes[random.integers(12, size=ROWS)] + random.normal(size=(ROWS, 9)) * [2, 1, 4, 1, 4, 8, 4, 4, 2]
    x[:, 0] += 50 * (y == 1)
    x[:, 8] += np.select([y == 2, y == 3], [90, 45], 0)
    x[:, 1] += np.select([y == 4, y == 5], [60, -900], 0)
    spikes = random.random((ROWS, 9)) < [0, 0, 0, 0.01, 0, 0.01, 0, 0, 0]
    return np.round(x + spikes * 3000 * random.normal(size=(ROWS, 9))), y


if __name__ == "__main__":
    folder, seed = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1
    folder.mkdir(parents=True, exist_ok=True)
    for make in (skewed, rules, needles, sensors):
        x, y = make(np.random.default_rng(seed), seed)
        np.savez(folder / f"{make.__name__}.npz", X=x.astype(np.float32), y=y)
