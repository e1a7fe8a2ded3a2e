import os

import pytest

from asspace.model.tokens import Source
from preprocess.harness import causes, preprocess, words


@pytest.mark.parametrize(
    ("line", "cause", "said"),
    [
        ('#include "no.h"', "missing include", "-I"),
        ("#include <stdio.h>", "missing include", "'stdio.h' file not found"),
        ("#include PATH(x.h)", "computed include", "Define PATH with -D"),
        ('#include "${name}.h"', "computed include", "only to the host"),
        ("#include", "computed include", "not understood"),
        ("#error don't build this", "#error", "#error don't build this"),
        ("#frobnicate", "bad directive", "#frobnicate"),
        ("#define 1 2", "bad directive", "#define"),
        ("#define F(a", "bad directive", "#define"),
        ("#endif", "bad directive", "no #if"),
        ("#else", "bad directive", "no #if"),
        ("#if 1", "bad directive", "no #endif"),
    ],
)
def test_reading_goes_on_after(line, cause, said):
    result = preprocess(f"before\n{line}\nafter")
    (gap,) = result.gaps
    assert (words(result), gap.cause) == ("before after", cause)
    assert said in gap.reason + gap.hint
    assert 7 <= gap.span.start < gap.span.end <= 7 + len(line)


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("1 / 0", "divides by zero"),
        ("1.5", "not an integer"),
        ("(1", "')' is missing"),
        ("F((1)", "')' is missing"),
        ("", "operand is missing"),
        *(
            (condition, "'F' is not defined")
            for condition in ("F(2)", "!F((1), 2)", "1 && F(2)", "F(2) || 0", "1 < F(2)", "F(2) ? 0 : 1", "1 / F(2)")
        ),
    ],
)
def test_no_branch_of_a_condition_without_a_value_is_read(condition, said):
    result = preprocess(f"before\n#if {condition}\nx\n#else\ny\n#endif\nafter")
    (gap,) = result.gaps
    assert (words(result), gap.cause, gap.kind) == ("before ${} after", "bad directive", "unread")
    assert said in gap.reason


@pytest.mark.parametrize(
    ("condition", "taken"),
    [("defined(F) && F(2)", "y"), ("F(2) && 0", "y"), ("F(2) || 1", "x"), ("1 || F(2)", "x"), ("1 ? 2 : F(2)", "x")],
)
def test_an_undefined_macro_that_cannot_change_a_condition_is_no_gap(condition, taken):
    result = preprocess(f"#if {condition}\nx\n#else\ny\n#endif")
    assert (words(result), result.gaps) == (taken, [])


@pytest.mark.parametrize("test", ["ifdef N", "ifndef N", "if defined(N)", "if N"])
def test_a_macro_that_a_skipped_branch_defines_decides_no_later_condition(test):
    assert words(preprocess(f"#if F(2)\n#define N 1\n#endif\n#{test}\nx\n#else\ny\n#endif")) == "${}"


def test_a_macro_that_a_skipped_branch_only_redefines_stays_defined():
    assert words(preprocess("#define N 1\n#if F(2)\n#define N 2\n#endif\n#ifdef N\nN\n#endif")) == "$N"


def test_a_call_with_the_wrong_arguments_is_unknown():
    result = preprocess("#define F(a, b) a\nF(1) F(1, 2) F(3, 4")
    assert (words(result), causes(result)) == ("${F} 1 F ( 3 , 4", ["bad macro call"] * 2)


def test_an_open_comment_is_a_gap():
    result = preprocess("a /* b")
    assert (words(result), causes(result)) == ("a", ["syntax not understood"])


@pytest.mark.parametrize(
    ("condition", "noted"),
    [("ifdef STATIC", True), ("if defined(STATIC)", True), ("ifdef __CUDACC__", False), ("if 0", False)],
)
def test_includes_behind_an_undefined_macro_are_noted(condition, noted):
    result = preprocess(f'#{condition}\n#include "x.h"\n#endif')
    assert result.gaps == []
    assert ["-DSTATIC" in gap.hint for gap in result.disabled_includes] == [True] * noted


@pytest.fixture
def tree(tmp_path):
    def include(line, names, **options):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(name.split("/")[0])
        options |= {"include_dirs": (str(tmp_path / "listed"),), "root": str(tmp_path)}
        return preprocess(Source(str(tmp_path / "bé side" / "k.cl"), line), **options)

    return include


@pytest.mark.parametrize(
    ("written", "names", "found"),
    [
        ('"a.h"', ["bé side/a.h", "listed/a.h", "far/a.h"], "bé side"),
        ("<a.h>", ["bé side/a.h", "far/a.h"], "bé side"),
        ("<a.h>", ["bé side/a.h", "listed/a.h"], "listed"),
        ('"a.h"', ["listed/a.h", "far/a.h"], "listed"),
        ('"lib/a.h"', ["far/x/lib/a.h", "other/glib/a.h", ".hidden/lib/a.h"], "far"),
        ('"../lib/a.h"', ["far/lib/a.h"], "far"),
        ('"lib\\a.h"', ["listed/lib/a.h"], "listed"),
        ('"a.h"', ["far/a.h", "other/a.h"], ""),
    ],
)
def test_search_order(tree, written, names, found):
    result = tree(f"#include {written}", names)
    assert (words(result), causes(result)) == (found, [] if found else ["missing include"])


def test_headers_of_the_language_exist_and_are_empty(tree):
    text = '#if __has_include(<vector>)\n#include <vector>\n#include "limits.h"\n#include "math.h"\n#endif'
    result = tree(
        text, ["listed/vector", "far/limits.h", "bé side/math.h"], standard="sycl", provided=lambda name: True
    )
    assert (words(result), result.gaps) == ("bé side", [])


def test_includes_that_are_not_text_files_are_gaps(tmp_path, tree):
    folder = tmp_path / "listed"
    folder.mkdir()
    os.mkfifo(folder / "pipe.h")
    (folder / "loop.h").symlink_to("loop.h")
    (folder / "wide.h").write_text("int x;", encoding="utf-16")
    result = tree('#include "pipe.h"\n#include "loop.h"\n#include "wide.h"\nafter', [])
    assert (words(result), causes(result)) == ("after", ["not a regular file", "missing include", "not text"])
    assert "UTF-16" in result.gaps[2].reason


def test_pragma_once_sees_through_links(tmp_path, tree):
    (tmp_path / "once.h").write_text("#pragma once\nx")
    (tmp_path / "link.h").symlink_to("once.h")
    assert words(tree('#include "once.h"\n#include "link.h"', [])) == "x"


def test_a_prelude_comes_first_and_may_be_wrapped(tmp_path):
    (tmp_path / "common.opencl").write_text('R"(\n#define A 1\nint x;\n)"\n')
    assert words(preprocess("A", preludes=(str(tmp_path / "common.opencl"),))) == "int x ; 1"
