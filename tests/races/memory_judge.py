"""Compares the findings of the `memory` rules and of `global-race` with what Oclgrind reports."""

import re

import asspace
from races.memory_generator import RESULTS, MemoryKernel
from races.oclgrind import simulate
from races.programs import Spelling

_RULES = {
    "data race at global": "global-race",
    "not aligned": "misaligned-access",
    "Invalid read": "out-of-bounds",
    "Invalid write": "out-of-bounds",
    "exceeds static array size": "out-of-bounds",
    "Uninitialized": "uninitialized-local",
}
RULES = tuple(dict.fromkeys(_RULES.values()))


def faults(kernel: MemoryKernel) -> dict[str, set[int]]:
    """The lines that Oclgrind blames, by rule. It takes what an invalid read gives for uninitialised too."""
    found = {rule: set() for rule in RULES}
    for report in _reports(kernel, kernel.source(Spelling.OPENCL)):
        for rule in (rule for words, rule in _RULES.items() if words in report.partition("\n")[0]):
            found[rule] |= _lines_of(report)
    found["uninitialized-local"] -= found["out-of-bounds"] | found["misaligned-access"]
    return found


def shows_alone(kernel: MemoryKernel, rule: str, lines: set[int]) -> bool:
    """Oclgrind keeps few accesses to an element, and one fault hides another. So a finding that it lacks is sought
    again: with data that passes every test, and for a race without the other accesses to its buffer.

    Between groups, the order of two statements plays no part in a race.
    """
    source = kernel.source(Spelling.OPENCL).splitlines()
    if rule == "global-race":
        source = [
            line if at in lines or not re.search(r"data( \+|\[)", line) else "" for at, line in enumerate(source, 1)
        ]
    reports = _reports(kernel, "\n".join(source), least=50)
    if rule == "global-race":
        first, last = min(lines) - 1, max(lines) - 1
        source[first], source[last] = source[last], source[first]
        swapped = _reports(kernel, "\n".join(source), least=50)
        reports += [each for each in swapped if len(set(re.findall(r"Group\(.*?\)", each))) > 1]
    titles = [words for words, own in _RULES.items() if own == rule]
    return any(_lines_of(each) == lines and any(words in each for words in titles) for each in reports)


def _reports(kernel: MemoryKernel, source: str, least: int = 3) -> list[str]:
    items = kernel.size * kernel.groups
    lines = ["k.cl", "k", f"{items} 1 1", f"{kernel.size} 1 1"]
    lines += [f"<size={4 * items} int range={least}:5:{least + 5 * (items - 1)}>"]
    lines += [f"<size={size * items} fill=0 int>" for size in (4 * RESULTS, 64)]
    simulation = "\n".join([*lines, f"<size=4 int> {kernel.n}", ""])
    return re.split(r"\n(?=\S)", simulate(source, simulation, "--uninitialized"))


def _lines_of(report: str) -> set[int]:
    return set(map(int, re.findall(r"At line (\d+)", report)))


def findings(kernel: MemoryKernel, spelling: Spelling) -> list[tuple[str, set[int]]]:
    """Each finding's rule, with its line and that of the other access."""
    result = asspace.check_source(kernel.source(spelling), filename=f"k.{spelling}", isolated=True, select=RULES)
    return [
        (each.rule, {each.line, *(note.line for note in each.notes if note.line and each.rule == "global-race")})
        for each in result.diagnostics
    ]
