"""`zeph-tui triage`: the two scores of a prompt, and what they would lead to."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted
from zeph_tui.chat.optional_fields import OptionalFields
from zeph_tui.chat.triage.triager import Triager
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.piped import is_piped, piped_lines, piped_text
from zeph_tui.config.files import chats_file
from zeph_tui.config.providers import providers_from
from zeph_tui.providers.lenient import objects_at
from zeph_tui.selection.launch import Launch
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.store.examples import MAX_EXAMPLES
from zeph_tui.store.store import Store
from zeph_tui.triage.complexity import complexity
from zeph_tui.triage.examples import history_in, read_outcomes
from zeph_tui.triage.levels import tier_for
from zeph_tui.triage.reading import Said
from zeph_tui.triage.vagueness import vagueness

_FORM = 'Each line is {"prompt": "…"}, perhaps with "history": [{"role": "user", "content": "…"}].'


def run_triage(launch: Launch, arguments: Arguments) -> int:
    providers = ProviderRegistry(providers_from(launch.settings).values())
    is_read_only = launch.flags.no_save or not arguments.learn
    with closing(Store(chats_file(), read_only=is_read_only)) as store:
        triager = Triager(launch, store, lambda: providers.secrets, OptionalFields())
        if arguments.learn:
            _learn(triager, arguments.learn)
        else:
            triager.examples.refresh()
            for prompt, history in _prompts(arguments.operand, as_lines=arguments.jsonl):
                _report(prompt, history, triager)
    for warning in store.pop_warnings():
        notice(warning)
    return Exit.OK


def _learn(triager: Triager, file: Path) -> None:
    outcomes = read_outcomes(file)
    triager.examples.learn(outcomes, "file")
    if len(outcomes) > MAX_EXAMPLES:
        notice(f"Only {MAX_EXAMPLES:,} examples are kept, so those are the file's last.")
    learned = counted(min(len(outcomes), MAX_EXAMPLES), "outcome")
    write(f"Learned from {learned}. /why reset forgets them.\n")


def _prompts(prompt: str | None, *, as_lines: bool) -> Iterator[tuple[str, Sequence[Said]]]:
    if as_lines:
        if prompt is not None or not sys.stdin:
            raise UserError(f"With --jsonl the prompts come on standard input. {_FORM}")
        yield from (_parse_line(line, n) for n, line in enumerate(piped_lines(), 1) if line.strip())
    elif prompt is not None or is_piped():
        yield piped_text() if prompt is None else prompt, ()
    else:
        raise UserError('triage needs a prompt: give one, as in triage "fix it", or pipe it in.')


def _parse_line(line: str, number: int) -> tuple[str, Sequence[Said]]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        raise UserError(f"Line {number} is not valid JSON. {_FORM}") from None
    if not (isinstance(row, dict) and isinstance(row.get("prompt"), str)):
        raise UserError(f"Line {number} has no prompt. {_FORM}")
    if objects_at(row, "history") != (row.get("history") or []):
        raise UserError(f"The history on line {number} is not a list of messages. {_FORM}")
    return row["prompt"], history_in(row)


def _report(prompt: str, history: Sequence[Said], triager: Triager) -> None:
    thresholds, vague = triager.thresholds, vagueness(prompt, history).value
    hard = complexity(prompt, history, triager.examples.index).value
    result = {
        "vagueness": round(vague, 4),
        "complexity": round(hard, 4),
        "action": "ask" if vague > thresholds.vagueness else "send",
        "effort": tier_for(hard, thresholds.easy, thresholds.hard),
    }
    write(json.dumps(result) + "\n")
