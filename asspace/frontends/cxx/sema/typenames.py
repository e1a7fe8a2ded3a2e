"""Types from their specifiers and declarators.

A declaration is read again wherever its type is needed, so only the caller that passes a judge has its qualifiers
checked.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    AUTO,
    CONSTANT,
    DECLTYPE_AUTO,
    DEPENDENT,
    DEVICE_VECTOR,
    FOREIGN,
    ILL_FORMED,
    INT,
    MEMBER_POINTER,
    NUMBERS,
    PACK,
    PLACEHOLDER,
    PLAIN_VECTOR,
    SMART_POINTER,
    TEMPLATE,
    UNKNOWN_TYPE,
    as_pointee,
    canonical,
    contains,
    is_expansion,
    is_ill_formed,
    is_standard_array,
    reference_to,
    unknown_named,
)
from asspace.frontends.cxx.context.scopes import Bound, LibraryClass, LocalVariable, Meaning, Scope, Trait, VariablePack
from asspace.frontends.cxx.sema import fundamental, lookup, omissions
from asspace.frontends.cxx.syntax.declared import (
    CLASS_SPECIFIERS,
    Declared,
    NamePart,
    declared_in,
    inner_declarator,
    name_in,
    parts_of,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.respelling import CONST_WORDS, RESTRICT_WORDS, VOLATILE_WORDS
from asspace.frontends.cxx.syntax.shapes import NAMES, printed
from asspace.frontends.cxx.templates import classes, deduction, expansions, parameters, traits
from asspace.model import spaces
from asspace.model.cxx_sites import SecondSpace
from asspace.model.declarations import AccessQualifier, Derivation, Qualification
from asspace.model.sites import Judge
from asspace.model.spaces import DEFAULT
from asspace.model.spelling import MACRO, PARENTHESES, QUALIFIED, spell
from asspace.model.types import (
    ACCESSES,
    ARRAY,
    CONST,
    FUNCTION,
    IMAGE,
    INTEGER,
    PIPE,
    RECORD,
    REFERENCE,
    RESTRICT,
    SAMPLER,
    UNKNOWN,
    VECTOR,
    VOLATILE,
    Type,
    array_of,
    pointer_to,
)

_QUALIFIERS = {
    **dict.fromkeys(CONST_WORDS, CONST),
    **dict.fromkeys(VOLATILE_WORDS, VOLATILE),
    **dict.fromkeys(RESTRICT_WORDS, RESTRICT),
}
_OWNERS = {
    ("std", "vector"): PLAIN_VECTOR,
    ("std", "unique_ptr"): SMART_POINTER,
    ("std", "shared_ptr"): SMART_POINTER,
    ("thrust", "host_vector"): PLAIN_VECTOR,
    ("thrust", "device_vector"): DEVICE_VECTOR,
}


def declared_type(
    node: Node, declarator: Node | None, scope: Scope, judge: Judge | None = None, skip: Node | None = None
) -> Type:
    """The type that a declaration or a type descriptor gives to one of its declarators, apart from `skip`."""
    if declarator and (name := _conversion_in(declarator)):
        node, declarator = name, name["declarator"]
    specifier = node.get("type")
    base = specified(specifier, scope) if specifier else fundamental.VOID_TYPE
    if specifier and base.space not in (DEFAULT, spaces.UNKNOWN) and isinstance(scope.local(specifier.word), Type):
        # A second space is written on a template argument.
        for space in {node.text.spaces.get(child.row) for child in node.children} - {None, base.space}:
            if judge and space and not contains(base):
                judge(SecondSpace(specifier.token, unknown_named(specifier.word, DEPENDENT).in_space(space), base))
            return UNKNOWN_TYPE
        base = base.in_space(DEFAULT) if any(child.row in node.text.spaces for child in node.children) else base
    language = scope.state.dialect.language
    if language.access_keywords:
        base = _with_access(base, node, judge)
    base = qualified(base, node, judge)
    if language.constant_is_const and base.space == spaces.CONSTANT:
        base = base.qualified(base.space, base.quals | CONST)
    if language.needs_pointee_space:
        base = omissions.checked_base(base, node, declarator, scope, judge)
    type_ = _derived(base, declarator, scope, judge, skip)
    is_constexpr = type_.kind != FUNCTION and any(child.word == "constexpr" for child in node.children)
    return type_.qualified(type_.space, type_.quals | CONST) if is_constexpr else type_


def _with_access(type_: Type, node: Node, judge: Judge | None) -> Type:
    """`pipe` and the access to a pipe or an image stand among the qualifiers."""
    qualifiers = [child for child in node.children if child.kind == "type_qualifier"]
    is_pipe = any(child.word == "pipe" for child in qualifiers)
    if is_pipe:
        type_ = Type(PIPE, "", type_, access="read_only")
    earlier = type_.access if type_.alias and type_.kind in (IMAGE, PIPE) else ""
    for child in qualifiers:
        if child.word.removeprefix("__") in ACCESSES:
            access = ACCESSES[child.word.removeprefix("__")]
            if judge and not judge(AccessQualifier(child.token, access, type_, earlier)):
                return UNKNOWN_TYPE
            if type_.kind in (IMAGE, PIPE):
                type_, earlier = type_._replace(access=access), access
    return type_


def described(node: Node, scope: Scope, judge: Judge | None = None) -> Type:
    return declared_type(node, node.get("declarator"), scope, judge)


def _conversion_in(declarator: Node) -> Node | None:
    while declarator.kind == "qualified_identifier":
        declarator = declarator["name"]
    return declarator if declarator.kind == "operator_cast" else None


def specified(node: Node, scope: Scope) -> Type:
    kind = node.kind
    if kind == "sized_type_specifier":
        return qualified(fundamental.arithmetic_type(node.words), node, None)
    if kind == "placeholder_type_specifier":
        return DECLTYPE_AUTO if node.child("decltype") else AUTO
    if kind == "decltype":
        return decltype(node, scope) if node.children else UNKNOWN_TYPE
    if kind in CLASS_SPECIFIERS or kind == "enum_specifier":
        return _tagged(node, scope)
    parts = parts_of(node)
    meaning = lookup.meaning_of(parts, scope)
    if meaning is None:
        is_standard = len(parts) == 1 or parts[-2].name in ("std", "")
        name = parts[-1].name if is_standard else f"{parts[-2].name}::{parts[-1].name}"
        builtin = fundamental.named_type(name, scope.state.dialect)
        scope.state.doubts += parts[-1].arguments is not None
        return builtin or _foreign(parts, scope)
    type_ = as_type(meaning, parts[-1], scope)
    if not scope.state.library.checks_types:
        return type_
    keyword = "typename " if node.word == "typename" or node.text.tokens[node.row - 1].value == "typename" else ""
    return _as_written(type_, meaning, parts, scope, keyword)


def _foreign(parts: Sequence[NamePart], scope: Scope) -> Type:
    """A type of a missing header. Of a few containers and smart pointers, it is known where their elements lie."""
    foreign, name, listed = unknown_named(_written(parts, scope), FOREIGN), parts[-1].name, parts[-1].arguments
    if not listed:
        return foreign
    library = parts[-2].name if len(parts) > 1 else ""
    key = _OWNERS.get((library or "std", name), "")
    if key != SMART_POINTER and len(listed.children) > 1:
        key = ""  # It has an allocator of its own.
    if key in (SMART_POINTER, DEVICE_VECTOR) or is_standard_array(foreign):
        return foreign._replace(key=key, params=tuple(parameters.arguments_of(listed, scope)[:2]))
    return foreign._replace(key=key)


def _tagged(node: Node, scope: Scope) -> Type:
    if name := node.get("name"):
        type_ = specified(name, scope)
        written = f"{QUALIFIED}{node.word} {_written(parts_of(name), scope)}"
        return type_.named(written) if type_.kind in (RECORD, INTEGER) else type_
    if node.kind == "enum_specifier":
        return INT

    def declare() -> list[Bound]:
        declared = next(declared_in(node))
        declared.order = (scope.state.outline, 0)
        return [Bound(declared, scope)]

    bound = scope.state.remember((node.token, scope), declare)
    return classes.class_type(bound[0], ()) if isinstance(bound, list) else UNKNOWN_TYPE


def _as_written(type_: Type, meaning: Meaning, parts: Sequence[NamePart], scope: Scope, keyword: str) -> Type:
    """Clang prints a name with the qualifiers that it was written with."""
    if isinstance(meaning, Type) and meaning.kind == RECORD and not isinstance(scope.local(parts[0].name), Type):
        return type_.named(QUALIFIED + _written(parts, scope))
    if isinstance(meaning, Type) and meaning.kind == TEMPLATE:
        parts, meaning = [parts[-1]._replace(name=meaning.name)], _template_of(meaning, scope)
    if not isinstance(meaning, list) or type_.kind == UNKNOWN:
        return type_
    written = keyword + _written(parts, scope)
    if meaning[0].declared.kind == "alias":
        return type_.named(written)
    plain = keyword + _written(parts, scope, canonical) if parts[-1].arguments else written
    return type_.named(QUALIFIED + plain).named(written) if plain != written else type_.named(QUALIFIED + written)


def _written(parts: Sequence[NamePart], scope: Scope, shown: Callable[[Type], Type] = lambda type_: type_) -> str:
    def argument(type_: Type, node: Node | None) -> str:
        """A constant is printed as its expression, unless that is a template's parameter."""
        if (
            type_.kind != CONSTANT
            or node is None
            or any(isinstance(scope.local(word), Type) for word in node.words[:1])
        ):
            return spell(shown(type_), scope.state.dialect)
        inner = node["type"] if node.kind == "type_descriptor" and len(node.children) == 1 else node
        return _written(parts_of(inner), scope) if inner.kind in NAMES else printed(node)

    def spelled(part: NamePart) -> str:
        if not part.arguments or not scope.state.library.checks_types:
            return part.name
        listed = parameters.arguments_of(part.arguments, scope)
        nodes = part.arguments.children if len(part.arguments.children) == len(listed) else [None] * len(listed)
        return f"{part.name}<{', '.join(map(argument, listed, nodes))}>"

    return "::".join(map(spelled, parts))


