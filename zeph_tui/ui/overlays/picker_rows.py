"""The picker's list: each model with its provider, price, context and levels."""

from rich.cells import cell_len
from rich.text import Text

from zeph_tui.chat.context.window import rounded
from zeph_tui.config.providers import Provider
from zeph_tui.locales import Words
from zeph_tui.ui.overlays.picker_state import PickerState
from zeph_tui.ui.panels.menu import menu_rows
from zeph_tui.ui.render.styles import STYLES

_GAP = "  "
_LEAST_FOR_NAMES = 38  # Facts give way, from the right, to leave a name and its note this much.
_ROOM_FOR_DETAIL = 120  # For every level, and the name of a missing key.
_FOR_NOTES = len("openrouter · no key")


def model_rows(state: PickerState, height: int, width: int) -> list[Text]:
    """Draw the rows around the highlighted one. Of thousands, only these are looked up."""
    first = max(0, min(state.index - height // 2, len(state.rows) - height))
    shown, words = state.rows[first : first + height], state.session.words
    is_wide = width >= _ROOM_FOR_DETAIL
    facts = [_facts(*row, words, every_level=is_wide) for row in shown]
    widths = [max(map(cell_len, column)) for column in zip(*facts, strict=True)]
    while widths and width - sum(len(_GAP) + each for each in widths) < _LEAST_FOR_NAMES:
        widths.pop()
    left = width - sum(len(_GAP) + each for each in widths if each)
    names = [(model, state.note(provider, model, names_key=is_wide)) for provider, model in shown]
    lines = menu_rows(names, state.index - first, height, left, for_notes=_FOR_NOTES)
    for n, (line, cells) in enumerate(zip(lines, facts, strict=True)):
        style = STYLES.text + STYLES.surface if n == state.index - first else STYLES.muted
        for column, (cell, room) in enumerate(zip(cells, widths, strict=False)):
            spare = " " * (room - cell_len(cell))
            if room:
                line.append(_GAP + (spare + cell if column < 2 else cell + spare), style)
    return lines


def _facts(provider: Provider, model: str, words: Words, *, every_level: bool) -> list[str]:
    spec, rates = provider.spec(model), provider.rates(model)
    price = ""
    if rates and (rates.input or rates.output):
        price = f"{_dollars(rates.input)}/{_dollars(rates.output)}"
    elif rates:
        price = words("picker.free")
    names = [words.label(choice) for choice in spec.choices]
    levels = " ".join(names) if every_level or len(names) < 3 else f"{names[0]}…{names[-1]}"
    if names and not spec.verified:
        levels += "?"
    return [price, rounded(spec.context) if spec.context else "", levels or "–"]


def _dollars(amount: float) -> str:
    return f"${amount:.2f}".removesuffix(".00") if amount >= 0.01 else f"${amount:.1g}"
