"""Keywords are written out as flags, so that the command's own parser judges them."""

import os
from argparse import Action, _AppendAction
from collections.abc import Iterator, Mapping
from pathlib import Path

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.cli.arguments import Arguments, options_parser, parse

# These say what the command prints, or have it do something else.
_NOT_OPTIONS = {"help", "version", "init", "theme", "headless", "json", "jsonl", "dry_run"}


def arguments_for(options: Mapping[str, object], folder: Path) -> Arguments:
    """Return what `-p` would get from such flags in a folder."""
    known, flags = _flags_by_keyword(), ["-p"]
    for keyword, value in options.items():
        if (name := keyword.removesuffix("_")) not in known:  # As `continue` must be written.
            hint = did_you_mean(name, [*known, "directory"])
            raise UserError(f"{keyword} is not an option.{hint} They are named as the flags are.")
        if value is not None:
            flags += _written(keyword, value, *known[name])
    arguments = parse(flags, exits=False)
    for name, value in vars(arguments).items():
        if isinstance(value, Path):
            setattr(arguments, name, folder / value)
    return arguments


def _flags_by_keyword() -> dict[str, tuple[str, Action]]:
    """A flag that may be repeated is also known by its plural."""
    known = {}
    for action in options_parser()._actions:
        for flag in action.option_strings:
            if flag.startswith("--") and action.dest not in _NOT_OPTIONS:
                known[flag[2:].replace("-", "_")] = flag, action
                if isinstance(action, _AppendAction):
                    known[action.dest] = flag, action
    return known


def _written(keyword: str, value: object, flag: str, action: Action) -> Iterator[str]:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise UserError(f"{keyword} is True or False.")
        opposites = [other for other in action.option_strings[-2:] if other != flag]
        yield from [flag] if value else [other for other in opposites if other.startswith("--")]
        return
    items = [value]
    if isinstance(action, _AppendAction) and isinstance(value, list | tuple | set | frozenset):
        items = list(value)
    elif action.dest == "headers" and isinstance(value, Mapping):
        items = [f"{name}: {text}" for name, text in value.items()]
    if not items and action.default is None:  # An empty list overrules the config's.
        items = [""]
    for item in items:
        if isinstance(item, bool) or not isinstance(item, str | int | float | os.PathLike):
            raise UserError(f"{keyword} takes text, a number or a path, not {type(item).__name__}.")
        text = os.fsdecode(item) if isinstance(item, os.PathLike) else str(item)
        if "\0" in text:
            raise UserError(f"{keyword} holds a NUL character. Remove it.")
        yield f"{flag}={text}"
