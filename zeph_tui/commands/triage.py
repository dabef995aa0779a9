"""Commands about triage: switching questions on and off, asking why, and marking a reply."""

from collections.abc import Iterator, Sequence
from functools import partial

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.reasoning.levels import AUTO, MEDIUM, spoken
from zeph_tui.selection.launch import CHAT
from zeph_tui.stats.chat_score import Attempt, chat_score
from zeph_tui.store.records import Mark
from zeph_tui.triage.ladder import RECENT, ladder_from
from zeph_tui.triage.levels import HIGH, LOW, tier_for

Row = tuple[str, str, str]
_VERDICTS = {
    LOW: "More thinking is unlikely to change the answer.",
    MEDIUM: "Some thinking may help.",
    HIGH: "More thinking is likely to change the answer.",
}
_OUTCOMES = {
    "picked": "You picked from the options.",
    "typed": "You typed an answer.",
    "skipped": "You sent the prompt as it was.",
    "left": "You did not answer.",
}


def set_clarify(frontend: Frontend, argument: str) -> None:
    triager, word = frontend.session.triager, argument.strip().lower()
    if word not in ("", "on", "off"):
        raise UserError("/clarify takes on or off.")
    if word:
        triager.clarifies, triager.clarify_source = word == "on", CHAT
    state = "on" if triager.clarifies else "off"
    frontend.show_notice(f"Asking before a vague prompt is {state}, from {triager.clarify_source}.")


def why(frontend: Frontend, argument: str) -> None:
    session, word = frontend.session, argument.strip().lower()
    if word not in ("", "reset"):
        raise UserError("/why takes nothing, or reset.")
    if word:
        examples = counted(session.triager.examples.reset(), "example")
        session.triager.learned.reset()
        frontend.show_notice(f"Forgot {examples}. The thresholds are back to those of the config.")
        return
    session.triager.examples.refresh()
    last = session.last_prompt
    rows = [*_turn_rows(last, session)] if last else [("Last turn", "none yet", "")]
    rows += _record_rows(session)
    frontend.show_table("Why", [*rows, *_threshold_rows(session), *_score_rows(session)])


def _turn_rows(turn: Turn, session: Session) -> Iterator[Row]:
    triager = session.triager
    if turn.triage.complexity_score is None:
        triager.score(turn)
    log, limits = turn.triage, triager.thresholds
    hard, vague = log.complexity_score or 0, log.vagueness_score or 0
    tier = tier_for(hard, limits.easy, limits.hard)
    by_hand = f"This was not on auto, which aims for {tier} here."
    chosen = "Auto picked it by the complexity." if turn.effort.picked == AUTO else by_hand
    if turn.checks and turn.checks[0].note:
        chosen = turn.checks[0].note
    yield "Effort", turn.effort.label, log.note if log.note and not log.questions else chosen
    yield "Complexity", f"{hard:.2f}", _because(_VERDICTS[tier], log.complexity_reasons)
    for number, example in enumerate(triager.examples_for(turn)):
        yield "" if number else "Learned from", "", example
    is_vague = log.questions or vague > limits.vagueness
    verdict = "An answer would be a guess." if is_vague else "It is clear enough to answer."
    yield "Vagueness", f"{vague:.2f}", _because(verdict, log.vagueness_reasons)
    if log.questions:
        asked = " ".join(question.text for question in log.questions)
        yield "Questions", str(len(log.questions)), f"{asked} {_OUTCOMES.get(log.outcome, '')}"


def _because(verdict: str, reasons: Sequence[str]) -> str:
    if not reasons:
        return verdict
    *first, last = (reason.replace("the wording:", "has words like") for reason in reasons)
    return f"{verdict} The prompt {', '.join(first)}{', and ' if first else ''}{last}."


def _record_rows(session: Session) -> Iterator[Row]:
    from zeph_tui.chat.attempts import record_of_tries

    if not (session.setup.until and session.selection.model and session.selection.spec.choices):
        return
    counts = record_of_tries(session.chat, session.selection)
    first, later = map(spoken, ladder_from(counts))
    rule = f"Auto starts at the lowest level that mostly passed in the last {RECENT} jobs here."
    yield "Next ladder", f"{first} → {later}", rule
    for level, passes, tries in counts:
        yield f"First at {spoken(level)}", f"{passes} of {tries} passed", ""


def _threshold_rows(session: Session) -> Iterator[Row]:
    triager = session.triager
    names = ("Asks above", "High above", "Low below")
    meanings = (
        "A vaguer prompt gets questions first.",
        "Auto sends a more complex prompt at high.",
        "Auto sends a less complex prompt at low.",
    )
    for name, meaning, now, configured in zip(
        names, meanings, triager.thresholds, triager.configured, strict=True
    ):
        moved = f"{now - configured:+.2f} learned from you. /why reset undoes it."
        yield name, f"{now:.2f}", moved if abs(now - configured) > 1e-9 else meaning
    if known := len(triager.examples.index or ()):
        yield "Examples", f"{known:,}", "From your own work. /why reset forgets them."


def _score_rows(session: Session) -> Iterator[Row]:
    score = chat_score([Attempt.of(turn) for turn in session.chat.snapshot().turns])
    if score.total is not None:
        good = f"Of the replies that you marked or retried, {score.productivity:.0%} were good."
        yield "Chat score", f"{score.total:.2f}", good


def _mark(mark: Mark, frontend: Frontend, _: str) -> None:
    if not frontend.session.turns:
        raise UserError("There is no reply to mark yet.")
    frontend.mark(frontend.session.turns[-1], mark)


COMMANDS = (
    Command(
        "clarify",
        "Show or set whether a vague prompt is asked about first",
        set_clarify,
        argument="[on|off]",
        complete=lambda _: [("on", "Ask before guessing"), ("off", "Send every prompt at once")],
    ),
    Command(
        "why",
        "Explain the last turn's effort and questions",
        why,
        argument="[reset]",
        complete=lambda _: [("reset", "Forget all that auto has learned from you")],
    ),
    Command("good", "Mark the last reply as good, or unmark it", partial(_mark, "good"), key="f3"),
    Command("bad", "Mark the last reply as bad, or unmark it", partial(_mark, "bad"), key="f4"),
)
