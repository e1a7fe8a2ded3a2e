"""Built-ins with custom type checking: `to_global` and the like, pipe functions, and `enqueue_kernel`."""

from collections.abc import Iterator, Sequence

from asspace.checks.engine import Finding, check
from asspace.model import spaces
from asspace.model.compatibility import compatible
from asspace.model.dialects import Dialect
from asspace.model.sites import Argument, BuiltinCall
from asspace.model.spaces import CONSTANT, LOCAL
from asspace.model.types import ARRAY, ATOMIC, BLOCK, INTEGER, PIPE, POINTER, UNKNOWN, VOID, Type, pointer_to

_UNSIGNED = Type(INTEGER, "unsigned int")
_RESERVATION = Type(UNKNOWN, "reserve_id_t")


def _is_not(argument: Argument, kind_or_name: str) -> bool:
    return argument.type.kind != UNKNOWN and kind_or_name not in (argument.type.kind, argument.type.name)


@check(BuiltinCall)
def narrowing_of_no_generic_pointer(call: BuiltinCall, dialect: Dialect) -> Iterator[Finding]:
    """`to_global` and the like need a pointer that is not constant. Clang does not let an array decay here."""
    if call.name.startswith("to_") and len(call.arguments) == 1:
        (argument,) = call.arguments
        if _is_not(argument, POINTER) or (argument.type.kind == POINTER and argument.type.pointee.space == CONSTANT):
            yield Finding(
                "builtin-argument", "not-generic", argument.at, voids=True, text=argument.text, name=call.name
            )


@check(BuiltinCall)
def atomic_in_constant_memory(call: BuiltinCall, dialect: Dialect) -> Iterator[Finding]:
    if call.name.startswith("__opencl_atomic_") and call.arguments:
        pointer = call.arguments[0].type.decayed().unqualified()
        if pointer.kind == POINTER and pointer.pointee.kind == ATOMIC and pointer.pointee.space == CONSTANT:
            yield Finding("builtin-argument", "constant-atomic", call.at, voids=True, type=pointer)


@check(BuiltinCall)
def pipe_call(call: BuiltinCall, dialect: Dialect) -> Iterator[Finding]:
    name, arguments = call.name, call.arguments
    if "pipe" not in name:
        return
    transfers = name in ("read_pipe", "write_pipe")
    if transfers and len(arguments) not in (2, 4):
        yield Finding("pipe-call", "count", call.at, voids=True, name=name)
    if not transfers and len(arguments) != (1 if name.startswith("get_") else 2):
        return
    pipe = arguments[0]
    access = "read_only" if "read" in name else "write_only" if "write" in name else pipe.type.access
    if _is_not(pipe, PIPE):
        yield Finding("pipe-call", "not-a-pipe", call.at, voids=True, name=name)
    if pipe.type.kind == PIPE and pipe.type.access != access:
        yield Finding("pipe-call", "access", pipe.at, voids=True, access=access)
    for argument, expected in _pipe_argument_faults(call, transfers):
        yield Finding("pipe-call", "argument", call.at, voids=True, name=name, expected=expected, type=argument.type)


def _pipe_argument_faults(call: BuiltinCall, transfers: bool) -> Iterator[tuple[Argument, Type]]:
    pipe, *others = call.arguments
    if ("commit" in call.name or len(others) == 3) and _is_not(others[0], "reserve_id_t"):
        yield others[0], _RESERVATION
    count = others[0] if "reserve" in call.name else others[1] if len(others) == 3 else None
    if count and _is_not(count, INTEGER):
        yield count, _UNSIGNED
    if transfers and pipe.type.kind == PIPE:
        packet = others[-1]
        if _is_not(packet, POINTER) or not compatible(packet.type.base or packet.type, pipe.type.pointee):
            yield packet, pointer_to(pipe.type.pointee)


def _expected(call: BuiltinCall, argument: Argument, what: str) -> Finding:
    return Finding("enqueue-call", "expected", argument.at, voids=True, name=call.name, what=what)


