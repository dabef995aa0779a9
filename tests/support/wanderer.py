"""A user who does things at random, on a server that fails at random, and checks every request.

What was picked is read from the screen alone, and what was sent from the server alone.
"""

import json
import re
import sqlite3
from contextlib import closing

from tests.support import rules, streams
from tests.support.chat import effort_in
from tests.support.server import Reply, failure, passing_failure
from zeph_tui.config.files import chats_file

SIZE = (200, 30)
PLACES = [
    ("anthropic", "claude-haiku-4-5"),
    ("anthropic", "claude-opus-4-6"),
    ("anthropic", "claude-opus-4-7"),
    ("openai", "gpt-5.5"),
    ("openai", "gpt-5.4-mini"),
    ("deepseek", "deepseek-flash"),
    ("box", "gpt-oss-20b"),
    ("gemini", "gemini-helium"),
    ("ollama", "gpt-oss:20b"),
]
HAIKU = {"low": 2000, "medium": 4000, "high": 6000, "xhigh": 7000, "max": 8000}
LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"]
TASKS = ["What is {} times 7?", "Prove that no lock-free queue of {} slots can starve under load."]
CALLS = [[("list_files", {})], [("list_files", {}), ("read_file", {"path": "missing"})]]
FAULTS = [
    lambda: [failure(400, "Bad request.")],
    lambda: [failure(401, "No.")],
    lambda: [passing_failure(529, headers={"Retry-After": "0"})],
    lambda: [passing_failure(429, headers={"retry-after-ms": "1"}), Reply(status=0)],
    lambda: [passing_failure(429, "Spent.", code="insufficient_quota")],
    lambda: [passing_failure(503) for _ in range(5)],
    lambda: [Reply(drop_after="think")],
    lambda: [Reply(drop_after="The")],
    lambda: [Reply(stop="length")],
    lambda: [Reply(stop="length", text="")],
    lambda: [Reply(chunks=streams.sse({"error": {"message": "[/b] \x1b[2J broke"}}))],
    lambda: [Reply(chunks=[b"data: {not json\n\n"])],
    lambda: [Reply(chunks=[b"<html>Log in</html>"])],
]


def on_the_wire(path, body):
    """Return the model and the effort of a request on any wire."""
    if "contents" in body:
        config = body["generationConfig"]["thinkingConfig"]
        return re.search(r"models/(.*):", path)[1], config["thinkingLevel"].lower()
    return body["model"], body.get("think") or rules.effort_by_item(body) or effort_in(body)


def weakest_of(model):
    return model, "minimal" if "gemini" in model else "low" if "oss" in model else "off"


def as_sent(model, label):
    if tokens := re.search(r"([\d,]+) tokens", label):
        return model, int(tokens[1].replace(",", ""))
    level = label.removeprefix("auto → ").split()[0]
    return model, HAIKU.get(level, level) if "haiku" in model else level


