"""Plans the jobs of a file, and completes each with the standard and the fragments that its project shows."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from asspace.dialects import language_for
from asspace.driver.planning import InputFile, Plan, plan
from asspace.driver.workers import Job
from asspace.model.units import Options
from asspace.preprocess.limits import FILE_BYTES
from asspace.workspace import languages
from asspace.workspace.build_options import agreed_standard
from asspace.workspace.hosts import Hosts, host_facts
from asspace.workspace.includers import has_includes
from asspace.workspace.kernel_text import CFamilyText
from asspace.workspace.metal_builds import MetalBuilds
from asspace.workspace.project import Workspace

if TYPE_CHECKING:
    from asspace.workspace.fragments.providers import Providers

_KERNEL_MACRO = r"KERNEL\w*+(?=\s+(?:__attribute\w*\s*\([^;{]{0,300}?\)\s*)?void\b)"
_SPACE_MACRO = r"(?:GLOBAL|LOCAL)\w*+(?=(?:[ \t]+\w+){1,4}[ \t]*\*)"
_WORDS_OF_OPENCL = ("kernel", "KERNEL", "GLOBAL", "LOCAL", "global", "local", "constant", "Kernel", "define", "typedef")


def may_have_opencl(file: str, text: str) -> bool:
    """A quick test that every file with a kernel or a fragment passes."""
    return languages.is_kernel_file(file) or any(word in text for word in _WORDS_OF_OPENCL)


class ProjectContext:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.hosts = workspace, Hosts(workspace)
        self._metal = MetalBuilds(workspace)

    @cached_property
    def _providers(self) -> Providers:
        from asspace.workspace.fragments.providers import Providers

        return Providers(self.workspace, self.hosts)

    def plan(self, file: str, root: str, *, named: bool = False) -> Plan:
        workspace = self.workspace
        language, settings = workspace.language(file, named=named), workspace.configs.settings(file)
        if language == languages.HOST_C and not settings.language and self._is_opencl_in_macros(file, root):
            language = languages.OPENCL
        kernels = workspace.kernels_in(file, language.strings) if language.strings else []
        text, unsaved = workspace.texts.read(file), workspace.texts.is_unsaved(file)
        # OpenCL is mostly built at run time, with other flags than its host.
        builds = workspace.builds(file, borrowed=language.checked_as not in (None, "opencl", "clc++"))
        flags = tuple(dict.fromkeys(build.settings for build in builds))
        also_built_as = self._metal.portable_to(settings.standards, file, root) if language == languages.OPENCL else ()
        return plan(InputFile(file, text, language, settings, root, named, unsaved, kernels, flags, also_built_as))

    def jobs(self, file: str, root: str) -> list[Job]:
        """The complete jobs of a file that was not named. One that cannot be read has none."""
        planned = self.plan(file, root) if self.workspace.texts.get(file) else Plan()
        return [self.complete(job) for job in planned.whole + planned.embedded]

    def offers(self, file: str) -> tuple[object, ...]:
        """What the jobs of other files may take from this one."""
        text = self.workspace.texts.get(file)
        return host_facts(file, text), self._provided_by(file), has_includes(text), languages.defines_kernel(text)

    def complete(self, job: Job) -> Job:
        """Changes nothing the second time. A user who names a prelude has said what goes in front."""
        file, options, root = job.file, job.options, job.options.root
        if root is None or os.path.basename(file) in (languages.STDIN, languages.SOURCE):
            return job
        if options.standard == "auto":
            options = self._with_standard(job, root)
        if options.later_standard and (named := self._metal.standard_for(file, root)):
            options = options._replace(standard=named, later_standard="")
        language, string = language_for(options.standard), job.source if job.is_embedded else None
        if options.fragments or options.preludes:
            return job._replace(options=options)
        if language.joins_strings if string else (language.joins_files and self._may_be_fragment(file, root)):
            options = options._replace(fragments=self._providers.fragments(file, string, root, language))
        return job._replace(options=options)

    def _with_standard(self, job: Job, root: str) -> Options:
        """A host that may not be this file's own must not turn its use of 2.0 into errors, so 1.x stays `auto`."""
        file, options = job.file, job.options
        own = self.hosts.standards_for(file, root)
        standard = agreed_standard(own or self.hosts.standards_around(file, root)) or "auto"
        if standard == "auto" and job.is_embedded and self.hosts.needs_cl2(file, root):
            standard = "CL2.0"
        is_likely = not own and standard.startswith("CL1")
        return options._replace(likely_standard=standard) if is_likely else options._replace(standard=standard)

    def possible_users(self, providers: Iterable[str], root: str, known: Container[str]) -> list[str]:
        """The files in front of which one of the providers may go, since they have a name that it defines.

        Those that are `known` already are left out.
        """
        by_folder: dict[str, set[str]] = {}
        for provider in providers:
            # The strings of a host are lent only within its folder.
            is_kernel_code = languages.is_kernel_file(provider) or provider.lower().endswith(".clh")
            is_lent = not (is_kernel_code and self._needs_no_fragments(provider, root))
            if is_lent and (names := self._provided_by(provider)):
                by_folder.setdefault("" if is_kernel_code else os.path.dirname(provider), set()).update(names)

        def has_name(file: str) -> bool:
            names = by_folder.get("", set()) | by_folder.get(os.path.dirname(file), set())
            if not names or (languages.is_kernel_file(file) and not self._may_be_fragment(file, root)):
                return False
            return not names.isdisjoint(re.findall(r"\\[nt]|\w+", self.workspace.texts.peek(file)))

        kernels = self.workspace.files_of(root, may_have_opencl) if by_folder else ()
        return [file for file in kernels if file not in known and has_name(file)]

    def _provided_by(self, file: str) -> frozenset[str]:
        is_likely = self.workspace.has_valid_config(file) and may_have_opencl(file, self.workspace.texts.peek(file))
        return self._providers.defined_in(file) if is_likely else frozenset()

    def _may_be_fragment(self, file: str, root: str) -> bool:
        """A header is read where it is included, and a file with includes is whole unless a host lists it."""
        if self.workspace.files_of(root) == [file]:
            return False
        text = self.workspace.texts.peek(file)
        is_whole = languages.is_header(file) or self._needs_no_fragments(file, root)
        return not is_whole and len(text) <= FILE_BYTES and "\0" not in text

    def _needs_no_fragments(self, file: str, root: str) -> bool:
        return has_includes(self.workspace.texts.peek(file)) and not self.hosts.naming(file, root)

    def _is_opencl_in_macros(self, file: str, root: str) -> bool:
        """Whether a file is written with macros such as `KERNEL` and `GLOBAL` that the project defines for OpenCL."""
        text = self.workspace.texts.get(file)
        if languages.is_header(file) or has_includes(text):
            return False
        if not any(word in text for word in ("KERNEL", "GLOBAL", "LOCAL")):
            return False
        code = CFamilyText(text).code
        macros = re.findall(rf"\b[A-Z_]*?(?:{_KERNEL_MACRO}|{_SPACE_MACRO})", code)
        is_cxx = re.search(r"::|\b(?:template\s*<|namespace\s|class\s)", code)
        return bool(macros) and not is_cxx and self._providers.define_as_qualifier(set(macros), file, root)
