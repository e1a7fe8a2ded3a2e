import gc

import pytest

from asspace.driver.unit import check_unit
from asspace.driver.workers import Checker, Job
from asspace.frontends.cxx import reader, sections
from asspace.ir import lowering
from asspace.model.tokens import Source, Token
from asspace.model.units import Options
from asspace.workspace.files import Files
from asspace.workspace.texts import Texts


def check(text, standard="auto"):
    return check_unit(Source("/nowhere/k.cl", text), Options(standard))


def test_auto_is_1_2_unless_the_code_needs_2_0():
    assert check("void f(global int *g) {}").standard == "CL1.2"
    later = check("void f(global int *g) { generic int *p = g; int *q = g; }")
    assert (later.standard, later.diagnostics) == ("CL2.0", ())


def test_a_static_variable_declared_global_needs_2_0():
    for text in ("global float table[64];", "extern global int n;", "void f(void) { static global int n; }"):
        assert (check(text).standard, check(text).diagnostics) == ("CL2.0", ())
    for text in ("int n;", "global int *p;", "void f(void) { global int n; }", "global POINTER p;"):
        assert check(text).standard == "CL1.2"


def test_an_error_that_2_0_accepts_says_so():
    text = "void f(global int *g, local int *l) { int *p = g; g = l; }"

    def noted(standard):
        return [
            any("2.0 accepts" in note.message for note in found.notes) for found in check(text, standard).diagnostics
        ]

    assert noted("auto") == [True, False]
    assert noted("CL1.2") == [False, False]


def test_code_that_2_0_does_not_read_is_not_called_accepted():
    (found,) = check(
        "#if __OPENCL_C_VERSION__ < 200\nvoid f(global int *g, local int *l) { g = l; }\n#endif"
    ).diagnostics
    assert not any("2.0 accepts" in note.message for note in found.notes)


def test_a_finding_in_a_header_shows_the_way_there(tmp_path):
    (tmp_path / "outer.h").write_text('\n#include "inner.h"')
    (tmp_path / "inner.h").write_text("void f(global int *g, local int *l) { g = l; }")
    result = check_unit(Source(str(tmp_path / "k.cl"), '#include "outer.h"'), Options())
    assert [note.span for note in result.diagnostics[0].notes if note.kind == "include"] == [
        (str(tmp_path / "outer.h"), 10, 19),
        (str(tmp_path / "k.cl"), 9, 18),
    ]
    assert result.included == (str(tmp_path / "outer.h"), str(tmp_path / "inner.h"))


@pytest.mark.parametrize(
    ("before", "header", "after"),
    [
        ("void f(global int *g, local int *l) { int i;", "g = l;", "}"),
        ("", "void f(global int *g, local int *l) { int i;", "g = l; }"),
        ("typedef struct { local int *l; }", "S;", "void f(global int *g, S s) { g = s.l; }"),
        ("void f(global int *g, local int *l) { for (;", ";", ") g = l; }"),
    ],
)
def test_an_include_may_stand_inside_a_declaration(tmp_path, before, header, after):
    (tmp_path / "h.h").write_text(header)
    result = check_unit(Source(str(tmp_path / "k.cl"), f'{before}\n#include "h.h"\n{after}'), Options())
    assert ([found.rule for found in result.diagnostics], result.gaps) == (["pointer-conversion"], ())


def test_includes_that_are_switched_off_matter_only_if_something_is_lacking():
    includes = '#ifdef KERNEL_STATIC\n#include "types.h"\n#endif\n'
    assert check(includes + "kernel void k() {}").gaps == ()
    gaps = check(includes + "KERNEL_FQ void k(u32 n) {}").gaps
    assert gaps
    assert all("-DKERNEL_STATIC" in gap.hint for gap in gaps)


def test_a_pragma_in_a_reused_header_still_lifts_an_error(tmp_path):
    (tmp_path / "h.h").write_text("#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable")
    code = "void f(void) { static constant int n = 1; }"
    texts = [code, f'#include "h.h"\n{code}', f'#include "h.h"\n\n{code}']
    jobs = [Job("k.cl", Options("CL1.1"), Source(str(tmp_path / "k.cl"), text)) for text in texts]
    results = dict(Checker(False, 1).check(jobs))
    assert [len(results[job].diagnostics) for job in jobs] == [1, 0, 0]


