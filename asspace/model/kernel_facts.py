"""What the configuration states about the launches of a kernel."""

from typing import NamedTuple


class KernelFacts(NamedTuple):
    """The facts of one `[kernels.NAME]` table. Sizes and assumptions are the texts of C expressions."""

    name: str
    group: tuple[str, ...] = ()
    sub_group_size: int | None = None
    assumptions: tuple[str, ...] = ()
