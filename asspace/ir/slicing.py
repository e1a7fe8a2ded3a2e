"""Makes a function's routine from its typed tree, for every language.

Arithmetic on floating-point numbers and vectors is reduced to what it depends on.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Final, Literal

from asspace.ir import routines as r
from asspace.ir import tree, undeclared
from asspace.ir.graph import BuildConstant, Fence, Havoc, Static
from asspace.ir.launch import HostVariable
from asspace.ir.quotients import in_integers
from asspace.ir.routine_builder import OPAQUE, RoutineBuilder, form_of, is_literal, mix
from asspace.ir.routine_calls import CallSlicer
from asspace.ir.routines import Code, Routine
from asspace.ir.signedness import is_unsigned
from asspace.model.diagnostics import Span
from asspace.model.integers import COMPARISONS
from asspace.model.spaces import LOCAL, PRIVATE
from asspace.model.types import ARRAY, CONST, FLOAT, INTEGER, POINTER, VECTOR, VOID, Type

_COMPONENTS: Final = {
    **{name: index for names in ("xyzw", "rgba") for index, name in enumerate(names)},
    **{f"{prefix}{index:{digits}}": index for index in range(16) for prefix in "sS" for digits in "xX"},
}
_SIGN_MATTERS: Final = frozenset({"<", ">", "<=", ">=", "/", "%", ">>", "min", "max"})


def routine_of(function: tree.FunctionTree, callee: Callable[[str], Routine | None]) -> Routine:
    if not function.concerns_group:
        return Routine(function.name)
    builder = RoutineBuilder(function.layouts)
    routine = _Slicer(function, callee, builder).routine()
    if builder.exchanged:  # The loads that belong to a compare-and-exchange come before it.
        return _Slicer(function, callee, RoutineBuilder(function.layouts, builder.exchanged)).routine()
    return routine


def closed_code(expression: tree.Expr, function: tree.FunctionTree) -> Code:
    """Translates one of the expressions in the facts of a function's launch."""
    return _Slicer(function, lambda _: None, RoutineBuilder(function.layouts)).value(expression)


