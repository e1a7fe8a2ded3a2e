"""The commands and their flags. The compiler's options are taken out first, and argparse reads the rest."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from asspace import __version__
from asspace.dialects import STANDARDS
from asspace.model.targets import DEFAULT_TARGET, TARGETS
from asspace.workspace.compiler_flags import take_compiler_flags
from asspace.workspace.errors import UsageError, unknown
from asspace.workspace.selection import choose
from asspace.workspace.settings import Settings, branches_name, severity_name, split_list, standard_names, target_name

FORMATS = ("text", "concise", "json", "sarif", "github")

_CHECK = "Check files and folders"
_LANGUAGES = "OpenCL C, C++ for OpenCL, SYCL, CUDA, HIP and Metal"
_STANDARDS = f"comma-separated, out of: {', '.join(STANDARDS)}"
_EPILOG = """\
compiler options, as in Clang, with the value attached or separate:
  -D NAME[=VALUE]       define a macro
  -U NAME               undefine a macro
  -I FOLDER             search a folder for includes
  -include FILE         read a file before each kernel
  -cl-std=STANDARD      as --std
  -cl-ext=LIST          enable (+name) or disable (-name) extensions and features
  Other clBuildProgram options (-cl-*, -w, -W*) are accepted, so you can paste the host's option string.

exit codes:
  0  no errors
  1  errors; with --fail-on warning also warnings; with --strict also warnings or unchecked code
     (exempt code, such as #if 0, passes)
  2  bad usage or configuration, an unreadable path, a named kernel that is UTF-16 or exceeds a limit,
     a fix that could not be written, or an internal fault
"""


class _CommandParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Parses the command line. For `check`, the settings are gathered in the attribute `flags`."""
    if words and words[0] == "check":
        return _parse_check(words[1:])
    parser = _CommandParser(
        prog="asspace", description=f"A linter for address spaces and races in {_LANGUAGES} kernels."
    )
    parser.add_argument("--version", "-V", action="version", version=f"asspace {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("check", help=_CHECK)
    explain = commands.add_parser("explain", help="List the rules, or show one")
    explain.add_argument("rule", nargs="?", metavar="RULE", help="a rule or a family")
    spaces = commands.add_parser("spaces", help="Show the address spaces, their conversions and target numbers")
    spaces.add_argument("--std", metavar="LIST", help=_STANDARDS)
    spaces.add_argument("--target", metavar="NAME", help=", ".join(TARGETS))
    commands.add_parser("lsp", help="Run the language server on standard input and output").add_argument(
        "--stdio", action="store_true", help="ignored; accepted because some editors always pass it"
    )
    arguments = parser.parse_args(words)
    if arguments.command == "spaces":
        arguments.std = list(standard_names(arguments.std or "")) or None
        arguments.target = arguments.target and target_name(arguments.target)
    return arguments


def _parse_check(words: Sequence[str]) -> argparse.Namespace:
    compiler, others = take_compiler_flags(words, os.getcwd())
    end = others.index("--") if "--" in others else len(others)
    parser = _check_parser()
    arguments, rest = parser.parse_known_args(others[:end], argparse.Namespace(command="check"))
    if flags := [word.partition("=")[0] for word in rest if word.startswith("-") and word != "-"]:
        known = [*parser._option_string_actions, "-D", "-U", "-I", "-include", "-cl-std", "-cl-ext"]
        raise UsageError(unknown("flag", flags[0], known))
    if arguments.format not in FORMATS:
        raise UsageError(unknown("format", arguments.format, list(FORMATS)))
    arguments.paths = [*arguments.paths, *rest, *others[end + 1 :]] or ["-" if arguments.stdin_filename else "."]
    if "" in arguments.paths:
        raise UsageError("a path is empty")
    select = None if arguments.select is None else split_list(arguments.select)
    if select == []:
        raise UsageError("--select names no rule")
    arguments.flags = Settings(
        standards=standard_names(arguments.std),
        target=target_name(arguments.target) if arguments.target else "",
        branches=branches_name(arguments.branches) if arguments.branches is not None else "",
        choices=choose(select, split_list(arguments.ignore)),
        compile_commands=os.path.abspath(arguments.build) if arguments.build is not None else "",
        baseline=os.path.abspath(arguments.baseline) if arguments.baseline else "",
        fail_on=severity_name(arguments.fail_on) if arguments.fail_on is not None else "",
    ).over(compiler)
    return arguments


def _check_parser() -> _CommandParser:
    # With a width of its own, the formatter does not import shutil to ask the terminal.
    formatter = partial(argparse.RawDescriptionHelpFormatter, width=110, max_help_position=26)
    parser = _CommandParser(
        prog="asspace check",
        usage="%(prog)s [OPTION ...] [PATH ...]",
        description=f"{_CHECK} of {_LANGUAGES}.",
        epilog=_EPILOG,
        formatter_class=formatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders (default: .); - is standard input")
    add("--stdin-filename", metavar="FILE", help="the file name to assume for standard input")
    add("--std", action="append", default=[], metavar="LIST", help=f"auto (the default), or {_STANDARDS}")
    add("--target", metavar="NAME", help=f"{', '.join(TARGETS)} (default: {DEFAULT_TARGET})")
    add("--branches", metavar="WHICH", help="#if branches to check: all (the default), or given by -D and -U")
    add("-p", dest="build", metavar="FOLDER", help="take includes and defines from its compile_commands.json")
    add("--select", action="append", metavar="LIST", help="report only these rules or families; also 'default', 'all'")
    add("--ignore", action="append", default=[], metavar="LIST", help="do not report these rules or families")
    add("--format", default="text", metavar="NAME", help=f"{', '.join(FORMATS)} (default: text)")
    add("--output", metavar="FILE", help="write the report to a file")
    add("--fail-on", metavar="SEVERITY", help="the least severity that fails: error (the default) or warning")
    add("--strict", action="store_true", help="fail on warnings and unchecked code too")
    add("--verbose", "-v", action="store_true", help="list everything that could not be checked")
    add("--quiet", "-q", action="store_true", help="print no summary")
    add("--quiet-if-clean", action="store_true", help="print no summary if there is nothing to report, as in a hook")
    one_of = parser.add_mutually_exclusive_group().add_argument
    one_of("--config", metavar="FILE", help="use this configuration for every file")
    one_of("--isolated", action="store_true", help="use no configuration")
    one_of = parser.add_mutually_exclusive_group().add_argument
    one_of("--fix", action="store_true", help="add missing qualifiers and fence flags, if verified to be safe")
    one_of("--diff", action="store_true", help="print those fixes as a patch, and change nothing")
    one_of("--write-baseline", metavar="FILE", help="record the current findings in a baseline file")
    add("--baseline", metavar="FILE", help="do not report the findings in this baseline file")
    add("--since", metavar="REV", help="report only what is new since this Git revision")
    add("--no-cache", action="store_true", help="neither read nor write the cache on disk")
    add("-j", "--jobs", type=_positive, metavar="N", help="worker processes (default: by the amount of code)")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, not '{text}'")
    return int(text)
