"""A built-in tool's arguments. One pydantic model both declares and checks them."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from zeph_tui.base.messages import Json, ToolSpec
from zeph_tui.tools.groups import GROUP_OF
from zeph_tui.tools.tool import Invocation, Output, Tool, ToolError


class Arguments(BaseModel):
    # To ignore an argument such as `append` would do what the model did not ask for.
    model_config = ConfigDict(extra="forbid")


A = TypeVar("A", bound=Arguments)
Function = Callable[[A, Invocation], Awaitable[Output]]


def tool(model: type[A], function: Function[A], description: str, *, changes_nothing: bool) -> Tool:
    """Make a tool that is named after its function."""

    async def run(given: Json, invocation: Invocation) -> Output:
        try:
            # Models send null for an argument that they mean to leave out.
            arguments = model.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()
            )
            known = ", ".join(model.model_fields)
            raise ToolError(f"Not run. {faults}. The arguments are: {known}.") from None
        return await function(arguments, invocation)

    name = function.__name__
    spec = ToolSpec(name, description, _schema_of(model))
    return Tool(spec, (GROUP_OF[name],), run, changes_nothing)


def _schema_of(model: type[Arguments]) -> Json:
    """Keep only the keywords that every host and chat template takes."""
    full = model.model_json_schema()
    properties = {
        name: {"type": about.get("anyOf", [about])[0]["type"], "description": about["description"]}
        for name, about in full["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": full.get("required", [])}
