"""A hypothesis strategy for programs whose only faults are those of address spaces.

The writer knows the shape of every type (what points to what, and what is const) and joins only equal
shapes. It knows nothing of how spaces convert: it picks them at random, and leaves the verdict to the judges.
Each declaration and statement has a line of its own, so that a program shrinks by losing lines.

The differences that docs/clang.md lists as deliberate are left out: uses of a type that is itself an error,
built-ins on volatile memory, and in plain C a `?:` on spaces that a macro spells.
"""

from functools import cache
from itertools import count
from typing import NamedTuple

from hypothesis import strategies as st

STANDARDS = ("CL1.2", "CL2.0", "CL3.0", "CL3.0-min", "CL1.0", "CL1.1", "c")
MACROS = {"DEVICE": "__global", "FLASH": "__attribute__((address_space(3)))"}
POINTER, ARRAY, VOID = "*", "[]", "void"


class Program(NamedTuple):
    standard: str
    text: str


class Shape(NamedTuple):
    kind: str
    """`POINTER`, `ARRAY`, or the name of a type that is derived from no other."""
    inner: "Shape | None" = None
    const: bool = False
    has_space: bool = False
    has_two_spaces: bool = False

    @property
    def is_faulty(self):
        return self.has_two_spaces or bool(self.inner and self.inner.is_faulty)

    @property
    def key(self):
        """Equal for shapes that differ in nothing but qualifiers."""
        return (self.kind, *self.inner.key) if self.inner else (self.kind,)

    @property
    def decayed(self):
        return Shape(POINTER, self.inner) if self.kind == ARRAY else self

    def made_const(self):
        return self._replace(const=True, inner=self.inner.made_const() if self.kind == ARRAY else self.inner)


class Value(NamedTuple):
    text: str
    shape: Shape
    is_lvalue: bool = False
    is_postfix: bool = True

    @property
    def operand(self):
        return self.text if self.is_postfix else f"({self.text})"

    @property
    def is_assignable(self):
        return self.is_lvalue and not self.shape.const and self.shape.kind != ARRAY


class Function(NamedTuple):
    name: str
    result: Shape
    parameters: list[Shape]


@cache
def _below(limit):
    return st.integers(0, limit - 1)


class Dice:
    """The first choice is the plainest."""

    def __init__(self, draw):
        self._draw = draw

    def pick(self, choices):
        return choices[self._draw(_below(len(choices)))]

    def one_in(self, odds):
        return self._draw(_below(odds)) == odds // 2

    def times(self, least, most):
        return range(self.pick(range(least, most + 1)))


class Types(Dice):
    """Writes declarators."""

    def __init__(self, draw, standard):
        super().__init__(draw)
        self.is_opencl = standard != "c"
        self.has_generic = standard in ("CL2.0", "CL3.0")
        self.bases = [
            self.pick(("int", "float")),
            self.pick(("int", "char", "uint", "float4")[: 2 + 2 * self.is_opencl]),
        ]
        self.typedefs = {}
        self.macro = ("DEVICE" if self.is_opencl else "FLASH") if self.one_in(3) else ""
        self.has_volatile = self.one_in(2)

    def space(self, *usual):
        """One of the usual spaces, by default of those that a pointer may name, in any of its spellings."""
        if not self.is_opencl:
            named = [f"__attribute__((address_space({number})))" for number in (1, 2, 3)]
            named[-1] = self.macro or named[-1]
            return "" if usual else self.pick(["", "", *named, "__attribute__((opencl_global))"])
        space = self.pick(usual or ("global", "global", "local", "constant", "private", "", "", "generic"))
        if not space or (space == "generic" and not self.has_generic):
            return ""
        if self.one_in(16):
            suffix = self.pick(("", "_device", "_host")) if space == "global" else ""
            return f"__attribute__((opencl_{space}{suffix}))"
        return self.macro if self.macro and space == "global" else self.pick(("", "__")) + space

    def any_key(self, *kinds):
        layers = self.pick(kinds or ("*", "*", "*", "**", "", "a", "a*", "*a", "aa", "***"))
        base = VOID if layers.endswith("*") and self.one_in(10) else self.pick(self.bases)
        return (*(POINTER if layer == "*" else ARRAY for layer in layers), base)

    def declarator(self, key, name, space="", plain=False, pointees=()):
        """A declaration of `name` itself in `space`, and its shape. A `plain` one adds no `const`."""
        names = [(alias, shape) for alias, shape in self.typedefs.items() if key[-len(shape.key) :] == shape.key]
        base, shape = self.pick(names) if names and self.one_in(2) else (key[-1], Shape(key[-1]))
        layers = key[: -len(shape.key)]

        def qualifiers(shape, outer):
            words = []
            is_pointee = POINTER in outer
            if not is_pointee:
                words.append(space)
            elif not shape.has_space or self.one_in(12):
                words.append(self.space(*(("", "", "private", "global") if shape.kind == POINTER else pointees)))
            if is_pointee and self.one_in(60):
                words.append(self.space())
            spaces = shape.has_space + sum(map(bool, words))
            shape = shape._replace(has_space=spaces > 0, has_two_spaces=spaces > 1)
            if not plain and not shape.const and self.one_in(10):
                words.insert(self.pick((0, len(words))), "const")
                shape = shape.made_const()
            if self.has_volatile and self.one_in(10):
                words.append("restrict" if shape.kind == POINTER and self.one_in(2) else "volatile")
            return "".join(f"{word} " for word in words if word), shape

        words, shape = qualifiers(shape, layers)
        left = f"{base} {words}" if self.one_in(8) else f"{words}{base} "
        right = ""
        for depth in reversed(range(len(layers))):
            if layers[depth] == ARRAY:
                shape = Shape(ARRAY, shape, shape.const, shape.has_space)
                right = "[2]" + right
            else:
                if depth + 1 < len(layers) and layers[depth + 1] == ARRAY:
                    left, right = left + "(", ")" + right
                words, shape = qualifiers(Shape(POINTER, shape), layers[:depth])
                left += f"*{words}"
        return f"{left}{name}{right}".strip(), shape


