"""`--since`, on real Git repositories."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import asspace
from asspace.driver.session import LintSession

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

SINCE = ("--since", "HEAD")
HELPER = "float first(global float *p) { return *p; }\n"
USER = '#include "util.h"\nkernel void a(global float *g) { g[get_global_id(0) + 1] = first(g); }\n'
OLD = "// An old fault.\nkernel void b(global float *g) {\n  float *row = g;\n  row[get_global_id(0)] = 0;\n}\n"
NEW = "kernel void c(global int *h) {\n  int *other = h + 1;\n}\n"
WITH_MACRO = "kernel void k(global int *g) {\n  AS int *p = g;\n}\n"


def git(*words):
    return subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout.strip()


def commit(folder="."):
    git("-C", folder, "add", "-A")
    git("-C", folder, "commit", "-qm", "test")


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    settings = '[user]\nname = test\nemail = test@example.org\n[protocol "file"]\nallow = always\n'
    project.write({"../gitconfig": settings + "[uploadpack]\nallowFilter = true\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.root.parent / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git("init", "-q")


@pytest.fixture
def start(project):
    def write_and_commit(files):
        project.write(files)
        commit()

    return write_and_commit


def lines(project, *words):
    return [place.rpartition(":")[0] for place in project.places(*SINCE, *words)]


def snapshot(root):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in root.rglob("*")}


@pytest.mark.parametrize("rename", [lambda *names: git("mv", *names), os.rename])
@pytest.mark.parametrize("paths", [["."], ["util.h", "moved.cl"], [".", "-j2"]])
def test_a_change_shows_in_a_file_that_did_not_change_and_a_rename_does_not(project, start, rename, paths):
    start({"util.h": HELPER, "a.cl": USER, "b.cl": OLD})
    rename("b.cl", "moved.cl")
    project.write({"moved.cl": "// Moved.\n" + OLD})
    status, out, _ = project.check(*SINCE, *paths)
    assert status == 0 and "(1 not new)" in out
    project.write({"util.h": HELPER.replace("global", "local")})
    os.utime("a.cl", (1, 1))
    before = snapshot(project.root)
    assert lines(project, *paths) == ["a.cl:2"]
    assert snapshot(project.root) == before


ROW = "  float *row = g;\n"
EDITS = {
    "formatted anew": OLD.replace(ROW, "\tfloat* row =\n\t\tg;  // why\n"),
    "a statement added to the line": OLD.replace(ROW, "  int n = 1; float *row = g; n++;\n"),
    "the statement edited": OLD.replace("= g;", "= g + 4;"),
    "the variable renamed": OLD.replace("row", "line"),
    "the function renamed": OLD.replace(" b(", " better("),
    "both renamed": OLD.replace(" b(", " better(").replace("= g;", "= g + 4;"),
    "moved to a helper": f"void f(global float *g) {{\n{ROW}}}\nkernel void b(global float *g) {{ f(g); }}\n",
    "a copy above": OLD.replace(" b(", " copy(").replace(ROW, ROW[:-1] + " // NEW\n") + OLD,
    "a copy below": OLD + OLD.replace(" b(", " copy(").replace(ROW, ROW[:-1] + " // NEW\n"),
    "a copy in the function": OLD.replace(ROW, "  { float *row = g; row[1] = 1; } // NEW\n" + ROW),
    "fixed, and made again elsewhere": OLD.replace(ROW, "  global float *row = g;\n")
    + "kernel void d(global float *g) {\n  float *row = g; // NEW\n}\n",
    "fixed, and made again beside it": OLD.replace(ROW, "  global float *row = g;\n  float *cell = g; // NEW\n"),
    "replaced by another fault": "kernel void b(global float *g, local int *h) {\n  int *other = h + 1; // NEW\n}\n",
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", ["k.cl", "host.py", "host.c"])
def test_edits_around_an_old_finding(project, start, edit, name):
    def hosted(text):
        literals = "".join(f'"{line}\\n"\n' for line in text.splitlines())
        return {"k.cl": text, "host.py": f'SOURCE = """\n{text}"""\n', "host.c": f"const char *s =\n{literals};\n"}[
            name
        ]

    start({name: hosted(OLD)})
    project.write({name: (text := hosted(EDITS[edit]))})
    assert lines(project) == [f"{name}:{number}" for number, line in enumerate(text.splitlines(), 1) if "NEW" in line]
    assert project.report(*SINCE)["summary"]["old_findings"] == ("fixed" not in edit and "replaced" not in edit)


def test_a_second_fault_on_the_line_is_the_one_reported(project, start):
    start({"k.cl": OLD})
    project.write({"k.cl": OLD.replace(ROW, "  float *top = g, *row = g;\n")})
    assert project.places(*SINCE) == ["k.cl:3:10"]


def test_a_file_that_was_renamed_and_formatted_anew_keeps_its_edited_fault(project, start):
    start({"b.cl": OLD})
    os.rename("b.cl", "c.cl")
    project.write({"c.cl": OLD.replace("= g;", "= g + 4;").replace("(", " ( ")})
    assert lines(project) == []


@pytest.mark.parametrize("paths", [["."], ["other.cl"]])
def test_a_function_that_moved_to_another_file_and_a_copied_file(project, start, paths):
    start({"k.cl": OLD + project.CLEAN, "other.cl": HELPER})
    project.write({"k.cl": project.CLEAN, "other.cl": HELPER + OLD})
    assert lines(project, *paths) == []
    commit()
    shutil.copy("other.cl", "copy.cl")
    assert lines(project) == ["copy.cl:4"]


def test_an_old_fault_of_a_header_that_a_named_kernel_begins_to_include(project, start):
    start({"util.h": HELPER + "void f(global int *g) { int *p = g; }\n", "a.cl": USER, "k.cl": project.CLEAN})
    project.write({"k.cl": '#include "util.h"\n' + project.CLEAN})
    assert lines(project, "k.cl") == []


def test_added_and_deleted_headers_are_as_they_were(project, start):
    kernel = '#include "space.h"\n' + WITH_MACRO
    start({"inc/space.h": "#define AS global\n", "src/k.cl": kernel, "asspace.toml": 'include = ["inc"]'})
    project.write({"src/space.h": "#define AS local\n"})
    assert lines(project) == ["src/k.cl:3"]
    commit()
    Path("old").mkdir()
    git("mv", "src/space.h", "old/renamed.h")
    project.write({"src/k.cl": kernel.replace("space.h", "renamed.h")})
    assert lines(project) == []


def test_a_renamed_folder_from_inside_it(project, start, monkeypatch):
    start({"old/inc/space.h": "#define AS local\n", "old/k.cl": '#include "space.h"\n' + WITH_MACRO})
    os.rename("old", "new")
    project.write({"new/c.cl": NEW})
    assert lines(project) == ["new/c.cl:2"]
    monkeypatch.chdir("new")
    assert lines(project) == ["c.cl:2"]


def test_a_linked_worktree_inside_a_hook(project, start, monkeypatch):
    start({"src/b.cl": OLD})
    git("worktree", "add", "-q", "../linked")
    monkeypatch.chdir("../linked/src")
    Path("c.cl").write_text(NEW)
    assert lines(project) == ["c.cl:2"]
    monkeypatch.setenv("GIT_DIR", git("rev-parse", "--absolute-git-dir"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index.lock")
    assert lines(project) == ["c.cl:2"]


def test_a_repository_that_lies_apart_from_its_work_tree(project, start, monkeypatch):
    start({"b.cl": OLD})
    os.rename(".git", "../apart")
    monkeypatch.setenv("GIT_DIR", "../apart")
    project.write({"c.cl": NEW})
    assert lines(project) == ["c.cl:2"]


def test_submodules(project, start):
    project.write({"../library/util.h": HELPER, "../library/b.cl": OLD})
    git("init", "-q", "../library")
    commit("../library")
    start({"a.cl": USER})
    git("submodule", "add", "-q", str(project.root.parent / "library"), "lib")
    assert lines(project) == ["lib/b.cl:3"]
    commit()
    git("mv", "lib", "moved")
    assert lines(project) == []
    commit()
    project.write({"moved/util.h": HELPER.replace("global", "local")})
    os.utime("moved/b.cl", (1, 1))
    before = snapshot(project.root)
    assert lines(project) == ["a.cl:2"]
    assert snapshot(project.root) == before
    commit("moved")
    assert lines(project) == ["a.cl:2"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_does_not_watch(project, start, flag):
    start({"b.cl": OLD})
    git("update-index", flag, "b.cl")
    project.write({"b.cl": NEW + OLD})
    assert lines(project) == ["b.cl:2"]


def test_converted_line_breaks(project, start):
    start({".gitattributes": "*.cl text eol=crlf\n", "b.cl": OLD.replace("\n", "\r\n")})
    project.write({"b.cl": (NEW + OLD).replace("\n", "\r\n")})
    assert lines(project) == ["b.cl:2"]


@pytest.mark.parametrize(("link", "target"), [("space.h", "{}/space.h"), ("inc", "{}")])
def test_a_link_that_points_elsewhere(project, start, link, target):
    os.symlink(target.format("global"), link)
    os.symlink("b.cl", "alias.cl")
    os.symlink("loop.h", "loop.h")
    headers = {f"{space}/space.h": f"#define AS {space}\n" for space in ("global", "local")}
    start({"b.cl": OLD, "k.cl": '#include "space.h"\n#include "loop.h"\n' + WITH_MACRO, **headers})
    os.unlink(link)
    os.symlink(target.format("local"), link)
    project.write({"b.cl": "\n" + OLD})
    assert lines(project, "-Iinc") == lines(project, "-Iinc", "alias.cl", "k.cl") == ["k.cl:4"]
    os.symlink(project.root, "../through")
    assert lines(project, "-Iinc", "../through/") == [f"{project.root.parent}/through/k.cl:4"]


def test_generated_headers_and_a_database_with_absolute_paths(project, start):
    start({".gitignore": "build/\n", "k.cl": '#include "space.h"\n' + WITH_MACRO})
    git("mv", "k.cl", "moved.cl")
    entry = {"directory": str(project.root), "file": str(project.root / "moved.cl")}
    entry["arguments"] = ["clang", f"-I{project.root}/build/one"]
    project.write({"build/one/space.h": "#define AS local\n", "build/two/space.h": "#define AS global\n"})
    project.write({"build/compile_commands.json": json.dumps([entry]), "build/made.cl": NEW})
    assert (project.files("-p", "build"), lines(project, "-p", "build")) == (["moved.cl"], [])
    commit()
    assert lines(project, "build/made.cl") == ["build/made.cl:2"]


@pytest.mark.parametrize(
    ("then", "is_new"),
    [
        (None, False),
        ("no such key = ", False),
        ('define = ["AS=local"]\nignore = ["conversion"]', False),
        ('define = ["AS=local"]\nexclude = ["k.cl"]', False),
        ('define = ["AS=global"]', True),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--config", "asspace.toml"]])
def test_a_configuration_that_changed(project, start, then, is_new, flags):
    start({"k.cl": WITH_MACRO} | ({"asspace.toml": then} if then else {}))
    project.write({"asspace.toml": 'define = ["AS=local"]'})
    assert lines(project, *flags) == ["k.cl:2"] * is_new


def test_a_removed_suppression(project, start):
    start({"b.cl": "// asspace: ignore-file[conversion]\n" + OLD})
    project.write({"b.cl": OLD})
    assert lines(project) == ["b.cl:3"]


def test_a_baseline_does_not_hide_a_new_copy(project, start):
    start({"b.cl": OLD})
    project.check(*SINCE, "--write-baseline", "known.json")
    project.write({"b.cl": EDITS["a copy above"]})
    report = project.report(*SINCE, "--baseline", "known.json")
    assert [found["line"] for found in report["diagnostics"]] == [3]
    assert [report["summary"][key] for key in ("baselined", "stale_baseline_entries")] == [1, 0]


def test_only_what_is_new_is_fixed(project, start):
    start({"b.cl": OLD})
    project.write({"b.cl": NEW + OLD})
    assert project.check(*SINCE, "--fix").status == 0
    assert project.read("b.cl") == NEW.replace("  int", "  global int") + OLD


def test_only_new_gaps_fail_strict(project, start):
    broken = '#include "absent.h"\nkernel void k(global int *g) {\n  g[0] = = 1;\n}\n'
    start({"k.cl": broken + project.CLEAN.replace(" k(", " m("), "s.cl": "#include <vector>\n"})
    project.write({"k.cl": "\n" + project.read("k.cl"), "s.cl": "// Edited.\n#include <vector>\n"})
    status, out, _ = project.check(*SINCE, "--strict")
    assert status == 0 and "3 places that could not be checked before either" in out
    assert len(project.report(*SINCE)["unchecked"]) == 3
    project.write({"k.cl": project.read("k.cl").replace("absent", "other")})
    assert project.check(*SINCE, "--strict").status == 1
    assert [gap["reason"] for gap in project.report(*SINCE, "--strict")["unchecked"]] == ["'other.h' file not found"]


@pytest.mark.parametrize("name", ["text", "concise", "json", "sarif", "github"])
def test_every_format(project, start, name):
    start({"b.cl": OLD})
    project.write({"c.cl": NEW})
    status, out, _ = project.check(*SINCE, "--format", name)
    assert (status, "c.cl" in out, "b.cl" in out) == (1, True, False)


def test_standard_input_and_the_api(project, start):
    start({"b.cl": OLD})
    assert project.places(*SINCE, "--stdin-filename", "b.cl", stdin=NEW + OLD) == ["b.cl:2:8"]
    project.write({"c.cl": NEW})
    assert [found.file for found in asspace.check_paths(".", since="HEAD").diagnostics] == ["c.cl"]
    with pytest.raises(asspace.UsageError, match="no commit 'absent'"):
        asspace.check_paths(".", since="absent")


def test_there_is_no_second_run_with_nothing_to_compare(project, start, monkeypatch):
    start({"b.cl": OLD})
    monkeypatch.delattr(LintSession, "with_workspace")
    os.utime("b.cl", (1, 1))
    assert project.check(*SINCE).status == 0
    project.write({"b.cl": '#include "absent.h"\n' + project.CLEAN})
    assert project.check(*SINCE).status == 0


def test_before_the_first_commit_all_is_new(project):
    project.write({"b.cl": OLD})
    assert lines(project) == ["b.cl:3"]


@pytest.mark.parametrize("revision", ["absent", "", "HEAD~9", "HEAD..HEAD", "^HEAD", "HEAD:b.cl", "--all"])
def test_a_bad_revision(project, start, revision):
    start({"b.cl": OLD})
    status, out, err = project.check(f"--since={revision}")
    assert (status, out) == (2, "") and err.endswith(f"has no commit '{revision}'\n")


@pytest.mark.parametrize(("flag", "complaint"), [("--depth=1", "shallow clone"), ("--filter=blob:none", "partial")])
def test_a_clone_without_the_revision(project, start, monkeypatch, flag, complaint):
    start({"b.cl": OLD})
    start({"b.cl": NEW})
    git("clone", "-q", flag, project.root.as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    status, _, err = project.check("--since", "HEAD^")
    assert status == 2 and complaint in err


def test_paths_outside_a_repository(project, start, monkeypatch):
    start({"b.cl": OLD, "../loose/b.cl": OLD})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.root.parent))
    assert "all paths in one Git work tree" in project.check(*SINCE, ".", "../loose").err
    monkeypatch.chdir("../loose")
    assert project.check(*SINCE, str(project.root)).status == 0
    status, _, err = project.check(*SINCE)
    assert status == 2 and "--since needs a Git work tree" in err
    monkeypatch.setenv("PATH", "")
    assert "git cannot be run" in project.check(*SINCE).err
