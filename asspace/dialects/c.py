"""C with Clang's attributes for address spaces. The other languages add to this."""

from typing import Final

from asspace.model.dialects import Language
from asspace.model.spaces import GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST, NAMED

C: Final = Language(
    "c",
    is_cxx=False,
    subspaces={GLOBAL: frozenset({GLOBAL_DEVICE, GLOBAL_HOST})},
    attribute_spaces={f"{prefix}_{space}": space for space in NAMED for prefix in ("opencl", "sycl")},
    casts_freely=True,
)
