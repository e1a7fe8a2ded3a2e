"""The options and results that the stages pass to each other.

A unit is one source, checked under one standard with one set of defines. The preprocessor cuts it into
parts where a header begins or ends.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from asspace.model.diagnostics import Gap, Span, StoredDiagnostic
from asspace.model.kernel_facts import KernelFacts
from asspace.model.layout import SourceLayout
from asspace.model.targets import DEFAULT_TARGET
from asspace.model.tokens import Source
from asspace.model.wrappers import Wrapper

if TYPE_CHECKING:
    from asspace.analysis.group.subject import Subject
    from asspace.ir.tree import FunctionTree

Offsets = tuple[tuple[str, tuple[int, ...]], ...]

ClaimState: TypeAlias = Literal["decided", "undecided", "open"]
"""A claim is `undecided` if it is unknown for some caller in a kernel, and `open` if it depends on the callers."""


class Fragment(NamedTuple):
    """A file or string that defines names which a source lacks, and that the host is taken to put in front of it."""

    file: str
    title: str
    string: Source | None = None
    """The text of the string, or None if the fragment is the whole file."""


class BufferState(NamedTuple):
    """Whether the search for races understood every use of a kernel's buffer in local memory."""

    span: Span
    name: str
    is_decided: bool


class UnjudgedPointer(NamedTuple):
    """A pointer that is converted to, made from or compared with something whose type is unknown."""

    span: Span
    spaces: tuple[str, ...]
    """The space that the pointer points to at each level of indirection."""


class KernelSearch(NamedTuple):
    """The work-group analysis's results for one kernel, or for a function that it searched without a caller."""

    diagnostics: tuple[StoredDiagnostic, ...]
    gaps: tuple[Gap, ...] = ()
    buffers: tuple[BufferState, ...] = ()
    cost: tuple[Span, bool] | None = None
    """The span of the kernel's name, and whether the search took many steps and still ended at a limit."""


class Options(NamedTuple):
    """Everything besides the files' contents that decides what a unit's check finds."""

    standard: str = "auto"
    """A key of `STANDARDS`, or `auto` for OpenCL C: CL1.2, unless the unit uses what exists only from 2.0."""
    extensions: tuple[str, ...] = ()
    target: str = DEFAULT_TARGET
    macros: tuple[tuple[str, str | None], ...] = ()
    """`-D` and `-U` in order: a name with any parameter list, and its replacement or None."""
    include_dirs: tuple[str, ...] = ()
    preludes: tuple[str, ...] = ()
    """Files read before the source, as by `-include`."""
    fragments: tuple[Fragment, ...] = ()
    """Text that is read after the preludes. It is inferred, so a finding that depends on it says so."""
    root: str | None = None
    """The tree in which an include that is found nowhere else is looked up by a unique path suffix."""
    fragment: bool = False
    """The source is known to be part of a larger program: a header, or a string that the host pastes in."""
    capture_addresses: bool = False
    """The rule `capture-address` is ignored, so checking goes on past the address of a capture."""
    types_only: bool = False
    """Only the findings of the C front end are wanted, so no analysis runs."""
    likely_standard: str = ""
    """The version 1.x that `auto` tries first: the project's host code names it, though not for this very source."""
    later_standard: str = ""
    """A later standard under which the source may also be built, if nothing names its version."""
    probe: int | None = None
    """An offset in the source, at which an editor wants the name described."""
    wrappers: tuple[Wrapper, ...] = ()
    architectures: tuple[str, ...] = ()
    """The GPUs that the build names, sorted and without target features: `gfx90a`, `sm_80`, `sm_90a`.

    nvcc's `compute_80` and `lto_80` become `sm_80`. A name such as `native`, `all` or `gfx9-generic` stays as written.
    """
    kernels: tuple[KernelFacts, ...] = ()
    costly_kernels: tuple[Span, ...] = ()
    """For a build with assumed macros, those of the given build. Only the start of each is searched again."""


class FrontEndResult(NamedTuple):
    """A front end's results for one part, besides the sites that it passed to the judge."""

    checked: Sequence[Span] = ()
    """The names of the functions that were checked in full."""
    skipped: Sequence[Span] = ()
    """The names of the functions that have a gap."""
    gaps: Sequence[Gap] = ()
    trees: Sequence[FunctionTree] = ()
    needs_cl2: bool = False
    """The code uses something that exists only from OpenCL C 2.0."""
    undeclared: Sequence[str] = ()
    """Names that were used in declarations but never declared."""
    hover: str = ""
    """The name at `Options.probe` with its deduced type, as a declaration."""
    suspects_generic: bool = False
    """The code may be an error where unqualified pointers are generic."""
    unjudged: tuple[UnjudgedPointer, ...] = ()
    instantiated: int = 0
    """The same count as `UnitResult.instantiated`, for this part."""


class PartResult(NamedTuple):
    """The results of all the stages for one part, as plain data."""

    diagnostics: tuple[StoredDiagnostic, ...]
    gaps: tuple[Gap, ...]
    checked: Offsets
    skipped: Offsets
    declaration: str
    points_to: str
    """`declaration` and `points_to` become the two lines of `UnitResult.hover`."""
    needs_cl2: bool = False
    undeclared_in: tuple[str, ...] = ()
    """The file in which the part ends, if it uses names that nothing declares."""
    claims: tuple[tuple[Span, ClaimState], ...] = ()
    candidates: tuple[Subject, ...] = ()
    """The subjects for the work-group analysis, which runs when the whole unit has been read."""
    suspects_generic: bool = False
    unjudged: tuple[UnjudgedPointer, ...] = ()
    instantiated: int = 0

    def macros(self) -> set[str]:
        return {note.macro for diagnostic in self.diagnostics for note in diagnostic.notes if note.macro}


class UnitResult(NamedTuple):
    standard: str
    """The standard under which the unit was checked; never `auto`."""
    diagnostics: tuple[StoredDiagnostic, ...]
    """The diagnostics of every rule, whether it is selected or not."""
    gaps: tuple[Gap, ...]
    checked: Mapping[str, Sequence[int]]
    """By file, the offsets of the functions that were checked."""
    skipped: Mapping[str, Sequence[int]]
    included: tuple[str, ...]
    """Every file that was read besides the source."""
    claims: tuple[tuple[Span, ClaimState], ...] = ()
    """The places where code claims a space for a pointer through its library. A place may come with several states."""
    buffers: tuple[BufferState, ...] = ()
    hover: tuple[str, ...] = ()
    """The answer to `Options.probe`: the declaration, then where the pointer really points if that is known."""
    fault: str = ""
    """Why the unit could not be checked at all, when the cause is an internal fault or a dead worker."""
    refused: tuple[tuple[str, str], ...] = ()
    """The source or includes that were too large or not text, each with the reason."""
    layout: SourceLayout | None = None
    """The layout of the source, or None if it could not be read."""
    taken: tuple[tuple[str, str], ...] = ()
    """The branches taken in each reading of a file, as in `Preprocessor.taken`. The source itself comes last."""
    included_at: tuple[Span | None, ...] = ()
    """The first `#include` of each file in `included`, or None for a prelude."""
    linked: tuple[str, ...] = ()
    """The other sources in which a called function was looked for, with their includes."""
    suspects_generic: bool = False
    needs_cl2: bool = False
    unjudged: tuple[UnjudgedPointer, ...] = ()
    instantiated: int = 0
    """The number of tokens in all the C++ functions that were typed, counting each instance."""
    costly_kernels: tuple[Span, ...] = ()
    """The names of the kernels of which every search took many steps and still ended at a limit."""
