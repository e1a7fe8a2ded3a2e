"""Finds a host's buffer that holds a kernel file today, but would be too small for the file once it is fixed."""

import os
import re
from collections.abc import Callable, Iterable
from math import prod
from typing import Final

from asspace.model.diagnostics import Span
from asspace.workspace.kernel_text import without_comments
from asspace.workspace.project import Workspace
from asspace.workspace.texts import encode

_READS: Final = r"(?i)\b(?:fread(?:_s)?|_?read\w*)\s*\("
_INCLUDE: Final = r'#[ \t]*include[ \t]*"([^"\n]+)"'
_INTEGER: Final = r"(?:0[xX][\da-fA-F]{1,16}|[1-9]\d{0,19})"
_SIZE: Final = rf"\b({_INTEGER}(?:[uUlL]*\s*(?:\*|<<)\s*{_INTEGER})*)[uUlL]*\b"


def outgrown_buffer(file: str, new: str, workspace: Workspace, having: Callable[[str], Iterable[str]]) -> Span | None:
    """Returns the place where a host names the file, if that host reads files and states a size that the edit passes.

    The size may stand anywhere in the host or in a header beside it. `having` gives the files that contain a word.
    """
    texts, name = workspace.texts, os.path.basename(file)
    old_size, new_size = len(encode(texts.get(file))), len(encode(new))
    for host in having(name):
        text, syntax = texts.get(host), workspace.language(host, named=False).strings
        named = re.search(rf"""(?<![\w.-]){re.escape(name)}["'`]""", text)
        if syntax and named and re.search(_READS, text):
            headers = (os.path.normpath(os.path.join(host, os.pardir, each)) for each in re.findall(_INCLUDE, text))
            sizes = map(_value, re.findall(_SIZE, without_comments("\n".join([text, *map(texts.peek, headers)]))))
            if any(old_size <= size <= new_size for size in sizes):
                return Span(host, *named.span())
    return None


def _value(size: str) -> int:
    first, *shifts = (prod(int(each, 0) for each in re.findall(_INTEGER, part)) for part in size.split("<<"))
    return first << min(sum(shifts), 64)