class Expressions(Types):
    """Writes expressions of a wanted shape from what is in scope."""

    def __init__(self, draw, standard):
        super().__init__(draw, standard)
        self.structs = {}
        self.functions = []
        self.values = []

    def bring_into_scope(self, name, shape):
        if not shape.is_faulty:
            self.values += self._reachable(Value(name, shape, is_lvalue=True), 3)

    def _reachable(self, value, steps):
        """The value, its address, and what `*`, `[]`, `.` and `->` lead to."""
        yield value
        shape = value.shape
        if value.is_lvalue:
            yield Value(f"&{value.text}", Shape(POINTER, shape), is_postfix=False)
        if steps == 0:
            return
        record, selector = (shape.inner, "->") if shape.kind == POINTER else (shape, ".")
        for name, field in self.structs.get(record.kind, {}).items():
            member = Value(value.operand + selector + name, field.made_const() if record.const else field, True)
            yield from self._reachable(member, steps - 1)
        if shape.inner and shape.inner.kind != VOID:
            star = Value(f"*{value.text}", shape.inner, True, False)
            yield from self._reachable(self.pick((Value(f"{value.operand}[1]", shape.inner, True), star)), steps - 1)

    def pointers(self):
        return [value for value in self.values if value.shape.inner]

    def pointer_key(self):
        pointers = self.pointers()
        return self.pick(pointers).shape.decayed.key if pointers else self.any_key("*", "**")

    def source(self, key, depth=2):
        """What may be converted implicitly to the shape: for a pointer, null and `void *` too."""
        if key[0] != POINTER:
            return "0"
        if self.one_in(12):
            null = self.pick(("0", "(void *)0", "NULL" if self.is_opencl else "0", ""))
            return null or f"({self.declarator((POINTER, VOID), '')[0]})0"
        if key[1] == VOID:
            key = self.pointer_key()
        return self.pointer((POINTER, VOID) if self.one_in(16) else key, depth).text

    def pointer(self, key, depth=2):
        found = [value for value in self.values if value.shape.decayed.key == key]
        form = self.pick(range(20)) if depth else 0
        if not found or form in (1, 2):
            return self.cast(key, depth)
        value = self.pick(found)
        shape = value.shape.decayed
        if form == 3:
            return Value(f"({self.pointer(key, depth - 1).text})", shape)
        if form in (4, 5) and key[1] != VOID:
            operand = self.pointer(key, depth - 1).operand
            text = self.pick((f"{operand} + 1", f"1 + {operand}", f"{operand} - n", f"&{operand}[n]"))
            return Value(text, shape, is_postfix=False)
        if form in (6, 7) and self.macro != "FLASH":
            one, other = self.pointer(key, depth - 1).operand, self.pointer(key, depth - 1).operand
            text = self.pick((f"n ? {one} : {other}",) * 3 + (f"n ? {one} : 0", f"{one} ?: {other}"))
            return Value(text, shape, is_postfix=False)
        if form == 8:
            return Value(f"(n++, {self.pointer(key, depth - 1).text})", shape)
        if form == 9 and value.is_assignable:
            return Value(f"({value.text} = {self.source(key, depth - 1)})", shape)
        if form == 10 and value.is_assignable and key[1] != VOID:
            return Value(self.pick(("{}++", "--{}", "({} += 1)")).format(value.operand), shape, is_postfix=False)
        if form in (11, 12) and (callees := [function for function in self.functions if function.result.key == key]):
            return Value(self.call(self.pick(callees), depth - 1), shape)
        return value

    def cast(self, key, depth=1):
        target, shape = self.declarator(key, "")
        from_pointer = depth and self.pointers() and not self.one_in(8)
        operand = self.pointer(self.pick((key, self.pointer_key())), depth - 1).operand if from_pointer else "0"
        return Value(f"({target}){operand}", shape, is_postfix=False)

    def call(self, function, depth=1):
        return f"{function.name}({', '.join(self.source(shape.key, depth) for shape in function.parameters)})"

    def initializer(self, shape, leaf):
        if shape.kind == ARRAY:
            return "{" + ", ".join(self.initializer(shape.inner, leaf) for _ in self.times(1, 2)) + "}"
        if fields := self.structs.get(shape.kind):
            names = list(fields)[: 1 if shape.kind.startswith("union") else None]
            if self.one_in(3):
                name = self.pick(list(fields))
                return f"{{.{name} = {self.initializer(fields[name], leaf)}}}"
            return "{" + ", ".join(self.initializer(fields[name], leaf) for name in names) + "}"
        return leaf(shape.key)


