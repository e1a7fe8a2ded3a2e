import pytest

from asspace.model.tokens import Source, whole_expansion
from preprocess.harness import preprocess, words


def places(text, **options):
    return [(token.value, text[token.start : token.end]) for token in preprocess(text, **options).tokens]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_as_people_save_it_has_the_same_tokens_at_their_own_offsets(mark, newline):
    text = mark + "#define A \\\n 1\n/* caf\udce9 */ int x // é\n= A;".replace("\n", newline)
    assert places(text) == [("int", "int"), ("x", "x"), ("=", "="), ("1", "A"), (";", ";")]


def test_a_token_with_a_splice_covers_both_lines():
    assert places("a b\\\nc d\\\n e") == [("a", "a"), ("bc", "b\\\nc"), ("d", "d"), ("e", "e")]


def test_a_body_is_at_the_invocation_and_an_argument_where_it_was_written():
    text = "#define IN(x) -x\n#define OUT(x) IN(x) +\n#define ID(x) x\nOUT(v) ID(OUT(w))"
    assert places(text) == [("-", "OUT"), ("v", "v"), ("+", "OUT"), ("-", "OUT"), ("w", "w"), ("+", "OUT")]


def test_backtrace_names_each_macro_outermost_first():
    text = "#define INNER(x) x \\\n = 0\n#define OUTER INNER(p)\nOUTER"
    notes = preprocess(text).tokens[1].backtrace()
    assert [(note.message, text[note.span.start : note.span.end]) for note in notes] == [
        ("expanded from macro 'OUTER'", "INNER"),
        ("expanded from macro 'INNER'", "="),
    ]


def test_macros_that_no_file_defines_get_no_note():
    tokens = preprocess("#define NONE NULL\nNULL GIVEN NONE", macros=(("GIVEN", "1"),)).tokens
    assert [len(token.backtrace()) for token in tokens] == [0] * 8 + [1] * 7


def test_an_embedded_kernel_has_the_offsets_of_its_host():
    source = Source("/host.py", "#define A b\nint \\\nx = A;", ((0, 100), (12, 200), (20, 300)))
    tokens = preprocess(source).tokens
    assert [(token.value, token.start) for token in tokens] == [
        ("int", 200),
        ("x", 206),
        ("=", 300),
        ("b", 302),
        (";", 303),
    ]
    assert tokens[3].backtrace()[0].span == ("/host.py", 110, 111)


@pytest.mark.parametrize(
    ("use", "text"),
    [
        ("ROM", "ROM"),
        ("ALIAS", "ALIAS"),
        ("SPACE( 1 )", "SPACE( 1 )"),
        ("BEFORE", None),
        ("AFTER", None),
        ("at(1)", None),
    ],
)
def test_whole_expansion(use, text):
    macros = "#define SPACE(n) at(n)\n#define ROM SPACE(1)\n#define ALIAS ROM\n"
    macros += "#define BEFORE const ROM\n#define AFTER ROM const\n"
    run = [token for token in preprocess(macros + use).tokens if token.value != "const"]
    assert whole_expansion(run[0], run[-1]) == text


def test_two_expansions_are_not_one():
    tokens = preprocess("#define A x y\nA A").tokens
    assert whole_expansion(tokens[0], tokens[-1]) is None


def test_a_driver_defines_its_version_and_follows_the_extension_switches():
    probe = "__OPENCL_VERSION__ cl_khr_fp64 cl_khr_fp16 cl_vendor_own"
    assert words(preprocess(probe, "CL2.0", extensions=("-cl_khr_fp64", "+cl_vendor_own"))) == "200 cl_khr_fp64 1 1"
    assert words(preprocess(probe, extensions=("-all", "+cl_khr_fp64"))) == "120 1 cl_khr_fp16 cl_vendor_own"
