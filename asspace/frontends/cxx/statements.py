"""Statements, and the control flow that they make."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import pairwise

from asspace.frontends.cxx import calls, expressions, initialization, lookup, operators, templates, typenames, variables
from asspace.frontends.cxx.frames import Frame, Operand
from asspace.frontends.cxx.kinds import BRACES, DECLTYPE_AUTO, PLACEHOLDER, UNKNOWN_TYPE, contains
from asspace.frontends.cxx.respelling import is_name
from asspace.frontends.cxx.scopes import Variable
from asspace.frontends.cxx.syntax import Node
from asspace.ir.graph import Havoc
from asspace.ir.graph import Value as Term
from asspace.model.types import ARRAY, POINTER, UNKNOWN, Type

_DECLARATIONS = (
    *("declaration", "alias_declaration", "type_definition", "using_declaration", "namespace_alias_definition"),
    *("struct_specifier", "class_specifier", "union_specifier", "enum_specifier"),
)


def statement(frame: Frame, node: Node) -> None:
    if node.text.is_broken and not _is_whole(node):
        _skip(frame, node)
    else:
        _readers().get(node.kind, _unknown)(frame, node)


def _is_whole(node: Node) -> bool:
    """Whether a statement was parsed right, the statements inside it aside. What follows an error may be its rest."""
    before = next((row for row in reversed(node.text.rows[max(0, node.row - 64) : node.row]) if row), "")
    if before not in (";", "{", "}", ")", "(", ":", "else", "do", "try"):
        return False
    inner = [child for child in node.children if child.is_broken] if node.is_broken else None
    is_nesting = node.kind in ("compound_statement", "case_statement")
    return (
        inner is None
        or is_nesting
        or (bool(inner) and all(child.kind.endswith(("_statement", "else_clause")) for child in inner))
    )


def _skip(frame: Frame, node: Node) -> None:
    """It may change anything and declare anything. If its braces do not pair, nothing after it can be placed."""
    frame.builder.add(Havoc(None))
    words = node.words
    for before, word in pairwise(words):
        if is_name(word) and (before.isidentifier() or before in ("*", "&", ">", ",")):
            frame.scope.names[word] = Variable(word, UNKNOWN_TYPE, node.span)
    frame.is_lost |= words.count("{") != words.count("}")


@cache
def _readers() -> dict[str, Callable[[Frame, Node], object]]:
    return {
        **dict.fromkeys(_DECLARATIONS, variables.declaration),
        **dict.fromkeys(("compound_statement", "init_statement", "else_clause"), _block),
        **dict.fromkeys(("while_statement", "for_statement"), _loop),
        "static_assert_declaration": lambda frame, node: None,
        "expression_statement": _expression,
        "if_statement": _if,
        "do_statement": _do,
        "for_range_loop": _range_loop,
        "switch_statement": _switch,
        "case_statement": _case,
        "break_statement": lambda frame, _: frame.builder.jump(*frame.breaks[-1:]),
        "continue_statement": lambda frame, _: frame.builder.jump(*frame.continues[-1:]),
        "throw_statement": lambda frame, _: frame.builder.jump(),
        "goto_statement": lambda frame, node: frame.builder.jump(_label(frame, node)),
        "labeled_statement": _labeled,
        "return_statement": _return,
        "try_statement": _try,
    }


def _unknown(frame: Frame, node: Node) -> None:
    """A macro of a missing header with a block after it reads as a function. The block may run any number of times."""
    frame.builder.add(Havoc(None))
    if body := node.get("body"):
        _repeat(frame, lambda: None, lambda: statement(frame, body), None)


def sequence(frame: Frame, node: Node) -> None:
    if node.kind == "try_statement":
        _try(frame, node)
        return
    for child in node.children:
        if not frame.is_lost:
            statement(frame, child)


def _block(frame: Frame, node: Node) -> None:
    with frame.block():
        sequence(frame, node)


def _expression(frame: Frame, node: Node) -> None:
    for child in node.children:
        if _starts_with_type(frame, child) and (declaration := node.as_declaration(child["right"]["arguments"])):
            variables.declaration(frame, declaration)
        else:
            expressions.evaluate(frame, child)


def _starts_with_type(frame: Frame, node: Node) -> bool:
    if node.kind != "binary_expression" or node["operator"].kind not in ("*", "&", "&&"):
        return False
    if node["left"].kind not in expressions.NAMES or node["right"].kind != "call_expression":
        return False
    meaning, _ = lookup.name_meaning(node["left"], frame.scope)
    return meaning is None or typenames.names_type(meaning)


def condition(frame: Frame, node: Node) -> tuple[Operand, Term]:
    """A condition, with whatever it declares, and its value."""
    if node.kind == "condition_clause":
        if initializer := node.get("initializer"):
            sequence(frame, initializer)
        node = node["value"]
    was_testing, frame.is_testing = frame.is_testing, True
    if node.kind != "declaration":
        operand = expressions.evaluate(frame, node)
    elif variable := variables.declaration(frame, node):
        operand = expressions.variable_operand(frame, node, variable)
    else:
        operand = Operand(node)
    frame.is_testing = was_testing
    return operand, operand.constant if isinstance(operand.constant, int) else frame.read(operand)


def is_in_doubt(frame: Frame, test: Operand) -> bool:
    """Whether a condition names a template's parameter whose argument is not known."""
    if test.constant is not None:
        return False
    meanings = (lookup.local(word, frame.scope) for word in test.node.words if word.isidentifier())
    return any(isinstance(meaning, Type) and meaning.kind == UNKNOWN for meaning in meanings)


