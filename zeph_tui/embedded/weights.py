"""A model's weights: finding them on disk, and the download to ask for if they are not there."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.base.frozen import frozen
from zeph_tui.base.text import size_in_words
from zeph_tui.catalog.ids import repository_of
from zeph_tui.config.files import cache_folder

# Image projectors, and files that are one part of several.
_UNUSABLE = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf$")
_BEST_FIRST = ("q4_k_m", "q4_0", "q4", "fp4", "q5", "q6", "q8", "q3", "")


@frozen
class Download:
    """A file of weights that the user is asked to agree to."""

    model: str
    size: int
    url: str = ""  # Empty until the hub has been asked.
    file: Path = Path()
    etag: str = ""

    @property
    def partial(self) -> Path:
        """Named by the content, so that parts of two versions are never joined."""
        from hashlib import sha256

        version = sha256(self.etag.encode()).hexdigest()[:12]
        return self.file.with_name(f"{self.file.name}.{version}.part")

    @property
    def question(self) -> str:
        size = size_in_words(self.size) if self.url else f"about {size_in_words(self.size)}"
        if self.url and self.partial.exists():
            size += f", of which {size_in_words(self.partial.stat().st_size)} is here"
        return f"Download {self.model} ({size}) and run it on this machine?"


class NeedsDownload(UserError):
    """The user has to agree first. The text is for where they cannot be asked."""

    def __init__(self, download: Download) -> None:
        super().__init__(
            f"{download.model} has not been downloaded. To agree to its "
            f"{size_in_words(download.size)}, run the same command in a terminal. Or give "
            "--model the path of a GGUF file."
        )
        self.download = download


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
