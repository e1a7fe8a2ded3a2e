"""Arrays and lists of strings, which the host joins, or hands to `clCreateProgramWithSource` as they are."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from asspace.workspace.embedded import outline
from asspace.workspace.embedded.choices import Piece, excerpts
from asspace.workspace.embedded.excerpt import Excerpt
from asspace.workspace.embedded.joining import StringReader, directive
from asspace.workspace.embedded.layout import HostCode

_LIST_FUNCTIONS = frozenset({"(", "=", "join", "Join", "of", "asList", "listOf", "arrayOf", "string", "concat", "!"})
_EMPTY = ('""', "''")


def lists_in(reader: StringReader) -> Iterator[list[Piece]]:
    """Yields each run of list items that forms one text. A list may hold several programs."""
    code = reader.code
    for opener, closer in sorted(code.closers.items()):
        if code[opener].text == "(" and code[opener - 1].text not in _LIST_FUNCTIONS:
            continue
        kinds = [code[index] for index in code.outermost(opener + 1, closer - (code[closer - 1].text == ";"))]
        if sum(each.is_string for each in kinds) > 1 and {",", ";"} & {each.text for each in kinds} == {","}:
            yield from runs(items(reader, opener))


def items(reader: StringReader, opener: int) -> list[list[Piece]]:
    """The values of a list's items, each with the line break that the host puts after it, if any."""
    code = reader.code
    ranges = [(start, end - (code[end - 1].text == ";")) for start, end in code.arguments(opener)]
    values: list[list[Piece]] = []
    for start, end in ranges:
        directives = takewhile(lambda lexeme: lexeme.kind == "directive", code.lexemes[start:end])
        values.append([*(directive(each, is_open=True) for each in directives), *reader.value(start, end)])
    has_line_breaks = any("\n" in each.text for value in values for each in excerpts(value))
    is_glued = code[opener - 1].text in ("string", "concat") or code.spelling(opener - 2, opener) == "concat!"
    if is_glued or _is_joined_without_separator(code, opener) or (has_line_breaks and code.syntax.has_preprocessor):
        return values
    for value, (_, end), (following, _) in zip(values, ranges, ranges[1:], strict=False):
        if code[end - 1].is_string and code[following].is_string:
            value.append(Excerpt.invented(code[end].start, code[end].end, "\n"))
    return values


def joined_without_separator(code: HostCode) -> set[str]:
    """The names in calls such as `"".join(lines)`, `lines.join("")` and `Join(lines, "")`."""
    names = set()
    for index, lexeme in enumerate(code.lexemes):
        if lexeme.text in ("join", "Join"):
            around = [code[at] for at in range(index - 2, index + 6)]
            if any(each.text in _EMPTY for each in around):
                names |= {each.text for each in around if each.kind == "name"}
    return names


def _is_joined_without_separator(code: HostCode, opener: int) -> bool:
    after = code.after(opener)
    around = (code.spelling(opener - 4, opener), code.spelling(after, after + 4), code.spelling(opener, opener + 2))
    return any(
        f"{empty}.join(" == around[0] or around[1] == f".join({empty}" or around[2] == f"({empty}" for empty in _EMPTY
    )


def runs(values: Sequence[list[Piece]]) -> Iterator[list[Piece]]:
    """Groups a list's items into texts. A whole kernel ends a text, and keeps the declarations before it."""
    run: list[Piece] = []
    text = ""
    for value in values:
        own = "".join(each.text for each in excerpts(value))
        is_program = outline.has_whole_kernel(own)
        if is_program and not outline.is_whole_statements(text) and text.count("#if") == text.count("#endif"):
            yield run
            run, text = [], ""
        run += value
        text += own
        if is_program and outline.is_whole_statements(text):
            yield run
            run, text = [], ""
    yield run
