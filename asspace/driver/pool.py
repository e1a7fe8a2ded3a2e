"""Worker processes for numbered tasks.

Each worker has a stretch of neighbouring tasks, and takes from the far end of the longest one when its own is
done. It holds one task at a time, so if it dies that task alone is lost, and a new worker takes its place.
"""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

_T = TypeVar("_T")
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def _serve(work: Callable[[int], object], pipe: Connection, other_end: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(work(pipe.recv()))


class _Worker:
    def __init__(self, work: Callable[[int], object], stretch: deque[int]) -> None:
        self.stretch = stretch
        self.task = 0
        self.pipe, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(target=_serve, args=(work, theirs, self.pipe), daemon=True)
        self._process.start()
        theirs.close()

    def give(self, task: int) -> None:
        self.task = task
        with suppress(OSError):
            self.pipe.send(task)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _stretches(costs: Sequence[int], count: int) -> list[deque[int]]:
    stretches: list[deque[int]] = [deque() for _ in range(count)]
    total = sum(costs)
    for task, end in enumerate(accumulate(costs)):
        stretches[(end - costs[task]) * count // total].append(task)
    return stretches


def distribute(work: Callable[[int], _T], costs: Sequence[int], processes: int) -> Iterator[tuple[int, _T | None]]:
    """Each task with its result, or with None if its worker died. Costs are positive."""
    stretches = _stretches(costs, min(processes, len(costs)))
    busy: dict[Any, _Worker] = {}

    def employ(stretch: deque[int], worker: _Worker | None) -> None:
        if any(stretches):
            worker = worker or _Worker(work, stretch)
            busy[worker.pipe] = worker
            worker.give(stretch.popleft() if stretch else max(stretches, key=len).pop())
        elif worker:
            worker.stop()

    try:
        for stretch in stretches:
            employ(stretch, None)
        while busy:
            for pipe in wait(list(busy)):
                worker = busy[pipe]
                try:
                    result = worker.pipe.recv()
                except (EOFError, OSError):
                    result = None
                    worker.stop()
                task = busy.pop(pipe).task
                employ(worker.stretch, None if result is None else worker)
                yield task, result
    finally:
        for worker in busy.values():
            worker.stop()
