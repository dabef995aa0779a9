"""The lists of models that come with all that their servers state."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from urllib.parse import urlencode, urlsplit

from zeph_tui.base.messages import Json
from zeph_tui.catalog.capabilities import Listing, ServerCapabilities
from zeph_tui.catalog.ids import gemini_id, may_chat
from zeph_tui.discovery.models_dev import answers_in_text, levels_in
from zeph_tui.discovery.server import NotOffered, Server
from zeph_tui.providers.lenient import flag_at, object_at, objects_at, size_at, text_at, words_at
from zeph_tui.reasoning import ordered_efforts
from zeph_tui.reasoning.levels import tiers_in

_MAX_PAGES = 200
_CONTEXT_FIELDS = ("max_model_len", "context_window", "context_length", "max_context_length")
_OTHER_TYPES = (
    "embedding",
    "image",
    "video",
    "audio",
    "speech",
    "transcribe",
    "transcription",
    "moderation",
    "rerank",
    "reranking",
)
_CLAUDE_BUDGET_TIERS = ordered_efforts()[1:]


async def _pages(
    server: Server, query: str, next_query: Callable[[Json], str]
) -> AsyncIterator[Json]:
    asked: set[str] = set()
    while query not in asked and len(asked) < _MAX_PAGES:
        asked.add(query)
        page = await server.ask(f"/models?{query}".removesuffix("?"))
        yield page
        query = next_query(page) or query


def has_more(page: Json) -> bool:
    """Like the SDKs, follow a cursor unless its page says that it is the last."""
    return bool(text_at(page, "last_id")) and page.get("has_more") is not False


def _after_last_id(page: Json, name: str, **others: int) -> str:
    return urlencode({**others, name: page["last_id"]}) if has_more(page) else ""


async def plain(server: Server, _: str = "") -> AsyncIterator[Listing]:
    """OpenAI's list and its imitations, which give little but ids."""
    async for page in _pages(server, "", lambda page: _after_last_id(page, "after")):
        yield plain_page(page)


def plain_page(page: Json) -> Listing:
    items = filter(_chats, objects_at(page, "data"))
    return Listing(models={text_at(item, "id"): _limits(item) for item in items})


def _chats(item: Json) -> bool:
    """Each host has a way of its own to say that a model is for something else."""
    outputs = words_at(item, "architecture", "output_modalities") or words_at(
        item, "output_modalities"
    )
    can_chat = (
        flag_at(item, "capabilities", name) for name in ("completion_chat", "chat_completion")
    )
    flags = (flag_at(item, "active"), flag_at(item, "supports_chat"), *can_chat)
    is_other = False in flags or text_at(item, "type") in _OTHER_TYPES
    return may_chat(text_at(item, "id")) and answers_in_text(outputs) and not is_other


def _limits(item: Json) -> ServerCapabilities:
    return ServerCapabilities(
        context=next(filter(None, (size_at(item, name) for name in _CONTEXT_FIELDS)), None),
        max_output=size_at(item, "max_completion_tokens"),
        tools=flag_at(item, "capabilities", "function_calling"),
    )


async def mistral(server: Server, _: str) -> AsyncIterator[Listing]:
    items = filter(_chats, objects_at(await server.ask("/models"), "data"))
    yield Listing(models={text_at(item, "id"): _mistrals_model(item) for item in items})


def _mistrals_model(item: Json) -> ServerCapabilities:
    stated = replace(_limits(item), images=flag_at(item, "capabilities", "vision"))
    if not isinstance(item.get("reasoning_efforts"), list):  # Null is also "not known".
        return stated
    words = words_at(item, "reasoning_efforts")
    return replace(stated, thinks=True, tiers=tiers_in(words), can_disable="none" in words)


async def vercel(server: Server, _: str) -> AsyncIterator[Listing]:
    models = {}
    for item in filter(_chats, objects_at(await server.ask("/models"), "data")):
        stated = replace(_limits(item), max_output=size_at(item, "max_tokens"))
        if (levels := levels_in(item)).mode:
            stated = replace(
                stated,
                thinks=True,
                tiers=tiers_in(levels.efforts),
                can_disable=levels.off_support == "accepted",
                takes_budget=levels.names_budget,
            )
        models[text_at(item, "id")] = stated
    yield Listing(models=models)


async def anthropic(server: Server, _: str) -> AsyncIterator[Listing]:
    def next_query(page: Json) -> str:
        return _after_last_id(page, "after_id", limit=1000)

    async for page in _pages(server, "limit=1000", next_query):
        current = (item for item in objects_at(page, "data") if item.get("lifecycle") != "retired")
        yield Listing(models={text_at(item, "id"): _claude(item) for item in current})


