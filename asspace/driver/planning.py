"""From a file to its jobs: one for each program in it, each standard that fits, and each variant."""

from collections.abc import Iterator
from typing import NamedTuple

from asspace.driver.workers import Job
from asspace.model.diagnostics import Gap, Span
from asspace.model.targets import DEFAULT_TARGET
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.workspace import embedded, languages
from asspace.workspace.languages import CXX_SUFFIXES, HEADER_SUFFIXES, KERNEL_SUFFIXES, is_header, is_kernel_file
from asspace.workspace.selection import turned_off
from asspace.workspace.settings import Settings

SEARCHED_SUFFIXES = (*KERNEL_SUFFIXES, *HEADER_SUFFIXES, *CXX_SUFFIXES, ".c", *embedded.HOST_SUFFIXES)
NOT_OPENCL = "Common Lisp, not OpenCL"


class Plan(NamedTuple):
    whole: tuple[Job, ...] = ()
    """The jobs that read the file itself, and that are needless if another file includes it."""
    embedded: tuple[Job, ...] = ()
    gap: Gap | None = None


def plan(file: str, text: str, settings: Settings, root: str, *, named: bool, unsaved: bool) -> Plan:
    """A file that the user `named` is taken at their word further than one that was found in a folder."""
    name, listed = file.lower(), settings.standards
    is_host = name.endswith(SEARCHED_SUFFIXES) and not is_kernel_file(file)
    if not is_host and languages.is_lisp(text):
        return Plan(gap=Gap(Span(file, 0, 0), NOT_OPENCL, "this file is Common Lisp, not OpenCL", kind="exempt"))
    kernels = embedded.kernels_in(file, text)
    fitting = languages.standards_for("clc++" if name.endswith(".clcpp") else "opencl", listed)
    if is_host:
        standards = _host_standards(file, text, listed, named, bool(kernels))
    else:
        standards = () if kernels else fitting if is_kernel_file(file) else listed or fitting
    if kernels and fitting == ("auto",):
        fitting = (embedded.standard_in(text) or "auto",)
    source = Source(file, text) if unsaved else None
    return Plan(
        tuple(Job(file, options, source) for options in _options(file, standards, settings, root, is_header(file))),
        tuple(
            Job(file, options, kernel)
            for kernel in kernels
            for options in _options(file, fitting, settings, root, True)
        ),
    )


def _host_standards(file: str, text: str, listed: tuple[str, ...], named: bool, has_kernels: bool) -> tuple[str, ...]:
    """The standards under which a C or C++ file is itself checked; for most there are none."""
    name = file.lower()
    if languages.hides_kernels(text):
        return ("auto",)  # to be refused, with the cause
    if name.endswith((".clh", ".clhpp")):
        return languages.standards_for("clc++" if name.endswith("pp") else "opencl", listed)
    if name.endswith((".c", ".h") if named else ".c") and "c" in listed:
        return ("c",)
    if name.endswith((*CXX_SUFFIXES, *HEADER_SUFFIXES)):
        from asspace.workspace.sycl import is_sycl

        if is_sycl(file, text) or (named and listed == ("sycl",)):
            return ("sycl",)
    if has_kernels or not name.endswith((*HEADER_SUFFIXES, *CXX_SUFFIXES, ".c") if named else HEADER_SUFFIXES):
        return ()
    language = languages.opencl_language(text)
    # Metal and the kernel languages of other vendors look like C++ for OpenCL, so that is never a guess.
    if language is None or (language == "clc++" and not languages.listed_for(listed, "clc++")):
        return ()
    return languages.standards_for(language, listed)


def _options(file: str, standards: tuple[str, ...], settings: Settings, root: str, fragment: bool) -> Iterator[Options]:
    preludes = settings.preludes
    if file in preludes:
        preludes = preludes[: preludes.index(file)]
    for standard in standards:
        for variant in settings.variants or ((),):
            yield Options(
                standard=standard,
                extensions=settings.extensions,
                target=settings.target or DEFAULT_TARGET,
                macros=settings.macros + variant,
                include_dirs=settings.include_dirs,
                preludes=preludes,
                root=root,
                fragment=fragment,
                capture_addresses=bool(turned_off("capture-address", settings.choices)),
            )
