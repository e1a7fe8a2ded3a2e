"""The expressions of generated programs."""

from typing import NamedTuple

from differential.declarators import ARRAY, POINTER, VOID, Shape, Types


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
        if form in (6, 7) and key[1] != VOID:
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
