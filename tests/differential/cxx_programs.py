"""Seeded C++ programs whose only faults are those of address spaces.

A program takes a few of the constructs in cxx_constructs.txt, and nests their expressions in one another's statements.
The writer knows nothing of how spaces convert, or of what asspace understands: it picks spaces at random, and leaves
the verdict to the judges. Each declaration and statement has a line, so that a program shrinks by losing lines.
"""

import random
import re
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import NamedTuple

from differential.programs import Program

STANDARDS = ("clc++2021", "clc++1.0", "sycl", "sycl")
OPENCL_SPACES = ("__global", "__local", "", "__private", "__constant")
SYCL_SPACES = ("GLOBAL", "LOCAL", "", "__attribute__((opencl_private))", "__attribute__((address_space(5)))")
SYCL_PRELUDE = ("#define GLOBAL __attribute__((opencl_global))", "#define LOCAL __attribute__((opencl_local))")
SPACE_WEIGHTS = (4, 4, 4, 1, 1)
POINTEES = {
    "int": "",
    "float": "",
    "unsigned char": "",
    "Item": "struct Item { int key; };",
    "real": "typedef float real;",
    "int *": "",
}
HOLE = re.compile(r"@(\w+)|\$\((\w+)(\*?)\)|\$([PES])(\d)|\$(\w)")


class Construct(NamedTuple):
    name: str
    limits: set[str]
    lines: dict[str, list[str]]
    """By label. Declarations have none."""


def read_constructs():
    constructs = []
    for line in Path(__file__).with_name("cxx_constructs.txt").read_text().splitlines():
        if line.startswith("== "):
            constructs.append(Construct(line[3:], {"sycl", "opencl", "flat"} & set(line.split()), defaultdict(list)))
        elif line and not line.startswith("#"):
            label, text = re.fullmatch(r"(?:(value|lvalue|do): )?(.*)", line).groups("")
            constructs[-1].lines[label].append(text)
    return constructs


CONSTRUCTS = read_constructs()


class Use(NamedTuple):
    """A construct as one program has it."""

    construct: Construct
    number: int
    spaces: list[str]


