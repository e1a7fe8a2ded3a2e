"""The rules on races, barriers and fences, through Metal's attributes and library."""

import pytest

from metal.sources import BARRIER, IDS, check, is_decided, kernel

TILE = "threadgroup float tile[256];"


def needs_barrier(first, second, rule="local-race", **parts):
    """The second statement races with the first, unless a barrier lies between them."""
    check(kernel(f"{first}\n{second} // {rule}", **parts))
    assert is_decided(kernel(f"{first}\n{BARRIER}\n{second}", **parts))


@pytest.mark.parametrize(
    ("parameters", "index"),
    [
        ("uint i [[thread_position_in_threadgroup]]", "i"),
        ("ushort3 i [[thread_position_in_threadgroup]]", "i.x"),
        ("uint2 i [[thread_position_in_threadgroup]]", "(i.y * 16 + i.x)"),
        ("uint2 i [[thread_position_in_threadgroup]]", "(int2(i).y * 16 + short2(i.x, 0).x)"),
        ("uint3 i [[thread_position_in_threadgroup]]", "i[0]"),
        ("uint i [[thread_index_in_threadgroup]]", "i"),
        ("uint s [[simdgroup_index_in_threadgroup]], uint l [[thread_index_in_simdgroup]]", "(s * 32 + l)"),
        ("uint q [[quadgroup_index_in_threadgroup]], uint l [[thread_index_in_quadgroup]]", "(q * 4 + l)"),
    ],
)
def test_ids_come_from_attributes(parameters, index):
    first = f"{TILE} tile[{index}] = data[{index}];"
    needs_barrier(first, f"float x = tile[255 - {index}];", parameters=parameters)


def test_an_attribute_that_is_not_known_is_no_value_of_the_host():
    report = check(kernel(f"{TILE} tile[i] = data[i]; data[i] = 1;", parameters="uint i [[some_new_id]]"))
    assert "'tile'" in report.unchecked[0].reason


def test_a_helper_takes_its_ids_from_its_caller():
    helper = "void put(threadgroup float *t, float x, uint i [[thread_index_in_threadgroup]]) { t[i] = x; }"
    assert is_decided(kernel(f"{TILE} put(tile, data[gid], lid);", helper))
    check(kernel(f"{TILE} put(tile, data[gid], lid / 2);", helper + " // local-race"))


def test_a_threadgroup_argument():
    parameters = "threadgroup float *tile [[threadgroup(0)]], uint lid [[thread_position_in_threadgroup]]"
    needs_barrier("tile[lid] = data[lid];", "float x = tile[lid + 1];", parameters=parameters)


def test_the_largest_group_is_bounded_by_its_attribute():
    body = "threadgroup float tile[2]; if (lane == 0) tile[simd] = 1;\nsimdgroup_barrier(mem_flags::mem_threadgroup);\n"
    body += "data[gid] = tile[0];"
    assert is_decided(kernel(body, head="[[kernel, max_total_threads_per_threadgroup(32)]]"))
    check(kernel(body + " // local-race", head="[[kernel, max_total_threads_per_threadgroup(64)]]"))


def test_a_required_size_shows_an_overrun():
    body = "threadgroup float tile[32];\ntile[lid] = 1;"
    check(kernel(body + " // out-of-bounds", head="[[kernel]] [[required_threads_per_threadgroup(64, 1, 1)]]"))


def test_a_thread_that_has_returned_holds_up_no_barrier():
    check(kernel(f"if (lid > 3) return;\n{BARRIER}"))
    check(kernel(f"if (lid > 3) {{\n{BARRIER} // divergent-barrier\n}} data[gid] = 0;"))


def test_a_simdgroup_barrier_needs_its_whole_simdgroup():
    barrier = "simdgroup_barrier(mem_flags::mem_none);"
    check(kernel(f"if (simd == 0) {{ {barrier} }} data[gid] = 0;"))
    check(kernel(f"if (lane == 0) {{ {barrier} }} data[gid] = 0; // divergent-barrier"))
    check(kernel("if (lane < 4) data[gid] = simd_sum(data[gid]);"))


