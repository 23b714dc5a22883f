"""Prints how far wick's own figures can be believed on real data.

    python bench/promises.py data/peers.tsv

The table and the streams are those of real.py. All figures are over the second half
of each stream, against labels that the learner never saw. Flags that are not listed
here, such as --label-noise 0.1 or --label-delay 500, go to replay.

calibration  The mean gap between confidence and precision, in 15 bins.
random       The estimate before each tenth of the stream, against the error on that tenth.
asked        The same after as many labels have been asked for in the first half, against
             the error on the second half; or on the next tenth, for the kind "stream".
0.95 etc.    The precision and the share answered, under --precision.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import common

LEAST_ANSWERED = 0.02  # a run that answers less has no precision to speak of
MANY_LABELS = 500


@dataclass
class Run:
    """The answers to one stream, and replay's report."""

    right: np.ndarray
    answered: np.ndarray
    confidence: np.ndarray
    report: dict[str, Any]


@dataclass
class Check:
    """An estimate beside the error that followed."""

    labels: int
    held: bool
    miss: float
    width: float


class Stream:
    """One seed of a row of the table."""

    def __init__(self, binary: Path, folder: Path, path: Path, row: dict[str, str], seed: int, flags: list[str]) -> None:
        self.binary, self.flags, self.folder = binary, ["--offline", "--no-shuffle", "--seed", seed, *flags], folder
        data, self.header = common.load_table(path)
        self.x, self.y, self.given = common.draw(data, float(row["rate"]), seed, shuffle=row["kind"] != "stream")
        self.half = len(self.y) // 2

    def run(self, given: np.ndarray, *flags: object) -> Run:
        """Replays the stream from a file that has the given labels."""
        path, out = common.write_stream(self.folder, self.x, given, self.header), self.folder / "answers.csv"
        report = common.replay(self.binary, *self.flags, path, "--predictions", out, *flags)
        with out.open(newline="") as file:
            classes, confidence = np.array([(row["label"] or -1, row["confidence"] or 0) for row in csv.DictReader(file)], float).T
        return Run(classes == self.y, classes >= 0, confidence, report)


def calibration_error(run: Run, start: int) -> float:
    """Returns the calibration error of the answers from start on."""
    used = start + np.flatnonzero(run.answered[start:])
    bins = np.minimum(15 * run.confidence[used], 14).astype(int)
    return float(np.abs(np.bincount(bins, run.confidence[used] - run.right[used])).sum() / len(used))


def checks(run: Run, start: int, end: int | None = None) -> Iterator[Check]:
    """Compares each estimate from start on with the error up to the next one, or up to end."""
    curve = run.report["curve"]
    for before, span in pairwise(curve):
        if before["points"] >= start:
            error = 1 - run.right[before["points"] : end or span["points"]].mean()
            e = span.get("estimate") or {"error": np.nan, "low": np.nan, "high": np.nan}
            yield Check(before["labels"], e["low"] <= error <= e["high"], abs(e["error"] - error), e["high"] - e["low"])


def measure(stream: Stream, kind: str, parts: list[str]) -> dict[str, list[Any]]:
    """Returns the results of one stream, by part."""
    found: dict[str, list[Any]] = {}
    for part in parts:
        if part == "random":
            run = stream.run(stream.given, "--label-rate", 1, "--estimates")
            found["calibration"], found[part] = [calibration_error(run, stream.half)], list(checks(run, stream.half))
        elif part == "asked":
            run = stream.run(stream.y, "--ask", np.sum(stream.given >= 0), "--ask-rounds", 10, "--estimates")
            found[part] = [next(checks(run, stream.half, None if kind == "stream" else len(stream.y)))]
        else:
            run = stream.run(stream.given, "--label-rate", 1, "--precision", part)
            answered = run.answered[stream.half :]
            found[part] = [(answered.mean(), run.right[stream.half :].sum() / max(answered.sum(), 1))]
    return found


def summary(part: str, results: list[Any]) -> str:
    """Describes the results of one part."""
    if part == "calibration":
        return f"{np.mean(results):.3f}"
    if part in ("random", "asked"):
        text = f"held {sum(c.held for c in results)}/{len(results)}, width {np.nanmean([c.width for c in results]):.2f}"
        near = [c.miss <= 0.05 for c in results if c.labels >= MANY_LABELS]
        return text + (f", within 0.05 from {MANY_LABELS} labels {sum(near)}/{len(near)}" if near else "")
    precisions = [precision for share, precision in results if share >= LEAST_ANSWERED]
    text = f"answered {np.mean([share for share, _ in results]):.3f}"
    return text + (f", held {sum(p >= float(part) for p in precisions)}/{len(precisions)}, least {min(precisions):.3f}" if precisions else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--parts", nargs="+", default=["random", "asked", "0.9", "0.95", "0.99"], help="random includes calibration")
    parser.add_argument("--kinds", nargs="+", help="the kinds of row to take (default: all)")
    parser.add_argument("--binary", type=Path, help="a replay to run, in place of this checkout's")
    options, flags = parser.parse_known_args()
    with options.table.open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] in (options.kinds or [row["kind"]])]
    totals: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))

    def show(name: str) -> None:
        print(name, *(f"    {part:12}{summary(part, results)}" for part, results in totals[name].items()), sep="\n", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        binary = options.binary or common.build(Path(folder))
        for row in rows:
            name = f"{row['file']} at {row['rate']}"
            for seed in options.seeds:
                stream = Stream(binary, Path(folder), options.table.parent / row["file"], row, seed, flags)
                for part, results in measure(stream, row["kind"], options.parts).items():
                    for group in name, row["kind"], "all":
                        totals[group][part] += results
            show(name)
    for group in *dict.fromkeys(row["kind"] for row in rows), "all":
        show(group)


if __name__ == "__main__":
    main()
