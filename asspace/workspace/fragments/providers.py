"""Chooses the fragments to put in front of a source that uses names which it does not define.

A name is sought in widening circles: among the pieces that the host puts before the source, in its own file, in its
folder, and in the files without kernels below each folder above. The first circle that has the name decides, and gives
nothing if it has the name twice.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from asspace.dialects import dialect_for
from asspace.model.dialects import Language
from asspace.model.tokens import Source, looks_like_macro
from asspace.model.units import Fragment
from asspace.preprocess.predefined import predefined
from asspace.workspace.fragments.names import CALL, SUBSCRIPT, TYPE, Names
from asspace.workspace.fragments.order import HostOrder, variable_before
from asspace.workspace.fragments.pieces import Piece, Pieces
from asspace.workspace.hosts import Hosts, folders_above
from asspace.workspace.includers import has_includes
from asspace.workspace.languages import defines_kernel
from asspace.workspace.project import Workspace, holds

_MOST_FRAGMENTS = 64
_KEYWORDS = """
    break case char const continue default defined do double else enum extern float for goto if inline int long restrict
    return short signed sizeof static struct switch typedef union unsigned void volatile while
    __attribute__ aligned always_inline overloadable packed reqd_work_group_size vec_type_hint work_group_size_hint
"""
_QUALIFIERS = frozenset(
    prefix + word for prefix in ("", "__") for word in ("kernel", "global", "local", "constant", "private")
)
_WORK_ITEM_FUNCTIONS = frozenset({"get_global_id", "get_local_id", "get_group_id"})


@cache
def _reserved_words() -> frozenset[str]:
    dialect = dialect_for("CL2.0")
    words = dialect.language.types(dialect), dialect.language.access_keywords, predefined(dialect)
    return _QUALIFIERS.union(_KEYWORDS.split(), *words)


def is_self_contained(names: Names) -> bool:
    """Whether a source uses only its own names and those of OpenCL C."""
    return all(map(dialect_for("CL2.0").builtin, (names.lacking | names.tested) - _reserved_words()))


class _Need(NamedTuple):
    provider: Piece
    is_shown: bool
    """The host puts this provider before the piece that needs it."""


class Providers:
    def __init__(self, workspace: Workspace, hosts: Hosts) -> None:
        self._workspace, self._hosts = workspace, hosts
        self._pieces = Pieces(workspace)
        self._order = HostOrder(workspace, hosts, self._pieces)
        self._names = self._pieces.names
        self.defined_in = cache(self._pieces.defined_in)
        self._needs = cache(self._needs_of)
        self._in_front = cache(self._in_front_of)
        self._dialect, self._reserved = dialect_for("CL2.0"), _reserved_words()

    def fragments(self, file: str, string: Source | None, root: str, language: Language) -> tuple[Fragment, ...]:
        """Returns the fragments to put in front of a file, or of one of its strings."""
        pieces = self._in_front(self._pieces.of(file, string), root, language)
        return tuple(Fragment(piece.file, self._title(piece), piece.string) for piece in pieces)

    def define_as_qualifier(self, macros: Iterable[str], file: str, root: str) -> bool:
        """Whether the fragments in front of a file make one of the macros `kernel` or an address space."""
        pieces = self._in_front(self._pieces.of(file, None), root, self._dialect.language)
        fragments = [self._names(piece).macros for piece in pieces]
        return any(_QUALIFIERS.intersection(defined.get(macro, ())) for macro in macros for defined in fragments)

    def _title(self, piece: Piece) -> str:
        name = os.path.basename(piece.file)
        if not piece.string:
            return name
        variable = variable_before(self._workspace.texts.get(piece.file), piece.string.extent.start)
        return f"the string '{variable}' of {name}" if variable else f"a string of {name}"

    def _in_front_of(self, fragment: Piece, root: str, language: Language) -> list[Piece]:
        """Returns the providers of a fragment, ordered so that each comes after the pieces that it needs."""
        given = frozenset(name.partition("(")[0] for name, _ in self._workspace.configs.settings(fragment.file).macros)
        chosen, ordered = [fragment], []

        def visit(piece: Piece) -> None:
            for provider, is_shown in self._needs(piece, root, given, language):
                is_new = len(chosen) < _MOST_FRAGMENTS and all(provider.place != each.place for each in chosen)
                if is_new and not any(self._clash(provider, each, is_shown) for each in chosen):
                    chosen.append(provider)
                    visit(provider)
                    ordered.append(provider)

        visit(fragment)
        return ordered

    def _clash(self, one: Piece, other: Piece, is_shown: bool) -> bool:
        """Whether two pieces define a name in ways that one program would not. A host may join rival macros."""
        first, second = self._names(one), self._names(other)
        return any(
            not (
                name in first.macros
                and name in second.macros
                and (is_shown or first.macros[name] == second.macros[name])
            )
            for name in first.defined.keys() & second.defined.keys()
        )

    def _needs_of(self, piece: Piece, root: str, given: frozenset[str], language: Language) -> list[_Need]:
        """Returns a piece's providers, the most distant first since those are the most basic.

        `given` are the macros that the user has defined.
        """
        names, has_own_includes = self._names(piece), has_includes(piece.text)
        unknown = (names.lacking | names.tested) - self._reserved - given
        lacking = {name for name in unknown if not self._dialect.builtin(name)}
        if not lacking or not (names.is_complete or "function" in names.defined.values()):
            return []
        shown = self._settle(lacking, self._order.before(piece, root, lacking), piece, language)
        needs = [_Need(each, True) for each in shown if self._is_usable(each, given)]
        lacking.intersection_update(() if has_own_includes else names.lacking)
        for circle in self._circles(piece, root, lacking):
            candidates = [each for each in circle if language.kernels_provide_names or not defines_kernel(each.text)]
            guessed = self._settle(lacking, candidates, piece, language).items()
            usable = ((each, provided) for each, provided in guessed if self._is_usable(each, given))
            needs[:0] = [_Need(each, False) for each, provided in usable if self._are_tied(provided, each, piece, root)]
        return needs

    def _circles(self, piece: Piece, root: str, lacking: set[str]) -> Iterator[list[Piece]]:
        """Yields ever wider sets of possible providers, until the caller has emptied `lacking`."""
        folder, pieces = os.path.dirname(piece.file), self._pieces
        if lacking and piece.string:
            yield pieces.definers_in(piece.file, lacking)
        if lacking:
            strings = pieces.strings_beside(folder, root, lacking) if piece.string else ()
            yield [*pieces.files_beside(folder, root), *strings]
        for above in folders_above(piece.file, root):
            if lacking:
                yield [each for each in pieces.libraries(root) if holds(above, each.file)]

    def _settle(
        self, lacking: set[str], circle: list[Piece], user: Piece, language: Language
    ) -> dict[Piece, list[str]]:
        """Takes the names that a circle defines out of `lacking`. Returns the pieces that alone define some."""
        definers: dict[str, list[Piece]] = {}
        for piece in (each for each in circle if each.place != user.place):
            names = lacking & self._names(piece).defined.keys()
            for name in names if names and self._fits_language(piece, language) else ():
                definers.setdefault(name, []).append(piece)
        lacking.difference_update(definers)
        provided: dict[Piece, list[str]] = {}
        for name, (piece, *rivals) in definers.items():
            if not rivals:
                provided.setdefault(piece, []).append(name)
        return provided

    def _fits_language(self, piece: Piece, language: Language) -> bool:
        """Whether a piece is in the right language. One for another compiler may emulate OpenCL's built-ins."""
        names = self._names(piece)
        if names.is_for_cuda or not _WORK_ITEM_FUNCTIONS.isdisjoint(names.defined):
            return False
        return (bool(piece.string) or language.joins_files) and names.language in (None, language.name)

    def _is_usable(self, piece: Piece, given: frozenset[str]) -> bool:
        """Whether a piece can go in front of another, given the macros that the user defines.

        A template's placeholders would be confused with those of the source behind it, and a piece that defines
        OpenCL's keywords is for another compiler.
        """
        names = self._names(piece)
        overrides = any(names.defined.get(name) == "macro" for name in given)
        return names.is_complete and not overrides and "${" not in piece.text and _QUALIFIERS.isdisjoint(names.macros)

    def _are_tied(self, names: list[str], provider: Piece, user: Piece, root: str) -> bool:
        """Whether shared names show that two pieces belong together. In unrelated folders, one name may be chance."""
        is_near = holds(os.path.dirname(provider.file), user.file)
        return sum(self._is_evidence(name, provider, user, root) for name in names) >= (1 if is_near else 2)

    def _is_evidence(self, name: str, provider: Piece, user: Piece, root: str) -> bool:
        """Whether a shared name ties two pieces. Separate programs often reuse macros, and hosts define some too."""
        kind, names = self._names(provider).defined[name], self._names(user)
        if kind == "function":
            return names.has_use(name, CALL)
        if kind == "type":
            is_used_so = names.has_use(name, TYPE)
        elif kind == "default" or defines_kernel(provider.text):
            return False
        else:
            is_used_so = looks_like_macro(name, strict=True) or names.has_use(name, f"{CALL}|{TYPE}|{SUBSCRIPT}")
        hosts = (*self._hosts.naming(user.file, root), *([user.file] if user.string else []))
        return is_used_so and not any(re.search(rf"-D ?{name}\b", self._workspace.texts.get(host)) for host in hosts)
