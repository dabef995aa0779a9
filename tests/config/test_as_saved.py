"""A config and a workspace's file, as editors, word processors and web pages leave them."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.support.schemas import adapter_for
from zeph_tui.base.errors import UserError
from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.config.schema import ConfigFile
from zeph_tui.config.validation import keys_at, validated
from zeph_tui.config.writing import save_default

CLEAN = """\
# Настройки: it’s “mine”
system = '''请简短。 Say “True”,\xa0or don’t.'''
reasoning_effort = "high"

[providers.openai]
model = "gpt-5.5"

[triage]
clarify = false
"""


def in_settings(pattern, change):
    """Change the lines below the comment and the system prompt."""
    comment, system, rest = CLEAN.split("\n", 2)
    return f"{comment}\n{system}\n{re.sub(pattern, change, rest, flags=re.M)}".encode()


SAVED = {
    "notepad": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "notepad-unicode": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "unmarked-le": CLEAN.encode("utf-16-le"),
    "unmarked-be": CLEAN.encode("utf-16-be"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "two-marks": f"\ufeff{CLEAN}".encode("utf-8-sig"),
    "upper-keys": in_settings(r"^\[.*|^\w+", lambda key: key[0].upper()),
    "title-values": in_settings("high|false", lambda value: value[0].title()),
    "full-width": in_settings("high", "ｈｉｇｈ"),
    "padded": in_settings(r'"(.*)"', r'  " \1 "  '),
    "no-break": in_settings(" ", "\xa0"),
    "zero-width": in_settings("$", "\u200b"),
    "curly": in_settings(r'"(.*)"', r"“\1”"),
    "curly-single": in_settings(r'"(.*)"', r"‘\1’"),
    "german": in_settings(r'"(.*)"', r"„\1“"),
}
variants = pytest.mark.parametrize("raw", SAVED.values(), ids=SAVED)


@variants
def test_a_config_reads_and_is_written_like_a_clean_one(write_config, raw):
    results = []
    for content in (CLEAN, raw):
        file = write_config(content)
        read = load_settings()
        save_default(file, "openai", {"model": "o3", "reasoning_effort": "low"})
        save_default(file, "gemini", {"model": "g"})
        results.append((read, load_settings()))
    assert results[0] == results[1]
    assert read.system == "请简短。 Say “True”,\xa0or don’t." and read.triage.clarify is False


@variants
def test_a_workspace_reads_like_a_clean_one(home, raw):
    results = []
    for content in (CLEAN.encode(), raw):
        (home / ".zeph-tui.toml").write_bytes(content)
        results.append(load_workspace(load_settings()))
    assert results[0] == results[1] and results[0].providers["openai"].model == "gpt-5.5"


@pytest.mark.parametrize(("encoding", "end"), [("utf-16-be", "\n"), ("utf-8", "\r")])
def test_writing_keeps_the_users_spelling(write_config, encoding, end):
    text = f'Default_Provider = "xai"{end}[Providers.OpenAI]{end}Model = "a"{end}'
    file = write_config(text.encode(encoding))
    save_default(file, "openai", {"model": "b"})
    assert file.read_bytes() == text.replace("xai", "openai").replace('"a"', '"b"').encode(encoding)


def test_tables_in_two_spellings_are_one(write_config):
    file = write_config("[Providers.xai]\nmodel = 'a'\n[providers.groq]\nmodel = 'b'\n")
    before = load_settings().providers
    after = save_default(file, "groq", {"model": "c"}).providers
    assert after == before | {"groq": replace(before["groq"], model="c")} and len(after) == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("system = “Say “hi” twice”", "line 1.*double quotation mark"),
        ("system = “Say “#1” twice”", "line 1.*double quotation mark"),
        ('system = "hi”\n', "line 1.*right double quotation mark"),
        ('\ntheme ＝ "dark"', "line 2.*fullwidth equals sign"),
        ("```toml\ntheme = 'dark'\n```", "Markdown fence"),
        ("triage.hard_threshold = '0.7'", "unquoted"),
        ("theme = dark", "in quotes"),
        ("[providers.工作]", "another script"),
        (r'system = "C:\Users\me"', "single quotes"),
        ("theme = 'dark'\nTheme = 'light'", "line 2: Theme: theme is set twice"),
        ("[Triage]\n\nHard_Threshold = 7", "line 3: triage.hard_threshold"),
        ("system = 'é'".encode("cp1252"), "Save it as UTF-8"),
        ("".join(f"k{n} = 1\n" for n in range(500)), "and 480 more"),
        ("#" * 1_000_001, "limit of 1.0 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_ambiguous_is_refused_with_its_cause(write_config, text, words):
    write_config(text)
    with pytest.raises(UserError, match=words):
        load_settings()


def tables(*place):
    values = st.sampled_from(["low", "toggle", "", 1, 0.5, -1, True, ["low"], {}])
    keys = st.sampled_from([*keys_at(ConfigFile, place), "unknown"])
    return st.dictionaries(keys, values, max_size=2)


@given(tables(), tables("providers", "p"), tables("providers", "p", "models", "m"))
def test_the_schema_means_what_it_would_to_pydantic(top, entry, model):
    for data in (
        top,
        {"providers": {"p": entry}},
        {"providers": {"p": {"models": {"m": model}}}},
    ):
        problems = []
        ours = validated(ConfigFile, data, problems)
        try:
            assert (ours, problems) == (adapter_for(ConfigFile).validate_python(data), [])
        except ValidationError as error:
            assert {place for place, _ in problems} == {e["loc"] for e in error.errors()}
