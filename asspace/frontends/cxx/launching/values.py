"""The host's integers, sizes and ranges as closed expressions, with the variables replaced by their definitions.

The typed tree does not keep `dim3` objects, and the host's helpers are not instantiated, so this reads the syntax. It
asks the front end what each name means. A value that it cannot work out is an `Opaque`, which becomes a `HostVariable`
once its use shows that it is an integer.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Final, NamedTuple

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import referent
from asspace.frontends.cxx.context.scopes import LocalVariable, Scope
from asspace.frontends.cxx.launching.changes import Changes, member_of
from asspace.frontends.cxx.launching.inlining import Inliner, is_data_member, may_compute
from asspace.frontends.cxx.launching.operations import (
    Composite,
    Moment,
    Opaque,
    Operations,
    Real,
    Value,
    is_dim3,
    is_scalar,
    is_sizes,
)
from asspace.frontends.cxx.sema import casts, lookup, misread_casts, typenames
from asspace.frontends.cxx.syntax.declared import initializer_of, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import parameters
from asspace.frontends.launch_facts import EXTREMA, operation
from asspace.ir.graph import BuildConstant
from asspace.ir.tree import Expr
from asspace.model.arithmetic import BYTES
from asspace.model.integers import CXX_WORDS
from asspace.model.types import CONST, FLOAT, FUNCTION, INTEGER, RECORD, UNKNOWN, Type

AXES: Final = ("x", "y", "z")
_GETTERS: Final = ("size", "numel", "length")


class _Origin(NamedTuple):
    function: Node
    moment: Moment
    initializers: Sequence[Operand] | None
    """The variable's initialisers, or None for a parameter or a static variable that may change."""


