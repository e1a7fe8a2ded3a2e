import re
from bisect import bisect_right

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asspace.workspace import embedded
from asspace.workspace.build_options import standard_in
from asspace.workspace.embedded import unwrap
from asspace.workspace.languages import language_of, suffix_of
from asspace.workspace.single_source import LanguageDetector
from asspace.workspace.texts import Texts

KERNEL = "__kernel void k(__global int *a) { a[0] = marker; }"


def kernels_in(file, text):
    syntax = language_of(file, suffix_of(file), text, (), LanguageDetector(Texts({}))).strings
    return embedded.kernels_in(file, text, syntax) if syntax else []


def host_offset(source, offset):
    start, host = source.host_offsets[bisect_right(source.host_offsets, offset, key=lambda pair: pair[0]) - 1]
    return host + offset - start


def only_kernel(file, text):
    """The kernel's text with its blanks folded, once its marker is seen to map to the host's."""
    (source,) = kernels_in(file, text)
    assert host_offset(source, source.text.index("marker")) == text.index("marker")
    return " ".join(source.text.split())


@pytest.mark.parametrize(
    "text",
    [
        f'src = """{KERNEL}"""',
        f"src = r'''\n{KERNEL}\n'''",
        f'\ufeffsrc = b"{KERNEL}"\r\n',
        f'# don\'t "\nprogram = cl.Program(ctx, "{KERNEL}").build()',
        f'print "python 2"\nsrc = "{KERNEL}"\nif (',
        'src = ("__kernel void k("  # a comment\n  "__global int *a) {\\n"\n  \' a[0] = marker; }\')',
        'src = "__kernel void k(__global int *a) {" \\\r\n  " a[0] = marker; }"',
        'src = "__kernel void k(__global int *a) {" + " a[0] = marker; }" + footer',
        'src = """\\\n__kernel\\tvoid \\x6b(__glo\\\r\nbal int *\\141) { a[0] = marker; }"""',
        'src = f"__kernel void k(__global int *a) {{ a[0] = marker; }}"',
        'def f():\n    "Its kernel."\n    return "' + KERNEL + '"\n"Another string."',
    ],
)
def test_python_literals(text):
    assert only_kernel("/host.py", text) == KERNEL


@pytest.mark.parametrize(
    "text",
    [
        f'const char *src = R"({KERNEL})";',
        f'auto src = u8R"CL(\n{KERNEL}\n)CL";',
        f'char q = \'"\'; int n = 1\'000; /* " */ return "{KERNEL}\\0";',
        'const char *src = "__kernel void k(" // it\'s split\n  "__global int *a) {\\n" R"( a[0] = marker; })";',
        'const char *src = "__kernel void k(__global int *a) { \\\r\n a[0] = marker; }";',
        'out << "__kernel void k(__global int *a) {" << std::endl << "a[0] = marker; }";',
        '#include "a.h"\n#define SRC "__kernel void k(__global int *a) {" \\\n " a[0] = marker; }"\nEXPORT "b"',
        f'const char *src =\n#ifdef A\n"{KERNEL}"\n#else\n"none"\n#endif\n;',
    ],
)
def test_c_literals(text):
    assert only_kernel("/host.cpp", text) == KERNEL


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.py", 's = f"__kernel void k(__global {T} *a) {{ a[{i + 1}] = marker % {n:>{w}}; }}"'),
        ("a.py", """s = f"__kernel void k(__global {T} *a) {{ a[{f"{d["}"]}"}] = marker % {n!r:'>3}; }}" """),
        ("a.py", 's = "__kernel void k(__global %(T)s *a) { a[%d] = marker %% %.2f; }"'),
        ("a.py", 's = "__kernel void k(__global {T} *a) {{ a[{}] = marker % {0:d}; }}"'),
        ("a.py", 's = "__kernel void k(__global {T} *a) {{ a[{}] = marker % {}; }}".format(1, 2, T=t)'),
        ("a.py", 's = Template("__kernel void k(__global $T *a) { a[${f({1})}] = marker % ${n >> 1}; }")'),
        ("a.py", 's = "__kernel void k(__global " + T + " *a) { a[%d] = " % (i,) + "marker % " + str(n) + "; }"'),
        ("a.c", 's = "__kernel void k(__global " T " *a) { a[" STR(I) "] = marker % " XSTR(N, "1") "; }";'),
        ("a.cc", 's = "__kernel void k(__global " + T + " *a) { a[" + a::str(i) + "] = marker % " + p->n + "; }";'),
    ],
)
def test_interpolations_become_placeholders(file, text):
    expected = "__kernel void k(__global ${T} *a) { a[${_1}] = marker % ${_2}; }"
    assert only_kernel(file, text) == expected


def test_sprintf_template():
    text = 'sprintf(s, "__kernel void k(__global %s *a) { a[%d] = marker %% 2; }", type, 1);'
    assert only_kernel("a.c", text) == "__kernel void k(__global ${_1} *a) { a[${_2}] = marker % 2; }"


def test_c_that_looks_like_a_template_is_kept():
    kernel = '__kernel void k(__global int *a) { m = (pair){{1}, {2}}; printf(\\"%s\\", a[0]%d + marker); }'
    assert only_kernel("a.py", f's = "{kernel}"') == kernel.replace("\\", "")


