from pathlib import Path

from zeph_tui.project.project import Project


def here():
    """Return the project of the folder that the test works in."""
    return Project(Path.cwd())
