"""The host's integers, sizes and ranges as closed expressions, with the variables replaced by their definitions.

The typed tree does not keep `dim3` objects, and the host's helpers are not instantiated, so this reads the syntax. It
asks the front end what each name means. A value that it cannot work out is an `Opaque`, which becomes a `HostVariable`
once its use shows that it is an integer.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Final, NamedTuple, TypeAlias

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import referent
from asspace.frontends.cxx.context.scopes import Bound, LocalVariable, Scope
from asspace.frontends.cxx.launching.changes import Changes, member_of
from asspace.frontends.cxx.sema import casts, lookup, members, misread_casts, typenames
from asspace.frontends.cxx.syntax.declared import CONSTRUCTOR, initializer_of, name_in, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import NAMES
from asspace.frontends.cxx.templates import classes, parameters, signatures
from asspace.frontends.launch_facts import EXTREMA, choice, nodes_of, operation
from asspace.ir.graph import BuildConstant
from asspace.ir.launch import HostVariable
from asspace.ir.tree import Expr
from asspace.model.arithmetic import BYTES
from asspace.model.integers import CXX_WORDS
from asspace.model.types import CONST, FLOAT, FUNCTION, INTEGER, RECORD, UNKNOWN, Type

AXES: Final = ("x", "y", "z")
_GETTERS: Final = ("size", "numel", "length")
_MAX_NODES: Final = 200
_MAX_CALLS: Final = 200
"""Substitution can grow exponentially, so these limit the size of an operand and the helpers expanded for a launch.
Beyond them a value is not known, which stands for every value and so leaves nothing unchecked.
"""


class Opaque(NamedTuple):
    name: str
    identity: Hashable
    type: Type | None = None


class Composite(NamedTuple):
    """A `dim3`, a range, a braced list, or an object with named members."""

    parts: tuple[Value, ...]
    names: tuple[str, ...] = ()


class Real(NamedTuple):
    """A floating-point quotient of two integers, which `ceil` may round."""

    numerator: Expr
    denominator: Expr = 1


Value: TypeAlias = Expr | Opaque | Composite | Real


class Moment(NamedTuple):
    """Where an expression is evaluated. In a helper, `bound` has the values of its parameters and variables."""

    scope: Scope
    row: int
    bound: Mapping[str, Value] = {}
    helpers: tuple[Node, ...] = ()
    """The functions that are being expanded."""


class _Origin(NamedTuple):
    function: Node
    moment: Moment
    initializers: Sequence[Operand] | None
    """None for a parameter."""


class HostValues:
    """Serves the functions of one section."""

    def __init__(self) -> None:
        self._origins: dict[LocalVariable, _Origin] = {}
        self._changes: dict[LocalVariable, Changes] = {}
        self._values: dict[Hashable, Value] = {}
        self._names: dict[tuple[str, Hashable], str] = {}
        self._scope: Scope | None = None
        self._calls = 0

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
        """Names are given afresh in each launch, so that equal launches have equal facts."""
        self._scope, self._calls = scope, 0
        self._names.clear()
        self._values.clear()

    def initializers(self, variable: LocalVariable | None) -> Sequence[Operand]:
        return (self._origins[variable].initializers or ()) if variable in self._origins else ()

    # The uses of a value

    def number(self, value: Value) -> Expr:
        if isinstance(value, Composite):
            return self.number(value.parts[0]) if len(value.parts) == 1 else None
        if isinstance(value, Real):
            return None
        if not isinstance(value, Opaque):
            return None if [*islice(nodes_of(value), _MAX_NODES, _MAX_NODES + 1)] else value
        if value.type and value.type.kind not in (INTEGER, UNKNOWN):
            return None
        if (key := (value.name, value.identity)) not in self._names:
            self._names[key] = value.name + "'" * sum(name == value.name for name, _ in self._names)
        return HostVariable(self._names[key])

    def sizes(self, value: Value, axes: Sequence[str]) -> tuple[Expr, ...]:
        """`axes` names the members of an object that is not known. Without them, it has no sizes."""
        if isinstance(value, Composite):
            return tuple(map(self.number, value.parts))
        if isinstance(value, Opaque) and not _is_scalar(value.type):
            return tuple(self.number(self.member(value, axis)) for axis in axes)
        return (self.number(value),)

    def member(self, whole: Value, name: str) -> Value:
        if isinstance(whole, Opaque):
            return Opaque(f"{whole.name}[{name}]" if name.isdecimal() else f"{whole.name}.{name}", whole.identity)
        if not isinstance(whole, Composite):
            return None
        parts = dict(zip(whole.names, whole.parts, strict=False)) | {str(at): p for at, p in enumerate(whole.parts)}
        return parts.get(name)

    # Expressions

    def of_operand(self, operand: Operand, at: Moment) -> Value:
        """An element of a pack has the node of the pack's name."""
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
                return self._binary(CXX_WORDS.get(sign, sign), of(node["left"]), of(node["right"]))
            case "conditional_expression":
                arms = node["condition"], node.get("consequence") or node["condition"], node["alternative"]
                return self._choice(*map(of, arms))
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

    def _binary(self, sign: str, left: Value, right: Value) -> Value:
        """Ranges work element by element."""
        if isinstance(left, Real) or isinstance(right, Real):
            one, other = (each if isinstance(each, Real) else Real(self.number(each)) for each in (left, right))
            is_quotient = sign == "/" and one.denominator == other.denominator == 1
            return Real(one.numerator, other.numerator) if is_quotient else None
        if not (known := next((each for each in (left, right) if isinstance(each, Composite)), None)):
            are_ranges = any(isinstance(each, Opaque) and _is_sizes(each.type) for each in (left, right))
            return None if are_ranges else operation(sign, self.number(left), self.number(right))
        axes = [str(axis) for axis in range(len(known.parts))]
        sides = [each * len(axes) if len(each := self.sizes(side, axes)) == 1 else each for side in (left, right)]
        if len(sides[0]) != len(sides[1]):
            return None
        return Composite(tuple(operation(sign, *pair) for pair in zip(*sides, strict=True)))

    def _choice(self, test: Value, one: Value, other: Value) -> Value:
        if isinstance(test, int):
            return one if test else other
        if isinstance(one, Composite) and isinstance(other, Composite) and len(one.parts) == len(other.parts):
            return one._replace(parts=tuple(map(partial(self._choice, test), one.parts, other.parts)))
        return one if one == other else choice(self.number(test), self.number(one), self.number(other))

    def converted(self, type_: Type, given: Sequence[Value], at: Moment) -> Value:
        """The value of an object of a type, given the arguments of its constructor."""
        type_ = referent(type_)
        if len(given) == 1 and isinstance(given[0], Composite) and type_.kind != UNKNOWN:
            if _is_sizes(type_) or not given[0].names:
                given = given[0].parts
            else:
                return given[0]
        only = given[0] if len(given) == 1 else None
        if isinstance(only, Opaque) and type_.kind == RECORD and not _is_scalar(only.type):
            return only._replace(type=only.type or type_)
        if _is_dim3(type_):
            return Composite((*given, 1, 1, 1)[:3], AXES)
        if type_.role in ("range", "nd_range"):
            return Composite(tuple(given))
        if type_.kind == RECORD:
            return self._object(type_, given, at)
        if type_.kind == FLOAT:
            return only if isinstance(only, Real) else Real(self.number(only))
        if type_.kind != INTEGER:
            return only if type_.kind == UNKNOWN else None
        number = self.number(only)
        if type_.name == "bool":
            return operation("!=", number, 0)
        return number if BYTES.get(type_.name, 4) >= 4 or (isinstance(number, int) and 0 <= number < 128) else None

    def _object(self, type_: Type, given: Sequence[Value], at: Moment) -> Value:
        """An aggregate, or an object whose constructor only initialises its members."""
        if not (class_ := classes.class_of(type_, at.scope.state)):
            return None
        declared = class_.declared.members
        if not (constructors := declared.get(CONSTRUCTOR)):
            fields = [name for name, each in declared.items() if _is_field(Bound(each[0], class_.scope))]
            return None if class_.bases else Composite(tuple(given), tuple(fields))
        fitting = [each for each in constructors if len(each.parameters) == len(given)]
        if len(fitting) != 1 or not (body := fitting[0].body) or body.children:
            return None
        inner = self._inside(Bound(fitting[0], class_.scope), given, at)
        listed = fitting[0].node.child("field_initializer_list")
        if not (inner and listed):
            return None
        values = tuple(self.of(each.children[-1], inner) for each in listed.children)
        return Composite(values, tuple(each.word for each in listed.children))

    # Names

    def _local(self, node: Node, at: Moment) -> LocalVariable | None:
        """A block's scope also has the variables that were declared after the moment, so those are passed over."""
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
        if written and type_.quals & CONST and not _is_field(meaning[-1]) and declared.node not in at.helpers:
            inner = Moment(scope, declared.node.row, {}, (*at.helpers, declared.node))
            if (initial := self.converted(type_, [self.of(written, inner)], inner)) is not None:
                return initial
        is_assigned = declared.name in self._assigned(at)
        return Opaque(name, (meaning[-1], at.row if is_assigned else None), type_)

    def _assigned(self, at: Moment) -> Container[str]:
        """The names that the text around a moment may assign."""
        scope: Scope | None = at.scope
        while scope:
            for each in scope.names.values():
                if isinstance(each, LocalVariable) and isinstance(frame := each.frame, Frame) and frame.instance:
                    return frame.instance.declared.node.text.assigned
            scope = scope.parent
        return []

    def variable(self, variable: LocalVariable, row: int, member: str = "") -> Value:
        """Its value at a row of its function, or that of one member."""
        if isinstance(variable.constant, int):
            return variable.constant
        while variable.captured:
            variable = variable.captured
        type_ = referent(variable.type)
        if variable not in self._origins or type_.kind == FUNCTION:
            return None
        if _is_dim3(type_) and not member:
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
        """A lambda copies a variable where it is written, which may be in a caller of the function that launches it."""
        launch, self._scope = self._scope, lambda_.scope
        value = self.variable(capture, lambda_.row)
        self._scope = launch
        return value

    def _assigned_value(self, variable: LocalVariable, assignment: Node, member: str) -> Value:
        """An assignment that reaches the launch stands in a block around it, so the launch's scope has its names."""
        at = Moment(self._scope or self._origins[variable].moment.scope, assignment.row)
        value = self.of(assignment["right"], at)
        if sign := assignment["operator"].word[:-1]:
            value = self._binary(sign, self.variable(variable, assignment.row, member), value)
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
        if fitting := [each for each in lookup.functions_in(meaning) if _may_compute(each, given)]:
            explicit = parameters.arguments_of(last.arguments, at.scope) if last.arguments else ()
            results = [self._result(each, explicit, given, at) for each in fitting]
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

    def _inside(self, function: Bound, given: Sequence[Value], at: Moment) -> Moment | None:
        """The start of a function's body. A recursive call is not expanded."""
        declared, scope = function
        bound = {}
        for parameter, value in zip(declared.parameters, given, strict=True):
            if name := name_in(parameter.get("declarator")):
                type_ = typenames.declared_type(parameter, parameter.get("declarator"), scope)
                bound[name.word] = self.converted(type_, [value], at)
        return None if declared.node in at.helpers else Moment(scope, 0, bound, (*at.helpers, declared.node))

    def _result(self, helper: Bound, explicit: Sequence[Type], given: Sequence[Value], at: Moment) -> Value:
        declared, self._calls = helper.declared, self._calls + 1
        if self._calls > _MAX_CALLS:
            return None
        scope = parameters.as_pattern(declared, helper.scope).inner(parameters.explicit_bindings(declared, explicit))
        if declared.node.is_broken or not (inner := self._inside(Bound(declared, scope), given, at)):
            return None
        value = self._returned(declared.node["body"].children, inner)
        specifier = declared.node.get("type")
        return self.converted(typenames.specified(specifier, scope), [value], inner) if specifier else None

    def _returned(self, statements: Sequence[Node], at: Moment) -> Value:
        """A helper may declare variables, assert and branch, but not loop or assign."""
        for position, node in enumerate(statements, 1):
            rest = statements[position:]
            if node.kind == "return_statement" and node.children:
                return self.of(node.children[0], at)
            if node.kind in ("compound_statement", "else_clause"):
                return self._returned([*node.children, *rest], at)
            if node.kind == "if_statement":
                arms = (node["consequence"], node.get("alternative"))
                one, other = (self._returned([arm, *rest] if arm else rest, at) for arm in arms)
                return self._choice(self.of(node["condition"], at), one, other)
            if node.kind == "declaration":
                for declarator in node.every("declarator"):
                    name, written = name_in(declarator), initializer_of(node, declarator)
                    if not (name and written) or name.word in at.bound:
                        return None
                    type_ = typenames.declared_type(node, declarator, at.scope)
                    at = at._replace(bound={**at.bound, name.word: self.converted(type_, [self.of(written, at)], at)})
            elif node.word not in ("assert", "static_assert"):
                return None
        return None


