"""Measures what lowering and the flow analysis add to a check, in CPU time.

python tests/benchmarks/flow_cost.py TREE [--options="-DSIZE=64"]   # their share on a tree
python tests/benchmarks/flow_cost.py                                # their growth with a function's size
"""

import argparse
import time

import asspace
from asspace.analysis import driver as analysis
from asspace.analysis.races import search
from asspace.frontends.c import reader
from asspace.ir import lowering

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
SHAPES = {
    "else-if arms": lambda n: "".join(f"if (c == {i}) p = g + {i}; else " for i in range(n)) + ";",
    "terms": lambda n: "g[c] = " + " + ".join(f"l[c + {i}]" for i in range(n)) + f"; {BARRIER} c = g[0];",
    "pointers": lambda n: "".join(f"int *p{i} = p; if (c > {i}) p{i} = g; *(global int *)p{i} = 1;" for i in range(n)),
    "loops": lambda n: f"for (int i = 0; i < c; i++) {{ p++; g[id] += *p; {BARRIER} }}" * n,
    "barriers": lambda n: "".join(f"l[id] = g[id]; {BARRIER} g[id] = l[id + {i}];" for i in range(n)),
    "calls": lambda n: "p = next(p); *(global int *)p = 1;" * n,
    "tests": lambda n: "".join(f"int *p{i} = g; if (to_global(p{i})) *(global int *)p{i} = 1;" for i in range(n)),
}


class Stopwatch:
    def __init__(self):
        self.seconds = 0.0
        reader.Translation.add = self.around(reader.Translation.add)
        lowering.lower = self.around(lowering.lower)
        search.search = self.around(search.search)
        analysis.analyse = self.around(analysis.analyse)

    def around(self, function):
        def timed(*arguments, **keywords):
            start = time.process_time()
            result = function(*arguments, **keywords)
            self.seconds += time.process_time() - start
            return result

        return timed

    def split(self, check, *arguments, **keywords):
        """The seconds of the analysis, and those of all the rest."""
        self.seconds, start = 0.0, time.process_time()
        check(*arguments, isolated=True, **keywords)
        return self.seconds, time.process_time() - start - self.seconds


def kernel(statements):
    return (
        "int *next(int *p) { return p + 1; } kernel void k(global int *g, local int *l, int c) {"
        f" int id = get_global_id(0), *p = g; {statements} *(global int *)p = 1; }}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", nargs="*")
    parser.add_argument("--options", default="", help="as for clBuildProgram")
    arguments = parser.parse_args()
    watch = Stopwatch()
    if arguments.tree:
        flow, rest = watch.split(asspace.check_paths, arguments.tree, options=arguments.options, cache=False)
        print(f"{flow:.2f} s on top of {rest:.2f} s: {flow / rest:.0%}")
        return
    for name, shape in SHAPES.items():
        small, large = (watch.split(asspace.check_source, kernel(shape(n)), std="CL2.0")[0] for n in (200, 2000))
        print(f"{name}: {small:.3f} s for 200, {large:.3f} s for 2,000: {large / small:.0f} times")


if __name__ == "__main__":
    main()
