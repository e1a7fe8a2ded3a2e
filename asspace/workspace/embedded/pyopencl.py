"""The kernels that PyOpenCL makes of an argument list and a few statements: element-wise, reductions and scans."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Final

from asspace.workspace.embedded import choices, templates
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.joining import StringReader
from asspace.workspace.embedded.layout import HostCode

_SCAN = "arguments input_expr scan_expr neutral output_statement is_segment_start_expr"
_PARAMETERS: Final = {
    "ElementwiseKernel": "context arguments operation",
    "ElementwiseTemplate": "arguments operation name preamble",
    "ReductionKernel": "context dtype_out neutral reduce_expr map_expr arguments",
    "ReductionTemplate": "arguments neutral reduce_expr map_expr",
    "GenericScanKernel": f"context dtype {_SCAN}",
    "GenericDebugScanKernel": f"context dtype {_SCAN}",
    "ScanTemplate": _SCAN,
    "clusiveScanKernel": "context dtype scan_expr neutral",
}
_STATEMENT, _EXPRESSION = ("", "\n;"), ("(void)(", "\n);")
_OPERATOR = ("{ ${item} a, b; bool across_seg_boundary; (void)(", "\n); }")
_BODY: Final = {
    "loop_prep": _STATEMENT,
    "operation": ("for (i = get_global_id(0); i < n; i += get_global_size(0)) {", "\n; }"),
    "after_loop": _STATEMENT,
    "neutral": _EXPRESSION,
    "map_expr": _EXPRESSION,
    "input_expr": _EXPRESSION,
    "is_segment_start_expr": _EXPRESSION,
    "reduce_expr": _OPERATOR,
    "scan_expr": _OPERATOR,
    "output_statement": ("{ ${item} item, prev_item, last_item;", "\n; }"),
}
"""What PyOpenCL puts around each argument, as far as it matters here."""
_POINTER = re.compile(r"(?:\A|,)\s*(?=[^,*]*\*)(?![^,]*(?:global|local|constant)\b)")


def kernels(reader: StringReader) -> Iterator[Excerpt]:
    code = reader.code
    for index, lexeme in enumerate(code.lexemes):
        builder = next((name for name in _PARAMETERS if lexeme.text.endswith(name)), None)
        if builder and code[index + 1].text == "(" and code[index - 1].text not in ("class", "def"):
            given = dict(_arguments(code, index + 1, builder))
            values = {name: text for name, place in given.items() if (text := _text(reader, *place))}
            if values.keys() & _BODY.keys():
                yield _program(values)


def _arguments(code: HostCode, opener: int, builder: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yields a builder's arguments by name. An early string shows that a subclass supplies the context itself."""
    names, arguments = _PARAMETERS[builder].split(), code.arguments(opener)
    positional = [(start, end) for start, end in arguments if code[start + 1].text != "="]
    first_string = next((at for at, (start, _) in enumerate(positional) if code[start].is_string), len(names))
    if first_string < sum(name.startswith(("context", "dtype")) for name in names):
        names = names[1:]
    yield from zip(names, positional, strict=False)
    yield from ((code[start].text, (start + 2, end)) for start, end in arguments if code[start + 1].text == "=")


def _text(reader: StringReader, start: int, end: int) -> Excerpt | None:
    """The text of an argument that is a string, a list of strings, or a variable that is assigned one just once."""
    code = reader.code
    if end == start + 1 and code[start].kind == "name":
        start, end = _only_value(code, start) or (start, end)
    is_enclosed = code[start].text in ("[", "(") and code.after(start) == end
    items = code.arguments(start) if is_enclosed else code.split(start, end, ",")
    if len(items) > 1 and not all(code[first].is_string for first, _ in items):
        return None
    pieces: list[choices.Piece] = []
    for first, last in items:
        pieces += [Excerpt.invented(code[first - 1].start, code[first - 1].end, ",")] * bool(pieces)
        pieces += reader.value(first, last)
    texts = choices.texts(pieces)
    if len(texts) != 1 or templates.is_placeholder(texts[0].text) or not texts[0].text.strip():
        return None
    return texts[0]


def _only_value(code: HostCode, use: int) -> tuple[int, int] | None:
    """The range of a variable's only assigned value, in the function that uses it or else in the file."""
    function = next((at for at in range(use, 0, -1) if code[at].text == "def"), 0)
    mentions = [at for at in range(use) if code[at].text == code[use].text and code[at - 1].text != "."]
    is_local = any(at > function for at in mentions if code[at + 1].text != "=" or code[at - 1].text not in ("(", ","))
    assigned = [
        at
        for at in mentions
        if (at > function or not is_local) and code[at + 1].text in ("=", "+=") and code[at - 1].text in (";", "{", "}")
    ]
    if len(assigned) != 1 or code[assigned[0] + 1].text != "=":
        return None
    return assigned[0] + 2, code.find(assigned[0], use, ";", "}")


def _program(values: dict[str, Excerpt]) -> Excerpt:
    body = Excerpt.join(values[name].enclosed(*around) for name, around in _BODY.items() if name in values)
    body = body.enclosed("{ long i, n, N;\n", "}\n")
    if "arguments" in values:
        head = _parameters(values["arguments"]).enclosed("\n__kernel void ${name}(", "\n)")
    else:
        head = Excerpt.invented(body.offsets[0], body.offsets[0] + 1, "\n__kernel void ${name}()")
    return Excerpt.join([*([values["preamble"]] if "preamble" in values else []), head, body])


def _parameters(arguments: Excerpt) -> Excerpt:
    """Adds `__global` to the pointers in an argument list that name no space, as PyOpenCL does."""
    arguments = arguments.between(
        len("//CL//") * arguments.text.startswith("//CL//"), len(arguments.text.rstrip(", \t\r\n"))
    )
    cuts = [0, *(pointer.end() for pointer in _POINTER.finditer(arguments.text)), len(arguments.text)]
    parts = [arguments.between(start, end) for start, end in pairwise(cuts)]
    joined = Excerpt.join([parts[0], *(part.enclosed("__global ", "") for part in parts[1:])])
    return joined._replace(read_only=frozenset(joined.offsets))
