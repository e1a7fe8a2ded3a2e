"""Other libraries' names for parts of SYCL: those in sycl.toml, and those that the configuration declares."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import CONSTANT, DEPENDENT, UNKNOWN_TYPE, constant_type
from asspace.frontends.cxx.context.library import NamedCall
from asspace.frontends.cxx.context.scopes import LibraryClass, LibraryFunction, Meaning, Namespace
from asspace.frontends.cxx.libraries.sycl import groups, model, tables
from asspace.frontends.cxx.syntax.declared import Path
from asspace.model.types import POINTER, Type
from asspace.model.wrappers import Wrapper

_CLASS_ROLES: Final = {"atomic-ref": "atomic", "pointer": "pointer"}


class Wrappers:
    def __init__(self, declared: Sequence[Wrapper]) -> None:
        self._by_path = {tuple(each.name.split("::")): each for each in (*tables.WRAPPERS, *declared)}
        self._namespaces = {path[:end] for path in self._by_path for end in range(1, len(path))}
        self.words = frozenset(
            path[-1] for path, each in self._by_path.items() if each.kind not in ("space", "sub-group")
        )
        """The wrappers' names that make a declaration worth reading, as `Involvement` judges it."""
        self.classes = {
            name: tables.ClassEntry(name, _CLASS_ROLES[kind], f"{space}_space", position and position - 1)
            for name, kind, space, position in self._by_path.values()
            if kind in _CLASS_ROLES
        } | tables.MIGRATION_CLASSES

    def find(self, path: Path, name: str) -> Meaning:
        if (qualified := "::".join((*path, name))) in tables.MIGRATION_CLASSES:
            return LibraryClass(qualified, is_template=True)
        if qualified in tables.MIGRATION_TARGETS:
            return constant_type(name)
        wrapper = self._by_path.get((*path, name))
        if wrapper is None:
            return Namespace((*path, name)) if (*path, name) in self._namespaces else None
        if wrapper.kind == "space":
            return constant_type(f"{wrapper.space}_space")
        return LibraryClass(wrapper.name, is_template=True) if wrapper.name in self.classes else LibraryFunction(path)

    def call(self, frame: Frame, call: NamedCall) -> Operand | None:
        wrapper = None if call.namespace is None else self._by_path.get((*call.namespace, call.name))
        if wrapper is None:
            return None
        if wrapper.kind == "atomic":
            return _atomic(frame, call, wrapper)
        return groups.collective(frame, call, "group" if wrapper.kind == "barrier" else "sub_group")


@cache
def wrappers_of(declared: tuple[Wrapper, ...]) -> Wrappers:
    return Wrappers(declared)


def _atomic(frame: Frame, call: NamedCall, wrapper: Wrapper) -> Operand | None:
    """Models an atomic function as an operation on an `atomic_ref` to what its first argument points to."""
    if not call.arguments:
        return None
    address, *others = call.arguments
    pointer = frame.tree_type(address.type).decayed()
    item = pointer.pointee if pointer.kind == POINTER else UNKNOWN_TYPE
    type_ = tables.ClassEntry(wrapper.name, "atomic", space_at=1).instance((item, _space(call.explicit or (), wrapper)))
    reference = Operand(call.node, type_, model.atomic_reference(frame, call.node, type_, address))
    return model.atomic_operation(frame, call.node, call.name, [reference, *others])


def _space(given: Sequence[Type], wrapper: Wrapper) -> Type:
    """The address space among a wrapper's template arguments.

    Overloads put it in different positions, so any unknown argument may be the space.
    """
    named = (each for each in given if each.kind == CONSTANT and each.name in tables.SPACES)
    unknown = (each for each in given if each.unknown_kind)
    is_parameter = (each for each in given if each.unknown_kind == DEPENDENT and each.name)
    return next(named, None) or next(is_parameter, None) or next(unknown, constant_type(f"{wrapper.space}_space"))