def as_type(meaning: Meaning, part: NamePart, scope: Scope) -> Type:
    """The type that a name stands for, with the template arguments that follow it."""
    arguments = parameters.arguments_of(part.arguments, scope) if part.arguments else None
    if isinstance(meaning, Type):
        if meaning.kind == TEMPLATE or (arguments is not None and meaning.kind == RECORD):
            meaning = _template_of(meaning, scope)
        elif arguments is not None and meaning != ILL_FORMED:
            scope.state.doubts += 1
            return deduction.application(meaning, arguments) if meaning.unknown_kind == PLACEHOLDER else UNKNOWN_TYPE
        else:
            return UNKNOWN_TYPE if meaning.kind in (CONSTANT, PACK) else meaning
    if isinstance(meaning, Trait):
        return traits.apply(meaning, arguments, scope.state)
    if isinstance(meaning, LibraryClass):
        padding = [UNKNOWN_TYPE] * 4 if arguments and is_expansion(arguments[-1]) else []
        return scope.state.library.class_type(meaning.name, arguments and arguments + padding)
    if not isinstance(meaning, list) or not (bound := type_declaration(meaning)):
        return UNKNOWN_TYPE
    if bound.declared.kind == "enum":
        return Type(INTEGER, bound.declared.name, key=scope.state.key_of(bound), tag="enum")
    if bound.declared.kind == "class":
        return classes.class_type(bound, arguments)
    return _aliased(bound, tuple(map(canonical, arguments or ())))


