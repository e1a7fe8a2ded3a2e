"""What follows from skipping the branches of a conditional: macros that are uncertain, and includes left unread."""

import re
from collections.abc import Sequence

from asspace.model.diagnostics import Gap
from asspace.preprocess.macros import MACRO_NAME, MacroTable, uncertain
from asspace.preprocess.text import INCLUDES, Directive, Text

_ONLY_IF_DEFINED = r"(?:defined[\s(]++)?([A-Za-z]\w*+)[\s)]*+"


def end_of_conditional(text: Text, index: int) -> int:
    """The index of the `#endif` after a branch, or the number of directives if it has none."""
    while index in text.next_branch:
        index = text.next_branch[index]
    return index


def forget_macros(table: MacroTable, skipped: Sequence[Directive]) -> None:
    """Makes uncertain each macro that skipped directives change. It stays defined if it was and none undoes it."""
    for directive in skipped:
        if directive.name in ("define", "undef") and (match := MACRO_NAME.match(directive.operand)):
            name = match[0]
            was_defined = table.get(name) not in (None, uncertain(name, is_defined=False))
            table.set(name, uncertain(name, is_defined=was_defined and directive.name == "define"))


def unread_includes(text: Text, index: int, table: MacroTable) -> Gap | None:
    """The gap for a skipped branch with includes, if it has no `#else` and only waits for a macro to be defined."""
    directive, end = text.directives[index], text.next_branch[index]
    if directive.name not in ("if", "ifdef") or end in text.next_branch:
        return None
    if not any(inner.name in INCLUDES for inner in text.directives[index:end]):
        return None
    match = re.fullmatch(_ONLY_IF_DEFINED, directive.operand)
    if not match or match[1] in table.definitions:
        return None
    reason = f"the includes here are not read, because {match[1]} is not defined"
    hint = f"Includes sit behind #ifdef {match[1]}: pass -D{match[1]} if the host defines it."
    span = text.span(text.clean.index("#", directive.start), text.end_of_branch(index))
    return Gap(span, "includes switched off", reason, hint)
