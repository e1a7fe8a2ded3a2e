"""The flat expression descent builds the trees that stock pycparser builds."""

from hypothesis import given
from hypothesis import strategies as st
from pycparser import c_ast, c_parser

from asspace.dialects import dialect_for
from asspace.frontends.c.syntax.parser import Parser
from asspace.model.tokens import Token

BINARY = "|| && | ^ & == != < > <= >= << >> + - * / %".split()  # noqa: SIM905


def _grow(inner):
    return st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(BINARY), inner),
        st.builds("{} {}".format, st.sampled_from(["-", "+", "!", "~", "*", "&", "sizeof"]), inner),
        st.builds("{} ? {} : {}".format, inner, inner, inner),
        st.builds("( a {} {} )".format, st.sampled_from(["=", "+=", "<<=", ","]), inner),
        st.builds("( {} ) {}".format, inner, st.sampled_from(["", "++", ". m", "-> m", "( )"])),
        st.builds("a [ {} ]".format, inner),
        st.builds("f ( {} , {} )".format, inner, inner),
        st.builds("( ( int ) {} )".format, inner),
    )


def shape(node):
    match node:
        case c_ast.ID() | c_ast.Constant():
            return node.coord.value if isinstance(node.coord, Token) else getattr(node, "name", None) or node.value
        case c_ast.StructRef():
            return (node.type, shape(node.name), getattr(node.field, "name", node.field))
        case c_ast.FuncCall():
            return ("call", shape(node.name), *map(shape, node.args or ()))
        case c_ast.Cast():
            return ("cast", shape(node.expr))
    return (type(node).__name__, getattr(node, "op", ""), *map(shape, node))


@given(st.recursive(st.sampled_from(["a", "b", "1", "2.0f"]), _grow, max_leaves=25))
def test_expressions_have_the_shape_that_pycparser_gives_them(expression):
    text = f"int x = {expression} ;"
    parser = Parser([Token(word, "", 0, 0) for word in text.split()], dialect_for("CL1.2"), lambda name: 0)
    (ours,) = parser.externals()
    assert shape(ours.declarators[0].init) == shape(c_parser.CParser().parse(text).ext[0].init)
