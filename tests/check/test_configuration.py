import pytest

SPACED = "kernel void k(global int *g) {\n  SPACE int *p = g;\n}\n"
BY_VENDOR = "#ifdef AMD\n#define SPACE local\n#else\n#define SPACE global\n#endif\n" + SPACED


def test_the_nearest_configuration_holds(project):
    project.write(dict.fromkeys(["k.cl", "a/k.cl", "b/k.cl", "c/k.cl", "c/d/k.cl"], project.FAULTY))
    project.write({"asspace.toml": 'std = "CL2.0"', "pyproject.toml": "[tool.asspace]\n"})
    project.write({"a/asspace.toml": "", "b/pyproject.toml": '[project]\ndependencies = ["asspace"]\n'})
    project.write({"c/pyproject.toml": '\ufeff[tool.asspace]\r\nstd = ["cl1.1"]\r\n'})
    assert project.files() == ["a/k.cl", "c/d/k.cl", "c/k.cl"]
    assert project.files("--config", "asspace.toml") == []
    assert len(project.files("--isolated")) == len(project.files("--std", "CL1.2")) == 5


@pytest.mark.parametrize(
    "setting",
    [
        'define = ["SPACE=AS(local)", "AS(x)=__##x"]',
        'prelude = ["defs/space.h"]',
        'options = "-I defs -include space.h -cl-mad-enable"',
    ],
)
def test_paths_are_relative_to_the_configuration_and_flags_win(project, setting):
    project.write({"lib/asspace.toml": setting, "lib/src/k.cl": SPACED})
    project.write({"lib/defs/space.h": "#ifndef SPACE\n#define SPACE local\n#endif\n"})
    assert project.files() == ["lib/src/k.cl"]
    assert project.files("-DSPACE=global") == []


def test_include_folders(project):
    project.write({"asspace.toml": 'include = ["one"]', "k.cl": '#include "space.h"\n' + SPACED})
    project.write({"one/space.h": "#define SPACE local\n", "two/space.h": "#define SPACE global\n"})
    assert (project.files(), project.files("-Itwo")) == (["k.cl"], [])


def test_overrides_apply_in_order_to_their_files(project):
    project.write(dict.fromkeys(["k.cl", "new/k.cl", "new/old.cl"], project.FAULTY))
    overrides = (
        '[[overrides]]\nfiles = ["./new/*.cl"]\nstd = "CL2.0"\n[[overrides]]\nfiles = ["old.cl"]\nstd = "CL1.0"\n'
    )
    project.write({"asspace.toml": overrides})
    assert [(d["file"], d["standards"]) for d in project.report()["diagnostics"]] == [
        ("k.cl", ["CL1.2"]),
        ("new/old.cl", ["CL1.0"]),
    ]


def test_patterns_of_a_given_configuration_reach_outside_its_folder(project):
    project.write(dict.fromkeys(["k.cl", "new.cl", "vendor/k.cl"], project.FAULTY))
    project.write({"ci/lint.toml": 'exclude = ["../vendor"]\n[[overrides]]\nfiles = ["new.cl"]\nstd = "CL2.0"\n'})
    assert project.files("--config", "ci/lint.toml") == ["k.cl"]


def test_a_prelude_is_not_put_before_itself_and_stands_for_its_kernels(project):
    project.write({"asspace.toml": '[[overrides]]\nfiles = ["blas/*.cl"]\nprelude = ["blas/common.cl"]\n'})
    project.write({"blas/common.cl": "#define SPACE local\nvoid helper() {}\n", "blas/k.cl": SPACED})
    assert project.files() == project.files("blas/common.cl") == ["blas/k.cl"]
    assert project.report()["summary"]["functions_checked"] == 2


def test_variants_give_each_finding_once_and_say_where_it_holds(project):
    project.write({"asspace.toml": 'variants = [["AMD", "N=2"], ["INTEL"]]', "a.cl": BY_VENDOR, "b.cl": project.FAULTY})
    only, always = ([note["message"] for note in d["notes"]] for d in project.report()["diagnostics"])
    assert only[-1] == "only with -DAMD -DN=2"
    assert not any(note.startswith("only with") for note in always)
    assert project.files("-UAMD") == ["b.cl"]


def test_exclude_holds_for_named_and_included_files_too(project):
    project.write({"asspace.toml": 'exclude = ["third_party/**"]', "third_party/lib.cl": project.FAULTY})
    project.write(
        {"third_party/lib.h": project.FAULTY, "k.cl": '#include "third_party/lib.h"\nkernel void mine() {}\n'}
    )
    report = project.report()
    assert (report["diagnostics"], report["summary"]["functions_checked"]) == ([], 1)
    status, out, _ = project.check("third_party/lib.cl")
    assert status == 0
    assert "excludes 1 of the paths" in out


def test_severity_by_family_and_rule(project):
    project.write({"k.cl": project.FAULTY, "asspace.toml": '[severity]\nconversion = "warning"\n'})
    assert (project.check().status, project.check("--strict").status) == (0, 1)
    project.write({"asspace.toml": '[severity]\npointer-conversion = "error"\nconversion = "warning"\n'})
    assert project.check().status == 1


def test_select_on_the_command_line_starts_afresh(project):
    project.write({"k.cl": project.FAULTY, "asspace.toml": 'ignore = ["pointer-conversion"]'})
    assert project.rules() == project.rules("--ignore", "suppression") == []
    assert project.rules("--select", "conversion") == ["pointer-conversion"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("defines = []", "unknown key 'defines'; the nearest valid one is 'define'"),
        ('std = ["CL1.2", "CL3"]', "std[1]: unknown standard 'CL3'; the nearest valid one is 'CL3.0'"),
        ('target = "amd"', "target: unknown target 'amd'; the nearest valid one is 'amdgcn'"),
        (
            'ignore = ["convertion"]',
            "ignore[0]: unknown rule or family 'convertion'; the nearest valid one is 'conversion'",
        ),
        (
            'severity.conversion = "warn"',
            "severity.conversion: unknown severity 'warn'; the nearest valid one is 'warning'",
        ),
        ('severity.convertion = "error"', "severity.convertion: unknown rule or family 'convertion'"),
        ('[[overrides]]\nfile = ["a"]', "overrides[0]: unknown key 'file'; the nearest valid one is 'files'"),
        ("[[overrides]]", "overrides[0].files: this key is required"),
        ('variants = ["A"]', "variants[0]: expected a valid list, not 'A'"),
        ('define = ["-DA"]', "define[0]: '-DA' does not define a macro"),
        ('options = "-DA --fix"', "options: unknown compiler option '--fix'"),
        ("[tool.asspace]", "[tool.asspace] belongs in pyproject.toml"),
        ("std = CL1.2", "Invalid value (at line 1, column 7)"),
        ('std = "CL1.2"'.encode("utf-16"), "the file is not saved as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(project, text, complaint):
    project.write({"lib/asspace.toml": text, "lib/k.cl": project.CLEAN})
    status, out, err = project.check()
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"asspace: error: lib/asspace.toml: {complaint}")


def test_a_mistake_in_pyproject_names_the_table(project):
    project.write({"pyproject.toml": "[tool.asspace]\nexclude = 1\n"})
    assert "pyproject.toml: tool.asspace.exclude: expected a valid list, not 1" in project.check().err
