import pytest

from flow.twins import assert_clean, assert_twins, check, faulty, kernel

BOX = "typedef struct { int *p; int *q; } Box;"
USE = "*(global int *)p = 1;"

ROUTES = {
    "initialiser": kernel(f"int *p = [[l::g]]; {USE}"),
    "private variable": kernel(f"int *p = [[&x::g]]; {USE}"),
    "private array": kernel(f"int a[4]; int *p = [[a::g]]; {USE}"),
    "local array": kernel(f"local int a[4][4]; int *p = [[&a[1][2]::g]]; {USE}"),
    "program scope": kernel("int *p = &total; *([[local::global]] int *)p = 1;", "global int total;"),
    "last assignment": kernel(f"int *p = [[g::l]]; p = [[l::g]]; {USE}"),
    "chained assignment": kernel(f"int *p, *q; p = q = [[l::g]]; {USE}"),
    "arithmetic": kernel(f"int *q = [[l::g]]; q += 2; q++; int *p = 1 + &q[n] - c; {USE}"),
    "increment": kernel(f"int *q = [[l::g]]; int *p = q++; {USE}"),
    "comma": kernel(f"int *p = (x++, [[l::g]]); {USE}"),
    "statement expression": kernel(f"int *p = ({{ int *q = [[l::g]]; q + 1; }}); {USE}"),
    "casts": kernel(f"void *q = [[l::g]]; int *p = (int *)(char *)q; {USE}"),
    "both branches": kernel(f"int *p; if (c) p = [[l::g]]; else p = [[&x::g + 1]]; {USE}"),
    "both arms": kernel(f"int *p = c ? (int *)[[l::g]] : (int *)[[l::g]] + 1; {USE}"),
    "null or wrong": kernel(f"int *p = 0; if (c) p = [[l::g]]; {USE}"),
    "early return": kernel(f"int *p = [[l::g]]; if (c) {{ p = [[g::l]]; return; }} {USE}"),
    "pointer to pointer": kernel(f"int *p = g; int **pp = &p; *pp = [[l::g]]; {USE}"),
    "member": kernel(f"Box b; b.p = [[l::g]]; b.q = [[g::l]]; int *p = b.p; {USE}", BOX),
    "member by arrow": kernel(f"Box b, *r = &b; r->p = [[l::g]]; int *p = b.p; {USE}", BOX),
    "struct initialiser": kernel(f"Box b = {{ [[g, l::l, g]] }}; int *p = b.q; {USE}", BOX),
    "designator": kernel(f"Box b = {{ .q = [[l::g]], .p = l }}; int *p = b.q; {USE}", BOX),
    "compound literal": kernel(f"Box b; b = (Box){{ [[l::g]], l }}; int *p = b.p; {USE}", BOX),
    "struct copy": kernel(f"Box a = {{ [[l::g]] }}, b = a; a.p = [[g::l]]; int *p = b.p; {USE}", BOX),
    "nested struct": kernel(
        f"Box a = {{ [[l::g]] }}; struct {{ int n; Box in[2]; }} o; o.in[1] = a; int *p = o.in[1].p; {USE}", BOX
    ),
    "array of pointers": kernel(f"int *a[2] = {{ g, l }}; int *p = a[ [[1::0]] ]; {USE}"),
    "any element": kernel(f"int *a[2] = {{ [[l, l::g, g]] }}; int *p = a[n]; {USE}"),
    "rows of pointers": kernel(f"int *a[2][2] = {{ g, l, g, g }}; int *p = a[ [[0::1]] ][ [[1::0]] ]; {USE}"),
    "argument": kernel("put([[l::g]]);", f"void put(int *p) {{ {USE} }}"),
    "two calls deep": kernel("on([[l::g]]);", f"void put(int *p) {{ {USE} }} void on(int *p) {{ put(p + 1); }}"),
    "defined later": kernel("put([[l::g]]); // !", "void put(int *p);") + f" void put(int *p) {{ {USE} }}",
    "result": kernel(f"same(l); int *p = same([[l::g]]); {USE}", "int *same(int *p) { return p + 1; }"),
    "named result": kernel(f"int *p = of(g, l); {USE}", "int *of(global int *a, local int *b) { return [[b::a]]; }"),
    "result parameter": kernel(f"int *p = g; set(&p, [[l::g]]); {USE}", "void set(int **to, int *v) { *to = v; }"),
    "struct by value": kernel("Box b = { [[l::g]], l }; put(b);", f"{BOX} void put(Box b) {{ int *p = b.p; {USE} }}"),
    "struct by address": kernel("Box b = { [[l::g]] }; put(&b);", f"{BOX} void put(Box *b) {{ int *p = b->p; {USE} }}"),
    "struct result": kernel(
        f"int *p = box([[l, g::g, l]]).p; {USE}", f"{BOX} Box box(int *p, int *q) {{ Box b = {{ p, q }}; return b; }}"
    ),
    "filled struct": kernel(
        f"Box b = {{ g, [[l::g]] }}; fill(&b, l); int *p = b.q; {USE}",
        f"{BOX} void fill(Box *b, int *p) {{ b->p = p; }}",
    ),
    "overload": kernel(
        "put(l, [[1::1.0f]]);",
        f"__attribute__((overloadable)) void put(int *p, int v) {{ {USE} }}"
        "__attribute__((overloadable)) void put(int *p, float v) { *p = v; }",
    ),
    "flag argument": kernel(
        "put(l, [[0::1]]); put(g, 0);",
        f"void put(int *p, int near) {{ if (near) *(local int *)p = 1; else {USE} }}",
    ),
    "flag for result": kernel(
        f"int *p = pick(g, l, [[1::0]]); {USE}", "int *pick(int *a, int *b, int second) { return second ? b : a; }"
    ),
    "capture": kernel(f"int *p = [[l::g]]; void (^b)(void) = ^{{ {USE} }}; p = [[g::l]]; b();"),
    "nested capture": kernel(f"int *p = [[l::g]]; ^{{ ^{{ {USE} }}(); }}();"),
    "block argument": kernel(f"void (^b)(int *) = ^(int *p) {{ {USE} }}; b([[l::g]]);"),
    "block result": kernel(f"int *q = [[l::g]]; int *(^b)(void) = ^{{ return q + 1; }}; int *p = b(); {USE}"),
    "after a test": kernel(f"int *p = c ? (int *)g : l; if ([[to_local::to_global]](p)) {USE}"),
    "else of a test": kernel(f"int *p = c ? (int *)g : l; if ([[to_global::to_local]](p) != NULL) x++; else {USE}"),
    "test of a parameter": f"void put(int *p) {{ if ([[to_local::to_global]](p)) {USE} }}",
    "test in a helper": kernel("put(g); put([[&x::l]]);", f"void put(int *p) {{ if (!to_local(p)) {USE} }}"),
    "get_fence": kernel(f"int *p = c ? (int *)g : l; if (get_fence(p) == CLK_[[LOCAL::GLOBAL]]_MEM_FENCE) {USE}"),
    "switch on get_fence": kernel(
        f"int *p = c ? (int *)g : l; switch (get_fence(p)) {{ case CLK_[[LOCAL::GLOBAL]]_MEM_FENCE: {USE} break; }}"
    ),
}

