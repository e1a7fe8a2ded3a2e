import pytest

from flow import twins
from flow.twins import assert_clean, assert_twins, check, gaps

FOR_LOCAL = "barrier([[CLK_GLOBAL_MEM_FENCE::CLK_LOCAL_MEM_FENCE]]);"
FOR_GLOBAL = "barrier([[CLK_LOCAL_MEM_FENCE::CLK_GLOBAL_MEM_FENCE]]);"
LOCAL = "barrier(CLK_LOCAL_MEM_FENCE);"
GLOBAL = "barrier(CLK_GLOBAL_MEM_FENCE);"
BOTH = "barrier(CLK_LOCAL_MEM_FENCE [[::| CLK_GLOBAL_MEM_FENCE]]);"
PAIR = "typedef struct { int a, b, v[4]; } Pair;"


def kernel(statements, before=""):
    return (
        f"{before} kernel void k(global int *g, global int *h, local int *t, int n) {{"
        f" int l = get_local_id(0), i = get_global_id(0), x = 0; {statements} }}"
    )


def image(read, flags):
    return (
        "kernel void k(read_write image2d_t a, global float4 *g) { int2 p = (int2)(get_local_id(0), 0);"
        f" write_imagef(a, p, g[0]); barrier({flags}); g[p.x + 1] = read_imagef(a, {read}); }}"
    )


