"""Prints wick's error on real data beside that of the best peer.

    python bench/real.py data/peers.tsv

The table has a row for each data set and label rate, with the columns file, kind,
rate, best and peer; the files lie beside it. Each point is answered, and then its
label is revealed with the chance given. Rows of the kind "stream" keep their order,
and the rest are shuffled. The figure is the error in percent over the second half,
as the mean over the seeds, with an abstention counted as an error.

With --river, it also times River 0.13's adaptive random forest on the first seed of each table
and stream, with the same labels, against wick's whole process.
"""

import argparse
import csv
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import common


def river_seconds(x: np.ndarray, given: np.ndarray, seed: int) -> float:
    """Returns the time that River's forest takes to answer each point and learn each label."""
    from river import ensemble

    model, rows = ensemble.AdaptiveRandomForestClassifier(seed=seed), [dict(enumerate(row)) for row in x.tolist()]
    start = time.perf_counter()
    for row, label in zip(rows, given.tolist()):
        model.predict_one(row)
        if label >= 0:
            model.learn_one(row, label)
    return time.perf_counter() - start


def measure(binary: Path, folder: Path, row: dict[str, str], options: argparse.Namespace, flags: list[str]) -> tuple[float, float | None]:
    """Returns a row's error and, if that is asked for, wick's rate over River's."""
    (data, header), errors, speed = common.load_table(options.table.parent / row["file"]), [], None
    for seed in options.seeds:
        x, y, given = common.draw(data, float(row["rate"]), seed, shuffle=row["kind"] != "stream")
        answers, seconds = common.answers(binary, common.write_stream(folder, x, given, header), seed, *flags)
        errors.append(100 * np.mean((answers != y)[len(y) // 2 :]))
        if options.river and speed is None and row["kind"] in ("table", "stream"):
            speed = river_seconds(x, given, seed) / seconds
    return float(np.mean(errors)), speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--river", action="store_true")
    parser.add_argument("--binary", type=Path, help="a replay to run, in place of this checkout's")
    options, flags = parser.parse_known_args()
    with options.table.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    ratios, speeds = defaultdict(list), []
    print("| Data | Kind | Labels | wick | Best peer | | |\n|" + "---|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        binary = options.binary or common.build(Path(folder))
        for row in rows:
            (own, speed), best = measure(binary, Path(folder), row, options, flags), float(row["best"])
            ratios[row["kind"]].append(own / best)
            notes = ["behind"] if own > max(best + 1, 1.03 * best) else []
            if speed:
                speeds.append(speed)
                notes.append(f"{speed:.1f} times River's rate")
            cells = [row["file"].partition(".")[0], row["kind"], f"{100 * float(row['rate']):g}%", f"{own:.1f}", row["best"], row["peer"]]
            print("|", " | ".join([*cells, "; ".join(notes)]), "|", flush=True)
    print("\nGeometric means:")
    for kind, each in ratios.items():
        print(f"- {kind}: {statistics.geometric_mean(each):.3f} times the best peer's error")
    if speeds:
        print(f"- {statistics.geometric_mean(speeds):.1f} times River's rate")


if __name__ == "__main__":
    main()