def test_a_helper_does_not_wait_for_a_later_one_that_needs_no_analysis(tmp_path, monkeypatch):
    header = "float late(float x); float early(float x) { return late(x); } float late(float x) { return x; }"
    (tmp_path / "h.h").write_text(header)
    lowered, lower = [], lowering.lower
    monkeypatch.setattr(lowering, "lower", lambda tree, dialect: lowered.append(tree.name) or lower(tree, dialect))
    text = '#include "h.h"\nkernel void k(global float *g) { *g = early(*g); }'
    result = check_unit(Source(str(tmp_path / "k.cl"), text), Options())
    assert (lowered[0], "late" in lowered, result.gaps) == ("early", False, ())


def test_a_checker_sees_its_overlay_change(tmp_path):
    header, overlay = tmp_path / "h.h", {}
    header.write_text("#define AS global")
    (tmp_path / "k.cl").write_text('#include "h.h"\nvoid f(global int *g, AS int *p) { g = p; }')
    checker, counts = Checker(True, 1), []
    for text in ("#define AS global", "#define AS local", "#define AS global"):
        overlay[str(header)] = text
        results = checker.check([Job(str(tmp_path / "k.cl"), Options())], Files(Texts(overlay)))
        counts += [len(result.diagnostics) for _, result in results]
    assert counts == [0, 1, 0]


def test_a_cxx_header_is_parsed_once_for_each_checker(tmp_path, monkeypatch):
    (tmp_path / "h.hpp").write_text("int x;")
    parsed, outline = [], sections.Outline
    monkeypatch.setattr(
        sections, "Outline", lambda tokens, *rest: parsed.append(tokens[1].value) or outline(tokens, *rest)
    )
    sources = [Source(str(tmp_path / "k.cpp"), f'#include "h.hpp"\nint {name};') for name in "ab"]
    for _ in range(2):
        list(Checker(False, 1).check([Job("k", Options("sycl"), source) for source in sources]))
    assert parsed == ["x", "a", "b"] * 2


def test_a_unit_s_tokens_are_freed_without_the_collector():
    """A reference cycle that holds them makes a large tree half as slow again."""
    gc.disable()
    try:
        check("kernel void k(global int *g, local int *l) { *l = 1; barrier(0); *g = *(int *)l + 271828; }")
        assert not any(type(each) is Token and each.value == "271828" for each in gc.get_objects())
    finally:
        gc.enable()


def test_a_cxx_header_is_parsed_once_whichever_of_its_includes_came_before(tmp_path, monkeypatch):
    (tmp_path / "inner.hpp").write_text("#ifndef INNER\n#define INNER\nint inner;\n#endif")
    (tmp_path / "outer.hpp").write_text('#include "inner.hpp"\nint outer[SIZE];')
    parsed, outline = [], sections.Outline
    monkeypatch.setattr(
        sections, "Outline", lambda tokens, *rest: parsed.append(tokens[1].value) or outline(tokens, *rest)
    )
    starts = ["", '#include "inner.hpp"', "#define SIZE 2"]
    sources = [Source(str(tmp_path / "k.cu"), f'{start}\n#include "outer.hpp"') for start in starts]
    jobs = [Job("k", Options(standard), source) for standard in ("cuda", "hip") for source in sources]
    list(Checker(False, 1).check(jobs))
    assert parsed == ["inner", "outer", "outer"]


def test_a_cxx_header_s_findings_are_kept_across_runs_until_what_it_uses_changes(tmp_path, monkeypatch):
    helpers = "".join(f"void f{n}() {{}}" for n in range(10))
    (tmp_path / "user.hpp").write_text(f'#include "type.hpp"\n{helpers} void use(global int *g) {{ P p = g; }}')
    checked, read = [], reader.read
    monkeypatch.setattr(reader, "read", lambda state: checked.append("use" in state.outline.words) or read(state))
    outcomes = []
    for edit, space in enumerate(["local", "local", "global", "local"]):
        (tmp_path / "type.hpp").write_text(f"typedef {space} int *P;")
        source = Source(str(tmp_path / "k.clcpp"), f'#include "user.hpp"\nconstant int x = {edit};')
        checked.clear()
        [(_, result)] = Checker(True, 1).check([Job(source.file, Options("clc++2021"), source)])
        outcomes.append((any(checked), len(result.diagnostics)))
        assert result == check_unit(source, Options("clc++2021"))
    assert outcomes == [(True, 1), (False, 1), (True, 0), (False, 1)]