def test_mem_none_is_enough_between_a_read_and_a_later_write():
    body = f"{TILE} tile[lid] = data[gid]; {BARRIER} float x = tile[255 - lid];"
    assert is_decided(kernel(f"{body} threadgroup_barrier(mem_flags::mem_none); tile[lid] = x;"))


def test_device_memory_needs_its_own_flag():
    body = "data[gid] = lid;\nthreadgroup_barrier({}); {}\nfloat x = data[gid ^ 1];"
    found = check(kernel(body.format("mem_flags::mem_threadgroup", "// fence-flags"))).diagnostics[0]
    assert "lacks mem_flags::mem_device, but device memory" in found.message
    check(kernel(body.format("metal::mem_flags::mem_device", "")))


def test_a_shuffle_moves_an_index():
    assert is_decided(kernel(f"{TILE} tile[simd * 32 + simd_shuffle_xor(lane, 1)] = data[gid];"))
    check(kernel(f"{TILE}\ntile[simd * 32 + simd_broadcast(lane, 0)] = data[gid]; // local-race"))


def test_a_projects_overload_of_a_reduction_is_not_taken_for_other_types():
    own = f"bfloat simd_sum(bfloat x) {{ {BARRIER} return x; }}"
    body = f"{TILE} tile[lid] = simd_sum(data[gid]); float x = simd_sum(data[gid]);\ndata[gid] = tile[255 - lid];"
    check(kernel(body + " // local-race", own))


@pytest.mark.parametrize("place", ["tile + 64 * (simd ^ 1), 8", "tile, 8, ulong2(0, 8 * (simd ^ 1))"])
def test_matrices_of_a_simdgroup(place):
    store = f"{TILE} simdgroup_float8x8 m = make_filled_simdgroup_matrix<float, 8>(data[gid]);"
    store += "simdgroup_store(m, tile + 64 * simd);"
    needs_barrier(store, f"simdgroup_load(m, {place});")
    assert is_decided(kernel(f"{store} simdgroup_load(m, tile + 64 * simd, 8);"))


LOAD = "simdgroup_float8x8 m; simdgroup_load(m, data, 8);"
SIZED = f"{IDS}, constant int &n [[buffer(7)]]"


def test_all_lanes_must_load_a_matrix():
    check(kernel(f"if (lid % 32 < 16) {{ {LOAD} }} // divergent-barrier"))
    check(kernel(f"if (simd == 0) {{ {LOAD} }}"))


def test_a_loop_over_the_parts_of_one_matrix_is_taken_to_count_whole_tiles():
    halves = "for (int z = lid % 32 / 16; z < n; z += 2)"
    check(kernel(f"{halves} {{ {BARRIER} {LOAD} }}", parameters=SIZED))
    check(kernel(f"{halves} {{ {BARRIER} }} // divergent-barrier", parameters=SIZED))
    check(kernel(f"for (int z = simd; z < n; z += 2) {{ {BARRIER} {LOAD} }} // divergent-barrier", parameters=SIZED))


def test_atomics():
    first = "threadgroup atomic<uint> n; if (lid == 0) *(threadgroup uint *)&n = 0;"
    needs_barrier(first, "atomic_fetch_add_explicit(&n, 1, memory_order_relaxed);")


def test_components_and_packed_vectors_have_their_own_bytes():
    assert is_decided(kernel("threadgroup float4 t[64]; t[lid / 4][lid % 4] = data[gid];"))
    assert is_decided(
        kernel("threadgroup float4 t[64]; if (lid % 2) t[lid / 2].xy = data[gid]; else t[lid / 2].zw = 1;")
    )
    assert is_decided(kernel(f"{TILE} *(threadgroup packed_float3 *)(tile + 3 * lid) = data[gid];"))
    needs_barrier("threadgroup array<float, 256> t; t[lid] = data[gid];", "float x = t[255 - lid];")


def test_declaring_a_shared_object_does_not_write_it():
    first = "threadgroup Tile t; t.v[lid] = data[gid];"
    needs_barrier(first, "float x = t.v[255 - lid];", before="struct Tile { float v[256]; };")


