"""`--extract` and `--schema`: of an answer, only the part that a script wants."""

from typing import TYPE_CHECKING, NamedTuple

from zeph_tui.base.messages import Json
from zeph_tui.chat.turn import Turn

if TYPE_CHECKING:
    from zeph_tui.tools.schema import AnswerSchema


class Wanted(NamedTuple):
    """That part, or why the answer lacks it. Prose never goes where code or JSON is expected."""

    text: str | None = None
    fault: str | None = None
    answer: str = ""  # What came in its place.

    @property
    def complaint(self) -> str | None:
        return f"{self.fault} It was:\n{self.answer}" if self.answer.strip() else self.fault

    def laid_over(self, summary: Json) -> Json:
        """Return what --json prints, with this outcome."""
        if self.fault:
            stop = "error" if summary["stop"] == "end" else summary["stop"]
            return summary | {"stop": stop, "error": self.fault}
        return summary if self.text is None else summary | {"text": self.text}


def first_code_block(turn: Turn) -> Wanted:
    from zeph_tui.base.markdown import code_blocks

    # Code that is quoted before a call is no answer, even if the turn stopped there.
    step = turn.last_step
    answer = step.text if step and (turn.stop == "end" or not step.calls) else ""
    if blocks := code_blocks(answer):
        return Wanted(blocks[0])
    if turn.stop != "end":
        return Wanted()  # The turn's own ending says why.
    return Wanted(fault="The answer has no code block.", answer=answer)


def fitting_json(turn: Turn, schema: "AnswerSchema") -> Wanted:
    """Only the last step answers. Those before it may hold prose about their tool calls."""
    from zeph_tui.tools.schema import Misfit

    if turn.stop not in ("end", "length", "refusal") or turn.hit_step_limit or not turn.last_step:
        return Wanted()
    try:
        return Wanted(schema.checked(turn.last_step.text))
    except Misfit as misfit:
        return Wanted(fault=str(misfit), answer=turn.last_step.text)
