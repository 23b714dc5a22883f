"""Times each feature through the interface that users call, on a model and on one ten times its size.

    python bench/width.py

The data is made up: embeddings, and records with text. A row whose time grows half
as much again as the data is marked. It needs pandas and pyarrow.
"""

import argparse
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import common

CLASSES, LABEL_RATE, GROWTH = 30, 0.05, 10


def labels_of(y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.where(random.random(len(y)) < LABEL_RATE, np.char.add("c", y.astype(str)), "")


def embeddings(n: int, folder: Path) -> tuple[pd.DataFrame | np.ndarray, dict[str, Path]]:
    """Returns the points, and a file of them in each format. The first has ids and labels."""
    random = np.random.default_rng(1)
    spread, y = (1 + np.arange(384) / 8) ** -0.5, random.integers(CLASSES, size=n)
    x = ((random.standard_normal((CLASSES, 384))[y] + 2 * random.standard_normal((n, 384))) * spread).astype(np.float32).round(4)
    files = {name: folder / f"points.{name.lower()}" for name in ("NPZ", "NPY", "Parquet", "CSV", "JSONL", "LIBSVM")}
    np.savez(files["NPZ"], X=x, y=labels_of(y, random), id=np.char.add("p", np.arange(n).astype(str)))
    np.save(files["NPY"], x)
    pd.DataFrame({"embedding": list(x)}).to_parquet(files["Parquet"])
    # Text is slow to make, so a part is repeated.
    rows = [[f"{value:.4f}" for value in row] for row in x[:1000].tolist()]
    for name, line in (
        ("CSV", ",".join),
        ("JSONL", lambda row: '{"x":[' + ",".join(row) + "]}"),
        ("LIBSVM", lambda row: "0 " + " ".join(f"{j + 1}:{value}" for j, value in enumerate(row))),
    ):
        files[name].write_text("".join(line(row) + "\n" for row in rows) * (n // len(rows)))
    return x, files


def records(n: int, folder: Path) -> tuple[pd.DataFrame | np.ndarray, dict[str, Path]]:
    random = np.random.default_rng(1)
    y, words = random.integers(CLASSES, size=n), np.array(["".join(random.choice(list("abcdefghiklmnoprstu"), 7)) for _ in range(3000)])
    topical = np.where(random.random((n, 12)) < 0.3, 20 * y[:, None] + random.integers(40, size=(n, 12)), random.zipf(1.3, (n, 12)) % len(words))
    frame = pd.DataFrame(
        {
            "amount": random.lognormal(y % 5).round(2),
            "age": random.integers(18, 90, n),
            "shop": words[(y // 3 + random.integers(4, size=n)) % 50],
            "body": [" ".join(row) for row in words[topical]],
        }
    )
    files = {name: folder / f"points.{name.lower()}" for name in ("CSV", "Parquet", "JSONL")}
    frame.assign(id=[f"p{i}" for i in range(n)], label=labels_of(y, random)).to_csv(files["CSV"], index=False)
    frame.to_parquet(files["Parquet"])
    frame.to_json(files["JSONL"], orient="records", lines=True)
    return frame, files


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


class Service:
    """A learner on a folder and ports of its own."""

    def __init__(self, commands: Path, folder: Path) -> None:
        self.commands, self.folder, self.nats, self.http = commands, folder, free_address(), free_address()
        self.start()

    def start(self) -> None:
        flags = ["--data", str(self.folder / "data"), "--listen", self.nats, "--http", self.http, "--log-level", "error"]
        self.process = subprocess.Popen([str(self.commands / "learner"), *flags])
        while self.process.poll() is None:
            try:
                return self.request("/readyz")
            except urllib.error.URLError:
                time.sleep(0.005)
        raise SystemExit("the learner has stopped")

    def stop(self, how: int = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        self.process.wait()

    def request(self, path: str, body: str | None = None) -> None:
        with urllib.request.urlopen(f"http://{self.http}{path}", body.encode() if body else None) as reply:
            reply.read()

    def run(self, command: str, *args: object) -> None:
        environment = {**os.environ, "NATS_URL": self.nats}
        done = subprocess.run([self.commands / command, *map(str, args)], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            raise SystemExit(done.stderr.decode())


def measure(commands: Path, folder: Path, points: pd.DataFrame | np.ndarray, files: dict[str, Path]) -> dict[str, float]:
    import wick

    service = Service(commands, folder)
    times: dict[str, float] = {}

    def clock(name: str, work: Callable[..., object], *args: object, tries: int = 1) -> None:
        for _ in range(tries):
            start = time.perf_counter()
            work(*args)
            times[name] = min(times.get(name, np.inf), time.perf_counter() - start)

    try:
        learner, first, saved, last = partial(service.run, "learner"), next(iter(files.values())), folder / "model.wick", f"p{len(points) - 1}"
        clock("ingest", service.run, "ingest", first)
        clock("ingest, again", service.run, "ingest", first)
        service.stop(signal.SIGKILL)
        clock("start, after a kill", service.start)
        clock("rebuild", learner, "rebuild")
        for command in ("status", "queries", "suspects", "sources", "export", "export --vectors", f"explain {last}", f"lookup {last}"):
            clock(command.replace(last, "ID"), learner, *command.split(), tries=3)
        for command in ("points --csv", "watch --all --to-end", f"label {last} c1 --source ana", "withdraw ana", "rename c2 other", "erase p7"):
            clock(command.replace(last, "ID"), learner, *command.split())
        for path in ("/api/status", "/api/map", "/api/queries", "/api/suspects", "/api/points?class=c1", "/api/points?class=none", "/metrics"):
            clock(f"GET {path}", service.request, path, tries=3)
        for i in range(5):
            clock("POST /api/labels", service.request, "/api/labels", f'{{"id": "p{100 + i}", "label": "c1"}}')
        clock("save", learner, "save", saved)
        clock("restore", learner, "restore", saved, "--model", "copy")
        clock("predict", learner, "predict", first)
        for name, path_to in files.items():
            clock(f"predict --from, {name}", learner, "predict", path_to, "--from", saved)
        model = wick.Model(f"http://{service.http}")
        clock("Python: answer_one", model.answer_one, points[0] if isinstance(points, np.ndarray) else points.iloc[0].to_dict(), tries=20)
        clock("Python: answer", model.answer, points)
        clock("Python: learn", model.learn, points)
        clock("Python: labels", model.labels)
        clock("stop", service.stop)
        clock("start", service.start)
    finally:
        service.stop(signal.SIGKILL)
    clock("replay --offline", common.replay, commands / "replay", first, "--offline", "--label-rate", 1)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=20_000)
    options = parser.parse_args()
    sys.path.insert(0, str(common.ROOT / "clients/python/src"))
    with tempfile.TemporaryDirectory() as commands:
        subprocess.run(["go", "build", "-o", commands, "./cmd/..."], cwd=common.ROOT, check=True)
        for make in (embeddings, records):
            sizes, times = (options.points, GROWTH * options.points), []
            for n in sizes:
                with tempfile.TemporaryDirectory() as folder:
                    times.append(measure(Path(commands), Path(folder), *make(n, Path(folder))))
            print(f"\n| {make.__name__}, in ms | {sizes[0]:,} | {sizes[1]:,} | |\n|---|---|---|---|")
            for name, small in times[0].items():
                large = times[1][name]
                print(f"| {name} | {1000 * small:.1f} | {1000 * large:.1f} | {'grows faster' if large > 1.5 * GROWTH * small else ''} |", flush=True)


if __name__ == "__main__":
    main()
