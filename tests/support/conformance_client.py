"""What the official conformance suite runs: our tools, with a user who agrees to everything.

The suite gives the server's address as an argument, and any credentials in the environment.
"""

import asyncio
import json
import os
import sys
import tempfile

from tests.support.tools import call, opened, results_of, tools_of
from zeph_tui.base.questions import Answers, Approval, Clarification, Decision
from zeph_tui.config.schema import Settings
from zeph_tui.config.tools import McpEntry
from zeph_tui.tools.registry import ToolRegistry

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
FOLLOW_REDIRECTS = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"


class Agreeable:
    is_present = True

    async def ask(self, question):
        if isinstance(question, Clarification):
            return Answers(picks=question.questions[0].options[:1])
        return Decision("once") if isinstance(question, Approval) else True


async def use(**entry):
    """Sign in as `/mcp login` does, and call every tool. Return why that failed, if it did."""
    registry = ToolRegistry(Settings(mcp={"it": McpEntry(**entry)}), tools=["mcp"])
    server, toolbox = registry.servers["it"], tools_of(registry)
    try:
        server.start(Agreeable())
        specs = (await opened(toolbox, "turn")).specs
        calls = [call(s.name, **dict.fromkeys(s.parameters.get("required", ()), 2)) for s in specs]
        results = await results_of(toolbox, calls, Agreeable())
        return server.failure or next((r.text for r in results if r.status != "ok"), None)
    finally:
        await registry.aclose()


async def main(url):
    if SCENARIO == "auth/basic-cimd":  # The suite only compares this address.
        return await use(url=url, client_id="https://conformance-test.local/client-metadata.json")
    failure = await use(url=url)
    if failure and "client_secret" in CONTEXT:  # Do as the message says.
        issuer = failure.partition("Register one with ")[2].partition(",")[0]
        credentials = {key: CONTEXT[key] for key in ("client_id", "client_secret")}
        return await use(url=url, issuer=issuer, **credentials)
    return failure


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_CACHE_HOME"] = folder
        os.environ["BROWSER"] = f"{sys.executable} -I -c '{FOLLOW_REDIRECTS}' %s"
        sys.exit(asyncio.run(main(sys.argv[1])))
