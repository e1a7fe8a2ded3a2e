"""What host code shows of the order of fragments: lists and sums of file names, string variables and literals.

A list may also be one of separate programs. So it only says where to look first for a name that a fragment lacks.
"""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple, TypeAlias

from asspace.workspace.fragments.pieces import Piece, Pieces
from asspace.workspace.hosts import FileMention, Hosts
from asspace.workspace.project import Workspace

_COMMENT = r"//[^\n]*|/\*.*?\*/|\#[ ][^\n]*"
_ENDS_LIST = r"[;={}\[\]]|\n\s*\n"
_LONGEST_JOINT = 300
_ASSIGNED = re.compile(r"\b(\w++)[\s\[\]]*+(?::(?!:)[^=\n:]{0,40})?=\s*+[^\s;=]{0,40}\s*\Z")


_Lists: TypeAlias = dict[Hashable, list[tuple[list[Piece], int]]]
"""Maps a piece's place to each list that has the piece, with its first position there."""


class _Mention(NamedTuple):
    start: int
    end: int
    piece: Piece


class HostOrder:
    def __init__(self, workspace: Workspace, hosts: Hosts, pieces: Pieces) -> None:
        self._workspace, self._hosts, self._pieces = workspace, hosts, pieces
        self._lists_of_strings = cache(self._strings_in)
        self._lists_of_files = cache(self._files_in)

    def before(self, piece: Piece, root: str, names: Set[str]) -> list[Piece]:
        """The pieces that stand before this one in any list, or at least those that may define one of the names."""
        lists = [self._lists_of_files(host, root) for host in self._hosts.naming(piece.file, root)]
        if piece.string:
            lists.append(self._lists_of_strings(piece.file, self._pieces.may_declare(piece.file, names)))
        places = (each for by_place in lists for each in by_place.get(piece.place, ()))
        return list(dict.fromkeys(each for listed, position in places for each in listed[:position]))

    def _files_in(self, host: str, root: str) -> _Lists:
        mentions = [
            _Mention(mention.start, mention.end, piece)
            for mention in self._hosts.mentions(host)
            for piece in self._meant(mention, host, root)
        ]
        return _by_place(_lists(self._workspace.texts.get(host), mentions))

    def _meant(self, mention: FileMention, host: str, root: str) -> list[Piece]:
        beside = os.path.normpath(os.path.join(os.path.dirname(host), mention.path))
        files = [file for file in self._hosts.by_name(root).get(os.path.basename(beside), ()) if mention.fits(file)]
        return (
            self._pieces.in_file(beside if beside in files else files[0]) if beside in files or len(files) == 1 else []
        )

    def _strings_in(self, host: str, with_declarations: bool) -> _Lists:
        text, pieces = (
            self._workspace.texts.get(host),
            self._pieces.strings_in(host, with_declarations=with_declarations),
        )
        strings = [_Mention(*piece.string.extent[1:], piece) for piece in pieces if piece.string]
        variables: dict[str, list[Piece]] = {}
        for start, _, piece in strings:
            if name := variable_before(text, start):
                variables.setdefault(name, []).append(piece)
        uses = [
            _Mention(*word.span(), piece)
            for word in (re.finditer(r"\b\w++(?![\s\[\]]*=)", text) if variables else ())
            for piece in variables.get(word[0], ())
        ]
        return _by_place(_lists(text, sorted([*uses, *strings], key=lambda mention: mention.end)))


def variable_before(text: str, offset: int) -> str:
    """The name to which the string that starts here is assigned, if any."""
    assignment = _ASSIGNED.search(text, max(0, offset - _LONGEST_JOINT), offset)
    return assignment[1] if assignment else ""


def _by_place(lists: Iterable[list[Piece]]) -> _Lists:
    by_place: _Lists = {}
    for listed in lists:
        for place, position in {piece.place: at for at, piece in reversed(list(enumerate(listed)))}.items():
            by_place.setdefault(place, []).append((listed, position))
    return by_place


def _lists(text: str, mentions: Sequence[_Mention]) -> Iterator[list[Piece]]:
    listed: list[Piece] = []
    done = 0
    for start, end, piece in mentions:
        if start - done > _LONGEST_JOINT or re.search(_ENDS_LIST, re.sub(_COMMENT, "_", text[done:start])):
            yield listed
            listed = []
        listed.append(piece)
        done = end
    yield listed
