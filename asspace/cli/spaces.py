"""`asspace spaces`: a standard's lattice, the conversions that follow from it, and the targets' numbers.

It queries the same `Dialect` as the checks do, so its output cannot disagree with their findings.
"""

import argparse
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from asspace.dialects import CUDA_LANGUAGES, METAL_LANGUAGES, dialect_for
from asspace.dialects.cuda import MEMORIES
from asspace.model.dialects import GENERIC_SPACE, Dialect
from asspace.model.spaces import (
    CONSTANT,
    DEFAULT,
    GENERIC,
    GLOBAL,
    GLOBAL_DEVICE,
    GLOBAL_HOST,
    LOCAL,
    NAMED,
    PRIVATE,
    Space,
    is_numbered,
    numbered,
)
from asspace.model.targets import DEFAULT_TARGET, TARGETS

_WITHOUT_AND_WITH_GENERIC = ("CL1.2", "CL2.0")


def run(arguments: argparse.Namespace) -> int:
    console = Console(markup=False, highlight=False)
    named = [standard for standard in arguments.std or () if standard != "auto"]
    for standard in named or _WITHOUT_AND_WITH_GENERIC:
        dialect = dialect_for(standard, target=arguments.target or DEFAULT_TARGET)
        spaces = _spaces_of(dialect)
        if standard in CUDA_LANGUAGES:
            console.print(f"{standard}: a keyword says where a variable lies\n", style="bold")
            console.print(_keywords(), "")
        unnamed = (
            "is an error"
            if dialect.language.needs_pointee_space
            else f"points to {_name(dialect.pointee_space, dialect)}"
        )
        console.print(f"{standard}: a pointer that names no space {unnamed}\n", style="bold")
        for space in _widest(dialect, spaces):
            console.print(_lattice(dialect, space, spaces))
        others = [space for space in spaces if space in dialect.language.space_names and space not in NAMED]
        console.print("", _conversions(dialect, [space for space in spaces if space not in others]), "")
        if others:
            console.print(f"{', '.join(others)}: as {_name(LOCAL, dialect)}\n")
    if named and all(dialect_for(standard).language.name in METAL_LANGUAGES for standard in named):
        return 0  # Metal compiles to none of the targets.
    console.print("Numbers in LLVM IR\n", style="bold")
    console.print(_numbers([arguments.target] if arguments.target else list(TARGETS)))
    return 0


def _keywords() -> Table:
    table = _table("", ("space", "device", "host"))
    for keyword, space in MEMORIES.items():
        access = "reads" if space == CONSTANT else "reads, writes"
        table.add_row(keyword, space, access, access if keyword == "__managed__" else "-")
    return table


def _spaces_of(dialect: Dialect) -> list[Space]:
    """The spaces to show for a dialect. For C and CUDA, three numbered spaces serve as examples."""
    if dialect.language.name in CUDA_LANGUAGES:
        return [DEFAULT, *map(numbered, (1, 3, 4))]
    if dialect.language.name == "c":
        return [DEFAULT, *map(numbered, (1, 2, 3))]
    if dialect.language.name in METAL_LANGUAGES:
        return [*[GENERIC] * dialect.language.has_generic_space, *dialect.language.keyword_spaces.values()]
    writable = [GLOBAL, GLOBAL_DEVICE, GLOBAL_HOST, LOCAL, PRIVATE]
    if not dialect.is_opencl:
        return [DEFAULT, *writable]
    return [GENERIC, *writable, CONSTANT] if dialect.has(GENERIC_SPACE) else [*writable, CONSTANT]


def _name(space: Space, dialect: Dialect) -> str:
    if space != GENERIC and space in dialect.language.space_names:
        return dialect.language.space_names[space]
    return f"address_space({space})" if is_numbered(space) else space or "default"


def _widest(dialect: Dialect, spaces: Sequence[Space]) -> list[Space]:
    return [space for space in spaces if not any(dialect.includes(other, space) for other in spaces if other != space)]


def _lattice(dialect: Dialect, top: Space, spaces: Sequence[Space]) -> Tree:
    tree = Tree(_name(top, dialect))
    inside = [space for space in spaces if space != top and dialect.includes(top, space)]
    tree.children = [_lattice(dialect, space, inside) for space in _widest(dialect, inside)]
    return tree


def _conversions(dialect: Dialect, spaces: Sequence[Space]) -> Table:
    table = _table("from \\ to", (_name(space, dialect).replace("global_", "global_\n") for space in spaces))
    for source in spaces:
        table.add_row(_name(source, dialect), *(_conversion(dialect, source, target) for target in spaces))
    return table


def _conversion(dialect: Dialect, source: Space, target: Space) -> Text:
    if dialect.can_convert(source, target):
        return Text("implicit", "green")
    return Text("cast", "yellow") if dialect.can_cast("c-style", source, target) else Text("-", "red")


def _numbers(names: Sequence[str]) -> Table:
    targets = [TARGETS[name] for name in names]
    table = _table("", (f"{target.title}\n{name}" for name, target in zip(names, targets, strict=True)))
    for space in NAMED:
        table.add_row(space, *(str(target.numbers[space]) for target in targets))
    for attribute in dict.fromkeys(attribute for target in targets for attribute in target.cuda_numbers):
        table.add_row(f"CUDA/HIP {attribute}", *(str(target.cuda_numbers.get(attribute, "-")) for target in targets))
    return table


def _table(corner: str, columns: Iterable[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    table.add_column(corner, no_wrap=True)
    for column in columns:
        table.add_column(column, min_width=8, justify="center")
    return table
