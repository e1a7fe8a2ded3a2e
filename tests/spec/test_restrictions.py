import pytest

from flow.twins import assert_clean, assert_twins, faulty, kernel

SAMPLER = "CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST"

FORBIDDEN = [
    ("void-pointer-operands", "error", kernel("(void)(c ? ([[global::generic]] void *)g : l);")),
    ("hidden-constant-write", "error", "kernel void k([[constant::global]] float4 *v) { v->x = 1; }"),
    (
        "hidden-constant-write",
        "error",
        "kernel void k(read_only pipe int p, [[constant::global]] int *v) { read_pipe(p, v); }",
    ),
    ("block-variable-space", "error", kernel("^{ [[local::private]] int a[4]; }();")),
    ("block-variable-space", "error", kernel("^{ [[constant::const]] int a = 1; }();")),
    ("image-qualifier", "warning", "kernel void k([[private::]] image2d_t i) {}"),
    ("image-qualifier", "warning", "void f([[const::]] read_only image2d_t i) {}"),
    ("image-qualifier", "warning", "kernel void k([[volatile::]] image3d_t i) {}"),
    ("opaque-placement", "error", kernel("[[local::]] event_t a[2];")),
    ("opaque-placement", "error", "[[kernel::]] void k(clk_event_t e) {}"),
    ("opaque-placement", "error", "[[queue_t q;::void f(void) { queue_t q; }]]"),
    ("opaque-placement", "error", "[[ndrange_t r;::void f(void) { ndrange_t r; }]]"),
    ("opaque-placement", "error", "typedef [[pipe::]] int P; struct s { P p; };"),
    ("sampler-variable", "warning", f"[[::kernel]] void f(void) {{ const sampler_t s = {SAMPLER}; }}"),
    ("sampler-variable", "error", kernel(f"sampler_t s [[::= {SAMPLER}]];")),
    ("sampler-variable", "warning", f"kernel void k(sampler_t t) {{ sampler_t s = [[t::{SAMPLER}]]; }}"),
    ("printf-string", "error", kernel('printf("%d%% %v2hd " "%5s", 1, (short2)(0), [[(global char *)g::"text"]]);')),
    ("printf-string", "error", kernel('char text[] = {65, 0}; printf("%[[s::p]]", text);')),
    ("printf-string", "warning", 'kernel void k(constant char *s, int c) { printf("%s", [[s::c ? "a" : "b"]]); }'),
]

UNPORTABLE = [
    ("array-parameter-space", "void f(local int [[a[]::*a]]) {}"),
    ("constant-in-kernel", kernel("[[constant::const]] int a = 1;")),
    ("kernel-call-with-local", kernel("inner();", "kernel void inner(void) { [[local::]] int a; }")),
    (
        "kernel-call-with-local",
        kernel("inner();", "kernel void inner(void);") + "kernel void inner(void) { [[local::]] int a; }",
    ),
    ("memory-size", "constant int table[ [[16385::16384]] ] = {1};"),
    ("memory-size", "constant char table[] = { [ [[65536::65535]] ] = 1 };"),
    ("memory-size", "typedef struct { int a[16385]; } T; kernel void k([[constant::global]] T *t) {}"),
    ("memory-size", kernel("local float4 a[1024]; local char b[ [[16385::16384]] ];")),
]


@pytest.mark.parametrize(("rule", "severity", "case"), FORBIDDEN)
def test_what_the_specification_forbids(rule, severity, case):
    assert_twins(case, rule, severity)


@pytest.mark.parametrize(
    "case",
    [
        "typedef struct { [[global int *::int ]]p; } S; kernel void k(global S *s) {}",
        "typedef struct { [[global int *::int ]]p[2]; } S; struct T { S in[2]; }; kernel void k(global struct T *t) {}",
        "typedef struct { global int *p; } S; kernel void k([[global::local]] S *s) {}",
    ],
)
def test_a_buffer_holds_pointers_only_from_2_0(case):
    assert_twins(case, "buffer-holds-pointer", "warning", "CL1.2")
    assert_clean(faulty(case), "CL2.0")


@pytest.mark.parametrize(("rule", "case"), UNPORTABLE)
def test_portability_is_one_family_and_opt_in(rule, case):
    assert_twins(case, rule, "warning", "CL1.2", select="portability")
    assert_clean(faulty(case), "CL1.2")


def test_a_format_with_an_undefined_macro_is_read_only_up_to_it():
    assert_clean(kernel('printf("a" FORMAT "%s", g, "text");'))


def test_a_constant_pointer_may_point_to_a_literal():
    assert_clean('void say(constant char *s) { printf("%s %s", s, __func__); }')
