"""Completes a job with what the rest of its project shows: the host's standard, and the fragments that go in front."""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from asspace.driver.workers import Job
from asspace.model.units import Options
from asspace.preprocess.limits import FILE_BYTES
from asspace.workspace import languages
from asspace.workspace.build_options import agreed_standard
from asspace.workspace.hosts import Hosts
from asspace.workspace.includers import has_includes
from asspace.workspace.kernel_text import CFamilyText
from asspace.workspace.project import Workspace

if TYPE_CHECKING:
    from asspace.workspace.fragments.providers import Providers

_KERNEL_MACRO = r"KERNEL\w*+(?=\s+(?:__attribute\w*\s*\([^;{]{0,300}?\)\s*)?void\b)"
_SPACE_MACRO = r"(?:GLOBAL|LOCAL)\w*+(?=(?:[ \t]+\w+){1,4}[ \t]*\*)"


class ProjectContext:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._hosts = workspace, Hosts(workspace)

    @cached_property
    def _providers(self) -> Providers:
        from asspace.workspace.fragments.providers import Providers

        return Providers(self._workspace, self._hosts)

    def complete(self, job: Job) -> Job:
        """Changes nothing the second time. A user who names a prelude has said what goes in front."""
        file, options, root = job.file, job.options, job.options.root
        if root is None or os.path.basename(file) in (languages.STDIN, languages.SOURCE):
            return job
        if options.standard == "auto":
            options = self._with_standard(job, root)
        is_opencl_c = options.standard.startswith(("auto", "CL"))
        string = job.source if job.is_embedded else None
        if (
            is_opencl_c
            and not (options.fragments or options.preludes)
            and (string or self._may_be_fragment(file, root))
        ):
            options = options._replace(fragments=self._providers.fragments(file, string, root))
        return job._replace(options=options)

    def _with_standard(self, job: Job, root: str) -> Options:
        """A host that may not be this file's own must not turn its use of 2.0 into errors, so 1.x stays `auto`."""
        file, options = job.file, job.options
        own = self._hosts.standards_for(file, root)
        standard = agreed_standard(own or self._hosts.standards_around(file, root)) or "auto"
        if standard == "auto" and job.is_embedded and self._hosts.needs_cl2(file, root):
            standard = "CL2.0"
        is_likely = not own and standard.startswith("CL1")
        return options._replace(likely_standard=standard) if is_likely else options._replace(standard=standard)

    def possible_users(self, file: str, root: str) -> list[str]:
        """The other files in front of which this one may go, since they have the name of one of its functions."""
        if not languages.is_kernel_file(file) or not self._may_be_fragment(file, root):
            return []
        functions = self._providers.functions_of(file)
        others = (other for other in self._workspace.files_of(root) if functions and other != file)
        read = self._workspace.texts.peek
        return [
            other
            for other in others
            if self._may_be_fragment(other, root) and any(map(read(other).__contains__, functions))
        ]

    def _may_be_fragment(self, file: str, root: str) -> bool:
        """A header is read where it is included, and a file with includes is whole unless a host lists it."""
        if self._workspace.files_of(root) == [file]:
            return False
        text = self._workspace.texts.peek(file)
        is_whole = languages.is_header(file) or (has_includes(text) and not self._hosts.naming(file, root))
        return not is_whole and len(text) <= FILE_BYTES and "\0" not in text

    def is_opencl_in_macros(self, file: str, root: str) -> bool:
        """Whether a file is written with macros such as `KERNEL` and `GLOBAL` that the project defines for OpenCL."""
        text = self._workspace.texts.get(file)
        if languages.is_header(file) or has_includes(text):
            return False
        if not any(word in text for word in ("KERNEL", "GLOBAL", "LOCAL")):
            return False
        code = CFamilyText(text).code
        macros = re.findall(rf"\b[A-Z_]*?(?:{_KERNEL_MACRO}|{_SPACE_MACRO})", code)
        is_cxx = re.search(r"::|\b(?:template\s*<|namespace\s|class\s)", code)
        return bool(macros) and not is_cxx and self._providers.define_as_qualifier(set(macros), file, root)
