"""The work-group analysis searches equal code once, wherever it stands."""

from unittest import mock

import pytest

import asspace
from asspace.analysis.group import study

KERNEL = """template <class T> __global__ void reverse(T *g) {
  __shared__ int s[128];
  s[threadIdx.x] = threadIdx.x;
  g[threadIdx.x] = s[127 - threadIdx.x];
}
"""
LAUNCH = "void run(int *g) { reverse<<<1, 128>>>(g); }\n"


@pytest.fixture
def searches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    with mock.patch.object(study, "study", wraps=study.study) as spy:
        yield spy


def places():
    return [(each.file, each.line, each.notes[0].line) for each in asspace.check_paths(["."]).diagnostics]


def test_a_kernel_is_searched_once_for_all_its_includers(tmp_path, searches):
    (tmp_path / "k.cuh").write_text(KERNEL)
    for name in ("a", "b"):
        (tmp_path / f"{name}.cu").write_text(f'#include "k.cuh"\n__device__ void {name}() {{}}\n{LAUNCH}')
    assert (places(), searches.call_count) == ([("k.cuh", 4, 3)], 1)


def test_a_kernel_that_has_moved_is_not_searched_again(tmp_path, searches):
    (tmp_path / "k.cu").write_text(KERNEL + LAUNCH)
    assert places() == [("k.cu", 4, 3)]
    (tmp_path / "k.cu").write_text("// Reverses.\n\n" + KERNEL + LAUNCH)
    assert (places(), searches.call_count) == ([("k.cu", 6, 5)], 1)
    (tmp_path / "k.cu").write_text(KERNEL.replace("127 - ", "") + LAUNCH)
    assert (places(), searches.call_count) == ([], 2)


def test_kernels_that_differ_only_in_name_share_a_search_unless_it_finds_something(tmp_path, searches):
    (tmp_path / "k.cu").write_text("".join(KERNEL.replace("127 - ", "").replace("reverse", name) for name in "ab"))
    assert (places(), searches.call_count) == ([], 1)
    (tmp_path / "k.cu").write_text("".join(KERNEL.replace("reverse", name) for name in "ab"))
    assert (places(), searches.call_count) == ([("k.cu", 4, 3), ("k.cu", 9, 8)], 3)
