"""Provides stack space for deeply nested code, which the parsers read by recursion."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Final, TypeVar

from asspace.preprocess import limits

_T = TypeVar("_T")
_STACK_BYTES: Final = 255 << 20
SAFE_FRAMES: Final = 4_000
"""Above this recursion limit, an ordinary stack might overflow before Python notices."""
_LOCK: Final = threading.Lock()
"""The recursion limit is process-wide, so no unit may run while another has raised it."""


def with_enough_stack(work: Callable[[], _T]) -> _T:
    """Runs `work` under the caller's recursion limit, and on overflow again on a large stack with a raised limit."""
    with _LOCK:
        frames = sys.getrecursionlimit()
        if frames <= SAFE_FRAMES:
            with suppress(RecursionError):
                return work()

        from concurrent.futures import Future

        result: Future[_T] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        stack = threading.stack_size(_STACK_BYTES)
        sys.setrecursionlimit(limits.PYTHON_FRAMES)
        try:
            threading.Thread(target=run, daemon=True).start()
            return result.result()
        finally:
            threading.stack_size(stack)
            sys.setrecursionlimit(frames)
