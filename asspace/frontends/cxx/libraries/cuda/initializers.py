"""Whether a variable in the device's memory needs code to initialise or destroy it, which nothing would run.

The functions here say that code is needed only where that is certain.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import BRACES, NUMBERS
from asspace.frontends.cxx.context.scopes import Bound, Class, LocalVariable, Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.libraries.cuda.attributes import HIDDEN, attributes_of
from asspace.frontends.cxx.sema import lookup, members, typenames
from asspace.frontends.cxx.syntax.declared import Declared, initializer_of, parts_of
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import closing, is_assignment
from asspace.frontends.cxx.templates import classes
from asspace.ir.graph import Static
from asspace.model.cuda_sites import Construction
from asspace.model.spaces import HOST
from asspace.model.types import ARRAY, CONST, POINTER, RECORD, UNKNOWN, Type

_ALWAYS_EVALUATES_ALL = frozenset(
    {"initializer_list", "argument_list", "parenthesized_expression", "unary_expression", "cast_expression"}
)
_ARITHMETIC = frozenset({"*", "/", "%", "++", "--", "==", "!=", "<", "<=", ">="})
"""The operators whose operand cannot be an array, unlike that of `+` or `-`."""
_ACCUMULATING = frozenset({"atomicAdd", "atomicSub", "atomicInc", "atomicDec", "atomicMin", "atomicMax", "atomicOr"})


def shared_needs_code(frame: Frame, type_: Type, given: Sequence[Operand]) -> bool:
    """Whether a shared variable needs code. Shared memory starts undefined, so only an empty constructor is allowed."""
    element = type_.element
    if element.kind != RECORD:
        return bool(given) and element.kind != UNKNOWN
    class_ = classes.class_of(element, frame.state)
    if class_ is None:
        return False
    if given and given[0].type == BRACES and not members.constructors_of(class_):
        return True
    return any(_constructs(each, constant_too=True) or _destroys(each) for each in _subobjects(class_, frame.state))


def shared_construction(frame: Frame, variable: LocalVariable) -> Construction:
    """How NVIDIA's compiler treats a shared variable whose class is not trivial to construct or destroy.

    Clang always refuses one. NVIDIA's compiler silently accepts default member values, and warns of a constructor or
    destructor that has to run in a function. Either is still a fault if nothing else gives the variable a value.
    """
    if frame.instance is None or frame.place == "program":
        return ""
    function = frame.instance.declared.node
    uses = (row for row in range(function.row, function.last_row) if function.text.tokens[row].value == variable.name)
    tokens = function.text.tokens
    if not any(_may_set(function, row) for row in uses if tokens[row].span() != variable.span):
        return "refused"
    class_ = classes.class_of(variable.type.element, frame.state)
    parts = _subobjects(class_, frame.state) if class_ else ()
    return "discouraged" if any(_destroys(each) or _constructs(each, constant_too=False) for each in parts) else ""


def _may_set(function: Node, row: int) -> bool:
    """Whether the use of a variable at a row may give it a value.

    Any use may, unless its text shows that it needs the old value, as `x.n += 1` and `2 * x[0].n` do.
    """
    words, end = function.text.rows, row + 1
    while words[end] in (".", "["):
        end = end + 2 if words[end] == "." else closing(words, end) + 1
    before, after = words[row - 1], words[end]
    if before == "&":
        return not (words[row - 2] == "(" and words[row - 3] in _ACCUMULATING)
    is_operand = after in _ARITHMETIC or (before in _ARITHMETIC - {"*"} and after not in ("(", "->"))
    return not (is_operand or any(is_assignment(word) and word != "=" for word in (before, after)))


def global_needs_code(frame: Frame, type_: Type, given: Sequence[Operand]) -> bool:
    """Whether a variable in global or constant memory needs code.

    That memory is loaded with the program, so it can start with any value that the compiler can compute.
    """
    if any(is_dynamic(operand.node, frame.scope) or _is_host_address(operand) for operand in given):
        return True
    class_ = classes.class_of(type_.element, frame.state)
    parts = _subobjects(class_, frame.state) if class_ else ()
    return any(_destroys(each) or (not given and _constructs(each, constant_too=False)) for each in parts)


def _is_host_address(operand: Operand) -> bool:
    is_address = not operand.is_lvalue or operand.type.kind == ARRAY
    return is_address and type(operand.term) is Static and operand.term.space == HOST


def is_dynamic(node: Node, scope: Scope) -> bool:
    """Whether an expression reads a variable that may change, or calls a function that is not `constexpr`."""
    if node.kind == "call_expression":
        function = node["function"]
        found = lookup.meaning_of(parts_of(function), scope) if function.kind.endswith("identifier") else None
        if isinstance(found, list) and all(bound.declared.kind == "function" for bound in found):
            return all(_runs_late(bound.declared) for bound in found)
        return False
    if node.kind.endswith("identifier"):
        return _may_change(node, scope)
    is_strict = node.kind == "binary_expression" and node["operator"].word not in ("&&", "||", "and", "or")
    operands = [node["value"]] if node.kind == "cast_expression" else node.children
    return (is_strict or node.kind in _ALWAYS_EVALUATES_ALL) and any(is_dynamic(each, scope) for each in operands)


def _runs_late(function: Declared) -> bool:
    """Whether a function is surely not `constexpr`. A macro in capitals in its head may stand for that keyword."""
    head = function.node.text.tokens[max(0, function.node.row - 2) : function.at.row]
    return not any(token.value in ("constexpr", "consteval") or token.value.isupper() for token in head)


def _may_change(name: Node, scope: Scope) -> bool:
    meaning = lookup.meaning_of(parts_of(name), scope)
    if isinstance(meaning, LocalVariable):
        type_ = meaning.type
    elif isinstance(meaning, list) and (declared := meaning[-1].declared).kind == "variable":
        if HIDDEN in attributes_of(declared.node):  # The macro may stand for `const`.
            return False
        type_ = typenames.declared_type(declared.node, declared.declarator, meaning[-1].scope)
    else:
        return False
    return type_.kind in (*NUMBERS, POINTER) and not type_.quals & CONST


def _subobjects(class_: Class, state: SectionState) -> Iterator[Class]:
    """Yields a class, its bases and the classes of its members, recursively. A union constructs none of its members."""
    seen, pending = {class_}, [class_]
    while pending:
        yield (current := pending.pop())
        fields = members.fields_of(current) if current.type.tag != "union" else ()
        held = (classes.class_of(members.field_type(field).element, state) for field in fields)
        pending += (new := {*current.bases, *filter(None, held)} - seen)
        seen |= new


def _constructs(class_: Class, *, constant_too: bool) -> bool:
    """Whether a class's default construction does any work. Work at compile time counts only with `constant_too`."""
    if constant_too and any(map(_has_default_value, members.fields_of(class_))):
        return True
    defaults = [bound.declared for bound in members.constructors_of(class_) if not bound.declared.parameters]
    return any(_has_code(each) and (constant_too or _runs_late(each)) for each in defaults)


def _destroys(class_: Class) -> bool:
    destructors = class_.declared.members.get(f"~{class_.declared.name}", ())
    return any(_has_code(each) and _runs_late(each) for each in destructors)


def _has_default_value(field: Bound) -> bool:
    return initializer_of(field.declared.node, field.declared.declarator) is not None


def _has_code(function: Declared) -> bool:
    listed = function.node.child("field_initializer_list")
    has_values = listed is not None and any(each.children[-1].children for each in listed.children)
    return has_values or bool(function.body and function.body.children)
