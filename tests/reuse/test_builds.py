"""Another build or instance of C++ code is typed and analysed only where it differs, with the same results."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asspace.analysis import summarising
from asspace.driver import pool, workers
from asspace.driver.unit import check_unit
from asspace.driver.workers import Checker, Job
from asspace.frontends.cxx import reader
from asspace.frontends.cxx.syntax import parser
from asspace.model.units import Options
from asspace.workspace.files import Files

BASE = """template <class T> __device__ void put(T *p);
template <class T> __global__ void fill(T *p) { put(p); }
"""
DECLARATIONS = [
    "",
    "template <class T> __device__ void put(T *p) { *p = 1; }",
    "template <class T> __device__ void put(T *p) { T own; atomicAdd(&own, 1); }",
    "__device__ void put(float *p) {}",
    "inline int *get() { return (int *)malloc(4); }",
    "inline int *get() { int *p; cudaMalloc(&p, 4); return p; }",
    "inline int *get() { return other(); }",
    "inline int *other() { int *p; cudaMalloc(&p, 4); return p; }",
    "inline int *other() { return new int; }",
    "template <class T> bool is_set(); template <class T> T *pick(T *a, T *b) { return is_set<T>() ? a : b; }",
    "#undef TYPE\n#define TYPE float",
    "namespace n { inline int *get() { return new int; } } using namespace n;",
    "__device__ void unused() {}",
]
USES = [
    "void a() { fill<<<1, 1>>>(get()); }",
    "void b() { *get() = 1; }",
    "void c() { TYPE own[4]; fill<<<1, 1>>>(own); }",
    "void d(int *given) { int own[4]; fill<<<1, 1>>>(pick(own, given)); fill<<<1, 1>>>(pick(own, own)); }",
    "void e() { free(other()); }",
]


def builds(source, *flags):
    return [Job(str(source), Options("cuda", macros=tuple((flag, "1") for flag in each))) for each in flags]


def plain(jobs):
    return {job: check_unit(Files().source(job.file), job.options) for job in jobs}


_declarations = st.sampled_from(DECLARATIONS)
_headers = st.lists(st.tuples(st.sampled_from("AB"), _declarations, _declarations), max_size=4).map(
    lambda branches: "".join(f"#ifdef {flag}\n{one}\n#else\n{other}\n#endif\n" for flag, one, other in branches)
)


@settings(max_examples=int(os.environ.get("ASSPACE_EXAMPLES", "30")))
@given(_headers, _headers, st.lists(st.sampled_from(USES), min_size=1, unique=True))
def test_reuse_between_builds_never_shows(first, second, uses):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "first.cuh").write_text("#define TYPE int\n" + first)
        Path(folder, "second.cuh").write_text(BASE + second)
        (source := Path(folder, "k.cu")).write_text('#include "first.cuh"\n#include "second.cuh"\n' + "\n".join(uses))
        expected = plain(jobs := builds(source, "", "A", "B", "AB"))
        assert not any(result.fault for result in expected.values())
        assert dict(Checker(cache=False, processes=1).check(jobs)) == expected


def test_a_source_is_typed_again_only_if_what_it_uses_differs(tmp_path, monkeypatch):
    header = "#ifdef A\nvoid unused();\n#endif\n#ifdef B\n{}\n#else\n{}\n#endif\n".format(*DECLARATIONS[4:6])
    (tmp_path / "h.cuh").write_text(header)
    (source := tmp_path / "k.cu").write_text('#include "h.cuh"\nvoid b() { *get() = 1; cudaFree(0); }')
    typed, read = [], reader.read
    monkeypatch.setattr(reader, "read", lambda state: typed.append("b" in state.outline.words) or read(state))
    checker, outcomes = Checker(cache=False, processes=1), []
    for job in builds(source, "", "A", "B"):
        typed.clear()
        [(_, result)] = checker.check([job])
        outcomes.append((any(typed), len(result.diagnostics)))
    assert outcomes == [(True, 1), (False, 1), (True, 0)]


def test_builds_share_the_syntax_of_their_common_declarations(tmp_path):
    (source := tmp_path / "k.cu").write_text("void common();\n#ifdef A\nvoid a();\n#else\nvoid b();\n#endif\n")
    with mock.patch.object(parser, "parse", wraps=parser.parse) as spy:
        list(Checker(cache=False, processes=1).check(builds(source, "", "A")))
    assert sorted(call.args[0][1].value for call in spy.call_args_list) == ["a", "b", "common"]


def test_instances_with_equal_bodies_are_analysed_once(tmp_path):
    kernel = "template <int N> __global__ void k(int *p) { *p = N; }"
    launches = "".join(f"k<{n}><<<1, 1>>>(h);\n" for n in range(5))
    (source := tmp_path / "k.cu").write_text(f"{kernel} void f() {{ int h[1]; {launches} }}")
    expected = plain(jobs := builds(source, ""))
    with mock.patch.object(summarising, "summarise", wraps=summarising.summarise) as spy:
        assert dict(Checker(cache=False, processes=1).check(jobs)) == expected
    # The first round leaves out the accesses. In the second, one `k` is the template itself.
    assert [call.args[0].body.name for call in spy.call_args_list] == ["k", "f", "k", "k", "f"]
    assert expected[jobs[0]].diagnostics


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker has the patch")
def test_a_file_s_builds_go_to_the_worker_that_has_read_it(tmp_path, monkeypatch):
    check = Checker._check
    monkeypatch.setattr(Checker, "_check", lambda *given: check(*given)._replace(hover=(str(os.getpid()),)))
    for source in (sources := [tmp_path / "a.cu", tmp_path / "b.cu"]):
        source.write_text(BASE)
    checker, files = Checker(cache=False, processes=2), Files()
    with checker.keeping_workers():
        first = {job.file: each.hover for job, each in checker.check([builds(each, "")[0] for each in sources], files)}
        later = {job.file: each.hover for source in sources for job, each in checker.check(builds(source, "A"), files)}
    assert first == later
    assert len({*first.values(), (str(os.getpid()),)}) == 3


@pytest.mark.parametrize("start", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_workers_take_over_from_a_slow_start(tmp_path, monkeypatch, start):
    monkeypatch.setattr(pool, "_CONTEXT", multiprocessing.get_context(start))
    monkeypatch.setattr(workers, "_SECONDS_ALONE", -1)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    (source := tmp_path / "k.cu").write_text(f"#define TYPE int\n{BASE}{DECLARATIONS[1]}{USES[2]}")
    jobs = builds(source, "", "A", "B")
    with mock.patch.object(pool, "_Worker", wraps=pool._Worker) as spy:
        assert dict(Checker(cache=False).check(jobs)) == plain(jobs)
    assert (spy.call_count, multiprocessing.active_children()) == (2, [])
