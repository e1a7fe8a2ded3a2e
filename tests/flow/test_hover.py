import pytest

from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options
from flow.twins import standard

HELPER = "void put(int *q) { *q = 1; } "
KERNEL = "kernel void k(global int *g, local int *l, int c) { %s }"


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (KERNEL % "int *@p = l + 1;", "points to local memory"),
        (KERNEL % "int *p = l; p = g; *@p = 1;", "points to global memory"),
        (KERNEL % "int *p = l; @p = g;", "points to global memory"),
        (KERNEL % "int *p = l; if (c) p = g; *@p = 1;", "points to global or local memory"),
        (KERNEL % "int *p = l; if (c) p = g; if (to_local(p)) *@p = 1;", "points to local memory"),
        (KERNEL % "int *p = l; if (c) p = elsewhere(); *@p = 1;", "points to local memory on some paths"),
        (HELPER.replace("*q)", "*@q)") + KERNEL % "put(l); put(&c);", "points to local or private memory"),
        (HELPER.replace("*q =", "*@q ="), None),
        (KERNEL % "int x = @c;", None),
    ],
)
def test_hover_says_where_a_pointer_really_points(source, line, tmp_path):
    options = Options(standard(source), probe=source.index("@"))
    result = check_unit(Source(str(tmp_path / "k.cl"), source.replace("@", "")), options)
    assert result.hover[1:] == ((line,) if line else ())
