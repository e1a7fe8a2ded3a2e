"""`--fix` lengthens a kernel string only where the host works with any length."""

import pytest

KERNEL = "__kernel void a(__global int *g) { int *p = g + get_global_id(0); *p = 1; }"
POINTER = "const char *src = @;\n"
CREATE = "clCreateProgramWithSource(context, 1, &src, NULL, &error);"
STRINGIFY = "#define TEXT(...) #__VA_ARGS__\n"


def main(body, before=POINTER):
    return f"{before}int main(int argc, char **argv) {{\n{body}\n}}\n"


def create(lengths, text="src"):
    return f"clCreateProgramWithSource(context, 1, &{text}, {lengths}, &error);"


def helper(body, parameters="const char *text"):
    return f"cl_program build(cl_context context, {parameters}) {{\n{body}\n}}\n"


MAY_DEPEND = {
    "an array": {"a.cpp": "extern const char src[80] = @;"},
    "an array whose size is a macro": {"a.c": "char src[BUFSIZ] = @;"},
    "an array in braces": {"a.cpp": "char src[80]{@};"},
    "a second declarator": {"a.c": 'char name[] = "a", src[SIZE] = @;'},
    "the rows of an array": {"a.c": 'char sources[][80] = {"", @};'},
    "a typedef of an array": {"a.c": "typedef char Text[80];\nText src = @;"},
    "a member": {"a.c": "struct Kernel { char text[80]; };\nstruct Kernel k = {@};"},
    "a designated member": {"a.c": "struct Kernel { char text[80]; };\nstruct Kernel k = {.text = @};"},
    "a standard array": {"a.cpp": "std::array<char, 80> src = {@};"},
    "a class of the project": {"a.cpp": "FixedString src = @;"},
    "a declaration in a header": {"a.c": '#include "a.h"\nconst char src[] = @;', "a.h": "extern const char src[80];"},
    "a macro": {"a.h": POINTER + "#define SOURCE src\n", "b.c": main("strcpy(all, SOURCE);", '#include "a.h"\n')},
    "a stringified argument": {"a.c": f"{STRINGIFY}char src[80] = TEXT({KERNEL});"},
    "a macro that declares": {"a.c": f"#define DEFINE(n, ...) char n[80] = #__VA_ARGS__\nDEFINE(src, {KERNEL});"},
    "an unknown macro": {"a.c": f"DEFINE({KERNEL});"},
    "an included string": {"a.cl": f'R"({KERNEL})"', "b.cpp": 'char src[80] =\n#include "a.cl"\n;'},
    "sprintf": {"a.c": main('char text[128];\nsprintf(text, @, "float");', "")},
    "snprintf": {"a.c": main('char text[80];\nsnprintf(text, sizeof text, "%s", src);')},
    "strcat": {"a.c": main("char *text = calloc(80, 1);\nstrcat(text, src);")},
    "memcpy": {"a.c": main("const char *other = src;\nmemcpy(argv[0], other, 76);")},
    "a copy in another file": {"a.c": POINTER, "b.c": main("strcpy(argv[0], src);", "extern const char *src;\n")},
    "a copy in an ignored file": {
        "a.c": POINTER,
        "out/b.c": main("strcpy(argv[0], src);", "extern const char *src;\n"),
        ".gitignore": "out/",
    },
    "a copy in a function": {"a.c": main("build(0, src);"), "b.c": helper("char own[80];\nstrcpy(own, text);")},
    "a copy in a macro": {"a.c": main("KEEP(src);", POINTER + "#define KEEP(s) strcpy(kept, s)\n")},
    "a macro that names a local": {"a.c": main(POINTER + "KEEP;", "#define KEEP strcpy(kept, src)\n")},
    "a copy in a loop": {"a.c": main("for (char *d = argv[0]; *src; d++, src++) *d = *src;")},
    "a copy of a result": {"a.c": main("strcpy(argv[0], get());", "const char *get(void) { return @; }\n")},
    "a copy of an item": {"a.cpp": main("for (auto each : all) strcat(argv[0], each);", "const char *all[] = {@};\n")},
    "a copy of a stream": {"a.cpp": main("std::ostringstream out;\nout << src;\nstrcpy(argv[0], out.str().c_str());")},
    "a copy of an output parameter": {
        "a.cpp": main("std::string s;\nadd(s);\ns.copy(argv[0], 80);", "void add(std::string &to) { to += @; }\n")
    },
    "a function called append": {"a.c": main("append(src);", POINTER + "void append(char *s) { strcat(all, s); }\n")},
    "a free function called append": {"a.c": main("append(argv[0], src);")},
    "a lambda": {"a.cpp": "std::string f() { auto get = [] { return @; }; strcpy(all, get()); }"},
    "a precision": {"a.c": main('printf("%.*s", 75, src);')},
    "a length in C#": {
        "a.cs": "class A { void f() { var n = 75; Cl.CreateProgramWithSource(c, 1, new[]{@}, new[]{n}); } }"
    },
    "an unknown function": {"a.c": main("keep(src);")},
    "a function pointer": {"a.c": main("(*keep)(src);")},
    "a stated length": {"a.c": main("size_t n = 75;\n" + create("&n"))},
    "a length in a list": {"a.c": main("size_t sizes[] = {5 * 15};\n" + create("sizes"))},
    "a length in a header": {"a.c": main("size_t n = N;\n" + create("&n")), "a.h": "#define N 75\n"},
    "an unknown length": {"a.c": main("size_t n = LENGTH;\n" + create("&n"))},
    "a length that is passed on": {
        "a.c": main("build(0, src, 75);", POINTER + helper(create("&n", "text"), "const char *text, size_t n"))
    },
    "a string of a stated length": {"a.cpp": main("std::string text(src, 75);")},
    "a view of a stated length": {"a.cpp": "auto text = std::string_view(@, 75);"},
    "a pair": {"a.cpp": main("cl::Program::Sources all;\nall.push_back({src, 75});")},
    "an asserted size": {"a.cpp": "const char src[] = @;\nstatic_assert(sizeof(src) == 76);"},
    "an offset": {"a.c": main("src[70] = '2';", "char src[] = @;\n")},
    "an array in Rust": {"a.rs": "const SRC: &[u8; 75] = b@;"},
    "a slice in Rust": {"a.rs": "fn main() { let s = @; let mut b = [0u8; 75]; b.copy_from_slice(s.as_bytes()); }"},
    "a copy in Go": {"a.go": "func main() {\nsrc := @\nvar b [80]byte\ncopy(b[:], src)\n}\n"},
    "a length in Java": {
        "A.java": "class A { String s = @; void f() { clCreateProgramWithSource(c, 1, new String[]{s}, "
        "new long[]{75}, null); } }"
    },
    "a slice in Python": {"a.py": "src = @\ncl.Program(context, src[:75])\n"},
    "a buffer in Python": {"a.py": "import ctypes\nsrc = @\nkept = ctypes.create_string_buffer(src.encode(), 80)\n"},
}
ANY_LENGTH = {
    "a pointer": {"a.c": main(CREATE)},
    "a local pointer": {"a.c": main(POINTER + CREATE, "void f(char *src) { strcpy(all, src); }\n")},
    "an array without a size": {
        "a.c": main("const char *p = src;\nsize_t n = sizeof(src) - 1;\n" + create("&n", "p"), "char src[] = @;\n")
    },
    "a cast": {"a.c": main("p = clCreateProgramWithSource(c, 1, (const char **)&src, 0, &e);\nrun(p, 1024);")},
    "a measured length": {"a.c": main("size_t sizes[1] = {strlen(src)};\n" + create("sizes"))},
    "a list of strings": {
        "a.c": main("clCreateProgramWithSource(c, 2, all, NULL, &e);", 'const char *all[2] = {"", @};\n')
    },
    "a macro": {"a.h": POINTER + "#define SOURCE src\n", "b.c": main(create("0", "SOURCE"), '#include "a.h"\n')},
    "a stringified argument": {"a.c": main(CREATE, f"{STRINGIFY}const char *src = TEXT({KERNEL});\n")},
    "an included string": {"a.cl": f'R"({KERNEL})"', "b.cpp": main(CREATE, 'const char *src =\n#include "a.cl"\n;')},
    "a function of the project": {
        "a.c": main('if (!src) return 1;\nprintf("%s", src);\nbuild(0, src, strlen(src));'),
        "b.c": helper("return " + create("&n", "text"), "const char *text, size_t n"),
    },
    "another program's name": {"a.c": main(CREATE), "b.c": main("strcpy(argv[0], src);", 'char *src = "";\n')},
    "a standard string": {
        "a.cpp": main(
            "std::string text = @;\nconst char *src = text.c_str();\nsize_t n = text.size();\n" + create("&n"), ""
        )
    },
    "the C++ bindings": {
        "a.cpp": main(
            "std::string text(src);\ncl::Program::Sources all;\nall.push_back({text.c_str(), text.length()});\n"
            "cl::Program::Sources one(1, std::make_pair(src, strlen(src)));\ncl::Program program(context, all);"
        )
    },
    "a stream": {"a.cpp": main("std::stringstream out;\nout << 256 << @;\ncl::Program(context, out.str());", "")},
    "Python": {"a.py": "src = @\nprogram = make(context, src % 256, 1024)\nprogram.a(queue, (1024,), None)\n"},
    "a table in Python": {"a.py": "n = 256\nall: dict[int, str] = {n: @}\ncl.Program(context, all[n])\n"},
    "Rust": {"a.rs": "fn main() { let s = @; let q = ProQue::builder().src(s).dims(1 << 20).build(); }"},
    "Java": {
        "A.java": "class A { String s = @; void f() { clCreateProgramWithSource(c, 1, new String[]{s}, null); } }"
    },
    "Go": {"a.go": "var src = @\nfunc main() {\np, e := context.CreateProgramWithSource([]string{src})\n}\n"},
}