class Writer(Expressions):
    def __init__(self, draw, standard):
        super().__init__(draw, standard)
        self.has_globals = self.has_generic or not self.is_opencl
        self.storage_classes = ("",) if standard in ("CL1.0", "CL1.1") else ("static ", "extern ")
        self.lines = []
        self.numbers = count()
        self.addresses = []
        self.result = Shape(VOID)

    def name(self, letter):
        return f"{letter}{next(self.numbers)}"

    def program(self):
        if self.macro:
            self.lines.append(f"#define {self.macro} {MACROS[self.macro]}")
        for _ in self.times(1, 6):
            self.pick((self.typedef, self.typedef, self.struct, self.program_variable, self.prototype))()
        for _ in self.times(1, 2):
            self.function()
        return "\n".join(self.lines) + "\n"

    def odd_space(self, odds=30):
        """Nearly always none: for the places where a space is a fault."""
        return self.space() if self.one_in(odds) else ""

    def typedef(self):
        name = self.name("t")
        key = self.pick(list(self.typedefs.values())).key if self.typedefs and self.one_in(3) else self.any_key()
        text, shape = self.declarator(key, name, self.odd_space(8 if POINTER in key else 2))
        self.lines.append(f"typedef {text};")
        if not shape.is_faulty:
            self.typedefs[name] = shape

    def struct(self):
        tag = self.pick(("struct", "struct", "union")) + " " + self.name("s")
        names = [self.name("m") for _ in self.times(1, 3)]
        fields = {name: self.declarator(self.any_key(), name, self.odd_space(60), plain=True) for name in names}
        body = "{ " + " ".join(f"{text};" for text, _ in fields.values()) + " }"
        if self.one_in(3):
            self.lines.append(f"typedef {tag.split()[0]} {body} {tag.replace(' ', '_')};")
            tag = tag.replace(" ", "_")
        else:
            self.lines.append(f"{tag} {body};")
        if not any(shape.has_space or shape.is_faulty for _, shape in fields.values()):
            self.structs[tag] = {name: shape for name, (_, shape) in fields.items()}
            self.bases.append(tag)

    def address_constant(self, key):
        found = [value.text for value in self.addresses if value.shape.key == key and not value.shape.is_faulty]
        return self.pick([*found, *found, "0"])

    def program_variable(self):
        name = self.name("g")
        usual = ("constant", "global", "") if self.has_globals else ("constant",)
        space = self.space(*usual) if self.is_opencl and not self.one_in(10) else self.space()
        text, shape = self.declarator(self.any_key(), name, space)
        storage = self.pick(("", "", "", *self.storage_classes))
        initialised = storage != "extern " and not self.one_in(10 if "constant" in space else 2)
        self.lines.append(storage + text + f" = {self.initializer(shape, self.address_constant)}" * initialised + ";")
        self.addresses.append(
            Value(
                name if shape.kind == ARRAY else f"&{name}",
                Shape(POINTER, shape.inner if shape.kind == ARRAY else shape),
            )
        )
        self.bring_into_scope(name, shape)

    def signature(self, is_kernel):
        """The head of a function, the function, and the names of its parameters but for `n`."""
        name = self.name("f")
        names = [self.name("p") for _ in self.times(1, 4)]
        kinds = ("*",) * 9 + ("**", "a") if is_kernel else ("*", "*", "*", "**", "a", "*a", "a*", "aa")
        texts, shapes = [], []
        for parameter in names:
            key = self.any_key(*kinds)
            usual = ("global", "local", "constant") if is_kernel and not self.one_in(8) else ()
            space = self.space(*usual) if key[0] == ARRAY else self.odd_space(60)
            text, shape = self.declarator(key, parameter, space, pointees=usual)
            texts.append(text)
            shapes.append(shape.decayed)
        head = f"{name}(int n, {', '.join(texts)})"
        if is_kernel or self.one_in(3):
            head, result = "kernel " * is_kernel + f"void {head}", Shape(VOID)
        else:
            head, result = self.declarator(self.any_key("*", "*", "**"), head, self.odd_space(60), plain=True)
        return head, Function(name, result, [Shape("int"), *shapes]), names

    def prototype(self):
        head, function, _ = self.signature(is_kernel=False)
        self.lines.append(head + ";")
        self.make_callable(function)

    def make_callable(self, function):
        if not any(shape.is_faulty for shape in (function.result, *function.parameters)):
            self.functions.append(function)

    def function(self):
        is_kernel = self.is_opencl and self.one_in(2)
        head, function, names = self.signature(is_kernel)
        self.lines.append(head + " {")
        outer = list(self.values)
        for name, shape in zip(names, function.parameters[1:], strict=True):
            self.bring_into_scope(name, shape)
        self.result = Shape(VOID) if function.result.is_faulty else function.result
        self.statements(3, 10, may_share=is_kernel)
        self.lines.append("}")
        self.values = outer
        if not is_kernel:
            self.make_callable(function)

    def statements(self, least, most, may_share=False):
        kinds = [self.assignment] * 3 + [self.operation] * 2 + [self.invocation, self.exit, self.write, self.block]
        kinds += [lambda: self.variable(may_share)] * 4 + [self.built_in, self.literal]
        for _ in self.times(least, most):
            if line := self.pick(kinds)():
                self.lines.append(f"  {line}")

    def variable(self, may_share):
        name = self.name("v")
        key = self.pointer_key() if self.one_in(2) else self.any_key()
        usual = ("", "", "", "private", *(("local", "local", "constant") if may_share else ()))
        space = self.odd_space(20) or self.space(*usual)
        text, shape = self.declarator(key, name, space)
        storage = self.pick(self.storage_classes) if self.one_in(30) else ""
        if storage != "extern " and self.one_in(10) == ("local" in space):
            is_static = storage or "constant" in text
            text += f" = {self.initializer(shape, self.address_constant if is_static else self.source)}"
        self.bring_into_scope(name, shape)
        return f"{storage}{text};"

    def assignment(self):
        if targets := [value for value in self.pointers() if value.is_assignable]:
            target = self.pick(targets)
            return f"{target.text} = {self.source(target.shape.key)};"
        return None

    def write(self):
        if targets := [value for value in self.values if value.is_assignable and value.shape.kind in ("int", "char")]:
            return self.pick(("{} = 1;", "{} += n;", "{}++;", "--{};")).format(self.pick(targets).operand)
        return None

    def operation(self):
        key = self.pointer_key()
        operator = self.pick(("==", "!=", "<", ">=", "-" if key[1] != VOID else "=="))
        other = (POINTER, VOID) if operator == "==" and self.one_in(4) else key
        text = f"{self.pointer(key, 1).operand} {operator} {self.pointer(other, 1).operand}"
        return self.pick((f"n = {text};", f"if ({text}) n++;", f"(void){self.cast(key).text};"))

    def invocation(self):
        return self.call(self.pick(self.functions), 2) + ";" if self.functions else None

    def exit(self):
        return f"if (n) return {self.source(self.result.key)};" if self.result.kind == POINTER else None

    def literal(self):
        if not self.structs:
            return None
        tag = self.pick(list(self.structs))
        return f"(void)({f'{self.odd_space(8)} {tag}'.strip()}){self.initializer(Shape(tag), self.source)};"

    def built_in(self):
        calls = {
            "int": ["vstore2((int2)0, 0, {});", "vload4(0, {});", "atom_add({}, 1);", "frexp(1.0f, {});"],
            "float": ["async_work_group_copy({}, {}, 1, 0);", "prefetch({}, 1);", "fract(1.0f, {});"],
        }
        base = self.pick(list(calls))
        found = [value.text for value in self.pointers() if value.shape.inner[:3] == (base, None, False)]
        if not self.is_opencl or self.has_volatile or not found:
            return None
        call = self.pick(
            calls[base] + [f"{{}} == to_{space}({{}});" for space in ("global", "local")] * self.has_generic
        )
        return call.format(self.pick(found), self.pick(found))

    def block(self):
        if self.lines[-1].endswith("{"):
            return None
        outer = list(self.values)
        self.lines.append("  " + self.pick(("{", "if (n) {", "for (; n; n--) {")))
        self.statements(1, 2)
        self.values = outer
        return "}"


@st.composite
def programs(draw):
    standard = draw(st.sampled_from(STANDARDS))
    return Program(standard, Writer(draw, standard).program())
