"""What the command may do for a quick start, since the process is its own. The Python API does none of it."""

import gc
import sys
from importlib.machinery import PathFinder
from types import ModuleType

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def prepare() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _leave_out_the_lexer_of_pycparser()


def _leave_out_the_lexer_of_pycparser() -> None:
    """The parser is given ready-made tokens, but imports its lexer all the same, and its package imports `subprocess`.

    That is an eighth of a short run. So both get stand-ins, with the names that the pinned version's parser imports.
    """
    found = PathFinder.find_spec("pycparser")
    if found and found.submodule_search_locations and "pycparser" not in sys.modules:
        package, lexer = ModuleType("pycparser"), ModuleType("pycparser.c_lexer")
        package.__path__ = found.submodule_search_locations
        vars(lexer).update(CLexer=object, Dialect=object, Token=object)
        sys.modules.update({package.__name__: package, lexer.__name__: lexer})