NEEDED = {
    "neighbour": kernel(f"t[l] = 1; {FOR_LOCAL} x = t[l + 1];"),
    "zero": kernel("t[l] = 1; barrier([[0::CLK_LOCAL_MEM_FENCE]]); x = t[63 - l];"),
    "image only": kernel("t[l] = 1; barrier(CLK_IMAGE_MEM_FENCE [[::| CLK_LOCAL_MEM_FENCE]]); x = t[l ^ 1];"),
    "work_group_barrier": kernel(f"t[l] = 1; work_group_{FOR_LOCAL} x = t[0];"),
    "constant flags": kernel("const int f = [[0::CLK_LOCAL_MEM_FENCE]]; t[l] = 1; barrier(f); x = t[0];"),
    "sub-group function": kernel(f"t[l] = 1; x = sub_group_reduce_add(l); {FOR_LOCAL} x = t[0];"),
    "sub-group barrier between": kernel(f"t[l] = 1; sub_group_{LOCAL} {FOR_LOCAL} x = t[0];"),
    "sub-group barrier": kernel(f"t[l] = 1; sub_group_{FOR_LOCAL} x = t[l ^ 1];"),
    "sub-group barrier for global memory": kernel(f"g[i] = 1; sub_group_{FOR_GLOBAL} x = g[i ^ 1];"),
    "image": image("p + p", "CLK_[[GLOBAL::IMAGE]]_MEM_FENCE"),
    "second result": kernel(f"frexp(1.0f, t + l); {FOR_LOCAL} x = t[0];"),
    "local or global": kernel(f"int *p = n <= 4096 ? (int *)t : (int *)g; p[l] = 1; {BOTH} x = p[l ^ 1];"),
    "last round of the host": kernel(
        f"g[n * 512 + l] = 1; if (n + 1 == 12) {{ {FOR_GLOBAL} for (int j = 0; j < 12; j++) x += g[j * 512]; }}"
    ),
    "bins": kernel(f"g[n + l] = 0; {FOR_GLOBAL} atomic_inc(g + n + BIN(h[i]));"),
    "global": kernel(f"g[i] = 1; {FOR_GLOBAL} h[i] = g[i - 1];"),
    "both spaces": kernel("g[i] = t[l] = 1; barrier(CLK_LOCAL_MEM_FENCE [[::| CLK_GLOBAL_MEM_FENCE]]); x = g[i ^ 1];"),
    "local array": kernel(f"local int a[8][8]; int m = get_local_id(1); a[l][m] = 1; {FOR_LOCAL} x = a[m][l];"),
    "broadcast": kernel(f"local int s; if (l == 0) s = n; {FOR_LOCAL} x = s;"),
    "broadcast element": kernel(f"if (!l) g[get_group_id(0)] = n; {FOR_GLOBAL} x = g[get_group_id(0)];"),
    "vote": kernel(f"float v = h[i]; if (v > 0.5f) t[0] = 1; {FOR_LOCAL} x = t[0];"),
    "changed index": kernel(f"t[l] = 1; {FOR_LOCAL} l++; x = t[l];"),
    "moved pointer": kernel(f"t += l; *t = 1; {FOR_LOCAL} x = t[-1];"),
    "alias": kernel(f"local int *u = t + 1; t[l] = 1; {FOR_LOCAL} x = u[l];"),
    "generic pointer": kernel(f"int *p = t; p[l] = 1; {FOR_LOCAL} x = p[l + 1];"),
    "member": kernel(f"local Pair p[8]; p[l].a = 1; {FOR_LOCAL} x = p[l + 1].a;", PAIR),
    "component": kernel(f"local int2 p[8]; p[l].x = 1; {FOR_LOCAL} x = p[l + 1].x;"),
    "coordinates": kernel(
        f"int2 p = (int2)(l, get_local_id(1)); t[p.y * 8 + p.x] = 1; {FOR_LOCAL} x = t[p.x * 8 + p.y];"
    ),
    "halo": kernel(f"t[l + 1] = 1; if (l == 0) t[l] = 0; {FOR_LOCAL} x = t[l] + t[l + 1];"),
    "time steps": kernel(f"for (int s = 0; s < 9; s++) {{ g[(s + 1) * n + i] = g[s * n + (i ^ 1)]; {FOR_GLOBAL} }}"),
    "helper that nothing calls": f"int f(local int *t, int l, int s) {{ t[l] = 1; {FOR_LOCAL} return t[l + s]; }}",
    "own element overwritten": kernel(f"t[2 * l] = 0; {LOCAL} if (n) t[l + h[i]] = 1; {FOR_LOCAL} x = t[2 * l];"),
    "vectors": kernel(f"vstore4((int4)(1), l, t); {FOR_LOCAL} x = vload4(l + 1, t).x;"),
    "copy": kernel(f"t[l] = 1; {FOR_LOCAL} async_work_group_copy(g, t, 64, 0);"),
    "atomic then read": kernel(f"atomic_inc(t); {FOR_LOCAL} x = t[0];"),
    "write then atomic": kernel(f"t[l] = 0; {FOR_LOCAL} atomic_inc(&t[h[i]]);"),
    "reduction": kernel(f"for (int s = 32; s > 0; s >>= 1) {{ if (l < s) t[l] += t[l + s]; {FOR_LOCAL} }}"),
    "top of a loop": kernel(f"for (int s = 1; s < n; s *= 2) {{ {FOR_LOCAL} x = t[l - s]; {LOCAL} t[l] += x; }}"),
    "tile": kernel(
        f"for (int b = 0; b < n; b++) {{ t[l] = b; {FOR_LOCAL} for (int j = 0; j < 8; j++) x += t[j]; {LOCAL} }}"
    ),
    "fenced on one path": kernel(f"t[l] = 1; {FOR_LOCAL} if (n) {LOCAL} x = t[l + 1];"),
    "write in a helper": kernel(
        f"put(t, l); {FOR_LOCAL} x = t[l + 1];", "void put(local int *p, int at) { p[at] = 1; }"
    ),
    "read in a helper": kernel(f"t[l] = 1; {FOR_LOCAL} x = get(t + l);", "int get(const int *p) { return p[1]; }"),
    "barrier in a helper": kernel("t[l] = 1; wait(); x = t[l + 1];", f"void wait(void) {{ {FOR_LOCAL} }}"),
    "all in a helper": f"int f(local int *t) {{ int l = get_local_id(0); t[l] = 1; {FOR_LOCAL} return t[l + 1]; }}",
    "all in a generic helper": kernel(
        "f(g, i); f(g, i);", f"int f(int *p, int i) {{ p[i] = 1; {FOR_GLOBAL} return p[i + 1]; }}"
    ),
    "index from a helper": kernel(f"t[l] = 1; {FOR_LOCAL} x = t[next(l)];", "int next(int l) { return (l + 1) % 64; }"),
    "aliased arguments": kernel(
        "f(t, t, l);", f"int f(int *a, int *b, int l) {{ a[l] = 1; {FOR_LOCAL} return b[l + 1]; }}"
    ),
    "undefined size": kernel(f"t[l] = 1; {FOR_LOCAL} x = t[SIZE - 1 - l];"),
    "published": kernel("g[i] = 1; mem_fence(CLK_[[LOCAL::GLOBAL]]_MEM_FENCE); atomic_xchg(h, 1);"),
    "counted": kernel("g[i] = 1; write_mem_fence(CLK_[[LOCAL::GLOBAL]]_MEM_FENCE); if (l == 0) atomic_inc(h);"),
    "published locally": kernel("t[l + 1] = 1; mem_fence(CLK_[[GLOBAL::LOCAL]]_MEM_FENCE); atomic_add(t, 1);"),
    "published through the other space": kernel(
        "g[i] = 1; mem_fence(CLK_LOCAL_MEM_FENCE [[::| CLK_GLOBAL_MEM_FENCE]]); if (atomic_inc(t) == 63) x = g[0];"
    ),
    "last group sums up": kernel(
        f"g[get_group_id(0)] = 1; {FOR_GLOBAL} if (l == 0 && atomic_inc(h) == n) x = g[0] + g[1];"
    ),
    "index from a long function": kernel(
        f"t[l] = 0; {FOR_LOCAL} atomic_inc(t + (int)bin(h[i]));", "float bin(float v) { return v * v; }"
    ),
    "published relaxed": kernel(
        "g[i] = 1; atomic_work_item_fence(CLK_[[LOCAL::GLOBAL]]_MEM_FENCE, memory_order_release, memory_scope_device);"
        "atomic_store_explicit((global atomic_int *)h, 1, memory_order_relaxed);"
    ),
}

