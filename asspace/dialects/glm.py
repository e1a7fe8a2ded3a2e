"""The vectors, matrices and quaternions of the GLM library, in their default layout, which has no padding."""

import re
from collections.abc import Sequence
from typing import Final

from asspace.model.arithmetic import SCALARS, vector_of
from asspace.model.types import FLOAT, INTEGER, Type

_ELEMENTS: Final = {"": "float", "f": "float", "d": "double", "i": "int", "u": "unsigned int"}
_ALIAS: Final = re.compile(
    r"(?P<element>[fdiu]?)(?:vec(?P<length>[2-4])|mat(?P<columns>[2-4])(?:x(?P<rows>[2-4]))?|quat)"
)
_LENGTHS_IN_TEMPLATE: Final = {"vec": 1, "mat": 2, "qua": 0}


def aliased(name: str) -> Type | None:
    """The type of a name such as `vec3`, `dmat2x3` or `quat`."""
    if not (match := _ALIAS.fullmatch(name)):
        return None
    lengths = (match["columns"], match["length"] or match["rows"] or match["columns"])
    return _packed(SCALARS[_ELEMENTS[match["element"]]], [int(each) for each in lengths if each])


def specialised(name: str, lengths: Sequence[object], element: Type) -> Type | None:
    """The type of `vec<3, float>`, `mat<2, 3, double>` or `qua<float>`."""
    known = [each for each in lengths if isinstance(each, int)]
    if _LENGTHS_IN_TEMPLATE.get(name) == len(lengths) == len(known) and element.kind in (FLOAT, INTEGER):
        return _packed(element, known)
    return None


def _packed(element: Type, lengths: Sequence[int]) -> Type:
    """A matrix is a vector of its columns. Without lengths it is a quaternion, which no vector equals."""
    for length in reversed(lengths or (4,)):
        element = vector_of(element, length)._replace(name=f"vec<{length}, {element.name}>", tag="packed")
    return element if lengths else element._replace(name=f"qua<{element.pointee.name}>")
