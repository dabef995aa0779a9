"""Finding a model's weights on disk, from a path or from the name of a hub repository."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.catalog.ids import repository_of
from zeph_tui.config.folders import cache_folder

# Image projectors, and files that are one part of several.
_UNUSABLE = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf$")
_BEST_FIRST = ("q4_k_m", "q4_0", "q4", "fp4", "q5", "q6", "q8", "q3", "")


def download_folder(repository: str) -> Path:
    return cache_folder() / "models" / repository.replace("/", "--")


def best_file(names: Iterable[str], quantization: str) -> str:
    """Return the GGUF file of that quantization, else one of 4 bits or near, else ""."""
    usable = [n for n in names if n.lower().endswith(".gguf") and not _UNUSABLE.search(n.lower())]
    usable.sort(key=len)
    tags = [quantization.lower()] if quantization else _BEST_FIRST
    return next((name for tag in tags for name in usable if tag in Path(name).name.lower()), "")


def find_weights(model: str) -> Path | None:
    """Return the file to load, or None if it has yet to be downloaded."""
    if (found := repository_of(model)) is None:
        return _checked(Path(os.path.expanduser(model)))  # noqa: PTH111
    repository, quantization = found
    shared = _hub_cache() / f"models--{repository.replace('/', '--')}" / "snapshots"
    files = [*download_folder(repository).glob("*.gguf"), *shared.glob("**/*.gguf")]
    best = best_file((str(file) for file in files if file.exists()), quantization)
    return Path(best) if best else None


def _checked(file: Path) -> Path:
    advice = "Name a GGUF file, or a hub repository such as ggml-org/SmolLM3-3B-GGUF."
    try:
        with file.open("rb") as stream:
            magic = stream.read(4)
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}. {advice}") from None
    if magic != b"GGUF":
        raise UserError(f"{file} is not a GGUF file. {advice}")
    return file.absolute()


def _hub_cache() -> Path:
    """Where `hf download` puts files. Asking huggingface_hub would mean importing it."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    return Path(os.path.expanduser(os.environ.get("HF_HUB_CACHE") or f"{home}/hub"))  # noqa: PTH111