class HostValues(Operations):
    """Evaluates the host's expressions in the functions of one section."""

    def __init__(self) -> None:
        super().__init__()
        self._origins: dict[LocalVariable, _Origin] = {}
        self._changes: dict[LocalVariable, Changes] = {}
        self._values: dict[Hashable, Value] = {}
        self._scope: Scope | None = None
        self._inliner = Inliner(self)

    def enter(self, frame: Frame) -> None:
        """Notes the parameters of a function."""
        if frame.instance and (body := frame.instance.declared.body):
            origin = _Origin(frame.instance.declared.node, Moment(frame.scope, body.row), None)
            own = (each for each in frame.scope.names.values() if isinstance(each, LocalVariable))
            self._origins |= dict.fromkeys(own, origin)

    def declare(self, frame: Frame, declaration: Node, variable: LocalVariable, given: Sequence[Operand]) -> None:
        if frame.instance:
            tokens, rows = declaration.text.tokens, range(declaration.row, declaration.last_row + 1)
            own = (at for at in rows if tokens[at].value == variable.name and tokens[at].start == variable.span.start)
            moment = Moment(frame.scope, next(own, declaration.row))
            keeps_its_value = variable.memory is not None and not variable.type.quals & CONST
            self._origins[variable] = _Origin(frame.instance.declared.node, moment, None if keeps_its_value else given)

    def begin_launch(self, scope: Scope) -> None:
        """Starts a launch. The names of unknown integers are given afresh, so that equal launches have equal facts."""
        self._scope, self._inliner = scope, Inliner(self)
        self._names.clear()
        self._values.clear()

    def initializers(self, variable: LocalVariable | None) -> Sequence[Operand]:
        return (self._origins[variable].initializers or ()) if variable in self._origins else ()

    # Expressions

    def of_operand(self, operand: Operand, at: Moment) -> Value:
        """The value of an operand.

        An element of a pack is found by its variable, since its node names the whole pack.
        """
        if isinstance(operand.constant, int):
            return operand.constant
        if operand.variable and operand.variable.name.endswith("]"):
            return self.variable(operand.variable, at.row)
        return self.of(operand.node, at)

    def of(self, node: Node, at: Moment) -> Value:
        of = partial(self.of, at=at)
        if node.kind in ("binary_expression", "cast_expression"):
            node = misread_casts.corrected(Frame(at.scope), node)
        match node.kind:
            case _ if node.is_broken:
                return None
            case "parenthesized_expression" | "condition_clause":
                return of(node.children[0]) if len(node.children) == 1 else None
            case "initializer_list" | "argument_list":
                return Composite(tuple(map(of, node.children)))
            case "number_literal" if "." in node.word:
                whole, _, fraction = node.word.rstrip("fF").partition(".")
                return Real(int(whole)) if whole.isdecimal() and not fraction.strip("0") else None
            case "number_literal" | "true" | "false" | "sizeof_expression":
                return _constant(node, at.scope)
            case "unary_expression":
                return operation(CXX_WORDS.get(node.word, node.word), self.number(of(node["argument"])))
            case "binary_expression":
                sign = node["operator"].word
                return self.binary(CXX_WORDS.get(sign, sign), of(node["left"]), of(node["right"]))
            case "conditional_expression":
                arms = node["condition"], node.get("consequence") or node["condition"], node["alternative"]
                return self.chosen(*map(of, arms))
            case "cast_expression":
                return self.converted(typenames.described(node["type"], at.scope), [of(node["value"])], at)
            case "compound_literal_expression" if node["type"].kind != "type_descriptor":
                given = [of(each) for each in node["value"].children]
                return self.converted(typenames.specified(node["type"], at.scope), given, at)
            case "field_expression" | "subscript_expression":
                return self.selected(node["argument"], member_of(node), at)
            case "call_expression":
                return self._call(node, at)
            case "this":
                return Opaque("this", None)
        return self._name(node, at) if node.kind in NAMES else None

    def selected(self, whole: Node, name: str, at: Moment) -> Value:
        if not name:
            return None
        if variable := self._local(whole, at):
            return self.variable(variable, at.row, name)
        return self.member(self.of(whole, at), name)

    def integer_members(self, whole: Node, type_: Type, at: Moment) -> Iterator[tuple[str, Expr]]:
        """Yields the integer members of a struct variable that its function names, with their values.

        It yields none if the function calls a method of the variable, which may change them.
        """
        variable = self._local(whole, at) if type_.kind == RECORD else None
        if variable not in self._origins:
            return
        words = self._origins[variable].function.words
        uses = [words[row + 2 : row + 4] for row, pair in enumerate(pairwise(words)) if pair == (whole.word, ".")]
        if any(following == "(" for _, following in uses):
            return
        for name in dict.fromkeys(name for name, _ in uses):
            for field, scope in filter(is_data_member, lookup.class_members(type_, name, at.scope.state)):
                if (own := typenames.declared_type(field.node, field.declarator, scope)).kind == INTEGER:
                    yield name, self.number(self.converted(own, [self.selected(whole, name, at)], at))

    def converted(self, type_: Type, given: Sequence[Value], at: Moment) -> Value:
        """The value of an object of a type, given the arguments of its constructor."""
        type_ = referent(type_)
        if len(given) == 1 and isinstance(given[0], Composite) and type_.kind != UNKNOWN:
            if is_sizes(type_) or not given[0].names:
                given = given[0].parts
            else:
                return given[0]
        only = given[0] if len(given) == 1 else None
        if isinstance(only, Opaque) and type_.kind == RECORD and not is_scalar(only.type):
            return only._replace(type=only.type or type_)
        if is_dim3(type_):
            return Composite((*given, 1, 1, 1)[:3], AXES)
        if type_.role in ("range", "nd_range"):
            return Composite(tuple(given))
        if type_.kind == RECORD:
            return self._inliner.constructed(type_, given, at)
        if type_.kind == FLOAT:
            return only if isinstance(only, Real) else Real(self.number(only))
        if type_.kind != INTEGER:
            return only if type_.kind == UNKNOWN else None
        number = self.number(only)
        if type_.name == "bool":
            return operation("!=", number, 0)
        return number if BYTES.get(type_.name, 4) >= 4 or (isinstance(number, int) and 0 <= number < 128) else None

    # Names

    def _local(self, node: Node, at: Moment) -> LocalVariable | None:
        """The local variable that a name means. A scope also holds later declarations, which are skipped."""
        scope: Scope | None = at.scope if node.kind == "identifier" and node.word not in at.bound else None
        while scope:
            if isinstance(found := scope.names.get(node.word), LocalVariable):
                if found not in self._origins or self._origins[found].moment.row < at.row:
                    return found
            elif found is not None:
                return None
            scope = scope.parent
        return None

    def _name(self, node: Node, at: Moment) -> Value:
        if node.kind == "identifier" and node.word in at.bound:
            return at.bound[node.word]
        if variable := self._local(node, at):
            return self.variable(variable, at.row)
        if (value := _constant(node, at.scope)) is not None:
            return value
        meaning, name = lookup.meaning_of(parts_of(node), at.scope), "".join(node.words)
        if not (isinstance(meaning, list) and (declared := meaning[-1].declared).kind == "variable"):
            return Opaque(name, at.row) if meaning is None else None
        scope = meaning[-1].scope
        type_ = typenames.declared_type(declared.node, declared.declarator, scope)
        written = initializer_of(declared.node, declared.declarator)
        if written and type_.quals & CONST and not is_data_member(meaning[-1]) and declared.node not in at.helpers:
            inner = Moment(scope, declared.node.row, {}, (*at.helpers, declared.node))
            if (initial := self.converted(type_, [self.of(written, inner)], inner)) is not None:
                return initial
        is_assigned = declared.name in self._assigned(at)
        return Opaque(name, (meaning[-1], at.row if is_assigned else None), type_)

    def _assigned(self, at: Moment) -> Container[str]:
        """The names that may be assigned in the parsed text that holds a moment's function."""
        scope: Scope | None = at.scope
        while scope:
            for each in scope.names.values():
                if isinstance(each, LocalVariable) and isinstance(frame := each.frame, Frame) and frame.instance:
                    return frame.instance.declared.node.text.assigned
            scope = scope.parent
        return []

    def variable(self, variable: LocalVariable, row: int, member: str = "") -> Value:
        """The value of a variable, or of one of its members, at a row of its function."""
        if isinstance(variable.constant, int):
            return variable.constant
        while variable.captured:
            variable = variable.captured
        type_ = referent(variable.type)
        if variable not in self._origins or type_.kind == FUNCTION:
            return None
        if is_dim3(type_) and not member:
            return Composite(tuple(self.variable(variable, row, axis) for axis in AXES), AXES)
        origin = self._origins[variable]
        change = None if type_.quals & CONST else self._changes_of(variable).latest(row, member)
        key = (variable, change and change.row)
        if (key, member) not in self._values:
            opaque = Opaque(variable.name, key, type_)
            self._values[key, member] = self.member(opaque, member) if member else opaque
            value: Value = None
            if change and change.assignment and change.member in ("", member):
                value = self._assigned_value(variable, change.assignment, change.member)
            elif not change and origin.initializers is not None:
                given = [self.of_operand(each, origin.moment) for each in origin.initializers]
                value = self.converted(type_, given, origin.moment)
            if member and not (change and change.member):
                value = self.member(value, member)
            if value is not None:
                self._values[key, member] = value
        return self._values[key, member]

    def captured(self, capture: LocalVariable, lambda_: Moment) -> Value:
        """The value of a capture where the lambda is written, which may be in a caller of the launching function."""
        launch, self._scope = self._scope, lambda_.scope
        value = self.variable(capture, lambda_.row)
        self._scope = launch
        return value

    def _assigned_value(self, variable: LocalVariable, assignment: Node, member: str) -> Value:
        """The value that an assignment gives a variable or its member.

        An assignment that reaches the launch lies in an enclosing block, so its names are looked up in the launch's
        scope.
        """
        at = Moment(self._scope or self._origins[variable].moment.scope, assignment.row)
        value = self.of(assignment["right"], at)
        if sign := assignment["operator"].word[:-1]:
            value = self.binary(sign, self.variable(variable, assignment.row, member), value)
        return value if member else self.converted(variable.type, [value], at)

    def _changes_of(self, variable: LocalVariable) -> Changes:
        if variable not in self._changes:
            function, moment, given = self._origins[variable]
            by_reference, is_set = partial(_takes_reference, moment.scope), given is None or bool(given)
            self._changes[variable] = Changes(variable.name, function, moment.row, by_reference, is_set=is_set)
        return self._changes[variable]

    # Calls

    def _call(self, node: Node, at: Moment) -> Value:
        function, given = node["function"], [self.of(each, at) for each in node["arguments"].children]
        if function.kind == "field_expression":
            name = function["field"].word
            if name == "get" and len(given) == 1 and isinstance(given[0], int):
                return self.selected(function["argument"], str(given[0]), at)
            if name in _GETTERS and all(isinstance(each, int) for each in given):
                return self.selected(function["argument"], f"{name}({', '.join(map(str, given))})", at)
            return None
        if function.kind == "primitive_type":
            return self.converted(typenames.specified(function, at.scope), given, at)
        if function.kind not in NAMES:
            return None
        last = parts_of(function)[-1]
        if last.name in casts.NAMED_CASTS and last.arguments and last.arguments.children:
            return self.converted(
                at.scope.state.sema.template_argument(last.arguments.children[0], at.scope), given, at
            )
        meaning = lookup.meaning_of(parts_of(function), at.scope)
        if typenames.names_type(meaning) or last.name == "dim3":
            return self.converted(typenames.specified(function, at.scope), given, at)
        if fitting := [each for each in lookup.functions_in(meaning) if may_compute(each, given)]:
            explicit = parameters.arguments_of(last.arguments, at.scope) if last.arguments else ()
            results = [self._inliner.result(each, explicit, given, at) for each in fitting]
            return results[0] if results and all(each == results[0] for each in results) else None
        match last.name, given:
            case name, [one, other] if name in EXTREMA:
                return operation(name, self.number(one), self.number(other))
            case "make_uint3", [_, _, _]:
                return Composite(tuple(given), AXES)
            case "move" | "forward", [only]:
                return only
            case "ceil" | "ceilf", [Real(numerator, denominator)]:
                return operation("/", operation("+", numerator, operation("-", denominator, 1)), denominator)
        return None


def _constant(node: Node, scope: Scope) -> Expr:
    """The value of a constant expression: a number, or a `BuildConstant` named as in a kernel's tree."""
    operand = Frame(scope).evaluate(node)
    if isinstance(operand.constant, int):
        return operand.constant
    if node.kind == "sizeof_expression":
        return BuildConstant("".join(node.words))
    return operand.term if type(operand.term) is BuildConstant else None


def _takes_reference(scope: Scope, call: Node, position: int) -> bool | None:
    """Whether a call may take an argument by non-const reference, or None if the callee is not declared."""
    function = call["function"]
    if function.kind == "primitive_type" or function.word in casts.NAMED_CASTS:
        return False
    if function.kind == "field_expression":
        return False if function["field"].word in ("parallel_for", "submit", "memcpy", "memset", "fill") else None
    meaning = lookup.meaning_of(parts_of(function), scope) if function.kind in NAMES else None
    if not (found := lookup.functions_in(meaning)):
        return False if typenames.names_type(meaning) else None
    taken = (each.words for bound in found for each in bound.declared.parameters[position:][:1])
    return any(("&" in words or "&&" in words) and "const" not in words for words in taken)