class Wanderer:
    def __init__(self, server, chance):
        self.server, self.chance = server, chance
        self.prompts = []
        self.requests = 0
        self.ways = [self.ask, self.interrupt, self.again, self.one_off, self.retry, self.edit]
        self.ways += [self.compact, self.loop, self.two_at_once]

    @property
    def shown(self):
        _, model, label = self.user.status.strip().split("  ")[0].split(" · ")[:3]
        return model, label

    async def go(self, user, ways):
        self.user = user
        for way in ways:
            for _ in range(self.chance.randrange(3)):
                await self.chance.choice([self.change, self.change, self.move])()
            await way()
            assert not user.view.overlay and not user.draft

    async def enter(self, line):
        self.user.view.composer.put(line)
        await self.user.press("enter")

    async def change(self):
        pick, user = self.chance.choice, self.user
        provider, model = pick(PLACES)
        match self.chance.randrange(6):
            case 0:
                await self.enter(f"/effort {pick([*LEVELS, 'auto', 'auto', 'default'])}")
            case 1:
                await self.enter(f"/think-tokens {pick(['2k', '30k', '100k', '0'])}")
            case 2:
                await user.press(*["shift+tab"] * pick([1, 2, 3]))
            case 3:
                await self.enter(f"/provider {provider}")
                await self.enter(f"/model {model}")
            case _:
                await user.press("ctrl+t")
                await user.until(lambda: not user.view.overlay.state.still_asking)
                user.view.overlay.process_paste(f"{model} {provider}")
                await user.press(*[pick(["left", "right"])] * pick([0, 1, 2]), "enter")

    async def move(self):
        user = self.user
        match self.chance.randrange(7):
            case 0:
                await self.enter("/new")
            case 1:
                await user.press("f2", *["down"] * self.chance.randrange(3), "enter")
                await user.press(*["escape"] * bool(user.view.overlay))
            case 2:
                await user.press(*["tab", "left", "escape"] * bool(user.session.turns))
            case 3:
                await user.pilot.resize_terminal(*self.chance.choice([(20, 5), (40, 10)]))
                await user.pilot.resize_terminal(*SIZE)
            case 4 | 5:
                await user.press(self.chance.choice(["f6", "f7", "alt+1"]))
            case 6:
                await user.press("f8")

    async def ask(self):
        for reply in self.chance.choice(FAULTS)() if self.chance.random() < 0.5 else ():
            self.server.will(reply)
        previewed = await self.previewed()
        picked = await self.send()
        assert previewed in (picked, None)
        await self.check(picked)

    async def one_off(self):
        """Send one message at another level. Every model here offers these two."""
        before = self.shown
        level = "low" if before[1].startswith("high") else "high"
        await self.send(f"/{level} ")
        await self.check(as_sent(before[0], level))
        assert self.shown == before or "auto" in before[1]

    async def interrupt(self):
        """Change the effort while a reply is held, then stop it, cut it short or queue another."""
        user, server = self.user, self.server
        thinking = self.chance.choice(["Hm HOLD on", "Hm HOLD on", "Hm."])
        reply = server.will(text="The HOLD end", thinking=thinking, pause_after="HOLD")
        expected = [await self.send()]
        await self.until_held()
        await self.change()
        match self.chance.randrange(3):
            case 0:
                await user.press("escape")
            case 1 if "answers now" in user.status:
                await user.press("ctrl+s")
                expected.append(weakest_of(expected[0][0]))
            case _ if "auto" not in self.shown[1]:
                expected.append(await self.send())
        reply.resume.set()
        await self.check(*expected)

    async def again(self):
        """Ask for the last prompt at named levels, which are sent exactly or not at all."""
        await self.have_an_answer()
        user, model = self.user, self.shown[0]
        last = user.session.last_turn
        levels = self.chance.sample(LEVELS, self.chance.choice([1, 2]))
        await self.enter(f"{'/compare' if levels[1:] else '/retry'} {' '.join(levels)}")
        await user.until(lambda: "Esc leaves" in user.screen or not user.session.busy)
        if user.view.overlay:  # The answer that is there already stands for its own level.
            lanes = zip(levels, user.session.comparison.turns, strict=True)
            levels = [level for level, lane in lanes if lane is not last]
            await user.press(self.chance.choice(["1", "escape"]))
        if self.server.received:
            await self.check(*(as_sent(model, level) for level in levels))
        else:
            assert re.search("does not offer|cannot turn", user.screen)

    async def retry(self):
        """Ctrl+R goes at the status bar's level, unless the screen names another for it."""
        user = self.user
        self.server.will(*[failure(400, "Bad request.")] * self.chance.randrange(2))
        await self.one_off()
        for _ in range(self.chance.randrange(2)):
            await self.change()
        await self.leave_auto()
        model, label = self.shown
        named = re.findall(r"Ctrl\+R sends the prompt again at (\w+)", user.screen)
        await (user.press("ctrl+r") if self.chance.randrange(2) else self.enter("/retry"))
        await self.check(as_sent(model, named[-1] if named else label))

    async def edit(self):
        await self.one_off()
        await self.change()
        await self.enter("/edit")
        assert re.match("/(low|high) ", self.user.draft), "its own level is there to be seen"
        await self.check(await self.send())

    async def compact(self):
        await self.have_an_answer()
        await self.enter("/compact")
        await self.check(weakest_of(self.shown[0]))

    async def loop(self):
        """A change in the middle of a loop acts from the next request, or shows why it waits."""
        reply, steps = self.hold_a_loop()
        picked = await self.send()
        await self.until_held()
        await self.change()
        if "auto" in self.shown[1]:
            await self.enter("/effort high")
        status, turn = self.user.status, self.user.session.running
        assert "pending" in status or as_sent(*self.shown) == picked
        steers = self.chance.random() < 0.5
        waits = re.search("pending: (next turn|needs a message)", status) and not steers
        later = picked if waits else as_sent(*self.shown)
        if steers:
            await self.enter("Mind the gap.")
        reply.resume.set()
        await self.user.until(lambda: not (self.user.session.busy or self.user.session.queue))
        sent = [on_the_wire(seen.path, seen.body) for seen in self.server.received]
        assert sent == [picked] + [later] * (steps - 1)
        assert (b"Mind the gap." in self.server.received[1].content) >= steers
        labels = [as_sent(step.selection.model, step.effort.label) for step in turn.steps]
        assert labels == sent[: len(labels)]
        await self.check(*sent)

    async def two_at_once(self):
        """Leave a loop with a message queued, and go on at another level in another chat."""
        user, server = self.user, self.server
        await self.leave_auto()
        left, (reply, _) = user.session, self.hold_a_loop()
        picks = [await self.send()]
        await self.until_held()
        await self.change()
        await self.leave_auto()
        picks.append(await self.send(key="tab"))
        later = picks[1] if "pending: next step" in user.status else picks[0]
        rest = [server.script.pop() for _ in range(len(server.script))]
        await user.press("f5")
        await self.change()
        picks.append(await self.send())
        await user.until(lambda: not user.session.busy)
        await self.change()
        server.script.extend(reversed(rest))
        reply.resume.set()
        await user.until(lambda: not (left.busy or left.queue))
        first, queued, elsewhere = (prompt.encode() for prompt in self.prompts[-3:])
        for seen in server.received:
            assert (first in seen.content) != (elsewhere in seen.content), "the chats are mixed"
            which = 2 if elsewhere in seen.content else 1 if queued in seen.content else 0
            is_later_step = which == 0 and seen is not server.received[0]
            assert on_the_wire(seen.path, seen.body) == (later if is_later_step else picks[which])
        await self.check(*picks)

    def hold_a_loop(self):
        """Script a turn of several steps. Return the first, which is held, and how many."""
        first = self.server.will(text="I HOLD on", calls=CALLS[0], pause_after="HOLD")
        for calls in (more := self.chance.sample(CALLS, self.chance.randrange(3))):
            self.server.will(calls=calls)
        return first, len(more) + 2

    async def until_held(self):
        chat = self.user.session
        await self.user.until(lambda: any("HOLD" in t.thinking + t.text for t in chat.turns[-1:]))

    async def have_an_answer(self):
        await self.check(await self.send())
        await self.change()

    async def leave_auto(self):
        """On auto the level depends on a prompt's words, and shows only while it is typed."""
        if "auto" in self.shown[1]:
            await self.enter("/effort low")

    async def previewed(self):
        """Return what /request says of the next prompt, unless that depends on its words."""
        said = []
        self.user.view.show = said.append
        await self.enter("/request")
        del self.user.view.show
        url, body = re.findall(r"POST (\S+)\n.*?\n(\{\n.*?\n\})\n```", said[0], re.DOTALL)[-1]
        return None if "auto" in self.shown[1] else on_the_wire(url, json.loads(body))

    async def send(self, command="", key="enter"):
        self.prompts.append(self.chance.choice(TASKS).format(len(self.prompts)))
        self.user.view.composer.put(command + self.prompts[-1])
        await self.user.press()
        picked = as_sent(*self.shown)
        await self.user.press(key)
        return picked

    async def check(self, *expected):
        user, server = self.user, self.server
        await user.until(lambda: not (user.session.busy or user.session.queue))
        await user.press(*["escape"] * user.view.questions.confirm.is_open)
        assert {on_the_wire(seen.path, seen.body) for seen in server.received} == set(expected)
        assert not server.refusals
        count = len(server.received)
        self.requests += count
        server.forget()
        return count

    def lost_prompts(self):
        with closing(sqlite3.connect(chats_file())) as database:
            return set(self.prompts) - {
                row[0] for row in database.execute("SELECT prompt FROM turns")
            }
