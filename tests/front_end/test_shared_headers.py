import pytest

from asspace import check_source

VARIABLE = 'static const char *names[] = {"a"};\n'


def check(tmp_path, header):
    (tmp_path / "shared.h").write_text(header)
    return check_source('#include "shared.h"\nkernel void f(void) {}', filename=tmp_path / "k.cl", isolated=True)


@pytest.mark.parametrize("opening", ["#ifndef DEVICE\n", "#if !defined(DEVICE)\n", "#ifdef DEVICE\n#else\n"])
def test_the_hosts_part_of_a_header_is_a_gap(tmp_path, opening):
    report = check(tmp_path, f"{opening}{VARIABLE}#endif\n")
    assert report.diagnostics == []
    assert ["DEVICE is not defined" in gap.reason for gap in report.unchecked] == [True]


@pytest.mark.parametrize(
    "header",
    [
        f"#ifndef GUARD\n#define GUARD\n{VARIABLE}#endif\n",
        f"#ifndef FAST\nvoid g(__global int *p);\n{VARIABLE}#endif\n",
        f"#ifndef DEVICE\n#endif\n{VARIABLE}",
    ],
)
def test_elsewhere_the_variable_is_reported(tmp_path, header):
    assert [found.rule for found in check(tmp_path, header).diagnostics] == ["program-scope-variable"]
