"""Worker processes for numbered tasks.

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
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, cycle
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

_T = TypeVar("_T")
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_PIPES_AT_ONCE = 61 if sys.platform == "win32" else sys.maxsize
"""Windows waits for at most 64 handles, of which Python keeps some for itself."""
_SECONDS_PER_TURN = 0.01


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, and a busy one would not notice for a long time."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(work: Callable[[int], object], pipe: Connection, other_end: Connection, gc_threshold: int) -> None:
    gc.set_threshold(gc_threshold)  # A spawned process does not inherit it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(work(pipe.recv()))


class _Worker:
    def __init__(self, work: Callable[[int], object], queue: deque[int]) -> None:
        self.queue = queue
        self.task = 0
        self.pipe, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(
            target=_serve, args=(work, theirs, self.pipe, gc.get_threshold()[0]), daemon=True
        )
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


def _queues(costs: Sequence[int], count: int) -> list[deque[int]]:
    queues: list[deque[int]] = [deque() for _ in range(count)]
    total = sum(costs)
    for task, end in enumerate(accumulate(costs)):
        queues[(end - costs[task]) * count // total].append(task)
    return queues


def _ready(pipes: list[Any]) -> list[Any]:
    """Waits until some of the pipes can be read. If they are too many for one wait, groups of them take turns."""
    if len(pipes) <= _PIPES_AT_ONCE:
        return wait(pipes)
    groups = [pipes[start : start + _PIPES_AT_ONCE] for start in range(0, len(pipes), _PIPES_AT_ONCE)]
    turns = cycle(groups)
    while not (ready := [pipe for group in groups for pipe in wait(group, 0)]):
        wait(next(turns), _SECONDS_PER_TURN)
    return ready


def distribute(
    work: Callable[[int], _T], costs: Sequence[int], processes: int, begin: Callable[[int], None] = lambda _: None
) -> Iterator[tuple[int, _T | None]]:
    """Each task with its result, or with None if its worker died. Costs are positive. `begin` is told of each task."""
    queues = _queues(costs, min(processes, len(costs)))
    busy: dict[Any, _Worker] = {}

    def assign(queue: deque[int], worker: _Worker | None) -> None:
        if any(queues):
            worker = worker or _Worker(work, queue)
            busy[worker.pipe] = worker
            worker.give(queue.popleft() if queue else max(queues, key=len).pop())
            begin(worker.task)
        elif worker:
            worker.stop()

    try:
        for queue in queues:
            assign(queue, None)
        while busy:
            for pipe in _ready(list(busy)):
                worker = busy[pipe]
                try:
                    result = worker.pipe.recv()
                except (EOFError, OSError):
                    result = None
                    worker.stop()
                task = busy.pop(pipe).task
                assign(worker.queue, None if result is None else worker)
                yield task, result
    finally:
        for worker in busy.values():
            worker.stop()
