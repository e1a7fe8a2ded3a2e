from asspace.workspace.embedded import declarations_in

HOST = r"""
auto types = "typedef float num;\n";
auto macros = "#define N 4\n";
auto helper = "float twice(float x) { return 2 * x; }";
auto program = "kernel void k(global num *out) {}";
auto prose = "the struct is too large; use less", statement = "x = 1;", word = "float";
"""


def test_only_definitions_that_are_no_program_are_declarations():
    found = [source.text.strip() for source in declarations_in("a.cpp", HOST, "c")]
    assert found == ["typedef float num;", "#define N 4", "float twice(float x) { return 2 * x; }"]
