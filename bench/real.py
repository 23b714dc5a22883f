"""Prints wick's error on real data beside that of the best peer.

    python bench/real.py data/peers.tsv

The table has a row for each data set and label rate, with the columns file, kind,
rate, best and peer; the files lie beside it. Each point is answered, and then its
label is revealed with the chance given. Rows of the kind "stream" keep their order,
and the rest are shuffled. The figure is the error in percent over the second half,
as the mean over the seeds, with an abstention counted as an error.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import common


def error(binary: Path, folder: Path, row: dict[str, str], data: common.Data, seed: int, flags: list[str]) -> float:
    """Returns the error of one run."""
    x, y, given = common.draw(data, float(row["rate"]), seed, shuffle=row["kind"] != "stream")
    answers = common.answers(binary, folder, x, given, seed, *flags)
    return 100 * float(np.mean((answers != y)[len(y) // 2 :]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--binary", type=Path, help="a replay to run, in place of this checkout's")
    options, flags = parser.parse_known_args()
    with options.table.open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] not in ("records", "text")]
    ratios = defaultdict(list)
    print("| Data | Kind | Labels | wick | Best peer | | |\n|" + "---|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        binary = options.binary or common.build(Path(folder))
        for row in rows:
            data, best = common.load(options.table.parent / row["file"]), float(row["best"])
            own = np.mean([error(binary, Path(folder), row, data, seed, flags) for seed in options.seeds])
            ratios[row["kind"]].append(own / best)
            behind = "behind" if own > max(best + 1, 1.03 * best) else ""
            cells = [Path(row["file"]).stem, row["kind"], f"{100 * float(row['rate']):g}%", f"{own:.1f}", row["best"], row["peer"], behind]
            print("|", " | ".join(cells), "|", flush=True)
    for kind, each in ratios.items():
        print(f"\n{kind}: {np.exp(np.mean(np.log(each))):.3f} times the best peer's error, as a geometric mean")


if __name__ == "__main__":
    main()
