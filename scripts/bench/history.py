"""Measure a history of 10,000 chats and 100,000 turns: search, stats, saving, opening, import.

python -m scripts.bench.history
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, count
from pathlib import Path
from statistics import median

from zeph_tui.base.messages import Text, ToolCall, ToolResult, Usage
from zeph_tui.stats.summary import stats_of
from zeph_tui.store import history, loading
from zeph_tui.store.records import (
    ChatRecord,
    Cost,
    Effort,
    Seconds,
    Setup,
    StepRecord,
    StoredChat,
    Trajectory,
    TurnRecord,
    stamp,
    title_from,
)
from zeph_tui.store.saving import ChatWriter, save_chat
from zeph_tui.store.store import Store

from .terminal import APP, Terminal

CHATS, TURNS_A_CHAT, RUNS = 10_000, 10, 15
OPENED = ("short10", "long1000")
MODEL = "claude-opus-5-6"
LETTERS = "eeeeeetttttaaaaooooiiiinnnnsssshhhrrrddllcumwfgypbvk"

chance = random.Random(1)
# Ranked as in a real language: the commonest word is in nearly every message.
WORDS = ["".join(chance.choices(LETTERS, k=chance.randint(2, 10))) for _ in range(50_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
A_YEAR_AGO = datetime.now(UTC) - timedelta(days=365)
TIMES = (stamp(A_YEAR_AGO + timedelta(minutes=5 * n)) for n in count())


def prose(words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=words))


def made_up(chat: str, length: int) -> StoredChat:
    turns = [
        TurnRecord(
            id=str(n),
            parent=str(n - 1) if n else None,
            created=next(TIMES),
            prompt=prose(25),
            provider="anthropic",
            model=MODEL,
            effort=Effort(level := chance.choice(["low", "medium", "high"]), level, None, level),
            stop="end",
            usage=Usage(1000, chance.randrange(3000), chance.randrange(2000)),
            seconds=Seconds(0.3, chance.uniform(0.3, 20), 30),
            cost=Cost(chance.uniform(0, 0.1)),
            triage=Trajectory(
                vagueness_score=chance.random(),
                complexity_score=chance.random(),
                complexity_reasons=(f"the wording: {prose(3)}",),
                mark="good" if chance.random() < 0.02 else "",
            ),
        ).with_reply(f"{prose(70)}\n\n- {prose(15)}\n- {prose(15)}\n\n{prose(50)} END{chat}")
        for n in range(length)
    ]
    setup = Setup(provider="anthropic", model=MODEL)
    title, head = title_from(turns[0].prompt), turns[-1].id
    record = ChatRecord(
        id=chat, title=title, created=stamp(), updated=stamp(), head=head, setup=setup
    )
    return StoredChat(record, turns)


def launch(data: Path, awaited: str, *flags: str) -> float:
    with Terminal([APP, "--model", MODEL, *flags], data) as terminal:
        return terminal.wait_for(awaited) - terminal.began


def open_from_history(data: Path, chat: str) -> float:
    with Terminal([APP, "--model", MODEL, "--resume"], data) as terminal:
        terminal.wait_for("History")
        terminal.time(chat, f"{chat} · ")
        terminal.rest(2)  # Past the background imports.
        return terminal.time("\r", "anything")


def compare(title: str, small: Callable[[], float], large: Callable[[], float]) -> None:
    one, other = (
        median(times) for times in zip(*((small(), large()) for _ in range(RUNS)), strict=True)
    )
    print(f"{title}: {one * 1000:.0f} ms and {other * 1000:.0f} ms, {other / one:.2f} times")


def time_searches(store: Store) -> None:
    """Every prefix of each phrase, as it is searched for while being typed."""
    ranks = [(0,), (0, 1, 2), (3, 30), (10, 100, 1000), (300,), (0, 5000), (40_000, 45_000)]
    phrases = [*(" ".join(WORDS[rank] for rank in some) for some in ranks), "e t a o", "zzzz"]
    times = []
    for typed in (phrase[:n] for phrase in phrases for n in range(1, len(phrase) + 1)):
        began = time.perf_counter()
        store.ask(partial(history.search, typed=typed, with_headless=False))
        times.append(time.perf_counter() - began)
    middle, worst = median(times) * 1000, max(times) * 1000
    print(f"{len(times)} searches: median {middle:.0f} ms, worst {worst:.0f} ms")


def cpu_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return median(times) * 1000


def time_reading(store: Store) -> None:
    print(f"Adding up stats: {cpu_ms(partial(stats_of, store)):.0f} ms of CPU")
    short, long = (
        cpu_ms(partial(store.ask, partial(loading.by_id, typed=chat))) for chat in OPENED
    )
    print(f"Loading 10 and 1,000 messages: {short:.1f} and {long:.1f} ms of CPU")


def time_saving(store: Store, steps: int) -> None:
    """Save a reply that grows after some finished steps, each with a result of 20 kB."""
    chat, writer = made_up(f"steps{steps}", 1), ChatWriter()
    step = StepRecord(
        parts=(ToolCall("call", "read_file", "{}"),), results=(ToolResult("call", prose(3000)),)
    )

    def save() -> None:
        growing = (*[step] * steps, StepRecord(parts=(Text(prose(50)),)))
        writer.note([replace(chat.turns[0], entries=growing, stop=None)])
        store.ask(lambda database: writer.write(database, chat.record, ()), writes=True)
        writer.committed()

    print(f"A save after {steps} steps: {cpu_ms(save):.1f} ms of CPU")


def time_import(folder: Path, chats: int) -> None:
    """Import an export in Claude's form, with the command."""
    file = folder / "conversations.json"
    with file.open("w") as stream:
        for chat in range(chats):
            messages = [
                {"uuid": str(n), "sender": sender, "text": prose(words)}
                for n, (sender, words) in enumerate([("human", 25), ("assistant", 300)] * 10)
            ]
            item = {"uuid": str(chat), "updated_at": next(TIMES), "chat_messages": messages}
            stream.write(("," if chat else "[") + json.dumps(item))
        stream.write("]")
    variables = os.environ | {"XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with subprocess.Popen([APP, "import", file], env=variables, stdout=subprocess.DEVNULL) as child:
        used = os.wait4(child.pid, 0)[2]
    print(
        f"An import of {file.stat().st_size / 1e6:.0f} MB: "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MiB"
    )


def main(folder: Path) -> None:
    empty, full = folder / "empty", folder / "full"
    empty.mkdir(parents=True, exist_ok=True)
    with closing(Store(full / "zeph-tui/chats.db")) as store:
        sizes = {f"c{n}": TURNS_A_CHAT for n in range(CHATS)} | {"short10": 5, "long1000": 500}
        for chat, length in () if store.file.exists() else sizes.items():
            store.ask(partial(save_chat, chat=made_up(chat, length), keys=()), writes=True)
        print(f"Database: {store.file.stat().st_size / 1e6:.0f} MB")
        time_searches(store)
        time_reading(store)
    with tempfile.TemporaryDirectory() as scratch, closing(Store(Path(scratch, "db"))) as store:
        for steps in (1, 100):
            time_saving(store, steps)
    for size in (300, 3000):
        with tempfile.TemporaryDirectory() as scratch:
            time_import(Path(scratch), size)
    compare(
        "Start-up, empty and full",
        *(partial(launch, data, "anything") for data in (empty, full)),
    )
    compare(
        "--resume, 10 and 1,000 messages",
        *(partial(launch, full, f"END{c}", "--resume", c) for c in OPENED),
    )
    compare(
        "From the history, 10 and 1,000", *(partial(open_from_history, full, c) for c in OPENED)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))  # A named folder is reused.
