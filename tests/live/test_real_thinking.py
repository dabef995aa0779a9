"""Off gives no thinking and on gives some, with SmolLM3-3B. It takes minutes, so CI skips it."""

from contextlib import nullcontext

import pytest

from tests.support.chat import Recorder, ask, offered, settled
from tests.support.real_servers import OLLAMA_TEMPLATE, llama_server, named_by, ollama

SERVERS = {
    "llamacpp": llama_server,
    "ollama": lambda gguf, folder: ollama(gguf, folder, smollm3=OLLAMA_TEMPLATE),
    "local": lambda *_: nullcontext(),
}


@pytest.mark.parametrize("provider", SERVERS)
async def test_each_choice_acts_on_later_turns_too(provider, start_bare, write_config, home):
    gguf = named_by("ZEPH_TEST_THINKING_GGUF")
    with SERVERS[provider](gguf, home) as url:
        where = f'base_url = "{url}"' if url else f"model = '{gguf}'"
        write_config(f"[providers.{provider}]\n{where}\nmax_tokens = 24")
        chat = Recorder(await settled(start_bare(provider=provider, system="Be brief.")))
        assert offered(chat.session) == "off on"
        budget = ["budget:8"] if chat.session.selection.spec.options.budget else []
        for number, level in enumerate(["off", "on", *budget, "off"], 17):
            chat.run(f"/effort {level}")
            turn = await ask(chat.session, f"What is {number} * 23?")
            print(
                f"\n{provider:8} {level:8} thinking={turn.thinking!r} answer={turn.text!r}", end=""
            )
            assert turn.stop in ("end", "length")
            assert bool(turn.thinking) == (level != "off")
            assert turn.text or level == "on"  # Unbounded, it is still thinking at the limit.
            assert "think>" not in turn.text
