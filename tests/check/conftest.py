"""A scratch repository, in which the command line runs as it would for a user."""

import io
import json
import sys
from typing import NamedTuple

import pytest

from asspace.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    CLEAN = "kernel void k(global int *g) {\n  global int *p = g;\n  *p = 1;\n}\n"
    FAULTY = "kernel void k(global int *g) {\n  int *p = g;\n  *p = 1;\n}\n"
    """Wrong before OpenCL C 2.0, at 2:8. Its fix gives `CLEAN`."""
    MESSAGE = (
        "initializing '__private int *__private' with an expression of type '__global int *__private' "
        "changes address space of pointer"
    )

    def __init__(self, root, capsys, monkeypatch):
        self.root, self._capsys, self._monkeypatch = root, capsys, monkeypatch

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *words, stdin=""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = main(words)
        captured = self._capsys.readouterr()
        return Done(status, *(stream.decode("utf-8", "surrogateescape") for stream in captured))

    def check(self, *words, stdin=""):
        return self.run("check", "--no-cache", *words, stdin=stdin)

    def report(self, *words, stdin=""):
        return json.loads(self.check("--format", "json", *words, stdin=stdin).out)

    def places(self, *words, stdin=""):
        return [f"{d['file']}:{d['line']}:{d['column']}" for d in self.report(*words, stdin=stdin)["diagnostics"]]

    def files(self, *words):
        return [d["file"] for d in self.report(*words)["diagnostics"]]

    def rules(self, *words):
        return [d["rule"] for d in self.report(*words)["diagnostics"]]


@pytest.fixture
def project(tmp_path, capsysbinary, monkeypatch):
    root = tmp_path / "repository"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    monkeypatch.setenv("ASSPACE_TRACEBACK", "1")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    return Project(root, capsysbinary, monkeypatch)
