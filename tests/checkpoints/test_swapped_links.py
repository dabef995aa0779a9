"""A link takes the place of a file or a folder, after each look that we take at it in turn."""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from tests.support.checkpoints import tree
from zeph_tui.base import links
from zeph_tui.base.errors import UserError
from zeph_tui.chat.submission import compose
from zeph_tui.config.schema import Preset
from zeph_tui.project.attachments import attach
from zeph_tui.project.checkpoints import versions
from zeph_tui.project.templates import Template

FILE = "sub/notes.txt"
SWAPPED = pytest.mark.parametrize("swapped", ["sub", FILE])


class Swapper:
    def __init__(self, project, monkeypatch):
        self.project, self.outside, self.left = project, project.parent / "outside", 0
        for name in ("lstat", "stat", "readlink"):
            monkeypatch.setattr(os, name, self.watching(getattr(os, name)))

    def watching(self, look):
        def watched(path, *arguments, **more):
            try:
                return look(path, *arguments, **more)
            finally:
                if self.left and str(path).endswith(("sub", Path(FILE).name)):
                    self.left -= 1
                    if not self.left:
                        self.swap()

        return watched

    def swap(self):
        place, aside = self.project / self.name, self.project.parent / "aside"
        with suppress(FileNotFoundError):
            place.rename(aside / "out")
        with suppress(FileNotFoundError):
            (aside / "in").rename(place)

    def moments(self, name, outside="PRIVATE\n", *, begins_linked=False):
        """Lay the files out afresh for each moment. Yield what starts the count."""
        self.name, aside = name, self.project.parent / "aside"
        for moment in count(1):
            for folder in (aside, self.outside, self.project / "sub"):
                folder.unlink() if folder.is_symlink() else shutil.rmtree(folder, True)
                folder.mkdir()
            (self.outside / "sub").mkdir()
            (self.outside / "sub/PRIVATE").touch()
            (self.outside / FILE).write_text(outside)
            (self.project / FILE).write_text("ours\n")
            (aside / "in").symlink_to(self.outside / name)
            if begins_linked:
                self.swap()
                (aside / "out").rename(aside / "in")
            before = tree(self.outside)
            yield lambda moment=moment: setattr(self, "left", moment)
            came_too_late, self.left = self.left, 0
            assert tree(self.outside) == before, moment
            if came_too_late:
                assert moment > 1
                return


@pytest.fixture
def swapper(project, monkeypatch):
    return Swapper(project, monkeypatch)


@SWAPPED
@pytest.mark.parametrize("begins_linked", [False, True])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_file", {"path": FILE}),
        ("list_files", {"path": "sub"}),
        ("search_files", {"pattern": ".", "path": "sub"}),
    ],
)
async def test_nothing_outside_is_read(agent, swapper, swapped, begins_linked, tool, arguments):
    for begin in swapper.moments(swapped, begins_linked=begins_linked):
        begin()
        assert "PRIVATE" not in (await agent.call(tool, **arguments)).text


@pytest.mark.parametrize("begins_linked", [False, True])
@pytest.mark.parametrize(("swapped", "path"), [(FILE, FILE), ("sub", FILE), ("sub", "sub/a/b")])
async def test_nothing_outside_is_written(agent, swapper, swapped, begins_linked, path):
    for begin in swapper.moments(swapped, "ours\n", begins_linked=begins_linked):
        begin()
        await agent.call("write_file", path=path, content="changed\n")


@SWAPPED
@pytest.mark.parametrize("is_hard_linked", [False, True])
async def test_an_undo_writes_nothing_outside(agent, swapper, project, swapped, is_hard_linked):
    for begin in swapper.moments(swapped, "changed\n"):
        if is_hard_linked:
            (project / "sub/twin").hardlink_to(project / FILE)
        await agent.write(FILE, "changed\n")
        begin()
        await agent.undo()


@SWAPPED
def test_a_checkpoint_keeps_nothing_from_outside(swapper, project, swapped):
    for begin in swapper.moments(swapped):
        begin()
        assert versions.read(project / FILE)[1] != b"PRIVATE\n"


@SWAPPED
def test_a_projects_own_file_is_not_read_from_outside(agent, swapper, project, swapped):
    for begin in swapper.moments(swapped):
        begin()
        with suppress(UserError):
            assert agent.toolbox.project.access.read_own(project / FILE, 100, "") == b"ours\n"


def test_a_folder_is_attached_without_what_is_outside(agent, swapper):
    for begin in swapper.moments(FILE):
        begin()
        with suppress(UserError):
            assert "PRIVATE" not in str(attach("@sub/", agent.toolbox.project).files)


@SWAPPED
@pytest.mark.parametrize("mention", [FILE, "sub/", "sub/*.txt"])
def test_a_projects_template_attaches_nothing_outside(agent, swapper, project, swapped, mention):
    template, sent = Template("t", f"See @{mention}", Preset(), project), set()
    for begin in swapper.moments(swapped):
        begin()
        with suppress(UserError):
            submission, _ = compose("", "", agent.toolbox.project, (), template=template)
            sent |= {file.data for file in submission.prompt.attachments}
    assert sent == {b"ours\n"}


def test_a_walk_follows_no_link_and_leaves_nothing_open(project):
    for name in ("a/x/1", "a/y/2", "b/x/3"):
        (project / name).mkdir(parents=True)
    for link in ("a/z", "c"):
        (project / link).symlink_to(project / "b")
    before, seen = psutil.Process().num_fds(), []
    with links.Lister() as lister:
        for name in ("a/x", "a/z", "a/y", "c/x", "a/x", "b/x"):
            try:
                with lister.entries_of(f"{project}/{name}") as entries:
                    seen += [entry.name for entry in entries]
            except links.LinkInTheWay:
                seen.append("link")
    assert seen == ["1", "link", "2", "link", "1", "3"]
    assert psutil.Process().num_fds() <= before


def test_permissions_are_not_set_through_a_link(project):
    before = (outside := project.parent / "outside.txt").stat().st_mode
    (project / "link").symlink_to(outside)
    with suppress(OSError):
        links.chmod(project / "link", 0o700)
    assert outside.stat().st_mode == before
