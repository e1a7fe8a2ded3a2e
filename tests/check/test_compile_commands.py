"""`-p` and `compile-commands`, and the gaps that other people's headers cause."""

import json

import pytest

KERNEL = """#include <sycl/sycl.hpp>
inline void run(sycl::queue &q, int *p) {
  q.single_task([=] {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device,
                     sycl::access::address_space::SPACE>(*p)++;
  });
}
"""


def database(*entries, folder="build"):
    listed = [
        {"directory": ".", "file": f"../{file}", "command" if isinstance(flags, str) else "arguments": flags}
        for file, flags in entries
    ]
    return {f"{folder}/compile_commands.json": json.dumps(listed)}


@pytest.mark.parametrize(
    "command",
    [
        "icpx -fsycl -std=c++17 -O2 -DSPACE=local_space -o k.o -c ../k.cpp",
        ["icpx", "-D", "SPACE=local_space", "--unknown", "@absent.modmap"],
        "icpx -DSPACE=global_space -USPACE '-DSPACE=AS(local)' '-DAS(x)=x##_space'",
        "icpx -isystem ../two -I../one -include space.h",
        "icpx -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang ../one/space.h",
        "icpx @flags.rsp",
        "icx-cl.exe /nologo /DSPACE=local_space",
    ],
)
def test_flags_of_an_entry(project, command):
    project.write({"k.cpp": KERNEL, "build/flags.rsp": "@flags.rsp\n-DSPACE=local_space\n"})
    project.write({"one/space.h": "#define SPACE local_space\n", "two/space.h": "#define SPACE global_space\n"})
    project.write(database(("k.cpp", command)))
    assert project.files("k.cpp") == []
    assert project.files("-p", "build", "k.cpp") == project.files("-p=build/compile_commands.json") == ["k.cpp"]


def test_the_configuration_names_it_and_wins_over_it(project):
    project.write({"k.cpp": KERNEL, "asspace.toml": 'compile-commands = "build"'})
    project.write(database(("k.cpp", "cc -DSPACE=local_space")))
    assert (project.files(), project.files("-DSPACE=global_space")) == (["k.cpp"], [])


def test_each_entry_of_a_file_is_checked(project):
    project.write({"k.cpp": KERNEL})
    project.write(database(*(("k.cpp", f"cc -DSPACE={space}_space") for space in ("global", "local", "local"))))
    assert project.files("-p", "build") == ["k.cpp"]


def test_a_header_borrows_from_the_nearest_entry_and_opencl_does_not(project):
    project.write(dict.fromkeys(["a/k.hpp", "b/k.hpp", "b/other.hpp"], KERNEL))
    project.write({"a/k.cl": "#ifdef SPACE\n#error\n#endif\n"})
    flags = {"a/main.cpp": "local", "b/first.cpp": "global", "b/k.cpp": "local"}
    project.write(database(*((file, f"cc -DSPACE={space}_space") for file, space in flags.items())))
    assert project.files("-p", "build") == ["a/k.hpp", "b/k.hpp"]
    assert not project.report("-p", "build", "--branches", "given", "a/k.cl")["unchecked"]


def test_a_variant_is_named_without_the_flags_of_the_entry(project):
    variants = 'variants = [["SPACE=local_space"], []]'
    project.write({"k.cpp": KERNEL, "asspace.toml": variants, **database(("k.cpp", "cc -DSPACE=global_space"))})
    assert "note: only with -DSPACE=local_space\n" in project.check("-p", "build").out


def test_the_cache_notices_a_change(project):
    project.write({"k.cpp": KERNEL})
    for space, status in (("global", 0), ("local", 1), ("global", 0)):
        project.write(database(("k.cpp", f"cc -DSPACE={space}_space")))
        assert project.run("check", "-p", "build").status == status


def test_an_editor_notices_a_change(project):
    from pygls.workspace import PositionCodec

    from asspace.lsp.buffers import Buffers

    project.write({"k.cpp": KERNEL, "asspace.toml": 'compile-commands = "build"'})
    buffers, file = Buffers(), str(project.root / "k.cpp")
    buffers.edit(file, "file://" + file, KERNEL, "cpp")
    buffers.check(file, PositionCodec())
    assert "No such file" in buffers.marks(file)[0].diagnostic.message
    for space, errors in (("global", 0), ("local", 1)):
        project.write(database(("k.cpp", f"cc -DSPACE={space}_space")))
        buffers.notice_changes_on_disk()
        buffers.check(file, PositionCodec())
        assert len(buffers.marks(file)) == errors


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "No such file"),
        ("[", "Expecting value"),
        ("{}", "expected a list"),
        ('[{"file": "k.cpp"}]', "entry 1 needs"),
        ('[{"directory": "..", "file": "k.cpp", "arguments": [1]}]', "entry 1 needs"),
        ('[{"directory": "..", "file": "k.cpp", "command": "cc \\""}]', "the command for k.cpp"),
    ],
)
def test_a_bad_database_is_a_usage_error(project, text, complaint):
    project.write({"k.cpp": KERNEL, **({"build/compile_commands.json": text} if text else {})})
    done = project.check("-p", "build")
    assert done.status == 2
    assert done.err.startswith("asspace: error: build/compile_commands.json: ")
    assert complaint in done.err


def test_headers_of_third_parties_are_exempt_and_listed_in_brief(project):
    source = '#include <sycl/sycl.hpp>\n#include <gtest/gtest.h>\n#include "mine.h"\n#include "lib.h"\nvoid f() {}\n'
    project.write(dict.fromkeys(["a.cpp", "b.cpp", "c.cpp"], source))
    project.write({"third_party/lib.h": "#include <one.h>\n#include <two.h>\n"})
    gaps = project.report()["unchecked"]
    assert len(gaps) == 8
    assert {gap["reason"] for gap in gaps if gap["kind"] != "exempt"} == {"'mine.h' file not found"}
    lines = project.check("--verbose").out.splitlines()
    assert [line.partition("note: ")[2] for line in lines[:3]] == [
        "'gtest/gtest.h' file not found (and 2 more places) [unchecked]",
        "'mine.h' file not found (and 2 more places) [unchecked]",
        "'one.h' file not found (and 1 more place in this third-party header) [unchecked]",
    ]
    assert lines[-1] == "Pass the folder that holds mine.h with -I."


@pytest.mark.parametrize("source", ["k.cpp", "neighbour.cpp"])
@pytest.mark.parametrize("command", ["icpx @flags.rsp", "icpx @outer.rsp", "nvcc --options-file flags.rsp"])
def test_a_missing_response_file_is_a_gap_until_it_is_written(project, command, source):
    project.write({source: KERNEL.replace("SPACE", "global_space"), "build/outer.rsp": "@flags.rsp"})
    project.write(database(("k.cpp", command)))

    def gaps():
        return [gap for gap in project.report("-p", "build")["unchecked"] if gap["cause"] == "missing response file"]

    (gap,) = gaps()
    assert (gap["file"], gap["kind"]) == (source, "partial") and "flags.rsp" in gap["reason"]
    project.write({"build/flags.rsp": ""})
    assert gaps() == []


def test_a_missing_map_of_modules_is_no_gap(project):
    project.write({"k.cu": "__global__ void k() {}\n", **database(("k.cu", "clang++ @k.cu.o.modmap"))})
    assert project.check("-p", "build", "--strict").status == 0
