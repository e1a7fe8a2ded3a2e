"""Makes a function's routine from its typed tree, for every language.

Arithmetic on floating-point numbers and vectors is reduced to what it depends on, and private arrays are left out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Final

from asspace.ir import routines as r
from asspace.ir import tree
from asspace.ir.graph import BuildConstant, Fence, Havoc, Static
from asspace.ir.routines import Code, Form, Routine
from asspace.model.arithmetic import BYTES
from asspace.model.builtins import ATOMIC_EFFECTS
from asspace.model.diagnostics import Span
from asspace.model.spaces import CONSTANT, GLOBAL, LOCAL, PRIVATE
from asspace.model.types import ARRAY, ATOMIC, FLOAT, INTEGER, POINTER, RECORD, UNKNOWN, VECTOR, VOLATILE, Type

_OPAQUE: Final = r.Undetermined("opaque")
_DATA: Final = r.Undetermined("data")
_UNIFORM: Final = r.Undetermined("uniform")
_CONSTANT: Final = r.Undetermined("constant")
_NOT_LOCAL: Final = (GLOBAL, CONSTANT, PRIVATE)
_LARGE: Final = 1 << 16
"""Stands for a length or a size that is not known, so that no two elements overlap."""
_COMPONENTS: Final = {"s0": "x", "s1": "y", "s2": "z", "s3": "w", 0: "x", 1: "y", 2: "z", 3: "w"}
_INTEGER_FUNCTIONS: Final = frozenset({"min", "max", "clamp", "mul24", "mad24"})
_TICKETS: Final = ("inc", "add", "add_explicit", "++")


def form_of(type_: Type) -> Form:
    kind = type_.kind
    if kind == INTEGER:
        name = type_.name
        return 1 if name in ("bool", "_Bool") else BYTES.get(name, 4) * (8 if name.startswith("unsigned") else -8)
    if kind == POINTER:
        return "local" if type_.pointee.space == LOCAL else "pointer"
    if kind == FLOAT or (kind == VECTOR and type_.pointee.kind != INTEGER):
        return "real"
    return "record" if kind in (RECORD, VECTOR) else "any"


def routine_of(function: tree.FunctionTree, callee: Callable[[str], Routine | None]) -> Routine:
    if not function.concerns_group:
        return Routine(function.name)
    return _Slicer(function, callee).routine()


class _Slicer:
    def __init__(self, function: tree.FunctionTree, callee: Callable[[str], Routine | None]) -> None:
        self._function, self._callee = function, callee
        self._slots: dict[object, int] = {None: r.RESULT}
        self._exposed: set[int] = set()
        self._buffers: dict[r.LocalBuffer, None] = {}
        self._dimensions: set[int] = set()
        self._effects = 0
        self._assigned: list[int] = []
        self._statements = 0
        self._span: Span | None = None
        """Of the first variable or call since it was reset, which stands for the place of a condition."""

    def routine(self) -> Routine:
        function = self._function
        for local in function.parameters:
            self._slot(local)
        body: list[Code] = []
        tail = effects = 0
        for statement in function.statements:
            self._effects = 0
            body += self._block([statement])
            effects |= self._effects
            if self._effects & (r.WRITES | r.WAITS):
                tail = len(body)
        parameters = tuple([r.Formal(local.name, form_of(local.type), local.span) for local in function.parameters])
        variables = len(self._slots), tuple(sorted(self._exposed))
        return Routine(
            function.name,
            parameters,
            tuple(body),
            effects & ~r.JUMPS,
            *variables,
            tuple(self._buffers),
            frozenset(self._dimensions),
            tail,
        )

    def _slot(self, variable: object) -> int:
        return self._slots.setdefault(variable, len(self._slots))

    def _set(self, slot: int, value: Code, *, declares: bool = False) -> Code:
        self._assigned.append(slot)
        return r.SetVar(slot, value, declares)

    def _temporary(self) -> int:
        return self._slot(object())

    def _size(self, type_: Type) -> int | None:
        kind = type_.kind
        if kind in (INTEGER, FLOAT):
            return BYTES.get(type_.name, 4)
        if kind in (ARRAY, VECTOR):
            size = type_.length and self._size(type_.pointee)
            return size * (4 if kind == VECTOR and type_.length == 3 else type_.length or 0) if size else None
        if kind == RECORD:
            return self._function.record_size(type_)
        return self._size(type_.pointee) if kind == ATOMIC else None

    def _stride(self, type_: Type) -> int:
        if type_.kind == ARRAY:
            return self._stride(type_.pointee) * (type_.length or _LARGE)
        return self._size(type_) or 1

    def _strides(self, type_: Type) -> tuple[int, ...]:
        return (self._stride(type_.pointee), *self._strides(type_.pointee)) if type_.kind == ARRAY else ()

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
                    found.append(self._set(self._slot(id(node)), self._value(inner), declares=True))
                case tree.IfStmt(branches, otherwise):
                    found.append(self._if(branches, otherwise))
                case tree.LoopStmt():
                    found += self._block(node.start)
                    found.append(self._loop(node))
                case tree.OpaqueCallExpr():
                    found.append(self._opaque(node, is_statement=True))
                case tree.ReturnStmt(value, type_, _):
                    found += [self._set(r.RESULT, self._converted(value, type_)), self._leave(r.RETURNS)]
                case tree.JumpStmt(target):
                    found.append(self._leave(r.BREAKS if target == "break" else r.CONTINUES * (target == "continue")))
                case tree.SwitchStmt():
                    found += self._switch(node)
                case Fence(name, _, barrier, span, _, scope):
                    found += [self._wait(r.Wait(scope, name, span))] if barrier else []
                case Havoc(values):
                    found += [self._wait(r.Wait("hidden")), r.Forget(None if values is None else ())]
                case tree.LabelStmt() | tree.ClaimStmt():
                    pass
                case _:
                    found.append(self._value(node))
        return tuple(found)

    def _leave(self, jump: int) -> Code:
        self._effects |= jump or r.HIDES | r.RETURNS
        return r.Leave(jump)

    def _wait(self, wait: r.Wait) -> Code:
        self._effects |= r.WAITS if wait.scope in ("group", "copy") else r.HIDES
        return wait

    def _test(self, test: tree.Expr) -> tuple[Code, Span | None]:
        self._span = None
        return self._value(test), self._span

    def _fork(self, test: Code, span: Span | None, arms: Callable[[], tuple[tuple[Code, ...], ...]]) -> Code:
        outer, self._effects = self._effects, 0
        if_true, if_false = arms()
        fork = r.Fork(test, if_true, if_false, self._effects, span)
        self._effects |= outer
        return fork

    def _if(self, branches: Sequence[tuple[tree.Expr, Sequence[tree.Stmt]]], otherwise: Sequence[tree.Stmt]) -> Code:
        if not branches:
            return r.Steps(self._block(otherwise))
        (test, body), *rest = branches
        return self._fork(
            *self._test(test),
            lambda: (self._block(body), (self._if(rest, otherwise),) if rest else self._block(otherwise)),
        )

    def _loop(self, node: tree.LoopStmt) -> Code:
        outer, self._effects, first, before = self._effects, 0, len(self._assigned), self._statements
        test, span = self._test(node.test)
        body, step = self._block(node.body), self._block(node.step)
        assigned, size = tuple(set(self._assigned[first:])), self._statements - before
        loop = r.Repeat(test, body, step, "do" if node.tests_last else "while", self._effects, assigned, size, span)
        self._effects = outer | self._effects & ~(r.BREAKS | r.CONTINUES)
        return loop

    def _switch(self, node: tree.SwitchStmt) -> list[Code]:
        """Each stretch between labels runs if its label or one that falls through to it is chosen."""
        slot = self._temporary()
        chosen = self._set(slot, self._value(node.value), declares=True)
        tests: dict[object, Code] = {
            label.label: r.Compute("==", (r.Var(slot), self._value(value))) for value, label in node.cases
        }
        if node.default:
            tests[node.default.label] = r.Compute("!", (_any_of(list(tests.values())),))
        starts = [(at, each.label) for at, each in enumerate(node.body) if type(each) is tree.LabelStmt]
        if {label for _, label in starts} != tests.keys():
            return [self._leave(0)]
        outer, self._effects = self._effects, 0
        body: list[Code] = []
        entries: list[Code] = []
        for (start, label), end in zip(starts, [*(at for at, _ in starts[1:]), len(node.body)], strict=False):
            entries.append(tests[label])
            stretch = self._block(node.body[start + 1 : end])
            body.append(r.Fork(_any_of(entries), stretch, (), self._effects, node.span))
            if stretch and type(stretch[-1]) is r.Leave:
                entries = []
        once = r.Repeat(0, tuple(body), (), "switch", self._effects, (), 0, node.span)
        self._effects = outer | self._effects & ~r.BREAKS
        return [chosen, once]

    # Expressions

    def _value(self, node: tree.Expr) -> Code:
        if type(node) is tree.ReadExpr:
            return self._read(node)
        if type(node) is tree.OperatorExpr:
            return self._operator(node.name, node.operands)
        if isinstance(node, int):
            return node
        match node:
            case tree.OffsetExpr(pointer, elements, element):
                length = pointer.type.length if type(pointer) is tree.ReadExpr and pointer.type.kind == ARRAY else None
                return r.Element(self._value(pointer), self._value(elements), self._stride(element), length)
            case tree.BuiltinExpr():
                return self._builtin(node)
            case tree.SavedExpr():
                return r.Var(self._slot(id(node)))
            case tree.CastExpr():
                return self._cast(node)
            case tree.LogicalExpr(operator, left, right):
                return r.Compute(operator, (self._value(left), self._value(right)))
            case tree.AssignExpr():
                return self._assign(node)
            case tree.Local() | tree.MemberExpr():
                if (owner := tree.owner_of(node)) and owner.space != LOCAL:
                    self._exposed.add(self._slot(owner))
                return self._address(node)
        return self._rare(node)

    def _rare(self, node: tree.Expr) -> Code:
        match node:
            case tree.ConditionalExpr(test, if_true, if_false, _, span):
                slot = self._temporary()
                fork = self._fork(
                    self._value(test),
                    span,
                    lambda: tuple([(self._set(slot, self._value(arm)),) for arm in (if_true, if_false)]),
                )
                return r.Steps((r.SetVar(slot, 0, True), fork, r.Var(slot)))
            case tree.SequenceExpr(statements, value):
                return r.Steps((*self._block(statements), self._value(value)))
            case tree.CallExpr(key, arguments, _, span) if not node.detached:
                self._span = self._span or span
                callee = self._callee(key)
                self._effects |= callee.effects if callee else r.HIDES | r.STORES
                return r.Invoke(key, tuple([self._value(argument.value) for argument in arguments]), span)
            case tree.OpaqueCallExpr():
                return self._opaque(node, is_statement=False)
            case tree.InitListExpr(elements):
                names = [_COMPONENTS.get(path[0], str(path[0])) if len(path) == 1 else "" for path, _, _ in elements]
                return r.Assemble(tuple(zip(names, [self._value(each.value) for each in elements], strict=True)))
            case tree.SpaceCastExpr():
                return self._value(node.pointer)
            case Static(space, name, span):
                return self._buffer(r.LocalBuffer(name, span)) if space == LOCAL else span.start % 64 * 8
            case BuildConstant(name):
                return r.HostValue(name) if name.isidentifier() else _UNIFORM
        return _OPAQUE

    def _buffer(self, buffer: r.LocalBuffer) -> Code:
        self._buffers[buffer] = None
        return buffer

    def _query(self, name: str, dimension: tree.Expr) -> Code:
        if name == "get_local_id" and isinstance(dimension, int):
            self._dimensions.add(dimension)
        return r.Query(name, self._value(dimension))

    def _operator(self, name: str, operands: Sequence[tree.Expr]) -> Code:
        if name.startswith("get_"):
            return self._query(name, operands[0] if operands else 0)
        if not operands:
            return _OPAQUE if not name else _CONSTANT if name[0] in "0123456789.+-" else _UNIFORM
        values = tuple([self._value(operand) for operand in operands])
        if name in ("", ","):
            return r.Steps(values if name else (*values, _OPAQUE))
        for operand, value in zip(operands, values, strict=True):
            is_real = type(operand) is tree.ReadExpr and operand.type.kind in (FLOAT, VECTOR)
            if is_real or type(value) is r.Mix or value is _CONSTANT:
                return _mix(values)
        return r.Compute(name, values)

    def _converted(self, node: tree.Expr, type_: Type) -> Code:
        value = self._value(node)
        return value if type(value) is r.Mix or type_.kind not in (INTEGER, FLOAT) else r.Convert(value, form_of(type_))

    def _cast(self, node: tree.CastExpr) -> Code:
        operand, source, target, _ = node
        if source.kind not in (POINTER, ARRAY):
            if target.kind == VECTOR:
                return _mix((self._value(operand),))
            return (
                r.Steps((self._value(operand), _OPAQUE)) if target.kind == POINTER else self._converted(operand, target)
            )
        pointer = self._value(operand)
        if target.kind != POINTER:
            return r.Steps((pointer, _OPAQUE))
        old, new = source.pointee, target.pointee
        is_alike = (old.kind, old.name, old.key) == (new.kind, new.name, new.key) and old.kind not in (ARRAY, UNKNOWN)
        has_sizes = all(self._size(each) or each.name == "void" for each in (old, new))
        return pointer if is_alike or has_sizes else r.Element(pointer, _OPAQUE, 1)

    def _address(self, node: tree.Expr) -> Code:
        if type(node) is tree.Local:
            if node.space == LOCAL:
                return self._buffer(
                    r.LocalBuffer(node.name, node.span, self._size(node.type), self._strides(node.type))
                )
            return r.VarAddress(self._slot(node))
        if type(node) is tree.MemberExpr:
            is_overlaid = node.holder.tag == "union" or (node.holder.kind == VECTOR and node.type.kind == VECTOR)
            base, name = self._address(node.base), _COMPONENTS.get(node.name, node.name)
            return r.Element(base, _OPAQUE, 1) if is_overlaid or not name else r.Component(base, name)
        return self._value(node)

    def _read(self, node: tree.ReadExpr) -> Code:
        address, type_, span = node
        self._span = self._span or span
        if type_.kind == ARRAY:
            return self._address(address)
        if type(address) is tree.Local and address.space != LOCAL:
            return r.Var(self._slot(address))
        return self._use("read", address, type_, span)

    def _use(self, mode: r.AccessMode, address: tree.Expr, type_: Type, span: Span) -> r.MemoryUse:
        owner, is_write = tree.owner_of(address), mode.endswith("write")
        if owner.space == LOCAL if owner else type_.space not in _NOT_LOCAL:
            self._effects |= r.WRITES if is_write else r.READS
        if is_write and owner and owner.space != LOCAL:
            self._assigned.append(self._slot(owner))
        elif is_write and not owner and type_.space not in (GLOBAL, LOCAL):
            self._effects |= r.STORES
        is_local, is_volatile = type_.space == LOCAL, bool(type_.quals & VOLATILE)
        place = self._address(address)
        return r.MemoryUse(mode, place, self._stride(type_), form_of(type_), span, 0, "", is_local, is_volatile)

    def _assign(self, node: tree.AssignExpr) -> Code:
        address, type_, source, span, operator, is_postfix = node
        if type(address) is not tree.Local or address.space == LOCAL:
            value = self._value(source)
            if type_.kind == POINTER and operator:
                value, operator = r.Steps((value, _OPAQUE)), ""
            use = self._use("write", address, type_, span)._replace(value=value, operator=operator)
            return r.Compute("-" if operator == "+" else "+", (use, 1)) if is_postfix else use
        slot = self._slot(address)
        if type_.kind == ARRAY:
            return self._set(slot, r.Steps((self._value(source), _DATA)))
        old = tree.ReadExpr(address, type_, span)
        if operator:
            source = tree.binary(operator, old, type_, source, Type(INTEGER))
        assignment = self._set(slot, self._converted(source, type_), declares=span == address.span and not operator)
        if not is_postfix:
            return assignment
        kept = self._temporary()
        return r.Steps((r.SetVar(kept, r.Var(slot), True), assignment, r.Var(kept)))

    # Calls

    def _builtin(self, node: tree.BuiltinExpr) -> Code:
        builtin, arguments, at, _ = node
        name, effect = builtin.name, builtin.effect
        self._span = self._span or at.span()
        if name.startswith("get_") and not name.startswith(("get_image", "get_fence")):
            return self._query(name, arguments[0].value if arguments else 0)
        if effect in ATOMIC_EFFECTS or effect in ("initialize", "vector load", "vector store"):
            return self._memory_builtin(node)
        if effect == "barrier":
            return self._wait(r.Wait("group", name, at.span()))
        values = tuple([self._value(argument.value) for argument in arguments])
        if effect == "async copy":
            return r.Steps((*values, self._wait(r.Wait("copy", name, at.span())), _UNIFORM))
        if effect == "sub-group" or "sub_group" in name:
            return r.Steps((*values, self._wait(r.Wait("sub-group")), _OPAQUE))
        if builtin.waits:
            result = _DATA if "scan" in name else _UNIFORM
            return r.Steps((*values, self._wait(r.Wait("group", name, at.span())), result))
        if effect == "checked cast" and values:
            return r.Steps((*values, _OPAQUE))
        if effect == "second result":
            self._effects |= r.STORES
            return r.Steps((r.Forget(values), _DATA))
        if name.startswith("read_image"):
            return r.Steps((*[value for value in values if type(value) is not r.Var], _DATA))
        is_integer = all(argument.type.kind in (INTEGER, UNKNOWN) for argument in arguments)
        if is_integer and name in _INTEGER_FUNCTIONS and not any(type(value) is r.Mix for value in values):
            return r.Compute(name, values)
        return _mix(values)

    def _memory_builtin(self, node: tree.BuiltinExpr) -> Code:
        builtin, arguments, _, _ = node
        is_vector = builtin.effect.startswith("vector")
        if len(arguments) <= is_vector or arguments[-is_vector].type.kind not in (POINTER, ARRAY):
            return _OPAQUE
        pointer, type_, span, _ = arguments[-is_vector]
        others = [self._value(each.value) for each in (arguments[:-2] if is_vector else arguments[1:])]
        mode: r.AccessMode
        if builtin.effect in ATOMIC_EFFECTS:
            mode = "atomic read" if builtin.effect == "atomic load" else "atomic write"
        else:
            mode = "read" if builtin.effect == "vector load" else "write"
        use = self._use(mode, tree.OffsetExpr(pointer, 0, type_.pointee), type_.pointee, span)
        if not is_vector:
            is_ticket = mode == "atomic write" and builtin.name.endswith(_TICKETS)
            changed = r.Forget(tuple(others))
            return r.Steps((changed, use._replace(value=_OPAQUE, operator="+" * is_ticket)))
        width = builtin.width
        stride = use.size * (4 if width == 3 and "a_half" in builtin.name else width)
        address = r.Element(use.address, self._value(arguments[-2].value), stride)
        return _mix((use._replace(address=address, value=_mix(others), width=width),))

    def _opaque(self, node: tree.OpaqueCallExpr, *, is_statement: bool) -> Code:
        """An undeclared callee may be a macro, which need not evaluate its arguments and may assign to them."""
        steps: list[Code] = []
        types = [argument.type for argument in node.arguments]
        takes_local = any(each.kind in (POINTER, ARRAY) and each.pointee.space not in _NOT_LOCAL for each in types)
        may_wait = node.callee == "any"
        if node.callee == "undeclared":
            may_wait = is_statement or takes_local or not types or any(each.kind == RECORD for each in types)
        elif node.callee == "too long" and takes_local:
            self._effects |= r.READS
            steps += [
                r.MemoryUse("read", r.Element(self._value(value), _OPAQUE, 1), 1, "any", span)
                for value, type_, span, _ in node.arguments
                if type_.kind in (POINTER, ARRAY) and type_.pointee.space not in _NOT_LOCAL
            ]
        if may_wait:
            steps.append(self._wait(r.Wait("hidden")))
        changed = []
        for value, type_, _, address in node.arguments:
            owner = tree.owner_of(address) if is_statement or node.callee == "any" else None
            if owner and owner.space != LOCAL:
                self._assigned.append(self._slot(owner))
                changed.append(self._address(owner))
            if node.callee != "undeclared" or type_.kind == POINTER or type(value) is not tree.ReadExpr:
                changed.append(self._value(value))
                self._effects |= r.STORES if type_.kind in (POINTER, RECORD) else 0
        result = _DATA if form_of(node.type) == "real" else _OPAQUE
        return r.Steps((*steps, r.Forget(tuple(changed)), *steps[-1:] * may_wait, result))


def _mix(values: Iterable[Code]) -> Code:
    operands: list[Code] = []
    slots: set[int] = set()
    for value in values:
        for part in value.operands if type(value) is r.Mix else (value,):
            if type(part) is r.Var:
                if part.slot not in slots:
                    slots.add(part.slot)
                    operands.append(part)
            elif part is not _CONSTANT and not isinstance(part, int):
                operands.append(part)
    return r.Mix(tuple(operands))


def _any_of(tests: Sequence[Code]) -> Code:
    if len(tests) < 2:
        return tests[0] if tests else 0
    return r.Compute("||", (_any_of(tests[: len(tests) // 2]), _any_of(tests[len(tests) // 2 :])))
