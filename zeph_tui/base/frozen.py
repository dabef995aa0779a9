"""Frozen dataclasses that cost little to define.

`dataclass` compiles six methods for each frozen class, which comes to a third of the time that our
imports take. Here the six are written once, and shared. The public classes of
`zeph_tui.reasoning` keep the standard decorator, so that other programs can inspect them as usual.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[T]) -> type[T]:
    """Like `dataclass(frozen=True)`."""
    return _define(kind, kw_only=False)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def frozen_keywords(kind: type[T]) -> type[T]:
    """Like `dataclass(frozen=True, kw_only=True)`."""
    return _define(kind, kw_only=True)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def frozen_unique(kind: type[T]) -> type[T]:
    """Like `dataclass(frozen=True, eq=False)`: each instance equals only itself."""
    for name in ("__eq__", "__hash__"):
        setattr(kind, name, getattr(object, name))
    return _define(kind, kw_only=False)


def _define(kind: type[T], *, kw_only: bool) -> type[T]:
    kind.__doc__ = kind.__doc__ or kind.__name__  # Or `dataclass` would make one, slowly.
    for name, method in _METHODS.items():
        if name not in vars(kind):
            setattr(kind, name, method)
    return dataclass(kind, kw_only=kw_only, init=False, eq=False, repr=False)


@cache
class _Fields:
    """What the shared methods need to know of one class."""

    def __init__(self, kind: Any) -> None:
        declared = fields(kind)
        self.positional = [each.name for each in declared if not each.kw_only]
        self.defaults = {each.name: each.default for each in declared}  # All, to keep their order.
        self.required = {f.name for f in declared if f.default is f.default_factory is MISSING}
        self.factories = {
            f.name: f.default_factory for f in declared if f.default_factory is not MISSING
        }
        self.compared = attrgetter("__class__", *(each.name for each in declared if each.compare))


def _init(self: Any, /, *values: Any, **named: Any) -> None:
    known = _Fields(self.__class__)
    given = dict(zip(known.positional, values, strict=False), **named)
    own = known.defaults | given
    is_spare = len(given) < len(values) + len(named) or len(own) > len(known.defaults)
    if is_spare or not given.keys() >= known.required:
        raise TypeError(f"Wrong arguments for {self.__class__.__name__}: {', '.join(given)}")
    for name, make in known.factories.items():
        if name not in given:
            own[name] = make()
    self.__dict__.update(own)
    if hasattr(self, "__post_init__"):
        self.__post_init__()


def _refuse(self: Any, name: str, *_: Any) -> None:
    raise FrozenInstanceError(f"{self.__class__.__name__}.{name} cannot change")


def _equals(self: Any, other: Any) -> Any:
    if other.__class__ is not self.__class__:
        return NotImplemented
    values = _Fields(self.__class__).compared
    return values(self) == values(other)


def _hash(self: Any) -> int:
    return hash(_Fields(self.__class__).compared(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


_METHODS: dict[str, Callable[..., object]] = {
    "__init__": _init,
    "__setattr__": _refuse,
    "__delattr__": _refuse,
    "__eq__": _equals,
    "__hash__": _hash,
    "__repr__": _repr,
}