HARMLESS = {
    "own pixel": image("p", "0"),
    "within a fenced sub-group": kernel(f"t[l] = 1; sub_group_{LOCAL} {GLOBAL} x = t[l ^ 1];"),
    "sub-group barrier, then the group's": kernel(f"t[l] = 1; sub_group_{GLOBAL} {LOCAL} x = t[0];"),
    "flags chosen with the pointer": kernel(
        f"int *p = n ? (int *)t : (int *)g; p[l] = 1; if (n) {LOCAL} else {GLOBAL} x = p[l ^ 1];"
    ),
    "own element": kernel(f"g[i] = 1; {LOCAL} x = g[i];"),
    "own element spelled otherwise": kernel(f"g[2 * i + 2] = 1; {LOCAL} x = g[(get_global_id(0) + 1) << 1];"),
    "own global id": kernel(f"g[i] = 1; {LOCAL} x = g[mad24((int)get_group_id(0), (int)get_local_size(0), l)];"),
    "own by a pointer": kernel(f"global int *p = g + i; *p = 1; {LOCAL} x = g[i];"),
    "own by a table": kernel(f"g[h[i]] = 1; {LOCAL} x = g[h[i]];"),
    "own by a helper": kernel(f"g[at()] = 1; {LOCAL} x = g[i];", "int at(void) { return get_global_id(0); }"),
    "own in a helper": kernel(
        "f(g, i, i);", f"int f(global int *p, int a, int b) {{ p[a] = 1; {LOCAL} return p[b]; }}"
    ),
    "own chunk": kernel(f"g[4 * i] = 1; {LOCAL} x = g[4 * i + 3];"),
    "own row": kernel(f"for (int j = 0; j < n; j++) g[i * n + j] = 1; {LOCAL} x = g[i * n + n - 1];"),
    "own row of constant length": kernel(f"g[i * 4] = 1; {LOCAL} for (int j = 0; j < 4; j++) x += g[i * 4 + j];"),
    "own column": kernel(f"for (int j = 1; j < 9; j++) {{ g[j * n + i] = g[(j - 1) * n + i]; {LOCAL} }}"),
    "own plane": kernel(f"g[i] = 1; {LOCAL} x = g[i + get_global_size(0)];"),
    "own planes": kernel(f"g[i] = g[i + n] = 1; {LOCAL} x = g[i] + g[i + n];"),
    "piece by piece": kernel(f"for (int b = 0; b < n; b += 64) {{ x = g[b + l]; g[b + 63 - l] = x; {LOCAL} }}"),
    "changed coordinates": kernel(f"int2 p = (int2)(i + 1, 0); p.x--; g[i] = 1; {LOCAL} x = g[p.x];"),
    "own lane": kernel(f"global int *p = g + l % 32; if (n) p += 128; p[96] = 1; {LOCAL} x = p[0];"),
    "other section": kernel(f"g[OFFSET + i] = 1; {LOCAL} x = g[0];"),
    "own in a lone helper": "int f(local int *t, int a, int b) { t[a] = 1; barrier(0); return t[a] + t[b]; }",
    "own struct": kernel(f"global Pair *p = (global Pair *)g; p[i].v[n] = 1; {LOCAL} x = p[i].v[0];", PAIR),
    "same walk": kernel(
        f"for (int a = l; a < n; a += 64) g[a] = 1; {LOCAL} for (int b = l; b < n; b += 64) x += g[b];"
    ),
    "one work-item": kernel(f"if (l == 0) g[n] = 1; {LOCAL} if (l != 0) return; x = g[n] + g[n + 1];"),
    "everyone writes it": kernel(f"g[0] = 1; {LOCAL} x = g[0];"),
    "other element": kernel(f"if (l == 0) g[0] = 1; {LOCAL} x = g[1];"),
    "other member": kernel(f"global Pair *p = (global Pair *)g; p[i].a = 1; {LOCAL} x = p[i + 1].b;", PAIR),
    "other buffer": kernel(f"g[i] = 1; {LOCAL} x = h[i + 1];"),
    "read first": kernel(f"x = g[i + 1]; {LOCAL} g[i] = x;"),
    "private": kernel("int a[4]; int *p = a; p[l] = 1; barrier(0); x = p[l + 1];"),
    "second barrier": kernel(f"g[i] = 1; {LOCAL} {GLOBAL} x = g[i + 1];"),
    "barrier in a counted loop": kernel(f"g[i] = 1; {LOCAL} for (int j = 0; j < 4; j++) {GLOBAL} x = g[i + 1];"),
    "fence first": kernel(f"g[i] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); {LOCAL} x = g[i + 1];"),
    "fenced by a helper": kernel(f"g[i] = 1; {LOCAL} wait(); x = g[i + 1];", f"void wait(void) {{ {GLOBAL} }}"),
    "opposite modes": kernel(f"if (n) g[i] = 1; {LOCAL} if (!n) x = g[i + 1];"),
    "unknown flags": kernel("t[l] = 1; barrier(FLAGS); x = t[l + 1];"),
    "unknown macro": kernel(f"g[i] = 1; {LOCAL} SYNC(); x = g[i + 1];"),
    "unknown macro in a helper": kernel(f"g[i] = 1; {LOCAL} wait(); x = g[i + 1];", "void wait(void) { SYNC; }"),
    "unknown index": kernel(f"g[i] = 1; {LOCAL} x = g[INDEX(0)];"),
    "index changed by a callee": kernel(
        f"int j = 0; own(&j); g[i] = 1; {LOCAL} x = g[j];", "void own(int *j) { *j = get_global_id(0); }"
    ),
    "atomics alone": kernel(f"atomic_inc(g + l); {LOCAL} atomic_inc(g);"),
    "the flag itself": kernel("if (!l) { *g = 0; mem_fence(CLK_LOCAL_MEM_FENCE); atomic_inc(g); }"),
    "sum is no signal": kernel("g[i] = 1; mem_fence(CLK_LOCAL_MEM_FENCE); atomic_add(h, n);"),
    "signal for other memory": kernel("g[i] = t[l + 1] = 1; mem_fence(CLK_LOCAL_MEM_FENCE); atomic_inc(t);"),
    "atomic with its own order": kernel(
        "g[i] = 1; mem_fence(CLK_LOCAL_MEM_FENCE); atomic_store((global atomic_int *)h, 1);"
    ),
}


