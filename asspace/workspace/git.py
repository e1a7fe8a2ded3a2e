"""Runs Git, and never lets it change a repository."""

import io
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Final

from asspace.workspace.errors import UsageError
from asspace.workspace.paths import name_from
from asspace.workspace.texts import decode

LOCATING: Final = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
"""The variables that Git sets for a hook. They would mislead it in any other folder, and in a submodule."""
_READ_ONLY: Final = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
"""These stop Git from writing, or from fetching in a partial clone. Older versions know only the last one."""


def run(folder: str, arguments: Iterable[str], variables: Mapping[str, str], lines: Iterable[str] = ()) -> bytes:
    """Runs Git with `lines` as its input, and returns its output. Raises `UsageError` if Git is missing or fails."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in LOCATING}
    environment |= {**_READ_ONLY, **variables}
    # A repository's own configuration could name a program as its file system monitor.
    command, given = ["git", "-c", "core.fsmonitor=", *arguments], b"".join(os.fsencode(f"{line}\n") for line in lines)
    try:
        return subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, check=True).stdout
    except OSError as error:
        raise UsageError(f"git cannot be run: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        complaint = os.fsdecode(error.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise UsageError(f"git says: {complaint}") from error


def ask(folder: str, repository: str, *arguments: str, lines: Iterable[str] = ()) -> bytes | None:
    """As `run`, in a folder of a known repository, but returns None if Git fails."""
    with suppress(UsageError):
        return run(folder, arguments, {"GIT_CEILING_DIRECTORIES": os.path.dirname(repository)}, lines)
    return None


def committed_texts(repository: str, files: Iterable[str]) -> dict[str, str]:
    """The texts of files at HEAD, where a new file is empty. Without a commit, the result has no entries."""
    files = [file for file in files if "\n" not in file and not os.path.islink(file)]
    if not (files and os.path.exists(os.path.join(repository, ".git"))):
        return {}
    names = ["HEAD", *(f"HEAD:{name_from(repository, file)}" for file in files)]
    answers = io.BytesIO(ask(repository, repository, "cat-file", "--batch=%(objectsize)", lines=names) or b"")
    sizes = (answers.readline().strip() for _ in names)
    head, *texts = (decode(answers.read(int(size) + 1)[:-1]) if size.isdigit() else "" for size in sizes)
    return dict(zip(files, texts, strict=True)) if head else {}
