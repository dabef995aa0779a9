import doctest
import re
from pathlib import Path

from zeph_tui.config import load_settings, providers_from

DOCS = Path(__file__).parent.parent / "docs"


def test_the_python_example_runs():
    result = doctest.testfile(str(DOCS / "scripting.md"), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


def test_the_config_example_loads(write_config):
    page = (DOCS / "config.md").read_text("utf-8")
    write_config(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert providers_from(load_settings())["box"].spec("house-model").choices == ("disable", "on")
