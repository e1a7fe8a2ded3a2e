"""Statements."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import pairwise
from typing import Final

from asspace.frontends.cxx.context.frames import Frame, Operand, invalid, with_effects
from asspace.frontends.cxx.context.kinds import (
    INT,
    UNKNOWN_TYPE,
    as_value,
)
from asspace.frontends.cxx.context.recovery import Dependence
from asspace.frontends.cxx.context.scopes import LocalVariable
from asspace.frontends.cxx.sema import (
    assumptions,
    conditions,
    conversions,
    invocation,
    lookup,
    names,
    postfix,
    returns,
    typenames,
    variables,
)
from asspace.frontends.cxx.syntax.declared import parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES, is_whole_statement
from asspace.frontends.cxx.syntax.words import is_name, may_assign
from asspace.frontends.cxx.templates import classes
from asspace.ir import tree
from asspace.ir.graph import Havoc
from asspace.ir.tree import Expr, Stmt
from asspace.model.sites import PointerOperation
from asspace.model.types import ARRAY, POINTER, Type

_DECLARATIONS = (
    *("declaration", "alias_declaration", "type_definition", "using_declaration", "namespace_alias_definition"),
    *("struct_specifier", "class_specifier", "union_specifier", "enum_specifier"),
)
_SIMPLE_STATEMENTS = ("expression_statement", "return_statement", "declaration")
_DEAD_END: Final = tree.JumpStmt("nowhere")
_DEFAULT: Final = tree.OperatorExpr("default")


def statement(frame: Frame, node: Node) -> None:
    frame.dependence, frame.has_failed = Dependence.NONE, False
    if node.text.is_broken and not is_whole_statement(node):
        _skip(frame, node)
    else:
        _read(frame, node)


def _read(frame: Frame, node: Node) -> None:
    """A statement that has an error in a template is not checked again in its instances."""
    reader, dropped = _READERS.get(node.kind, _unknown), frame.state.faults.statements
    if dropped and frame.is_instantiated and node.token in dropped:
        with frame.quietly():
            reader(frame, node)
        return
    rejections = frame.rejections
    reader(frame, node)
    if frame.rejections > rejections and frame.is_pattern and node.kind in _SIMPLE_STATEMENTS:
        dropped.add(node.token)


def _skip(frame: Frame, node: Node) -> None:
    """An unparsed statement may change or declare anything. If its braces are unbalanced, what follows is skipped."""
    frame.statements.append(Havoc(None))
    words = node.words
    for before, word in pairwise(words):
        if is_name(word) and (before.isidentifier() or before in ("*", "&", ">", ",")):
            frame.scope.names[word] = LocalVariable(word, UNKNOWN_TYPE, node.span)
    frame.is_lost |= words.count("{") != words.count("}")


def _unknown(frame: Frame, node: Node) -> None:
    """A macro of a missing header with a block after it reads as a function. The block may run any number of times."""
    body = node.get("body")
    if not (body and _is_titled(node, body)):
        frame.statements.append(Havoc(None))
    if body:
        frame.statements.append(tree.LoopStmt(None, _nested(frame, body)))


def _is_titled(macro: Node, body: Node) -> bool:
    """Whether a macro is given only a string, as a test's `SECTION("title")` is, and so changes no variable."""
    arguments = macro.text.tokens[macro.row + 2 : body.row - 1]
    return bool(arguments) and all(token.value.endswith('"') for token in arguments)


def sequence(frame: Frame, node: Node) -> None:
    if node.kind == "try_statement":
        _try(frame, node)
        return
    was_quiet = has_dropped = frame.is_quiet
    for child in node.children:
        if not frame.is_lost:
            if frame.place == "kernel" and node.kind == "compound_statement" and _may_follow_a_statement(child):
                frame.statements.append(tree.BoundaryStmt(child.token.span()))
            if not was_quiet and frame.is_instantiated and child.token in frame.state.faults.declarations:
                was_quiet = frame.is_quiet = True
            statement(frame, child)
            has_dropped, frame.is_quiet = has_dropped or frame.is_quiet, was_quiet
    # Clang instantiates the rest of a block that has an error, but not the rest of the statement around it.
    frame.is_quiet = has_dropped