def _block_parameters(block: Argument) -> Iterator[Finding]:
    """The parameters of an enqueued block are the local buffers that the call allocates."""
    params = block.type.pointee.params if block.type.kind == BLOCK else ()
    faults = [
        block.parameter_starts[index] if block.parameter_starts else block.at
        for index, param in enumerate(params)
        if param.kind != UNKNOWN
        and not (
            param.kind == POINTER
            and param.pointee.kind in (VOID, UNKNOWN)
            and param.pointee.space in (LOCAL, spaces.UNKNOWN)
        )
    ]
    for number, at in enumerate(faults, 1):
        yield Finding("enqueue-call", "block-parameter", at, voids=number == len(faults))


def _local_sizes(call: BuiltinCall, block: Argument, sizes: Sequence[Argument]) -> Iterator[Finding]:
    if block.type.kind == BLOCK and len(block.type.pointee.params) != len(sizes):
        yield Finding("enqueue-call", "size-count", call.at, voids=True)
    faults = [size for size in sizes if _is_not(size, INTEGER)]
    for size in faults:
        yield Finding("enqueue-call", "size-type", size.at, voids=size is faults[-1])


def _is_not_event_pointer(argument: Argument, kinds: tuple[str, ...]) -> bool:
    type_ = argument.type
    if argument.null or type_.kind == UNKNOWN:
        return False
    return type_.kind not in kinds or not (type_.pointee.kind == UNKNOWN or type_.pointee.name == "clk_event_t")


@check(BuiltinCall)
def enqueue_call(call: BuiltinCall, dialect: Dialect) -> Iterator[Finding]:
    """The block is the fourth argument, or the seventh after a list of events. Its local sizes follow it."""
    arguments = call.arguments
    if call.name != "enqueue_kernel" or len(arguments) < 4:
        return
    queue, flags, ndrange, fourth = arguments[:4]
    if _is_not(queue, "queue_t"):
        yield _expected(call, queue, "'queue_t'")
    if _is_not(flags, INTEGER):
        yield _expected(call, flags, "'kernel_enqueue_flags_t' (i.e. uint)")
    if _is_not(ndrange, "ndrange_t"):
        yield _expected(call, ndrange, "'ndrange_t'")
    if fourth.type.kind == UNKNOWN:
        return
    if len(arguments) == 4:
        if fourth.type.kind != BLOCK:
            yield _expected(call, fourth, "block")
        if fourth.type.pointee.params:
            yield Finding("enqueue-call", "no-sizes", fourth.at, voids=True)
    elif fourth.type.kind == BLOCK:
        yield from _block_parameters(fourth)
        yield from _local_sizes(call, fourth, arguments[4:])
    elif len(arguments) < 7:
        yield Finding("enqueue-call", "no-form", call.at, voids=True)
    else:
        yield from _enqueue_with_events(call)


def _enqueue_with_events(call: BuiltinCall) -> Iterator[Finding]:
    count, waited, done, block, *sizes = call.arguments[3:]
    if _is_not(block, BLOCK):
        yield _expected(call, block, "block")
    yield from _block_parameters(block)
    if _is_not(count, INTEGER):
        yield _expected(call, count, "integer")
    if _is_not_event_pointer(waited, (POINTER, ARRAY)):
        yield _expected(call, waited, "'clk_event_t *'")
    if _is_not_event_pointer(done, (POINTER,)):
        yield _expected(call, done, "'clk_event_t *'")
    if sizes:
        yield from _local_sizes(call, block, sizes)


@check(BuiltinCall)
def kernel_query(call: BuiltinCall, dialect: Dialect) -> Iterator[Finding]:
    with_range = call.name.endswith("for_ndrange")
    if not call.name.startswith("get_kernel_") or len(call.arguments) != 1 + with_range:
        return
    if with_range and _is_not(call.arguments[0], "ndrange_t"):
        yield _expected(call, call.arguments[0], "'ndrange_t'")
    if _is_not(call.arguments[-1], BLOCK):
        yield _expected(call, call.arguments[-1], "block")
    yield from _block_parameters(call.arguments[-1])
