import pytest

from preprocess.harness import causes, preprocess, words


@pytest.mark.parametrize(
    "hole",
    [
        "${T}",
        "float${n}",
        "a${x}_${y}b",
        "${n // 2}",
        '${f({"a": 1})}',
        "%(T)s",
        "v%(n)02d",
        "$T",
        "{{T}}",
        "f{{ n|int }}",
    ],
)
def test_a_placeholder_is_one_token(hole):
    assert [token.value for token in preprocess(f"global {hole} *p;").tokens] == ["global", hole, "*", "p", ";"]


@pytest.mark.parametrize(
    ("code", "tokens"),
    [
        ("S s = {{x}};", "S s = { { x } } ;"),
        ("S s[] = { {{x}}, {{y}} };", "S s [ ] = { { { x } } , { { y } } } ;"),
        ("s = (S){{x}};", "s = ( S ) { { x } } ;"),
        ("if (a) x; else {{y;}}", "if ( a ) x ; else { { y ; } }"),
        ("a %(b) + c %(int)d;", "a % ( b ) + c % ( int ) d ;"),
        ("x = a\n% b;", "x = a % b ;"),
        ("int a<:1:> = <%0%>;", "int a [ 1 ] = { 0 } ;"),
        ('/* {# */ a; printf("{%d}"); b; printf("%%}");', 'a ; printf ( "{%d}" ) ; b ; printf ( "%%}" ) ;'),
        ("// {#\na; // #}", "a ;"),
    ],
)
def test_valid_c_is_no_template(code, tokens):
    result = preprocess(code)
    assert (words(result), result.gaps) == (tokens, [])


@pytest.mark.parametrize(
    "code",
    [
        "a;\n% for i in range(3):\nb${i};\n% endfor\nc;",
        "## a comment\n<%\n  n = 'x'\n%>\na; b${i}; <%doc>text</%doc>c;",
        "a; {% set n = 5 % 2 %}{# don't #}{%- for i in x %}b${i};{% endfor -%} c;",
        "<% n = 1 %>a; b${i}; c;",
    ],
)
def test_loops_comments_and_blocks_are_dropped(code):
    result = preprocess(code)
    assert (words(result), result.gaps) == ("a ; b${i} ; c ;", [])


@pytest.mark.parametrize(
    "region",
    [
        "\n%if x:\n if (p) {\n % if y:\n z;\n % endif\n% else:\n if (q) {\n%endif\n",
        "{% if x %}global{% elif y %}local{% endif %}",
        '<%def name="f()">\nx;\n</%def>',
        "{% include 'other.cl' %}",
        "\n#if ${x} > 1\nglobal\n#else\nlocal\n#endif\n",
        "\n#define N %(n)d\n#if 0\n#elif N\nglobal\n#endif\n",
        "\n#ifdef HAS_${x}\nglobal\n#endif\n",
        "\n#if defined({{x}})\nglobal\n#endif\n{% set x = 1 %}",
    ],
)
def test_an_uncertain_region_is_one_placeholder_and_a_gap(region):
    text = f"a{region}b"
    result = preprocess(text)
    assert (words(result), causes(result)) == ("a ${} b", ["template condition"])
    assert result.tokens[-1].start == len(text) - 1


def test_a_macro_that_an_uncertain_region_defines_is_unknown():
    result = preprocess("#define AS local\n#if ${x}\n#undef AS\n#define AS global\n#endif\nAS int")
    assert words(result) == "$AS int"


def test_pasting_onto_a_placeholder_gives_a_placeholder():
    assert words(preprocess("#define V(t) t##4\nV(${T})")) == "${T}4"
