"""Worker processes, which last from one batch of tasks to the next.

Each worker has a queue of neighbouring tasks, and takes from the far end of the longest one when its own is
done. It holds one task at a time, so if it dies that task alone is lost, and a new worker takes its place.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from itertools import cycle
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_PIPES_AT_ONCE = 61 if sys.platform == "win32" else sys.maxsize
"""Windows waits for at most 64 handles, of which Python keeps some for itself."""
_SECONDS_PER_TURN = 0.01


def _end_with_parent() -> None:
    """Ends the worker with its parent. A killed parent cannot stop its workers, and a busy one would notice late."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(
    work: Callable[[Any], object], pipe: Connection, other_end: Connection, thresholds: tuple[int, ...], frames: int
) -> None:
    # A spawned process inherits neither setting.
    gc.set_threshold(*thresholds)
    sys.setrecursionlimit(frames)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(work(pipe.recv()))


class _Worker:
    def __init__(self, work: Callable[[Any], object]) -> None:
        self.pipe, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(
            target=_serve, args=(work, theirs, self.pipe, gc.get_threshold(), sys.getrecursionlimit()), daemon=True
        )
        self._process.start()
        theirs.close()

    def give(self, task: object) -> None:
        with suppress(OSError):
            self.pipe.send(task)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _ready(pipes: list[Any]) -> list[Any]:
    """Waits until some of the pipes can be read. If they are too many for one wait, groups of them take turns."""
    if len(pipes) <= _PIPES_AT_ONCE:
        return wait(pipes)
    groups = [pipes[start : start + _PIPES_AT_ONCE] for start in range(0, len(pipes), _PIPES_AT_ONCE)]
    turns = cycle(groups)
    while not (ready := [pipe for group in groups for pipe in wait(group, 0)]):
        wait(next(turns), _SECONDS_PER_TURN)
    return ready


class Pool(Generic[_Task, _Result]):
    def __init__(self, work: Callable[[_Task], _Result], size: int, topic: Callable[[_Task], Hashable]) -> None:
        """A task goes to the worker that last had one with its `topic`, and may still have what it made for that."""
        self._work, self._topic = work, topic
        self.size = size
        """The maximum number of workers. It may be raised between two batches."""
        self._workers: dict[int, _Worker] = {}
        self._homes: dict[Hashable, int] = {}
        """The number of the worker that last had each topic."""

    def distribute(
        self, costs: Mapping[_Task, int], begin: Callable[[_Task], None] = lambda _: None
    ) -> Iterator[tuple[_Task, _Result | None]]:
        """Yields each task with its result, or with None if its worker died.

        Costs must be positive. `begin` is called with each task as it starts.
        """
        queues = self._queues(costs)
        busy: dict[Any, tuple[int, _Task]] = {}

        def assign(number: int) -> None:
            if any(queues):
                task = queues[number].popleft() if queues[number] else max(queues, key=len).pop()
                worker = self._workers[number] = self._workers.get(number) or _Worker(self._work)
                busy[worker.pipe], self._homes[self._topic(task)] = (number, task), number
                worker.give(task)
                begin(task)

        try:
            for number in sorted(range(self.size), key=lambda number: not queues[number]):
                assign(number)
            while busy:
                for pipe in _ready(list(busy)):
                    try:
                        result = pipe.recv()
                    except (EOFError, OSError):
                        result = None
                    number, task = busy.pop(pipe)
                    if result is None:
                        self._workers.pop(number).stop()
                    assign(number)
                    yield task, result
        finally:
            for number, _ in busy.values():
                self._workers.pop(number).stop()

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()

    def _queues(self, costs: Mapping[_Task, int]) -> list[deque[_Task]]:
        """Makes a queue for each worker. The tasks with a new topic are cut into stretches of equal cost."""
        queues: list[deque[_Task]] = [deque() for _ in range(self.size)]
        before, total = 0, sum(cost for task, cost in costs.items() if self._topic(task) not in self._homes)
        for task, cost in costs.items():
            if (number := self._homes.get(self._topic(task))) is None:
                number, before = before * self.size // total, before + cost
            queues[number].append(task)
        return queues
