"""The ways in which hosts store and build kernels. A `§` stands where each finding must be, and there is no gap."""

import pytest

from embedded.test_findings import check, marked_places

BAD = "kernel void k(global int *a) { local int *§p = a; }"
HEAD, FAULT = "kernel void k(global int *a) {", "local int *§p = a;"

LITERALS = {
    "raw.rs": f"fn f<'a>(x: &'a str) -> char {{ '\"' }}\nconst S: &str = r##\"/* \"# */ {BAD}\"##;",
    "lines.rs": f'const S: &str = "{HEAD}\\\n   \\u{{20}}\n {FAULT} }}";',
    "format.rs": 'let s = format!("kernel void k(global {t} *a) {{ local {t} *§p = a + {}; }}", n, t = t);',
    "concat.rs": f'const S: &str = concat!("{HEAD}", "{FAULT}", "}}");',
    "stringify.rs": f"const S: &str = stringify!({BAD});",
    "block.java": f'class A {{ String s = """\n  {HEAD} printf("a");\\\n  {FAULT}\n  }}"""; char c = \'"\'; }}',
    "plus.java": f'class A {{ String s =\n "{HEAD}" +\n "int n = " + f(1, "x") + ";" +\n "{FAULT}}}"; }}',
    "format.java": 'String s = String.format("kernel void k(global int *a) { local int *§p = a + n%d; }", 1);',
    "verbatim.cs": f'class A {{ string s = @"{HEAD} printf(""\\"" "");\n {FAULT} }}"; }}',
    "fields.cs": 'var s = $@"kernel void k(global {T} *a) {{ local {T} *§p = a + {F("}"):D2}; }}";',
    "raw.cs": 'var s = $$"""\n kernel void k(global {{T}} *a) { local {{T}} *§p = a; }\n """;',
    "raw.go": f"package a\nvar s = `{HEAD}\n int n = ` + n + `;\n{FAULT} }}`\nvar r = '`'\n",
    "dollar.jl": '#= " =#\nx = y\'\ns = """\nkernel void k(global $T *a) { local $(T) *§p = a + $(f(")")); }"""',
    "star.jl": f's = "{HEAD}" *\n    "{FAULT}" * "}}"\n',
    "template.js": "const r = /[`'\"]/\nlet s = `kernel void k(global ${T} *a) { local ${T} *§p = a + ${f(`}`)}; }`",
    "plus.ts": f"const s: string = '{HEAD}'\n  + '{FAULT}'\n  + '}}'\nrun(s)\n",
    "margin.kt": f'val s = """\n  |{HEAD}\n  | {FAULT} a[$n] = ${{n + 1}};\n  |}}""".trimMargin()\n',
    "fields.swift": 'let s = """\nkernel void k(global \\(T) *a) { local \\(T) *§p = a; }\n"""\n',
    "string.m": f'NSString *s = @"{BAD}";',
    "blur.cl.in": "kernel void k_@NAME@(global @T@ *a) { local @T@ *§p = a + @N@; @SPACE@ int *q = a; }",
    "lines.cl": 'static const char *s = "\nkernel void k(global %TYPE *a) {\n local %TYPE *§p = a + %N; }\n";\n',
    "signs.cpp": 'auto s = "kernel void k_@NAME@(global @T@ *a) { local @T@ *§p = a; }";',
}
MACROS = {
    "defined.cpp": f"#define S(x) #x\nauto s = S({HEAD}\n // a comment; with code\n {FAULT} }});",
    "twice.cpp": f"#define A(...) #__VA_ARGS__\n#define B(...) A(__VA_ARGS__)\n#define C B\nauto s = C({BAD});",
    "missing.cpp": f"auto s = TEXT(void f(int *x) {{ }}) TEXT({HEAD} f(§a); }});",
    "named.cpp": f"#include <string>\nDEFINE_SOURCE(source, {BAD});",
    "declaring.c": f"#define SOURCE(name, ...) const char *name = #__VA_ARGS__;\nSOURCE(s, {BAD})",
    "around.cpp": f'#define KERNEL(body) "{HEAD}" #body "}}"\nauto s = KERNEL({FAULT});',
    "pieces.cpp": '#include "macros.hpp"\nstring f() { return R(\n)+R(kernel void k)+"("+R(global int *a)+") {"+R(\n'
    f')+"#ifndef A"+R(\n {FAULT}\n)+"#endif"+R(\n}}\n); }}',
    "header.cpp": f'#include "macros.hpp"\nauto s = DEFINE(SPACE, local) "{HEAD} // a" BREAK "SPACE int *§p = a; }}";',
    "macros.hpp": '#define R(...) string(" " #__VA_ARGS__ " ")\n#define BREAK "\\n"\n'
    '#define DEFINE(name, value) "\\n#define " #name " " #value "\\n"\n',
    "whole.cl": f"// included by the host\nMSTRINGIFY(\n\\n#define SPACE local\\n\n{HEAD}\n SPACE int *§p = a; }}\n"
    f");\n",
    "value.c": f'#define S(x) #x\n#define X(x) S(x)\nchar *s = "{HEAD}" X(space) " int *q = a; {FAULT} }}";',
}
BUILT = {
    "append.cpp": 'void f(S &s) { s.append("kernel void k(global "); s.append(t); s.append(" *a) {");\n'
    f's.reserve(9); for (int i = 0; i < n; i++) s += "a[" + str(i) + "] = 0;";\n s = s + "{FAULT}"; s += \'}}\'; }}',
    "stream.cpp": f'void f() {{ o << "{HEAD} // c" << endl; log << "done"; body(o); o << t << " n;";\n'
    f'o << "{FAULT}}}"; }}',
    "template_calls.cpp": f'void f() {{ o << "{HEAD}" << name<const T *>() << " n;" << k.var<std::vector<T>>("n")\n'
    f'<< "++; {FAULT}}}"; }}',
    "strcat.c": f'void f() {{ strcpy(s, "{HEAD}"); sprintf(s + strlen(s), "a[%d] = 0;", n);\n'
    f'strcat(s, "{FAULT}}}"); }}',
    "both.cpp": f'void f() {{ s = "{HEAD}";\nif (x) s += "{FAULT}";\nelse if (y) {{ s += "{FAULT}"; }}\n'
    f'else s += "{FAULT}";\n s += "}}"; }}',
    "switch.cpp": f'void f() {{ s = "{HEAD}"; switch (x) {{ case A: case B:\ns += "{FAULT}"; break; default:\n'
    f's += "{FAULT}"; }} s += "}}"; }}',
    "directive.cpp": f'void f() {{ s = "{HEAD}";\n#if A\ns += "{FAULT}";\n#else\ns += "{FAULT}";\n#endif\n'
    f's += "}}"; }}',
    "space.cpp": f'auto s = string("{HEAD}") + (x ? "global" : "local") + " int *§p = a; }}";',
    "lines.py": f'def f(x):\n    lines = ["{HEAD} // c"]\n    if x: lines.append("{FAULT}")\n    elif y:\n'
    f'        lines += ["{FAULT}"]\n    lines.append("}}")\n    return "\\n".join(lines)\n',
    "glued.py": f'p = []\np.append("{HEAD} lo")\np.append("cal int *§p = a; }}")\ns = "".join(p)\n',
    "builder.java": f'void f() {{ b.append("{HEAD}").append(t).append(" n;");\n'
    f'if (x) b.append("{FAULT}"); b.append("}}"); }}',
    "builder.cs": f'void F() {{ b.AppendLine("{HEAD} // c"); b.AppendFormat("a[{{0}}] = 1;", n);\n'
    f'b.Append("{FAULT}}}"); }}',
    "builder.go": f'func f() {{\n b.WriteString("{HEAD}")\n if n > 1 {{\n'
    f'  fmt.Fprintf(&b, "{FAULT} a[%d] = 1;", n)\n }}\n'
    ' b.WriteString("}")\n}\n',
    "builder.rs": f'fn f() {{ let mut s = String::from("{HEAD}"); if x {{ writeln!(s, "a[{{}}] = 0;", n).unwrap(); }}\n'
    f"s.push_str(\"{FAULT}\"); s.push('}}'); }}",
    "builder.jl": f'function f(x)\n  s = "{HEAD}"\n  if x\n    s *= "{FAULT}"\n  else\n    s *= "{FAULT}"\n  end\n'
    f'  s *= "}}"\nend\n',
    "array.c": f'const char *s[] = {{ "kernel void ", name, "(global int *a) {{\\n", NL,\n#ifndef A\n"{FAULT}",\n'
    f'#endif\n"}}" }};',
    "programs.c": f'const char *s[] = {{\n"{BAD}",\n"kernel void k(local int *a) {{ global int *§p = a; }}" }};',
    "joined.js": f"run(['{HEAD} // c',\n '{FAULT}',\n '}}'].join('\\n'))",
    "part.cpp": 'void body(S &s) { s += "local int t[4]; int i = get_global_id(0); global int *§p = t;"; }',
    "comment.py": f's = "{HEAD} // a" + terminator + "{FAULT} }}"',
    "helpers.cpp": f'void f() {{ s = "typedef int t;"; add_helpers(s); s += "{BAD}"; }}',
    "open.c": f'const char *begin = "{HEAD} {FAULT}", *end = "}}";',
}
CALL = "import pyopencl\nk = {}"
PYOPENCL = {
    "elementwise.py": CALL.format('ElementwiseKernel(ctx, "float *x, int n", "float *§p = x + i; x[i] = *p", "name")'),
    "subclass.py": CALL.format('MyElementwiseKernel("const float *x", operation="local float *§p = x")'),
    "reduction.py": CALL.format(
        'ReductionKernel(ctx, t, neutral="0", reduce_expr="a+b", map_expr="f(§x)", arguments="__global int *x",\n'
        'preamble="int f(local int *p) { return *p; }")'
    ),
    "scan.py": 'import pyopencl\ndef f():\n    args = "int *x", "int *y"\n    out = "int *§p = y + item"\n'
    '    return GenericScanKernel(ctx, t, args, "x[i]", "a+b", "0", out)\n',
    "cuda.py": 'import pycuda  # not OpenCL\nk = ElementwiseKernel("float *x", "float *p = x")',
}
NEVER_TOGETHER = {
    "same.cpp": 'void f() { s = "kernel void k("; if (c.x) s += "global int *a) {"; else s += "local int *a) {";\n'
    'if (!c.x) s += "local int *p = a;"; else s += "global int *p = a;"; s += "}"; }',
    "tied.cpp": 'void f() { s = "kernel void k("; if (x) s += "global int *a) {"; else s += "local int *a) {";\n'
    'if (y) s += "local int *p = a;"; else s += "global int *p = a;"; s += "}"; }',
    "private.cpp": 'void f() { s = "void f(global int *g, "; if (x) s += "int *a) {"; else s += "global int *a) {";\n'
    'if (!x && z) s += "g = a;"; if (x && y) s += "int *p = a;"; if (w) s += "a = g;"; s += "}"; }',
    "values.cpp": f'void f() {{ s = "{HEAD}"; if (m == A) s += "global int *p;"; if (m == B) s += "local int *p;";\n'
    'if (m == A) s += "p = a;"; s += "}"; }',
    "assigned.cpp": f'void f() {{ s = "{HEAD}"; if (x) s += "local int *p;"; else s += "global int *p;"; x = !x;\n'
    'if (x) s += "p = a;"; s += "}"; }',
    "exit.cpp": f'void f() {{ s = "{HEAD}"; if (x) {{ s += "local int *p; }}"; return; '
    f'}} s += "global int *p; p = a; }}"; }}',
    "words.py": 's = "kernel void k(" + ("global" if x else "local") + " int *a) {" + ("global" if y else "local")\n'
    's += " int *p = a; }"',
    "fence.cpp": f'void f() {{ s = "{HEAD} a[get_local_id(0)] = 1;"; if (x) s += "barrier(CLK_GLOBAL_MEM_FENCE);";\n'
    'sync(s); s += "barrier(CLK_LOCAL_MEM_FENCE); int n = a[get_local_id(0) + 1]; }"; }',
    "reused.cpp": f'void f() {{ s = "{HEAD} }}"; build(s); s.clear(); s += "kernel void k(local int *a) {{ }}"; }}',
}
HOSTS = LITERALS | MACROS | BUILT | PYOPENCL | NEVER_TOGETHER


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    for name, text in HOSTS.items():
        (folder / name).write_text(text.replace("§", ""))
    return check(folder)