def with_kernel(files):
    return {name: text.replace("@", f'"{KERNEL}"') for name, text in files.items()}


@pytest.mark.parametrize("files", MAY_DEPEND.values(), ids=MAY_DEPEND)
def test_a_string_whose_length_may_matter_is_not_lengthened(project, files):
    project.write(files := with_kernel(files))
    (found,) = project.report("--fix")["diagnostics"]
    assert {name: project.read(name) for name in files} == files
    assert found["fixes"]
    assert "the host may depend on the length of the string" in found["fix_declined"]


@pytest.mark.parametrize("files", ANY_LENGTH.values(), ids=ANY_LENGTH)
def test_a_string_of_any_length_is_fixed(project, files):
    project.write(with_kernel(files))
    report = project.report("--fix")
    assert [each["fix_declined"] for each in report["diagnostics"]] == []
    assert report["summary"]["fixed"] == 1


@pytest.mark.parametrize("room", [8, 9])
@pytest.mark.parametrize(
    ("name", "form", "limit"),
    [("a.c", 'const char *src = "%s%s";', 16_380), ("A.java", 'class A { String src = "%s" + "%s"; }', 65_534)],
)
def test_a_string_stays_within_its_compiler_s_limit(project, name, form, limit, room):
    project.write({name: form % (KERNEL, " " * (limit - len(KERNEL) - room))})
    assert project.report("--fix")["summary"]["fixed"] == (room >= len("__global "))


def file_reader(size, name="k.cl"):
    return main(
        f'char text[{size}];\nfread(text, 1, sizeof text, fopen("kernels/{name}", "r"));', '#include "size.h"\n'
    )


@pytest.mark.parametrize(
    ("host", "fits"),
    [
        *((file_reader(size), False) for size in ("1024", "0x400u", "4 * 256", "1 << 10", "LIMIT")),
        *((file_reader(size), True) for size in ("2048", "1024 * 1024", "1 << 20")),
        (file_reader("1024", "task.cl"), True),
    ],
)
def test_a_kernel_file_is_not_made_longer_than_the_buffer_that_it_is_read_into(project, host, fits):
    header = "#define LIMIT 1024\n" if "LIMIT" in host else ""
    project.write({"kernels/k.cl": KERNEL.ljust(1020), "host.c": host, "size.h": header})
    reasons = [found["fix_declined"] for found in project.report("--fix")["diagnostics"]]
    assert reasons == ([] if fits else ["the file may no longer fit the host's buffer, at host.c:4"])
    assert (len(project.read("kernels/k.cl")) > 1024) == fits
