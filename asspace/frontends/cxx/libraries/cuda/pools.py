"""Memory pools. A pool may lie on the device or on the host, or be managed, which decides the memory that it gives."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.syntax.words import closing

_OF_A_DEVICE = r"(?:cuda|hip)DeviceGet(?:Default)?MemPool"
_CREATE = r"(?:cuda|hip)MemPoolCreate"
_READS_PROPERTIES = rf"{_CREATE}|memset|sizeof"
_ON_DEVICE = {"type": r"(?:cuda|hip)MemLocationTypeDevice", "allocType": r"(?:cuda|hip)MemAllocationTypePinned"}
"""The members of a pool's properties that decide its kind of memory, with the values that mean device memory."""


def is_on_device(frame: Frame, pool: Operand) -> bool:
    """Whether a pool is a variable of this function, and every place that sets it visibly gives it a device's pool."""
    if not (frame.instance and frame.instance.declared.body and pool.variable):
        return False
    words, name = frame.instance.declared.body.words, pool.variable.name
    if not _is_declared(words, name, "MemPool_t"):
        return False
    settings = [at for at in _uses(words, name) if words[at - 1] == "&" or _assigns_value(words, at)]
    return bool(settings) and all(_takes_device_pool(words, at) for at in settings)


def _uses(words: Sequence[str], name: str) -> Iterator[int]:
    return (at for at, word in enumerate(words) if word == name and words[at - 1] not in (".", "->", "::"))


def _is_declared(words: Sequence[str], name: str, type_: str) -> bool:
    """Whether the first use of a name declares it with the given runtime type, with no reference and no typedef."""
    at = next(_uses(words, name), 0)
    while at > 1 and words[at - 1] == ",":
        at -= 2
    return at > 0 and words[at - 1] in (f"cuda{type_}", f"hip{type_}")


def _assigns_value(words: Sequence[str], at: int) -> bool:
    """Whether something other than null or `{}` is assigned to a name, or initialises it."""
    value = words[at + 1 + (words[at + 1] == "=") :][:3]
    is_empty = value[0] in ("0", "nullptr") or value[:2] == ["{", "}"] or value == ["{", "0", "}"]
    return words[at + 1] in ("=", "{", "(") and not is_empty


def _takes_device_pool(words: Sequence[str], at: int) -> bool:
    if words[at - 2 : at] != ["(", "&"]:
        return False
    if re.fullmatch(_CREATE, words[at - 3]) and words[at + 1 : at + 3] == [",", "&"]:
        return words[at + 4] == ")" and _describes_device(words, words[at + 3])
    return re.fullmatch(_OF_A_DEVICE, words[at - 3]) is not None


def _describes_device(words: Sequence[str], properties: str) -> bool:
    """Whether only this function fills in a pool's properties, and only with the values for device memory."""
    if not _is_declared(words, properties, "MemPoolProps"):
        return False
    found: set[str] = set()
    for position, at in enumerate(_uses(words, properties)):
        end = at + 1
        while words[end] == ".":
            end += 2
        member = words[end - 1] if end > at + 1 else ""
        if member in _ON_DEVICE:
            if words[end : end + 3 : 2] != ["=", ";"] or not re.fullmatch(_ON_DEVICE[member], words[end + 1]):
                return False
            found.add(member)
        elif member == "location" or (not member and _may_change(words, at, is_declaration=not position)):
            return False
    return found == _ON_DEVICE.keys()


def _may_change(words: Sequence[str], at: int, *, is_declaration: bool) -> bool:
    if is_declaration or words[at + 1] == "=":
        return _assigns_value(words, at)
    start = next((each for each in reversed(range(at)) if words[each] == "(" and closing(words, each) > at), 0)
    return not re.fullmatch(_READS_PROPERTIES, words[start - 1])
