"""The headers of a template library do not read each other's templates again, unless that could show more."""

from unittest import mock

import pytest

from asspace.driver.unit import check_unit
from asspace.driver.workers import Checker, Job
from asspace.frontends.cxx import reader
from asspace.frontends.cxx.templates import layers
from asspace.model.units import Options
from asspace.workspace.files import Files

LOWER = """
template <class T> __global__ void fill(T *p) { *p = 1; }
template <class T, int N> __global__ void tiled(T *p) { __shared__ int tile[N]; tile[threadIdx.x] = 1; *p = tile[0]; }
template <class T, int Align = 1> struct Vector { T *data; };
template <class T> struct Heap { T *data; Heap() { data = (T *)malloc(4); } };
template <class T> struct Device { T *data; Device() { cudaMalloc(&data, 4); } };
template <class F> __global__ void apply(F f) { f(); }
template <class T> struct Faulty { __device__ void operator()() { __shared__ int one; one = threadIdx.x; } };
template <class T> void clear(Vector<T> &v) { fill<<<1, 1>>>(v.data); }
template <class T> void clear_raw(T *p) { fill<<<1, 1>>>(p); }
template <class T> void touch(Device<T> &d) { *d.data = 1; }
template <class T, int N> void tile(Vector<T> &v) { tiled<T, N><<<1, 64>>>(v.data); }
template <class F> void run(F f) { apply<<<1, 64>>>(f); }
"""
FORWARDER = "template <class T> void reset(Vector<T> &v) { clear(v); }\n"
FAULTS = [
    "template <class T> void f() { T own[4]; clear_raw(own); }",
    "template <class T> void f() { Heap<T> h; fill<<<1, 1>>>(h.data); }",
    "template <class T> void f() { Device<T> d; touch(d); }",
    "template <class T> void f(Vector<T> &v) { tile<T, 100000>(v); } void g(Vector<int> &v) { f(v); }",
    "template <class T> void f(Vector<T> &v) { tile<T, 8>(v); }",
    "template <class T> void f() { run(Faulty<T>()); }",
    FORWARDER + "void f() { int own[4]; Vector<int> v; v.data = own; reset(v); }",
]


def check(folder, code):
    (folder / "lower.cuh").write_text(LOWER)
    (source := folder / "k.cu").write_text(f'#include "lower.cuh"\n{code}')
    result = check_unit(Files().source(str(source)), Options("cuda"))
    assert not result.fault
    return result


@pytest.mark.parametrize("code", FAULTS)
def test_memory_constants_and_device_code_are_followed_into_another_header(tmp_path, code):
    with mock.patch.object(layers, "waits_for_instance", return_value=False):
        expected = check(tmp_path, code).diagnostics
    assert len(expected) > len(check(tmp_path, "").diagnostics)
    assert check(tmp_path, code).diagnostics == expected


def test_a_template_that_only_passes_objects_is_a_gap_and_reads_no_other_header(tmp_path):
    alone, result = check(tmp_path, ""), check(tmp_path, FORWARDER)
    assert result.instantiated - alone.instantiated < 20
    assert [gap.reason for gap in result.gaps if gap not in alone.gaps] == [
        "the calls that 'reset' makes into other headers are followed only in its instances"
    ]


SHARED = """
namespace own { template <class T> __device__ void load(T *p); }
struct Tile { template <class T> __device__ void load(T *p); };
__device__ Tile operator+(Tile one, Tile) { return one; }
"""
USER = "__global__ void user(int *p) { Tile t; (t + t).load(p); own::load(p); }\n"
FAULTY = "{ int own; atomicAdd(&own, 1); }"


@pytest.mark.parametrize(
    ("namesake", "is_typed_again"),
    [
        (f"namespace other {{ __device__ void load(int *p) {FAULTY} }}", False),
        (f"struct Other {{ __device__ void load(int *p); }}; __device__ void Other::load(int *p) {FAULTY}", False),
        ("namespace other { struct Row {}; __device__ Row operator+(Row, Row); }", False),
        (f"template <class T> __device__ void Tile::load(T *p) {FAULTY}", True),
        (f"template <class T> __device__ void own::load(T *p) {FAULTY}", True),
        (f"namespace own {{ template <> __device__ void load(int *p) {FAULTY} }}", True),
    ],
)
def test_a_header_is_typed_again_only_for_a_namesake_that_it_can_reach(tmp_path, monkeypatch, namesake, is_typed_again):
    for name, text in {"shared.cuh": SHARED, "namesake.cuh": namesake, "user.cuh": USER}.items():
        (tmp_path / name).write_text(text)
    jobs = []
    for source, headers in {"a.cu": ("shared", "user"), "b.cu": ("shared", "namesake", "user")}.items():
        (tmp_path / source).write_text("".join(f'#include "{name}.cuh"\n' for name in headers))
        jobs.append(Job(str(tmp_path / source), Options("cuda")))
    expected = {job: check_unit(Files().source(job.file), job.options) for job in jobs}
    typed, read = [], reader.read
    monkeypatch.setattr(reader, "read", lambda state: typed.append("user" in state.outline.words) or read(state))
    assert dict(Checker(cache=False, processes=1).check(jobs)) == expected
    assert sum(typed) == 1 + is_typed_again


def test_results_do_not_change_when_sections_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr("asspace.cache.sections._TOKENS_KEPT", 0)
    (tmp_path / "lower.cuh").write_text(LOWER)
    jobs = []
    for number, code in enumerate(FAULTS):
        (tmp_path / f"{number}.cuh").write_text(code)
        (tmp_path / f"{number}.cu").write_text(f'#include "lower.cuh"\n#include "{number}.cuh"\n')
        (tmp_path / f"{number}x.cu").write_text("__global__ void other() {}")
        jobs += (Job(str(tmp_path / name), Options("cuda")) for name in (f"{number}.cu", f"{number}x.cu"))
    checker = Checker(cache=False, processes=1)
    for job in jobs * 2:
        assert dict(checker.check([job])) == {job: check_unit(Files().source(job.file), job.options)}
