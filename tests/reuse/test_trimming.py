"""Leaving out what follows a guard on data changes no finding."""

from unittest import mock

import pytest

from asspace.analysis.group import study, trimming
from asspace.driver.pipeline import Pipeline
from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options

KERNEL = """
int look(local int *table, int at) {{ return table[at & 63]; }}
void put(local int *table, int at) {{ table[at] = at; }}
{attribute} kernel void k(global int *out, global const int *sizes) {{
  local int table[64], scratch[64];
  int own[4], lid = get_local_id(0), gid = get_global_id(0);
  {start}
  if (gid >= sizes[0]) return;
  {end}
}}
"""
FILLED = "table[lid] = lid; barrier(CLK_LOCAL_MEM_FENCE);"
STARTS = [
    "",
    FILLED,
    "table[lid] = lid;",
    "table[lid] = lid; barrier(CLK_GLOBAL_MEM_FENCE);",
    "if (lid) return; barrier(CLK_LOCAL_MEM_FENCE);",
    f"own[4] = 1; {FILLED}",
    f"out[0] = gid; {FILLED}",
    f"{FILLED} own[0] = table[lid + 1];",
    "gid = 0;",
]
ENDS = [
    "out[gid] = look(table, 63 - lid);",
    "own[4] = 1; out[0] = gid + table[64]; out[gid + 1] = out[gid];",
    "atomic_inc(out);",
    "scratch[lid] = look(table, sizes[gid]); out[gid] = scratch[63 - lid];",
    "scratch[lid] = 1; out[gid] = look(scratch, 63 - lid) + look(table, 0);",
    "table[lid] = gid; out[gid] = look(table, 63 - lid);",
    "put(table, lid); out[gid] = table[63 - lid];",
    "local int *p = table; p[lid] = gid; out[gid] = table[63 - lid];",
    "struct { local int *p; } s = {scratch}; scratch[lid] = gid; out[gid] = s.p[63 - lid];",
    "barrier(CLK_LOCAL_MEM_FENCE);",
]


def check(**parts):
    result = check_unit(Source("k.cl", KERNEL.format(**parts)), Options("CL1.2"), pipeline=Pipeline())
    assert not result.fault
    return result.diagnostics


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize("attribute", ["", "__attribute__((reqd_work_group_size(64, 1, 1)))"])
def test_no_finding_is_lost(attribute, end):
    for start in STARTS:
        with mock.patch.object(trimming, "_steps_to_guard", lambda _: None):
            expected = check(attribute=attribute, start=start, end=end)
        assert check(attribute=attribute, start=start, end=end) == expected, start


def test_a_kernel_without_local_memory_is_not_searched_after_its_guard():
    with mock.patch.object(study, "study", wraps=study.study) as spy:
        code = "kernel void k(global int *p) { if (get_global_id(0) >= p[0]) return; p[1] = p[2]; }"
        check_unit(Source("k.cl", code), Options("CL1.2"), pipeline=Pipeline())
    assert not spy.called


def test_a_library_call_after_the_guard_still_leaves_a_buffer_undecided():
    code = """__global__ void k(const int *sizes) {
      __shared__ int table[64];
      table[threadIdx.x] = 1;
      __syncthreads();
      if (threadIdx.x >= sizes[0]) return;
      memset(table, 0, sizes[1]);
    }
    void run(int *sizes) { k<<<1, 64>>>(sizes); }"""
    with mock.patch.object(trimming, "_steps_to_guard", lambda _: None):
        expected = check_unit(Source("k.cu", code), Options("cuda"))
    assert expected.gaps or expected.diagnostics
    assert check_unit(Source("k.cu", code), Options("cuda")) == expected