@pytest.mark.parametrize("case", NEEDED.values(), ids=NEEDED)
def test_a_needed_flag_is_missed(case):
    assert_twins(case, "fence-flags", "warning")


@pytest.mark.parametrize("source", HARMLESS.values(), ids=HARMLESS)
def test_a_flag_that_is_not_needed_is_not_asked_for(source):
    assert_clean(source)


def test_a_deep_call_is_followed():
    calls = "".join(f"void f{n + 1}(global int *p, int i) {{ f{n}(p, i); }}" for n in range(8))
    case = kernel(f"f8(g, i); {FOR_GLOBAL} x = g[i ^ 1];", "void f0(global int *p, int i) { p[i] = 1; }" + calls)
    assert_twins(case, "fence-flags", "warning")


@pytest.mark.parametrize("statements", ["g[i] = 1; %s if (h[0]) goto end;", "if (h[0]) goto end; g[i] = 1; %s"])
def test_a_jump_forwards_is_followed(statements):
    assert_twins(kernel(statements % FOR_GLOBAL + "x = g[i ^ 1]; end:;"), "fence-flags", "warning")


def test_a_long_helper_is_followed_or_a_gap():
    before = "void mix(global int *p, int i) { int s = i;" + "s = s * 3 + 1;" * 300 + "p[i] = s; }"
    found = gaps(kernel(f"mix(g, i); {LOCAL} x = g[i];", before))
    assert found == ([] if twins.IS_CXX else [("analysis limit", "partial", "'mix' is too long to follow")])


