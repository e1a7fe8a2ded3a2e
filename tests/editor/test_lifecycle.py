"""The server's end, the language of a buffer, and results that must not outlive a change on disk."""

import pytest

from editor.client import PATIENCE, Client

THROUGH_HEADER = '#include "space.h"\nkernel void k(global int *a) {\n  SPACE int *p = a;\n}\n'


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        with Client(tmp_path_factory.mktemp("workspace")) as client:
            yield client


def has_error(diagnostics):
    return any(each["severity"] == 1 for each in diagnostics)


def test_after_shutdown_a_request_is_invalid_and_exit_is_clean(tmp_path):
    with Client(tmp_path) as client:
        assert client.request("shutdown") is None
        with pytest.raises(AssertionError, match="-32600"):
            client.hover(tmp_path / "k.cl", 0, 0)
        client.notify("exit")
        assert client.process.wait(PATIENCE) == 0


def test_exit_without_shutdown_is_a_failure(tmp_path):
    with Client(tmp_path) as client:
        client.notify("exit")
        assert client.process.wait(PATIENCE) == 1


@pytest.mark.parametrize(
    ("name", "language", "is_opencl"),
    [
        ("k.c", "opencl", True),
        ("k.tmpl", "opencl", True),
        ("k.cl", "lisp", True),
        ("k.c", "c", False),
        ("k.tmpl", "cpp", False),
        ("k.cu", "opencl", False),
    ],
)
def test_the_language_id_counts_where_the_name_leaves_room(client, tmp_path, name, language, is_opencl):
    assert has_error(client.edit(tmp_path / name, "int count = 0;\n", language)) == is_opencl


def test_a_header_that_makes_a_file_sycl(client, tmp_path):
    function = "void f(queue &q, float *v, float k) { q.parallel_for(range<1>(8), [&](id<1> i) { v[i] *= k; }); }\n"
    (tmp_path / "common.hpp").write_text("#pragma once\n")
    assert client.edit(tmp_path / "a.cpp", '#include "common.hpp"\n' + function, "cpp") == []
    (tmp_path / "common.hpp").write_text("#include <sycl/sycl.hpp>\nusing namespace sycl;\n")
    assert client.wait_for(tmp_path / "a.cpp", has_error)


def test_a_header_that_appears_earlier_on_the_search_path(client, tmp_path):
    (tmp_path / "asspace.toml").write_text("include = ['sdk']")
    (tmp_path / "sdk").mkdir()
    (tmp_path / "sdk/space.h").write_text("#define SPACE global\n")
    assert client.edit(tmp_path / "k.cl", THROUGH_HEADER) == []
    (tmp_path / "space.h").write_text("#define SPACE local\n")
    assert client.wait_for(tmp_path / "k.cl", has_error)


@pytest.mark.parametrize("change", ["file", "link", "buffer"])
def test_a_header_behind_a_link(client, tmp_path, change):
    (tmp_path / "one.h").write_text("#define SPACE global\n")
    (tmp_path / "two.h").write_text("#define SPACE local\n")
    (tmp_path / "space.h").symlink_to("one.h")
    assert client.edit(tmp_path / "k.cl", THROUGH_HEADER) == []
    if change == "file":
        (tmp_path / "one.h").write_text("#define SPACE local\n")
    elif change == "buffer":
        client.type(tmp_path / "one.h", "#define SPACE local\n")
    else:
        (tmp_path / "space.h").unlink()
        (tmp_path / "space.h").symlink_to("two.h")
    assert client.wait_for(tmp_path / "k.cl", has_error)
