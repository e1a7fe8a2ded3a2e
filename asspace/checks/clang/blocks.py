"""Blocks and their captures. OpenCL restricts them so that every call of a block can be resolved statically."""

from collections.abc import Iterator

from asspace.checks.engine import Finding, check
from asspace.dialects import OPENCL_C, OPENCL_LANGUAGES
from asspace.model.compatibility import compatible
from asspace.model.declarations import Initializer, Parameter, Variable, Variadic
from asspace.model.dialects import DEVICE_ENQUEUE, Dialect
from asspace.model.sites import Capture, Conversion, OpaqueOperation
from asspace.model.types import BLOCK, CONST


@check(Capture, OPENCL_LANGUAGES)
def misused_capture(capture: Capture, dialect: Dialect) -> Iterator[Finding]:
    """A capture is a const copy, made when the literal is evaluated."""
    if capture.use == "address":
        yield Finding("capture-address", "address", capture.at, voids=True)
    elif capture.use == "write":
        yield Finding("capture-write", "write", capture.at, voids=True)
    elif capture.type.kind == BLOCK:
        yield Finding("block-restriction", "captured", capture.at, voids=True)


@check(Variable, OPENCL_C)
def block_variable_that_may_change(variable: Variable, dialect: Dialect) -> Iterator[Finding]:
    if variable.block_storage:
        if dialect.has(DEVICE_ENQUEUE):
            yield Finding("block-restriction", "storage", variable.at, voids=True)
    elif variable.type.kind == BLOCK and not variable.type.quals & CONST:
        yield Finding("block-restriction", "declaration", variable.at, voids=True, need="const qualified")
    elif variable.type.kind == BLOCK and variable.storage == "extern":
        yield Finding("block-restriction", "extern", variable.at, voids=True)


@check(Initializer, OPENCL_C)
def block_variable_without_value(site: Initializer, dialect: Dialect) -> Iterator[Finding]:
    if site.variable.type.kind == BLOCK and site.value is None:
        yield Finding("block-restriction", "declaration", site.variable.at, voids=True, need="initialized")


@check(Parameter, OPENCL_C, late=True)
def block_as_parameter(parameter: Parameter, dialect: Dialect) -> Iterator[Finding]:
    if parameter.type.kind == BLOCK:
        yield Finding("block-restriction", "parameter", parameter.at, voids=True, type=parameter.type)


@check(Variadic, OPENCL_C)
def variadic_prototype(site: Variadic, dialect: Dialect) -> Iterator[Finding]:
    """OpenCL C has no variadic functions, apart from `printf` and the implementation's own `__` names."""
    if not site.name.startswith("__") and not (site.name == "printf" and dialect.version >= 120):
        yield Finding("block-restriction", "variadic", site.at, voids=True)


@check(OpaqueOperation, OPENCL_C)
def block_chosen_at_run_time(site: OpaqueOperation, dialect: Dialect) -> Iterator[Finding]:
    if site.operator == "?" and site.operands[0].kind == BLOCK:
        yield Finding("block-restriction", "conditional", site.at, voids=True)


@check(Conversion, OPENCL_C)
def block_of_another_type(site: Conversion, dialect: Dialect) -> Iterator[Finding]:
    source, target = site.source, site.target
    both = source.kind == target.kind == BLOCK and dialect.pointee_space == "generic"
    if both and site.context == "initialize" and not compatible(source.pointee, target.pointee):
        yield Finding("block-conversion", site.context, site.at, voids=True, source=source, target=target)
