"""Decides when to collect garbage in a process that has made automatic collections rare.

The check of a C++ section leaves cycles behind. Collected as soon as it ends, they are young and cheap to find. An
automatic collection in the middle of a check would age them, and they would then be found only by a pass over all the
headers that are kept.
"""

import gc
import sys
from typing import Final

RARE_THRESHOLDS: Final = (500_000, 1_000)
"""The collector's thresholds for a process that does nothing but check."""
_RARE: Final = 100_000
"""Automatic collections count as rare if the collector's first threshold is at least this."""
_WORTH_A_PASS: Final = 20_000
_GROWTH: Final = 1.4
"""Between two full passes, the heap must grow by this factor. The caches hold few cycles."""


class Collector:
    def __init__(self) -> None:
        self._blocks = 2_000_000
        """The size of the heap after the last full pass."""

    def collect(self) -> None:
        young, passes, _ = gc.get_count()
        if gc.isenabled() and gc.get_threshold()[0] >= _RARE and (passes or young >= _WORTH_A_PASS):
            gc.collect(1)
            if sys.getallocatedblocks() > _GROWTH * self._blocks:
                gc.collect()
                self._blocks = sys.getallocatedblocks()
