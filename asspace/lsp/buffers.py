"""The editor's open files: what the last check of each found, and whether that still holds.

A check goes stale when its buffer changes, or anything that it read or looked for: a header, open or not, or the
configuration. Files on disk are watched by their time stamps, since not every editor will watch them for a server.

A file whose check is slow, such as a header of many kernels, first gets a preview. The whole check follows in the
background, so the clock decides only when findings appear.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from asspace.driver.run import LintRun, Progress
from asspace.driver.session import LintSession
from asspace.lsp.background import BackgroundCheck, Interrupted, until
from asspace.lsp.translation import Mark, Translator, failure, offset_of
from asspace.report.outcome import conclude
from asspace.workspace.config import FILE_NAMES
from asspace.workspace.errors import UsageError
from asspace.workspace.ignores import ancestors
from asspace.workspace.texts import Texts

_Stamp = tuple[int, int, int] | None
_PATIENCE = 0.3
"""Seconds after which a check counts as slow."""


class _Check(NamedTuple):
    marks: Sequence[Mark] = ()
    stamps: Mapping[str, _Stamp] = {}
    """The stamps of the files on which the marks depend."""
    is_preview: bool = False


class Buffers:
    def __init__(self) -> None:
        self.uris: dict[str, str] = {}
        """The URI of each open file, by its absolute path."""
        self.stale: list[str] = []
        """The open files that need a check, the most urgent last."""
        self._session = LintSession(processes=1)
        self._checks: dict[str, _Check] = {}
        self._slow: set[str] = set()
        self._surveyed: dict[str, _Stamp] = {}
        """The stamps of the files and folders that searches of the project have seen."""
        self._background: tuple[str, BackgroundCheck[_Check]] | None = None

    @property
    def session(self) -> LintSession:
        """The session. Getting it stops any background check, which cannot share it."""
        if self._background:
            self._background[1].stop()
            self._background = None
        return self._session

    @property
    def has_previews(self) -> bool:
        return any(check.is_preview for check in self._checks.values())

    def edit(self, file: str, uri: str, text: str, language_id: str) -> None:
        session = self.session
        old = Texts(session.overlay).get(file)
        self.uris[file] = uri
        session.language_ids[file] = language_id
        session.overlay[file] = text
        self._notice_text(file, old, text)
        self.stale = [*(other for other in self.stale if other != file), file]

    def close(self, file: str) -> set[str]:
        """Forgets a closed buffer, and returns the files whose marks may have changed."""
        session = self.session
        del self.uris[file], session.language_ids[file]
        old = session.overlay.pop(file)
        marks = self._checks.pop(file, _Check()).marks
        self.stale = [other for other in self.stale if other != file]
        self._slow.discard(file)
        session.survey.forget(file)
        self._notice_text(file, old, Texts({}).get(file))
        return {file, *(mark.file for mark in marks)}

    def notice_save(self) -> None:
        """Marks every buffer as stale, since a save can make a missing header appear or change what includes one."""
        self.session.survey.listings.clear()
        self._invalidate(self.uris)

    def notice_changes_on_disk(self) -> None:
        if changed := self._changed(self._surveyed):
            for path in changed:
                self._surveyed[path] = _stamp(path)
                self.session.survey.forget(path)
            self._invalidate(self.uris)
        for file, check in self._checks.items():
            if file not in self.stale and self._changed(check.stamps):
                self.session.survey.listings.clear()
                self._invalidate([file])

    def check(self, file: str, codec: PositionCodec) -> set[str]:
        """Checks a stale buffer, or previews a slow one, and returns the files whose marks may have changed."""
        self.stale.remove(file)
        session = self.session
        if file not in self._slow:
            with suppress(Interrupted):
                return self._store(file, self._check(file, codec, lambda: session.check_buffer(file, until(_PATIENCE))))
        self._slow.add(file)
        return self._store(file, self._check(file, codec, lambda: session.preview(file), is_preview=True))

    def complete_previews(self, codec: PositionCodec) -> set[str]:
        """Starts the whole check of a file or takes its result, and returns the files whose marks may have changed."""
        if not self._background:
            file = next(file for file, check in self._checks.items() if check.is_preview)

            def check(progress: Progress) -> _Check:
                return self._check(file, codec, lambda: self._session.check_buffer(file, progress))

            self._background = file, BackgroundCheck(check)
        file, background = self._background
        if not background.future.done():
            return set()
        self._background, self._checks[file] = None, self._checks[file]._replace(is_preview=False)
        return self._store(file, background.future.result())

    def _check(self, file: str, codec: PositionCodec, start: Callable[[], LintRun], is_preview: bool = False) -> _Check:
        # Take the stamps first, so that a change during the check is noticed.
        stamps = {path: _stamp(path) for path in (*self._checks.get(file, _Check()).stamps, *_config_paths(file))}
        try:
            run = start()
            outcome = conclude(run, partial=is_preview)
        except UsageError as error:
            stamps |= {path: _stamp(path) for path in self._session.consulted - stamps.keys()}
            return _Check([failure(file, str(error))], stamps)
        marks = list(Translator(outcome, codec, self.uris).marks(file))
        consulted = {*run.texts.consulted, run.configs.settings(file).baseline, *_config_paths(file)} - {""}
        read = consulted.union(map(run.texts.real_path, (file, *outcome.included)))
        return _Check(marks, {path: stamps[path] if path in stamps else _stamp(path) for path in read}, is_preview)

    def _store(self, file: str, check: _Check) -> set[str]:
        old, self._checks[file] = self._checks.get(file, _Check()), check
        self._surveyed |= {path: _stamp(path) for path in self._session.survey.watched - self._surveyed.keys()}
        return {file, *(mark.file for mark in (*old.marks, *check.marks))}

    def _changed(self, stamps: Mapping[str, _Stamp]) -> list[str]:
        return [path for path, stamp in stamps.items() if path not in self.uris and _stamp(path) != stamp]

    def marks(self, file: str) -> list[Mark]:
        """A file's marks without duplicates. If it is open, stale checks are left out: their positions may be old."""
        current = (check for owner, check in self._checks.items() if owner not in self.stale or file not in self.uris)
        marks = (mark for check in current for mark in check.marks if mark.file == file)
        return list({(str(mark.diagnostic.range), mark.diagnostic.message): mark for mark in marks}.values())

    def describe(self, file: str, position: types.Position, codec: PositionCodec) -> tuple[str, ...]:
        try:
            return self.session.hover(file, offset_of(position, self._session.overlay[file], codec))
        except UsageError:
            return ()

    def _notice_text(self, changed: str, old: str, new: str) -> None:
        """Marks as stale the checks that read an edited file, or all of them if a project search is affected."""
        if old != new and self._session.survey.tells_apart(changed, old, new):
            self._invalidate(self.uris)
        names = changed, os.path.realpath(changed)
        self._invalidate(file for file, check in self._checks.items() if any(name in check.stamps for name in names))

    def _invalidate(self, files: Iterable[str]) -> None:
        self.stale[:0] = [file for file in files if file not in self.stale]


def _config_paths(file: str) -> Iterator[str]:
    """Each place where the file's configuration may be."""
    for folder in ancestors(os.path.dirname(file)):
        yield from (os.path.join(folder, name) for name in FILE_NAMES)


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
