"""A fragment is checked behind the one file or string that defines what it lacks, and behind no guess."""

import json
from pathlib import Path

import pytest

from asspace.driver.session import LintSession

HELPER = "int get(int *p) { return *p; }\n"
FOR_GLOBAL = "int get(global int *p) { return *p; }\n"
USER = "kernel void k(global int *g) {\n  g[0] = get(g);\n}\n"
"""Wrong behind `HELPER`, and right behind `FOR_GLOBAL`."""
SPACE_USER = "kernel void k(global int *g) {\n  SPACE int *p = g;\n}\n"
IN_MACROS = "KERNEL void k(GLOBAL int *g) {\n  int *p = g;\n}\n"
MACROS = {
    "opencl/common.cl": "#define KERNEL __kernel\n#define GLOBAL __global\n",
    "cuda/common.cu": '#define KERNEL extern "C" __global__\n#define GLOBAL\n',
}


def raw(text):
    return f'// For the #include of a host.\nR"({text})"\n'


def in_front(report):
    notes = (note["message"] for found in report["diagnostics"] for note in found["notes"])
    return [note.removeprefix("checked with ").removesuffix(" in front") for note in notes if note.endswith("in front")]


FOUND = {
    "a function beside it": ({"k.cl": USER, "lib.cl": HELPER}, "lib.cl"),
    "a function of a file with kernels": ({"k.cl": USER, "a.cl": HELPER + "kernel void a() {}\n"}, "a.cl"),
    "a macro": ({"k.cl": SPACE_USER, "lib.cl": "#define SPACE local\n"}, "lib.cl"),
    "a table": (
        {"k.cl": "kernel void k() {\n  const int *p = &taps[0];\n}\n", "lib.cl": "constant int taps[] = {1, 2};\n"},
        "lib.cl",
    ),
    "a folder above": ({"deep/er/k.cl": USER, "lib.cl": HELPER}, "lib.cl"),
    "the nearer of two": ({"a/k.cl": USER, "a/near.cl": HELPER, "far.cl": FOR_GLOBAL}, "near.cl"),
    "what the provider needs": (
        {"k.cl": USER, "b.cl": "int get(slot p) { return *p; }\n", "c.cl": "typedef int *slot;\n"},
        "c.cl, b.cl",
    ),
    "providers that need each other": (
        {"k.cl": USER, "b.cl": "int get(int *p) { return one(); }\n", "c.cl": "int one() { return get(0); }\n"},
        "c.cl, b.cl",
    ),
    "a list in Python": (
        {"k.cl": USER, "a.cl": FOR_GLOBAL, "b.cl": HELPER, "h.py": 'other = ["a.cl"]\nfiles = ["b.cl", "k.cl"]\n'},
        "b.cl",
    ),
    "a list, for a file with includes": (
        {"k.cl": '#include "x.h"\n' + USER, "x.h": "", "b.cl": HELPER, "h.py": 's = read("b.cl") + read("k.cl")\n'},
        "b.cl",
    ),
    "a list of includes": (
        {
            "k.opencl": raw(USER),
            "a.opencl": raw(FOR_GLOBAL),
            "b.opencl": raw(HELPER),
            "h.cpp": 'auto a =\n#include "a.opencl"\n;\nauto s =\n#include "b.opencl"\n#include "k.opencl"\n;\n',
        },
        "b.opencl",
    ),
    "a default that the host puts in front": (
        {"k.cl": SPACE_USER, "b.cl": "#ifndef SPACE\n#define SPACE local\n#endif\n", "h.py": 'f("b.cl", "k.cl")\n'},
        "b.cl",
    ),
    "a string": ({"k.py": f'lib = """{HELPER}"""\n\nmain = """{USER}"""\n'}, "the string 'lib' of k.py"),
    "a string of another file": (
        {"k.py": f'main = """{SPACE_USER}"""\n', "lib.py": 'lib = """\n#define SPACE local\n"""\n'},
        "the string 'lib' of lib.py",
    ),
    "a sum of strings": (
        {"k.cpp": f'string K::a = R"({FOR_GLOBAL})";\nstring K::b = R"({HELPER})";\nstring c = K::b + R"({USER})";\n'},
        "the string 'b' of k.cpp",
    ),
    "the project's macros": ({"shared/k.cc": IN_MACROS, **MACROS}, "common.cl"),
}


