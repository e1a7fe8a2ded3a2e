"""Whether code that no check reads may depend on an edit.

A second check shows that an edit is right for the builds that were checked. Other builds take other `#if` branches, or
have other strings joined to this one. An edit is right for those too if their extra code neither uses what the edit
declares, nor gives another address space to anything that this meets. That is decided on the text, and errs towards
"it may".
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from asspace.model.diagnostics import Span
from asspace.report.fixes.code import NAME, Code, Statement, TextDeclaration, without_subscripts
from asspace.workspace.kernel_text import Range

_SPACE = r"\b(?:__)?(?:global|local|constant|private|generic)\b|\baddress_space\b|\bopencl_\w+"
_POINTER = r"\*|\([^)]*\["
"""Matches a pointer declarator, or a parameter that is declared as an array."""
_TYPE_WORDS = r"(?:u?(?:char|short|int|long)|float|double|half)\d*|void|const|volatile|unsigned|struct|restrict|if|for"


class Program(NamedTuple):
    sources: Sequence[Code]
    """The sources that make up one unit."""
    elsewhere: Callable[[str], Iterable[Code]]
    """Finds the project's kernel code outside the unit that mentions a name."""
    includable: Callable[[str], Iterable[Code]]
    """Finds the code that mentions a name and that the unit may include in another build."""
    other_users: Callable[[str], Iterable[Code]]
    """Finds the code that mentions a name and that the host may join to the edited code, but was not checked with it.
    """

    def unread_use(self, code: Code, offset: int, inserted: str) -> Span | None:
        """A place in unread code that may depend on an edit at an offset of one of the sources."""
        function, edited = code.function_at(offset), code.statement_at(offset)
        declared = list(edited.declarations())
        outer = [each.name for each in [each for each in declared if not each.is_parameter] or declared[:1]]
        if function is None:
            shared, own = outer, []
        elif offset > code.body(function)[0]:
            shared, own = [], [each.name for each in declared]
        else:
            shared, own = outer, [*[each.name for each in declared if each.extent[1] > offset][:1], "return"]
        if any(each.statement.macro for name in own + shared for each in self._declarations(name, code, function)):
            # A macro hides the declared name, so any unread code in its scope may use it.
            for source in self.sources if shared else (code,):
                if place := source.unread_word(*(function if function and not shared else (0, len(source.text.clean)))):
                    return place
        uses = dict.fromkeys([edited, *self._uses(code, function, own, shared)])
        for use in uses:
            # No compiler minds the space of an operand of inline assembly.
            if not re.match(r"_*asm_*\b", use.text) and (place := use.code.unread_word(use.start, use.end)):
                return place
        for source in self.sources if shared else (code,):
            for include in source.includes(None if shared else function):
                is_of_system = shared and include.operand.startswith("<")
                if not is_of_system and (place := source.unread_word(include.operand_start, include.end)):
                    return place
        # What a function returns meets the type in its head.
        returning = ((use.code, use.code.function_at(use.start)) for use in uses if re.search(r"\breturn\b", use.text))
        heads = [user.statement_at(user.body(at)[0]) for user, at in returning if at]
        return self._other_meaning([*uses, *heads], set(re.findall(NAME, inserted)))

    def _uses(self, code: Code, function: Range | None, own: list[str], shared: list[str]) -> Iterator[Statement]:
        """Yields the statements that use the function's `own` or `shared` names, also via macros and typedefs."""
        for name in own:
            for statement in map(code.statement_at, code.mentions(name, function)):
                yield statement
                if re.search(r"typeof|decltype|\b(?:__)?auto", statement.text):
                    own += (each for each in re.findall(NAME, statement.text) if each not in own)
            for source in self.sources if function and code.includes(function) else ():
                yield from (source.statement_at(at) for at in source.mentions(name) if not source.function_at(at))
            for definition in self._macros_with(name):
                if (macro := definition.macro) and macro not in own and any(code.mentions(macro, function)):
                    yield definition
                    own.append(macro)
        for name in shared:
            for source in (*self.sources, *self.other_users(name)):
                for statement in map(source.statement_at, source.mentions(name)):
                    yield statement
                    derived = (each.name for each in statement.declarations() if name in re.findall(NAME, each.meaning))
                    shared += (each for each in derived if each not in shared)
            for definition in self._macros_with(name):
                if (macro := definition.macro) and macro not in shared:
                    shared.append(macro)

    def _macros_with(self, name: str) -> Iterator[Statement]:
        """The definitions that have a name in their body, or that may paste it together with `##`."""
        for source in self.sources:
            for each in source.text.directives:
                if each.name == "define" and (name in each.operand or "##" in each.operand):
                    definition = source.statement_at(each.operand_start)
                    if any(re.fullmatch(pattern, name) for pattern in definition.spellings()):
                        yield definition

    def _pasted_functions(self, definition: Statement) -> Iterator[str]:
        for pattern in (each for each in definition.spellings() if "*" in each):
            for source in self.sources:
                yield from re.findall(rf"\b(?=[A-Za-z_]){pattern}(?=\s*\()", source.text.clean)

    def _other_meaning(self, uses: Iterable[Statement], inserted: set[str]) -> Span | None:
        """An unread definition of a name in these statements, where the name may have to do with a space."""
        seen: dict[tuple[str, Code, Range | None], tuple[bool, Span | None]] = {}

        def follow(name: str, user: Statement) -> tuple[bool, Span | None]:
            """Whether the name may have to do with a space, and if so an unread definition on which that rests."""
            key = (name, user.code, user.code.function_at(user.end - 1))
            if name in inserted or re.fullmatch(_TYPE_WORDS, name):
                return name in inserted, None
            if key not in seen:
                seen[key] = False, None
                has_space, unread, inherited = False, None, None
                for declaration in self._declarations(*key):
                    definition, _, extent, meaning, _ = declaration
                    has_space |= bool(
                        re.search(_SPACE + (r"|\*\s*\Z" if definition.macro else f"|{_POINTER}"), meaning)
                    )
                    has_space |= definition.drops_an_argument() or declaration.is_program_variable
                    unread = unread or definition.code.unread_word(*extent)
                    for part in (*re.findall(NAME, meaning), *self._pasted_functions(definition)):
                        found, place = follow(part, definition)
                        has_space, inherited = has_space or found, inherited or place
                seen[key] = has_space, (unread or inherited) if has_space else None
            return seen[key]

        names = ((name, use) for use in uses for name in re.findall(NAME, without_subscripts(use.text)))
        return next(filter(None, (follow(*each)[1] for each in names)), None)

    def _declarations(self, name: str, code: Code, function: Range | None) -> list[TextDeclaration]:
        """Returns a name's declarations that a function can see, in this program and in code that may join it."""

        def within(sources: Iterable[Code]) -> list[TextDeclaration]:
            return [
                each for other in sources for each in other.declarations_of(name) if each.is_visible(code, function)
            ]

        return (own := within(self.sources)) + within(self.includable(name) if own else self.elsewhere(name))
