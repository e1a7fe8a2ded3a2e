"""The conditions that the code promises: `assert`, `__builtin_assume`, `[[assume]]` and `static_assert`."""

from __future__ import annotations

from collections.abc import Iterator

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.syntax.parser import Node, parse_expressions
from asspace.frontends.cxx.syntax.words import closing
from asspace.ir import tree
from asspace.model.types import INTEGER, UNKNOWN


def without_message(test: Node) -> Node:
    """`assert(test && "why")` asserts the test."""
    return test["left"] if _is_conjunction(test) and test["right"].word.endswith('"') else test


def assume(frame: Frame, test: Operand) -> bool:
    """False for a pointer or a class, which says nothing about any integer."""
    if is_number := test.type.kind == INTEGER or (test.type.kind == UNKNOWN and not test.is_lvalue):
        test.test_for_null()
        frame.statements.append(tree.AssumeStmt(frame.read(test)))
    return is_number


def attributed(frame: Frame, statement: Node) -> None:
    """Reads `[[assume(test)]];` or its GNU spelling. The parser was shown only the semicolon."""
    text, first = statement.text, statement.row
    while first and not text.rows[first - 1]:
        first -= 1
    words = [token.value for token in text.tokens[first : statement.row + 1]]
    for at, word in enumerate(words):
        if word.strip("_") == "assume" and words[at + 1] == "(":
            for test in parse_expressions(text.tokens[first + at + 2 : first + closing(words, at + 1)], frame.dialect):
                unevaluated(frame, test)


def unevaluated(frame: Frame, condition: Node) -> None:
    """Assumes each part of a condition that does not run, unless that part is decided or would have to run code."""
    outer, frame.is_unevaluated = frame.is_unevaluated, True
    for part in filter(_only_reads, conjuncts(condition)):
        with frame.quietly(), frame.collect() as statements:
            test = frame.evaluate(part)
            value = frame.read(test)
        if test.constant is None and value is not None:
            frame.statements.append(tree.AssumeStmt(tree.SequenceExpr(statements, value) if statements else value))
    frame.is_unevaluated = outer


def _is_conjunction(node: Node) -> bool:
    return node.kind == "binary_expression" and node["operator"].word in ("&&", "and")


def conjuncts(node: Node) -> Iterator[Node]:
    if node.kind == "parenthesized_expression":
        yield from conjuncts(node.children[0])
    elif _is_conjunction(node):
        yield from (*conjuncts(node["left"]), *conjuncts(node["right"]))
    else:
        yield node


def _only_reads(node: Node) -> bool:
    acts = node.kind in ("call_expression", "assignment_expression", "update_expression", "lambda_expression")
    return not (acts or node.is_broken) and all(map(_only_reads, node.children))