@pytest.mark.parametrize(("files", "titles"), FOUND.values(), ids=FOUND)
def test_a_fault_shows_behind_its_provider_whether_the_file_is_named_or_found(project, files, titles):
    project.write(files)
    report, user = project.report(), next(iter(files))
    assert [found["file"] for found in report["diagnostics"]] == [user]
    assert in_front(report) == [titles]
    assert project.report(user)["diagnostics"] == report["diagnostics"]


NOT_GUESSED = {
    "two providers": {"k.cl": USER, "a.cl": HELPER, "b.cl": FOR_GLOBAL},
    "two in one list": {"k.cl": USER, "a.cl": HELPER, "b.cl": FOR_GLOBAL, "h.py": 'f(["a.cl", "b.cl", "k.cl"])\n'},
    "another program": {"k.cl": USER, "a.cl": HELPER + "kernel void k() {}\n"},
    "a macro of another program": {"k.cl": SPACE_USER, "a.cl": "#define SPACE local\nkernel void a() {}\n"},
    "a rival macro": {"k.cl": "#define N 1\n" + USER, "a.cl": "#define N 2\n" + HELPER},
    "a default": {"k.cl": SPACE_USER, "a.cl": "#ifndef SPACE\n#define SPACE local\n#endif\n"},
    "a macro of the host": {"k.cl": SPACE_USER, "a.cl": "#define SPACE local\n", "h.c": 'f("k.cl", "-DSPACE=global");'},
    "a macro of the user": {
        "k.cl": SPACE_USER,
        "a.cl": "#define SPACE local\n",
        "asspace.toml": "define = ['SPACE=global']",
    },
    "a prelude of the user": {"k.cl": USER, "a.cl": HELPER, "p.h": FOR_GLOBAL, "asspace.toml": "prelude = ['p.h']"},
    "an include of its own": {"k.cl": '#include "p.h"\n' + USER, "a.cl": HELPER, "p.h": FOR_GLOBAL},
    "a built-in": {"k.cl": USER.replace("get", "atomic_inc"), "a.cl": HELPER.replace("get", "atomic_inc")},
    "one name in an unrelated folder": {"a/k.cl": USER, "b/lib.cl": HELPER},
    "an excluded file": {"k.cl": USER, "a.cl": HELPER, "asspace.toml": "exclude = ['a.cl']"},
    "the inside of a function": {"k.cl": "real x = 1;\nreal y = x;\n", "a.cl": "typedef float real;\n"},
    "macros that only CUDA defines": {"k.cc": IN_MACROS, "common.cu": MACROS["cuda/common.cu"]},
    "C++ in the project's macros": {"k.cc": "template <int N>\n" + IN_MACROS, **MACROS},
}


@pytest.mark.parametrize("files", NOT_GUESSED.values(), ids=NOT_GUESSED)
def test_a_doubtful_provider_is_not_used(project, files):
    project.write(files)
    assert next(iter(files)) not in project.files()


def test_a_finding_that_needs_no_fragment_names_none(project):
    project.write({"k.cl": USER.replace("g[0]", "int *p = g;\n  g[0]"), "lib.cl": FOR_GLOBAL})
    report = project.report()
    assert (len(report["diagnostics"]), in_front(report)) == (1, [])


def test_a_provider_that_spoils_the_parse_is_dropped(project):
    project.write({"k.cl": project.FAULTY + USER.replace("k(", "other("), "lib.cl": "#define p )\n" + FOR_GLOBAL})
    assert project.places("k.cl") == ["k.cl:2:8"]


def test_a_fault_in_a_provider_is_reported_once(project):
    project.write({"k.cl": USER, "j.cl": USER, "lib.cl": "int get(global int *g) {\n  int *p = g;\n  return *p;\n}\n"})
    assert project.places() == project.places("lib.cl") == ["lib.cl:2:8"]