def _constant(node: Node, scope: Scope) -> Expr:
    """A number, or a constant that only the build knows, under the name that it has in a kernel's tree."""
    operand = Frame(scope).evaluate(node)
    if isinstance(operand.constant, int):
        return operand.constant
    if node.kind == "sizeof_expression":
        return BuildConstant("".join(node.words))
    return operand.term if type(operand.term) is BuildConstant else None


def _may_compute(helper: Bound, given: Sequence[Value]) -> bool:
    """Whether a function is defined, and may be the overload for these arguments. Vectors hold no sizes."""
    if not helper.declared.body or len(helper.declared.parameters) != len(given):
        return False
    types = map(referent, signatures.pattern_of(helper).params)
    return all(
        type_.kind == UNKNOWN or (type_.kind == FLOAT) == isinstance(value, Real)
        if type_.kind in (INTEGER, FLOAT, UNKNOWN)
        else _is_sizes(type_)
        for type_, value in zip(types, given, strict=False)
    )


def _takes_reference(scope: Scope, call: Node, position: int) -> bool | None:
    """None if the callee is not declared."""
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


def _is_field(bound: Bound) -> bool:
    return bound.declared.kind == "variable" and members.is_field(bound)


def _is_dim3(type_: Type) -> bool:
    return type_.role == "dim3" or (type_.alias.name if type_.alias else type_.name) in ("dim3", "uint3")


def _is_sizes(type_: Type | None) -> bool:
    return type_ is not None and (_is_dim3(type_) or type_.role == "range")


def _is_scalar(type_: Type | None) -> bool:
    """A type that has a name but no declaration is taken for an integer's, since the classes of sizes are known."""
    return type_ is not None and (type_.kind == INTEGER or (type_.kind == UNKNOWN and type_.name not in ("", "auto")))
