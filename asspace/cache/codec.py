"""Plain data as JSON: scalars, tuples, frozensets, dictionaries and this package's named tuples.

A value is a list of nodes, each after those that it refers to, and equal nodes are stored once. So the text is flat
however deep the value is, and equal values have equal texts. Decoding builds tuples and calls no constructor.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from itertools import chain
from typing import Any

_Reference = tuple[int]

_SCALARS = frozenset({str, int, bool, float, type(None)})
_PACKAGE = "asspace."
_CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {
    "": tuple,
    "set": frozenset,
    "dict": lambda items: dict(zip(items[::2], items[1::2], strict=True)),
}


@cache
def _tag(kind: type) -> str:
    if kind in (tuple, frozenset, dict):
        return {tuple: "", frozenset: "set", dict: "dict"}[kind]
    if not (issubclass(kind, tuple) and kind.__module__.startswith(_PACKAGE)):
        raise TypeError(f"{kind.__name__} is not plain data")
    return f"{kind.__module__.removeprefix(_PACKAGE)}.{kind.__name__}"


@cache
def _maker(tag: str) -> Callable[[list[Any]], Any]:
    if tag in _CONTAINERS:
        return _CONTAINERS[tag]
    module, _, name = tag.rpartition(".")
    return partial(tuple.__new__, getattr(import_module(_PACKAGE + module), name))


def _refer(container: Any, nodes: dict[tuple[object, ...], _Reference], visited: dict[int, _Reference]) -> _Reference:
    kind: type = type(container)
    node: list[object] = [_tag(kind)]
    items = chain.from_iterable(container.items()) if kind is dict else container
    for item in sorted(items, key=repr) if kind is frozenset else items:
        node.append(item if type(item) in _SCALARS else visited.get(id(item)) or _refer(item, nodes, visited))
    reference = visited[id(container)] = nodes.setdefault(tuple(node), (len(nodes),))
    return reference


def encode(value: object) -> str:
    import json  # The import is late because a small run without the disk cache never needs it.

    nodes: dict[tuple[object, ...], _Reference] = {}
    _refer((value,), nodes, {})
    return json.dumps(list(nodes), separators=(",", ":"), check_circular=False)


def decode(text: str) -> Any:
    import json

    values: list[Any] = []
    for tag, *items in json.loads(text):
        values.append(_maker(tag)([values[item[0]] if type(item) is list else item for item in items]))
    return values[-1][0]
