import re
import tomllib

import pytest
from rich.cells import cell_len

from tests.support.chat import effort_in
from zeph_tui.locales import ENGLISH_WORDS, LOCALES, words_for


@pytest.mark.parametrize("file", sorted(LOCALES.glob("*.toml")), ids=lambda file: file.stem)
def test_a_translation_has_every_key_and_field(file):
    def fields(words):
        return {key: set(re.findall(r"{\w*}", text)) for key, text in words.items()}

    assert fields(tomllib.loads(file.read_text("utf-8"))) == fields(ENGLISH_WORDS)


@pytest.mark.parametrize(
    ("configured", "variables", "high"),
    [
        ("", {"LANG": "es_MX.UTF-8@euro"}, "alto"),
        ("", {"LANG": "es_ES", "LC_MESSAGES": "zh_CN.GB18030"}, "高"),
        ("", {"LANG": "es_ES", "LC_MESSAGES": "zh_CN", "LC_ALL": "C"}, "high"),
        ("", {"LANG": "es", "LC_ALL": ""}, "alto"),
        ("", {"LANG": "zh_TW.UTF-8"}, "high"),
        ("", {"LANG": "../es"}, "high"),
        ("", {"LANG": "de_DE"}, "high"),
        (" ZH-Hans-HK", {"LANG": "es"}, "高"),
        ("en", {"LANG": "es"}, "high"),
    ],
)
def test_which_language(monkeypatch, configured, variables, high):
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    words, warning = words_for(configured, None)
    assert (words.label("high"), warning) == (high, "")


async def test_an_unknown_language_is_named(launch, configure):
    configure('language = "klingon"')
    async with launch(size=(200, 24)) as user:
        assert "config.toml: language: there is no 'klingon'" in user.screen
        assert "medium" in user.status


@pytest.mark.parametrize(
    ("language", "high", "title"),
    [
        ("es", "alto (6.000 tokens)", "Modelo y esfuerzo"),
        ("zh", "高 (6,000 词元)", "模型与思考强度"),
    ],
)
async def test_the_screen_is_translated_and_the_request_is_not(
    launch, configure, server, language, high, title
):
    configure(f'language = "{language}"')
    async with launch("claude-haiku-4-5") as user:
        await user.enter(f"/effort {high.split()[0]}")
        await user.press("ctrl+t")
        assert high in user.status and title in user.screen and "Sends" not in user.screen
        assert set(map(cell_len, user.lines)) == {80}
        await user.press("escape")
        await user.ask("hi")
        assert effort_in(server.body) == 6000 and "messages" not in user.status
