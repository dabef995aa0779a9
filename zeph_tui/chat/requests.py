"""From a selection and a chat to the request for its next turn."""

from collections.abc import Collection, Iterable

from zeph_tui.chat.selection import Selection
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.masking import Masked
from zeph_tui.providers.request import Ask, Message
from zeph_tui.providers.wire import Wire


def wire_for(selection: Selection, keys: Collection[str]) -> Wire | Masked:
    provider = selection.provider
    return Masked(provider.wire, keys) if provider.entry.mask_secrets else provider.wire


def ask_for(turn: Turn, earlier: Iterable[Turn], *, summaries: bool) -> Ask:
    selection = turn.selection
    provider = selection.provider
    return Ask(
        base_url=provider.base_url(),
        key_source=provider.key_source,
        spec=selection.spec,
        thinking=selection.thinking,
        messages=_messages(earlier, turn),
        system=turn.system,
        max_tokens=provider.entry.max_tokens,
        context=provider.entry.context,
        account_headers=provider.account_headers(),
        summaries=summaries,
    )


def _messages(earlier: Iterable[Turn], last: Turn) -> list[Message]:
    """Return a history that every server takes: roles alternate, and no message is empty."""
    messages: list[Message] = []
    unanswered: list[str] = []
    for turn in earlier:
        if (answer := turn.text).strip():
            own = turn.selection.is_on(last.selection)
            messages.append(Message("user", "\n\n".join([*unanswered, turn.prompt])))
            messages.append(Message("assistant", answer, turn.sealed, turn.thinking if own else ""))
            unanswered.clear()
        elif not turn.left_out:
            unanswered.append(turn.prompt)
    return [*messages, Message("user", "\n\n".join([*unanswered, last.prompt]))]
