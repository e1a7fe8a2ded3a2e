"""The asynchronous copies of `cuda_pipeline.h`, of `cuda::pipeline`, and of cooperative groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import constant_in, constant_type
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import LibraryClass, Meaning
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.cuda import tables
from asspace.frontends.cxx.sema import known_calls
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir.sync import Transfer
from asspace.ir.tree import Expr
from asspace.model.types import ARRAY, POINTER, Type

ROLE: Final = "pipeline"
_THREAD_SCOPE: Final = constant_type("thread_scope_thread")


def _start(frame: Frame, node: Node, arguments: Sequence[Operand], transfer: Transfer) -> bool:
    """Starts a copy from a call's target, source and size in bytes. It returns False if the arguments do not fit."""
    if len(arguments) < 3 or any(each.type.kind not in (POINTER, ARRAY) for each in arguments[:1]):
        return False
    target, source, size = map(frame.read, arguments[:3])
    terms.start_copy(frame, node.span, target, source, size, transfer)
    return True


def pipeline_function(frame: Frame, call: NamedCall) -> Operand | None:
    """Models `__pipeline_memcpy_async`, `__pipeline_commit` or `__pipeline_wait_prior`."""
    if call.name.endswith("commit"):
        terms.commit_copies(frame, call.node.span, "copy")
    elif call.name.endswith("prior") and call.arguments:
        terms.await_copies(frame, call.node.span, "copy", frame.read(call.arguments[0]))
    elif not _start(frame, call.node, call.arguments, Transfer("copy")):
        return None
    return Operand(call.node)


def by_group(frame: Frame, call: NamedCall, others: Sequence[Operand]) -> bool:
    """Models a `memcpy_async` whose arguments are a group and the `others`, and returns whether it could.

    Without a pipeline or a barrier, the call also commits the copy.
    """
    if known_calls.written_name(call) == "cuda::memcpy_async":
        return _start(frame, call.node, others, Transfer("barrier", is_collective=True))
    if len(others) != 3 or not _start(frame, call.node, others, Transfer("copy", is_collective=True)):
        return False
    terms.commit_copies(frame, call.node.span, "copy")
    return True


def pending_of(call: NamedCall) -> Expr:
    """The number of batches that a wait leaves pending: the template argument of `wait_prior`, or 0 for `wait`."""
    pending = constant_in(call.explicit[0]) if call.explicit else 0
    return pending if isinstance(pending, int) else None


def find(name: str) -> Meaning:
    """Looks up a name in the namespace `cuda`."""
    return (
        LibraryClass(name, is_template=True) if name == ROLE else _THREAD_SCOPE if name == _THREAD_SCOPE.name else None
    )


def _is_own_pipeline(type_: Type) -> bool:
    return type_.role == ROLE and type_.params == (_THREAD_SCOPE,)


def library_call(frame: Frame, call: NamedCall) -> Operand | None:
    """Models libcu++'s asynchronous copies. A pipeline that several threads share is not followed."""
    node, name, _, arguments, subject, _ = call
    if subject:
        return _pipeline_member(frame, node, name) if _is_own_pipeline(subject.type) else None
    match known_calls.written_name(call), arguments:
        case "cuda::aligned_size_t", [size]:
            return Operand(node, size.type.unqualified(), frame.read(size))
        case "cuda::make_pipeline", []:
            return Operand(node, tables.class_type(ROLE, ROLE, [_THREAD_SCOPE]))
        case "cuda::pipeline_consumer_wait_prior", [_]:
            terms.await_copies(frame, node.span, "copy", pending_of(call))
            return Operand(node)
        case "cuda::memcpy_async", [*copy, waiter] if len(copy) == 3:
            transfer = Transfer("copy" if _is_own_pipeline(waiter.type) else "barrier")
            return Operand(node) if _start(frame, node, copy, transfer) else None
    return None


def _pipeline_member(frame: Frame, node: Node, name: str) -> Operand:
    """Models a member function of a thread's own pipeline.

    `consumer_wait` waits for the oldest batch, but which batch that is stays unknown.
    """
    if name == "producer_commit":
        terms.commit_copies(frame, node.span, "copy")
    elif name.startswith("consumer_wait"):
        terms.await_copies(frame, node.span, "copy", None)
    return Operand(node)