@pytest.mark.parametrize("name", HOSTS)
def test_findings_are_at_their_place_in_the_host(report, name):
    places = [(found["line"], found["column"]) for found in report["diagnostics"] if found["file"] == name]
    assert places == list(marked_places(HOSTS[name]))
    assert [gap["reason"] for gap in report["unchecked"] if gap["file"] == name] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cpp", f'void f() {{ s += "{HEAD} "; s += "§int *p = a; }}"; }}'),
        ("a.cpp", f"auto s = STRINGIFY({HEAD} §int *p = a; }});"),
        ("a.cs", f'var s = @"{HEAD} printf(""""); §int *p = a; }}";'),
        ("a.cpp", 'auto s = "kernel void k(global " + T + " *a) { " + T + " *p = a; }";'),
        ("a.cpp", 'void f() { s += "kernel void k(global "; s += T; s += " *a) { "; s += T; s += " *p = a; }"; }'),
        ("a.c", f'#define INT "int"\nchar *s = "{HEAD} " INT " *p = a; }}";'),
    ],
)
def test_a_fix_edits_only_what_a_literal_holds(tmp_path, name, text):
    (tmp_path / name).write_text(text.replace("§", ""))
    (found,) = check(tmp_path)["diagnostics"]
    assert bool(found["fixes"]) == ("§" in text)
    check(tmp_path, "--fix")
    assert (tmp_path / name).read_text() == text.replace("§", "global ")
