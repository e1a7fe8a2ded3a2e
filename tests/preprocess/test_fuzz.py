"""No input is an internal fault: neither a soup of fragments, nor a real kernel that is cut or damaged."""

import os
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options

HERE = Path(__file__).parent
KERNELS = [
    path.read_text()
    for folder in (HERE.parents[1] / "samples", HERE / "cases")
    for path in sorted(folder.rglob("*.cl"))
]
DIRECTIVES = [
    "define",
    "define F(",
    "define G(x, ...)",
    "define A",
    "undef",
    "if",
    "ifdef",
    "elif",
    "else",
    "endif",
    "include",
    "line",
    "pragma",
]
WORDS = r"""
    A F G x ( ) ( ) , ... # ## __VA_ARGS__ __VA_OPT__ defined _Pragma __has_include __LINE__ 0 1
    0x 9u ' " \ /* */ // < >
    ? : - / << { } [ ] ; * & = ^ . ${ %( )s {{ }} {% %} <% %> if endif R"( global local kernel void int struct typedef é
"""
_fragments = st.sampled_from(
    [*(f"\n#{name} " for name in DIRECTIVES), *WORDS.split(), *" \n" * 6, "\\\n", "\r", "\udcff"]
)
_standards = st.sampled_from(["auto", "CL3.0", "c"])
_many = settings(max_examples=int(os.environ.get("ASSPACE_EXAMPLES", "200")))


def assert_survives(text, standard):
    result = check_unit(Source("/nowhere/main.cl", text), Options(standard))
    assert result.fault == ""
    for found in (*result.gaps, *result.diagnostics):
        assert 0 <= found.span.start <= found.span.end <= len(text)


@_many
@given(st.lists(_fragments, min_size=5, max_size=60), st.sampled_from(["", " "]), _standards)
def test_fragments(fragments, between, standard):
    assert_survives(between.join(fragments), standard)


@_many
@given(st.data(), _standards)
def test_damaged_kernels(data, standard):
    text = KERNELS[data.draw(st.integers(0, len(KERNELS) - 1))]
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        removed = data.draw(st.sampled_from([0, 1, 5, 40, len(text)]))
        text = text[:start] + data.draw(_fragments) + text[start + removed :]
    assert_survives(text, standard)
