"""The restrictions of C that hold in C++ as well, some of them in other words."""

from collections.abc import Iterator

from asspace.checks.clang.opaque import operator_on_handle, sampler_value
from asspace.checks.engine import Finding, check
from asspace.model.declarations import CompoundLiteral, Initializer
from asspace.model.dialects import CXX_LANGUAGES, Dialect
from asspace.model.sites import OpaqueOperation
from asspace.model.spaces import DEFAULT, PRIVATE, UNKNOWN

check(OpaqueOperation, CXX_LANGUAGES)(operator_on_handle)
check(Initializer, CXX_LANGUAGES)(sampler_value)


@check(CompoundLiteral, CXX_LANGUAGES)
def compound_literal_with_space(literal: CompoundLiteral, dialect: Dialect) -> Iterator[Finding]:
    """SYCL keeps what a function makes in the default space, and not in the private one."""
    if literal.type.space not in (DEFAULT, UNKNOWN, PRIVATE if dialect.is_opencl else DEFAULT):
        yield Finding("misplaced-space", "compound-literal", literal.at, voids=True)