def _may_follow_a_statement(node: Node) -> bool:
    """Whether another could be written in front of it: not within a macro, or where a jump may lead past it."""
    is_whole = node.text.tokens[node.row - 1].value in (";", "{", "}")
    return is_whole and not node.token.origin and node.kind not in ("case_statement", "labeled_statement")


def _block(frame: Frame, node: Node) -> None:
    with frame.block():
        sequence(frame, node)


def _expression(frame: Frame, node: Node) -> None:
    if not node.children:
        assumptions.attributed(frame, node)
    for child in node.children:
        if _starts_with_type(frame, child) and (declaration := node.as_declaration(child["right"]["arguments"])):
            variables.declaration(frame, declaration)
        elif child.kind == "identifier" and lookup.unqualified(child.word, frame.scope) is None:
            frame.statements.append(Havoc(None))
        elif type(value := frame.evaluate(child).term) is tree.SavedExpr:
            frame.statements += [] if (taken := frame.take(value)) is value else [taken]


def _starts_with_type(frame: Frame, node: Node) -> bool:
    if node.kind != "binary_expression" or node["operator"].kind not in ("*", "&", "&&"):
        return False
    if node["left"].kind not in NAMES or node["right"].kind != "call_expression":
        return False
    meaning = lookup.meaning_of(parts_of(node["left"]), frame.scope)
    return meaning is None or typenames.names_type(meaning)


def _nested(frame: Frame, node: Node) -> list[Stmt]:
    with frame.block(), frame.collect() as statements:
        statement(frame, node)
    return statements


def value_of_block(frame: Frame, node: Node) -> Operand:
    """GNU's statement expression."""
    *before, last = node.children or [node]
    with frame.block():
        for child in before:
            statement(frame, child)
        if last.kind == "expression_statement" and last.children:
            result = frame.evaluate(last.children[0])
            return Operand(node, as_value(result.type), frame.read(result))
        statement(frame, last)
    return Operand(node)


def _condition(frame: Frame, node: Node, *, is_constexpr: bool = False) -> tuple[Operand, Expr]:
    """A condition, with whatever it declares, and its value."""
    with frame.collect() as statements:
        if node.kind == "condition_clause":
            if initializer := node.get("initializer"):
                sequence(frame, initializer)
            node = node["value"]
        frame.dependence = Dependence.NONE
        if node.kind != "declaration":
            operand = frame.evaluate(node)
        elif variable := variables.declaration(frame, node):
            operand = names.variable_operand(frame, node, variable)
        else:
            operand = Operand(node)
        conversions.check_condition(frame, operand)
        value = conditions.truth(frame, operand, is_constexpr=is_constexpr)
    return operand, with_effects(statements, value)


def _if(frame: Frame, node: Node) -> None:
    """A chain of `else if` may be longer than recursion allows."""
    outer = frame.scope, frame.undecided_tests, frame.is_quiet, frame.is_kept
    branches = []
    branch: Node | None = node
    skipped = frame.library.skipped_cases(frame, node, _arms(node)) if node.token.origin else ()
    while branch and branch.kind == "if_statement":
        if branch["condition"].get("initializer") or branch["condition"]["value"].kind == "declaration":
            frame.scope = frame.scope.inner()
        is_constexpr = branch.text.rows[branch.row + 1] == "constexpr"
        test, value = _condition(frame, branch["condition"], is_constexpr=is_constexpr)
        if conditions.is_undecided(frame, test) or (is_constexpr and test.constant is None):
            # The instance may discard this branch, and then Clang checks it only in the template.
            frame.undecided_tests += 1
            frame.is_kept = frame.is_kept and None
            frame.is_quiet |= is_constexpr and frame.instance is not None and frame.instance.is_instantiated
        discards = is_constexpr and isinstance(test.constant, int)
        is_reached, frame.is_kept = frame.is_kept, test.constant != 0 and frame.is_kept
        skipped = skipped if test.constant is None else ()
        branches.append((value, [] if discards and not test.constant else _arm(frame, branch["consequence"], skipped)))
        frame.is_kept = not test.constant and is_reached
        alternative = branch.get("alternative")
        branch = alternative.children[0] if alternative and not (discards and test.constant) else None
    frame.statements.append(tree.IfStmt(branches, _arm(frame, branch, skipped) if branch else ()))
    frame.scope, frame.undecided_tests, frame.is_quiet, frame.is_kept = outer