def _template_of(type_: Type, scope: Scope) -> Meaning:
    """Inside a specialisation, the class's own name with arguments means the primary template."""
    entity = scope.state.entities.get(type_.key)
    if isinstance(entity, Bound) and type_.kind == RECORD:
        return lookup.unqualified(entity.declared.name, entity.scope)
    return [entity] if isinstance(entity, Bound) else entity


def type_declaration(found: Sequence[Bound]) -> Bound | None:
    """The declaration that a type name refers to. For a class, the primary template, and its definition if any."""
    classes = [
        bound for bound in found if bound.declared.kind == "class" and not parameters.specializes(bound.declared)
    ]
    if classes:
        return next((bound for bound in classes if bound.declared.body), classes[0])
    return next((bound for bound in reversed(found) if bound.declared.kind in ("alias", "enum")), None)


def names_type(meaning: Meaning) -> bool:
    if isinstance(meaning, list):
        return all(bound.declared.kind in ("alias", "enum", "class") for bound in meaning)
    if isinstance(meaning, Trait):
        return not meaning.gives_value
    return isinstance(meaning, LibraryClass) or (isinstance(meaning, Type) and meaning.kind != CONSTANT)


def _aliased(bound: Bound, arguments: tuple[Type, ...]) -> Type:
    def compute() -> Type:
        return alias_target(bound.declared, parameters.with_arguments(bound.declared, bound.scope, arguments))

    if any(map(is_ill_formed, arguments)):
        return ILL_FORMED
    type_ = bound.scope.state.remember((bound, arguments), compute)
    return type_ if isinstance(type_, Type) else UNKNOWN_TYPE


