"""A chat's questions, as requests for permission and forms."""

from itertools import takewhile
from typing import Any, Literal
from uuid import uuid4

from acp import Client, schema

from zeph_tui.acp import calls
from zeph_tui.acp.updates import Updates
from zeph_tui.base.questions import (
    Answers,
    Approval,
    Clarification,
    Confirmation,
    Decision,
    Question,
    Verdict,
)
from zeph_tui.base.text import redacted
from zeph_tui.chat.session import Session

_KINDS: dict[Verdict, Literal["allow_once", "allow_always", "reject_once"]] = {
    "once": "allow_once",
    "always": "allow_always",
    "no": "reject_once",
}


class Questions:
    def __init__(
        self, session: Session, client: Client, updates: Updates, *, has_forms: bool
    ) -> None:
        self._session = session
        self._id = session.chat.record.id
        self._client = client
        self._updates = updates
        self.has_forms = has_forms

    async def answer_to(self, question: Question[Any]) -> object:
        """Without forms, a model's questions end the turn, and the next prompt answers them."""
        match question:
            case Approval():
                return Decision(await self._approve(question))
            case Confirmation(text):
                return await self._approve(Approval(text, "")) == "once"
            case Clarification() if self.has_forms:
                return await self._fill_in(question)
        return question.unanswered

    async def _approve(self, approval: Approval) -> Verdict:
        session = self._session
        title, detail, always = (
            _spelled_out(redacted(text, *session.providers.secrets))
            for text in (approval.title, approval.detail, approval.always)
        )
        call = self._updates.open_calls.get(approval.call_id)
        about = schema.ToolCallUpdate(
            tool_call_id=call.tool_call_id if call else str(uuid4()),
            title=title,
            kind=call.kind if call else "other",
            content=calls.content_of(detail, approval.syntax, session.project.folder)
            if detail
            else None,
            locations=call.locations if call else None,
            raw_input=call.raw_input if call else None,
        )
        names = {"once": "Yes", "always": always and f"Always {always}", "no": "No"}
        options = [
            schema.PermissionOption(option_id=verdict, name=names[verdict], kind=kind)
            for verdict, kind in _KINDS.items()
            if names[verdict]
        ]
        response = await self._client.request_permission(
            session_id=self._id, tool_call=about, options=options
        )
        if not isinstance(response.outcome, schema.AllowedOutcome):
            session.stop()  # The client cancels a question only along with its prompt.
            return "no"
        picked = response.outcome.option_id
        verdict: Verdict = next((each for each in _KINDS if each == picked and names[each]), "no")
        # The question took the place of the call's title, or stood in for a call.
        await self._client.session_update(
            session_id=self._id,
            update=schema.ToolCallProgress(
                tool_call_id=about.tool_call_id,
                title=call.title if call else title,
                status=None if call else "failed" if verdict == "no" else "completed",
            ),
        )
        return verdict

    async def _fill_in(self, asked: Clarification) -> Answers | None:
        """Each question is a field, and a last one takes the user's own words."""
        fields = {
            f"answer{number}": schema.ElicitationStringPropertySchema(
                title=question.text, enum=list(question.options) or None
            )
            for number, question in enumerate(asked.questions, 1)
        }
        if any(question.options for question in asked.questions):
            fields["other"] = schema.ElicitationStringPropertySchema(title="Or in your own words")
        asker = f"The MCP server {asked.server} asks." if asked.server else ""
        response = await self._client.create_elicitation(
            message=f"{asker} {asked.note}".strip() or "The model asks.",
            mode=schema.ElicitationFormSessionMode(
                session_id=self._id,
                requested_schema=schema.ElicitationSchema(properties=dict(fields)),
            ),
        )
        if not isinstance(response, schema.AcceptElicitationResponse):
            return Answers() if response.action == "decline" else None
        said = [str((response.content or {}).get(name, "")).strip() for name in fields]
        pairs = zip(asked.questions, said, strict=False)
        picks = tuple(pick for _, pick in takewhile(lambda pair: pair[1] in pair[0].options, pairs))
        return Answers(picks, "\n".join(filter(None, said[len(picks) :])))


def _spelled_out(text: str) -> str:
    """Leave nothing in what is approved that takes no room or passes for a space."""
    return "".join(c if c.isprintable() or c in "\n\t" else f"‹U+{ord(c):04X}›" for c in text)
