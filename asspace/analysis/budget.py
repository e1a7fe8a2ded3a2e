"""The limits of the work-group analysis. They are counted in steps, so a result never depends on the clock.

Whoever catches `OverBudget` lists a gap with its message.
"""

from typing import Final

WALK_STEPS: Final = 30_000
"""The most statements in one walk of a kernel. The accesses before the limit are still searched."""
KERNEL_STEPS: Final = 80_000
"""The most statements that are walked for one kernel, over all its launches."""
COSTLY_DIVISOR: Final = 10
"""Divides both in a build with assumed macros, if the given build reached a limit after more than `WALK_STEPS`."""
OUTSIDE_STEPS: Final = 6_000
"""The most statements of one kernel in the search of global memory and of private and constant arrays."""
EVALUATED_POINTS: Final = 3_000_000
PAIRS: Final = 10_000
"""The most pairs of accesses that are compared in one trace. Those before the limit are still decided."""
QUERIES: Final = 180
"""The most solver queries for one kernel. A query counts once more for each hundred terms in it."""
WITNESS_QUERIES: Final = 60
"""The last of the queries are kept for witnesses, and not spent on showing that a pair is safe."""
SOLVER_STEPS: Final = 150_000
"""The resource limit of z3 for one query."""
DATA_ACCESSES: Final = 12
"""The most local accesses at indexes from data in a kernel without barriers.

Such a kernel is usually a cipher that keeps a table for each work-item in local memory.
"""
CALL_DEPTH: Final = 40
INSTANCES: Final = 6
"""The most instances of one template that are searched. A template may have hundreds, which mostly differ in types."""
TEMPLATE_STEPS: Final = 4_000
"""Once the instances of a template have walked this many statements, only those with other barriers or another bound
on the group are searched."""
UNIT_STEPS: Final = 1_000_000
"""Once the functions of a unit have walked this many statements, the remaining ones are gaps."""
LAUNCH_SITES: Final = 4


class OverBudget(Exception):
    """Raised when a limit is reached. The message names the limit."""


class Budget:
    """Counts the work that is left for one kernel."""

    def __init__(self, steps: int = KERNEL_STEPS, *, is_costly: bool = False) -> None:
        """The points that may be evaluated are in proportion to the steps."""
        divisor = COSTLY_DIVISOR if is_costly else 1
        self._steps = steps = steps // divisor
        self._steps_of_a_walk = WALK_STEPS // divisor
        self._left = {
            "it runs too many statements": steps,
            "its indexes take too long to evaluate": EVALUATED_POINTS * steps // KERNEL_STEPS,
            "it has too many accesses that need the solver": QUERIES,
        }
        self._walk, self._points, self._queries = self._left

    def spend_steps(self, count: int, in_this_walk: int) -> None:
        self._spend(self._walk, count)
        if in_this_walk > self._steps_of_a_walk:
            raise OverBudget(self._walk)

    @property
    def steps_spent(self) -> int:
        return self._steps - self._left[self._walk]

    @property
    def is_short_of_queries(self) -> bool:
        return self._left[self._queries] < WITNESS_QUERIES

    def spend_points(self, count: int) -> None:
        self._spend(self._points, count)

    def spend_query(self, terms: int) -> None:
        self._spend(self._queries, 1 + terms // 100)

    def _spend(self, limit: str, amount: int) -> None:
        self._left[limit] -= amount
        if self._left[limit] < 0:
            raise OverBudget(limit)
