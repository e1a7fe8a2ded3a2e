"""Work that no rule needs is left out, and the findings are those of a check that does all of it."""

import os
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asspace.analysis import summarising
from asspace.driver.unit import check_unit
from asspace.frontends.cxx.libraries.cuda.launches import Launches
from asspace.frontends.cxx.libraries.cuda.sides import Sides
from asspace.ir.graph import Access
from asspace.model.tokens import Source
from asspace.model.units import Options

DECLARATIONS = """
struct Inner { int *data; int *spare; };
struct Outer { Inner own; Inner *other; int *many[4]; };
__constant__ int table[4];
__device__ int symbol[4];
int *shared_pointer;
int *unknown();
__device__ void put(int *p) { *p = 1; }
__global__ void plain(int *p) { put(p); }
__global__ void parent(int *p) { plain<<<1, 1>>>(p); }
__global__ void counting(int *p) { atomicAdd(p, 1); p[1] = 0; }
__global__ void with_table(int *p) { plain<<<1, 1>>>(p); put(table); }
__global__ void by_value(Outer o) { put(o.own.data); o.many[threadIdx.x][0] = 1; }
__global__ void by_pointer(Outer *o) { o->own.data[0] = 1; o->other->data[0] = 1; }
void launch(Outer &o) { by_value<<<1, 1>>>(o); }
void launch_with(Outer *o, int *p) { o->other->data = p; by_pointer<<<1, 1>>>(o); }
void launch_shared() { plain<<<1, 1>>>(shared_pointer); }
void touch(int *p) { *p = 1; }
"""
ORIGINS = [
    "int own[4]; int *p = own;",
    "int *p = (int *)malloc(4);",
    "int *p = symbol;",
    "int *p; cudaMalloc(&p, 4);",
    "int *p; cudaMallocManaged(&p, 4);",
    "int *p = unknown();",
]
MANAGED = "Outer *o; cudaMallocManaged(&o, 64); Inner *i; cudaMallocManaged(&i, 16); o->other = i;"
USES = [
    *(f"{kernel}<<<1, 1>>>(p);" for kernel in ("plain", "parent", "counting", "with_table")),
    "void *given[] = {&p}; cudaLaunchKernel((void *)plain, 1, 1, given, 0, 0);",
    "Outer o; o.own.data = p; launch(o);",
    "Outer o; o.own.spare = p; launch(o);",
    "Outer o; o.many[n] = p; by_value<<<1, 1>>>(o);",
    f"{MANAGED} o->own.data = p; by_pointer<<<1, 1>>>(o);",
    f"{MANAGED} i->data = p; by_pointer<<<1, 1>>>(o);",
    f"{MANAGED} launch_with(o, p);",
    "launch_with(from_outside, p);",
    "from_outside->own.data = p; launch(*from_outside);",
    "shared_pointer = p; launch_shared();",
    "[&] { plain<<<1, 1>>>(p); }();",
    "touch(p);",
]


def check(code):
    result = check_unit(Source("k.cu", code), Options("cuda"))
    assert not result.fault
    return result


def host(origin, use):
    return f"(int n, Outer *from_outside) {{ {origin} {use} }}\n"


def assert_nothing_is_lost(code):
    with mock.patch.object(Sides, "unwatched", lambda _: set()):
        expected = check(code)
    assert check(code) == expected


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("origin", [ORIGINS[0], ORIGINS[3]])
def test_each_way_to_a_kernel_is_followed(origin, use):
    assert_nothing_is_lost(f"{DECLARATIONS}void f{host(origin, use)}")


@settings(max_examples=int(os.environ.get("ASSPACE_EXAMPLES", "30")))
@given(st.lists(st.tuples(st.sampled_from(ORIGINS), st.sampled_from(USES)), min_size=1, max_size=3))
def test_leaving_out_accesses_never_shows(hosts):
    assert_nothing_is_lost(DECLARATIONS + "".join(f"void f{at}{host(*each)}" for at, each in enumerate(hosts)))


@pytest.mark.parametrize(("origin", "expected"), [(ORIGINS[5], set()), (ORIGINS[3], {"f"}), (ORIGINS[1], {"f", "k"})])
def test_accesses_are_followed_only_where_memory_may_be_on_the_wrong_side(origin, expected):
    code = f"__global__ void k(int *p) {{ *p = 1; }} void f(int *q) {{ {origin} *q = 1; k<<<1, 1>>>(p); }}"
    with mock.patch.object(summarising, "summarise", wraps=summarising.summarise) as spy:
        check(f"int *unknown(); {code}")
    bodies = [call.args[0].body for call in spy.call_args_list]
    steps = ((body.name, step) for body in bodies for block in body.blocks for step in block.steps)
    assert {name for name, step in steps if type(step) is Access} == expected


def test_only_the_launches_of_instances_that_are_read_are_worked_out():
    launches = "".join(f"k<{number}><<<1, 32>>>(p);\n" for number in range(40))
    with mock.patch.object(Launches, "_site", autospec=True, side_effect=Launches._site) as spy:
        check(f"template <int N> __global__ void k(int *p) {{ p[threadIdx.x] = N; }} void f(int *p) {{ {launches} }}")
    assert spy.call_count == 6


@pytest.mark.parametrize(("size", "rule"), [(0, "unsized-shared-memory"), (1 << 16, "shared-memory-size")])
def test_the_size_of_every_launch_is_judged(size, rule):
    kernel = "template <int N> __global__ void k() { extern __shared__ int tile[]; tile[threadIdx.x] = N; }"
    launches = "".join(f"k<{number}><<<1, 32, {size}>>>();\n" for number in range(40))
    assert [each.rule for each in check(f"{kernel} void f() {{ {launches} }}").diagnostics] == [rule] * 40