SOME_PATHS = {
    "branch": f"int *p = g; if (c) p = [[l::g + 1]]; {USE}",
    "arm": f"int *p = c ? (int *)g : [[l::g]]; {USE}",
    "next round": f"int *p = g; for (int i = 0; i < n; i++) {{ {USE} p = [[l::g + i]]; }}",
    "do": f"int *p = g; do {{ {USE} p = [[l::g]]; }} while (x++ < n);",
    "break": f"int *p = g; while (x++ < n) {{ p = [[l::g]]; if (c) break; p = g; }} {USE}",
    "continue": f"int *p = g; while (x++ < n) {{ p = [[l::g]]; if (c) continue; p = g; }} {USE}",
    "goto": f"int *p = [[l::g]]; if (c) goto out; p = g; out: {USE}",
    "fall through": f"int *p = g; switch (c) {{ case 1: p = l; [[::break;]] case 2: {USE} }}",
    "short circuit": f"int *p = g; c && (p = [[l::g]]); {USE}",
    "other condition": f"int *p = c ? (int *)l : g; if (![[n::c]]) {USE}",
    "cast again": f"int *p = l; *(local int *)p = 1; if (c) p = g; [[::p = g;]] {USE}",
    "swap": f"int *p = g, *q = [[l::g + n]]; while (n--) {{ int *t = p; p = q; q = t; }} {USE}",
}

