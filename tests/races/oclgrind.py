"""Runs a kernel under Oclgrind, and keeps the verdict on disk."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from races.programs import Launch, Program

# Without optimisation, every access keeps its line.
_OPTIONS = ["--data-races", "--num-threads", "1", "--max-errors", "1000000", "--build-options", "-cl-opt-disable"]


class Verdict(NamedTuple):
    races: set[frozenset[int]]
    """Each race is given by the lines of its two accesses."""
    mismatched: set[int]
    """The barriers at which some work-items waited while others waited at a different one."""
    incomplete: set[int]
    """The barriers at which some work-items waited while others had finished."""
    is_valid: bool
    """No access was out of bounds."""


class Oclgrind:
    def __init__(self, folder: Path) -> None:
        self.folder, self.runs = folder, 0
        folder.mkdir(exist_ok=True)
        version = subprocess.run(["oclgrind-kernel", "--version"], capture_output=True, check=True).stdout
        self._salt = version + Path(__file__).read_bytes()

    def run(self, program: Program, source: str, launch: Launch) -> Verdict:
        """Runs `source`, which is a variant of `program` with the same parameters."""
        simulation = _simulation(program, launch)
        entry = self.folder / hashlib.sha256(self._salt + (source + simulation).encode()).hexdigest()
        if not entry.exists():
            self.runs += 1
            written = entry.with_suffix(f".{os.getpid()}")
            written.write_text(json.dumps(_read(simulate(source, simulation), program.space), default=list))
            written.replace(entry)
        races, mismatched, incomplete, is_valid = json.loads(entry.read_text())
        return Verdict(set(map(frozenset, races)), set(mismatched), set(incomplete), is_valid)


def simulate(source: str, simulation: str, *options: str) -> str:
    """Returns Oclgrind's reports."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "k.cl").write_text(source)
        Path(scratch, "k.sim").write_text(simulation)
        command = ["oclgrind-kernel", *_OPTIONS, *options, "k.sim"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=120)
    if done.returncode or "FATAL ERROR" in done.stderr:
        raise RuntimeError(f"Oclgrind failed on\n{source}\n{simulation}\n{done.stderr[:2000]}")
    return done.stderr


def _simulation(program: Program, launch: Launch) -> str:
    (width, height), items = launch.shape, launch.groups * launch.size
    length = max(items, launch.n)
    room = 32 * max(launch.size, program.shape[0] * program.shape[1])
    buffer = f"<size={room} int>" if program.space == "local" else f"<size={launch.groups * room} fill=0 int>"
    lines = ["k.cl", "k", f"{launch.groups * width} {height} 1", f"{width} {height} 1"]
    lines += [f"<size={4 * length} int> " + " ".join(str(launch.data + 5 * at) for at in range(length))]
    lines += [f"<size={4 * items} fill=0>", *(f"<size=4 int> {each}" for each in (launch.n, launch.m, launch.mode))]
    return "\n".join([*lines, *[buffer] * program.buffer_arguments, ""])


def _read(said: str, space: str) -> Verdict:
    races, mismatched, incomplete, is_valid = set(), set(), set(), True
    for report in re.split(r"\n(?=\S)", said):
        title, lines = report.partition("\n")[0], frozenset(map(int, re.findall(r"At line (\d+)", report)))
        if f"data race at {space}" in title:
            races.add(lines)
        elif "divergence detected" in title:
            (incomplete if "work-items executed barrier" in report else mismatched).update(lines)
        elif title and "data race" not in title:
            is_valid = False
    return Verdict(races, mismatched, incomplete, is_valid)