def _arms(chain: Node) -> list[Node]:
    arms = []
    while chain.kind == "if_statement":
        arms.append(chain["consequence"])
        if not (alternative := chain.get("alternative")):
            return arms
        chain = alternative.children[0]
    return [*arms, chain]


def _arm(frame: Frame, node: Node, skipped: Container[Node]) -> list[Stmt]:
    return [_DEAD_END] if node in skipped else _nested(frame, node)


def _loop(frame: Frame, node: Node) -> None:
    with frame.block():
        with frame.collect() as start:
            if initializer := node.get("initializer"):
                (statement if initializer.kind == "declaration" else Frame.evaluate)(frame, initializer)
        test = _condition(frame, written)[1] if (written := node.get("condition")) else 1
        body = _nested(frame, node["body"])
        with frame.collect() as step:
            if update := node.get("update"):
                frame.evaluate(update)
    loop = tree.LoopStmt(test, body, start, step)
    frame.statements += [*start, *body] if _runs_once(node, loop) else [loop]


def _runs_once(node: Node, loop: tree.LoopStmt) -> bool:
    """Templates over the size of a tile make many loops of one round, and a nest of loops is costly to analyse."""
    match loop.start, loop.test, loop.step:
        case (
            [tree.AssignExpr(tree.Local() as counter, _, int(first))],
            tree.OperatorExpr("<", (tree.ReadExpr(tested), int(end))),
            [tree.SavedExpr(tree.AssignExpr(stepped, _, 1, _, "+"))],
        ) if end == first + 1 and counter is tested is stepped and node["initializer"].kind == "declaration":
            words = node["body"].words
            uses = (around for around in zip(words, words[1:], words[2:], strict=False) if around[1] == counter.name)
            is_changed = any(may_assign(before, after) for before, _, after in uses)
            return not is_changed and {"break", "continue"}.isdisjoint(words)
    return False


def _do(frame: Frame, node: Node) -> None:
    body = _nested(frame, node["body"])
    frame.statements.append(tree.LoopStmt(_condition(frame, node["condition"])[1], body, tests_last=True))


def _range_loop(frame: Frame, node: Node) -> None:
    with frame.block():
        if initializer := node.get("initializer"):
            sequence(frame, initializer)
        range_ = frame.evaluate(node["right"])
        if classes.class_of(range_.type, frame.state):
            range_ = _first_iterator(frame, node, range_)
        if frame.is_instantiated:
            frame.is_quiet |= frame.has_failed or frame.dependence == Dependence.TYPE
        elif frame.has_failed and frame.is_pattern:
            frame.state.faults.statements.add(node.token)
        index, loop = _counted(frame, node, range_.type)
        with frame.collect() as body:
            element = Operand(node, UNKNOWN_TYPE, is_lvalue=True)
            if frame.tree_type(range_.type).kind in (ARRAY, POINTER):
                element = postfix.dereferenced(frame, range_.node, range_, index)
            elif frame.in_kernel and range_.is_lvalue:
                frame.forget([range_])
            variables.declare(frame, node, node["declarator"], element)
            statement(frame, node["body"])
    frame.statements.append(loop._replace(body=body))


