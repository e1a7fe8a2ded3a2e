"""Pruning a kernel by the members of its variables walks less, and changes no result."""

from unittest import mock

import pytest

from asspace.analysis.group import study
from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options

PROGRAM = """
struct Inner { int at; float sum; };
struct Tile {
  int at; float sums[8]; Inner inner; int *link;
  __device__ void move(int to) { at = to; }
  __device__ int &place() { return at; }
  __device__ void add(float x) { for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) sums[i] += x * sums[j]; }
};
__device__ void put(int *p, int to) { *p = to; }
__device__ void copy(Tile &to, const Tile &from) { to = from; }
template <class F> __device__ void call(F f) { f(); }
__global__ void k(float *g) {
  __shared__ float shared[64];
  int id = threadIdx.x, own = id;
  Tile t, u, many[2];
  t.at = t.inner.at = u.at = many[0].at = many[1].at = id;
  %s
  t.add(g[id]);
  shared[%s] = g[id];
  g[id] = t.sums[0];
}
void f(float *g) { k<<<1, 64>>>(g); }
"""
CHANGES = [
    ("t.at = TO;", "t.at"),
    ("t.move(TO);", "t.at"),
    ("t.place() = TO;", "t.at"),
    ("t.at = TO;", "t.place()"),
    ("put(&t.at, TO);", "t.at"),
    ("put(&t.inner.at, TO);", "t.inner.at"),
    ("Inner *p = &t.inner; p->at = TO;", "t.inner.at"),
    ("Tile *p = &t, **pp = &p; (*pp)->at = TO;", "t.at"),
    ("Tile *p = &u, **pp = &p; *pp = &t; p->at = TO;", "t.at"),
    ("u.at = TO; copy(t, u);", "t.at"),
    ("u.at = TO; t = u;", "t.at"),
    ("t.inner = Inner{TO, 0};", "t.inner.at"),
    ("t.link = &own; *t.link = TO;", "own"),
    ("Tile *p = many; p[1].move(TO);", "many[1].at"),
    ("call([&] { t.at = TO; u.add(1); });", "t.at"),
    ("call([&] { call([&] { own = TO; }); });", "own"),
]


def check(change, index):
    result = check_unit(Source("/nowhere/k.cu", PROGRAM % (change, index)), Options("cuda"))
    assert not result.fault
    return result


@pytest.mark.parametrize(("change", "index"), CHANGES)
@pytest.mark.parametrize(("value", "rules"), [("id / 2", ["local-race"]), ("63 - id", [])])
def test_a_member_that_reaches_an_index_is_kept(change, index, value, rules):
    change = change.replace("TO", value)
    result = check(change, index)
    assert ([each.rule for each in result.diagnostics], result.gaps) == (rules, ())
    with mock.patch.object(study, "pruned", lambda subject: subject):
        assert check(change, index) == result


def test_the_other_members_are_not_walked():
    with mock.patch.object(study, "Results", wraps=study.Results) as results:
        check("t.move(id / 2);", "t.at")
        with mock.patch.object(study, "pruned", lambda subject: subject):
            check("t.move(id / 2);", "t.at")
    pruned, whole = (call.args[-1] for call in results.call_args_list)
    assert pruned < whole - 8
