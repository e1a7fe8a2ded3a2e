from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asspace.dialects import STANDARDS, dialect_for
from asspace.model import spaces
from asspace.model.dialects import CastKind
from asspace.model.targets import TARGETS

dialects = st.builds(dialect_for, st.sampled_from(list(STANDARDS)), st.just(()), st.sampled_from(list(TARGETS)))
cast_kinds = st.sampled_from(get_args(CastKind))
KNOWN = [spaces.DEFAULT, *spaces.NAMED, *map(spaces.numbered, range(4))]
known = st.sampled_from(KNOWN)


@given(dialects, known)
def test_the_order_is_reflexive(dialect, space):
    assert dialect.includes(space, space)


@settings(max_examples=1000)
@given(dialects, known, known)
def test_the_order_is_antisymmetric(dialect, one, other):
    assert (dialect.includes(one, other) and dialect.includes(other, one)) == (one == other)


@settings(max_examples=300)
@given(dialects, known)
def test_the_order_is_transitive(dialect, middle):
    above = [space for space in KNOWN if dialect.includes(space, middle)]
    below = [space for space in KNOWN if dialect.includes(middle, space)]
    assert all(dialect.includes(outer, inner) for outer in above for inner in below)


@settings(max_examples=500)
@given(dialects, cast_kinds, known, known)
def test_what_converts_implicitly_can_be_cast(dialect, kind, source, target):
    assert dialect.can_cast(kind, source, target) or not dialect.can_convert(source, target)


@settings(max_examples=500)
@given(dialects, known, known)
def test_overlap_is_symmetric(dialect, one, other):
    assert dialect.overlap(one, other) == dialect.overlap(other, one)


@given(dialects, cast_kinds, known)
def test_unknown_is_compatible_with_everything(dialect, kind, space):
    assert dialect.can_convert(space, spaces.UNKNOWN)
    assert dialect.can_convert(spaces.UNKNOWN, space)
    assert dialect.can_cast(kind, space, spaces.UNKNOWN)


@pytest.mark.parametrize(
    ("standard", "extensions", "pointee"),
    [
        ("CL1.2", (), "private"),
        ("CL2.0", (), "generic"),
        ("CL3.0", (), "generic"),
        ("CL3.0", ("-all",), "private"),
        ("CL3.0-min", (), "private"),
        ("CL3.0-min", ("+__opencl_c_generic_address_space",), "generic"),
        ("sycl", (), ""),
    ],
)
def test_the_deduced_pointee(standard, extensions, pointee):
    assert dialect_for(standard, extensions).pointee_space == pointee


@pytest.mark.parametrize(("target", "converts"), [("spir64", False), ("nvptx64", True), ("amdgcn", True)])
def test_a_numbered_space_reaches_a_plain_pointer_on_flat_targets(target, converts):
    assert dialect_for("c", target=target).can_convert(spaces.numbered(3), spaces.DEFAULT) == converts