def test_notes_lead_through_the_calls():
    source = """void put(local int *p, int at) { p[at] = 1; }
    kernel void k(local int *tile, global int *out) {
      put(tile, get_local_id(0));
      barrier(0);
      *out = tile[0];
    }"""
    (found,) = check(source, "CL1.2")
    assert found.message == (
        "'barrier' lacks CLK_LOCAL_MEM_FENCE, but local memory written before it is read by another work-item after it"
    )
    assert [(note.line, note.message) for note in found.notes] == [
        (3, "through this call of 'put'"),
        (1, "'tile' is written here"),
        (5, "another work-item's element is read here, in a group of 256"),
    ]


@pytest.mark.parametrize(
    ("call", "fixed"),
    [
        ("barrier(0)", "barrier(CLK_LOCAL_MEM_FENCE)"),
        ("barrier(CLK_GLOBAL_MEM_FENCE)", "barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)"),
        (
            "work_group_barrier(CLK_IMAGE_MEM_FENCE | 2, memory_scope_work_group)",
            "work_group_barrier(CLK_IMAGE_MEM_FENCE | 2 | CLK_LOCAL_MEM_FENCE, memory_scope_work_group)",
        ),
        ("SYNC", None),
        ("barrier(FLAGS)", None),
        ("barrier(1 ? 0 : 2)", None),
    ],
)
def test_the_fix_adds_the_flag_outside_macros(call, fixed):
    macros = "#define FLAGS CLK_GLOBAL_MEM_FENCE\n#define SYNC barrier(0)\n"
    line = kernel(f"t[l] = 1; {call}; x = t[0];")
    (found,) = check(macros + line)
    edited = [line[: e.column - 1] + e.text + line[e.end_column - 1 :] for fix in found.fixes for e in fix.edits]
    assert edited == ([line.replace(call, fixed)] if fixed else [])