SILENT = {
    "unknown parameter": f"void put(int *p) {{ {USE} }}",
    "pointer from a buffer": f"kernel void k(global ulong *table) {{ int *p = (int *)table[0]; {USE} }}",
    "undefined callee": kernel(f"int *p = l; set(&p); {USE}", "void set(int **);"),
    "undefined result": kernel(f"int *p = far(l); {USE}", "int *far(int *);"),
    "undeclared macro": kernel(f"int *p = l; MOVE(p); {USE}"),
    "variable of an undeclared type": kernel("SHARED_INT v; *(local int *)(int *)&v = 1;"),
    "assembly": kernel(f'int *p = l; __asm__("" : "=r"(p)); {USE}'),
    "byte copy": kernel(f"Box a = {{ g }}, b = {{ l }}; *(long *)&b = *(long *)&a; int *p = b.p; {USE}", BOX),
    "union": kernel(f"union {{ int *p; long n; }} u; u.p = l; u.n = n; int *p = u.p; {USE}"),
    "mixed elements": kernel(f"int *a[2] = {{ g, l }}; int *p = a[n]; {USE}"),
    "dead branch": kernel(f"int *p = g; if (0) p = l; {USE}"),
    "sizeof": kernel("int *p = l; x = sizeof(*(global int *)p);"),
    "test by a flag": kernel(f"int *p = c ? (int *)g : l; bool far = to_global(p) != 0; if (far && n) {USE}"),
    "test by a pointer": kernel(f"int *p = c ? (int *)g : l; global int *q = to_global(p); if (!q) return; {USE}"),
    "test by a helper": kernel(
        f"int *p = c ? (int *)g : l; if (is_far(p)) {USE}", "bool is_far(int *p) { return to_global(p) != NULL; }"
    ),
    "test of a member": kernel(
        "Box b = { l }; put(&b);", BOX + "void put(Box *b) { if (to_global(b->p)) *(global int *)b->p = 1; }"
    ),
    "test and replace": kernel(f"int *p = c ? (int *)g : l; if (!to_global(p)) p = g; {USE}"),
    "test that is over": kernel("put(g);", f"void put(int *p) {{ if (to_local(p)) *p = 0; {USE} }}"),
    "same condition": kernel(f"int *p; if (c == 1) p = l; else p = g; if (c == 1) *(local int *)p = 1; else {USE}"),
    "flag variable": kernel(f"int *p = g; bool near = false; if (c > 3) {{ p = l; near = true; }} if (!near) {USE}"),
    "tagged pointer": kernel(
        "Tagged t = { l, 1 }; put(t);",
        "typedef struct { int *p; int near; } Tagged;"
        "void put(Tagged t) { if (t.near) *(local int *)t.p = 1; else *(global int *)t.p = 1; }",
    ),
    "dispatch": kernel(f"int *p = c ? (int *)l : g; if (g[0]) *(local int *)p = 1; else {USE}"),
    "copy by a helper": kernel(
        f"Box a = {{ g }}, b = {{ l }}; copy(&b, &a); int *p = b.p; {USE}",
        BOX + "void copy(void *to, const void *from) { *(long *)to = *(const long *)from; }",
    ),
    "recursion": kernel("put(g, n);", f"void put(int *p, int n) {{ if (n) put(p, n - 1); {USE} }}"),
    "list": "typedef struct N { struct N *next; } N; N *last(N *p) { while (p->next) p = p->next; return p; }",
    "distance": kernel("*(global int *)((size_t)g + ((size_t)(l + n) - (size_t)l)) = 1;"),
    "low bits": kernel("*(global int *)((size_t)g + ((size_t)l & 15)) = 1;"),
    "changed integer": kernel("ulong a = (ulong)l; set(&a); *(global int *)a = 1;", "void set(ulong *a) { *a = 64; }"),
}

