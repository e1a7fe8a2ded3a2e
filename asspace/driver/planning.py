"""Plans the jobs of a file: one for each program in it, each standard that fits, and each variant.

Whatever kernel code the file has besides those programs becomes a gap.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asspace.dialects import STANDARDS
from asspace.driver.workers import Job
from asspace.model.diagnostics import Gap, Span
from asspace.model.targets import DEFAULT_TARGET
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.preprocess.limits import FILE_BYTES
from asspace.workspace import embedded, languages
from asspace.workspace.build_options import standard_in
from asspace.workspace.kernel_text import with_line_feeds
from asspace.workspace.languages import FileLanguage, is_header
from asspace.workspace.selection import turned_off
from asspace.workspace.settings import Settings

_LANGUAGE_HINT = "If a file is OpenCL C, set 'language' for it in a configuration override."


class Plan(NamedTuple):
    whole: tuple[Job, ...] = ()
    """The jobs that read the file itself, and are not needed if another file includes it."""
    embedded: tuple[Job, ...] = ()
    gaps: tuple[Gap, ...] = ()
    unless_included: tuple[Gap, ...] = ()
    """The gaps for the file's own code, which is checked after all if another file includes it."""


class InputFile(NamedTuple):
    path: str
    text: str
    language: FileLanguage
    settings: Settings
    root: str
    """The root folder of the file's project."""
    named: bool
    unsaved: bool
    kernels: Sequence[Source]
    """The programs embedded in the file's strings."""
    builds: Sequence[Settings] = ()
    """The settings that a compilation database gives for the file itself, one for each way it is compiled."""
    also_built_as: tuple[str, ...] = ()
    """For a portable OpenCL source, the listed standards of the other languages as which it is built."""


def plan(file: InputFile) -> Plan:
    path, text, language, kernels = file.path, file.text, file.language, file.kernels
    if not language.checked_as and ("\0" in text or (language == languages.UNKNOWN and languages.is_data(path, text))):
        return Plan(unless_included=tuple(_not_read(file)))
    host_text = with_line_feeds(text) if language.strings or not language.checked_as else ""
    in_strings = tuple(_passed_over_strings(file, host_text, kernels))
    if language.checked_as:
        standards = languages.standards_for(language.checked_as, file.settings.standards)
        if file.also_built_as:
            standards = (*languages.listed_for(file.settings.standards, "opencl", "clc++"), *file.also_built_as)
        body = embedded.metal_body(path, text) if language == languages.METAL else None
        source = body or (Source(path, text) if file.unsaved else None)
        built = [file._replace(settings=file.settings.over(build)) for build in file.builds] or [file]
        whole = tuple(
            Job(path, options, source)
            for each in built
            for options in _options(each, standards, fragment=is_header(path))
        )
        return Plan(whole, _embedded_jobs(file, kernels), in_strings)
    own_code = tuple(_passed_over_code(file, host_text)) or (() if kernels or in_strings else tuple(_not_read(file)))
    return Plan((), _embedded_jobs(file, kernels), in_strings, own_code)


def _embedded_jobs(file: InputFile, kernels: Sequence[Source]) -> tuple[Job, ...]:
    jobs: list[Job] = []
    named = standard_in(file.text) if kernels else None
    for kernel in kernels:
        standards = languages.standards_for(embedded.language_of(kernel, file.text), file.settings.standards)
        standards = (named,) if named and standards == ("auto",) else standards
        jobs += (Job(file.path, each, kernel) for each in _options(file, standards, fragment=True))
    return tuple(jobs)


def _passed_over_strings(file: InputFile, text: str, kernels: Sequence[Source]) -> Iterator[Gap]:
    language = file.language
    is_in_gap = language.role == "kernels" and not language.checked_as
    if text and not is_in_gap and language != languages.LISP:
        from asspace.workspace import passed_over

        yield from passed_over.in_strings(file.path, text, kernels, language.strings)


def _passed_over_code(file: InputFile, text: str) -> Iterator[Gap]:
    """Yields the gaps for kernel code in a file that is not checked itself."""
    language = file.language
    if language.role == "kernels":
        return
    if len(text) > FILE_BYTES:
        reason = f"only the first {FILE_BYTES >> 20} MiB of this file were searched for kernels"
        yield Gap(Span(file.path, 0, 0), "limit exceeded", reason, kind="partial")
    elif language.strings in ("c", None) and language != languages.LISP:
        from asspace.workspace import passed_over

        yield from passed_over.in_code(file.path, text, _LANGUAGE_HINT)


def _not_read(file: InputFile) -> Iterator[Gap]:
    """Yields a gap for a file in which no kernel code was seen, if the user has reason to expect it to be checked."""
    language, at = file.language, Span(file.path, 0, 0)
    if languages.is_kernel_file(file.path):
        what = language.title or "something else"
        if language == languages.HOST_C:
            reason = "this file has the suffix of a kernel, but reads as host code"
            yield Gap(Span(file.path, 0, len(file.text)), "host code in a kernel file", reason, _LANGUAGE_HINT)
        elif language.strings != "wrapped":
            yield Gap(at, f"{what}, not OpenCL", f"this file is {what}, not OpenCL", kind="exempt")
    elif file.named and language.role == "other" and language.title:
        yield Gap(at, f"{language.title} is not read", f"this file is {language.title}, which asspace does not read")
    elif file.named and language.role == "other":
        yield Gap(at, "unknown language", "neither its name nor its text says that this file is OpenCL", _LANGUAGE_HINT)


def _options(file: InputFile, standards: tuple[str, ...], *, fragment: bool) -> Iterator[Options]:
    settings = file.settings
    preludes = settings.preludes
    if file.path in preludes:
        preludes = preludes[: preludes.index(file.path)]
    for standard in standards:
        is_default = standard in STANDARDS and standard not in settings.standards
        for variant in settings.variants or ((),):
            yield Options(
                standard=standard,
                later_standard=STANDARDS[standard].later if is_default else "",
                extensions=settings.extensions,
                target=settings.target or DEFAULT_TARGET,
                macros=settings.macros + variant,
                include_dirs=settings.include_dirs,
                preludes=preludes,
                root=file.root,
                wrappers=settings.wrappers,
                kernels=settings.kernels,
                architectures=settings.architectures,
                fragment=fragment,
                capture_addresses=bool(turned_off("capture-address", settings.choices)),
            )
