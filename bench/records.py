"""Prints wick's error and rate on CSV files of records or text, beside Vowpal Wabbit's.

    python bench/records.py adult-records.csv.gz:0.006 banking77-text.csv.gz:0.05

Each file has a column "label"; one called "text" is read as words. Errors are measured
as in real.py. For the rates, the file is repeated, each time shuffled afresh, and
each program goes from a text file to a file of answers.
"""

import argparse
import csv
import gzip
import re
import tempfile
import time
from pathlib import Path

import numpy as np

import common

Rows = list[dict[str, str]]


def read(path: Path) -> Rows:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def draw(rows: Rows, rate: float, seed: int, repeat: int) -> tuple[Rows, list[str]]:
    """Returns a stream with most labels hidden, and all of its labels."""
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(rows)) for _ in range(repeat)])
    shown = random.random(len(order)) < rate
    return [rows[i] if show else rows[i] | {"label": ""} for i, show in zip(order, shown)], [rows[i]["label"] for i in order]


def error(answers: list[str], truth: list[str]) -> float:
    return 100 * float(np.mean((np.array(answers) != np.array(truth))[len(truth) // 2 :]))


def by_wick(binary: Path, folder: Path, stream: Rows) -> tuple[list[str], float]:
    """Returns the answers and the seconds that they took."""
    with (folder / "stream.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(stream[0]))
        writer.writeheader()
        writer.writerows(stream)
    start = time.perf_counter()
    common.replay(binary, folder / "stream.csv", "--offline", "--no-shuffle", "--label-rate", 1, "--predictions", folder / "wick.csv")
    seconds = time.perf_counter() - start
    return [row["label"] for row in read(folder / "wick.csv")], seconds


def vw_features(name: str, value: str) -> str:
    if name == "text":
        return " ".join(re.findall(r"\w+", value.lower()))
    return f"{name}:{value}" if re.fullmatch(r"-?[\d.]+", value) else f"{name}=" + re.sub(r"[\s:|]", "_", value)


def by_vw(folder: Path, stream: Rows, classes: list[str]) -> tuple[list[str], float]:
    with (folder / "stream.vw").open("w") as file:
        for row in stream:
            label = classes.index(row["label"]) + 1 if row["label"] else ""
            print(label, "|", *(vw_features(name, value) for name, value in row.items() if name != "label"), file=file)
    start = time.perf_counter()
    common.run_vw(folder / "stream.vw", len(classes), folder / "vw.txt")
    seconds = time.perf_counter() - start
    return [classes[int(line) - 1] for line in (folder / "vw.txt").read_text().split()], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", metavar="CSV:RATE")
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3, 4, 5])
    parser.add_argument("--repeat", type=int, default=10, help="for the rates; 0 leaves them out")
    parser.add_argument("--binary", type=Path, help="a replay to run, in place of this checkout's")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        binary = options.binary or common.build(folder)
        for path, _, rate in (argument.rpartition(":") for argument in options.files):
            rows = read(Path(path))
            classes = sorted({row["label"] for row in rows})
            for repeat, seeds in ((1, options.seeds), (options.repeat, [1])):
                runs = []
                for seed in seeds if repeat else []:
                    stream, truth = draw(rows, float(rate), seed, repeat)
                    both = by_wick(binary, folder, stream), by_vw(folder, stream, classes)
                    runs.append([(error(answers, truth), seconds) for answers, seconds in both])
                if runs:
                    (ours, our_time), (theirs, their_time) = np.mean(runs, axis=0)
                    print(
                        f"{Path(path).name} x{repeat}: error {ours:.1f}% against {theirs:.1f}%; "
                        f"{our_time:.2f} s against {their_time:.2f} s, {their_time / our_time:.2f} times its rate",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
