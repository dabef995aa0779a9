import asyncio
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.support.chat import ask
from tests.support.hub import DEFAULT
from tests.support.network import NAME, Proxy
from zeph_tui import embedded
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.embedded.download import fetch, plan_download
from zeph_tui.embedded.weights import Download, NeedsDownload, best_file, find_weights

WEIGHTS = b"GGUF" + bytes(range(256)) * 1000


@pytest.fixture
def hub(hub):
    hub.repositories["me/tiny"] = {
        "README.md": b"",
        "t-Q8_0.gguf": b"GGUF",
        "t-Q4_K_M.gguf": WEIGHTS,
    }
    return hub


async def download(model="me/tiny"):
    seen = []
    await fetch(await plan_download(model), lambda *progress: seen.append(progress))
    return seen


@pytest.mark.parametrize(
    ("names", "quantization", "best"),
    [
        ("m-f16.gguf m-Q8_0.gguf m-Q4_K_M.gguf m-Q4_0.gguf", "", "m-Q4_K_M.gguf"),
        ("m-f16.gguf m-q8_0.gguf mmproj-Q4_0.gguf", "", "m-q8_0.gguf"),
        ("m-Q4_0.gguf sub/m-Q8_0.gguf", "q8_0", "sub/m-Q8_0.gguf"),
        ("m-Q4_0-00001-of-00002.gguf model.safetensors", "", ""),
    ],
)
def test_which_file_is_taken(names, quantization, best):
    assert best_file(names.split(), quantization) == best


async def test_each_host_of_a_download_takes_its_own_way(hub, monkeypatch):
    planned, proxy = await plan_download("me/tiny"), Proxy(hub)
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    try:  # The hub redirects to loopback, which no proxy may see.
        await fetch(replace(planned, url=planned.url.replace("127.0.0.1", NAME)), lambda *_: None)
    finally:
        proxy.close()
    assert [NAME in head for head in proxy.heads] == [True]
    assert find_weights("me/tiny").read_bytes() == WEIGHTS


async def test_the_size_is_known_before_a_byte_is_fetched(hub):
    assert "me/tiny (0.3 MB)" in (await plan_download("me/tiny")).question
    assert hub.fetched == [] and find_weights("me/tiny") is None
    assert (await download())[-1] == (len(WEIGHTS), len(WEIGHTS))
    assert find_weights("me/tiny").read_bytes() == WEIGHTS
    assert find_weights("me/tiny:Q8_0") is None


async def test_a_file_larger_than_was_agreed_is_asked_about_again(hub):
    with pytest.raises(NeedsDownload) as need:
        await fetch(Download("me/tiny", 1000), print)
    assert need.value.download.size == len(WEIGHTS) and hub.fetched == []


@pytest.mark.parametrize(("ranges", "starts"), [(True, [0, 1000, 9000]), (False, [0, 0, 0])])
async def test_a_dropped_connection_is_taken_up_again(hub, ranges, starts):
    hub.cut_at, hub.honours_range = [1000, 9000], ranges
    await download()
    assert [start for _, start in hub.fetched] == starts
    assert find_weights("me/tiny").read_bytes() == WEIGHTS


async def test_a_stopped_download_goes_on_later(hub):
    hub.hold_at, started = 5000, asyncio.Event()
    task = asyncio.create_task(
        fetch(await plan_download("me/tiny"), lambda done, _: done and started.set())
    )
    await started.wait()
    task.cancel()
    await asyncio.wait([task])
    hub.go_on.set()
    assert find_weights("me/tiny") is None
    await download()
    assert hub.fetched[-1][1] >= 5000 and find_weights("me/tiny").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("corrupt", "arrived damaged"),
        ("down", "refused"),
        ("full", "10 bytes free"),
        ("name", "401"),
    ],
)
async def test_a_failure_says_why_and_what_else_to_try(hub, monkeypatch, fault, words):
    hub.corrupts = fault == "corrupt"
    if fault == "down":
        hub.close()
    if fault == "full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    with pytest.raises(ProviderError, match=f"{words}.*path to --model"):
        await download("me/typo" if fault == "name" else "me/tiny")
    assert find_weights("me/tiny") is None


async def test_a_repository_with_no_gguf(hub):
    hub.repositories["me/raw"] = {"model.safetensors": b"x"}
    with pytest.raises(UserError, match="no GGUF file"):
        await plan_download("me/raw")


def test_a_file_that_the_hubs_own_tool_fetched_is_used(home):
    file = home / "cache/huggingface/hub/models--me--tiny/snapshots/abc/t-Q4_0.gguf"
    file.parent.mkdir(parents=True)
    file.write_bytes(WEIGHTS)
    assert find_weights("me/tiny") == file


def test_a_script_is_never_given_a_download(run_bare, hub):
    hub.repositories[DEFAULT] = hub.repositories["me/tiny"]
    result = run_bare("-p hi --provider local", stdin=b"y\n")
    assert result.status == 2 and "2.0 GB" in result.err and hub.fetched == []
    dry = run_bare("-p hi --provider local --reasoning-effort off --dry-run")
    assert dry.json["body"]["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "No such file"), (b"<html>", "not a GGUF file"), (WEIGHTS, "could not be loaded")],
    ids=["missing", "other", "damaged"],
)
async def test_a_file_that_cannot_be_run(start_bare, hub, home, content, words):
    if content:
        (home / "m.gguf").write_bytes(content)
    assert words in (await ask(start_bare("m.gguf"))).problem


async def test_without_the_extra(start_bare, monkeypatch):
    monkeypatch.setattr(embedded, "is_installed", lambda: False)
    assert ".[local]" in (await ask(start_bare(provider="local"))).problem
