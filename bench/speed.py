"""Times wick and its peers in turn on the same work, and prints the ratios.

    python bench/speed.py MNIST_FOLDER

Each figure is the best of a few rounds, and within a round every contender runs
once, so that a noisy machine treats them alike.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import common

LABEL_RATE = 0.01


def race(rounds: int, **contenders: Callable[[], Any]) -> tuple[dict[str, float], dict[str, Any]]:
    """Returns each contender's least time in seconds, and what it last returned."""
    times: dict[str, float] = {}
    results = {}
    for _ in range(rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            results[name] = run()
            times[name] = min(times.get(name, np.inf), time.perf_counter() - start)
    return times, results


def row(work: str, peer: str, ours: float, theirs: float, note: str) -> None:
    print(f"| {work} | {ours:.2f} s | {peer} {theirs:.2f} s | {theirs / ours:.2f} | {note} |", flush=True)


def stream(binary: Path, folder: Path, x: np.ndarray, y: np.ndarray, rounds: int) -> None:
    """The whole process, from a file of shifted digits to a file of answers."""
    padded = np.pad(x.reshape(-1, 28, 28), ((0, 0), (1, 1), (1, 1)))
    x = np.concatenate([padded[:, a : a + 28, b : b + 28].reshape(-1, 784) for a in range(3) for b in range(3)])
    random = np.random.default_rng(1)
    order = random.permutation(len(x))
    x, y = x[order], np.tile(y, 9)[order]
    np.savez(folder / "shifted.npz", X=x, y=y)
    common.write_vw(folder / "shifted.vw", x, np.where(random.random(len(y)) < LABEL_RATE, y, -1))
    vw = partial(common.run_vw, folder / "shifted.vw", 10, folder / "vw.txt")
    wick = partial(common.replay, binary, folder / "shifted.npz", "--offline", "--no-shuffle", "--predictions", folder / "wick.csv")
    vw("-c")  # makes its cache, which is not timed
    times, results = race(rounds, wick=wick, online=lambda: wick("--no-rebuild"), text=vw, cached=lambda: vw("-c"))
    theirs = 100 * np.mean((np.loadtxt(folder / "vw.txt", int) - 1 != y)[len(y) // 2 :])
    for name, work in (("wick", "630,000 shifted digits"), ("online", "the same, `--no-rebuild`")):
        note = f"error {100 * results[name]['error_second_half']:.1f}% against {theirs:.1f}%"
        row(work, "Vowpal Wabbit", times[name], min(times["text"], times["cached"]), note)
    times, results = race(1, wick=lambda: wick("--repeat", 10), cached=lambda: vw("-c", "--passes", "10", "--holdout_off"))
    theirs = 100 * np.mean(np.loadtxt(folder / "vw.txt", int)[-5 * len(y) :] - 1 != np.tile(y, 5))
    note = f"error {100 * results['wick']['error_second_half']:.1f}% against {theirs:.1f}%"
    row("the same ten times over", "Vowpal Wabbit", times["wick"], times["cached"], note)


def river(binary: Path, folder: Path, x: np.ndarray, y: np.ndarray) -> None:
    """wick through NATS against River in its own process, which is timed on a part of the stream."""
    from river import linear_model

    model, part = linear_model.SoftmaxRegression(), 7000
    start = time.perf_counter()
    for i in range(part):
        features = {j: x[i, j] / 255 for j in np.flatnonzero(x[i]).tolist()}
        model.predict_one(features)
        if i % round(1 / LABEL_RATE) == 0:
            model.learn_one(features, y[i])
    theirs = (time.perf_counter() - start) * 9 * len(y) / part
    report, offline = (common.replay(binary, folder / "shifted.npz", "--no-shuffle", *flags) for flags in ([], ["--offline"]))
    row("the 630,000 through NATS", "River", report["seconds"], theirs, f"error {100 * report['error_second_half']:.1f}%")
    row("the same", "wick offline", report["seconds"], offline["seconds"], "")


def batch(binary: Path, folder: Path, x: np.ndarray, y: np.ndarray, rounds: int) -> None:
    """The whole process against one fit, whose features are made beforehand."""
    from sklearn.semi_supervised import LabelSpreading

    given = np.where(np.random.default_rng(1).random(len(y)) < LABEL_RATE, y, -1)
    np.savez(folder / "partly.npz", X=x, y=np.where(given >= 0, given.astype(str), ""))
    features = common.unit_components(x, len(x))
    times, results = race(
        rounds,
        wick=lambda: common.replay(binary, "batch", folder / "partly.npz", "--method", "wick", "--predictions", folder / "wick.csv"),
        peer=lambda: LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.9, n_jobs=-1).fit(features, given).transduction_,
    )
    ours = np.genfromtxt(folder / "wick.csv", int, delimiter=",", skip_header=1, usecols=[1], filling_values=-1)
    errors = [100 * np.mean((answers != y)[given < 0]) for answers in (ours, results["peer"])]
    row("`replay batch`, MNIST", "LabelSpreading", times["wick"], times["peer"], f"error {errors[0]:.1f}% against {errors[1]:.1f}%")


def kmeans(folder: Path, x: np.ndarray, rounds: int) -> None:
    import faiss
    from sklearn.cluster import KMeans

    x = np.ascontiguousarray(common.unit_components(x, len(x)), np.float32)
    np.save(folder / "points.npy", x)
    out = subprocess.run(
        ["go", "test", "./bench", "-run", "^$", "-bench", "KMeans", "-benchtime", "1x", "-count", str(rounds)],
        cwd=common.ROOT, env={**os.environ, "WICK_DATA": str(folder / "points.npy")}, capture_output=True, text=True, check=True,
    ).stdout
    seconds, inertia = min((int(ns) / 1e9, float(value)) for ns, value in re.findall(r"(\d+) ns/op\s+([\d.]+) inertia", out))

    def by_faiss() -> Any:
        model = faiss.Kmeans(48, 2048, niter=10, min_points_per_centroid=1)
        return model.train(x)

    times, results = race(rounds, Faiss=by_faiss, **{"scikit-learn": lambda: KMeans(2048, init="random", n_init=1, max_iter=10).fit(x).inertia_})
    peer = min(times, key=times.__getitem__)
    row("k-means, 70,000 × 48 to 2,048", peer, seconds, times[peer], f"inertia {inertia / min(results.values()):.3f} of the lower")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mnist")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    x, y = common.load(options.mnist)
    print("| Work | wick | Peer | Times as fast | |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        binary = common.build(folder)
        stream(binary, folder, x, y, options.rounds)
        river(binary, folder, x, y)
        batch(binary, folder, x, y, options.rounds)
        kmeans(folder, x, options.rounds)


if __name__ == "__main__":
    main()
