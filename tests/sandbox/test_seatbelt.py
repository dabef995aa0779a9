"""The macOS profile, as text. In Seatbelt, the last rule that matches decides."""

import re
from pathlib import Path

import pytest

from zeph_tui.project.sandbox import seatbelt
from zeph_tui.project.sandbox.rules import Rules, Scratch

ROOT = Path('/Users/ada/an "odd") name')
RULES = Rules(
    ROOT,
    Scratch(Path("/private/scratch")),
    writable=[ROOT],
    read_only=[ROOT / ".git"],
    hidden=[ROOT / "a/.env", Path("/Users/ada/.ssh")],
)
# Each is in the profile of openai/codex or of anthropic-experimental/sandbox-runtime.
OPERATIONS = """
    default process-exec process-fork process-info* signal sysctl-read mach-lookup pseudo-tty
    ipc-posix-sem ipc-posix-shm file-read* file-read-data file-write* file-write-data file-ioctl
    file-write-unlink system-socket network-bind network-inbound network-outbound
"""


def profile_of(rules):
    with seatbelt.launcher(seatbelt.PROGRAM, rules) as launcher:
        program, flag, profile, *definitions, end = launcher.arguments
    assert (program, flag, end) == ("/usr/bin/sandbox-exec", "-p", "--")
    return profile, dict(each.removeprefix("-D").split("=", 1) for each in definitions)


@pytest.mark.parametrize("network", [False, True])
def test_it_denies_by_default_and_names_only_known_operations(network):
    profile, _ = profile_of(RULES._replace(network=network))
    assert profile.startswith("(version 1)\n(deny default)\n")
    assert profile.count("(") == profile.count(")")
    used = " ".join(re.findall(r"\((?:allow|deny) ([^()]+)", profile)).split()
    assert set(used) <= set(OPERATIONS.split())
    assert ("network-outbound" in used) == network
    assert not re.search("odd|unix-socket|SecurityServer|securityd|launchservices|pboard", profile)


def test_the_denials_come_last():
    profile, paths = profile_of(RULES)
    lines = profile.splitlines()[-len(paths) :]
    rules = [re.fullmatch(r'\((.+) \((\w+) \(param "(\w+)"\)\)\)', line) for line in lines]
    assert [(rule[1], rule[2], paths[rule[3]]) for rule in rules] == [
        ("allow file-write*", "subpath", f"{ROOT}"),
        ("allow file-write*", "subpath", "/private/scratch/tmp"),
        ("deny file-write-unlink", "literal", f"{ROOT}"),
        ("deny file-write-unlink", "literal", "/private/scratch/tmp"),
        ("deny file-write-unlink", "literal", f"{ROOT}/a"),
        ("deny file-write*", "subpath", f"{ROOT}/.git"),
        ("deny file-read-data file-write*", "subpath", f"{ROOT}/a/.env"),
        ("deny file-read-data file-write*", "subpath", "/Users/ada/.ssh"),
    ]


def test_a_read_only_project_leaves_only_the_temporary_folder():
    _, paths = profile_of(Rules(ROOT, RULES.scratch))
    assert set(paths.values()) == {"/private/scratch/tmp"}
