"""The macros that a driver defines before it reads a kernel. Their list is in predefined.txt."""

import os
from collections.abc import Iterator, Mapping
from functools import cache

from asspace.dialects.architectures import amd_macros
from asspace.model.dialects import DEVICE_ENQUEUE, Dialect
from asspace.model.spaces import GENERIC
from asspace.model.targets import TARGETS
from asspace.preprocess.macros import Definition, unplaced


def _traits(dialect: Dialect) -> set[str]:
    """The dialect's traits, which the section headings of predefined.txt select by."""
    traits = {"any", dialect.language.name, dialect.name, dialect.target, f"{TARGETS[dialect.target].pointer_bits}-bit"}
    traits |= {f"from-{version}" for version in (100, 110, 120, 200, 300) if dialect.version >= version}
    traits.add(f"{dialect.language.library}-library")
    traits.add("c++" if dialect.is_cxx else "not-c++")
    traits.add("generic" if dialect.pointee_space == GENERIC else "not-generic")
    if dialect.has(DEVICE_ENQUEUE):
        traits.add("blocks")
    return traits


def _entries(dialect: Dialect) -> Iterator[tuple[str, str]]:
    traits = _traits(dialect)
    wanted = False
    with open(os.path.join(os.path.dirname(__file__), "predefined.txt"), encoding="utf-8") as lines:
        for line in map(str.strip, lines):
            if line.startswith("["):
                wanted = traits.issuperset(line.strip("[]").split())
            elif wanted and line.startswith("+"):
                for name in line[1:].split():
                    # The features of 3.0 are not optional in 2.0.
                    if dialect.enabled(name) or (dialect.version == 200 and name.startswith("__opencl_c_")):
                        yield name, " 1"
            elif wanted and line and not line.startswith("#"):
                name = line.partition(" ")[0].partition("(")[0]
                yield name, line[len(name) :]
    yield from ((name, f" {value}") for name, value in amd_macros(dialect).items())
    if dialect.is_opencl:
        yield "__OPENCL_VERSION__", f" {dialect.version}"
        if not dialect.is_cxx:
            yield "__OPENCL_C_VERSION__", f" {dialect.version}"
        yield from ((name, " 1") for name, _ in dialect.switches if name != "all" and dialect.enabled(name))


@cache
def predefined(dialect: Dialect) -> Mapping[str, Definition]:
    return {name: unplaced(spelling) for name, spelling in _entries(dialect)}
