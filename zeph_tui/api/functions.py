"""A plain function as a tool: its name, its docstring and its type hints are the declaration."""

import inspect
from collections.abc import Callable
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, cast

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json, ToolSpec
from zeph_tui.base.text import one_line
from zeph_tui.tools.tool import Effect, Invocation, Output, Tool, ToolError

_Call = Callable[[], object]


class _Schema(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # It would only repeat the name.


def tool_from(function: Callable[..., object]) -> Tool[_Call]:
    name = getattr(function, "__name__", "")
    if not (name and (description := inspect.getdoc(function))):
        raise UserError(
            f"The tool {name or type(function).__name__} needs a name and a docstring, which tell "
            "the model what it does. Define it with def."
        )

    @wraps(function)
    def bind(**arguments: Any) -> _Call:
        return partial(function, **arguments)

    try:
        parameters = inspect.signature(function).parameters.values()
        if any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in parameters):
            raise ValueError("a model gives each argument by name, so leave out / and *args")
        adapter: TypeAdapter[_Call] = TypeAdapter(cast(Any, bind))
        schema = adapter.json_schema(schema_generator=_Schema)
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError, ValueError) as error:
        cause = one_line(str(error).partition(". ")[0].partition("\n")[0], 300)
        raise UserError(
            f"{name} cannot be a tool: {cause}. Give it parameters that JSON can carry."
        ) from None

    async def prepare(given: Json, _: Invocation) -> _Call:
        required = schema.get("required", ())  # Models send null for what they mean to leave out.
        given = {key: value for key, value in given.items() if value is not None or key in required}
        try:
            return adapter.validate_python(given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolError(f"Not run. {'; '.join(faults)}.") from None

    return Tool(
        ToolSpec(name, description, schema),
        _run,
        prepare,
        _needs_no_permission,
        Effect(caveat=f"What the function {name} did is not covered, and stays."),
        runs_in_plan_mode=True,
    )


async def _needs_no_permission(_: _Call, __: Invocation) -> None:
    return None


async def _run(call: _Call, _: Invocation) -> Output:
    """A function that blocks must not hold up the other chats. An async one only begins here."""
    try:
        result = await in_thread(partial(copy_context().run, _without_exit, call))
        if inspect.isawaitable(result):
            result = await result
    except SystemExit as leaving:
        raise ToolError(f"The function tried to exit, with {leaving.code!r}.") from None
    if result is None or isinstance(result, str):
        return Output(result or "")
    return Output(to_json(result, fallback=str, bytes_mode="base64").decode())


def _without_exit(call: _Call) -> object:
    """Neither of these can be passed on from a thread, so the turn would wait for ever."""
    try:
        return call()
    except (SystemExit, StopIteration, KeyboardInterrupt) as error:
        raise ToolError(f"The function ended with {error!r}.") from None
