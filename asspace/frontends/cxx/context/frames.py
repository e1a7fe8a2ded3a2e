"""The state of typing one function's body, and the tree that is built meanwhile.

Typing gives each expression an `Operand`. Whatever has a side effect is added to the current statements at once, and
its operand holds a `SavedExpr`. So typing may use a value twice, or not at all, without changing what the code does.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Final

from asspace.frontends.cxx.context.kinds import (
    BRACES,
    DEPENDENT,
    SMART_POINTER,
    UNKNOWN_TYPE,
    Constant,
    Verdict,
    is_dependent,
    owned_element,
)
from asspace.frontends.cxx.context.recovery import OPERAND_SITES, Dependence
from asspace.frontends.cxx.context.scopes import Closure, Instance, LocalVariable, Scope
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.graph import Slot, Static
from asspace.ir.tree import Expr, Stmt
from asspace.model.declarations import Place
from asspace.model.diagnostics import Span
from asspace.model.sites import Site
from asspace.model.spaces import GENERIC, LOCAL, PRIVATE, Space
from asspace.model.tokens import Token
from asspace.model.types import (
    ANYTHING,
    ARRAY,
    CONST,
    FUNCTION,
    POINTER,
    RECORD,
    REFERENCE,
    UNKNOWN,
    Type,
    array_of,
    pointer_to,
)

_PRESUMED_ARRAY: Final = array_of(ANYTHING, None)._replace(unknown_kind=DEPENDENT)
_RECENT: Final = 32
"""How many of the latest statements are searched for an operand."""


class Operand:
    """An expression's type, and its value in the tree: for an lvalue, its address."""

    __slots__ = (
        "casts",
        "constant",
        "designator",
        "is_indirect",
        "is_lvalue",
        "is_merged",
        "is_xvalue",
        "items",
        "node",
        "term",
        "type",
        "variable",
    )

    def __init__(
        self,
        node: Node,
        type_: Type = ANYTHING,
        term: Expr = None,
        *,
        is_lvalue: bool = False,
        is_indirect: bool = False,
        constant: Constant | None = None,
    ) -> None:
        self.node, self.type, self.term, self.is_lvalue, self.constant = node, type_, term, is_lvalue, constant
        self.is_indirect = is_indirect
        """Whether the operand was reached through a pointer or a reference."""
        self.is_xvalue = False
        """Whether the operand has an address but is an rvalue to C++, as a member of a temporary is."""
        self.is_merged = False
        """Whether the operand is a `?:` of two lvalues whose spaces are disjoint, and therefore not an lvalue."""
        self.variable: LocalVariable | None = None
        self.casts: Sequence[tree.SpaceCastExpr] = ()
        """The space casts that may have produced this value."""
        self.items: Sequence[Operand] = ()
        """The elements of a braced list."""
        self.designator: str | None = None
        """The member that this element of a braced list designates; empty for an array or nested designator."""

    def test_for_null(self) -> None:
        """Drops the claims of the casts behind this value: code that tests for null expects that they may fail."""
        for cast in self.casts:
            cast.claim = None


