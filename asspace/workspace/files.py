"""The files of one run: each is read once, and each include is looked for once."""

import os
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, count, filterfalse
from typing import TypeAlias

from asspace.model.diagnostics import Gap, Span
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.preprocess import limits
from asspace.preprocess.includes import Lookup
from asspace.preprocess.limits import Refusal
from asspace.preprocess.macros import Macro, MacroParser
from asspace.preprocess.text import Text
from asspace.workspace import discovery
from asspace.workspace.definitions import Definitions
from asspace.workspace.embedded import unwrap
from asspace.workspace.texts import Texts, encode

Dependencies: TypeAlias = dict[str, str | None]
"""The disk state behind a result: each path read with its digest, and each `Lookup` with the path it found.

The fields of a lookup are joined with NULs, so that the whole is plain JSON. A question that starts with a NUL asks
for the sources that may define a function.
"""

_TEXTS_KEPT = 128
_MACROS_KEPT = 8192


def ensure_text(source: Source) -> None:
    """Raises a `Refusal` if the source is too large, or is not text."""
    at, text = Span(source.file, 0, 0), source.text
    if len(text) > limits.FILE_BYTES or (len(text) > limits.FILE_BYTES // 4 and len(encode(text)) > limits.FILE_BYTES):
        raise limits.exceeded(at, f"it is larger than {limits.FILE_BYTES >> 20} MiB")
    if "\0" in text:
        reason = "the file has a NUL byte, so it is probably UTF-16 or binary"
        raise Refusal(at, "not text", reason, "Save the file as UTF-8.")


def digest(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]


class Files:
    """Sources and headers, ready for the preprocessor."""

    def __init__(self, texts: Texts | None = None) -> None:
        self.texts = texts or Texts({})
        self.header = cache(self._header)
        self.scanned = lru_cache(maxsize=_TEXTS_KEPT)(Text)
        self.parse_macro = lru_cache(maxsize=_MACROS_KEPT)(Macro)
        self.state = cache(self._state)
        self.identity = self.texts.real_path
        self.exists = cache(self.texts.exists)
        self.join = cache(self._join)
        self.by_name = cache(self._index)
        self.definitions = cache(self._definitions)
        self.answers: dict[tuple[tuple[str, ...], str | None], Dependencies] = {}
        """The cached answers to `Search`'s questions, for each include path and root."""

    def source(self, path: str) -> Source:
        """Reads a source. Raises a `Refusal` if the file is unreadable, too large or not text."""
        try:
            source = Source(path, self.texts.read(path))
        except OSError as error:
            cause = "unreadable file" if error.errno else "not a regular file"
            raise Refusal(Span(path, 0, 0), cause, f"it cannot be read: {error.strerror}") from error
        ensure_text(source)
        return source

    def _header(self, path: str) -> Source | Gap:
        try:
            return Source(path, unwrap(self.source(path).text))
        except Refusal as refusal:
            return refusal.gap

    def _state(self, path: str) -> str:
        header = self.header(path)
        return header.reason if isinstance(header, Gap) else digest(self.identity(path) + digest(header.text))

    def _join(self, folder: str, name: str) -> str:
        """Joins a path as the system does: `..` after a symbolic link leads to the parent of the link's target."""
        path = os.path.join(folder, name)
        normal = os.path.normpath(path)
        return self.identity(path) if ".." in name and self.identity(normal) != self.identity(path) else normal

    def _definitions(self, root: str, ignored_too: bool) -> Definitions:
        return Definitions(chain.from_iterable(self.by_name(root, ignored_too).values()), self.texts.peek)

    def _index(self, root: str, ignored_too: bool) -> dict[str, list[str]]:
        """Indexes a tree's files by base name, skipping hidden folders. The index is empty if the tree is too large."""
        entries = count()

        def is_left_out(path: str, is_folder: bool) -> bool:
            if next(entries) >= limits.TREE_ENTRIES or (is_folder and os.path.basename(path).startswith(".")):
                return True
            if is_folder:
                self.texts.consulted.add(path)
            return False

        self.texts.consulted.add(root)
        files = discovery.walk(root, is_left_out, with_ignored=ignored_too)
        paths: dict[str, list[str]] = {}
        for path in self.texts.listing(root, files, is_left_out):
            paths.setdefault(os.path.basename(path), []).append(path)
        return paths if next(entries) <= limits.TREE_ENTRIES else {}


class Search:
    """Finds and reads one unit's includes: beside the includer, on `-I`, then by a unique path suffix in the tree."""

    def __init__(self, files: Files, options: Options) -> None:
        self.dependencies: Dependencies = {}
        """Every question that this unit asked about the disk, with its answer."""
        self._files, self._options = files, options
        self.parse_macro: MacroParser = files.parse_macro
        self._answers = files.answers.setdefault((options.include_dirs, options.root), {})

    def find(self, lookup: Lookup) -> str | None:
        """Finds an include. Unless a file could find itself, the key has only its folder, so neighbours share it."""
        folder, own_name = os.path.split(lookup.includer)
        includer = lookup.includer if own_name in lookup.name or ".." in lookup.name else os.path.join(folder, "")
        question = "\0".join((lookup.name, includer, *("01"[flag] for flag in lookup[2:])))
        path = self.dependencies[question] = self.answer(question)
        return path

    def definers(self, function: str, declared_in: str) -> list[Source]:
        """The sources of the project that may define a function."""
        question = f"\0{function}\0{declared_in}"
        paths = self.dependencies[question] = self.answer(question)
        sources = (self._files.header(path) for path in (paths or "").split("\0") if path and not self.problem(path))
        return [source for source in sources if isinstance(source, Source)]

    def problem(self, path: str) -> Gap | None:
        self.dependencies[path] = self.answer(path)
        header = self._files.header(path)
        return header if isinstance(header, Gap) else None

    def text(self, path: str, is_cxx: bool) -> Text:
        return self._files.scanned(self._files.header(path), is_cxx)

    def written(self, path: str) -> str:
        """The text of a file that the unit has included."""
        header = self._files.header(path)
        return "" if isinstance(header, Gap) else header.text

    def identity(self, path: str) -> str:
        return self._files.identity(path)

    def still_true(self, dependencies: Dependencies) -> bool:
        unconfirmed = filterfalse(self._answers.items().__contains__, dependencies.items())
        return all(self.answer(question) == answer for question, answer in unconfirmed)

    def answer(self, question: str) -> str | None:
        if question not in self._answers:
            name, *rest = question.split("\0")
            if rest and not name:
                self._answers[question] = "\0".join(
                    self._in_tree(lambda *tree: self._files.definitions(*tree).nearest(*rest))
                )
            elif rest:
                self._answers[question] = self._search(Lookup(name, rest[0], *(flag == "1" for flag in rest[1:])))
            else:
                self._answers[question] = self._files.state(name)
        return self._answers[question]

    def _search(self, lookup: Lookup) -> str | None:
        name = lookup.name.replace("\\", "/")
        beside, listed = os.path.dirname(lookup.includer), self._options.include_dirs
        if lookup.only_unique:
            folders: tuple[str, ...] = ()
        elif lookup.onward:
            folders = listed[listed.index(beside) + 1 :] if beside in listed else listed
        elif lookup.only_beside:
            folders = (beside,)
        else:
            # Where `<name>` is both on `-I` and beside the includer, a compiler takes the former.
            folders = (*listed, beside) if lookup.angled else (beside, *listed)
        for folder in folders:
            path = self._files.join(folder, name)
            if self._files.exists(path) and not (lookup.angled and path == lookup.includer):
                return path
        return None if lookup.onward or lookup.only_beside else self._by_suffix(name, lookup.includer)

    def _by_suffix(self, name: str, includer: str) -> str | None:
        parts = [part for part in os.path.normpath(name).split(os.sep) if part != os.pardir]
        suffix = os.sep + os.sep.join(parts)

        def matching(root: str, ignored_too: bool) -> list[str]:
            named = self._files.by_name(root, ignored_too).get(os.path.basename(suffix), ())
            return [path for path in named if path.endswith(suffix, len(root.rstrip(os.sep))) and path != includer]

        matches = [] if os.path.isabs(name) else self._in_tree(matching)
        return matches[0] if len(matches) == 1 else None

    def _in_tree(self, search: Callable[[str, bool], list[str]]) -> list[str]:
        """Searches the project, and ignored files only if nothing else matches, so a build's copies change nothing."""
        root = self._options.root
        return [] if root is None else search(root, False) or search(root, True)
