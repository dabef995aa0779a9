"""An editor: the ACP SDK's own client, which holds each of our messages to the SDK's schema."""

import asyncio
import os
from contextlib import asynccontextmanager
from functools import cache

import acp
from acp import schema
from acp.connection import StreamDirection
from jsonschema import Draft202012Validator
from pydantic import TypeAdapter

from tests.support.terminal import command

RESULTS = {
    "initialize": schema.InitializeResponse,
    "session/new": schema.NewSessionResponse,
    "session/load": schema.LoadSessionResponse,
    "session/list": schema.ListSessionsResponse,
    "session/close": schema.CloseSessionResponse,
    "session/set_mode": schema.SetSessionModeResponse,
    "session/set_config_option": schema.SetSessionConfigOptionResponse,
    "session/prompt": schema.PromptResponse,
}
PARAMS = {
    "session/update": schema.SessionNotification,
    "session/request_permission": schema.RequestPermissionRequest,
    "elicitation/create": schema.CreateElicitationRequest,
    "$/cancel_request": schema.CancelRequestNotification,
}


@cache
def validator_of(model):
    return Draft202012Validator(TypeAdapter(model).json_schema())


class Editor:
    def __init__(self):
        self.agent = None
        self.heard, self.methods = [], {}
        self.verdicts, self.forms = [], []  # What the user will answer. With none left, they wait.
        self._news = asyncio.Event()

    def observe(self, event):
        if event.direction is StreamDirection.INCOMING:
            self.heard.append(event.message)
            self._news.set()
        elif "method" in event.message:
            self.methods[event.message.get("id")] = event.message["method"]

    def check(self):
        known = set()
        for message in self.heard:
            assert message["jsonrpc"] == "2.0"
            if "method" in message:
                validator_of(PARAMS[message["method"]]).validate(message["params"])
            elif "error" in message:
                validator_of(schema.Error).validate(message["error"])
            else:
                validator_of(RESULTS[self.methods[message["id"]]]).validate(message["result"])
                if id := message["result"].get("sessionId"):
                    assert id not in known, "an update came before its session"
            known.add(message.get("params", {}).get("sessionId"))

    async def session_update(self, **_):
        pass

    async def request_permission(self, **_):
        if not self.verdicts:
            await asyncio.Future()
        outcome = schema.AllowedOutcome(option_id=self.verdicts.pop(0))
        return schema.RequestPermissionResponse(outcome=outcome)

    async def create_elicitation(self, **_):
        return schema.AcceptElicitationResponse(content=self.forms.pop(0))

    async def open(self, folder, *servers):
        return await self.agent.new_session(cwd=str(folder), mcp_servers=list(servers))

    async def say(self, session, *blocks):
        prompt = [schema.TextContentBlock(text=b) if isinstance(b, str) else b for b in blocks]
        return (await self.agent.prompt(session_id=session.session_id, prompt=prompt)).stop_reason

    async def pick(self, session, option, value):
        id = session.session_id
        return await self.agent.set_config_option(session_id=id, config_id=option, value=value)

    async def until(self, happened):
        async with asyncio.timeout(60):
            while not happened():
                self._news.clear()
                await self._news.wait()

    def params(self, method):
        return [message["params"] for message in self.heard if message.get("method") == method]

    def updates(self, kind):
        updates = [params["update"] for params in self.params("session/update")]
        return [update for update in updates if update["sessionUpdate"] == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.updates(kind))

    @property
    def asked(self):
        return self.params("session/request_permission")

    @property
    def calls(self):
        """Each call as it is shown now."""
        calls = {call["toolCallId"]: dict(call) for call in self.updates("tool_call")}
        for update in self.updates("tool_call_update"):
            calls.get(update["toolCallId"], {}).update(update)
        return list(calls.values())


@asynccontextmanager
async def editor_with(*arguments, **capabilities):
    """Start the command. At the end, it must leave by itself and have nothing to complain of."""
    editor, pipe = Editor(), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command(), *arguments, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ
    )
    agent = acp.connect_to_agent(
        editor,
        process.stdin,
        process.stdout,
        observers=[editor.observe],
        use_unstable_protocol=True,
    )
    editor.agent = agent
    try:
        can = schema.ClientCapabilities.model_validate(capabilities)
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_capabilities=can)
        yield editor
    finally:
        process.stdin.close()
        try:
            errors = await asyncio.wait_for(process.stderr.read(), 60)
        except TimeoutError:
            process.kill()
            raise
        await process.wait()
        await agent.close()
    assert (process.returncode, errors.decode()) == (0, "")
    editor.check()


def shown(response):
    """Return the value in force and those on offer, for each config option."""
    return {
        option.id: (option.current_value, [each.value for each in option.options])
        for option in response.config_options
    }