def alias_target(declared: Declared, scope: Scope, judge: Judge | None = None) -> Type:
    if declared.declarator:
        type_ = declared_type(declared.node, declared.declarator, scope, judge)
    else:
        type_ = described(declared.node["type"], scope, judge)
    if "ext_vector_type" in declared.words and type_.kind in NUMBERS:
        words = declared.node.words
        width = words[words.index("ext_vector_type") + 2]
        return Type(VECTOR, "", type_, length=int(width)) if width.isdecimal() else UNKNOWN_TYPE
    return type_._replace(name=declared.name) if type_.kind == RECORD and not type_.name else type_


def qualified(type_: Type, node: Node, judge: Judge | None) -> Type:
    """Applies the qualifiers among a node's children. Of two spaces, the first wins."""
    for child in node.children:
        if child.kind != "type_qualifier" or type_.kind == REFERENCE:
            continue
        space = child.text.spaces.get(child.row)
        if space is None:
            type_ = type_.qualified(type_.space, type_.quals | _QUALIFIERS.get(child.word, 0))
        elif space == spaces.UNKNOWN:
            type_ = type_ if type_.space else type_.in_space(space)
        elif space:
            is_accepted = not judge or judge(Qualification(child.token, space, type_))
            if is_accepted and type_.space in (DEFAULT, spaces.UNKNOWN):
                type_ = type_.in_space(space)
                if macro := child.text.macros.get(child.row):
                    type_ = type_.qualified(space, 0).named(MACRO + macro).qualified(space, type_.quals)
    return type_


def _derived(type_: Type, node: Node | None, scope: Scope, judge: Judge | None, skip: Node | None) -> Type:
    while node and node is not skip and node.kind.endswith("declarator"):
        kind = node.kind.removeprefix("abstract_")
        if type_.kind in (IMAGE, SAMPLER, PIPE) and kind in ("pointer_declarator", "array_declarator"):
            _judge_derivation(type_, node, judge)
            return UNKNOWN_TYPE
        if kind == "pointer_declarator" and node.text.tokens[node.row - 1].value == "::":
            type_ = MEMBER_POINTER._replace(base=type_)
        elif kind == "pointer_declarator":
            if type_.kind == ARRAY and not (type_.space or type_.alias) and scope.state.dialect.pointee_space:
                type_ = type_.named(PARENTHESES)
            type_ = qualified(pointer_to(as_pointee(type_, scope.state.dialect)), node, judge)
        elif kind == "reference_declarator":
            type_ = reference_to(as_pointee(type_, scope.state.dialect), node.word)
        elif kind == "array_declarator":
            length = Frame(scope).evaluate(size).constant if (size := node.get("size")) else None
            scope.state.doubts += size is not None and not length
            type_ = array_of(type_, length if isinstance(length, int) else None)
        elif kind == "function_declarator":
            type_ = _function_type(type_, node, scope, judge)
        elif kind == "structured_binding_declarator":
            break
        node = inner_declarator(node)
    return type_


def _judge_derivation(handle: Type, node: Node, judge: Judge | None) -> None:
    if judge and node.kind.endswith("array_declarator"):
        inner = node.get("declarator")
        judge(Derivation(node.text.tokens[inner.last_row + 1] if inner else node.token, "array", handle))
    elif judge:
        judge(Derivation((name_in(node) or node).token, "pointer", handle))


def _function_type(result: Type, node: Node, scope: Scope, judge: Judge | None) -> Type:
    """A member function's own qualifiers are those of its object."""
    listed = node["parameters"]
    written = [child for child in listed.children if child.get("type")]
    types = [parameter_types(parameter, scope) for parameter in written]
    if trailing := node.child("trailing_return_type"):
        inside = scope.inner()
        inside.this = _object_of(node, scope)
        for parameter, own in zip(written, types, strict=True):
            declare_parameter(parameter, own, inside)
        result = described(trailing.children[0], inside, judge)
    params = () if listed.words == ["(", "void", ")"] else tuple(chain.from_iterable(types))
    is_variadic = listed.words[-2] == "..." and not (written and written[-1].last_row == listed.last_row - 1)
    return qualified(
        Type(FUNCTION, base=result, params=params, arity="variadic" if is_variadic else "fixed"), node, judge
    )


