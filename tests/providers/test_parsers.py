from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zeph_tui.base.messages import Text, Thinking
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.providers.filters.think_tags import ThinkTagSplitter
from zeph_tui.providers.request import Request
from zeph_tui.providers.transport.splitters import EventSplitter
from zeph_tui.providers.wires import WIRES, load_wire
from zeph_tui.providers.wires.openai_responses import ResponsesReader

cuts = st.lists(st.integers(0, 90))


def pieces(whole, at):
    return [whole[a:b] for a, b in pairwise([0, *sorted(at), None])]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@given(at=cuts)
def test_events_survive_any_split(end, at):
    text = "data: é👋\u2028x\n\n: ping\n\nevent: e\ndata:a\ndata: b\n\ndata: last"
    splitter = EventSplitter()
    events = [e for p in pieces(text.replace("\n", end).encode(), at) for e in splitter.feed(p)]
    assert events + splitter.finish() == ["é👋\u2028x", "a\nb", "last"]


@pytest.mark.parametrize(
    ("whole", "thinking", "answer"),
    [
        ("\n<think>a < b</think>c</think>", "a < b", "c</think>"),
        ("Use <think>a</think>", "", "Use <think>a</think>"),
        ("<think>cut </thi", "cut </thi", ""),
        ("<thin", "", "<thin"),
    ],
)
@given(at=cuts)
def test_think_tags_survive_any_split(whole, thinking, answer, at):
    splitter = ThinkTagSplitter()
    events = [e for piece in pieces(whole, at) for e in splitter.feed(piece)]
    events += splitter.flush()
    joined = ("".join(e.text for e in events if isinstance(e, kind)) for kind in (Thinking, Text))
    assert tuple(joined) == (thinking, answer)


def test_summary_parts_are_paragraphs():
    reader, kind = ResponsesReader(None), "response.reasoning_summary_text.delta"
    deltas = [{"type": kind, "summary_index": n, "delta": "x"} for n in (0, 0, 1)]
    assert "".join(e.text for delta in deltas for e in reader.read(delta)) == "xx\n\nx"


FIELDS = "index delta content_block message usage response item choices content text thinking type"
TYPES = (
    "content_block_start content_block_delta message_start message_delta message_stop "
    "response.output_text.delta response.output_item.done response.completed"
)
shapes = st.recursive(
    st.sampled_from([None, 1, True, "x", "thinking", "message", "reasoning"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=6,
)
payloads = st.builds(
    lambda fields, kind: fields | {"type": kind},
    st.dictionaries(st.sampled_from(FIELDS.split()), shapes),
    st.sampled_from(TYPES.split()),
)


@pytest.mark.parametrize("wire", WIRES)
@given(stream=st.lists(payloads, max_size=5))
def test_fields_of_the_wrong_type_never_become_text(wire, stream):
    reader = load_wire(wire).reader(Request("", HOSTS["xai"], "", {}, {}))
    events = [event for payload in stream for event in reader.read(payload)]
    assert all(isinstance(getattr(event, "text", ""), str) for event in events)
