"""A gap of the C front end covers the text that was skipped, and no more."""

import pytest

from asspace import check_source
from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options


def gaps_of(text, file="/k.cl"):
    return check_unit(Source(file, text), Options()).gaps


@pytest.mark.parametrize(
    "marked",
    [
        "void f(int n) { n++;\n«if (n @ 1) {\n n--;\n}»\n n++; }",
        "constant int a = 1;\n«void f(int n,\n @) {\n n++;\n}»\nvoid g(void) {}",
        "«void f(void) {\n int n;»\nkernel void g(void) {}",
        "«DEFINE_KERNEL(sum, +\n) = {\n};»\nvoid g(void) {}",
        "#define SET(a, b) b = @ a;\nvoid f(int n) { n++; «SET(1,\n n\n)» n++; }",
        "#define SET(a) a = @;\n#define ALIAS SET\nvoid f(int n) { «ALIAS(\nn)» n++; }",
        "#define SET(a) a = @;\n#define OUTER(a) SET(a)\nvoid f(int n) { «OUTER(\nn)» n++; }",
        "#define BLOCK(code) { code }\nvoid f(int n) { BLOCK(n++; «n = @;» n--;) }",
    ],
)
def test_a_gap_spans_what_was_skipped(marked):
    (gap,) = gaps_of(marked.replace("«", "").replace("»", ""))
    assert (gap.span.start, gap.span.end, gap.kind) == (marked.index("«"), marked.index("»") - 1, "unread")


def test_skipped_text_has_a_gap_in_each_of_its_files(tmp_path):
    (tmp_path / "values.h").write_text("// values\n1, @, 2\n")
    skipped = 'constant int a[] = {\n#include "values.h"\n};'
    gaps = gaps_of(f"{skipped}\nvoid f(void) {{}}", str(tmp_path / "k.cl"))
    assert [gap.span for gap in gaps] == [
        (str(tmp_path / "k.cl"), 0, len(skipped)),
        (str(tmp_path / "values.h"), 10, 17),
    ]


def test_the_reason_names_the_line_where_parsing_failed():
    report = check_source("void f(int n) {\n n = @;\n n = 1 +\n @\n + 2;\n}", isolated=True)
    assert [(gap.line, gap.end_line, gap.reason) for gap in report.unchecked] == [
        (2, 2, "cannot parse the code at '@'"),
        (3, 5, "cannot parse the code at '@' on line 4"),
    ]


def test_a_function_with_unknown_parameters_is_still_read():
    assert [gap.kind for gap in gaps_of("kernel void f(PARAMETERS) {}")] == ["partial"]
