"""After any series of edits, every way of reusing work gives what a check without any reuse gives."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asspace.driver.unit import check_unit
from asspace.driver.workers import Checker, Job
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.workspace.files import Files

KERNELS = ["one.cl", "two.cl", "three.cl"]
HEADERS = ["a.h", "b.h", "first/b.h", "first/c.h", "second/c.h"]
START = {
    "one.cl": [
        "#define AS global",
        "#define COPY(a, b) a = b",
        '#include "a.h"',
        "void user(local int *l) { sink(l); }",
    ],
    "two.cl": ["#define COPY(a, b) a = b", "typedef local int *pointer;", '#include "b.h"', '#include "a.h"'],
    "three.cl": ['#include "c.h"', '#include "a.h"', "kernel void k(global int *g) { take(g); }"],
    "a.h": [
        "#pragma once",
        '#include "b.h"',
        "void sink(AS int *p);",
        "void copy(global int *g, local int *l) { COPY(g, l); }",
    ],
    "b.h": ['#include "c.h"', "void keep(global int *g, pointer p) { g = p; }"],
    "first/c.h": ["void take(int *p);", "void hand(local int *l) { take(l); }"],
}
LINES = [
    *{line: None for lines in START.values() for line in lines},
    "",
    "#undef AS",
    "#define AS local",
    "#define NAME <c.h>",
    "#include NAME",
    "#define sink take",
    "#define GLUE(a) a##S\nvoid glued(global int *g, GLUE(A) int *p) { g = p; }",
    "#ifdef AS\ntypedef global int *pointer;\n#else\n#error no space\n#endif",
    '#if __has_include("b.h")\n#define AS constant\n#endif',
    '#pragma push_macro("COPY")\n#undef COPY',
    '#pragma pop_macro("COPY")',
    "#if __COUNTER__ + __INCLUDE_LEVEL__ == 2\n#define AS private\n#endif",
    "void take(int *p) { *(global int *)p = 0; }",
    "struct box { local int *inside; };",
    "void unbox(global int *g, struct box b) { g = b.inside; }",
    "void open(global int *g, local int *l) {",
    "g = l; }",
]

_files = st.sampled_from(KERNELS + HEADERS)
_edits = st.one_of(
    st.tuples(st.just("insert"), _files, st.integers(0, 5), st.sampled_from(LINES)),
    st.tuples(st.just("insert"), _files, st.integers(0, 1), st.sampled_from(LINES)),
    st.tuples(st.just("delete"), _files, st.integers(0, 3)),
    st.tuples(st.just("remove"), st.sampled_from(HEADERS)),
    st.tuples(st.just("macros"), st.sampled_from([(), (("AS", "local"),), (("pointer", "global int *"),)])),
    st.tuples(st.just("include_dirs"), st.sampled_from([(), ("first", "second"), ("second", "first")])),
    st.tuples(st.just("standard"), st.sampled_from(["auto", "CL2.0", "clc++2021"])),
)


def apply(edit, tree, options):
    match edit:
        case "insert", name, place, line:
            tree.setdefault(name, []).insert(place, line)
        case "delete", name, place:
            del tree.setdefault(name, [])[place : place + 1]
        case "remove", name:
            tree.pop(name, None)
        case "include_dirs", folders:
            return options._replace(include_dirs=tuple(os.path.join(options.root, folder) for folder in folders))
        case field, value:
            return options._replace(**{field: value})
    return options


def save(tree, root):
    for name in KERNELS + HEADERS:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name in tree:
            (root / name).write_text("\n".join(tree[name]))
        else:
            (root / name).unlink(missing_ok=True)


def without_reuse(jobs):
    return {job: check_unit(job.source or Files().source(job.file), job.options) for job in jobs}


@settings(max_examples=int(os.environ.get("ASSPACE_EXAMPLES", "30")))
@given(
    st.sampled_from(["auto", "CL2.0", "clc++2021"]),
    st.lists(st.lists(_edits, min_size=1, max_size=3), min_size=2, max_size=6),
)
def test_reuse_never_shows(standard, steps):
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache"):
        root = Path(folder, "tree")
        tree, options = {name: list(lines) for name, lines in START.items()}, Options(standard, root=str(root))
        long_lived = Checker(cache=False, processes=1)
        for edits in [[], *steps]:
            for edit in edits:
                options = apply(edit, tree, options)
            save(tree, root)
            jobs = [Job(str(root / name), options) for name in KERNELS]
            plain = without_reuse(jobs)
            assert not any(result.fault for result in plain.values())
            assert dict(long_lived.check(jobs)) == plain
            assert dict(Checker(cache=True, processes=1).check(jobs)) == plain
        assert dict(Checker(cache=False, processes=2).check(jobs)) == plain


USE = "void use(global int *g) { local int *l; %s; }"
MISCAST = "void take(int *p) { *(global int *)p = 0; }"


@pytest.mark.parametrize(
    ("usual", "other", "inner", "after"),
    [
        ("#define AS global", "#define AS local", "typedef AS int *P;", USE % "P p = g"),
        ("", "#define AS local", "typedef AS int *P;", USE % "P p = g"),
        ("typedef global int *P;", "typedef local int *P;", USE % "P p = g", ""),
        ("", "typedef local int *P;", "P source(void);", USE % "g = source()"),
        ("#define COPY g = l", "\n#define COPY g = l", USE % "COPY", ""),
        ("", "\n", "#define AS local", USE % "AS int *p = g"),
        ("", "\n", "typedef local int *P;", USE % "P p = g"),
        ("", "\n", "void take(int *p); kernel void k(local int *l) { take(l); }", MISCAST),
    ],
)
def test_a_header_that_is_replayed_within_another_counts_for_that_one(tmp_path, usual, other, inner, after):
    (tmp_path / "inner.h").write_text(inner)
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    jobs = [
        Job("k.cl", Options("CL2.0"), Source(str(tmp_path / "k.cl"), f'{before}\n#include "{header}"\n{after}'))
        for before, header in ((usual, "inner.h"), (usual, "outer.h"), (other, "outer.h"))
    ]
    plain = without_reuse(jobs)
    assert plain[jobs[-1]].diagnostics
    assert dict(Checker(cache=False, processes=1).check(jobs)) == plain
    assert [next(Checker(cache=True).check([job]))[1] for job in jobs] == list(plain.values())
