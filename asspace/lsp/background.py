"""Long checks, which give way to the user's typing between two units."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from asspace.driver.run import Progress

_T = TypeVar("_T")


class Interrupted(Exception):
    """Raised to abandon a check. The units that it had finished stay in the cache."""


def until(seconds: float) -> Progress:
    """Returns a progress callback that interrupts a check which still has units to do after some time."""
    deadline = time.monotonic() + seconds

    def progress(_done: int, _known: int, _file: str) -> None:
        if time.monotonic() > deadline:
            raise Interrupted

    return progress


class BackgroundCheck(Generic[_T]):
    """Runs a check on a thread. Nothing else may use its session until it is done or stopped."""

    def __init__(self, check: Callable[[Progress], _T]) -> None:
        self.future: Future[_T] = Future()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(check,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(self, check: Callable[[Progress], _T]) -> None:
        try:
            self.future.set_result(check(self._progress))
        except Exception as error:
            self.future.set_exception(error)

    def _progress(self, _done: int, _known: int, _file: str) -> None:
        if self._stopped.is_set():
            raise Interrupted
