"""Compiling a dataclass's methods when they are first called, which most never are.

Python 3.11 and 3.12 compile up to six methods for each dataclass, one at a time and on every run.
For Textual's classes and ours, that is a seventh of start-up. Later versions compile a class's
methods together and lack the function that is wrapped here, so they are left alone.
"""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

Method = Callable[..., Any]

# Not __init__, whose signature is read.
_LATE = ("__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__")


@contextmanager
def late_dataclass_methods() -> Iterator[None]:
    module = vars(dataclasses)
    if create := module.get("_create_fn"):
        module["_create_fn"] = partial(_create_late, create)
    try:
        yield
    finally:
        if create:
            module["_create_fn"] = create


def _create_late(create: Callable[..., Method], name: str, *source: Any, **scope: Any) -> Method:
    if name not in _LATE:
        return create(name, *source, **scope)
    compiled = cache(lambda: create(name, *source, **scope))

    def method(*arguments: Any) -> Any:
        return compiled()(*arguments)

    method.__name__ = name
    return method
