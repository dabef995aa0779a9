"""A turn is an ordered log, and each step has its own effort."""

import json
from contextlib import closing
from dataclasses import replace
from functools import partial

from tests.support.chat import ask, effort_in
from tests.support.history import store_chat, with_tools
from zeph_tui.chat.events import CallEnded
from zeph_tui.cli.turn_json import summary_of_turn
from zeph_tui.config.files import chats_file
from zeph_tui.providers.events import Notice
from zeph_tui.store import loading
from zeph_tui.store.export import exported
from zeph_tui.store.records import UserMessage
from zeph_tui.store.store import Store


async def test_each_step_keeps_the_effort_that_it_was_sent_with(start, server):
    def think_harder(event):
        if isinstance(event, CallEnded):
            session.running.warn("Between the steps.")
            session.select(session.selection.pick("high"))

    session = start("gpt-oss-20b", provider="box", choice="low", tools=["read"])
    session.events.subscribe(think_harder)
    server.will(calls=[("list_files", {})])
    await ask(session)
    sent = [effort_in(request.body) for request in server.received]
    session.runtime.close()

    chat = start(continues=True).chat
    message, first, notice, second = chat.last_turn.entries
    assert (message, notice) == (UserMessage("hi"), Notice("Between the steps."))
    assert [first.effort.sent, second.effort.sent] == sent == ["low", "high"]
    printed = summary_of_turn(chat.last_turn, None, [], "", ())
    (in_export,) = json.loads(exported(chat.snapshot(), "json", ()))["turns"]
    for turn in (printed, in_export):
        assert [step["effort"]["sent"] for step in turn["steps"]] == sent


async def test_a_message_between_steps_is_stored_and_sent_in_its_place(on_wire, server):
    turn = with_tools()
    first, second = turn.steps
    message = UserMessage("Leave docs alone.", first.results[1].media)
    turn = replace(turn, entries=(replace(first, signed=None), message, second))
    store_chat(turn, id="steered")
    with closing(Store(chats_file())) as store:
        assert store.ask(partial(loading.by_id, typed="steered")).turns == [turn]
    assert (await ask(on_wire(resume="steered", tools=["read"]), "And now?")).stop == "end"
    body = json.dumps(server.body)
    order = [body.index(text) for text in ("return 7", "Leave docs", "It returns 7", "And now?")]
    assert order == sorted(order)
