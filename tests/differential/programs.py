"""A hypothesis strategy for programs whose only faults are those of address spaces.

The writer knows the shape of every type (what points to what, and what is const) and joins only equal
shapes. It knows nothing of how spaces convert: it picks them at random, and leaves the verdict to the judges.
Each declaration and statement has a line of its own, so that a program shrinks by losing lines.

The differences that docs/clang.md lists as deliberate are left out: uses of a type that is itself an error,
built-ins on volatile memory, and `?:` between `void` pointers.
"""

from itertools import count
from typing import NamedTuple

from hypothesis import strategies as st

from differential.declarators import ARRAY, POINTER, VOID, Shape
from differential.expressions import Expressions, Function, Value

STANDARDS = ("CL1.2", "CL2.0", "CL3.0", "CL3.0-min", "CL1.0", "CL1.1", "c")
MACROS = {"DEVICE": "__global", "FLASH": "__attribute__((address_space(3)))"}


class Program(NamedTuple):
    standard: str
    text: str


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
