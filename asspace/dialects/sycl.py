"""SYCL. It has no keywords: an unqualified pointer reaches every space, and classes of its library name them.

Those classes are listed in sycl.toml.
"""

from typing import Final

from asspace.dialects.c import C
from asspace.model.dialects import Language
from asspace.model.spaces import CONSTANT, DEFAULT, GENERIC, GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST, LOCAL, PRIVATE

SYCL: Final = Language(
    "sycl",
    is_cxx=True,
    subspaces={**C.subspaces, DEFAULT: frozenset({GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST, LOCAL, PRIVATE})},
    attribute_spaces={
        name: DEFAULT if space in (CONSTANT, GENERIC) else space for name, space in C.attribute_spaces.items()
    },
    last_id_is_fastest=True,
    library="sycl",
)
