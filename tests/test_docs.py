"""The manual's examples are run, and what it says of the code is checked against the code."""

import doctest
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from scripts import write_keys_page
from tests.support.rules import results_in
from tests.support.terminal import command
from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.config.themes import load_theme
from zeph_tui.ui.keys.keymap import Keymap

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def examples(language, pattern=""):
    return [
        pytest.param(page.name, block, id=f"{page.stem}-{n}")
        for page in PAGES
        for n, block in enumerate(re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL))
        if re.search(pattern, block, re.MULTILINE)
    ]


def text(page):
    return page.read_text("utf-8")


def test_the_keys_page_is_current():
    assert text(write_keys_page.PAGE) == write_keys_page.page(), "run scripts/write_keys_page.py"


@pytest.mark.parametrize(("page", "block"), examples("python", "^import zeph_tui"))
def test_an_example_of_the_api_runs(configure, server, capsys, page, block):
    if "in_stock" in block:
        server.will(calls=[("in_stock", {"product": "tea"})])
    exec(block, {})
    assert "The answer." in capsys.readouterr().out
    assert "in_stock" not in block or results_in(server.body)[0][1] == "12"


def test_the_example_of_the_levels_runs():
    page = str(ROOT / "docs/python.md")
    result = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


@pytest.mark.parametrize(("page", "block"), examples("toml"))
def test_a_toml_example_loads(write_config, page, block):
    if page == "themes.md":
        folder = write_config("").with_name("themes")
        folder.mkdir()
        (folder / "paper.toml").write_text(block)
        assert load_theme("paper").colors["colors.background"] in block
    elif block.startswith("# .zeph-tui.toml"):
        Path(".zeph-tui.toml").write_text(block)
        workspace = load_workspace(load_settings())
        assert workspace.given and not workspace.warnings
    else:
        write_config(block)
        settings = load_settings()
        assert settings.given and not Keymap(settings).warning


@pytest.mark.parametrize(("page", "block"), examples("sh", r"(^|\| )zeph-tui (-p|[a-z])"))
def test_a_shell_example_runs(run, home, server, page, block):
    assert run("-p hi -m claude-opus-4-6").status == 0
    if "--extract" in block:
        server.will(text="```sh\nwc -l\n```")
    stand_ins = f'zeph-tui() {{ {shlex.join(command())} "$@"; }}; git() {{ echo a diff; }}'
    script = f"set -eo pipefail; {stand_ins}\n{block}"
    done = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"HOME": str(home)}, input=b"", capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


def test_the_json_example_has_the_real_fields(run):
    def shape(value):
        return {k: shape(v) for k, v in value.items()} if isinstance(value, dict) else None

    example = re.search(r"```json\n(.*?)```", text(ROOT / "docs/scripting.md"), re.DOTALL)[1]
    assert shape(json.loads(example)) == shape(run("-p hi --json -m claude-haiku-4-5").json)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", text(file), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
