"""What a kernel's attributes, its visible launches and the configuration say about how it is launched.

Every expression here is closed. Its leaves are numbers, `BuildConstant` and `HostVariable`, and its inner nodes are
`OperatorExpr` (also named `min` or `max`), `LogicalExpr` and `ConditionalExpr`. None is a value that is not known.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Final, NamedTuple

from asspace.model.diagnostics import Span
from asspace.model.nominal import nominal

if TYPE_CHECKING:
    from asspace.ir.tree import Expr

KERNEL_OBJECT: Final = "the kernel object"
"""The name of the parameter that holds a SYCL kernel's captures."""


@nominal
class HostVariable(NamedTuple):
    """An unknown integer that the host computes. Within one launch, equal names have equal values."""

    name: str


@nominal
class LaunchSite(NamedTuple):
    """One launch of a kernel. Sizes are listed by the dimension that `get_local_id` takes; a missing one is 1."""

    span: Span
    group: tuple[Expr, ...]
    """The size of the work-group."""
    groups: tuple[Expr, ...] = (None, None, None)
    """The number of work-groups."""
    arguments: Mapping[str, Expr] = {}
    """The integer arguments, by the name of the kernel's parameter or capture."""
    conditions: tuple[Expr, ...] = ()
    """What the host has tested or asserted of these values. A variable that they fix is replaced by its number."""
    dynamic_bytes: Expr = None
    """The size of the dynamic shared memory."""


@nominal
class LaunchFacts(NamedTuple):
    group: tuple[Expr, ...] = ()
    """The work-group size that an attribute requires or the user states. It is empty if there is none."""
    most_items: Expr = None
    """An upper bound on the work-items of a group."""
    sub_group_size: int | None = None
    """The sub-group size that an attribute requires, or that the language and the architecture imply."""
    sites: tuple[LaunchSite, ...] = ()
    name: str = ""
    """The name by which the configuration knows a functor or a lambda. Other kernels go by their function's name."""
    assumptions: tuple[Expr, ...] = ()
    """Conditions that the user states. A `HostVariable` in them names an argument of the kernel."""
