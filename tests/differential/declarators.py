"""The types of generated programs: their shapes, and the many ways to spell one."""

from functools import cache
from typing import NamedTuple

from hypothesis import strategies as st

POINTER, ARRAY, VOID = "*", "[]", "void"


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