INTEGERS = {
    "direct": kernel("*(global int *)(size_t)[[l::g]] = 1;"),
    "offset": kernel("ulong a = (ulong)[[l::g]]; a += 4 * n; *(global int *)(8 + a - 4) = 1;"),
    "mask": kernel("*(global int *)(((size_t)[[l::g]] + 15) & ~15) = 1;"),
    "variable mask": kernel("*(global int *)(((size_t)[[l::g]] + n - 1) & ~(size_t)(n - 1)) = 1;"),
    "literal mask": kernel("*(global int *)((size_t)[[l::g]] & 0xfffffffffffffff0) = 1;"),
    "division": kernel("*(global int *)(((size_t)[[l::g]] + 15) / 16 * 16) = 1;"),
    "shifts": kernel("*(global int *)((size_t)[[l::g]] >> 4 << 4) = 1;"),
    "remainder": kernel("size_t a = (size_t)[[l::g]]; *(global int *)(a + (16 - a % 16)) = 1;"),
    "member": kernel("struct { ulong a; } s = { (ulong)[[l::g]] }; *(global int *)s.a = 1;"),
    "helper": kernel("*(global int *)up((ulong)[[l::g]]) = 1;", "ulong up(ulong a) { return (a + 15) & ~15UL; }"),
    "argument": kernel("put((ulong)[[l::g]], n);", "void put(ulong a, int n) { *(global int *)(a + n) = 1; }"),
    "result": kernel(
        "*(global int *)bits(g, l) = 1;", "ulong bits(global int *a, local int *b) { return (ulong)[[b::a]]; }"
    ),
    "union": kernel("union { [[local::global]] int *p; ulong n; } u; u.p = [[l::g]]; *(global int *)u.n = 1;"),
    "to private": kernel("*([[private::global]] int *)(size_t)g = 1;"),
    "from constant": kernel("x = *([[global::constant]] int *)(size_t)t;", "constant int t[1] = {1};"),
}


@pytest.mark.parametrize("case", ROUTES.values(), ids=ROUTES)
def test_a_cast_that_is_always_wrong_is_an_error(case):
    assert_twins(case, "cast-wrong-space")


@pytest.mark.parametrize("statements", SOME_PATHS.values(), ids=SOME_PATHS)
def test_a_cast_that_is_wrong_on_some_path_is_a_warning(statements):
    assert_twins(kernel(statements), "cast-wrong-space", "warning")


@pytest.mark.parametrize("source", SILENT.values(), ids=SILENT)
def test_what_is_unknown_or_guarded_is_silent(source):
    assert_clean(source)


@pytest.mark.parametrize("case", INTEGERS.values(), ids=INTEGERS)
def test_an_integer_keeps_its_space(case):
    assert_twins(case, "integer-cast-wrong-space", std="CL1.2")


