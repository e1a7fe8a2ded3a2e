"""`typing.NamedTuple` at a fifth of the cost of defining one.

The standard class compiles a constructor and each of its annotations. For the package's hundreds of named tuples that
would be a sixth of a short run. Here all classes with the same number of fields share one compiled constructor.
"""

from collections import namedtuple
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:
    _Widest = namedtuple("_Widest", [f"field{index}" for index in range(32)])
    _GETTERS = [getattr(_Widest, field) for field in _Widest._fields]

    @cache
    def _constructor(size):
        fields = "".join(f"{field}, " for field in _Widest._fields[:size])
        return eval(f"lambda _cls, {fields}: _new(_cls, ({fields}))", {"_new": tuple.__new__})

    class _Fields(tuple):
        __slots__ = ()
        _make = classmethod(tuple.__new__)

        def _replace(self, /, **changes):
            changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise ValueError(f"{type(self).__name__} has no fields {list(changes)}")
            return changed

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(map('{}={!r}'.format, self._fields, self))})"

    class _Definer(type):
        def __new__(cls, name, bases, body):
            made = type(name, (_Fields, *bases[1:]), body | {"__slots__": ()})
            made._fields = made.__match_args__ = fields = tuple(made.__annotations__)
            template = _constructor(len(fields))
            code = template.__code__.replace(co_varnames=("_cls", *fields))
            defaults = tuple(body[field] for field in fields if field in body)
            made.__new__ = staticmethod(FunctionType(code, template.__globals__, "__new__", defaults))
            for position, field in enumerate(fields):
                setattr(made, field, _GETTERS[position])
            return made

    NamedTuple = type.__new__(_Definer, "NamedTuple", (), {})
