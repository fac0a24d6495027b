"""Timing, and the rows of the table."""

import json
import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from captionist.pipeline import paths
from captionist.pipeline.params import read_data_path
from captionist.storage.files import read_json
from captionist.text.cleaning import targets_of

PEERS = Path(__file__).parent / "peers"
CAPTIONIST = (str(Path(sys.executable).with_name("captionist")),)
REPRO = (sys.executable, "-m", "dvc", "repro")


@dataclass(frozen=True)
class Setting:
    project: Path
    peers: Path
    scratch: Path

    def dataset(self) -> Path:
        return paths.dataset_folder(read_data_path(self.project), self.project)

    def images(self, count: int | None = None) -> list[Path]:
        root = self.dataset()
        return [root / name for name in read_json(self.project / paths.IMAGES)][:count]

    def training_texts(self) -> list[str]:
        cleaned, splits = read_json(self.project / paths.CLEANED), read_json(self.project / paths.SPLITS)
        return [text for texts in targets_of(cleaned, splits["train"]).values() for text in texts]

    def peer(self, script: str, *arguments: str | Path) -> Any:
        """The JSON that a script prints, run in the peers' own environment."""
        if not self.peers.exists():
            venv.create(self.peers, with_pip=True)
            subprocess.run([self.peers / "bin/pip", "install", "-q", "-r", PEERS / "requirements.txt"], check=True)
        command = [self.peers / "bin/python", PEERS / script, *arguments]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout or "null")


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float = 0
    notes: str = ""

    def __str__(self) -> str:
        theirs = f"{_show(self.peer_seconds)} | {self.peer_seconds / self.seconds:.2f}×" if self.peer else " | "
        return f"| {self.work} | {_show(self.seconds)} | {self.peer} | {theirs} | {self.notes} |"


def _show(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def timed(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def process(
    *command: str | Path, cwd: Path, repeats: int = 1, env: Mapping[str, str] | None = None
) -> tuple[float, str]:
    """A whole process's best time, and its peak memory."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        # Through a small parent: a child's peak counts the memory of the process that it was forked from.
        child = subprocess.run(
            [sys.executable, "-S", "-c", _PEAK, *command],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        if child.returncode:
            sys.exit(child.stderr)
        results.append((time.perf_counter() - start, int(child.stdout)))
    seconds, peak = min(results)
    return seconds, f"{peak / (2**20 if sys.platform == 'darwin' else 2**10):,.0f} MB"


@contextmanager
def serving(*arguments: str | Path, cwd: Path) -> Iterator[tuple[str, int]]:
    """Run a command that serves, and yield its address and its process id."""
    command = [*CAPTIONIST, *arguments, "--port", "0"]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1], server.pid
        finally:
            server.kill()


_PEAK = f"""
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=open({os.devnull!r}, "w"), check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
