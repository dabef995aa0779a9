import pytest

from tests.support.projects import here
from zeph_tui.project.index import FileIndex, Listing

NAMES = ["src/deep/er/ledger.py", "tests/test_ledger.py", "lib/edge/reader.py", "README.md"]


def listed():
    index = FileIndex(here())
    index.refresh().result()
    return index


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        *((typed, NAMES[0]) for typed in ("ledgr", "LEDGER", "er/led", "sdeledg", "ledgre.py")),
        ("tled", NAMES[1]),
        ("read", "README.md"),
        ("deep", "src/deep/"),
        ("src/", "src/deep/"),
    ],
)
def test_the_best_match_comes_first(project, typed, first):
    project(dict.fromkeys(NAMES, ""))
    assert listed().search(typed)[0] == first


def test_a_name_is_found_among_many_that_hold_its_letters():
    crowd = [f"lib/edge/r{n}/led_g_r{n}.py" for n in range(5000)]
    assert Listing([*crowd, NAMES[0]]).search("ledgr")[0] == NAMES[0]


def test_what_is_ignored_or_secret_must_be_spelled_out(project):
    project({".gitignore": "build/", "build/ledger.o": "", ".env": ""})
    index = listed()
    assert index.search("ledg") == index.search("env") == []
    assert (index.search("build/l"), index.search(".en")[0]) == (["build/ledger.o"], ".env")


def test_names_are_given_from_the_current_folder(project, monkeypatch):
    project(dict.fromkeys(NAMES, ""))
    monkeypatch.chdir("src")
    assert FileIndex(here()).search("de") == ["deep/"]  # With no listing yet.
    assert listed().search("ledger")[:2] == ["deep/er/ledger.py", "../tests/test_ledger.py"]
