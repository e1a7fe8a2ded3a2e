"""Small random kernels that use local memory, to compare the search for races with Oclgrind.

A kernel is a series of phases with barriers between them, some of which are left out or have the wrong flag. Every
index stays within its array, and the input gives each work-item different data.
"""

import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
SYNC_RULES = ("local-race", "lockstep-assumption", "divergent-barrier", "fence-flags")
WRONG_BARRIER = "barrier(CLK_GLOBAL_MEM_FENCE);"
HELPERS = """\
void put(local int *p, int at, int v) { p[at] = v; }
int get(local int *p, int at) { return p[at]; }
int total(local int *p, int l, int size, int v) {
  p[l] = v;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = size / 2; s > 0; s >>= 1) {
    if (l < s) p[l] += p[l + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return p[0];
}
"""


class Kernel(NamedTuple):
    source: str
    shape: tuple[int, int]
    takes_buffers: bool
    has_wrong_flags: bool
    space: str = "local"


class Generator:
    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.shape = pick.choice([(16, 1), (32, 1), (64, 1), (128, 1), (4, 4), (8, 8), (16, 4)])
        self.count = self.shape[0] * self.shape[1]
        self.is_stated, self.takes_buffers = pick.random() < 0.5, pick.random() < 0.3
        self.size = str(self.count) if self.is_stated else "size"
        self.omitted = pick.choice([0, 0.1, 0.3])
        self.spoiled = 0.3 if seed % 5 == 4 else 0

    def own(self):
        """An index that no two work-items share."""
        n, k = self.size, self.random.choice([1, 2, 3])
        choices = ["l"] * 4 + [f"{n} - 1 - l", f"l ^ {k}", f"(l + {k}) % {n}", f"(l + {k}) & ({n} - 1)", f"l + {k}"]
        choices += ["2 * l", "2 * l + 1", f"{n} + l", "(l >> 1) + (l & 1) * " + f"({n} / 2)"]
        return self.random.choice(choices + ["x * get_local_size(1) + y"] * (self.shape[1] > 1))

    def index(self):
        shared = ["0", "l / 2", "l % 4", "l >> 2", "l & ~1", f"{self.size} - 1", "in[g] & 7", "max(l - 1, 0)"]
        return self.random.choice(shared) if self.random.random() < 0.3 else self.own()

    def condition(self):
        n = self.size
        by_id = ["l == 0", "l < 4", f"l < {n} / 2", "l % 2 == 0", "l & 1", f"l == {n} - 1", "l > 0 && l < 6", "g < n"]
        return self.random.choice([*by_id, "in[g] & 1", "mode", "get_group_id(0) == 0", "n > 8"])

    def barrier(self):
        chance = self.random.random()
        return [WRONG_BARRIER] if chance > 1 - self.spoiled else [] if chance < self.omitted else [BARRIER]

    def access(self):
        pick = self.random
        buffer, own, index = pick.choice("ab"), self.own(), self.index()
        statement = pick.choice(
            [f"{buffer}[{own}] = v + l;", f"v += {buffer}[{index}];"] * 3
            + [f"{buffer}[{own}] += v | 1;", f"put({buffer}, {own}, v + l);", f"v += get({buffer}, {index});"]
            + [f"atomic_add(&{buffer}[{index}], 1);", f"v += vload2(l / 2, {buffer}).y;", f"{buffer}[1] = 7;"]
            + [f"v += ((local int2 *){buffer})[l].x;", f"v += l > 0 ? {buffer}[l - 1] : 0;"]
            + [f"for (int i = l; i < 2 * {self.size}; i += {self.size}) {buffer}[i] = v + i;"]
            + [f"for (int i = 0; i < 2; i++) {buffer}[2 * l + i] = v + l;"]
            + [f"for (int i = 0; i < 4; i++) v += {buffer}[i];"]
        )
        return f"if ({self.condition()}) {statement}" if pick.random() < 0.35 else statement

    def phase(self, depth):
        pick, n = self.random, self.size
        kind, buffer = pick.random(), pick.choice("ab")
        if kind < 0.65 or depth > 1:
            return [self.access() for _ in range(pick.choice([1, 1, 1, 2]))]
        if kind < 0.72:
            step = f"if (l < s) {buffer}[l] += {buffer}[l + s] + 1;"
            return [f"for (int s = {n} / 2; s > 0; s >>= 1) {{", step, *self.barrier(), "}"]
        if kind < 0.79:
            read, write = f"int t = l >= d ? {buffer}[l - d] : 0;", f"{buffer}[l] += t + 1;"
            return [f"for (int d = 1; d < {n}; d *= 2) {{", read, *self.barrier(), write, *self.barrier(), "}"]
        if kind < 0.84:
            return [f"v += total({buffer}, l, {n}, v);"]
        heads = ["for (int r = 0; r < 3; r++) {", "for (int r = 0; r < n; r += 100) {", "if (mode) {"] * 3
        head = pick.choice([*heads, f"if ({self.condition()}) {{"])
        return [head, *self.phases(pick.randint(1, 3), depth + 1), "}"]

    def phases(self, count, depth):
        return [line for _ in range(count) for line in (*self.phase(depth), *self.barrier())]

    def kernel(self):
        width, height = self.shape
        lines = [HELPERS, f"__attribute__((reqd_work_group_size({width}, {height}, 1)))" * self.is_stated]
        buffers = ", local int *a, local int *b" * self.takes_buffers
        lines.append(f"kernel void k(global int *in, global int *out, int n, int mode{buffers}) {{")
        if not self.takes_buffers:
            lines += [f"local int {name}[{2 * self.count}] __attribute__((aligned(8)));" for name in "ab"]
        if height > 1:
            lines.append("int x = get_local_id(0), y = get_local_id(1), l = y * get_local_size(0) + x;")
            lines.append("int size = get_local_size(0) * get_local_size(1);")
        else:
            lines.append("int l = get_local_id(0), size = get_local_size(0);")
        lines.append("int g = get_group_id(0) * size + l, v = in[g];")
        lines += [*self.phases(self.random.randint(2, 5), 0), "out[g] = v;", "}", ""]
        return Kernel("\n".join(lines), self.shape, self.takes_buffers, bool(self.spoiled))


