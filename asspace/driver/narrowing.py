"""Finds which of a build's assumed macros a fault needs, by bisection as in delta debugging."""

from collections.abc import Container

from asspace.workspace.settings import Macro


class Narrowing:
    """One bisection. The caller builds with `trial` and reports the outcome to `note`, until `trial` is None."""

    def __init__(self, assumed: tuple[Macro, ...], likely: Container[Macro] = ()) -> None:
        """The macros that are `likely` to be all that the fault needs are tried first."""
        self._assumed = assumed
        """The smallest set of macros that is known to cause the fault."""
        parts = [tuple(each for each in assumed if (each in likely) == wanted) for wanted in (True, False)]
        self._untried = parts if all(parts) else _halves(assumed)

    @property
    def trial(self) -> tuple[Macro, ...] | None:
        return tuple(each for each in self._assumed if each not in self._untried[-1]) if self._untried else None

    def note(self, has_fault: bool) -> None:
        """Records the outcome of the trial. The empty set is never tried, as it is known not to cause the fault."""
        if has_fault:
            self._assumed = self.trial or ()
        left_out = self._untried.pop()
        self._untried += [] if has_fault else _halves(left_out)
        while self.trial == ():
            self._untried += _halves(self._untried.pop())


def _halves(macros: tuple[Macro, ...]) -> list[tuple[Macro, ...]]:
    middle = len(macros) // 2
    return [macros[:middle], macros[middle:]] if middle else []
