import json

import pytest

from tests.support.tools import call, opened, result_of
from zeph_tui.tools.builtin.tasks import tasks_in

LIST = [{"text": "Read", "status": "done"}, {"text": "Fix", "status": "in_progress"}]


@pytest.mark.parametrize(
    "given",
    [
        {"tasks": LIST},
        {"tasks": json.dumps(LIST)},
        {"tasks": [*LIST, {"text": "No need", "status": "cancelled"}]},
        {"tasks": [{"id": 1, "title": " Read\n", "status": "DONE"}, LIST[1]]},
        {"todos": [{"content": "Read", "status": "completed", "activeForm": "Reading"}, LIST[1]]},
        {"explanation": "Why", "plan": [LIST[0], {"step": "Fix", "status": "In Progress"}]},
    ],
)
def test_a_list_is_read_as_models_write_it(given):
    assert tasks_in(given) == [("Read", "done"), ("Fix", "in_progress")]


async def test_it_runs_unasked_in_plan_mode_and_is_offered_only_to_a_job(box):
    tools = box(None, mode="plan")
    result = await result_of(tools, call("update_tasks", tasks=[*LIST, "Test"]))
    assert (result.status, result.gist) == ("ok", "1 of 3 done")
    assert not tools.project.has_checkpoints
    assert "update_tasks" not in [spec.name for spec in (await opened(box("read"))).specs]


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [(None, "must be a list"), ("[", "must be a list"), ([{}], "no text"), (["a"] * 31, "is 30")],
)
async def test_a_list_that_cannot_be_read_is_refused_with_the_cause(box, tasks, cause):
    result = await result_of(box(None, mode="agent"), call("update_tasks", tasks=tasks))
    assert result.status == "error" and cause in result.text