class CxxWriter:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.standard = self.random.choice(STANDARDS)
        self.is_opencl = self.standard != "sycl"
        self.spaces = OPENCL_SPACES if self.is_opencl else SYCL_SPACES
        self.usual_space = self.random.choice(self.spaces[:3])
        self.numbers = count()
        self.lines = [] if self.is_opencl else list(SYCL_PRELUDE)
        self.pointee = self.random.choice(list(POINTEES))
        self.lines += filter(None, [POINTEES[self.pointee]])
        if self.pointee.endswith("*"):
            self.inner_space = self.space()
        self.uses = []
        self.parameters, self.pointers = [], []
        self.is_kernel = self.is_generic = False

    def program(self):
        met = {"opencl" if self.is_opencl else "sycl", *([] if self.pointee.endswith("*") else ["flat"])}
        allowed = [each for each in CONSTRUCTS if each.limits <= met]
        chosen = self.random.sample([each for each in allowed if each.lines[""]], self.random.randint(1, 3))
        for construct in [each for each in allowed if not each.lines[""]] + chosen:
            self.uses.append(use := Use(construct, next(self.numbers), self.random.sample(self.spaces, 3)))
            self.lines += [self.fill(line, use, 0) for line in construct.lines[""]]
        for _ in range(self.random.randint(1, 2)):
            self.function()
        return Program(self.standard, "\n".join(self.lines) + "\n")

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, letter):
        return f"{letter}{next(self.numbers)}"

    # Types

    def space(self):
        """Most spaces of a program agree, or else few of its nested expressions would be valid."""
        return self.usual_space if self.chance(0.5) else self.random.choices(self.spaces, SPACE_WEIGHTS)[0]

    def element(self, space, *, is_fixed=False):
        if self.is_generic and not is_fixed and self.chance(0.6):
            return f"{space} T".strip()
        if not self.pointee.endswith("*"):
            return f"{space} {self.pointee}".strip()
        inner = self.inner_space if is_fixed or self.chance(0.85) else self.space()
        return f"{inner} {self.pointee}{space}".strip()

    # Expressions and statements

    def fill(self, text, use, depth):
        names = defaultdict(lambda: self.name("v"))

        def filled(hole):
            own, class_, star, fixed, digit, letter = hole.groups()
            if own:
                return f"{own}{use.number}"
            if class_:
                return self.object(f"{class_}{use.number}", bool(star))
            if letter in ("n", "m", "N"):
                return names[letter]
            if letter in ("v", "l", "e", "i"):
                return self.expression(letter, depth)
            letter, space = (fixed, use.spaces[int(digit) - 1]) if fixed else (letter, self.space())
            if letter in ("S", "M"):
                return space if letter == "S" or (self.is_opencl and self.chance(0.4)) else ""
            return self.element(
                "" if letter == "B" else space, is_fixed=bool(fixed) or (letter == "B" and not self.is_generic)
            ) + " *" * (letter == "P")

        text = HOLE.sub(filled, text)
        self.pointers += [names["N"]] if "N" in names else []
        return text

    def line(self, labels, depth):
        """The program's own constructs are as likely as those that every program has."""
        is_own = self.chance(0.5)
        choices = [(use, text) for use in self.uses for label in labels for text in use.construct.lines[label]]
        preferred = [(use, text) for use, text in choices if bool(use.construct.lines[""]) == is_own]
        use, text = self.random.choice(preferred or choices)
        if "decltype(" in text or "sizeof" in text:
            depth = 0  # C++17 has no lambdas there.
        return self.fill(text, use, depth)

    def expression(self, letter, depth):
        if letter == "i":
            return "n"
        if letter == "e":
            return self.random.choice(("(*{})", "({})[n]")).format(self.expression("v", depth))
        if depth and self.chance(0.45):
            return self.line(("value", "lvalue") if letter == "v" else ("lvalue",), depth - 1)
        if self.pointers and self.chance(0.6):
            return self.random.choice(self.pointers)
        self.pointers.append(name := self.name("p"))
        self.parameters.append(f"{self.element(self.space())} *{name}")
        return name

    def object(self, class_, is_pointer):
        name, space = self.name("o"), self.space()
        if self.is_kernel:
            self.lines.append(f"{space} {class_} *{name}();")
            return f"{name}()" if is_pointer else f"(*{name}())"
        declarator = "*" if is_pointer else self.random.choice(("&", "&", ""))
        self.parameters.append(f"{space * bool(declarator)} {class_} {declarator}{name}".strip())
        return name

    def function(self):
        """A plain function, a kernel, a member, a template or a lambda."""
        form = self.random.choice(("plain", "plain", "kernel", "member", "template", "lambda"))
        self.is_kernel, self.is_generic = form == "kernel" and self.is_opencl, form == "template"
        self.parameters, self.pointers = ["int n"], []
        body = [self.line(("do",), 2) for _ in range(self.random.randint(3, 8))]
        result = "void "
        if not self.is_kernel and self.chance(0.4):
            result = f"{self.element(self.space())} *"
            body.append(f"return {self.expression('v', 2)};")
        name = self.name("f")
        head = f"{result}{name}({', '.join(self.parameters)}) {{"
        self.is_generic = False
        if form == "template":
            arguments = ", ".join(self.argument(parameter) for parameter in self.parameters)
            use = f"void {self.name('f')}() {{ {name}<{self.element('', is_fixed=True)}>({arguments}); }}"
            self.lines += [f"template <class T> {head}", *body, "}", use]
        elif form == "member":
            self.lines += [f"struct {self.name('C')} {{ {head}", *body, "} };"]
        elif form == "lambda":
            self.lines += [f"{head} return [&]() -> {result}{{", *body, "}(); }"]
        else:
            self.lines += ["__kernel " * self.is_kernel + head, *body, "}"]

    def argument(self, parameter):
        """Something that a template's parameter accepts."""
        type_ = parameter.rstrip("0123456789")[:-1]
        return "0" if type_ == "int " else "nullptr" if type_.endswith("*") else f"*({type_.rstrip('&')} *)nullptr"


def cxx_program(seed):
    return CxxWriter(seed).program()