def test_each_call_is_judged_apart_and_traced():
    source = """void put(int *p) { *(global int *)p = 1; }
    int *next(int *p) { return p + 1; }
    kernel void k(global int *g, local int *tile) {
      put(next(g));
      int *cell = next(tile);
      put(cell);
    }"""
    (found,) = check(source)
    assert (found.line, found.message) == (6, "pointer to local memory is cast to a pointer to global memory")
    assert [(note.line, note.message) for note in found.notes] == [
        (3, "'tile' points to local memory"),
        (5, "the pointer is passed to 'next'"),
        (5, "the pointer is returned by 'next'"),
        (5, "the pointer is stored in 'cell'"),
        (6, "the pointer is passed to 'put'"),
        (1, "the cast is here"),
    ]


def test_a_summary_crosses_from_a_header(tmp_path):
    (tmp_path / "put.h").write_text(f"void put(int *p) {{ {USE} }}\n")
    assert_twins('#include "put.h"\n' + kernel("put([[l::g]]); // !"), "cast-wrong-space", options=[f"-I{tmp_path}"])


@pytest.mark.parametrize(
    ("case", "severity"),
    [
        (kernel("int *p = [[l::g]]; *to_global(p) = 1;"), "error"),
        (kernel("int *p = [[g::l]]; local int *q = to_local(p); x = q[n];"), "error"),
        (kernel("int *p = [[g::&x]]; *to_private(p) = 1;"), "error"),
        (kernel("int *p = l; global int *q = to_global(p); if ([[c::q]]) *q = 1;"), "error"),
        (kernel("put([[l::g]]);", "void put(int *p) { *to_global(p) = 1; }"), "error"),
        (kernel("int *p = [[l::g]]; put(to_global(p));", "void put(global int *p) { *p = 1; }"), "error"),
        (kernel("*far([[l::g]]) = 1;", "global int *far(int *p) { return to_global(p); }"), "error"),
        (kernel("int *p = c ? (int *)l : g; global int *q = to_global(p); [[::if (!q) q = g;]] *q = 1;"), "warning"),
        (kernel("int *p = l; put(to_global(p));", "void put(global int *p) { [[::if (p)]] *p = 1; }"), "error"),
    ],
)
def test_a_null_conversion_is_dereferenced(case, severity):
    assert_twins(case, "null-space-conversion", severity)


HANDLE = "typedef struct { int *p; } H; global H shared;"


@pytest.mark.parametrize(
    ("case", "severity"),
    [
        (kernel("shared.p = [[&x::g]];", HANDLE), "error"),
        (kernel("int *p = [[l::g]]; ((global H *)g)[n].p = p + 1;", HANDLE), "error"),
        (kernel("H h = { [[l::g]] }; shared = h;", HANDLE), "error"),
        (kernel("last = [[l::g]];", "int *global last;"), "error"),
        (
            kernel("H h; keep(&h, l); keep([[&shared::&h]], &x);", HANDLE + "void keep(H *h, int *p) { h->p = p; }"),
            "error",
        ),
        (kernel("keep([[l::g]]);", HANDLE + "void keep(int *p) { shared.p = p; }"), "error"),
        (kernel("shared.p = c ? (int *)g : [[l::g]];", HANDLE), "warning"),
        (kernel("local H h; h.p = [[&x::l]];", HANDLE), "warning"),
    ],
)
def test_a_pointer_is_stored_where_it_outlives_its_owner(case, severity):
    assert_twins(case, "pointer-escape", severity)


def test_an_address_that_is_stored_as_a_number_does_not_escape():
    assert_clean("kernel void k(global ulong *out) { int x; out[0] = (ulong)&x; }")


@pytest.mark.parametrize("std", ["CL1.2", "CL2.0"])
@pytest.mark.parametrize(
    ("case", "severity"),
    [
        ("int *f(int *p) { int x; return [[&x::p]]; }", "error"),
        ("int *f(int *p, int n) { return [[&n::p + n]]; }", "error"),
        ("int *f(int *p) { int a[4]; int *q = [[a::p]]; return q + 1; }", "error"),
        (BOX + "Box f(int *p) { int x; Box b = { [[&x::p]] }; return b; }", "error"),
        ("int *same(int *p) { return p; } int *f(int *p) { int x; return same([[&x::p]]); }", "error"),
        ("int *f(int *p, int c) { int x; return c ? p : [[&x::p + 1]]; }", "warning"),
        ("void f(int **out, int *p) { int x; *out = &x; [[::*out = p;]] }", "warning"),
    ],
)
def test_a_variable_s_address_outlasts_the_call(case, severity, std):
    assert_twins(case, "dangling-pointer", severity, std)


