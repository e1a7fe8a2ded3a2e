"""Inline assembly: its operands, and where its addresses must point. `ptx` says what its instructions do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.libraries.cuda import device, ptx, tables
from asspace.frontends.cxx.sema import fragments
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import MARGIN, closing
from asspace.ir.graph import Havoc
from asspace.model.cuda_sites import INTRINSIC
from asspace.model.spaces import Space
from asspace.model.tokens import Token

_ADDRESS = r"\[\s*(?:%(\d+))?"


def statement(frame: Frame, node: Node) -> Operand | None:
    """Models an `asm` statement. It returns None if the operands do not parse."""
    rows = node.text.rows
    after = next((row for row in range(node.row + 1, len(rows)) if rows[row]), len(rows))
    tokens = node.text.tokens[node.row : after]
    words = [token.value for token in tokens] + [""] * MARGIN
    start = words.index("(")
    end = closing(words, start)
    first_colon = next((at for at in range(start, end) if words[at] in (":", "::")), end)
    pieces = words[start + 1 : first_colon]
    text = re.sub(r"//.*?\\n|\\[nt]", " ", "".join(word[1:-1] for word in pieces if word.endswith('"')))
    starts = [at for at in range(first_colon, end) if words[at] == "(" and words[at - 1].endswith('"')]
    operands = fragments.evaluate_list(frame, list(_listed(tokens, words, starts)))
    if len(operands) != len(starts):
        return None
    instructions = ptx.instructions_in(text)
    for label, number, spaces in _addresses(instructions):
        for pointer in operands[number:][:1]:
            device.claim(frame, node, INTRINSIC, label, pointer, spaces)
    constraints = [words[at - 1] for at in starts]
    given = enumerate(zip(operands, constraints, strict=True))
    machine = ptx.Interpreter(
        frame, node, {f"%{at}": frame.argument(each) for at, (each, how) in given if "=" not in how}
    )
    is_literal = all(word.endswith('"') for word in pieces)
    for instruction in instructions if is_literal else ():
        machine.run(instruction)
    if not is_literal:
        frame.forget(operands, may_fence=True)
        frame.statements.append(Havoc(()))
    for at, (operand, how) in enumerate(zip(operands, constraints, strict=True)):
        if operand.is_lvalue and ("=" in how or "+" in how):
            frame.write(operand, machine.registers.get(f"%{at}") if is_literal else None)
    return Operand(node)


def _listed(tokens: Sequence[Token], words: Sequence[str], starts: Sequence[int]) -> Iterator[Token]:
    """Yields the tokens of the parenthesised operands as one comma-separated list."""
    for start in starts:
        if start != starts[0]:
            yield Token(",", *tokens[start].span())
        yield from tokens[start : closing(words, start) + 1]


def _addresses(instructions: Sequence[ptx.Instruction]) -> Iterator[tuple[str, int, tuple[Space, ...]]]:
    """Yields the instruction, the `asm` operand number and the allowed spaces of each address that is restricted."""
    for instruction in instructions:
        matches = (re.match(pattern, instruction.opcode) for pattern in tables.INSTRUCTIONS)
        if match := next(filter(None, matches), None):
            numbers = re.findall(_ADDRESS, ", ".join(instruction.operands))
            for number, spaces in zip(numbers, tables.INSTRUCTIONS[match.re.pattern], strict=False):
                if number and spaces:
                    yield match[1], int(number), tuple(spaces)
