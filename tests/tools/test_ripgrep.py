"""A search gives the same result with ripgrep and without it."""

import os
import random
import re
import shutil
import time

import pytest

from tests.support.tools import call, result_of
from zeph_tui.project.access import Access
from zeph_tui.tools.builtin import ripgrep
from zeph_tui.tools.builtin.ripgrep import Sieve
from zeph_tui.tools.builtin.search_process import search

pytestmark = pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")

FILES = {
    "plain.txt": b"a needle\nhay\n" * 200,
    "hay.txt": b"hay\n",
    "empty.txt": b"",
    "-x\n.txt": b"needle",
    "cr.txt": b"hay\rneedle\rhay",
    "bom.txt": "needle één".encode("utf-8-sig"),
    "wide.txt": "needle\n".encode("utf-16"),
    "wide-no-nul.txt": "針針".encode("utf-16"),
    "wider.txt": "needle\n".encode("utf-32-be"),
    "latin.txt": "één".encode("latin-1"),
    "late.bin": b"hay\n" * 50_000 + b"\0",
    "key.txt": b"-----BEGIN PRIVATE KEY-----\n" + b"A" * 64,
    ".hidden/a.txt": b"needle",
    ".env": b"needle",
    "build/a.txt": b"needle",
    ".gitignore": b"build/",
    ".ignore": b"*",
    ".ripgreprc": b"--invert-match",
}
PARTS = r"""
    \w \W \s \S \d \D \b \B \A \Z ^ $ . * + ? *? ++ {2} {1,} {,2} | ( ) (?: [ [^ ] [a-z] [^a] []a]
    [a&&i] [[:alpha:]] \< \- \é \t \n \x41 (a|s) (?!a)
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    time.sleep(0.06)  # Nothing is ruled out in a folder that has only just changed.
    return [str(folder / name) for name in files]


def sieve_of(pattern, project, paths):
    sieve = Sieve(pattern, Access(project))
    for path in paths:
        sieve.add(path, True)
    return sieve


@pytest.mark.parametrize(
    "arguments",
    [
        *({"pattern": p} for p in ("^needle$", "針", r"\w\wn", "\ufffd", "redacted", r"(e)\1")),
        {"pattern": "(?i)NEEDLE", "offset": 190},
        {"pattern": "needle", "glob": "w*"},
    ],
    ids=ascii,
)
async def test_results_are_the_same(box, project, home, monkeypatch, arguments):
    (project / "out").symlink_to(home / "outside.txt")
    (project / "in").symlink_to("cr.txt")
    write(project, FILES)
    monkeypatch.setattr(ripgrep, "_BATCH_FILES", 4)
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(project / ".ripgreprc"))
    toolbox, asked = box("read", mode="plan"), call("search_files", **arguments)
    fast = await result_of(toolbox, asked)
    monkeypatch.setenv("PATH", "")
    assert fast.text == (await result_of(toolbox, asked)).text
    assert re.match(r"[^:]+:\d+: ", fast.text)


@pytest.mark.parametrize("pattern", ["needle", r"(?i)^\s*NEEDLE\b", r"n[a-e]{2}dle|\{x", "één"])
def test_files_without_a_match_are_ruled_out(project, pattern):
    hay, needle = write(project, {"a": "hay é".encode(), "b": "needle één".encode()})
    assert sieve_of(pattern, project, [hay, needle]).ruled_out() == {hay}


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_no_pattern_rules_out_a_file_that_it_matches(project):
    chance = random.Random(1)
    letters = [*"aAiIsk1 _-]{}&,<\t\r\n\x1c\x85éÉ٣İıſ\u212a😀"]
    pieces = [letter.encode() for letter in letters] + [b"\xe9", b"\xf0\x9f"]
    paths = write(project, {str(n): b"".join(chance.choices(pieces, k=4)) for n in range(150)})
    parts = PARTS.split()
    tried = narrowed = 0
    while tried < 120:
        pattern = chance.choice(["", "(?i)"])
        pattern += "".join(chance.choices([*parts, *letters, "\ufffd"], k=chance.randint(1, 4)))
        try:
            re.compile(pattern)
        except re.error:
            continue
        ruled_out = sieve_of(pattern, project, paths).ruled_out()
        assert not search(pattern, {p: p for p in ruled_out}, 0, 1, 60)["found"], pattern
        tried, narrowed = tried + 1, narrowed + bool(ruled_out)
    assert narrowed > 60


@pytest.mark.parametrize("swapped", ["sub", "sub/deep", "sub/deep/a"])
def test_a_link_that_is_swapped_in_tells_nothing_of_its_target(project, home, swapped):
    (project / "sub").mkdir()
    own, other = write(project, {"sub/deep/a": b"needle", "other/a": b"hay"})
    shutil.copytree(project, home / "outside")
    write(home / "outside", {"sub/deep/a": b"hay"})
    sieve = sieve_of("needle", project, [own, other])
    (project / swapped).rename(home / "aside")
    (project / swapped).symlink_to(home / "outside" / swapped)
    assert sieve.ruled_out() == (set() if swapped == "sub" else {other})


def test_a_file_that_is_not_wanted_is_not_read(project):
    names = ["mixed/a", "mixed/.env", "whole/a", "whole/.b", "last/a"]
    paths = write(project, dict.fromkeys(names, b"hay"))
    sieve = Sieve("needle", Access(project))
    for path in paths:
        sieve.add(path, not path.endswith(".env"))
    assert sieve.ruled_out() == set(paths) - {paths[1]}


def test_a_program_in_the_project_is_not_run(project, monkeypatch):
    script = f"#!/bin/sh\n: > {project}/bin/ran\n".encode()
    _, hay = write(project, {"bin/rg": script, "a": b"hay"})
    (project / "bin/rg").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}/bin:bin:{os.environ['PATH']}")
    assert sieve_of("needle", project, [hay]).ruled_out() == {hay}
    assert not (project / "bin/ran").exists()