def _object_of(function: Node, scope: Scope) -> Type | None:
    """The type of `*this` in the trailing return type of a member function. A lambda has no `this` of its own."""
    owner, dialect = scope.enclosing_class(), scope.state.dialect
    if not owner or function.kind != "function_declarator" or scope.enclosing_object():
        return None
    written = qualified(Type(FUNCTION), function, None)
    space = written.space if dialect.language.has_member_spaces else DEFAULT
    return owner.type.qualified(space, written.quals)  # Clang has not yet made an unwritten space generic.


def parameter_types(node: Node, scope: Scope) -> list[Type]:
    """A pack has any number."""
    if expansions.declares_pack(node):
        return expansions.types(node["type"], scope, lambda inner: parameter_type(node, inner))
    return [parameter_type(node, scope)]


def declare_parameter(node: Node, types: Sequence[Type], scope: Scope) -> list[LocalVariable]:
    """Returns its variable, or those of a pack's elements."""
    name = name_in(node.get("declarator"))
    names = [name.word if name else ""]
    if expansions.declares_pack(node):
        pack = scope.names[names[0]] = VariablePack(names[0], tuple(types))
        names = pack.elements
    variables = [
        LocalVariable(word, UNKNOWN_TYPE if is_expansion(type_) else type_, (name or node).token.span())
        for word, type_ in zip(names, types, strict=False)
    ]
    scope.names.update({variable.name: variable for variable in variables})
    return variables


def parameter_type(node: Node, scope: Scope) -> Type:
    """As the function's body sees it: an array has become a pointer, and OpenCL puts the parameter in private."""
    type_ = described(node, scope)
    automatic = scope.state.dialect.language.automatic_space
    if type_.kind in (ARRAY, FUNCTION):
        type_ = (type_ if type_.space or type_.kind == FUNCTION else type_.in_space(automatic)).decayed()
    return type_ if type_.space or type_.kind == SAMPLER else type_.in_space(automatic)


def decltype(node: Node, scope: Scope) -> Type:
    """Also handles GNU's `typeof`, which never gives a reference."""
    if any(isinstance(named := scope.local(word), LocalVariable) and named.dependence for word in node.words):
        return UNKNOWN_TYPE
    inner, frame, this = node.children[0], Frame(scope), scope.enclosing_object()
    if this and inner.kind not in NAMES:  # A member's bare name gives the type that it is declared with.
        frame.this = Operand(inner, this, is_lvalue=True)
    operand = frame.evaluate(inner)
    scope.state.doubts += inner.kind != "identifier"
    is_gnu = node.word != "decltype"
    type_ = operand.type if is_gnu else declared_type_of(operand)
    if type_.kind == UNKNOWN or contains(type_, PLACEHOLDER):
        return UNKNOWN_TYPE
    if type_.kind == REFERENCE:
        return type_
    if frame.dialect.includes(type_.space, DEFAULT) and type_.space == spaces.PRIVATE:
        type_ = type_.in_space(DEFAULT)  # Metal's `thread` is the absence of a space.
    shown = printed(inner, _implicit_members(inner, scope) if this and scope.state.library.checks_types else set())
    return type_.named(f"{'typeof ' if is_gnu else 'decltype'}({shown})")


def _implicit_members(node: Node, scope: Scope) -> set[int]:
    """The rows at which an expression names a member of `*this` without saying so."""
    rows, tokens = set(), node.text.tokens
    for row, word in enumerate(node.words, node.row):
        is_bare = word.isidentifier() and tokens[row - 1].value not in (".", "->", "::")
        if is_bare and isinstance(found := lookup.unqualified(word, scope), list) and found:
            declared, home = found[0]
            if home.owner and declared.kind in ("variable", "function") and "static" not in declared.specifiers:
                rows.add(row)
    return rows


def declared_type_of(operand: Operand) -> Type:
    """`decltype`'s rule: the declared type of a name or a member, and a reference for any other lvalue."""
    kind, type_ = operand.node.kind, operand.type
    if operand.variable and kind in NAMES:
        return operand.variable.type
    if type_.kind == UNKNOWN:
        return UNKNOWN_TYPE
    if kind == "field_expression":
        return type_.in_space(DEFAULT)
    return reference_to(type_) if operand.is_lvalue and kind not in NAMES else type_