def _if(frame: Frame, node: Node) -> None:
    """A chain of `else if` may be longer than recursion allows."""
    builder, outer, doubts = frame.builder, frame.scope, frame.doubts
    was_quiet, end = frame.is_quiet, frame.builder.label()
    branch: Node | None = node
    while branch and branch.kind == "if_statement":
        if branch["condition"].get("initializer") or branch["condition"]["value"].kind == "declaration":
            frame.scope = frame.scope.inner()
        test, term = condition(frame, branch["condition"])
        is_constexpr = branch.text.rows[branch.row + 1] == "constexpr"
        if is_in_doubt(frame, test) or (is_constexpr and test.constant is None):
            frame.doubt(is_discardable=is_constexpr)
        discards = is_constexpr and isinstance(test.constant, int)
        yes, no = builder.label(), builder.label()
        builder.branch(term, yes, no)
        builder.enter(yes)
        if not discards or test.constant:
            with frame.block():
                statement(frame, branch["consequence"])
        builder.jump(end)
        builder.enter(no)
        alternative = branch.get("alternative")
        branch = alternative.children[0] if alternative and not (discards and test.constant) else None
    if branch:
        with frame.block():
            statement(frame, branch)
    builder.enter(end)
    frame.scope, frame.doubts, frame.is_quiet = outer, doubts, was_quiet


def _repeat(frame: Frame, test: Callable[[], Term], body: Callable[[], None], update: Node | None) -> None:
    builder = frame.builder
    top, inside, step, end = (builder.label() for _ in range(4))
    builder.enter(top)
    builder.branch(test(), inside, end)
    builder.enter(inside)
    _loop_body(frame, body, step, end)
    if update:
        expressions.evaluate(frame, update)
    builder.jump(top)
    builder.enter(end)


def _loop_body(frame: Frame, body: Callable[[], None], step: int, end: int) -> None:
    frame.breaks.append(end)
    frame.continues.append(step)
    with frame.block():
        body()
    frame.breaks.pop()
    frame.continues.pop()
    frame.builder.enter(step)


def _loop(frame: Frame, node: Node) -> None:
    with frame.block():
        if initializer := node.get("initializer"):
            (statement if initializer.kind == "declaration" else expressions.evaluate)(frame, initializer)
        test = node.get("condition")
        _repeat(
            frame,
            lambda: condition(frame, test)[1] if test else 1,
            lambda: statement(frame, node["body"]),
            node.get("update"),
        )


