"""Correct code that comes close to a finding."""

import pytest

from flow.twins import check

KERNEL = """
kernel void f(global int *m, local int *t, int n) {{
  int g = get_global_id(0), l = get_local_id(0);
  {}
}}"""


@pytest.mark.parametrize(
    "body",
    [
        "if (n) t[l] = 1; else m[l] = 1; if (n) barrier(L); else barrier(G); g = n ? t[l ^ 1] : m[l ^ 1];",
        "m[g] = 1; barrier(L); m[g] += m[n + g];",
        "m[g] = 1; barrier(L); m[get_group_id(0) * 256 + l] += 1;",
        "if (l == 0) m[0] = 0; barrier(L); if (l < 1) m[0] += 1;",
        "m[l] = 1; barrier(L); if (l == 0) m[0] += 1;",
        "int y = get_local_id(1); m[(y + 1) * n + l] += 1; barrier(L); if (y == 0) m[l] += 2;",
        "int y = get_local_id(1); if (y > 0) m[y * n + l] = 1; barrier(L); if (y == 0) g = m[l];",
        "m[2 * l] = 1; barrier(L); g = m[2 * (63 - l) + 1];",
        "m[g] = 1; barrier(L); g = m[t[l]];",
    ],
)
def test_no_other_work_item_is_known_to_read_the_write(body):
    options = "-DL=CLK_LOCAL_MEM_FENCE -DG=CLK_GLOBAL_MEM_FENCE"
    assert check(KERNEL.format(body), "auto", options=options) == []


@pytest.mark.parametrize(
    ("test", "count"), [("vendor_is_local(p)", 0), ("IS_LOCAL", 0), ("MODE == 2", 0), ("get_global_id(0) < SIZE", 1)]
)
def test_an_unknown_test_may_tell_the_space(test, count):
    source = f"void h(int *p) {{ if ({test}) *(local int *)p = 1; }} kernel void f(global int *g) {{ h(g); }}"
    assert len(check(source)) == count
