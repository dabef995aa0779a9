"""What a model's id says: which model it is, who makes it, and what `haiku` stands for."""

import re
from collections.abc import Sequence
from functools import lru_cache

_GATEWAY_PREFIX = re.compile(
    r"^(?:(?:[a-z-]+\.)?(?:anthropic|openai|google|qwen|deepseek)(?:\.|:|--|_)|databricks-"
    r"|(?:[a-z-]+\.)?(?:xai|zai|moonshot(?:ai)?|minimax|mistral|nvidia)\.)"
)
_RELEASE_SUFFIX = re.compile(
    r"""(?: [-@]20\d{6} | -20\d\d-\d\d-\d\d | [-@:]latest | @default     # dates
          | (?:-v\d)?:\d | (?<=\d)-v\d                                   # Bedrock revisions
          | :(?:free|beta|thinking|nitro|floor|online|exacto|batch) | \[1m\]   # routing
          | \.gguf
        )$""",
    re.VERBOSE,
)
_MAKERS = {
    "anthropic": r"claude-[\w.-]+",
    "openai": r"(gpt-|o)\d[\w.-]*",
    "gemini": r"gemini-[\w.-]+",
    "xai": r"grok-[\w.-]+",
}
_NOT_FOR_CHAT = re.compile(
    r"(?:^|[-_])(?:embed(?:dings?)?|tts|whisper|transcribe|moderation|realtime|dall-e|sora"
    r"|imagine|imagen|rerank(?:er)?|davinci|babbage|banana|veo|lyria|flux|diffusion|orpheus"
    r"|musicgen|aqa|qwen-image|mistral-ocr)(?:[-_.]|$)"
    # An open model with such a word in its name may well read that medium, and answer in text.
    r"|^(?:gpt|chatgpt|gemini|grok|minimax)\b.*-(?:image|audio|live|video|music|speech|voice)\b"
)
_MAX_ID_LENGTH = 300
_VERSION_FIRST_CLAUDE = re.compile(r"^claude-(\d(?:-\d)?)-([a-z]+)$")


@lru_cache(maxsize=4096)  # A list of hundreds is matched again at every key.
def bare_name(model: str) -> str:
    """Return an id without its gateway's prefix and its release date."""
    name = model.strip().lower().replace("\\", "/").rpartition("/")[2]
    name = _GATEWAY_PREFIX.sub("", name)
    while (shorter := _RELEASE_SUFFIX.sub("", name)) != name:
        name = shorter
    return name.replace(":", "-")


def lookup_key(model: str) -> str:
    """Return what all spellings of one model share. A prefix of an id is never a match."""
    return _VERSION_FIRST_CLAUDE.sub(r"claude-\2-\1", bare_name(model).replace(".", "-"))


def same_model(one: str, other: str) -> bool:
    return lookup_key(one) == lookup_key(other)


def is_alias_of(word: str, model: str) -> bool:
    """Ollama takes llama3 for llama3:latest, and Anthropic an id without its date.

    An id with a path has no such short form.
    """
    return "/" not in model and same_model(word, model)


def is_gateway_spelling(model: str) -> bool:
    return "/" in model or bool(_GATEWAY_PREFIX.match(model.lower()))


def likely_maker(model: str) -> str:
    """Guess from its name which built-in provider makes a model that is in no list, or ""."""
    return next((name for name, shape in _MAKERS.items() if re.fullmatch(shape, model.lower())), "")


def names_its_maker(model: str) -> bool:
    """Tell whether an id is spelled `maker/model`, as routers and hubs do."""
    return "/" in model and not model.startswith("models/")


def short_name(model: str) -> str:
    """Return a file's name without its folders, and any other id as it is."""
    return re.split(r"[/\\]", model)[-1] if is_gguf(model) else model


def gemini_id(model: str) -> str:
    """Return an id without the `models/` that Google's lists and docs put before it."""
    return model.removeprefix("models/")


def may_chat(model: str) -> bool:
    """Tell a model for chat from one for speech, images or embeddings, where a list does not."""
    return not _NOT_FOR_CHAT.search(bare_name(model))


def is_usable_id(model: str) -> bool:
    """Tell whether an id from outside can be shown and stored as it is."""
    return 0 < len(model) < _MAX_ID_LENGTH and model.isprintable()


def is_ollama_cloud(model: str) -> bool:
    return model.endswith((":cloud", "-cloud"))


def is_gguf(model: str) -> bool:
    """Tell whether an id names a GGUF file, or a hub repository of them."""
    return bool(re.search(r"(\.gguf|/.*-gguf(:\w+)?)$", model, re.IGNORECASE))


def repository_of(model: str) -> tuple[str, str] | None:
    """Read `owner/name` or `owner/name:Q8_0` as a hub repository and a quantization.

    By its shape alone, so that no file in the current folder can pose as one.
    """
    match = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?", model, re.ASCII)
    return (match[1], match[2] or "") if match and not model.lower().endswith(".gguf") else None


def is_whole_id(word: str) -> bool:
    """Tell whether a word has the shape of an id, which may be too new for any list."""
    return "/" in word or bool(likely_maker(word) and re.search(r"\d", word))


def newest_match(word: str, models: Sequence[str]) -> str | None:
    """Return the newest model whose name holds these words. Ties keep the list's order."""
    parts = re.findall(r"[a-z]+|\d+", word.lower())
    if not any(part.isalpha() for part in parts):
        return None
    wanted = "(?:^|[^a-z0-9]|(?<=[a-z])(?=[0-9]))" + "-?".join(parts) + r"(?![a-z])(?!(?<=\d)\d)"
    found = [model for model in models if re.search(wanted, lookup_key(model))]
    found = [model for model in found if not _is_variant(model)] or found
    # A name with no number cannot be compared. If it leads the list, it is the provider's default.
    if found and found[0] == models[0] and not _version(found[0]):
        return found[0]
    return max(found, key=lambda model: (_version(model), _is_general(model)), default=None)


def _is_general(model: str) -> bool:
    return model.startswith("global.") or model.endswith("-latest")


def _is_variant(model: str) -> bool:
    return bool(re.search(r"^~|:[a-z]+$|-(batch|fast|spot|us)$", model))


def _version(model: str) -> tuple[int, ...]:
    """Read 5.5 from claude-haiku-5-5, and nothing from a size such as 27b or from a date."""
    number = r"\d{1,2}(?![\db])"
    match = re.search(rf"(?<!\d){number}(?:[-p]{number})?", lookup_key(model))
    return tuple(map(int, re.findall(r"\d+", match[0]))) if match else ()
