"""Builds Metal programs in which the lines that end in `// RULE` have exactly those findings."""

from cuda.marked_lines import check as check_marked_lines

PREAMBLE = "#include <metal_stdlib>\nusing namespace metal;\n"
IDS = """uint gid [[thread_position_in_grid]], uint lid [[thread_position_in_threadgroup]],
         uint lane [[thread_index_in_simdgroup]], uint simd [[simdgroup_index_in_threadgroup]]"""
BARRIER = "threadgroup_barrier(mem_flags::mem_threadgroup);"


def check(text, std="metal", **options):
    report = check_marked_lines(PREAMBLE + text, std, **options)
    assert not [gap for gap in report.unchecked if "cannot parse" in gap.reason]
    return report


def kernel(body, before="", parameters=IDS, head="kernel"):
    return f"{before}\n{head} void k(device float *data [[buffer(0)]], {parameters}) {{\n{body}\n}}\n"


def is_decided(text, **options):
    """Checks a program, and tells whether nothing in it was left open."""
    return not check(text, **options).unchecked
