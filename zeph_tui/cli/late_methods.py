"""Compiling a dataclass's methods when they are first used, which most never are.

Python 3.11 and 3.12 compile up to six methods for each dataclass, one at a time and on every run.
For Textual's classes and ours, that is about a fifth of start-up. Later versions compile a class's
methods together, so they are left alone.
"""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

Method = Callable[..., Any]


@contextmanager
def late_dataclass_methods() -> Iterator[None]:
    module = vars(dataclasses)
    if create := sys.version_info < (3, 13) and module["_create_fn"]:
        module["_create_fn"] = partial(_LateMethod, create)
    try:
        yield
    finally:
        if create:
            module["_create_fn"] = create


class _LateMethod:
    """Stands in a class for a method, and puts the real one there when it is looked up."""

    def __init__(self, create: Callable[..., Method], name: str, *source: Any, **scope: Any):
        self.__name__ = name
        self._create = partial(create, name, *source, **scope)

    @cached_property
    def _method(self) -> Method:
        return self._create()

    def __get__(self, instance: object, owner: type) -> Any:
        for holder in owner.__mro__:
            if vars(holder).get(self.__name__) is self:
                self._method.__qualname__ = f"{holder.__qualname__}.{self.__name__}"
                setattr(holder, self.__name__, self._method)
        return self._method.__get__(instance, owner)

    def __call__(self, *arguments: Any) -> Any:
        """`__repr__` is called by a wrapper, and never looked up."""
        return self._method(*arguments)
