import pytest

from tests.support.checkpoints import Worker
from tests.tools.conftest import box, project, registry_with  # noqa: F401
from tests.ui.conftest import launch  # noqa: F401


@pytest.fixture
def new_chat(box):  # noqa: F811
    return lambda: Worker(box("read,edit,shell", "edit,shell"))


@pytest.fixture
def chat(new_chat):
    return new_chat()


@pytest.fixture
def agent(box):  # noqa: F811
    """Its edits need no sandbox."""
    return Worker(box(None, mode="agent"))


@pytest.fixture
def confined(agent):
    if problem := agent.toolbox.project.sandbox.problem():
        pytest.skip(f"needs the sandbox: {problem}")
    return agent
