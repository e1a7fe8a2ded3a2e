"""What only a real process shows: imports, pipes, signals and terminals."""

import functools
import os
import signal
import subprocess
import sys

import pytest

from asspace.driver.session import LintSession

COMMAND = [sys.executable, "-m", "asspace", "check", "--no-cache"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def on_terminal(*words, **environment):
    import pty

    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **environment}
    subprocess.run([*COMMAND, *words], stdout=theirs, env=environment, timeout=60)
    os.close(theirs)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    return shown


def test_plain_text_imports_no_heavy_library(project):
    project.write({"k.cl": project.FAULTY, "pyproject.toml": "[tool.other]\n"})
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "k.cl"], capture_output=True, text=True)
    assert done.returncode == 1
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "asspace.cli.check" in imported
    assert not imported & {"pydantic", "rich", "pathspec", "tree_sitter", "pygls", "multiprocessing"}


@posix
def test_a_closed_pipe_is_quiet(project):
    project.write({"k.cl": project.FAULTY})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(COMMAND, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix
def test_an_interrupt_is_quiet(project):
    # A shell's background job ignores interrupts, and the command would inherit that.
    restore = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-"], preexec_fn=restore, **pipes) as process:
        # More than a pipe holds, so the command is reading when the write returns.
        process.stdin.write(b" " * (1 << 20))
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


@posix
def test_colour_on_a_terminal_unless_refused(project):
    project.write({"k.cl": project.FAULTY.replace("= g;", "= g; // [red]x[/red] :smile: \x1b]0;title\x07")})
    coloured = on_terminal()
    assert b"\x1b[1;31merror: " in coloured
    assert b"[red]x[/red] :smile: <U+001B>]0;title<U+0007>" in coloured
    assert b"\x1b" not in on_terminal(NO_COLOR="1")


def test_progress_shows_on_a_terminal_only(project, monkeypatch):
    project.write({"a.cl": project.CLEAN, "b.cl": project.CLEAN})
    assert project.check().err == ""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "[1/2] Checking a.cl" in project.check().err
    assert project.check("--quiet").err == ""


def test_an_internal_fault_is_one_line(project, monkeypatch):
    monkeypatch.delenv("ASSPACE_TRACEBACK")
    monkeypatch.setattr(LintSession, "run", lambda *_: 1 / 0)
    status, _, err = project.check()
    assert (status, err.count("\n")) == (2, 1)
    assert "internal fault: ZeroDivisionError" in err
