"""`zeph-tui completions SHELL`: a script made from the command's own parser."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import shtab

from zeph_tui.base.errors import UserError
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.rows import current_models
from zeph_tui.cli.arguments import SHELLS, SUBCOMMANDS, THINKING_WORDS, options_parser
from zeph_tui.cli.output import Exit, write
from zeph_tui.config.files import working_folder
from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import providers_from
from zeph_tui.config.schema import Settings
from zeph_tui.config.themes import theme_names
from zeph_tui.config.values import LEVEL_WORDS
from zeph_tui.project.project import Project
from zeph_tui.project.templates import template_files
from zeph_tui.tools.groups import GROUPS


def print_completions(shell: str, config: Path | None) -> int:
    settings = Settings()
    with suppress(UserError):  # A shell's start-up is no place to hear of a wrong config.
        settings = load_settings(config)
    write(shtab.complete(_with_subcommands(_offers(settings)), shell))
    return Exit.OK


def _offers(settings: Settings) -> dict[str, list[str]]:
    """Return the words to offer for each option. The command takes others too."""
    offers: dict[str, Iterable[str]] = {
        "provider": providers_from(settings),
        "model": [model for host in HOSTS for model in current_models(host)],
        "preset": settings.presets,
        "theme": theme_names(),
        "template": template_files(settings, Project(working_folder())),
        "tools": [*GROUPS, *settings.mcp],
        "allow": [*GROUPS, *settings.mcp],
        "reasoning_effort": LEVEL_WORDS,
        "efforts": LEVEL_WORDS,
        "thinking": THINKING_WORDS,
    }
    return {option: list(filter(_is_plain, words)) for option, words in offers.items()}


def _options(offers: dict[str, list[str]], subcommand: str | None) -> argparse.ArgumentParser:
    parser = options_parser(subcommand)
    for action in parser._actions:
        if action.dest in offers:
            action.choices = offers[action.dest]
        elif action.metavar in ("FILE", "PATH"):
            vars(action)["complete"] = shtab.FILE
    return parser


def _with_subcommands(offers: dict[str, list[str]]) -> argparse.ArgumentParser:
    """The command itself has no subparsers, since any other first word begins a prompt."""
    parser = argparse.ArgumentParser("zeph-tui", parents=[_options(offers, None)], add_help=False)
    subparsers = parser.add_subparsers()
    for name, subcommand in SUBCOMMANDS.items():
        own = _options(offers, name)
        inner = subparsers.add_parser(name, help=subcommand.help, parents=[own], add_help=False)
        if subcommand.operand == "FILE":
            vars(inner.add_argument("file"))["complete"] = shtab.FILE
        elif subcommand.operand == "SHELL":
            inner.add_argument("shell", choices=SHELLS)
    return parser


def _is_plain(word: str) -> bool:
    """A name from the user's files goes into a script, where it must not be code."""
    return bool(word) and all(character.isalnum() or character in "-_./:" for character in word)
