"""Prints wick's error on streams beside that of its peers.

    python bench/accuracy.py mnist/:0.01 satellite.csv:0.02 ...

Each argument is a data set and the share of its labels that is revealed. The
figure is the error in percent over the second half of the shuffled stream, as
the mean over the seeds. Every learner gets the same order and the same labels.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

import common

# For each peer, the best of its settings is reported.
SUPERVISED = {
    "nearest label": [lambda: KNeighborsClassifier(1)],
    "SVC": [lambda: SVC(C=10), lambda: make_pipeline(StandardScaler(), SVC(C=10))],
    "logistic": [lambda: LogisticRegression(C=100), lambda: make_pipeline(StandardScaler(), LogisticRegression())],
    "extra trees": [lambda: ExtraTreesClassifier(100, random_state=0)],
}
ALL_LABELS = {"5 nearest": [lambda: KNeighborsClassifier(5)]}


def refitted(make: Callable[[], Any], x: np.ndarray, given: np.ndarray, refits: int, unlabelled: bool = False) -> np.ndarray:
    """Answers the second half in equal parts, each by a fit to all that came before it."""
    edges = np.linspace(len(x) // 2, len(x), refits + 1).astype(int)
    answers = []
    for start, end in pairwise(edges):
        known = np.arange(start) if unlabelled else np.flatnonzero(given[:start] >= 0)
        answers.append(make().fit(x[known], given[known]).predict(x[start:end]))
    return np.concatenate(answers)


def by_vw(folder: Path, x: np.ndarray, given: np.ndarray) -> np.ndarray:
    common.write_vw(folder / "stream.vw", x, given)
    common.run_vw(folder / "stream.vw", given.max() + 1, folder / "answers.txt")
    return np.loadtxt(folder / "answers.txt", int)[len(x) // 2 :] - 1


def errors(binary: Path, folder: Path, x: np.ndarray, y: np.ndarray, rate: float, seed: int, options: argparse.Namespace) -> dict[str, list[float]]:
    """Returns each learner's errors on one stream, one for each of its settings."""
    x, y, given = common.draw((x, y), rate, seed)
    answers = {"wick": [common.answers(binary, common.write_stream(folder, x, given), seed)[0][len(y) // 2 :]]}
    if not options.no_peers:
        x = x.astype(np.float32)
        x /= np.abs(x).max()
        for name, settings in (SUPERVISED if rate < 1 else ALL_LABELS).items():
            answers[name] = [refitted(make, x, given, options.refits) for make in settings]
        if rate < 1:
            features = common.unit_components(x, len(x) // 2)
            spreading = lambda: LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.9)
            answers["LabelSpreading"] = [refitted(spreading, features, given, 4, unlabelled=True)]
            answers["Vowpal Wabbit"] = [by_vw(folder, x, given)]
    return {name: [100 * np.mean(a != y[len(y) // 2 :]) for a in each] for name, each in answers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("streams", nargs="+", metavar="DATA:RATE")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--refits", type=int, default=25, help="of each supervised peer, in the second half")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        binary = common.build(folder)
        heading: list[str] = []
        for stream in options.streams:
            path, rate = stream.rsplit(":", 1)
            x, y = common.load(path)
            runs = [errors(binary, Path(folder), x, y, float(rate), seed, options) for seed in options.seeds]
            if heading != list(runs[0]):
                heading = list(runs[0])
                print("\n| Stream | Labels |", " | ".join(heading), "|\n|" + "---|" * (2 + len(heading)))
            best = [np.mean([run[name] for run in runs], axis=0).min() for name in heading]
            print(f"| {Path(path).stem} | {100 * float(rate):g}% |", " | ".join(f"{e:.1f}" for e in best), "|", flush=True)


if __name__ == "__main__":
    main()
