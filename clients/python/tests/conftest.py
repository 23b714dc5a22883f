"""Real learners for the tests, built from this clone."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

import wick

ROOT = Path(__file__).resolve().parents[3]


class Learner:
    def __init__(self, binary, folder, *flags):
        self.command = [binary, "--data", folder / "data", "--listen", "127.0.0.1:0", "--no-sync", "--lease", "500ms", *flags]
        self.log, self.address = folder / "log", "127.0.0.1:0"
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*self.command, "--http", self.address], stderr=log, env={})
        while "msg=leader" not in (text := self.log.read_text()):
            assert self.process.poll() is None, text
            time.sleep(0.01)
        self.address, self.nats = re.search(r"http://([\d.:]+)", text)[1], re.search(r"nats://[\d.:]+", text)[0]
        self.url = f"http://{self.address}"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *args):
        subprocess.run([self.command[0], "--nats", self.nats, *args], check=True, env={})


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    path = tmp_path_factory.mktemp("bin") / "learner"
    subprocess.run(["go", "build", "-o", path, "./cmd/learner"], cwd=ROOT, check=True)
    return path


@pytest.fixture
def learner(binary, tmp_path, request, monkeypatch):
    for variable in [name for name in os.environ if name.startswith("WICK_")]:
        monkeypatch.delenv(variable)
    learner = Learner(binary, tmp_path, *getattr(request, "param", ()))
    yield learner
    learner.kill()


@pytest.fixture
def model(learner):
    return wick.Model(learner.url)


@pytest.fixture
def manual():
    return (ROOT / "docs/python.md").read_text()
