"""A receipt in words."""

from collections.abc import Iterator
from functools import partial

from rich.cells import cell_len
from rich.text import Text

from zeph_tui.base.text import counted, one_line
from zeph_tui.chat.costs.pricing import Total, dollars
from zeph_tui.chat.costs.receipt import Receipt, attempts_of, receipt_of, step_receipt
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.store.records import Check, Effort
from zeph_tui.ui.render.lines import Block, Line, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.entries import Fold

_DOT = " · "


def seconds(amount: float) -> str:
    if amount >= 99.5:
        return f"{round(amount) // 60}m {round(amount) % 60:02}s"
    return f"{amount:.0f}s" if amount >= 9.95 else f"{amount:.1f}s" if amount >= 0.05 else "<0.1s"


def clock(amount: float) -> str:
    """A time that is still running."""
    minutes, rest = divmod(round(amount), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


class Meter:
    """One line on a turn of several steps while it runs. Each request is added up only once."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._read = 0  # Entries.
        self._total = Total()

    def blocks(self, waiting: str) -> list[Block]:
        turn, first = self._turn, self._read
        for n, entry in enumerate(turn.entries[first:], first):
            if isinstance(entry, Step) and entry.cost is not None:
                self._read, self._total = n + 1, self._total.plus(entry.cost)
        spent = str(self._total) if self._total.usd else ""
        attempt = f"attempt {len(turn.checks)}" if turn.checks else ""
        facts = [attempt, f"step {len(turn.steps):,}", clock(turn.elapsed), spent, waiting]
        return [Block(partial(_rows, effort_name(turn.effort), list(filter(None, facts))))]


def has_receipt(turn: Turn) -> bool:
    return turn.has_output or bool(turn.cost and turn.cost.usd)


def receipt_blocks(turn: Turn, steps: Fold) -> list[Block]:
    """Return the turn's receipt. That of several steps unfolds to one for each."""
    efforts = {step.effort.label: step.effort for step in turn.steps}
    is_mixed = len(efforts) > 1
    names = map(effort_name, efforts.values() if is_mixed else [turn.effort])
    name = Text(", ", STYLES.muted).join(names)
    facts = list(_facts(turn, receipt_of(turn)))
    attempts = [_attempt_block(check) for check in attempts_of(turn)]
    if len(turn.steps) < 2:
        return [Block(partial(_rows, name, facts)), *attempts]
    facts.insert(0, f"{steps.arrow} {counted(len(turn.steps), 'step')}")
    blocks = [Block(partial(_rows, name, facts), steps.toggle)]
    for number, step in enumerate(turn.steps if steps.is_open else (), 1):
        of_step = [one_line(step.effort.label, 80)] if is_mixed else []
        of_step += _facts(turn, step_receipt(turn, step))
        blocks.append(Block(partial(_rows, Text(f"  step {number}", STYLES.muted), of_step)))
    return [*blocks, *attempts]


def verdict_of(check: Check) -> Text:
    if not check.outcome:
        return Text("not checked", STYLES.warning)
    style = STYLES.warning if check.changed_tests or not check.attempt else STYLES.code("string")
    return Text.assemble((one_line(check.verdict, 500), style if check.passed else STYLES.error))


def _attempt_block(check: Check) -> Block:
    cost = str(Total().plus(check.cost))
    facts = filter(None, [f"  attempt {check.attempt}", one_line(check.effort, 40), cost])
    row = Text.assemble((_DOT.join(facts) + _DOT, STYLES.muted), verdict_of(check))
    return Block(partial(wrapped, row))


def effort_name(effort: Effort) -> Text:
    return Text.assemble((one_line(effort.label, 80), STYLES.effort(effort.word)))


def _rows(name: Text, facts: list[str], width: int) -> list[Line]:
    """Break between facts, so that no figure is parted from its name."""
    rows = [name.copy()]
    for fact in facts:
        if rows[-1].cell_len + len(_DOT) + cell_len(fact) <= width:
            rows[-1].append(_DOT + fact, STYLES.muted)
        else:
            rows.append(Text.assemble((fact, STYLES.muted)))
    return [line for row in rows for line in wrapped(row, width)]


def _facts(turn: Turn, receipt: Receipt) -> Iterator[str]:
    def mark(name: str) -> str:
        return "~" if name in receipt.estimated else ""

    def tokens(name: str) -> str:
        return f"{mark(f'{name}_tokens')}{getattr(receipt, f'{name}_tokens'):,}"

    if receipt.thinking_seconds is not None:
        verb = "thought" if turn.ended or turn.has_text or turn.has_calls else "thinking"
        yield f"{verb} {mark('thinking_seconds')}{seconds(receipt.thinking_seconds)}"
    if receipt.first_word_seconds is not None:
        yield f"first word {seconds(receipt.first_word_seconds)}"
    if receipt.reasoning_tokens and receipt.answer_tokens and turn.has_text:
        yield f"{tokens('reasoning')} reasoning + {tokens('answer')} answer tokens"
    elif receipt.reasoning_tokens:
        yield f"{tokens('reasoning')} reasoning tokens"
    elif receipt.output_tokens:
        yield f"{tokens('output')} {'output' if receipt.answer_tokens is None else 'answer'} tokens"
    elif turn.ended and turn.stop != "questions":
        yield "tokens unknown"
    if receipt.tokens_per_second:
        places = int(receipt.tokens_per_second < 10)
        yield f"{mark('tokens_per_second')}{receipt.tokens_per_second:,.{places}f} tok/s"
    if receipt.cached_tokens and receipt.input_tokens:
        yield f"{receipt.cached_tokens:,} of {tokens('input')} input cached"
    if receipt.cost_usd == 0:
        yield "free"
    elif receipt.cost_usd is not None:
        yield dollars(receipt.cost_usd, is_estimate="cost_usd" in receipt.estimated)
    elif turn.ended:
        yield "cost unknown"