def _counted(frame: Frame, node: Node, range_: Type) -> tuple[Operand, tree.LoopStmt]:
    """The index of a range-based loop, and the loop without its body. Only an array's length is known."""
    if not (frame.in_kernel and range_.kind == ARRAY and range_.length):
        return Operand(node), tree.LoopStmt(None, ())
    with frame.collect() as start:
        counter = frame.temporary(0, INT, node.span)
    index = frame.load(counter, INT, node.span)
    step = tree.AssignExpr(counter, INT, 1, node.span, "+")
    return Operand(node, INT, index), tree.LoopStmt(tree.OperatorExpr("<", (index, range_.length)), (), start, [step])


def _first_iterator(frame: Frame, loop: Node, range_: Operand) -> Operand:
    colon = loop.text.tokens[loop["declarator"].last_row + 1]
    first = invocation.implicit_call(frame, range_, "begin", colon)
    if first.type.kind == POINTER and not frame.is_quiet:
        last = invocation.implicit_call(frame, range_, "end", colon).type
        if last.kind == POINTER and not frame.judge(PointerOperation(colon, "!=", first.type, last)):
            return invalid(range_.node)
    return first


def _switch(frame: Frame, node: Node) -> None:
    outer = frame.cases, frame.skipped_cases
    with frame.block(), frame.undecided(True):
        test, value = _condition(frame, node["condition"])
        may_skip = node.token.origin and test.constant is None
        frame.skipped_cases = frame.library.skipped_cases(frame, node, node["body"].children) if may_skip else ()
        frame.cases = []
        body = _nested(frame, node["body"])
    labels, (frame.cases, frame.skipped_cases) = frame.cases, outer
    cases = [(chosen, label) for chosen, label in labels if chosen is not _DEFAULT]
    default = next((label for chosen, label in labels if chosen is _DEFAULT), None)
    frame.statements.append(tree.SwitchStmt(value, cases, default, body, node.token.span()))


def _case(frame: Frame, node: Node) -> None:
    value = node.get("value")
    label = tree.LabelStmt(node)
    frame.cases.append((frame.read(frame.evaluate(value)) if value else _DEFAULT, label))
    frame.statements.append(label)
    if node in frame.skipped_cases:
        frame.statements.append(_DEAD_END)
        return
    for child in node.children[node.word == "case" :]:
        statement(frame, child)


def _labeled(frame: Frame, node: Node) -> None:
    frame.statements.append(tree.LabelStmt(node["label"].word))
    statement(frame, node.children[-1])


def _try(frame: Frame, node: Node) -> None:
    """A handler may start after any part of the body."""
    body = _nested(frame, node["body"])
    handlers = [child["body"] for child in node.children if child.kind == "catch_clause"]
    branches: list[tuple[Expr, list[Stmt]]] = [(None, [Havoc(None), *_nested(frame, handler)]) for handler in handlers]
    frame.statements.append(tree.IfStmt(branches, body))


_READERS: Final[dict[str, Callable[[Frame, Node], object]]] = {
    **dict.fromkeys(_DECLARATIONS, variables.declaration),
    **dict.fromkeys(("compound_statement", "init_statement", "else_clause"), _block),
    **dict.fromkeys(("while_statement", "for_statement"), _loop),
    "static_assert_declaration": conditions.static_assertion,
    "expression_statement": _expression,
    "if_statement": _if,
    "do_statement": _do,
    "for_range_loop": _range_loop,
    "switch_statement": _switch,
    "case_statement": _case,
    "break_statement": lambda frame, _: frame.statements.append(tree.JumpStmt("break")),
    "continue_statement": lambda frame, _: frame.statements.append(tree.JumpStmt("continue")),
    "throw_statement": lambda frame, _: frame.statements.append(_DEAD_END),
    "goto_statement": lambda frame, node: frame.statements.append(tree.JumpStmt(tree.LabelStmt(node["label"].word))),
    "labeled_statement": _labeled,
    "return_statement": returns.statement,
    "try_statement": _try,
}