def generate(seed):
    generator = Generator(seed)
    if seed % 10 != 9:
        return generator.kernel()
    generator.takes_buffers = True
    return _in_global_memory(generator.kernel())


def _in_global_memory(kernel):
    """Each group has its own part of the buffers, and the two flags change places."""
    swapped = {"local int": "global int", "CLK_LOCAL": "CLK_GLOBAL", "CLK_GLOBAL": "CLK_LOCAL"}
    source = re.sub("|".join(swapped), lambda match: swapped[match[0]], kernel.source)
    own_part = "v = in[g]; a += get_group_id(0) * 2 * size; b += get_group_id(0) * 2 * size;"
    return kernel._replace(source=source.replace("v = in[g];", own_part), space="global")


class Verdict(NamedTuple):
    races: set[frozenset[int]]
    """Each by the lines of its two accesses."""
    diverges: bool


def oclgrind(kernel, *, n=300, mode=1, first=3):
    """Runs two groups. Without optimisation, every access keeps its line."""
    (width, height), count = kernel.shape, kernel.shape[0] * kernel.shape[1]
    data = " ".join(str(at * 5 + first) for at in range(2 * count))
    arguments = [f"<size={8 * count} int> {data}", f"<size={16 * count} fill=0>"]
    buffer = f"<size={8 * count}>" if kernel.space == "local" else f"<size={16 * count} fill=0>"
    arguments += [f"<size=4 int> {n}", f"<size=4 int> {mode}", *[buffer] * (2 * kernel.takes_buffers)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cl").write_text(kernel.source)
        launch = ["k.cl", "k", f"{2 * width} {height} 1", f"{width} {height} 1", *arguments, ""]
        Path(folder, "k.sim").write_text("\n".join(launch))
        options = ["--data-races", "--num-threads", "1", "--max-errors", "100000"]
        command = ["oclgrind-kernel", *options, "--build-options", "-cl-opt-disable", "k.sim"]
        said = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=True).stderr
    reports = re.split(r"\n(?=\S)", said)
    races = [
        re.findall(r"At line (\d+)", report) for report in reports if f"data race at {kernel.space}" in report[:60]
    ]
    return Verdict({frozenset(map(int, lines)) for lines in races}, "divergence detected" in said)


def unshown(kernel, findings, verdict=None):
    """The findings that Oclgrind shows under none of a few inputs. `verdict` is that for the first."""
    count = kernel.shape[0] * kernel.shape[1]
    for n, mode, first in ((300, 1, 3), (300, 0, 3), (count + count // 2 + 1, 1, 3), (300, 1, 4)):
        if findings:
            verdict = verdict or oclgrind(kernel, n=n, mode=mode, first=first)
            findings, verdict = [each for each in findings if not _shows(verdict, each)], None
    return findings


def is_refuted(kernel, finding):
    """For a finding that is `unshown`. Oclgrind keeps only one load and one store of each element between two barriers,
    and loses races after a divergent barrier. So it is asked again without the other accesses, the divergence,
    the work-item's own earlier store, or the loads of a reduction."""
    alone = _without_other_accesses(kernel, finding)
    uniform = alone._replace(source=re.sub(r"(?m)^if \((?!mode).*\) \{$", "{", alone.source))
    variants = [alone, uniform]
    if finding.rule in ("local-race", "lockstep-assumption"):
        variants += [twin for each in variants for twin in _without_own_store(each, finding)]
    elif finding.rule == "fence-flags":
        variants.append(alone._replace(source=re.sub(r"\] \+= [ab]\[l \+ s\]", "] = v + l", alone.source)))
    return all(unshown(each, [finding]) for each in variants)


def _without_own_store(kernel, finding):
    """The work-item of the second access leaves out the first, which would stand for both. In a larger group than the
    witness's it may be another one, so the first access is also left to work-item 0 alone."""
    x, y = [*map(int, re.findall(r"\d+", re.match(r"work-item (\(.*?\)|\d+)", finding.message)[1])), 0][:2]
    lines = kernel.source.split("\n")
    at = finding.notes[-1].line - 1
    for test in () if "total(" in lines[at] else (f"l != {y * kernel.shape[0] + x}", "l == 0"):
        yield kernel._replace(source="\n".join([*lines[:at], f"if ({test}) {lines[at]}", *lines[at + 1 :]]))


def _without_other_accesses(kernel, finding):
    """They go to a spare array instead. No index or condition depends on the buffers' contents."""
    kept = {finding.line, *(note.line for note in finding.notes)}
    lines = kernel.source.split("\n")
    start = next(at for at, line in enumerate(lines) if line.startswith("int g ="))
    for at in range(start + 1, len(lines)):
        lines[at] = lines[at] if at + 1 in kept else re.sub(r"\b[ab]\b", "spare", lines[at])
    spare = (
        "local int spare[1024] __attribute__((aligned(8)));" if kernel.space == "local" else "global int *spare = out;"
    )
    lines[start] += spare
    return kernel._replace(source="\n".join(lines))


def _shows(verdict, finding):
    if finding.rule == "divergent-barrier":
        return verdict.diverges
    lines = [note.line for note in finding.notes if not note.message.startswith("through")]
    return frozenset(lines if finding.rule == "fence-flags" else (finding.line, lines[0])) in verdict.races