def test_mako_code_is_dropped_and_control_lines_stay():
    text = '''s = """//CL//
    <%def name="step(i)"> x += ${i}; </%def>
    ## it's a comment
    KERNEL void k(GLOBAL_MEM int *a\\\\
    % if wide:
    , int n)
    % elif narrow:
    )
    % endif
    { <% n = {1: "}"} %> ${step(1)} marker; }"""'''
    expected = "//CL// KERNEL void k(GLOBAL_MEM int *a % if wide: , int n) % elif narrow: ) % endif { ${_1} marker; }"
    assert only_kernel("a.py", text) == expected


def test_a_template_with_one_condition_yields_both_texts():
    text = 's = """kernel void k(\n% if a:\nint n)\n% else:\n)\n% endif\n{\n% if a:\nn++;\n% endif\n}"""'
    texts = [" ".join(source.text.split()) for source in kernels_in("a.py", text)]
    assert texts == ["kernel void k( int n) { n++; }", "kernel void k( ) { }"]


def test_what_the_host_puts_in_front_is_unknown():
    text = 's = space + " int *f(__global int *a) { return marker; }"'
    assert only_kernel("a.py", text) == "${space} int *f(__global int *a) { return marker; }"


def test_conditionals_among_c_literals_go_into_the_kernel():
    text = 's = "__kernel void k(" \n#if A\n "__global int *a"\n#else\n "int a"\n#endif\n ") { marker; }";'
    assert only_kernel("a.c", text) == "__kernel void k( #if A __global int *a #else int a #endif ) { marker; }"


def test_a_placeholder_maps_to_its_field():
    text = 's = f"__kernel void k(__global {kind} *a) {{}}"'
    (source,) = kernels_in("a.py", text)
    start, end = re.search(r"\$\{kind\}", source.text).span()
    assert text[host_offset(source, start) : host_offset(source, end - 1) + 1] == "{kind}"


def test_each_string_is_a_kernel_of_its_own():
    sources = kernels_in("a.py", f'a = "{KERNEL}"\nb = ["{KERNEL}", "x" + wrap("{KERNEL}")]')
    assert [source.text.strip() for source in sources] == [KERNEL] * 3


@pytest.mark.parametrize(
    "string",
    [
        "__global float *x, __global float *y",
        "__global float *row = a + 1; int n = 0;",
        "int n = 0; FOR_EACH(i) { __global int *p = a; }",
        f"int n = 0; }} {KERNEL}",
        f"Write a kernel such as this one: {KERNEL}",
        f"```c {KERNEL} ```",
        f">>> {KERNEL}",
        "__kernel void k(__global int *a);",
        "int n; /* not __kernel */ void f(int *a) { a[0] = n; }",
        "int n; __global__ void k(int *a) { a[get_global_id(0)] = threadIdx.x; }",
        "#define __kernel __global__\\nint n; __kernel void k(int *a) { }",
        "#version 430\\nint n; void main() { __local(); }",
        "template <class T> void f(__global T *a) { }",
        "int n; void f(struct s *a) { a->__local = 1; }",
    ],
)
@pytest.mark.parametrize("file", ["a.py", "a.cpp"])
def test_other_strings_are_no_kernels(file, string):
    assert kernels_in(file, f's = "{string}";') == []


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.py", f'"""{KERNEL}"""'),
        ("a.py", f'def f():\r\n    r"""\r\n    {KERNEL}\r\n    """  # docstring\r\n'),
        ("a.py", f'# s = "{KERNEL}"'),
        ("a.c", f'// s = "{KERNEL}";\n/* "{KERNEL}" */'),
        ("a.h", KERNEL),
        ("a.cl", KERNEL),
        ("a.cl", f'#ifndef __OPENCL_VERSION__\nR""()\n#endif\n{KERNEL}\n// )""'),
        ("a.cl", '"A Lisp file."\n(defun kernel () 1) ; comment'),
    ],
)
def test_files_without_a_kernel_string(file, text):
    assert kernels_in(file, text) == []


def test_a_wrapped_kernel_file_needs_no_sign_of_opencl():
    text = '\ufeff// licence\n/* more */\nR"(\nvoid f(LOCAL_PTR int *a) {\n)" // a limit\nR"==(marker; }\n)=="\n'
    assert only_kernel("/k.opencl", text) == "void f(LOCAL_PTR int *a) { marker; }"


def test_statements_are_never_taken_for_program_scope():
    text = 's = "int i = get_global_id(0); UNROLL EACH(i) { marker; }";'
    assert only_kernel("a.c", text).startswith("kernel void ${part}() {")


def test_a_kernel_file_that_declares_its_string():
    assert only_kernel("/k.CL", f'static const char *source = R"CLC({KERNEL})CLC";') == KERNEL


def test_unwrapping_keeps_offsets():
    assert unwrap('// R"(\nR"x(int a;\n)x" R"(int b;)";') == '// R"(\n    int a;\n       int b;   '
    assert unwrap(KERNEL) == KERNEL


def test_standard_in_build_options():
    assert standard_in('build("-cl-std=CL1.2"); build("-w -cl-std=CL2.0")') == "CL2.0"
    assert standard_in('build("-w")') is None


PIECES = [*"\"'\\{}()%$+.\n#; ", '"""', 'f"', 'R"(', ')"', "<%", "${", "#if A\n", "#else\n", ".format", "x", KERNEL]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["a.py", "a.cpp", "a.cl"]))
def test_any_text_maps_into_its_host(pieces, file):
    text = 's = "' * (file != "a.cl") + "".join(pieces)
    for source in kernels_in(file, text):
        assert all(0 <= host_offset(source, offset) < len(text) for offset in range(len(source.text)))
