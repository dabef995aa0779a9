"""A turn, from its prompt to its receipt."""

import asyncio

from zeph_tui.base.messages import ToolResult
from zeph_tui.base.text import counted, one_line
from zeph_tui.chat.context.compaction import summarize
from zeph_tui.chat.ending import end_turn, fail_turn
from zeph_tui.chat.events import TurnProgressed
from zeph_tui.chat.preparing import open_tools, prepare, user_for, within_limits
from zeph_tui.chat.request import conversation_for, single_message
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.step import Step
from zeph_tui.chat.streaming import stream_step
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.events import CONTEXT_FULL
from zeph_tui.tools import News, Notice, PartialOutput, Progress, TurnTools

_SAVE_SECONDS = 0.4
_CUT = "Not run: the reply was cut at the output limit, inside this call. Make it shorter."


async def run_turn(state: ChatState, turn: Turn) -> None:
    """Stream a reply into a turn, saving as it goes. A failure ends the turn, and is not raised."""
    saver = asyncio.create_task(_keep_saving(state, turn))
    try:
        await state.commit(turn)  # The prompt is on disk before it leaves.
        selection = await prepare(state, turn)  # Readies the model, and asks any questions.
        if selection is None:
            return  # Nobody is there to answer them, so they are the reply.
        turn.fix_effort(selection)  # Every step is sent with this, whatever is picked meanwhile.
        if turn.kind == "summary":
            await _summarize(state, turn)
        else:
            await _put_files_back(state, turn)
            await _take_steps(state, turn, await open_tools(state, turn))
        turn.end("end")
    except Exception as error:  # Even a bug of ours ends only this turn.
        fail_turn(state, turn, error)
    finally:
        saver.cancel()
        end_turn(state, turn)


async def _put_files_back(state: ChatState, turn: Turn) -> None:
    """Another try starts from the files as they were, since the model forgets the last one."""
    if turn.replaces and state.project.has_checkpoints:
        for outcome in await state.project.checkpoints.put_back(turn.replaces):
            turn.warn(
                " ".join([f"Before this try: {outcome.summary}", *outcome.kept, *outcome.caveats])
            )


async def _take_steps(state: ChatState, turn: Turn, tools: TurnTools | None) -> None:
    most = state.launch.max_steps(state.tools.mode)
    while True:
        conversation = conversation_for(state, turn, tools)
        step = turn.begin_step()
        await stream_step(state, turn, step, conversation)
        if not step.calls:
            return None
        if tools is None or not tools.specs:
            return _refuse_calls(turn, step)
        if not _may_run_calls(turn, step):
            step.close_calls("error", "Not run: the reply was not whole.")
            return turn.end(step.stop or "error", step.detail)
        if len(turn.steps) >= most:
            step.close_calls("interrupted", "Not run: the turn reached its limit of steps.")
            return turn.end("length", f"the limit of {counted(most, 'step')}")
        await state.commit(turn)  # After a crash a saved call is closed, never run again.
        await _run_calls(state, turn, step, tools)
        await within_limits(state, turn, turn.selection)


async def _run_calls(state: ChatState, turn: Turn, step: Step, tools: TurnTools) -> None:
    def report(news: News) -> None:
        match news:
            case ToolResult():
                step.take_result(news)
            case Progress(call_id, text) if not turn.ended:
                step.progress[call_id] = text
            case PartialOutput(call_id, read):
                step.outputs[call_id] = read
            case Notice(text):
                turn.warn(text)
        state.publish(TurnProgressed(turn))

    if step.stop == "length":
        report(ToolResult(step.calls[-1].id, _CUT, "error"))
    await tools.run(step.open_calls, user_for(state, turn), report)
    step.close_calls("error", "The tool gave no result.")


def _may_run_calls(turn: Turn, step: Step) -> bool:
    """A model that is cut off inside a call is told so, but not twice running."""
    if step.stop != "length":
        return step.stop == "end"
    was_cut_before = any(earlier.stop == "length" for earlier in turn.steps[-2:-1])
    return step.detail != CONTEXT_FULL and not was_cut_before


def _refuse_calls(turn: Turn, step: Step) -> None:
    step.close_calls("error", "Not run: no tools are on.")
    name = one_line(step.calls[0].name, 60)
    problem = f"The model called {name}, but no tools are on. Use /tools or --tools."
    if step.text.strip():
        turn.warn(problem)
        turn.end(step.stop or "end", step.detail)
    else:
        turn.end("error", problem)


async def _summarize(state: ChatState, turn: Turn) -> None:
    await summarize(turn, lambda step, text: stream_step(state, turn, step, single_message(text)))


async def _keep_saving(state: ChatState, turn: Turn) -> None:
    saved = turn.size
    while not state.chat.is_private:
        await asyncio.sleep(_SAVE_SECONDS)
        if turn.size != saved:
            saved = turn.size
            await state.commit(turn)  # A slow or locked disk gets fewer saves, not a queue.
