"""The host code of a project, searched as text for the kernel files that it names and for its build options."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from asspace.workspace.build_options import builds_programs, standards_in, uses_cl2
from asspace.workspace.languages import defines_kernel, is_kernel_file
from asspace.workspace.project import Workspace, holds

_END_OF_FILE_NAME = r"""\.(?:clh?|ocl|opencl|clcpp)(?=["'`>])"""
_LONGEST_PATH = 200


class FileMention(NamedTuple):
    start: int
    end: int
    path: str

    def fits(self, file: str) -> bool:
        """Whether the file's path ends in the mentioned one."""
        parts = [part for part in self.path.split("/") if part not in ("", ".", "..")]
        return file.split(os.sep)[-len(parts) :] == parts


class Hosts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._texts = workspace, workspace.texts
        self.mentions = cache(lambda host: _mentions_in(self._texts.get(host)))
        self.by_name = cache(self._by_name)
        self._naming = cache(self._index_of_mentions)
        self._named_standards = cache(self._standards_by_host)
        self._holds_kernels = cache(lambda host: defines_kernel(self._texts.get(host)))
        self.needs_cl2 = cache(self._needs_cl2)
        self._scope = cache(self._scope_of)

    def naming(self, file: str, root: str) -> list[str]:
        """The host files that have a kernel file's name in a string or an include."""
        return self._naming(root).get(os.path.basename(file), [])

    def standards_for(self, file: str, root: str) -> set[str]:
        """The `-cl-std=` values of the hosts that name a kernel file."""
        named = self._named_standards(root)
        return {standard for host in (self.naming(file, root) if named else ()) for standard in named.get(host, ())}

    def standards_around(self, file: str, root: str) -> set[str]:
        """The `-cl-std=` values of the hosts that may build a kernel without naming it.

        A repository may hold many programs. So only the nearest folder with code that builds kernels counts, and a
        host that holds or names kernels does not speak for those of another host.
        """
        named = self._named_standards(root)
        scope = self._scope(os.path.dirname(file), root) if named else root
        hosts = (host for host in named if holds(scope, host) and self._may_build(host, file, root))
        return {standard for host in hosts for standard in named[host]}

    def speaks_for(self, host: str, file: str, root: str) -> bool:
        """Whether a `-cl-std=` in a host, or its list of files, would count for a kernel."""
        if host in self.naming(file, root):
            return True
        is_builder = host in self._named_standards(root) or _is_builder(host, self._texts.get(host))
        if not is_builder or host == file or self.standards_for(file, root):
            return False
        return holds(self._scope(os.path.dirname(file), root), host) and self._may_build(host, file, root)

    def _needs_cl2(self, host: str, root: str) -> bool:
        """Whether a host uses OpenCL 2.0, in a project that may choose that standard."""
        named = (standard for standards in self._named_standards(root).values() for standard in standards)
        return any(not standard.startswith("CL1") for standard in named) and uses_cl2(self._texts.get(host))

    def _may_build(self, host: str, file: str, root: str) -> bool:
        if self._holds_kernels(host):
            return False
        return not self.mentions(host) or (is_kernel_file(file) and not self.naming(file, root))

    def _scope_of(self, folder: str, root: str) -> str:
        builders = (*self._named_standards(root), *self._workspace.files_of(root, _is_builder))
        above = folders_above(os.path.join(folder, ""), root)
        return next((each for each in above if any(holds(each, builder) for builder in builders)), root)

    def _hosts(self, root: str) -> list[str]:
        return self._workspace.files_of(root, _has_clue)

    def _standards_by_host(self, root: str) -> dict[str, set[str]]:
        return {host: named for host in self._hosts(root) if (named := standards_in(self._texts.get(host)))}

    def _index_of_mentions(self, root: str) -> dict[str, list[str]]:
        hosts: dict[str, list[str]] = {}
        for host in self._hosts(root):
            for name in dict.fromkeys(os.path.basename(mention.path) for mention in self.mentions(host)):
                hosts.setdefault(name, []).append(host)
        return hosts

    def _by_name(self, root: str) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for file in self._workspace.files_of(root):
            files.setdefault(os.path.basename(file), []).append(file)
        return files


class HostFacts(NamedTuple):
    """All that `Hosts` takes from one file."""

    standards: set[str]
    kernel_files: list[str]
    builds_programs: bool
    holds_kernels: bool

    @property
    def may_speak(self) -> bool:
        return bool(self.standards or self.kernel_files or self.builds_programs)


def host_facts(file: str, text: str) -> HostFacts:
    text = "" if is_kernel_file(file) else text
    paths = [mention.path for mention in _mentions_in(text)]
    return HostFacts(standards_in(text), paths, builds_programs(text), defines_kernel(text))


def _is_builder(file: str, text: str) -> bool:
    return not is_kernel_file(file) and builds_programs(text)


def _has_clue(file: str, text: str) -> bool:
    return not is_kernel_file(file) and ("-cl-std" in text or re.search(_END_OF_FILE_NAME, text) is not None)


def _mentions_in(text: str) -> list[FileMention]:
    found = []
    for suffix in re.finditer(_END_OF_FILE_NAME, text):
        backwards = text[max(0, suffix.start() - _LONGEST_PATH) : suffix.start()][::-1]
        if stem := re.match(r"[\w.-][\w./-]*", backwards):
            start = suffix.start() - stem.end()
            found.append(FileMention(start, suffix.end(), text[start : suffix.end()]))
    return found


def folders_above(path: str, root: str) -> Iterator[str]:
    """Yields the folders from the path's own up to the root."""
    while (folder := os.path.dirname(path)) != path and holds(root, folder):
        yield folder
        path = folder