def enqueue(block):
    return f"enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), {block});"


@pytest.mark.parametrize(
    ("case", "severity"),
    [
        (kernel(enqueue("^{ *g = [[*l::x]]; }")), "error"),
        (kernel("int *p = [[&x::g]];" + enqueue("^{ *p = 1; }")), "error"),
        (kernel("local int a[4];" + enqueue("^{ *g = [[a[0]::c]]; }")), "error"),
        (kernel("Box b = { g, [[l::g]] };" + enqueue("^{ *b.q = 1; }"), BOX), "error"),
        (kernel("void (^b)(void) = ^{ *l = 1; }; [[" + enqueue("b") + "::b();]]"), "error"),
        (kernel("spawn([[l::g]]);", "void spawn(int *p) {" + enqueue("^{ *p = 1; }") + "}"), "error"),
        (kernel(enqueue("[[^{ *l = 1; }::^(local void *l) { *(local int *)l = 1; }, 4u]]")), "error"),
        (kernel("int *p = g; if (c) p = [[l::g]];" + enqueue("^{ *p = 1; }")), "warning"),
    ],
)
def test_an_enqueued_block_captures_short_lived_memory(case, severity):
    assert_twins(case, "enqueue-capture", severity)


COUNTERS = "atomic_int own; local atomic_int group; atomic_init(&own, 0);"


@pytest.mark.parametrize(
    ("case", "severity"),
    [
        (kernel(COUNTERS + "atomic_fetch_add(&[[own::group]], 1);"), "error"),
        (kernel(COUNTERS + "atomic_int *p = &[[own::group]]; x = atomic_load(p);"), "error"),
        (kernel(COUNTERS + "bump(&[[own::group]]);", "void bump(atomic_int *p) { atomic_store(p, 1); }"), "error"),
        (kernel(COUNTERS + "atomic_int *p = &group; if (c) p = &[[own::group]]; atomic_exchange(p, 1);"), "warning"),
    ],
)
def test_an_atomic_is_applied_to_private_memory(case, severity):
    assert_twins(case, "private-atomic", severity)


@pytest.mark.parametrize(
    "case",
    [
        kernel("^{ *g = *([[private::generic]] const int *)&x; }();"),
        kernel("^{ const int *p = &x; *g = [[get(p)::*p]]; }();", "int get(const int *p) { return *(global int *)p; }"),
    ],
)
def test_a_capture_s_address_is_cast_to_a_named_space(case):
    assert_twins(case, "capture-address-cast", ignore="capture-address")
    assert {each.rule for each in check(faulty(case))} == {"capture-address"}


@pytest.mark.parametrize(
    "statements",
    [
        "int *p = g;" + "".join(f"if (c == {i}) p = g + {i}; else " for i in range(2000)) + "p = [[l::g]];",
        "int *p = g; if (c) p = [[l::g]]" + " + n" * 20 + "; x = " + " + ".join(["g[n]"] * 20000) + ";",
    ],
    ids=["2,000 arms", "20,000 terms"],
)
def test_long_functions_are_followed(statements):
    assert_twins(kernel(statements + USE), "cast-wrong-space", "warning")


@pytest.mark.parametrize(
    "call",
    [
        "intel_sub_group_block_read([[(private uint *)&x::(global uint *)g]])",
        "intel_sub_group_block_write_us2([[s::(local ushort *)l]], 1)",
    ],
)
def test_a_block_read_or_write_takes_shared_memory(call):
    assert_twins(kernel(f"ushort s[2]; {call};"), "no-matching-overload")