def test_a_string_that_is_put_in_front_is_checked_in_all_its_branches(project):
    lib = FOR_GLOBAL.replace("{", "{\n#ifdef FAST\n  int *q = p;\n#endif\n")
    project.write({"k.py": f'lib = """{lib}"""\n\nmain = """{USER}"""\n'})
    assert (project.places(), project.report()["unchecked"]) == (["k.py:3:8"], [])


def test_the_cache_follows_siblings_that_appear_and_change(project):
    def errors(files):
        project.write(files)
        return len(json.loads(project.run("check", "--format", "json", "k.cl", "s.py").out)["diagnostics"])

    in_string = {"s.py": f'main = """{SPACE_USER}"""\n', "lib.py": 'lib = """\n#define SPACE global\n"""\n'}
    assert errors({"k.cl": USER, **in_string}) == 0
    assert errors({"a.cl": HELPER}) == 1
    assert errors({"a.cl": FOR_GLOBAL}) == 0
    assert errors({"a.cl": HELPER, "b.cl": FOR_GLOBAL}) == 0
    assert errors({"lib.py": in_string["lib.py"].replace("global", "local")}) == 1


@pytest.mark.parametrize("path", [".", "k.cl", "lib.cl"])
def test_a_provider_is_fixed_only_if_that_suits_all_its_users(project, path):
    with_private = "kernel void j(global int *g) {\n  int n = 0;\n  g[0] = get(&n);\n}\n"
    project.write({"k.cl": USER, "j.cl": with_private, "lib.cl": HELPER})
    project.check("--fix", path)
    assert project.read("lib.cl") == HELPER
    project.write({"j.cl": USER})
    project.check("--fix", path)
    assert project.read("lib.cl") == HELPER.replace("int *p", "__global int *p")


@pytest.mark.parametrize("name", ["the project's macros", "a string", "a sum of strings"])
def test_no_fix_edits_code_whose_other_readers_are_unknown(project, name):
    files = FOUND[name][0]
    project.write(files)
    assert project.check("--fix").status == 1
    assert {file: project.read(file) for file in files} == files


def test_a_string_behind_another_is_fixed(project):
    lib = FOR_GLOBAL.replace("global", "__global")
    host = f'lib = """{lib}"""\n\nmain = """kernel void k(global int *g) {{ §int *p = g; *p = get(g); }}"""\n'
    project.write({"k.py": host.replace("§", "")})
    project.check("--fix")
    assert project.read("k.py") == host.replace("§", "__global ")


@pytest.mark.parametrize(
    ("others", "places", "cause"),
    [({}, ["k.cl:3:14"], "assumed include"), ({"old/lib.cl": FOR_GLOBAL}, [], "computed include")],
)
def test_a_path_in_an_undefined_macro_is_followed_if_it_fits_one_file(project, others, places, cause):
    project.write({"k.cl": "#include QUOTE(KERNEL_PATH/lib.cl)\n" + USER, "lib.cl": HELPER, **others})
    assert project.places("k.cl") == places
    assert [gap["cause"] for gap in project.report("k.cl")["unchecked"]] == [cause]


@pytest.mark.parametrize(
    "mark", ["size_t get_global_id(uint dim) { return position(dim); }", "int lane() { return threadIdx.x; }"]
)
def test_an_emulation_of_opencl_for_another_compiler_is_never_in_front(project, mark):
    project.write(
        {
            "emulation.cl": f"{mark}\nuint atomic_inc(uint *p);\nfloat first(float *p) {{ return *p; }}\n",
            "k.cl": "kernel void k(global uint *hits, global float *out) { out[atomic_inc(hits)] = first(out); }\n",
        }
    )
    assert project.files(".") == []
    project.write({"real.cl": "float first(local float *p) { return *p; }\n"})
    assert project.files(".") == ["k.cl"]


def test_naming_a_fragment_does_not_check_the_includers_of_a_host_that_only_shares_a_name_with_it(project):
    project.write(
        {
            "lib.cl": HELPER,
            "k.cl": USER,
            "words.h": 'const char *words = "__kernel __global";\nint get(int index);\n',
            "other.cu": '#include "words.h"\n__global__ void other() {}\n',
        }
    )
    checked = set()
    LintSession(cache=False, processes=1).run(["lib.cl"], lambda done, known, file: checked.add(Path(file).name))
    assert checked == {"lib.cl", "k.cl"}