def _claude(item: Json) -> ServerCapabilities:
    def supports(*path: str) -> bool:
        return bool(flag_at(item, "capabilities", *path, "supported"))

    limits = ServerCapabilities(
        max_output=size_at(item, "max_tokens"),
        context=size_at(item, "max_input_tokens"),
        images=flag_at(item, "capabilities", "image_input", "supported"),
        pdfs=flag_at(item, "capabilities", "pdf_input", "supported"),
    )
    if not (types := object_at(item, "capabilities", "thinking", "types")):
        never = flag_at(item, "capabilities", "thinking", "supported") is False
        return replace(limits, thinks=False if never else None)
    adaptive, budget, disabled, between_tools = (
        supports("thinking", "types", kind)
        for kind in ("adaptive", "enabled", "disabled", "between_tools")
    )
    tiers = tuple(tier for tier in ordered_efforts() if supports("effort", tier))
    return replace(
        limits,
        thinks=adaptive or budget,
        tiers=tiers if adaptive else _CLAUDE_BUDGET_TIERS,
        can_disable=disabled or between_tools if "disabled" in types or between_tools else None,
        takes_budget=budget,
        dialect="tier" if adaptive else "budget",
        off_spelling="disabled" if disabled else "between_tools" if between_tools else None,
    )


async def gemini(server: Server, _: str) -> AsyncIterator[Listing]:
    def next_query(page: Json) -> str:
        token = text_at(page, "nextPageToken")
        return token and urlencode({"pageSize": 1000, "pageToken": token})

    async for page in _pages(server, "pageSize=1000", next_query):
        models = {}
        for item in objects_at(page, "models"):
            model = gemini_id(text_at(item, "name"))
            methods = words_at(item, "supportedGenerationMethods") or ["generateContent"]
            if "generateContent" in methods and may_chat(model):
                models[model] = ServerCapabilities(
                    # That it thinks says nothing of how it is told to.
                    thinks=False if flag_at(item, "thinking") is False else None,
                    max_output=size_at(item, "outputTokenLimit"),
                    context=size_at(item, "inputTokenLimit"),
                )
        yield Listing(models=models)


async def openrouter(server: Server, _: str) -> AsyncIterator[Listing]:
    # Only the query of the link is followed, so that the key cannot be led to another host.
    async for page in _pages(server, "", lambda p: urlsplit(text_at(p, "links", "next")).query):
        items = objects_at(page, "data")
        states = any("reasoning" in item for item in items)
        chats = filter(_chats, items)
        yield Listing(models={text_at(item, "id"): _routed(item, states) for item in chats})


def _routed(item: Json, list_states_reasoning: bool) -> ServerCapabilities:
    inputs = words_at(item, "architecture", "input_modalities")
    parameters = words_at(item, "supported_parameters")
    limits = ServerCapabilities(
        max_output=size_at(item, "top_provider", "max_completion_tokens"),
        context=size_at(item, "context_length"),
        images="image" in inputs if inputs else None,
        pdfs="file" in inputs if inputs else None,
        tools="tools" in parameters if parameters else None,
    )
    if not (reasoning := object_at(item, "reasoning")):
        # A router such as openrouter/auto has no entry, but passes the parameter on.
        never = "reasoning" not in parameters if parameters else list_states_reasoning
        return replace(limits, thinks=False if never else None)
    # Null accepts any tier, and runs the nearest: only the catalog knows the native ones.
    any_tier = reasoning.get("supported_efforts", []) is None
    return replace(
        limits,
        thinks=True,
        tiers=None if any_tier else tiers_in(words_at(reasoning, "supported_efforts")),
        can_disable=not flag_at(reasoning, "mandatory"),
        takes_budget=bool(flag_at(reasoning, "supports_max_tokens")),
        default_on=flag_at(reasoning, "default_enabled"),
    )


async def lmstudio(server: Server, _: str) -> AsyncIterator[Listing]:
    try:
        page = await server.root.ask("/api/v1/models")
    except NotOffered:
        page = {}
    if "models" not in page:  # Before 0.4 it had only the plain list.
        yield plain_page(await server.ask("/models"))
        return
    items = [item for item in objects_at(page, "models") if item.get("type") != "embedding"]
    items.sort(key=lambda item: not item.get("loaded_instances"))
    yield Listing(models={text_at(item, "key"): _studio_model(item) for item in items})


def _studio_model(item: Json) -> ServerCapabilities:
    loaded = (size_at(i, "config", "context_length") for i in objects_at(item, "loaded_instances"))
    context = next(loaded, None) or size_at(item, "max_context_length")
    images = flag_at(item, "capabilities", "vision")
    if not (options := words_at(item, "capabilities", "reasoning", "allowed_options")):
        # It falls back to the model's default for any level that it does not list.
        has_controls = False if object_at(item, "capabilities") else None
        return ServerCapabilities(thinks=has_controls, context=context, images=images)
    return ServerCapabilities(
        thinks=options != ["off"],
        tiers=tiers_in(options),
        can_disable="off" in options,
        # Whatever it lists as the default, its window may have changed that: always send a word.
        default_on=False,
        images=images,
        context=context,
    )