class _Slicer:
    def __init__(
        self, function: tree.FunctionTree, callee: Callable[[str], Routine | None], builder: RoutineBuilder
    ) -> None:
        self._function, self._callee, self._builder = function, callee, builder
        self._statements = self._called_weight = 0
        self._called: dict[str, None] = {}
        self._subscripted: set[int] = set()
        self._other_uses = Counter[int]()
        """How often each variable is used other than as the pointer of a load."""
        self._span: Span | None = None
        """The span of the first variable or call since this was reset, which stands for the place of a condition."""

    @property
    def _calls(self) -> CallSlicer:
        """Keeping it would make a cycle, which holds the whole tree until the next collection."""
        return CallSlicer(self._builder, self.value, self._callee)

    def routine(self) -> Routine:
        function, builder = self._function, self._builder
        for local in function.parameters:
            builder.slot(local)
        body: list[Code] = []
        outline: list[int] = []
        effects = 0
        for statement in function.statements:
            builder.effects = 0
            body += self._block([statement])
            outline += [builder.effects] * (len(body) - len(outline))
            effects |= builder.effects
        return Routine(
            function.name,
            tuple([self._formal(slot, local) for slot, local in enumerate(function.parameters, 1)]),
            tuple(body),
            effects & ~r.JUMPS,
            len(builder.slots),
            tuple(builder.buffers),
            self._statements + self._called_weight,
            function.extent if function.extent.file else function.span,
            tuple(outline),
            tuple(self._called),
            frozenset(builder.outliving),
        )

    def _call(self, key: str, arguments: Sequence[tree.Actual], span: Span) -> r.Invoke:
        self._span = self._span or span
        callee, self._called[key] = self._callee(key), None
        given = tuple([self.value(argument.value) for argument in arguments])
        self._builder.add(callee.effects if callee else r.HIDES | r.STORES)
        if callee and callee.effects & r.EXCHANGES:
            self._builder.exchanged += given[:1]
        self._called_weight += callee.weight if callee else 0
        return r.Invoke(key, given, span)

    def _formal(self, slot: int, local: tree.Local) -> r.Formal:
        form = "pointer" if slot in self._subscripted else form_of(local.type)
        is_only_read = local.type.kind == POINTER and (local.type.pointee.quals & CONST or not self._other_uses[slot])
        return r.Formal(local.name, form, local.span, bool(is_only_read) or local.type.kind == VECTOR)

    # Statements

    def _block(self, statements: Iterable[tree.Stmt]) -> tuple[Code, ...]:
        found: list[Code] = []
        for node in statements:
            self._statements += type(node) is not tree.BoundaryStmt
            match node:
                case tree.AssignExpr():
                    found.append(self._assign(node._replace(is_postfix=False) if node.is_postfix else node))
                case tree.BoundaryStmt(span):
                    found += [r.Boundary(span)] if self._function.kernel else []
                case tree.SavedExpr(inner):
                    found.append(self._builder.set(self._builder.slot(id(node)), self.value(inner)))
                case tree.IfStmt(branches, otherwise):
                    found.append(self._if(branches, otherwise))
                case tree.LoopStmt():
                    found += self._block(node.start)
                    found.append(self._loop(node))
                case tree.OpaqueCallExpr():
                    found.append(self._calls.opaque(node, is_statement=True))
                case tree.ReturnStmt(value, type_, _):
                    found += [self._builder.set(r.RESULT, self._converted(value, type_)), self._leave(r.RETURNS)]
                case tree.JumpStmt("nowhere"):
                    pass  # A trap ends the whole launch, so it parts no work-items.
                case tree.JumpStmt(tree.LabelStmt(label)):
                    found.append(self._leave(str(label)))
                case tree.JumpStmt(target):
                    found.append(self._leave(r.BREAKS if target == "break" else r.CONTINUES))
                case tree.SwitchStmt():
                    found += self._switch(node)
                case Fence():
                    found.append(self._builder.fence(node))
                case tree.WaitStmt(scope, name, span, operands, attendance, queue):
                    wait, given = self._builder.wait(scope, name, span), tuple(map(self.value, operands))
                    found.append(wait._replace(operands=given, attendance=attendance, queue=queue))
                case Havoc(values):
                    found += [self._builder.wait("hidden"), r.Forget(None if values is None else ())]
                case tree.LabelStmt(label):
                    found += [r.Arrive(label)] if isinstance(label, str) else []
                case tree.AssumeStmt(test):
                    found.append(r.Assume(self.value(test)))
                case tree.ClaimStmt():
                    pass
                case _:
                    found.append(self.value(node))
        return tuple(found)

    def _leave(self, target: int | str) -> Code:
        self._builder.effects |= r.RETURNS if isinstance(target, str) else target
        return r.Leave(target)

    def _test(self, test: tree.Expr) -> tuple[Code, Span | None]:
        self._span = None
        return self.value(test), self._span

    def _fork(self, test: Code, span: Span | None, arms: Callable[[], tuple[tuple[Code, ...], ...]]) -> Code:
        outer, self._builder.effects = self._builder.effects, 0
        if_true, if_false = arms()
        fork = r.Fork(test, if_true, if_false, self._builder.effects, span)
        self._builder.effects |= outer
        return fork

    def _if(self, branches: Sequence[tuple[tree.Expr, Sequence[tree.Stmt]]], otherwise: Sequence[tree.Stmt]) -> Code:
        if not branches:
            return r.Steps(self._block(otherwise))
        (test, body), *rest = branches

        def arms() -> tuple[tuple[Code, ...], ...]:
            builder, before = self._builder, self._builder.earlier
            if_true = self._block(body)
            builder.earlier, after_first = before, builder.earlier
            if_false = (self._if(rest, otherwise),) if rest else self._block(otherwise)
            builder.earlier |= after_first
            return if_true, if_false

        return self._fork(*self._test(test), arms)

    def _loop(self, node: tree.LoopStmt) -> Code:
        builder, before = self._builder, self._statements
        outer, builder.effects, first_assigned = builder.effects, 0, len(builder.assigned)
        test, span = self._test(node.test)
        first_slot = len(builder.slots)
        steps = (each.expression if type(each) is tree.SavedExpr else each for each in node.step)
        stepped = (each.address for each in steps if type(each) is tree.AssignExpr)
        outer_counters = builder.counters
        builder.counters = outer_counters + [each for each in stepped if type(each) is tree.Local]
        body = self._block(node.body)
        builder.counters = outer_counters
        step = self._block(node.step)
        builder.add(builder.effects)  # The next round follows this one.
        assigned, size = tuple(set(builder.assigned[first_assigned:])), self._statements - before
        kind: Literal["do", "while"] = "do" if node.tests_last else "while"
        loop = r.Repeat(test, body, step, kind, builder.effects, assigned, size, span, builder.end_loop(first_slot))
        builder.effects = outer | builder.effects & ~(r.BREAKS | r.CONTINUES | r.EXCHANGES)
        return loop

    def _switch(self, node: tree.SwitchStmt) -> list[Code]:
        """Each stretch between labels runs if its label or one that falls through to it is chosen."""
        slot = self._builder.temporary()
        chosen = self._builder.set(slot, self.value(node.value))
        tests: dict[object, Code] = {
            label.label: r.Compute("==", (r.Var(slot), self.value(value))) for value, label in node.cases
        }
        if node.default:
            tests[node.default.label] = r.Compute("!", (_any_of(list(tests.values())),))
        starts = [
            (at, each.label)
            for at, each in enumerate(node.body)
            if type(each) is tree.LabelStmt and not isinstance(each.label, str)
        ]
        if {label for _, label in starts} != tests.keys():
            return [self._builder.wait("hidden"), r.Forget(None)]  # A label lies inside another statement.
        outer, self._builder.effects = self._builder.effects, 0
        body: list[Code] = []
        entries: list[Code] = []
        for (start, label), end in zip(starts, [*(at for at, _ in starts[1:]), len(node.body)], strict=False):
            entries.append(tests[label])
            stretch = self._block(node.body[start + 1 : end])
            body.append(r.Fork(_any_of(entries), stretch, (), self._builder.effects, node.span))
            if stretch and type(stretch[-1]) is r.Leave:
                entries = []
        once = r.Repeat(0, tuple(body), (), "switch", self._builder.effects, (), 0, node.span)
        self._builder.effects = outer | self._builder.effects & ~r.BREAKS
        return [chosen, once]

    # Expressions

    def value(self, node: tree.Expr) -> Code:
        if type(node) is tree.ReadExpr:
            return self._read(node)
        if type(node) is tree.OperatorExpr:
            exact = in_integers(node.name, node.operands) if node.name in COMPARISONS else None
            return self.value(exact) if exact else self._operator(node.name, node.operands)
        if isinstance(node, int):
            return node
        match node:
            case tree.OffsetExpr(pointer, elements, element):
                length = pointer.type.length if type(pointer) is tree.ReadExpr and pointer.type.kind == ARRAY else None
                return r.Element(self._pointer(pointer), self.value(elements), self._builder.stride(element), length)
            case tree.BuiltinExpr():
                self._span = self._span or node.at.span()
                exact = in_integers(node.builtin.name, [each.value for each in node.arguments])
                return self.value(exact) if exact else self._calls.builtin(node)
            case tree.SavedExpr():
                return r.Var(self._builder.slot(id(node)))
            case tree.CastExpr():
                return self._cast(node)
            case tree.LogicalExpr(operator, left, right):
                return r.Compute(operator, (self.value(left), self.value(right)))
            case tree.AssignExpr():
                return self._assign(node)
            case tree.Local() | tree.MemberExpr():
                return self._address(node)
        return self._rare(node)

    def _pointer(self, node: tree.Expr) -> Code:
        """An object of unknown type that is subscripted is taken for a pointer."""
        value = self.value(node)
        if type(value) is r.Var and tree.is_presumed(node):
            self._subscripted.add(value.slot)
        return value._replace(form="pointer") if type(value) is r.MemoryUse and tree.is_presumed(node) else value

    def _rare(self, node: tree.Expr) -> Code:
        match node:
            case tree.ConditionalExpr(test, if_true, if_false, _, span):
                slot = self._builder.temporary()
                fork = self._fork(
                    self.value(test),
                    span,
                    lambda: tuple([(self._builder.set(slot, self.value(arm)),) for arm in (if_true, if_false)]),
                )
                return r.Steps((fork, r.Var(slot)))
            case tree.SequenceExpr(statements, value):
                return r.Steps((*self._block(statements), self.value(value)))
            case tree.CallExpr(key, arguments, _, span) if not node.detached:
                return self._call(key, arguments, span)
            case tree.OpaqueCallExpr():
                return self._calls.opaque(node, is_statement=False)
            case tree.AccessExpr():
                return self._calls.access(node)
            case tree.InitListExpr(elements, rest):
                members = tuple([(tuple(path), self.value(value)) for path, value, _ in elements])
                return r.Assemble(members, OPAQUE if rest is None else 0)
            case tree.SpaceCastExpr():
                return self.value(node.pointer)
            case Static():
                return self._builder.buffer(node)
            case BuildConstant(name) if " " in name:
                return r.Undetermined("uniform", name)
            case BuildConstant(name, is_undeclared):
                return undeclared.macro(name) if is_undeclared else r.HostValue(name)
            case tree.UndeclaredName(name) if not self._builder.may_lack_declarations:
                return undeclared.other_name(name)
            case HostVariable(name):
                return r.HostValue(name, is_variable=True)
        return OPAQUE

    def _operator(self, name: str, operands: Sequence[tree.Expr]) -> Code:
        if name.startswith("get_"):
            return self._builder.query(name, self.value(operands[0]) if operands else 0)
        if name.startswith("sizeof"):
            return r.HostValue(name)
        if not operands:
            return r.Undetermined("constant" if name[0] in "0123456789.+-" else "uniform", name) if name else OPAQUE
        values = tuple([self.value(operand) for operand in operands])
        if name == tree.OWN_DATA:
            return r.Mix(values, is_load=True)
        if name == tree.FROM_LANE:
            return r.Compute(name, values)
        if name in ("", ","):
            return r.Steps(values if name else (*values, OPAQUE))
        for operand, value in zip(operands, values, strict=True):
            is_real = type(operand) is tree.ReadExpr and form_of(operand.type) == "real"
            if is_real or type(value) is r.Mix or is_literal(value):
                return mix(values)._replace(compares_reals=name in COMPARISONS and (is_real or is_literal(value)))
        signed_by = operands[:1] if name == ">>" else operands
        return r.Compute(name, values, name in _SIGN_MATTERS and any(map(is_unsigned, signed_by)))

    def _converted(self, node: tree.Expr, type_: Type) -> Code:
        value = self.value(node)
        return value if type(value) is r.Mix or type_.kind not in (INTEGER, FLOAT) else r.Convert(value, form_of(type_))

    def _cast(self, node: tree.CastExpr) -> Code:
        operand, source, target, _ = node
        if target.kind == POINTER and tree.is_presumed(operand):
            return r.Recast(self.value(operand), target.pointee.name)
        if source.kind not in (POINTER, ARRAY):
            return mix((self.value(operand),)) if target.kind == VECTOR else self._converted(operand, target)
        pointer = self.value(operand)
        if target.kind != POINTER:
            return pointer
        old, new = source.pointee, target.pointee
        if self._view(old) == self._view(new) or new.kind == VOID:
            return pointer
        return r.Recast(pointer, self._view(new) or new.name)

    def _view(self, type_: Type) -> str:
        """Names a type whose layout is assumed. Offsets agree only among accesses that assume the same."""
        element = type_.element
        return (
            ""
            if element.kind == VOID or self._builder.layouts.of(element).is_exact
            else f"{element.name}{element.key}?"
        )

    def _address(self, node: tree.Expr) -> Code:
        if type(node) is tree.Local:
            if node.space == LOCAL:
                return self._builder.buffer(node, node.type)
            self._other_uses[slot := self._builder.slot(node)] += 1
            return r.VarAddress(slot)
        return self._member(node) if type(node) is tree.MemberExpr else self.value(node)

    def _member(self, node: tree.MemberExpr) -> Code:
        base, holder, name = self._address(node.base), node.holder, node.name
        if holder.kind == VECTOR:
            size, half = self._builder.stride(holder.pointee), node.type.length or 1
            if name in _COMPONENTS:
                return r.Component(base, _COMPONENTS[name], _COMPONENTS[name] * size)
            swizzle = r.Undetermined("uniform", name) if _is_private(node) else OPAQUE
            return r.Element(base, half * (name == "hi") if name in ("lo", "hi") else swizzle, size)
        layout = self._builder.layouts.of(holder)
        if name not in layout.offsets or (holder.tag == "union" and not layout.is_exact):
            return r.Component(r.Recast(base, f".{name}"), name, 0)
        member = r.Component(base, name, layout.offsets[name])
        return r.Element(member, OPAQUE, 1) if holder.tag == "union" and _is_private(node) else member

    def _read(self, node: tree.ReadExpr) -> Code:
        address, type_, span, may_be_reference = node
        self._span = self._span or span
        if type_.kind == ARRAY:
            return self._array(address, type_)
        if type(address) is tree.Local and address.space != LOCAL:
            self._other_uses[slot := self._builder.slot(address)] += 1
            return r.Var(slot)
        load = self._use("read", address, type_, span)
        place = load.address
        while type(place) is r.Element or type(place) is r.Component:
            place = place[0]
        if type(place) is r.Var:
            self._other_uses[place.slot] -= 1
        return load._replace(may_be_reference=True) if may_be_reference else load

    def _array(self, address: tree.Expr, type_: Type) -> Code:
        builder = self._builder
        whole = builder.buffer(address, type_) if type(address) is Static else self._address(address)
        array = builder.buffer(address, type_) if type(whole) is r.VarAddress and type(address) is tree.Local else whole
        if type(array) is not r.Buffer:
            return r.Decay(whole, builder.stride(type_.pointee))
        builder.effects |= r.SUBSCRIPTS if array.size and array.space != LOCAL else 0
        return whole if whole is array else r.Decay(whole, builder.stride(type_.pointee), array._replace(space=PRIVATE))

    def _use(self, mode: r.AccessMode, address: tree.Expr, type_: Type, span: Span) -> r.MemoryUse:
        return self._builder.use(mode, address, self._address(address), type_, span)

    def _assign(self, node: tree.AssignExpr) -> Code:
        address, type_, source, span, operator, is_postfix = node
        if type(address) is not tree.Local or address.space == LOCAL:
            value = self.value(source)
            if type_.kind == POINTER and operator:
                value = r.Compute("*", (value, self._builder.stride(type_.pointee)))
            use = self._use("write", address, type_, span)._replace(value=value, operator=operator)
            return r.Compute("-" if operator == "+" else "+", (use, value)) if is_postfix else use
        slot = self._builder.slot(address)
        old = tree.ReadExpr(address, type_, span)
        if operator:
            source = tree.binary(operator, old, type_, source, Type(INTEGER))
        assignment = self._builder.set(slot, self._converted(source, type_))
        if not is_postfix:
            return assignment
        kept = self._builder.temporary()
        return r.Steps((r.SetVar(kept, r.Var(slot)), assignment, r.Var(kept)))


def _is_private(address: tree.Expr) -> bool:
    owner = tree.owner_of(address)
    return owner is not None and owner.space != LOCAL


def _any_of(tests: Sequence[Code]) -> Code:
    if len(tests) < 2:
        return tests[0] if tests else 0
    return r.Compute("||", (_any_of(tests[: len(tests) // 2]), _any_of(tests[len(tests) // 2 :])))
