"""Calls into another source of the project, and wrappers that a configuration declares."""

import pytest

import asspace
from asspace.workspace.definitions import external_functions
from cxx.sycl_cases import PRELUDE, kernel

ADD = "SYCL_EXTERNAL void add(int *p)"
BODY = " { ref<GLOBAL>(*p)++; }\n"
UNDECIDED = "whether 'tile' is free of races in 'run' is not decided: it is passed to code that is not followed"


@pytest.fixture
def check(tmp_path):
    def run(files, paths=("main.cpp",)):
        for name, text in {".git/HEAD": "", **files}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        report = asspace.check_paths([tmp_path / path for path in paths], ignore=["memory"])
        found = [(each.file.rpartition("/")[2], each.rule) for each in report.diagnostics]
        return found, [gap.reason for gap in report.unchecked]

    return run


WRONG = [("main.cpp", "atomic-ref-space")], []


@pytest.mark.parametrize(
    ("declared", "defined", "call"),
    [
        (ADD + ";", ADD + BODY, "add(P);"),
        ("namespace m { SYCL_EXTERNAL void add(int *); }", "void m::add(int *p)" + BODY, "m::add(P);"),
        ("struct S { SYCL_EXTERNAL void add(int *) const; };", "void S::add(int *p) const" + BODY, "S().add(P);"),
        (ADD + ";", f"void add(float *) {{}}\nstatic void f(int *p){BODY}{ADD} {{ f(p); }}", "add(P);"),
        ("SYCL_EXTERNAL int *next(int *);", "int *next(int *p) { return p + 1; }", "ref<GLOBAL>(*next(P))++;"),
        (
            "void add(int *, sycl::nd_item<1>);",
            "void add(int *p, sycl::nd_item<1>)" + BODY,
            "it.barrier(); add(P, it);",
        ),
        ("[[intel::device_indirectly_callable]] void add(int *);", "void add(int *p)" + BODY, "add(P);"),
    ],
)
def test_claim_in_another_source(check, declared, defined, call):
    files = {"lib.h": declared, "lib/lib.cpp": f'{PRELUDE}#include "../lib.h"\n{defined}'}
    for pointer, expected in (("&tile[0]", WRONG), ("usm", ([], []))):
        main = kernel(call.replace("P", pointer), '#include "lib.h"')
        assert check({**files, "main.cpp": main}) == check({}, ["."]) == expected


def test_sources_that_call_each_other(check):
    files = {
        "a.cpp": f"{PRELUDE}SYCL_EXTERNAL void b(int *);\n{ADD} {{ b(p); }}",
        "b.cpp": f"{PRELUDE}{ADD};\nSYCL_EXTERNAL void b(int *p) {{ if (ref<GLOBAL>(*p)++) add(p); }}",
    }
    assert check({**files, "main.cpp": kernel("add(&tile[0]);", ADD + ";")}) == WRONG


def test_barrier_in_another_source(check):
    sync = "SYCL_EXTERNAL void sync(sycl::nd_item<1> it)"
    main = kernel("tile[lid] = lid; sync(it); usm[lid] = tile[63 - lid];", sync + ";")
    assert check({"main.cpp": main, "a.cpp": PRELUDE + sync + " { it.barrier(); }"}) == ([], [])
    assert check({"a.cpp": PRELUDE + sync + " {}"}) == ([("main.cpp", "local-race")], [])


def test_the_cache_follows_the_other_source(check):
    unfollowed = "this call of 'add' is not followed: "
    header = kernel("add(&tile[0]);", ADD + ";").replace("void run", "inline void run")
    files = {"main.h": header, "main.cpp": '#include "main.h"\n'}
    assert check(files) == ([], [UNDECIDED, unfollowed + "its definition was not found"])
    lib = f'{PRELUDE}#include "space.h"\n{ADD}{BODY.replace("GLOBAL", "SPACE")}'
    assert check({"a.cpp": lib, "space.h": "#define SPACE GLOBAL"}) == ([("main.h", "atomic-ref-space")], [])
    assert check({"space.h": "#define SPACE LOCAL"}) == ([], [])
    assert check({"b.cpp": lib}) == ([], [UNDECIDED, unfollowed + "several files define it"])


def test_each_program_of_a_repository_gets_its_own_definition(check):
    main = kernel("add(&tile[0]);", ADD + ";")
    files = {"one/main.cpp": main, "one/add.cpp": PRELUDE + ADD + BODY}
    files |= {"two/other.cpp": main, "two/add.cpp": PRELUDE + ADD + BODY.replace("GLOBAL", "LOCAL")}
    assert check(files, ["."]) == WRONG


WRAPPERS = """[wrappers]
"lib::ref" = { kind = "atomic-ref", space = "global", space-argument = 2 }
"lib::space::local" = { kind = "space", space = "local" }
"lib::local_pointer" = { kind = "pointer", space = "local" }
"lib::add" = { kind = "atomic", space = "global" }
"sync" = { kind = "barrier" }
"""


@pytest.mark.parametrize(
    ("wrong", "right", "rule"),
    [
        ("lib::ref<int>(tile[0])++;", "lib::ref<int>(*usm)++;", "atomic-ref-space"),
        (
            "lib::ref<int, lib::space::local> r(*usm);",
            "lib::ref<int, lib::space::local> r(tile[0]);",
            "atomic-ref-space",
        ),
        ("lib::local_pointer<int> p(usm);", "lib::local_pointer<int> p(&tile[0]);", "multi-ptr-space"),
        ("lib::add(&tile[0], 1);", "lib::add<lib::space::local>(&tile[0], 1);", "atomic-ref-space"),
        ("if (lid < 2) sync();", "sync();", "divergent-barrier"),
    ],
)
def test_wrapper_from_the_configuration(check, wrong, right, rule):
    assert check({"main.cpp": kernel(wrong)}) == ([], [UNDECIDED] if "lib::add" in wrong else [])
    assert check({"asspace.toml": WRAPPERS}) == ([("main.cpp", rule)], [])
    assert check({"main.cpp": kernel(right)}) == ([], [])


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('"a<b>" = { kind = "atomic" }', r"not a C\+\+ name"),
        ('a = { kind = "atom" }', "expected 'atomic-ref'"),
        ('a = { kind = "pointer", space_argument = 1 }', "nearest valid one is 'space-argument'"),
    ],
)
def test_bad_wrapper(check, entry, complaint):
    with pytest.raises(asspace.UsageError, match=complaint):
        check({"main.cpp": "", "asspace.toml": "[wrappers]\n" + entry})


def test_a_member_that_is_defined_in_its_class_is_not_external():
    text = """namespace n {
      struct S { int size() const { return 1; } struct T { void inner() {} } t = {}; void add(int *); };
      int table[] = {1};
      void S::add(int *p) {}
      struct S *next(struct S *s) { return s; }
    }"""
    assert external_functions(text) == {"add", "next"}


def test_a_test_s_macro_is_no_function_that_other_files_call():
    text = "TYPED_TEST(Suite, Name) { run(); }\nint twice(int x) { return 2 * x; }"
    assert external_functions(text) == {"twice"}
