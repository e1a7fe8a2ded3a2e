"""Valid code that some compilers refuse, or that needs more than every device has."""

from collections.abc import Iterator, Sequence

from asspace.analysis.sites import KernelCall
from asspace.checks.engine import Finding, Remark, check
from asspace.dialects import OPENCL_LANGUAGES
from asspace.model.declarations import Initializer, KernelParameter, Parameter, Variable
from asspace.model.dialects import Dialect
from asspace.model.sites import KernelMemory
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, Space
from asspace.model.tokens import Token
from asspace.model.types import ARRAY, POINTER, SAMPLER

_GUARANTEED_BYTES = {CONSTANT: 64 * 1024, LOCAL: 32 * 1024}


@check(Parameter, OPENCL_LANGUAGES)
def array_parameter_with_space(parameter: Parameter, dialect: Dialect) -> Iterator[Finding]:
    if parameter.type.kind == ARRAY and parameter.written in (GLOBAL, LOCAL, CONSTANT):
        yield Finding("array-parameter-space", "array", parameter.at, space=parameter.written)


@check(Variable, OPENCL_LANGUAGES)
def constant_inside_kernel(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    is_own = variable.place == "kernel" and variable.storage != "extern"
    if is_own and variable.written == CONSTANT and variable.type.kind != SAMPLER:
        yield Finding("constant-in-kernel", "variable", variable.at, name=variable.at.value)


@check(KernelCall, OPENCL_LANGUAGES)
def called_kernel_has_local_variables(call: KernelCall, dialect: Dialect) -> Iterator[Finding]:
    remark = Remark("local", call.local.span, {"name": call.local.name})
    yield Finding("kernel-call-with-local", "call", call.at, remarks=[remark], name=call.name)


@check(KernelParameter, OPENCL_LANGUAGES)
def one_element_is_too_large(parameter: KernelParameter, dialect: Dialect) -> Iterator[Finding]:
    if parameter.type.kind == POINTER and (space := parameter.type.pointee.space) in _GUARANTEED_BYTES:
        yield from _too_large(parameter.at, space, parameter.layout.size(parameter.type.pointee) or 0)


@check(Initializer, OPENCL_LANGUAGES)
def constant_is_too_large(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    """This checks the initialiser and not the declaration, since that may give an array its length."""
    variable = site.variable
    if variable.type.space == CONSTANT:
        yield from _too_large(variable.at, CONSTANT, variable.layout.size(variable.type) or 0)


@check(KernelMemory, OPENCL_LANGUAGES)
def local_variables_are_too_large(kernel: KernelMemory, dialect: Dialect) -> Iterator[Finding]:
    notes = [Remark("variable", span, {"name": name, "size": size}) for name, span, size in kernel.variables if size]
    yield from _too_large(kernel.at, LOCAL, sum(size for _, _, size in kernel.variables), notes)


def _too_large(at: Token, space: Space, size: int, notes: Sequence[Remark] = ()) -> Iterator[Finding]:
    if size > (limit := _GUARANTEED_BYTES[space]):
        yield Finding("memory-size", "data", at, remarks=notes, name=at.value, space=space, size=size, limit=limit)
