"""Random kernels for the `memory` rules and `global-race`. Each access to a buffer has a line of its own.

The group's size is required by an attribute in OpenCL and given by a launch in CUDA.
"""

import random
from typing import NamedTuple

from races.programs import Line, Spelling

RESULTS = 16
"""The elements of `out` that each work-item has to itself."""
_BARRIER = Line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", cuda="__syncthreads();")


class MemoryKernel(NamedTuple):
    lines: tuple[Line, ...]
    size: int
    groups: int
    n: int
    """The value of the argument that bounds the global id. The source does not show it."""

    def source(self, spelling: Spelling) -> str:
        return "".join(line.spelled(spelling) + "\n" for line in self.lines)


def generate(seed: int) -> MemoryKernel:
    return _Generator(random.Random(seed)).kernel()


class _Generator:
    def __init__(self, rng: random.Random) -> None:
        self._rng, self._results = rng, 0
        self._size, self._groups = rng.choice([8, 16, 48, 64, 128]), rng.choice([2, 3, 4])
        self._local = self._size * rng.choice([1, 2, 2, 4]) + rng.choice([0, 0, 1, 4])
        self._private, self._table = rng.choice([3, 4, 8]), rng.choice([4, 9, self._size])

    def kernel(self) -> MemoryKernel:
        rng, size = self._rng, self._size
        parameters = "k(global const int *in, global int *out, global int *data, int n) {"
        table = f"int table[{self._table}] = {{1, 2, 3}};"
        lines = [
            Line(f"constant {table}", cuda=f"__constant__ {table}"),
            Line(
                f"__attribute__((reqd_work_group_size({size}, 1, 1))) kernel void {parameters}",
                cuda=f"__global__ void {parameters}",
            ),
            Line(
                f"local int s[{self._local}] __attribute__((aligned(16)));",
                cuda=f"__shared__ __align__(16) int s[{self._local}];",
            ),
            Line(f"int p[{self._private}] = {{0}};"),
            Line("int l = get_local_id(0), b = get_group_id(0), g = b * get_local_size(0) + l, v = in[g];"),
        ]
        parts = [self._in_local_memory, self._in_arrays, self._in_global_memory]
        for part in rng.sample(parts, rng.choice([1, 1, 2])):
            lines += part()
        launch = f"void run(int *in, int *out, int *data, int n) {{ k<<<{self._groups}, {size}>>>(in, out, data, n); }}"
        lines += [Line("}"), Line("", cuda=launch)]
        return MemoryKernel(tuple(lines), size, self._groups, self._groups * size - rng.choice([0, 0, 3]))

    def _result(self) -> str:
        self._results += 1
        return f"out[g * {RESULTS} + {self._results}]"

    def _in_local_memory(self) -> list[Line]:
        """The array is filled, in whole or in part, and read or updated after a barrier."""
        rng, size, length = self._rng, self._size, self._local
        fills = [
            f"for (int j = l; j < {length}; j += {size}) s[j] = v;",
            f"for (int j = l; j < {length}; j += get_local_size(0)) s[j] = j;",
            f"for (int j = 0; j < {rng.choice([1, 2, 3])}; j++) s[j * {size} + l] = v;",
            f"if (l < {size // 2}) s[l] = v;",
            f"s[{rng.choice(['l', 'l + 1', '2 * l'])}] = v;",
        ]
        lines = [Line(rng.choice(fills)), _BARRIER]
        for _ in range(rng.choice([1, 2])):
            index = rng.choice(
                ["l", "l", "l + 1", "l - 1", f"{size - 1} - l", f"l + {size}", "l ^ 1", "l / 2", "2 * l + 1"]
            )
            guard = rng.choice(["", "", "", "if (l > 0) ", f"if (l < {size // 2}) ", "if (g < n) "])
            quad = f"(local int4 *)(s + 4 * (l % 2) + {rng.choice([0, 0, 1, 2, 4])})"
            vector = f"{{ int4 q = *{quad}; {self._result()} = q.x + q.y + q.z + q.w; }}"
            uses = [f"{self._result()} = s[{index}];"] * 2 + [vector, f"atomic_add(s + ({index}), v);"]
            lines += [Line(guard + rng.choice(uses)), _BARRIER]
        return lines

    def _in_arrays(self) -> list[Line]:
        rng, lines = self._rng, []
        for _ in range(rng.choice([1, 2])):
            name, length = rng.choice([("p", self._private), ("table", self._table)])
            last = length + rng.choice([-1, -1, -1, 0])
            head, index = rng.choice(
                [
                    (f"for (int j = 0; j <= {last}; j++) ", "j"),
                    (f"for (int j = {last}; j > 0; j--) ", rng.choice(["j", "j - 1", "j - 2"])),
                    (f"for (int j = 0; j < {length}; j += 2) ", rng.choice(["j", "j + 1"])),
                    (f"for (int j = 0; j < {2 * length}; j++) if (j <= {last}) ", "j"),
                    (f"if (l <= {last}) ", "l"),
                    ("", rng.choice([f"l % {last + 1}", f"{last}", f"min(l, {last})", "l", f"v % {length}"])),
                ]
            )
            is_store = name == "p" and rng.random() < 0.5
            lines.append(Line(head + (f"p[{index}] = v;" if is_store else f"{self._result()} += {name}[{index}];")))
        return lines

    def _in_global_memory(self) -> list[Line]:
        rng, size, lines = self._rng, self._size, []
        own = rng.choice(["g", "g", "2 * g", f"b * {size + 8} + l", "g + 1"])
        others = [
            f"{own} + 1",
            f"({own}) ^ 1",
            f"{own} + {size}",
            f"b * {size} + {size - 1} - l",
            "0",
            "b",
            "l",
            "g / 2",
            "g % 4",
        ]
        for _ in range(rng.choice([1, 2, 2, 3])):
            index = own if rng.random() < 0.6 else rng.choice(others)
            guard = rng.choice(
                ["", "", "", "if (g < n) ", "if (l == 0) ", "if (g == 0) ", "if (l % 2 == 0) ", "if (v > 40) "]
            )
            statements = [
                f"data[{index}] = v;",
                f"data[{index}] = 7;",
                f"data[{index}] += v;",
                f"{self._result()} = data[{index}];",
                f"atomic_add(data + ({index}), v);",
                f"for (int j = 0; j < 2; j++) data[2 * ({index}) + j] = v + j;",
            ]
            lines += [Line(guard + rng.choice(statements)), *[_BARRIER] * (rng.random() < 0.4)]
        return lines