def test_constants_that_follow_from_a_function_constant_are_related():
    constants = "constant bool a [[function_constant(0)]]; constant bool b = {};"
    body = f"{TILE} if (a) tile[lid] = data[gid];\nif (b) data[gid] = tile[255 - lid];"
    check(kernel(body.replace(TILE, TILE + " tile[lid] = 0;" + BARRIER), constants.format("!a")))
    check(kernel(body + " // local-race", constants.format("a")))
    check(kernel("data[gid] = b;", constants.format("a && b")))


def test_a_reference_to_constant_is_a_value_of_the_host():
    parameters = "constant Sizes &sizes [[buffer(1)]], uint lid [[thread_position_in_threadgroup]]"
    body = f"if (sizes.n > 4) {{ {BARRIER} }} if (lid < sizes.n) {{\n{BARRIER} // divergent-barrier\n}} data[lid] = 0;"
    check(kernel(body, "struct Sizes { uint n; };", parameters))


def test_a_texture_hides_no_barrier():
    parameters = "texture2d<float> image [[texture(0)]], uint lid [[thread_position_in_threadgroup]]"
    second = "float x = image.read(uint2(lid, 0)).x; float y = tile[255 - lid];"
    needs_barrier(f"{TILE} tile[lid] = data[lid];", second, parameters=parameters)


def test_a_loop_of_one_round_that_jumps_is_still_a_loop():
    loop = "for (int j = 0; j < 4; j++) {{ for (int i = 0; i < 1; i++) {{ if (lid == 0) {}; }}\n" + BARRIER + " }}"
    assert is_decided(kernel(loop.format("break")))
    assert is_decided(kernel(loop.format("continue")))


def test_a_member_with_the_name_of_a_kernel_is_a_helper():
    helper = "struct Steps { static void k(threadgroup float *t, uint i, float x) { t[i] = x; } };"
    needs_barrier(f"{TILE} Steps::k(tile, lid, data[gid]);", "float x = tile[255 - lid];", before=helper)


CONSTANTS = """
template <class T, T v> struct Constant { inline constexpr operator T() const thread { return v; } };
template <class T, T a, class U, U b> constexpr auto operator*(Constant<T, a>, Constant<U, b>) {
  constexpr auto product = a * b;
  return Constant<remove_addrspace_t<decltype(product)>, product>{};
}
template <int from, int to, class F> void repeat(F f) {
  if constexpr (from < to) { f(Constant<int, from>{}); repeat<from + 1, to>(f); }
}"""


def test_a_class_that_converts_to_an_integer_is_an_index():
    first = f"{TILE} tile[lid * (Constant<int, 2>{{}} * Constant<int, 1>{{}})] = data[gid];"
    needs_barrier(first, "float x = tile[254 - 2 * lid];", before=CONSTANTS)


def test_a_lambda_with_threadgroup_memory_is_followed_after_many_others():
    first = f"{TILE} float sum = 0; repeat<0, 30>([&](auto i) {{ sum += data[i + 1]; }}); tile[lid] = sum;"
    needs_barrier(first, "repeat<0, 2>([&](auto i) { sum += tile[i + 1]; });", before=CONSTANTS)


def test_a_boolean_function_constant_is_decided_both_ways():
    body = f"{TILE} uint rows = whole ? 256 : count; if (lid < rows) tile[lid] = data[gid]; else tile[lid] = 0;"
    parameters = "constant uint &count, uint lid [[thread_index_in_threadgroup]], uint gid [[thread_position_in_grid]]"
    before = "constant bool whole [[function_constant(0)]];"
    needs_barrier(body, "float x = tile[255 - lid];", before=before, parameters=parameters)


@pytest.mark.parametrize("declaration", ["short2 at(lid, 0);", "short2 at{lid, 0};", "short2 at = short2(lid, 0);"])
def test_a_vector_is_an_index_however_it_is_declared(declaration):
    needs_barrier(f"{TILE} {declaration} tile[at.x + at[1]] = data[gid];", "float x = tile[255 - lid];")


@pytest.mark.parametrize(
    "test", ["rows * rows < 4 && lid >= rows", "(lid < 0 && rows >= 2)", "rows && rows < 4 && rows >= 1"]
)
def test_two_comparisons_are_no_template(test):
    needs_barrier(
        f"{TILE} const int rows = 8; if ({test}) return; tile[lid] = data[gid];", "float x = tile[255 - lid];"
    )