class Frame:
    """The state of typing one body. Without an instance, it only computes types and constants, and reports nothing."""

    def __init__(self, scope: Scope, instance: Instance | None = None) -> None:
        self.scope, self.state, self.instance = scope, scope.state, instance
        self.dialect, self.library = scope.state.dialect, scope.state.library
        self.is_quiet = instance is None or instance.is_quiet
        """Whether sites go unjudged, because another instance reports this code's diagnostics or none are needed."""
        self.place: Place = "function"
        self.outermost: Scope | None = None
        self.memory: Space = PRIVATE
        """The space of automatic variables."""
        self.this: Operand | None = None
        """The object of a member function."""
        self.closure: Closure | None = None
        self.closure_address: Expr = None
        self.closures: list[Closure] = []
        self.undecided_tests = 0
        """The number of enclosing conditions that are compile-time constants of unknown value."""
        self.is_kept: Verdict = True
        """Whether the compiler keeps the current statement, given the constant conditions around it."""
        self.rejections = 0
        """The number of sites that the judge has rejected."""
        self.dependence = Dependence.NONE
        """The dependence of the operands of the current expression."""
        self.has_failed = False
        """Whether the judge has rejected the current expression."""
        self.is_unevaluated = False
        """Whether the current expression is inside `sizeof` or the like."""
        self.converting: Operand | None = None
        """The operand that a constructor is converting implicitly. C++ allows no second such conversion of it."""
        self.is_lost = False
        """Whether a syntax error has left it unclear which block the next statement is in."""

        self.statements: list[Stmt] = []
        self.cases: list[tuple[Expr, tree.LabelStmt]] = []
        self.skipped_cases: Container[Node] = ()
        """The cases of the current `switch` that are not read."""
        self.tuples: dict[LocalVariable, Expr] = {}
        """The values of the variables that hold several numbers and never change, such as SYCL's ids."""
        self.callees: list[str] = []
        self.local: Slot | None = None
        self.casts_integers = False
        self.concerns_group = False
        """Whether the function may write local memory, or waits for its work-group."""
        self.needs_analysis = False
        """Whether the analyses could report something in this function."""

    @property
    def in_kernel(self) -> bool:
        return self.instance is not None and (self.instance.is_device or self.instance.is_launched)

    def evaluate(self, node: Node) -> Operand:
        return self.state.sema.evaluate(self, node)

    def judge(self, site: Site) -> bool:
        if self.is_quiet or (self.dependence >= Dependence.TYPE and isinstance(site, OPERAND_SITES)):
            return True
        is_accepted = self.state.judge(site)
        self.rejections += not is_accepted
        self.has_failed |= not is_accepted
        return is_accepted

    @property
    def is_instantiated(self) -> bool:
        return self.instance is not None and self.instance.is_instantiated

    @cached_property
    def is_pattern(self) -> bool:
        """Whether the frame reads the text of a template, as opposed to an instance."""
        scope = self.instance.scope if self.instance and not self.is_instantiated else None
        while scope and not any(isinstance(each, Type) and is_dependent(each) for each in scope.names.values()):
            scope = scope.parent
        return scope is not None

    def finish_cast(self, *, has_failed: bool) -> None:
        """Ends an expression that names its own type."""
        if has_failed:
            self.dependence = Dependence.DROPPED
        elif self.dependence == Dependence.TYPE or (self.has_failed and self.dependence < Dependence.TYPE):
            self.dependence, self.has_failed = Dependence.VALUE, False

    def recover(self) -> None:
        """Goes on after an error with whatever type the current expression is given."""
        self.dependence, self.has_failed = max(self.dependence, Dependence.VALUE), False

    def finish_expression(self, operand: Operand) -> None:
        """After an error, Clang goes on with a placeholder of no known type, unless it is instantiating."""
        variable = operand.variable
        while variable and variable.captured:
            variable = variable.captured
        own = Dependence.TYPE if is_dependent(operand.type) else variable.dependence if variable else Dependence.NONE
        if self.has_failed:
            is_dropped = self.is_instantiated or operand.node.kind == "subscript_expression"
            own = Dependence.DROPPED if is_dropped else Dependence.TYPE
        elif operand.node.kind == "lambda_expression" and self.is_pattern:
            own = Dependence.TYPE
        self.dependence, self.has_failed = max(self.dependence, own), False
        self.is_quiet |= self.dependence == Dependence.DROPPED and self.is_instantiated

    @contextmanager
    def block(self) -> Iterator[None]:
        outer, self.scope = self.scope, self.scope.inner()
        try:
            yield
        finally:
            self.scope = outer

    @contextmanager
    def undecided(self, applies: bool) -> Iterator[None]:
        self.undecided_tests += applies
        try:
            yield
        finally:
            self.undecided_tests -= applies

    @contextmanager
    def quietly(self) -> Iterator[None]:
        was_quiet, self.is_quiet = self.is_quiet, True
        try:
            yield
        finally:
            self.is_quiet = was_quiet

    def note_use(self, name: str, at: Token) -> None:
        """Records the use of a capture in this lambda, and in each enclosing lambda that captures the same name."""
        closure = self.closure
        while closure and (name in closure.captures or name == "this"):
            closure.uses.setdefault(name, at)
            closure = None if name == "this" and closure.copies_this else closure.enclosing

    # Building the tree

    @contextmanager
    def collect(self, into: list[Stmt] | None = None) -> Iterator[list[Stmt]]:
        """Collects the statements of a branch or a loop in a list of their own."""
        outer, self.statements = self.statements, [] if into is None else into
        try:
            yield self.statements
        finally:
            self.statements = outer

    def save(self, expression: Expr) -> Expr:
        self.statements.append(saved := tree.SavedExpr(expression))
        return saved

    def take(self, value: Expr) -> Expr:
        """Undoes the latest `save`, if it gave this value. The caller puts the expression in the tree."""
        if type(value) is tree.SavedExpr and self.statements and self.statements[-1] is value:
            self.statements.pop()
            return value.expression
        return value

    def tree_type(self, type_: Type) -> Type:
        """In the tree, a reference is a pointer, and a library class is the pointer or number that it wraps."""
        if type_.kind == REFERENCE:
            return pointer_to(self.tree_type(type_.pointee) if type_.pointee.role else type_.pointee)
        if type_.key == SMART_POINTER:
            return pointer_to(owned_element(type_))
        return self.library.representation(type_).qualified(type_.space, type_.quals) if type_.role else type_

    def read(self, operand: Operand, *, may_be_reference: bool = False) -> Expr:
        if not operand.is_lvalue or operand.type.kind == FUNCTION:
            return operand.term
        if isinstance(operand.constant, int) and operand.type.kind != ARRAY:
            return operand.constant
        if type(saved := operand.term) is tree.SavedExpr and type(choice := saved.expression) is tree.ConditionalExpr:
            # A `?:` of two lvalues that is only read chooses between their values, as in C.
            recent = range(len(self.statements))[:-_RECENT:-1]
            position = next((at for at in recent if self.statements[at] is saved), None)
            if position is not None:
                type_ = self.tree_type(operand.type)
                one, other = (_read_of(arm, type_, operand.node.span) for arm in (choice.if_true, choice.if_false))
                value = self.statements[position] = tree.SavedExpr(
                    tree.ConditionalExpr(choice.test, one, other, type_, choice.span)
                )
                return value
        return self.load(operand.term, operand.type, operand.node.span, may_be_reference=may_be_reference)

    def load(self, address: Expr, type_: Type, span: Span, *, may_be_reference: bool = False) -> Expr:
        read = tree.ReadExpr(address, self.tree_type(type_), span, may_be_reference)
        is_private = type(address) is tree.Local and address.space != LOCAL
        return read if is_private or type_.kind == ARRAY else self.save(read)

    def store(self, address: Expr, type_: Type, value: Expr, span: Span) -> None:
        self.statements.append(tree.AssignExpr(address, self.tree_type(type_), value, span))

    def write(self, target: Operand, value: Expr, operator: str = "", *, is_postfix: bool = False) -> Expr:
        if target.variable:
            target.variable.allocation = None
        self.needs_analysis |= target.is_indirect and target.type.kind == POINTER and self.in_kernel
        self.concerns_group |= target.type.space in (LOCAL, GENERIC) or (self.in_kernel and target.is_indirect)
        type_ = self.tree_type(target.type)
        return self.save(tree.AssignExpr(target.term, type_, value, target.node.span, operator, is_postfix))

    def member(self, address: Expr, holder: Type, name: str, type_: Type, span: Span) -> Expr:
        return None if address is None else tree.MemberExpr(address, holder, name, self.tree_type(type_), span)

    def address(self, operand: Operand) -> Expr:
        """Returns an operand's address, putting an rvalue in a temporary.

        A name of unknown type may be a reference, so its address is unknown.
        """
        type_ = operand.type
        if not operand.is_lvalue:
            return None if type_.kind == UNKNOWN else self.temporary(operand.term, type_, operand.node.span)
        if operand.variable:
            operand.variable.allocation = None
        is_template_parameter = type_.unknown_kind == DEPENDENT and type_.name
        is_object = type_.key == SMART_POINTER or (operand.variable and operand.variable.is_object)
        is_known = type_.kind != UNKNOWN or operand.is_indirect or is_template_parameter or is_object
        return operand.term if is_known else None

    def elements_of(self, operand: Operand) -> Expr:
        """The pointer through which an lvalue of unknown type is subscripted. See `tree.is_presumed`.

        A variable or a field of a private object is taken to hold a pointer, and anything else to be an array.
        """
        address, span = operand.term, operand.node.span
        if not operand.is_lvalue or address is None or operand.type.kind != UNKNOWN:
            return None
        root = tree.root_of(address)
        is_field = type(address) is tree.MemberExpr and address.holder.kind == RECORD and type(root) is not Static
        if root.space != LOCAL if type(root) is tree.Local else is_field:
            return tree.ReadExpr(address, ANYTHING, span)
        if type(address) is not tree.OffsetExpr or address.elements == 0:
            return tree.ReadExpr(address, _PRESUMED_ARRAY, span)
        # Other code may index the outer array by whole elements, whose size is not known.
        rows = _as_rows(address, _PRESUMED_ARRAY)
        return rows and tree.ReadExpr(rows, _PRESUMED_ARRAY, span)

    def decayed(self, operand: Operand) -> Expr:
        """An operand of unknown type as a pointer. It may be a class that converts to a pointer into any space."""
        pointer = self.elements_of(operand)
        if pointer is None:
            self.read(operand)
        return pointer and tree.OffsetExpr(pointer, 0, ANYTHING)

    def temporary(self, value: Expr, type_: Type, span: Span) -> tree.Local:
        """Stores a value in a temporary. It has no space, as the known types do not show whether C++ creates one."""
        local = tree.Local("", self.tree_type(type_), span, space="")
        self.store(local, type_, value, span)
        return local

    def claim(self, claim: tree.ClaimStmt) -> None:
        self.needs_analysis = True
        self.statements.append(claim)

    def argument(self, operand: Operand) -> tree.Actual:
        return tree.Actual(self.read(operand), self.tree_type(operand.type), operand.node.span)

    def unknown_arguments(self, operands: Sequence[Operand]) -> list[tree.Actual]:
        """The arguments of an unknown callee, which may take each of them by reference."""
        arguments = []
        for operand in operands:
            type_ = operand.type
            if type_ == BRACES:
                arguments += self.unknown_arguments(operand.items)
            elif operand.is_lvalue and not (type_.quals & CONST or type_.role or type_.kind == ARRAY):
                value = self.read(operand, may_be_reference=True)
                arguments.append(tree.Actual(value, self.tree_type(type_), operand.node.span, operand.term))
                if operand.variable:
                    operand.variable.allocation = None
            else:
                arguments.append(self.argument(operand))
        return arguments

    def forget(self, operands: Sequence[Operand], may_fence: bool = False) -> None:
        """Passes the operands to an opaque call, which may store or modify them."""
        if operands:
            arguments = self.unknown_arguments(operands)
            call = tree.OpaqueCallExpr("any" if may_fence else "plain", arguments, ANYTHING, operands[0].node.span)
            self.statements.append(call)


def _as_rows(element: tree.OffsetExpr, row: Type) -> tree.OffsetExpr | None:
    """An element of a presumed array, once a further subscript shows that it is a row."""
    pointer = element.pointer
    if type(pointer) is not tree.ReadExpr or not tree.is_presumed(pointer):
        return None
    if pointer.type.kind == ARRAY:
        whole, address = _PRESUMED_ARRAY._replace(base=row), pointer.address
        if type(address) is tree.OffsetExpr and address.element.kind == ARRAY:
            address = _as_rows(address, whole)
        pointer = tree.ReadExpr(address, whole, pointer.span)
    return tree.OffsetExpr(pointer, element.elements, row)


def _read_of(arm: Expr, type_: Type, span: Span) -> Expr:
    statements, address = arm if type(arm) is tree.SequenceExpr else ((), arm)
    return with_effects(statements, tree.ReadExpr(address, type_, span))


def with_effects(statements: Sequence[Stmt], value: Expr) -> Expr:
    return tree.SequenceExpr(statements, value) if statements else value


def invalid(node: Node) -> Operand:
    """An operand that depends on an error or on a template argument. Clang does not check its uses."""
    return Operand(node, UNKNOWN_TYPE)