def _do(frame: Frame, node: Node) -> None:
    builder = frame.builder
    top, step, end = (builder.label() for _ in range(3))
    builder.enter(top)
    _loop_body(frame, lambda: statement(frame, node["body"]), step, end)
    builder.branch(condition(frame, node["condition"])[1], top, end)
    builder.enter(end)


def _range_loop(frame: Frame, node: Node) -> None:
    def body() -> None:
        is_indexed = range_.type.kind in (ARRAY, POINTER) or range_.type.role == "accessor"
        element = (
            operators.dereferenced(frame, range_.node, range_, Operand(node))
            if is_indexed
            else Operand(node, UNKNOWN_TYPE, is_lvalue=True)
        )
        variables.declare(frame, node, node["declarator"], element)
        statement(frame, node["body"])

    with frame.block():
        if initializer := node.get("initializer"):
            sequence(frame, initializer)
        range_ = expressions.evaluate(frame, node["right"])
        if templates.class_of(range_.type, frame.session):
            range_ = calls.implicit_call(frame, range_, "begin")
        _repeat(frame, lambda: None, body, None)


def _switch(frame: Frame, node: Node) -> None:
    """The jump to the cases stands after them, when their labels are known. It may go to any of them."""
    builder, outer_cases = frame.builder, frame.cases
    choose, end = builder.label(), builder.label()
    with frame.block():
        condition(frame, node["condition"])
        builder.jump(choose)
        cases: list[tuple[Node, int]] = []
        frame.cases = cases
        frame.breaks.append(end)
        with frame.doubting(True):
            statement(frame, node["body"])
        frame.breaks.pop()
    frame.cases = outer_cases
    builder.jump(end)
    builder.enter(choose)
    has_default = any(case.word == "default" for case, _ in cases)
    builder.jump(*(label for _, label in cases), *([] if has_default else [end]))
    builder.enter(end)


def _case(frame: Frame, node: Node) -> None:
    frame.cases.append((node, label := frame.builder.label()))
    frame.builder.enter(label)
    for child in node.children[node.word == "case" :]:
        statement(frame, child)


def _label(frame: Frame, node: Node) -> int:
    return frame.labels.setdefault(node["label"].word, frame.builder.label())


def _labeled(frame: Frame, node: Node) -> None:
    frame.builder.enter(_label(frame, node))
    statement(frame, node.children[-1])


def _try(frame: Frame, node: Node) -> None:
    builder = frame.builder
    handlers = [child for child in node.children if child.kind == "catch_clause"]
    labels, start, end = [builder.label() for _ in handlers], builder.label(), builder.label()
    builder.jump(start, *labels)
    builder.enter(start)
    statement(frame, node["body"])
    for handler, label in zip(handlers, labels, strict=True):
        builder.jump(end)
        builder.enter(label)
        builder.add(Havoc(None))
        statement(frame, handler["body"])
    builder.enter(end)


def _return(frame: Frame, node: Node) -> None:
    instance = frame.instance
    if not node.children or instance is None:
        frame.builder.leave(None, node.span)
        return
    source = expressions.evaluate(frame, node.children[0])
    declared = instance.type.pointee
    if contains(declared, PLACEHOLDER):
        if source.type == BRACES:
            declared = UNKNOWN_TYPE
        elif declared == DECLTYPE_AUTO and source.is_lvalue:
            declared = expressions.declared_type_of(source)
        else:
            declared = templates.replace_auto(declared, source.type, source.is_lvalue, frame.scope)
        is_first = contains(instance.result, PLACEHOLDER)
        instance.result = declared if is_first or instance.result == declared or not frame.doubts else UNKNOWN_TYPE
        if declared == UNKNOWN_TYPE and (source.type == BRACES or instance.type.pointee == DECLTYPE_AUTO):
            source = Operand(source.node)
    value = initialization.converted(frame, source, declared, "return", source.node.token)
    frame.asks_flow |= frame.in_kernel and declared.kind == POINTER
    frame.builder.leave(value, source.node.span)
