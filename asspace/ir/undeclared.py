"""What the search for races takes a name to be that the source does not declare."""

import re
from typing import Final

from asspace.ir import routines as r
from asspace.ir.routine_builder import OPAQUE

_LONGEST_ID_NAME: Final = 3
"""A name such as `tx` or `lid` is more likely an id than a size."""
_ID: Final = re.compile(
    r"(?:^|(?<!PER)_)(?:[GLT]?IDX?[XYZ0-2]?|INDEX|LANE|RANK|THREAD|ITEM)(?:_?[XYZ0-2])?_*$", re.IGNORECASE
)


def macro(name: str) -> r.Code:
    """A macro is the same for all work-items, unless it is named like an id. `ITEMS_PER_THREAD` is a count."""
    return OPAQUE if _ID.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)) else r.HostValue(name)


def other_name(name: str) -> r.Code:
    """A name that is not in capitals counts as a macro if it is long."""
    return macro(name) if len(name) > _LONGEST_ID_NAME else OPAQUE
