"""What the instructions of one `asm` statement do. Those that matter are listed in cuda.toml."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.cuda import device, mbarriers, tables, warps
from asspace.frontends.cxx.libraries.terms import apply
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.shapes import location
from asspace.ir import tree
from asspace.ir.graph import Havoc
from asspace.ir.sync import EVERY_COPY, Queue, Transfer
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS, vector_of
from asspace.model.spaces import LOCAL
from asspace.model.types import ANYTHING, Type

_INSTRUCTION: Final = re.compile(
    r"[\s{}]*(?:\w+:\s[\s{]*)*(?:@(?P<negated>!?)(?P<predicate>[%\w]+)\s+)?(?P<opcode>[a-z][\w.:]*)(?P<operands>.*)"
)
_OPERAND: Final = re.compile(r"\[[^]]*\]|\{[^}]*\}|[^,\s][^,]*")
_ROW: Final = 16
"""The size in bytes of a row of `ldmatrix`, which is also the least that a tensor copy moves."""
_SIGNS: Final = {"add": "+", "sub": "-", "mul": "*", "shl": "<<", "shr": ">>", "and": "&", "or": "|", "xor": "^"}
_SIGNS.update(eq="==", ne="!=", lt="<", le="<=", gt=">", ge=">=")
_SPECIAL: Final[dict[str, Expr]] = {
    f"%%{register}.{name}": tree.OperatorExpr(tables.POSITIONS[variable], (axis,))
    for register, variable in (("tid", "threadIdx"), ("ntid", "blockDim"), ("ctaid", "blockIdx"), ("nctaid", "gridDim"))
    for name, axis in device.AXES.items()
}
_OWN_BIT: Final = apply("<<", 1, terms.LANE)
_SPECIAL.update({"%%laneid": terms.LANE, "%%lanemask_eq": _OWN_BIT, "%%lanemask_lt": apply("-", _OWN_BIT, 1)})


class Instruction(NamedTuple):
    opcode: str
    operands: Sequence[str]
    predicate: str
    is_negated: bool


def instructions_in(text: str) -> list[Instruction]:
    """Parses the instructions of an `asm` string. Directives such as `.reg` are left out."""
    matches = filter(None, map(_INSTRUCTION.fullmatch, text.split(";")))
    return [
        Instruction(
            each["opcode"],
            [operand.strip() for operand in _OPERAND.findall(each["operands"])],
            each["predicate"] or "",
            bool(each["negated"]),
        )
        for each in matches
    ]


class Interpreter:
    """Adds the effects of instructions to a frame, and keeps the values of their registers."""

    def __init__(self, frame: Frame, node: Node, inputs: dict[str, tree.Actual]) -> None:
        self._frame, self._node, self._inputs = frame, node, inputs
        self.registers: dict[str, Expr] = _SPECIAL | {name: each.value for name, each in inputs.items()}

    def run(self, instruction: Instruction) -> None:
        frame, (opcode, operands, predicate, is_negated) = self._frame, instruction
        least, action = _ACTIONS.get(tables.matching(tables.PTX, opcode) or "", (0, Interpreter._unknown))
        with frame.collect() as effects:
            result = (action if len(operands) >= least else Interpreter._unknown)(self, opcode, operands)
        test = tree.OperatorExpr("==" if is_negated else "!=", (self.registers.get(predicate), 0))
        frame.statements += [tree.IfStmt([(test, effects)])] if predicate and effects else effects
        if operands and not operands[0].startswith("[") and action not in _WITHOUT_RESULT:
            targets = re.findall(r"[%\w]+", operands[0].replace("_|", ""))
            is_known = len(targets) == 1 and not predicate
            self.registers |= dict.fromkeys(targets, result if is_known else None)

    def _value(self, operand: str) -> Expr:
        """The value of an operand: a register, a number, an address in brackets, or a list in braces."""
        if operand.startswith("["):
            return apply("+", *(self._value(each.strip()) for each in operand[1:-1].partition(",")[0].split("+")))
        if operand.startswith("{"):
            return tree.OperatorExpr("vector", tuple(self._value(each.strip()) for each in operand[1:-1].split(",")))
        if re.fullmatch(r"-?(?:0|[1-9]\d*|0x[\da-fA-F]+)", operand):
            return int(operand, 0)
        return self.registers.get(operand, self.registers.get(f"%{operand}"))

    def _unknown(self, opcode: str, operands: Sequence[str]) -> Expr:
        """Models an unknown instruction as an opaque call, so that only the memory given to it is left undecided."""
        names = re.findall(r"[%\w]+", " ".join(operands))
        known = [name for name in names if self.registers.get(name) is not None]
        if given := [
            self._inputs.get(name) or tree.Actual(self.registers[name], ANYTHING, self._node.span) for name in known
        ]:
            self._frame.statements.append(tree.OpaqueCallExpr("plain", given, ANYTHING, self._node.span))
        return None

    # Registers

    def _move(self, opcode: str, operands: Sequence[str]) -> Expr:
        return self._value(operands[1])

    def _compute(self, opcode: str, operands: Sequence[str]) -> Expr:
        words = opcode.split(".")
        return apply(_SIGNS[words[words[0] == "setp"]], self._value(operands[1]), self._value(operands[2]))

    def _select(self, opcode: str, operands: Sequence[str]) -> Expr:
        one, other, test = map(self._value, operands[1:4])
        return self._frame.save(tree.ConditionalExpr(test, one, other, ANYTHING, self._node.span))

    def _elect(self, opcode: str, operands: Sequence[str]) -> Expr:
        """Models `elect`. The first lane stands for whichever lane is elected."""
        return apply("==", terms.LANE, 0)

    # Shared memory

    def _access(self, opcode: str, operands: Sequence[str]) -> Expr:
        is_load, is_store = opcode.startswith("ld"), opcode.startswith("st")
        address, value = self._value(_address_among(operands)), self._value(operands[-1]) if is_store else None
        access = tree.AccessExpr("read", address, _moved_by(opcode), self._node.span, 1, value)
        access = access if is_load else access._replace(mode="write" if is_store else "atomic write")
        self._frame.concerns_group = True
        return self._frame.save(access)

    def _matrix(self, opcode: str, operands: Sequence[str]) -> Expr:
        """Models `ldmatrix` or `stmatrix`.

        Eight lanes for each matrix give the addresses of its rows, and the warp synchronises to move them.
        """
        frame, node, name, is_load = self._frame, self._node, opcode.partition(".")[0], opcode.startswith("ld")
        matrices = int(count[1]) if (count := re.search(r"\.x(\d)", opcode)) else 4
        address, row = self._value(operands[is_load]), _bytes(_ROW)
        access = tree.AccessExpr("read" if is_load else "write", address, row, node.span, 1, terms.own_data())
        warps.tile_wait(frame, node, name, "sub-group")
        terms.run_if(frame, apply("<", terms.LANE, 8 * matrices), access)
        warps.tile_wait(frame, node, name, "sub-group")
        return None

    def _copy(self, opcode: str, operands: Sequence[str]) -> Expr:
        """Models an asynchronous copy.

        Only the start of a tensor's tile counts, since its extent is in the host's map.
        """
        queue: Queue = "barrier" if "mbarrier" in opcode else "bulk" if ".bulk" in opcode else "copy"
        is_tensor, size = ".tensor" in opcode, self._value(operands[2]) if operands[2:] else None
        transfer = Transfer(queue, is_partial=is_tensor)
        target, source = map(self._value, operands[:2])
        terms.start_copy(self._frame, self._node.span, target, source, _ROW if is_tensor else size, transfer)
        return None

    def _commit(self, opcode: str, operands: Sequence[str]) -> Expr:
        terms.commit_copies(self._frame, self._node.span, "bulk" if ".bulk" in opcode else "copy")
        return None

    def _await(self, opcode: str, operands: Sequence[str]) -> Expr:
        pending = self._value(operands[0]) if operands else EVERY_COPY
        terms.await_copies(self._frame, self._node.span, "bulk" if ".bulk" in opcode else "copy", pending)
        return None

    # Waiting

    def _barrier(self, opcode: str, operands: Sequence[str]) -> Expr:
        """Models a barrier instruction. With a thread count, it is a named barrier of only some warps."""
        if operands[1:]:
            self._frame.concerns_group = True
            wait = tree.WaitStmt("named", opcode, location(self._node).span(), (self._value(operands[0]),))
            self._frame.statements.append(wait)
        elif "aligned" in opcode or not opcode.startswith("barrier"):
            device.wait(self._frame, self._node, opcode, "block")
        else:
            self._signal(opcode, operands)  # Threads may come to different instructions for one barrier.
        return None

    def _warp_barrier(self, opcode: str, operands: Sequence[str]) -> Expr:
        warps.masked_wait(self._frame, self._node, "__syncwarp", "sub-group", self._value(operands[0]))
        return None

    def _exchange(self, opcode: str, operands: Sequence[str]) -> Expr:
        warps.masked_wait(self._frame, self._node, opcode, "exchange", self._value(operands[-1]))
        return None

    def _signal(self, opcode: str, operands: Sequence[str]) -> Expr:
        terms.signal(self._frame, self._node.span)
        return None

    def _set_up(self, opcode: str, operands: Sequence[str]) -> Expr:
        mbarriers.set_up(self._frame, self._node.span, self._value(operands[0]))
        return None

    def _arrive_or_wait(self, opcode: str, operands: Sequence[str]) -> Expr:
        mbarriers.arrive_or_wait(self._frame, self._node.span, self._value(_address_among(operands)))
        return None

    def _leave(self, opcode: str, operands: Sequence[str]) -> Expr:
        self._frame.statements.append(Havoc(()))
        return None


def _address_among(operands: Sequence[str]) -> str:
    return next((each for each in operands if each.startswith("[")), operands[0])


def _bytes(size: int) -> Type:
    return (terms.BYTE if size == 1 else vector_of(terms.BYTE, size)).in_space(LOCAL)


def _moved_by(opcode: str) -> Type:
    """The type that a load or store moves. Four bytes count as an `int`, so that a loaded value can be an index."""
    lanes, bits = re.search(r"\.v(\d)", opcode), re.search(r"\.(?:b|bf|f|s|u)(\d+)(x2)?$", opcode)
    size = (int(lanes[1]) if lanes else 1) * (int(bits[1]) // 8 * (2 if bits[2] else 1) if bits else 4)
    return SCALARS["int"].in_space(LOCAL) if size == 4 else _bytes(size)


_ACTIONS: Final[dict[str, tuple[int, Callable[[Interpreter, str, Sequence[str]], Expr]]]] = {
    "move": (2, Interpreter._move),
    "compute": (3, Interpreter._compute),
    "select": (4, Interpreter._select),
    "elect": (1, Interpreter._elect),
    "access": (2, Interpreter._access),
    "matrix": (2, Interpreter._matrix),
    "copy": (2, Interpreter._copy),
    "commit": (0, Interpreter._commit),
    "await": (0, Interpreter._await),
    "barrier": (0, Interpreter._barrier),
    "warp barrier": (1, Interpreter._warp_barrier),
    "exchange": (2, Interpreter._exchange),
    "signal": (0, Interpreter._signal),
    "set up": (2, Interpreter._set_up),
    "arrive or wait": (2, Interpreter._arrive_or_wait),
    "leave": (0, Interpreter._leave),
}
"""For each behaviour in cuda.toml, the fewest operands that its instructions have, and the method that models it."""
_WITHOUT_RESULT: Final = (Interpreter._await, Interpreter._barrier, Interpreter._warp_barrier)
