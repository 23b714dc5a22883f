"""What the benchmarks share: loading data sets, and running wick."""

import csv
import gzip
import json
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np

Data = tuple[np.ndarray, np.ndarray]  # vectors, and their class numbers

ROOT = Path(__file__).resolve().parent.parent


def build(folder: str | Path) -> Path:
    """Builds replay from this checkout, and returns its path."""
    path = Path(folder) / "replay"
    subprocess.run(["go", "build", "-o", path, "./cmd/replay"], cwd=ROOT, check=True)
    return path


def replay(binary: Path, *args: object) -> Any:
    """Runs replay, and returns its report."""
    done = subprocess.run([binary, *map(str, args), "--json"], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def load(path: str | Path) -> Data:
    """Returns the vectors and class numbers in an NPZ, a CSV whose last column is the label, or a folder of IDX files."""
    path = Path(path)
    if path.is_dir():

        def read(kind: str, header: int) -> np.ndarray:
            files = [next(path.glob(f"{part}-{kind}*.gz")) for part in ("train", "t10k")]
            return np.concatenate([np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header) for f in files])

        y = read("labels", 8)
        x = read("images", 16).reshape(len(y), -1)
    elif path.suffix == ".csv":
        with path.open(newline="") as file:
            rows = list(csv.reader(file))[1:]
        x, y = np.array([row[:-1] for row in rows], np.float32), np.array([row[-1] for row in rows])
    else:
        arrays = np.load(path)
        x, y = arrays["X"], arrays["y"]
    return x, np.unique(y, return_inverse=True)[1]


def draw(data: Data, rate: float, seed: int, shuffle: bool = True) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns a stream: its vectors, their classes, and the same with -1 where the label is hidden."""
    x, y = data
    random = np.random.default_rng(seed)
    order = random.permutation(len(y))
    if shuffle:
        x, y = x[order], y[order]
    return x, y, np.where(random.random(len(y)) < rate, y, -1)


def load_table(path: Path) -> tuple[Data, list[str] | None]:
    """Is load, but also takes a gzipped CSV of records or text. For that it returns the cells and the header."""
    if path.suffix != ".gz":
        return load(path), None
    with gzip.open(path, "rt", newline="") as file:
        header, *cells = csv.reader(file)
    table = np.array(cells, object)
    return (table[:, :-1], np.unique(table[:, -1], return_inverse=True)[1]), header


def write_stream(folder: Path, x: np.ndarray, given: np.ndarray, header: list[str] | None = None) -> Path:
    """Writes a stream that has only the given labels, and returns its path."""
    labels = np.where(given >= 0, given.astype(str), "")
    if header is None:
        np.savez(folder / "stream.npz", X=x, y=labels)
        return folder / "stream.npz"
    with (folder / "stream.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *np.column_stack([x, labels])])
    return folder / "stream.csv"


def answers(binary: Path, stream: Path, seed: int, *flags: str) -> tuple[np.ndarray, float]:
    """Returns wick's class for each point of a stream, or -1; and the seconds that the whole process took."""
    out, start = stream.with_name("answers.csv"), time.perf_counter()
    replay(binary, stream, "--offline", "--no-shuffle", "--label-rate", 1, "--seed", seed, "--predictions", out, *flags)
    seconds = time.perf_counter() - start
    with out.open(newline="") as file:
        return np.array([int(row["label"] or -1) for row in csv.DictReader(file)]), seconds


def unit_components(x: np.ndarray, fit_on: int) -> np.ndarray:
    """Returns x's unit-length principal components, the features that suit LabelSpreading best."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import normalize

    x = normalize(x.astype(np.float32))
    return normalize(PCA(min(48, x.shape[1]), random_state=0).fit(x[:fit_on]).transform(x))


def write_vw(path: Path, x: np.ndarray, y: np.ndarray) -> None:
    """Writes Vowpal Wabbit's text format. A class below 0 is unlabelled."""
    scale = np.abs(x).max()
    words = None
    if x.dtype == np.uint8:  # formatting each of many pixels would take minutes
        words = np.array([[f"{j}:{v / scale:.3g}" for v in range(256)] for j in range(x.shape[1])], object)
    with open(path, "w") as file:
        for row, label in zip(x, y):
            used = np.flatnonzero(row)
            values = map("%d:%.3g".__mod__, zip(used, row[used] / scale)) if words is None else words[used, row[used]]
            file.write(f"{label + 1 if label >= 0 else ''} | {' '.join(values)}\n")


def run_vw(path: Path, classes: int, answers: Path, *flags: str) -> None:
    """Runs Vowpal Wabbit's own driver on a file, and writes its answers."""
    import vowpalwabbit

    vowpalwabbit.Workspace(arg_list=["-d", str(path), "--oaa", str(classes), "--quiet", "-p", str(answers), *flags]).finish()
