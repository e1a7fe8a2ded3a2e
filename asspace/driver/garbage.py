"""Decides when to collect garbage in a process that has made automatic collections rare.

A C++ unit leaves cycles behind. Collected before the next begins, they are young and cheap to find. Later they would be
found only by a pass over all the headers that are kept.
"""

import gc
import sys
from typing import Final

_RARE: Final = 100_000
"""Automatic collections count as rare if the collector's first threshold is at least this."""
_WORTH_A_PASS: Final = 30_000
_GROWTH: Final = 1.2
_LEAST_GROWTH: Final = 1_000_000
"""Between two full passes, the heap must grow both by the factor `_GROWTH` and by this many blocks."""


class Collector:
    def __init__(self) -> None:
        self._blocks = 500_000
        """The size of the heap after the last full pass."""

    def collect(self) -> None:
        young, passes, _ = gc.get_count()
        if gc.isenabled() and gc.get_threshold()[0] >= _RARE and (passes or young >= _WORTH_A_PASS):
            gc.collect(1)
            if sys.getallocatedblocks() > max(_GROWTH * self._blocks, self._blocks + _LEAST_GROWTH):
                gc.collect()
                self._blocks = sys.getallocatedblocks()
