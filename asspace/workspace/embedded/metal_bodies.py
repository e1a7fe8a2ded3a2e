"""The kernels that MLX makes of a few statements, as for `mx.fast.metal_kernel`.

MLX declares a parameter for each attribute that the statements name. Their inputs and outputs stay undeclared, since
the space of an input depends on its size at run time.
"""

import re
from typing import Final

from asspace.dialects import read_table
from asspace.workspace import metal
from asspace.workspace.embedded import outline

_TABLE: Final = read_table("metal")
_TYPES: Final = {
    **dict.fromkeys(_TABLE["positions"], "uint3"),
    **dict.fromkeys((*_TABLE["indexes"], *_TABLE["quads"]), "uint"),
}
_ATTRIBUTE: Final = re.compile(rf"(?<![\w\[])(?:{'|'.join(_TYPES)})\b|(?<=[^\[]\[)(?:{'|'.join(_TYPES)})\b")
_BARRIER: Final = re.compile(r"\b(?:thread|simd)group_barrier\s*\(")


def completion(text: str) -> tuple[str, str] | None:
    """What to put before and after the statements of a Metal kernel, if the text is nothing but such statements."""
    code = outline.without_comments_and_strings(text)
    names = dict.fromkeys(_ATTRIBUTE.findall(code))
    if not (names or _BARRIER.search(code)) or re.search(metal.KERNEL_HEAD, code) or "`" in code or ";" not in code:
        return None
    if not outline.is_whole_statements(f"x; {text}"):
        return None
    parameters = ", ".join(f"{_TYPES[name]} {name} [[{name}]]" for name in names)
    return f"kernel void kernel_body({parameters}) {{\n", "\n}"
