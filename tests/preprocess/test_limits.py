import gc
import sys
import threading

import pytest

import asspace
from asspace.driver import pipeline
from asspace.driver.unit import check_unit
from asspace.driver.workers import Checker, Job
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.preprocess import limits
from preprocess.harness import preprocess

FAULTY = "kernel void k(global int *g, local int *l) { %s g = l; }"


def chain(name, count, body):
    return f"#define {name % 0} x\n" + "".join(f"#define {name % n} {body(n - 1)}\n" for n in range(1, count))


def check(text, standard="CL1.2"):
    return check_unit(Source("/nowhere/main.cl", text), Options(standard))


REFUSED = {
    "doubling macros": (chain("M%d", 40, lambda n: f"M{n} M{n}") + "M39", "grows past"),
    "doubling into nothing": (chain("M%d", 40, lambda n: f"M{n} M{n}") + "#define x\nM39", "grows past"),
    "doubling arguments": ("#define D(x) x x\n" + "D(" * 40 + "x" + ")" * 40, "grows past"),
    "one wide replacement": ("#define W(x) " + "x " * 30_000 + "\nW(" + "y " * 30_000 + ")", "grows past"),
    "doubling a name": ("#define P(x) x##x\n#define Q(x) P(x)\n" + "Q(" * 40 + "x" + ")" * 40, "a token of more"),
    "doubling a string": ("#define S(x) #x\n#define Q(x) S(x x)\n" + "Q(" * 40 + "x" + ")" * 40, "a token of more"),
    "one long line": ("a;" * 300_000, "grows past"),
    "deep macros": (chain("M%d", 600, lambda n: f"M{n}") + "M599", "macros nest"),
    "deep condition": ("#if " + "(" * 300 + "1" + ")" * 300 + "\n#endif", "#if nests"),
    "deep braces": ("void f(void) " + "{" * 300 + "}" * 300, "nests too deeply"),
    "deep code": ("int x = " + "(" * 90_000 + "1" + ")" * 90_000 + ";", "nests too deeply"),
    "UTF-16": ("int x;".encode("utf-16").decode("utf-8", "surrogateescape"), "UTF-16 or binary"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_past_a_limit_is_refused_by_name_and_cause(name, monkeypatch):
    monkeypatch.setattr(limits, "TOKENS", 200_000)
    text, cause = REFUSED[name]
    result = check(text)
    (gap,) = result.gaps
    assert (gap.span.file, result.fault) == ("/nowhere/main.cl", "")
    assert cause in gap.reason


def test_one_use_of_a_macro_has_a_lower_limit_than_the_file(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION", 1000)
    macros = chain("M%d", 10, lambda n: f"M{n} M{n}") + "#define x\n"
    assert not check(macros + "M5 " * 20).gaps
    (gap,) = check(macros + "M9").gaps
    assert "macro 'M9' grows past 1,000 tokens" in gap.reason


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"0.h": '#include "0.h"'}, "includes nest"),
        ({f"{n}.h": f'#include "{n + 1}.h"\n' * 2 * (n < 30) for n in range(31)}, "20,000 includes"),
    ],
)
def test_includes_are_bounded(tmp_path, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (gap,) = check_unit(Source(str(tmp_path / "k.cl"), '#include "0.h"'), Options()).gaps
    assert cause in gap.reason


def test_a_large_file_is_refused_and_the_others_go_on(tmp_path):
    with open(tmp_path / "large.cl", "wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    (tmp_path / "small.cl").write_text(FAULTY % "")
    jobs = [Job(str(tmp_path / name), Options()) for name in ("large.cl", "small.cl")]
    large, small = map(dict(Checker(cache=True).check(jobs)).get, jobs)
    assert "larger than 16 MiB" in large.gaps[0].reason
    assert len(small.diagnostics) == 1


@pytest.mark.parametrize(
    "code",
    ["g[0] = " + " + ".join(["l[1]"] * 20_000) + ";", " else ".join(f"if (*l == {n}) *g = 1;" for n in range(2_000))],
    ids=["20,000 terms", "2,000 arms"],
)
def test_generated_code_is_within_the_limits(code):
    result = check(FAULTY % code)
    assert ([found.rule for found in result.diagnostics], result.gaps, result.fault) == (["pointer-conversion"], (), "")


def test_thousands_of_nested_conditionals_need_no_recursion():
    assert len(preprocess("#if 1\n" * 5_000 + "x\n" + "#endif\n" * 5_000).tokens) == 1


def test_an_internal_fault_costs_one_unit_and_the_process_is_as_before(monkeypatch):
    before = sys.getrecursionlimit(), gc.isenabled()
    monkeypatch.delenv("ASSPACE_TRACEBACK", raising=False)
    monkeypatch.setattr(pipeline, "ensure_text", lambda source: {}[source.file])
    assert check("int x;").fault == "KeyError: '/nowhere/main.cl'"
    assert (sys.getrecursionlimit(), gc.isenabled()) == before


def test_an_ordinary_unit_leaves_the_interpreter_alone(monkeypatch):
    for module, setter in ((sys, "setrecursionlimit"), (gc, "disable"), (threading, "stack_size")):
        monkeypatch.setattr(module, setter, None)
    assert len(check(FAULTY % "").diagnostics) == 1


@pytest.mark.parametrize("standard", ["CL2.0", "clc++2021"])
def test_the_result_does_not_depend_on_the_caller_s_recursion_limit(standard):
    before, results = sys.getrecursionlimit(), []
    try:
        for limit in (300, 3_000, 1_000_000):
            sys.setrecursionlimit(limit)
            results.append(check(FAULTY % f"*g = {'(' * 150}1{' + *l)' * 150};", standard))
            assert (sys.getrecursionlimit(), threading.stack_size()) == (limit, 0)
    finally:
        sys.setrecursionlimit(before)
    assert results == results[:1] * 3
    assert (len(results[0].diagnostics), results[0].gaps) == (1, ())


def test_a_recursive_for_each_stays_within_the_limit():
    scans = "".join(f"#define SCAN{n + 1}(...) {f'SCAN{n}(' * 4}__VA_ARGS__))))\n" for n in range(4))
    source = f"""#define SCAN0(...) __VA_ARGS__
{scans}#define CALL ()
#define MORE() STEP
#define STEP(m, head, ...) m(head) __VA_OPT__(MORE CALL(m, __VA_ARGS__))
#define DECLARE(n) void f##n({", ".join(["const float *"] * 64)});
SCAN4(STEP(DECLARE, {", ".join(map(str, range(20)))}))
__global__ void k() {{ int n; atomicAdd(&n, 1); }}"""
    assert [each.rule for each in asspace.check_source(source, filename="k.cu").diagnostics] == ["private-atomic"]
