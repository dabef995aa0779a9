"""The trials of a sweep: each case at each level."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.chat.preview import next_request
from zeph_tui.chat.session import Session
from zeph_tui.chat.triage.preferences import strength
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.selection.selection import Selection
from zeph_tui.sweep.cases import Case
from zeph_tui.sweep.journal import digest

MAX_REQUESTS = 100_000


class Plan(NamedTuple):
    cases: Sequence[Case]
    efforts: Sequence[str]
    repeat: int


class Trial(NamedTuple):
    number: int  # Of its case.
    case: Case
    effort: str
    key: str  # The same for the same case and settings in a later run.


def efforts_to_try(selection: Selection, lists: Sequence[str] | None) -> list[str]:
    """Return the named levels, or else all of the model's, weakest first."""
    if lists is None:
        if len(selection.spec.choices) < 2:
            raise UserError(f"{selection.title} has no two levels to compare. {selection.offer}")
        return list(selection.spec.choices)
    if not (words := " ".join(lists).replace(",", " ").split()):
        raise UserError(f"--efforts needs levels, as in --efforts low,high. {selection.offer}")
    efforts = dict.fromkeys(selection.pick(word).effective for word in words)
    return sorted(efforts, key=partial(strength, selection))


def trials_for(session: Session, plan: Plan) -> list[Trial]:
    """Go case by case, so that a sweep that is stopped has tried the same cases at each level."""
    cases, efforts, repeat = plan
    if (count := len(cases) * len(efforts) * repeat) > MAX_REQUESTS:
        raise UserError(
            f"That is {count:,} requests, past the limit of {MAX_REQUESTS:,}. "
            "Use fewer cases, levels or repeats."
        )
    settings = dict(_settings_at(session, efforts))
    seen = Counter[str]()
    trials = []
    for _ in range(repeat):
        for number, case in enumerate(cases):
            seen[case.prompt] += 1
            asked = digest(case.prompt, seen[case.prompt])
            trials += [Trial(number, case, e, digest(settings[e], asked)) for e in efforts]
    return trials


def _settings_at(session: Session, efforts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield a digest of all that each level's requests hold, but for the prompt."""
    for effort in efforts:
        session.select(session.selection.pick(effort))
        request, provider = next_request(session.chat, "prompt"), session.selection.provider
        # The embedded server has a new port each time.
        place = session.selection.model if provider.is_embedded else request.url
        yield effort, digest(place, request.body, effort == AUTO)
