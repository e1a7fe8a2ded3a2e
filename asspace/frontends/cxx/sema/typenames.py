"""The functions by which the rest of the front end turns syntax into types."""

from asspace.frontends.cxx.sema.declarators import (
    alias_target,
    declare_parameter,
    declared_type,
    described,
    parameter_type,
)
from asspace.frontends.cxx.sema.decltypes import declared_type_of
from asspace.frontends.cxx.sema.specifiers import as_type, names_type, specified, type_declaration

__all__ = [
    "alias_target",
    "as_type",
    "declare_parameter",
    "declared_type",
    "declared_type_of",
    "described",
    "names_type",
    "parameter_type",
    "specified",
    "type_declaration",
]