def test_rows_that_are_dealt_out_to_simdgroups_bound_the_group():
    body = """for (short round = 0; round < 2; ++round) { short row = 4 * round + simd; tile[32 * row + lane] = 0; }
      BARRIER
      for (short round = 0; round < 2; ++round) { short row = 4 * round + simd; tile[32 * row + lane] += 1; }"""
    assert is_decided(kernel(body.replace("BARRIER", BARRIER), parameters=f"threadgroup float *tile, {IDS}"))


def test_a_kernel_that_counts_its_simdgroups_in_y_has_rows_of_one_simdgroup():
    parameters = """uint2 size [[threads_per_threadgroup]], threadgroup float *tile,
                    uint lane [[thread_index_in_simdgroup]], uint simd [[simdgroup_index_in_threadgroup]]"""
    body = "if (lane == 0) tile[simd] = data[simd];\nfloat x = tile[size.y - 1]; // local-race"
    assert "group of 32x" in check(kernel(body, parameters=parameters)).diagnostics[0].notes[0].message


def test_the_initialiser_of_a_threadgroup_variable_decides_nothing():
    first = "threadgroup float tile[256] = {0.f}; tile[lid] = data[gid];"
    assert not is_decided(kernel(first))
    check(kernel(first + "\nfloat x = tile[255 - lid]; // local-race"))


def test_a_change_of_shape_is_no_race():
    parameters = "constant int &from, constant int &to, constant int &stride, uint2 gid [[thread_position_in_grid]]"
    check(kernel("data[gid.y * from / to * stride + gid.x] = gid.y;", parameters=parameters))


def test_a_kernel_with_only_a_linear_id_has_groups_of_one_dimension():
    parameters = "constant uint &width, uint2 gid [[thread_position_in_grid]], uint i [[thread_index_in_threadgroup]]"
    body = "uint first = gid.x - i; for (uint j = 0; j < 32; ++j) data[(gid.y * width + first + j) * 32 + i] = gid.x;"
    check(kernel(body, parameters=parameters, head="[[kernel, max_total_threads_per_threadgroup(32)]]"))


def test_an_index_from_data_does_not_shrink_a_size():
    parameters = "constant int &n, device int *starts, uint lid [[thread_position_in_threadgroup]]"
    first = f"{TILE} float x = tile[n + 254 - starts[0]]; {BARRIER} tile[lid] = x + data[lid];"
    needs_barrier(first, "if (lid < n) data[lid] = tile[lid / 2];", parameters=parameters)


@pytest.mark.parametrize("name", ["mpp::tensor_ops::matmul2d", "matmul2d"])
def test_a_tensor_operation_of_one_simd_group_holds_no_barrier(name):
    def product(scope):
        return f"""constexpr auto shape = matmul2d_descriptor(16, 32, 16); {TILE}
        {name}<shape, {scope}> op; auto a = op.get_left_input_cooperative_tensor<float, float, float>();
        tile[lid] = data[gid]; op.run(a, a, a);"""

    parts = {"before": "using namespace mpp::tensor_ops;"}
    needs_barrier(product("execution_simdgroup"), "data[gid] = tile[255 - lid];", **parts)
    assert not is_decided(kernel(product("execution_simdgroups<4>") + "data[gid] = tile[255 - lid];", **parts))


def test_a_function_constant_is_no_id_whatever_its_name():
    first = f"{TILE} for (int i = 0; i < rank; i++) tile[lid * rank + i] = data[gid];"
    needs_barrier(first, "data[gid] = tile[lid];", before="constant int rank [[function_constant(0)]];")


def test_an_undefined_macro_may_stand_for_the_keyword_of_a_loop():
    first = f"{TILE} FOR_UNROLL (short i = 0; i < 4; ++i) {{ tile[64 * i + lid] = data[gid]; }}"
    needs_barrier(first, "FOR_UNROLL (int i = 0; i < 2; ++i) data[gid] += tile[255 - lid - i];")
