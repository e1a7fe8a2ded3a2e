"""Lowers a function's typed tree to its control-flow graph, for every language.

Each expression is walked once for its side effects: stores, accesses through pointers, claims and branches. Its value
is built only where a step needs one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from asspace.ir import tree
from asspace.ir.calls import CallEffects
from asspace.ir.graph import (
    POINTER_TEST,
    Access,
    Body,
    BuildConstant,
    Builder,
    Call,
    Claim,
    Fence,
    Havoc,
    Load,
    Operation,
    Slot,
    Store,
    Value,
)
from asspace.ir.slots import Slots
from asspace.ir.stores import Stores
from asspace.ir.tree import Expr, Stmt
from asspace.ir.values import Values, with_space_of
from asspace.model import spaces
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.integers import COMPARISONS
from asspace.model.spaces import DEFAULT, GENERIC, LOCAL, PRIVATE, SHARED
from asspace.model.types import ARRAY, INTEGER, POINTER, UNKNOWN, VOID, Type


def lower(function: tree.FunctionTree, dialect: Dialect) -> Body:
    """Builds the control-flow graph of a function, without the part that the tree marks as `dispensable`."""
    builder = Builder()
    slots = Slots(function, builder, dialect)
    lowering = _Lowering(function, builder, slots, dialect)
    parameters = tuple([lowering.parameter(local) for local in function.parameters])
    lowering.statements(function.statements if function.concerns_pointers and function.dispensable != "all" else ())
    return Body(
        function.key,
        function.name,
        parameters,
        slots.finish(),
        function.kernel,
        function.inputs,
        function.local,
        function.is_tentative,
        lowering.has_checked_casts,
        function.span,
        function.queried,
        function.extent,
        bool(function.dispensable),
    )


class _Lowering:
    def __init__(self, function: tree.FunctionTree, builder: Builder, slots: Slots, dialect: Dialect) -> None:
        self._function, self._builder, self._slots, self._dialect = function, builder, slots, dialect
        self._values = Values(function, slots)
        self._stores = Stores(builder, slots, self._values)
        self._watched = set(SHARED) if dialect.pointee_space != PRIVATE and not function.dispensable else set()
        """The spaces whose accesses are recorded, since they may go through a checked cast of a generic pointer."""
        if self._watched and not dialect.language.automatic_space:
            # Types do not tell private memory from the rest.
            self._watched |= {DEFAULT, spaces.UNKNOWN}
        self._calls = CallEffects(function, self._values, self._watched)
        self.has_checked_casts = False
        self._labels: dict[object, int] = {}
        self._jumps: dict[str, list[int]] = {"break": [], "continue": [], "nowhere": []}

    def parameter(self, local: tree.Local) -> Slot:
        slot = self._slots.of(local)
        given = Load(slot)
        if (typed := with_space_of(local.type, given, local.name, local.span)) is not given:
            self._slots.defer(slot, lambda: Store(slot, typed, slot.span))
        return slot

    # Statements

    def statements(self, statements: Iterable[Stmt]) -> None:
        for node in statements:
            match node:
                case tree.AssignExpr():
                    self._assign(node)
                case tree.BoundaryStmt() | tree.WaitStmt() | Fence():
                    pass
                case tree.SavedExpr(expression) | tree.AssumeStmt(expression):
                    self._run(expression)
                case tree.CallExpr() | tree.BuiltinExpr() | tree.OpaqueCallExpr():
                    self._call(node, is_statement=True)
                case tree.IfStmt():
                    self._if(node)
                case tree.LoopStmt():
                    self._loop(node)
                case tree.ReturnStmt(value, type_, span):
                    self._run(value)
                    matters = type_.kind in (INTEGER, ARRAY) or self._slots.may_hold_address(type_)
                    self._builder.leave(self._values.of(value) if matters else None, span)
                case tree.JumpStmt(target):
                    self._builder.jump(
                        *(self._jumps[target][-1:] if isinstance(target, str) else [self._label(target)])
                    )
                case tree.LabelStmt():
                    self._builder.enter(self._label(node))
                case tree.SwitchStmt():
                    self._switch(node)
                case tree.ClaimStmt(kind, pointer, allowed, span, label, cause):
                    self._builder.add(Claim(kind, self._values.of(pointer), allowed, span, label, cause))
                case Havoc():
                    self._builder.add(node)
                case _:
                    self._run(node)

    def _label(self, node: tree.LabelStmt) -> int:
        if node.label not in self._labels:
            self._labels[node.label] = self._builder.label()
        return self._labels[node.label]

    def _if(self, node: tree.IfStmt) -> None:
        builder = self._builder
        end = builder.label()
        for position, (test, body) in enumerate(node.branches, 1):
            is_last = position == len(node.branches) and not node.otherwise
            then, otherwise = builder.label(), end if is_last else builder.label()
            self._branch(test, then, otherwise)
            builder.enter(then)
            self.statements(body)
            if not is_last:
                builder.jump(end)
                builder.enter(otherwise)
        self.statements(node.otherwise)
        builder.enter(end)

    def _loop(self, node: tree.LoopStmt) -> None:
        builder = self._builder
        top, body, onward, end = (builder.label() for _ in range(4))
        self.statements(node.start)
        tests_last = node.tests_last or self._runs_at_least_once(node)
        if not tests_last:
            builder.enter(top)
            self._branch(node.test, body, end)
        builder.enter(body)
        self._jumps["break"].append(end)
        self._jumps["continue"].append(onward)
        self.statements(node.body)
        self._jumps["break"].pop()
        self._jumps["continue"].pop()
        builder.enter(onward)
        self.statements(node.step)
        if tests_last:
            self._branch(node.test, body, end)
        else:
            builder.jump(top)
        builder.enter(end)

    def _runs_at_least_once(self, loop: tree.LoopStmt) -> bool:
        """Whether the test of a loop holds for its counter's first value, as in `for (int i = 0; i < 4; ...)`."""
        match loop.start, loop.test:
            case [tree.AssignExpr(counter, _, first, _, "")], tree.OperatorExpr(sign, (tree.ReadExpr(tested), last)):
                if tested is counter and sign in COMPARISONS:
                    start, limit = tree.constant(first), tree.constant(last)
                    return start is not None and limit is not None and bool(COMPARISONS[sign](start, limit))
        return False

    def _switch(self, node: tree.SwitchStmt) -> None:
        builder, end = self._builder, self._builder.label()
        self._run(node.value)
        chosen = builder.slot("", node.span)
        self._stores.keep(chosen, node.value)
        for value, label in node.cases:
            test = Operation("==", (Load(self._slots.need(chosen)), self._values.of(value)))
            builder.branch(test, self._label(label), following := builder.label())
            builder.enter(following)
        builder.jump(self._label(node.default) if node.default else end)
        self._jumps["break"].append(end)
        self.statements(node.body)
        self._jumps["break"].pop()
        builder.enter(end)

    # Expressions with branches

    def _branch(self, test: Expr, if_true: int, if_false: int) -> None:
        match test:
            case tree.LogicalExpr(operator, left, right):
                second = self._builder.label()
                self._branch(left, *((second, if_false) if operator == "&&" else (if_true, second)))
                self._builder.enter(second)
                self._branch(right, if_true, if_false)
            case tree.OperatorExpr("!", (operand,)):
                self._branch(operand, if_false, if_true)
            case tree.SequenceExpr(statements, value):
                self.statements(statements)
                self._branch(value, if_true, if_false)
            case _:
                self._run(test)
                condition = self._values.of(test)
                if condition is None and type(test) is tree.OpaqueCallExpr and _has_pointers(test.arguments):
                    condition = Operation(POINTER_TEST, (test.span.start,))
                self._builder.branch(condition, if_true, if_false)

    def _short_circuit(self, node: tree.LogicalExpr) -> None:
        if _is_plain(node.right):
            self._run(node.left)
            return
        second, end = self._builder.label(), self._builder.label()
        self._branch(node.left, *((second, end) if node.operator == "&&" else (end, second)))
        self._builder.enter(second)
        self._run(node.right)
        self._builder.enter(end)

    def _conditional(self, node: tree.ConditionalExpr) -> None:
        builder, arms = self._builder, (node.if_true, node.if_false)
        result = builder.slot("", node.span) if self._slots.may_hold_address(node.type) else None
        if not result and all(map(_is_plain, arms)):
            self._run(node.test)
            return
        labels, end = (builder.label(), builder.label()), builder.label()
        self._branch(node.test, *labels)
        for label, arm in zip(labels, arms, strict=True):
            builder.enter(label)
            self._run(arm)
            if result:
                self._stores.keep(result, arm)
            builder.jump(end)
        builder.enter(end)
        if result:
            self._values.results[id(node)] = result

    # Other side effects

    def _run(self, node: Expr) -> None:
        match node:
            case None | int() | tree.SavedExpr():
                pass
            case tree.ReadExpr(address, type_, span):
                if type(address) is not tree.Local or address.space == LOCAL:
                    self._locate(address)
                    self._access(address, type_, span)
            case tree.OperatorExpr(_, operands):
                for operand in operands:
                    self._run(operand)
            case tree.OffsetExpr(pointer, elements):
                self._run(pointer)
                self._run(elements)
            case tree.CallExpr() | tree.BuiltinExpr() | tree.OpaqueCallExpr():
                self._call(node, is_statement=False)
            case tree.CastExpr():
                self._cast(node)
            case tree.AssignExpr():
                self._assign(node)
            case _:
                self._run_rare(node)

    def _run_rare(self, node: Expr) -> None:
        match node:
            case tree.LogicalExpr():
                self._short_circuit(node)
            case tree.ConditionalExpr():
                self._conditional(node)
            case tree.SequenceExpr(statements, value):
                self.statements(statements)
                self._run(value)
            case tree.MemberExpr(base):
                self._run(base)
            case tree.Local():
                self._stores.expose(node)
            case tree.InitListExpr():
                slot = self._values.results[id(node)] = self._builder.slot("", node.span)
                self._run_elements(node)
                self._stores.fill(slot, lambda: slot, node)
            case tree.SpaceCastExpr():
                self.has_checked_casts |= node.claim is None
                self._run(node.pointer)
                self.statements([node.claim] if node.claim else [])

    def _locate(self, address: Expr) -> None:
        """Lowers the side effects of an address that is only read or written, and so does not expose its variable."""
        while type(address) is tree.MemberExpr:
            address = address.base
        if type(address) is not tree.Local:
            self._run(address)

    def _access(self, address: Expr, type_: Type, span: Span, *, writes: bool = False) -> None:
        may_decay = type_.kind == ARRAY or (type_.kind == UNKNOWN and type(address) is tree.MemberExpr and not writes)
        if not may_decay and type_.space in self._watched:
            owner = tree.owner_of(address)
            if owner is None and (value := self._values.of(address)) is not None:
                self._builder.add(Access(value, span, writes))

    def _cast(self, node: tree.CastExpr) -> None:
        """A cast to a narrower space, or from an integer, claims to know where the pointer points."""
        operand, source, target, span = node
        self._run(operand)
        if target.kind != POINTER:
            return
        space, holds = target.pointee.space, self._function.holds_pointers
        if source.kind == INTEGER and not isinstance(operand, int) and space not in (DEFAULT, spaces.UNKNOWN):
            self._builder.add(Claim("integer-cast", self._values.of(operand), (space,), span))
        elif source.kind in (POINTER, ARRAY):
            if not self._dialect.can_convert(source.pointee.space, space):
                self._builder.add(Claim("cast", self._values.of(operand), (space,), span))
            if target.pointee.kind != VOID and not holds(target.pointee) and holds(source.pointee):
                self._builder.add(Havoc((self._values.of(operand),)))

    def _call(self, node: tree.Calling, *, is_statement: bool) -> None:
        for argument in node.arguments:
            self._run(argument.value)
        if isinstance(node, tree.CallExpr):
            self._followed_call(node, is_statement)
        elif isinstance(node, tree.OpaqueCallExpr):
            self._builder.steps += self._calls.havoc(node.arguments)
            for _, type_, span, address in node.arguments:
                # A call that gives a value is taken to leave its arguments alone, unless it could take a reference
                # to a pointer and so change its space.
                has_space = type_.kind == POINTER and type_.pointee.space not in (DEFAULT, GENERIC, spaces.UNKNOWN)
                may_change_space = self._dialect.is_cxx and self._function.holds_pointers(type_) and not has_space
                if address is not None and (is_statement or may_change_space):
                    self._stores.store(address, type_, lambda: None, span)
        elif node.builtin.effect:
            self._builder.steps += self._calls.of_builtin(node)
            if node.builtin.effect == "checked cast" and node.builtin.cast_space == PRIVATE:
                self._watched.add(PRIVATE)

    def _followed_call(self, node: tree.CallExpr, is_statement: bool) -> None:
        self._builder.steps += self._calls.of_followed(node)
        result = None
        if not is_statement and node.function.pointee.kind != VOID:
            result = self._values.results[id(node)] = self._builder.slot("", node.span)

        def step() -> Call:
            arguments = tuple([self._values.of(argument.value) for argument in node.arguments])
            return Call(node.callee, arguments, result, node.span, node.detached, node.blames_callee)

        if not node.is_pure:
            self._builder.add(step())
        elif result:
            self._slots.defer(result, step)

    # Assignments

    def _assign(self, node: tree.AssignExpr) -> None:
        address, type_, source, span, operator, _ = node
        values, owner = self._values, tree.owner_of(address)
        if type(source) is tree.InitListExpr and owner and owner.space != LOCAL and not operator:
            self._run_elements(source)
            self._locate(address)
            self._stores.initialize(owner, address, type_, source)
            return
        self._run(source)
        self._locate(address)
        self._access(address, type_, span, writes=True)

        def value() -> Value:
            given = values.of(source)
            return values.combined(operator, values.stored(address, type_, span), type_, given) if operator else given

        self._stores.store(address, type_, value, span)

    def _run_elements(self, node: tree.InitListExpr) -> None:
        for _, value, _ in node.elements:
            if type(value) is tree.InitListExpr:
                self._run_elements(value)
            else:
                self._run(value)


def _has_pointers(arguments: Sequence[tree.Actual]) -> bool:
    return any(argument.type.kind == POINTER for argument in arguments)


def _is_plain(node: Expr) -> bool:
    """Whether an expression is only arithmetic on private variables, and so has no side effect."""
    if type(node) is tree.OperatorExpr:
        return all(map(_is_plain, node.operands))
    if type(node) is tree.ReadExpr:
        return type(node.address) is tree.Local and node.address.space != LOCAL
    return node is None or isinstance(node, int | BuildConstant)
