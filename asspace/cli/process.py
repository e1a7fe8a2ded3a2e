"""What the command may do for a quick start and end, since the process is its own. The Python API does none of it."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def prepare() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _leave_out_the_lexer_of_pycparser()
    _import_on_first_use("inspect")  # pycparser has a data class, and `dataclasses` imports this for other ones.


def leave(status: int) -> None:
    """Ends the process without taking its modules apart, unless a profiler or a debugger has yet to report."""
    gc.freeze()
    if not (sys.getprofile() or sys.gettrace()):
        with suppress(OSError, AttributeError):  # A stream that is closed is None.
            sys.stderr.flush()
            sys.stdout.flush()
        os._exit(status)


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


def _import_on_first_use(name: str) -> None:
    """With `importlib.util.LazyLoader`, an `import` statement would already count as a use."""

    def load(attribute: str) -> object:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
